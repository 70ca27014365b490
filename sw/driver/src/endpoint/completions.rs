//! Taking the card's completions, and what each of them brings about.

use super::flow::notice;
use super::{Endpoint, Notice};
use crate::completion::Half;
use crate::user::Watch;
use crate::{Address, Bus, Completion, Cookie, Error, Outcome, Receipt, Work};
use matchwire_spec::{CompletionEntry, CompletionKind, Entry, NetAddress, Queue, SwitchRegister};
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
        Ok(self.hand_out())
    }

    /// The next completion, however long it takes.
    pub fn wait(&mut self) -> Result<Completion, Error> {
        loop {
            self.issue_before_waiting()?;
            match self.hand_out() {
                Some(completion) => return Ok(completion),
                None => self.await_completion()?,
            }
        }
    }

    /// The same, but it gives up once it has used up `timeout`.
    pub fn wait_within(&mut self, timeout: &mut Duration) -> Result<Option<Completion>, Error> {
        loop {
            self.issue_before_waiting()?;
            if !self.completions.is_empty() || timeout.is_zero() {
                return Ok(self.hand_out());
            }
            *timeout = self.await_any(None, Some(*timeout))?.unwrap_or_default();
        }
    }

    /// Waits until the card or a neighbour has anything to tell, be it no completion of a request.
    /// Nothing must be left that [`wait_within`](Self::wait_within) would hand out or issue.
    pub fn await_news(&mut self, timeout: Option<Duration>) -> Result<(), Error> {
        self.await_any(None, timeout).map(drop)
    }

    /// What changes when there is more to poll for.
    pub fn watches(&self) -> impl Iterator<Item = Watch> + use<B> {
        [Some(self.completion_queue.watch()), self.remote_watch(), self.neighbour_watch()]
            .into_iter()
            .flatten()
    }

    #[inline]
    fn hand_out(&mut self) -> Option<Completion> {
        self.completions.pop_front().map(|completion| self.attachments.translate(completion))
    }

    /// With nothing else to do, it is time to tell the card what has been received.
    fn issue_before_waiting(&mut self) -> Result<(), Error> {
        if self.completions.is_empty() {
            self.defer_retires();
        }
        self.issue_deferred()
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

    pub(super) fn finish(&mut self, cookie: Cookie, outcome: Outcome) {
        self.completions.push_back(Completion { cookie, outcome });
    }

    /// Takes a new entry for which the card has no room. One lookup serves both tables.
    pub(super) fn keep_spilled(&mut self, queue: Queue, entry: Entry) -> Result<(), Error> {
        self.meter.record(Work::Spill(queue));
        self.spilled[queue as usize].keep_spilled(entry);
        match queue {
            Queue::Posted => self.unanswered.answered(entry.cookie),
            Queue::Unexpected => _ = self.index_announced(entry)?,
        }
        Ok(())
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
        match cqe.kind {
            CompletionKind::Faulted => return Err(Error::Faulted(cqe.fault)),
            CompletionKind::Sent | CompletionKind::Reduced => {
                self.finish_part(cookie);
                self.awaited.came();
            }
            CompletionKind::Cancelled => self.card_cancelled(cqe.cookie)?,
            CompletionKind::Received => {
                let receipt = Receipt::of(&entry);
                let outcome = cqe.payload().map_or(Outcome::Received(receipt), |payload| {
                    self.meter.record(Work::Copy(cqe.length as usize));
                    Outcome::Inline(receipt, payload)
                });
                self.finish(cookie, outcome);
                self.give_credit(NetAddress(cqe.origin), cqe.length);
                self.card_ended(cqe.cookie)?;
            }
            CompletionKind::Matched => {
                self.completions
                    .extend(self.rendezvous.half(cqe.cookie, Some(Receipt::of(&entry))));
                self.card_paired(&Entry { rts: true, ..entry }, cqe.cookie)?;
            }
            CompletionKind::RdmaReadDone => {
                self.completions.extend(self.rendezvous.half(cqe.cookie, None));
            }
            CompletionKind::Claimed => {
                if self.card_paired(&entry, cqe.cookie)? {
                    self.complete_once_landed(&entry, cookie);
                }
            }
            CompletionKind::Queued | CompletionKind::RtsQueued => {
                if self.index_announced(entry)? {
                    self.meter.record(Work::Lookup);
                }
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
            CompletionKind::Probed => self.probed(),
            CompletionKind::Spilled if self.matches_on_host() => self.match_arrival(entry)?,
            CompletionKind::Spilled => {
                let queue = cqe.role.joins().ok_or(Error::BadCompletion)?;
                self.meter.record(Work::Lookup);
                self.keep_spilled(queue, entry)?;
            }
            // This driver sends no ping.
            CompletionKind::Pong => return Err(Error::BadCompletion),
            CompletionKind::LinesFreed
            | CompletionKind::Evicted
            | CompletionKind::Asked
            | CompletionKind::Paused => {}
        }
        Ok(())
    }
}
