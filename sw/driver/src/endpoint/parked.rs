//! Searches that the card has parked, since one of them had to ask while this host was away.
//!
//! The card can say nothing of them any more, so the driver takes all the context's entries and
//! settles them itself, in order. The card matches again once it has heard of the last.

use super::Endpoint;
use crate::{Bus, Error, Work};
use matchwire_spec::{CompletionEntry, CompletionKind, HandoverKind, MatchTrace, Queue, Role};

impl<B: Bus> Endpoint<B> {
    pub(super) fn settle_parked(&mut self) -> Result<(), Error> {
        while let Some(parked) = self.parked.pop_front() {
            // What a completion says of the card may be older than the last hand-over.
            if std::mem::take(&mut self.has_restored) || holds_any(&parked) {
                Queue::BOTH.into_iter().try_for_each(|queue| self.drain(queue))?;
                self.parked
                    .iter_mut()
                    .for_each(|later| (later.posted_held, later.unexpected_held) = (0, 0));
            }
            self.settle(parked)?;
        }
        Ok(())
    }

    fn drain(&mut self, queue: Queue) -> Result<(), Error> {
        let batch = self.eviction_batch();
        loop {
            self.order_eviction(HandoverKind::Drain, queue, batch);
            let mut evicted = 0;
            while let Some(entry) = self.next_evicted()? {
                self.keep_evicted(queue, entry);
                evicted += 1;
            }
            if evicted < batch {
                return Ok(());
            }
        }
    }

    /// `None` once the `Drain` has ended.
    fn next_evicted(&mut self) -> Result<Option<CompletionEntry>, Error> {
        let cqe = self.await_kind(&[CompletionKind::Evicted, CompletionKind::Paused])?;
        Ok((cqe.kind == CompletionKind::Evicted).then_some(cqe))
    }

    fn settle(&mut self, parked: CompletionEntry) -> Result<(), Error> {
        let search = parked.entry();
        self.meter.record(Work::Lookup);
        self.searches_parked += 1;
        let too_late = self.lent.take().filter(|_| parked.found);
        let found =
            too_late.or_else(|| self.spilled[search.role.searches() as usize].take(&search));
        let trace = MatchTrace::new(&search, found.as_ref());
        self.meter.record(Work::Settle(trace));
        if let (None, Some(queue)) = (found, search.role.joins()) {
            self.keep_spilled(queue, search)?;
        }
        self.resume(trace.settled());
        match (search.role, found) {
            (Role::Probe, _) => self.probed(),
            (Role::Cancel, Some(receive)) => self.card_cancelled(receive.cookie)?,
            (Role::Message, Some(receive)) => {
                self.pair(search, receive)?;
                self.card_ended(receive.cookie)?;
            }
            (Role::Receive, Some(message)) if self.card_paired(&message, search.cookie)? => {
                self.pair(message, search)?;
            }
            _ => {}
        }
        Ok(())
    }
}

fn holds_any(cqe: &CompletionEntry) -> bool {
    cqe.posted_held > 0 || cqe.unexpected_held > 0
}
