//! Taking the card's completions, and what each of them brings about.

use super::flow::notice;
use super::{Endpoint, Notice};
use crate::completion::Half;
use crate::user::Watch;
use crate::{Address, Bus, Completion, Cookie, Error, Outcome, Receipt, Work};
use matchwire_spec::{CompletionEntry, CompletionKind, NetAddress, SwitchRegister};
use std::time::Duration;

impl<B: Bus> Endpoint<B> {
    /// The next completion, if there is one by now.
    #[inline]
    pub fn poll(&mut self) -> Result<Option<Completion>, Error> {
        while self.completions.is_empty()
            && (self.remote.is_some() && self.poll_answer()? || self.poll_completion()?)
        {}
        if self.has_deferred() {
            self.issue_deferred()?;
        }
        Ok(self.completions.pop_front())
    }

    /// The next completion, however long it takes.
    pub fn wait(&mut self) -> Result<Completion, Error> {
        loop {
            self.issue_deferred()?;
            match self.completions.pop_front() {
                Some(completion) => return Ok(completion),
                None => self.await_completion()?,
            }
        }
    }

    /// The same, but it gives up once it has used up `timeout`.
    pub fn wait_within(&mut self, timeout: &mut Duration) -> Result<Option<Completion>, Error> {
        loop {
            self.issue_deferred()?;
            if !self.completions.is_empty() || timeout.is_zero() {
                return Ok(self.completions.pop_front());
            }
            *timeout = self.await_any(None, Some(*timeout))?.unwrap_or_default();
        }
    }

    /// What changes when there is more to poll for.
    pub fn watches(&self) -> impl Iterator<Item = Watch> + use<B> {
        [Some(self.completion_queue.watch()), self.remote_watch(), self.neighbour_watch()]
            .into_iter()
            .flatten()
    }

    /// Says whether there was one.
    pub(super) fn poll_completion(&mut self) -> Result<bool, Error> {
        let has_heard = self.poll_neighbours()?;
        let Some(cqe) = self.completion_queue.poll(&mut self.bus)? else {
            return self.ring_doorbells().map(|()| has_heard);
        };
        self.handle(cqe)?;
        self.tend_spill(cqe).map(|()| true)
    }

    /// Takes the next completion, or the next answer to a remote access.
    pub(super) fn await_completion(&mut self) -> Result<(), Error> {
        if self.remote_watch().is_some() || self.neighbour_watch().is_some() {
            return self.await_any(None, None).map(drop);
        }
        let cqe = self.next_completion()?;
        self.tend_spill(cqe)
    }

    /// The same, but it also returns if `other` changes or `timeout` runs out. Gives what is left.
    pub(super) fn await_any(
        &mut self,
        other: Option<Watch>,
        timeout: Option<Duration>,
    ) -> Result<Option<Duration>, Error> {
        self.ring_doorbells()?;
        let left = self.bus.await_any(&Vec::from_iter(self.watches().chain(other)), timeout);
        if !self.poll_answer()? {
            self.poll_completion()?;
        }
        Ok(left)
    }

    /// Takes completions until one of these kinds comes, and starts no hand-over meanwhile.
    pub(super) fn await_kind(
        &mut self,
        kinds: &[CompletionKind],
    ) -> Result<CompletionEntry, Error> {
        loop {
            let cqe = self.next_completion()?;
            if kinds.contains(&cqe.kind) {
                return Ok(cqe);
            }
        }
    }

    pub(super) fn rescue_dry_card(&mut self) -> Result<(), Error> {
        if self.overflow_buffers.is_urgent() {
            self.overflow_buffers.replenish(&mut self.bus, &mut *self.meter)
        } else {
            Ok(())
        }
    }

    fn next_completion(&mut self) -> Result<CompletionEntry, Error> {
        self.ring_doorbells()?;
        let cqe = self.completion_queue.wait(&mut self.bus)?;
        self.handle(cqe).map(|()| cqe)
    }

