//! Taking the card's events, and what each of them brings about.

use super::Endpoint;
use super::withdrawals::{WITHDRAW, WITHDRAWN};
use crate::completion::Half;
use crate::user::Watch;
use crate::{Address, Bus, Completion, Cookie, Error, Outcome, Receipt, Work};
use matchwire_spec::{Event, EventKind, Opcode, SendCommand, SwitchRegister};
use std::time::Duration;

impl<B: Bus> Endpoint<B> {
    /// The next completion, if there is one by now.
    #[inline]
    pub fn poll(&mut self) -> Result<Option<Completion>, Error> {
        while self.completions.is_empty()
            && (self.remote.is_some() && self.poll_answer()? || self.poll_event()?)
        {}
        if !self.errands.is_empty() {
            self.send_errands()?;
        }
        Ok(self.completions.pop_front())
    }

    /// The next completion, however long it takes.
    pub fn wait(&mut self) -> Result<Completion, Error> {
        loop {
            self.send_errands()?;
            match self.completions.pop_front() {
                Some(completion) => return Ok(completion),
                None => self.await_event()?,
            }
        }
    }

    /// The same, but it gives up once it has used up `patience`.
    pub fn wait_within(&mut self, patience: &mut Duration) -> Result<Option<Completion>, Error> {
        loop {
            self.send_errands()?;
            if !self.completions.is_empty() || patience.is_zero() {
                return Ok(self.completions.pop_front());
            }
            *patience = self.await_any(None, Some(*patience))?.unwrap_or_default();
        }
    }

    /// What changes when there is more to poll for.
    pub fn watches(&self) -> impl Iterator<Item = Watch> + use<B> {
        [Some(self.ring.watch()), self.remote_watch()].into_iter().flatten()
    }

    /// Says whether there was one.
    pub(super) fn poll_event(&mut self) -> Result<bool, Error> {
        let Some(event) = self.ring.poll(&mut self.bus)? else {
            return self.ring_doorbells().map(|()| false);
        };
        self.handle(event)?;
        self.tend_spill(event).map(|()| true)
    }

    /// Takes the next event, or the next answer to a remote access.
    pub(super) fn await_event(&mut self) -> Result<(), Error> {
        if self.remote_watch().is_some() {
            return self.await_any(None, None).map(drop);
        }
        let event = self.next_event()?;
        self.tend_spill(event)
    }

    /// The same, but it also returns if `other` changes or `patience` runs out. Gives what is left.
    pub(super) fn await_any(
        &mut self,
        other: Option<Watch>,
        patience: Option<Duration>,
    ) -> Result<Option<Duration>, Error> {
        self.ring_doorbells()?;
        let left = self.bus.await_any(&Vec::from_iter(self.watches().chain(other)), patience);
        if !self.poll_answer()? {
            self.poll_event()?;
        }
        Ok(left)
    }

    /// Takes events until one of these kinds comes, and starts no hand-over meanwhile.
    pub(super) fn await_kind(&mut self, kinds: &[EventKind]) -> Result<Event, Error> {
        loop {
            let event = self.next_event()?;
            if kinds.contains(&event.kind) {
                return Ok(event);
            }
        }
    }

    /// An eager payload needs its sender's share of the buffer no longer.
    pub(super) fn give_credit(&mut self, node: u16, length: u32) {
        if let Some(length) = self.credits.finish(node, length) {
            let (opcode, words) = (Opcode::Credit, super::words(&[]));
            let credit = SendCommand { opcode, words, node, length, ..SendCommand::default() };
            self.errands.push_back(credit.encode());
        }
    }

    /// Issues the driver's own commands, as far as the window has room. They cannot be issued as
    /// they arise, since that may be half way through another command.
    pub(super) fn send_errands(&mut self) -> Result<(), Error> {
        while self.window.free_lines() > 0
            && let Some(record) = self.errands.pop_front()
        {
            self.issue(self.paths.for_record(), record, &[])?;
        }
        Ok(())
    }

    pub(super) fn rescue_dry_card(&mut self) -> Result<(), Error> {
        if self.slabs.card_is_dry() { self.slabs.replenish(&mut self.bus) } else { Ok(()) }
    }

    fn next_event(&mut self) -> Result<Event, Error> {
        self.ring_doorbells()?;
        let event = self.ring.wait(&mut self.bus)?;
        self.handle(event).map(|()| event)
    }

    /// A doorbell is an uncached store, so it is best rung when the host would only be waiting.
    fn ring_doorbells(&mut self) -> Result<(), Error> {
        self.ring.report_while_idle(&mut self.bus);
        self.slabs.replenish(&mut self.bus)
    }

    fn handle(&mut self, event: Event) -> Result<(), Error> {
        self.window.advance(event.window_head);
        let (entry, cookie) = (event.entry(), Cookie(event.cookie));
        let mut complete = |outcome| self.completions.push_back(Completion { cookie, outcome });
        match event.kind {
            EventKind::Faulted => return Err(Error::Faulted(event.fault)),
            EventKind::Sent | EventKind::Reduced => complete(Outcome::Done),
            EventKind::Cancelled => complete(Outcome::Cancelled),
            EventKind::Received => {
                complete(Outcome::Received(Receipt::of(&entry)));
                self.give_credit(event.origin, event.length);
            }
            EventKind::Matched | EventKind::Fetched => {
                let receipt = (event.kind == EventKind::Matched).then(|| Receipt::of(&entry));
                self.completions.extend(self.rendezvous.half(event.cookie, receipt));
            }
            EventKind::Claimed => {
                let ticket = self.tickets.ticket(Half::Claimed, &entry);
                self.complete_once_landed(ticket, &entry, cookie);
            }
            EventKind::Buffered => {
                let ticket = self.tickets.ticket(Half::Landed, &entry);
                self.slabs.landed(ticket, Address(event.address), event.length)?;
                self.completions.extend(self.landing.remove(&ticket));
                self.rescue_dry_card()?;
            }
            EventKind::SlabClosed => {
                self.slabs.closed(Address(event.address), event.length)?;
                self.rescue_dry_card()?;
            }
            EventKind::Credited if event.source == SwitchRegister::Tree as u16 => {
                let outcome = if event.length == 1 { Outcome::Done } else { Outcome::Refused };
                self.completions.push_back(Completion { cookie: Cookie(event.tag), outcome });
            }
            EventKind::Credited if event.source == WITHDRAW => {
                self.withdrawals.push((event.origin, Cookie(event.tag)));
            }
            EventKind::Credited if event.source == WITHDRAWN => self.take_withdrawn(&event),
            EventKind::Credited => self.credits.refund(event.origin, event.length),
            EventKind::Probed => self.probed(event.found.then_some(entry)),
            EventKind::Spilled if self.on_host.is_some() => self.match_on_host(entry)?,
            EventKind::Spilled => {
                let queue = event.role.joins().ok_or(Error::BadEvent)?;
                self.bus.note(Work::Lookup);
                self.bus.note(Work::Spill(queue));
                self.spilled[queue as usize].keep_spilled(entry);
            }
            EventKind::WindowFreed
            | EventKind::Offered
            | EventKind::Evicted
            | EventKind::Asked
            | EventKind::Paused => {}
        }
        if matches!(event.kind, EventKind::Buffered | EventKind::Offered | EventKind::Spilled) {
            self.note_arrival(&entry);
        }
        Ok(())
    }
}