    /// A doorbell is an uncached store, so it is best rung when the host would only be waiting.
    fn ring_doorbells(&mut self) -> Result<(), Error> {
        self.completion_queue.report_while_idle(&mut self.bus);
        self.overflow_buffers.replenish(&mut self.bus, &mut *self.meter)
    }

    fn take_notice(&mut self, cqe: &CompletionEntry) -> Result<(), Error> {
        let peer = NetAddress(cqe.origin);
        match Notice::of(cqe.source).ok_or(Error::BadCompletion)? {
            Notice::Refund => self.credits.refund(peer, cqe.length),
            Notice::Withdraw => self.withdrawals.push((peer, Cookie(cqe.tag))),
            Notice::Withdrawn => self.take_withdrawn(cqe),
            Notice::Ask => self.deferred.push_back(notice(peer, Notice::Answer, Cookie(0), 0)),
            Notice::Answer => self.windows.iter_mut().for_each(|windows| windows.answered(peer)),
        }
        Ok(())
    }

    fn handle(&mut self, cqe: CompletionEntry) -> Result<(), Error> {
        self.command_ring.advance(cqe.ring_head);
        let (entry, cookie) = (cqe.entry(), Cookie(cqe.cookie));
        let mut complete = |outcome| self.completions.push_back(Completion { cookie, outcome });
        match cqe.kind {
            CompletionKind::Faulted => return Err(Error::Faulted(cqe.fault)),
            CompletionKind::Sent | CompletionKind::Reduced => {
                complete(Outcome::Done);
                self.awaited.came();
            }
            CompletionKind::Cancelled => complete(Outcome::Cancelled),
            CompletionKind::Received => {
                complete(Outcome::Received(Receipt::of(&entry)));
                self.give_credit(NetAddress(cqe.origin), cqe.length);
            }
            CompletionKind::Matched | CompletionKind::RdmaReadDone => {
                let receipt = (cqe.kind == CompletionKind::Matched).then(|| Receipt::of(&entry));
                self.completions.extend(self.rendezvous.half(cqe.cookie, receipt));
            }
            CompletionKind::Claimed => {
                let id = self.payload_ids.id(Half::Claimed, &entry);
                self.complete_once_landed(id, &entry, cookie);
            }
            CompletionKind::Buffered => {
                let id = self.payload_ids.id(Half::Landed, &entry);
                self.overflow_buffers.landed(id, Address(cqe.address), cqe.length)?;
                self.completions.extend(self.landing.remove(&id));
                self.rescue_dry_card()?;
            }
            CompletionKind::OverflowClosed => {
                self.overflow_buffers.closed(Address(cqe.address), cqe.length)?;
                self.rescue_dry_card()?;
            }
            CompletionKind::Credited if cqe.source == SwitchRegister::Tree as u16 => {
                let outcome = if cqe.length == 1 { Outcome::Done } else { Outcome::Refused };
                self.completions.push_back(Completion { cookie: Cookie(cqe.tag), outcome });
            }
            CompletionKind::Credited => self.take_notice(&cqe)?,
            CompletionKind::Parked => self.parked.push_back(cqe),
            CompletionKind::Probed => self.probed(cqe.found.then_some(entry)),
            CompletionKind::Spilled if self.on_host.is_some() => self.match_on_host(entry)?,
            CompletionKind::Spilled => {
                let queue = cqe.role.joins().ok_or(Error::BadCompletion)?;
                self.meter.record(Work::Lookup);
                self.meter.record(Work::Spill(queue));
                self.spilled[queue as usize].keep_spilled(entry);
            }
            // This driver sends no ping.
            CompletionKind::Pong => return Err(Error::BadCompletion),
            CompletionKind::LinesFreed
            | CompletionKind::Queued
            | CompletionKind::RtsQueued
            | CompletionKind::Evicted
            | CompletionKind::Asked
            | CompletionKind::Paused => {}
        }
        if matches!(
            cqe.kind,
            CompletionKind::Buffered | CompletionKind::RtsQueued | CompletionKind::Spilled
        ) {
            self.note_arrival(&entry);
        }
        Ok(())
    }
}
