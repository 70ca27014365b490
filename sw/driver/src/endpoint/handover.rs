//! The driver's side of a hand-over. The context is paused or parked throughout, so no search of
//! its own races with it.

use super::Endpoint;
use crate::spill::{Cause, Held};
use crate::{Bus, Error, Setup, Work};
use matchwire_spec::{
    CompletionEntry, CompletionKind, Entry, Handover, HandoverKind, MAILBOX_PAGE, Queue, Role,
};

/// On a shared card, other contexts get the matcher after so many evictions.
const SHARED_BATCH: usize = 32;

/// So many restorations fit within a shared card's patience. More would be parked, and drained again.
const SHARED_RUN: u32 = 16;

/// The most entries of a queue that a hand-over should leave on the card.
pub(super) fn worth_restoring(setup: &Setup) -> usize {
    setup.own_entries().min(if setup.is_shared() { SHARED_RUN } else { u32::MAX }) as usize
}

/// The time between two evictions. What a command says it is clear of holds only within its own.
#[derive(Default)]
pub(super) struct Epoch {
    number: u8,
    /// Only an epoch with a command needs a successor, so the command ring never spans all the
    /// numbers.
    used: bool,
}

impl Epoch {
    pub fn stamp(&mut self) -> u8 {
        self.used = true;
        self.number
    }

    fn end(&mut self) {
        self.number = self.number.wrapping_add(std::mem::take(&mut self.used).into());
    }
}

fn held(queue: Queue, cqe: &CompletionEntry) -> Held {
    match queue {
        Queue::Posted => Held { entries: cqe.posted_held.into(), numbers_out: cqe.numbers_out },
        Queue::Unexpected => Held { entries: cqe.unexpected_held.into(), numbers_out: false },
    }
}

impl<B: Bus> Endpoint<B> {
    /// Answers the card if this completion asks, or pauses it if a queue should be shared out anew.
    pub(super) fn tend_spill(&mut self, cqe: CompletionEntry) -> Result<(), Error> {
        let wants = |queue| self.spilled[queue as usize].wants_hand_over(held(queue, &cqe));
        if cqe.kind == CompletionKind::Asked {
            self.hand_over(cqe)?;
        } else if self.parked.is_empty() && Queue::BOTH.into_iter().any(wants) {
            self.pause_and_hand_over()?;
        }
        self.settle_parked()?;
        while !self.withdrawals.is_empty() {
            match self.matches_on_host() {
                true => self.answer_withdrawals(),
                false => self.pause_and_hand_over().and_then(|()| self.settle_parked())?,
            }
        }
        Ok(())
    }

    fn pause_and_hand_over(&mut self) -> Result<(), Error> {
        self.mail(Handover::new(HandoverKind::Pause, Entry::default()));
        let kinds = [CompletionKind::Asked, CompletionKind::Paused, CompletionKind::Parked];
        let answer = self.await_kind(&kinds)?;
        if answer.kind == CompletionKind::Parked { Ok(()) } else { self.hand_over(answer) }
    }

    /// Says what a search is clear of, which spares it, and a receive's message, from asking.
    pub(super) fn cleared(&mut self, search: Entry) -> Entry {
        let [receives, messages] = &self.spilled;
        if receives.has_older() || messages.has_older() {
            self.meter.record(Work::Lookup);
        }
        let is_receive = search.role == Role::Receive;
        Entry {
            clear_of_messages: search.role.searches() == Queue::Unexpected
                && self.spilled_messages_spare(&search),
            clear_of_receives: is_receive && !receives.older_overlaps(&search),
            ..search
        }
    }

    /// Whether no older spilled message fits a search.
    pub(super) fn spilled_messages_spare(&self, search: &Entry) -> bool {
        !self.spilled[Queue::Unexpected as usize].older_fits(search)
    }

    fn hand_over(&mut self, paused: CompletionEntry) -> Result<(), Error> {
        let search = (paused.kind == CompletionKind::Asked).then(|| paused.entry());
        let mut lent = None;
        for queue in Queue::BOTH {
            let search = search.filter(|search| search.role.searches() == queue);
            lent = lent.or(self.share_out(queue, &paused, search)?);
        }
        self.questions += u64::from(search.is_some());
        self.lent = lent;
        let answer = match lent {
            Some(entry) => Some(Handover::new(HandoverKind::Lend, entry)),
            None => search.and_then(|search| self.miss(search)),
        };
        self.resume(answer.unwrap_or_default());
        Ok(())
    }

    /// Stores the last hand-over of a pause, which also says what the driver now holds.
    pub(super) fn resume(&mut self, last: Handover) {
        let [receives, messages] = &self.spilled;
        self.mail(Handover {
            resume: true,
            older_receives: receives.has_older(),
            younger_receives: receives.has_younger(),
            older_messages: messages.has_older(),
            younger_messages: messages.has_younger(),
            epoch: self.epoch.number,
            ..last
        });
    }

    /// Moves entries of one queue to and from the card, and returns the one to lend to `search`.
    fn share_out(
        &mut self,
        queue: Queue,
        paused: &CompletionEntry,
        search: Option<Entry>,
    ) -> Result<Option<Entry>, Error> {
        let spilled = &mut self.spilled[queue as usize];
        let cause = search.map_or(Cause::Other, |search| {
            self.meter.record(Work::Lookup);
            spilled.cause(&search, paused.found)
        });
        let withdraws = queue == Queue::Unexpected && !self.withdrawals.is_empty();
        let held = held(queue, paused);
        let plan = if withdraws { spilled.through_table(held) } else { spilled.plan(held, cause) };
        plan.evict.map_or(Ok(()), |count| self.evict(queue, count))?;
        if withdraws {
            self.answer_withdrawals();
        }

        // Evictions may have brought the card's own candidate here.
        let spilled = &mut self.spilled[queue as usize];
        let emptied = spilled.move_boundary(plan);
        let winner = search.and_then(|search| spilled.winner(&search, paused.found && !emptied));
        for _ in 0..plan.restore {
            let Some(entry) = self.spilled[queue as usize].take_next() else { break };
            self.meter.record(Work::Lookup);
            self.has_restored = true;
            let clear_of_receives =
                queue == Queue::Posted && !self.spilled[queue as usize].older_overlaps(&entry);
            self.mail(Handover::new(HandoverKind::Restore, Entry { clear_of_receives, ..entry }));
        }
        let lend = |(age, search): (_, Entry)| self.spilled[queue as usize].lend(age, search.role);
        Ok(winner.zip(search).and_then(lend))
    }

    /// Even with a `count` of 0, the card forgets what was clear.
    fn evict(&mut self, queue: Queue, mut count: usize) -> Result<(), Error> {
        loop {
            let batch = count.min(self.eviction_batch());
            self.order_eviction(HandoverKind::Evict, queue, batch);
            for _ in 0..batch {
                let evicted = self.await_kind(&[CompletionKind::Evicted])?;
                self.keep_evicted(queue, evicted);
            }
            count -= batch;
            if count == 0 {
                return Ok(());
            }
        }
    }

    pub(super) fn eviction_batch(&self) -> usize {
        if self.grant.setup.is_shared() { SHARED_BATCH } else { u16::MAX.into() }
    }

    pub(super) fn order_eviction(&mut self, kind: HandoverKind, queue: Queue, count: usize) {
        let order = Entry { role: queue.role(), length: count as u32, ..Entry::default() };
        self.mail(Handover::new(kind, order));
        self.epoch.end();
    }

    pub(super) fn keep_evicted(&mut self, queue: Queue, evicted: CompletionEntry) {
        self.meter.record(Work::Lookup);
        self.meter.record(Work::Spill(queue));
        self.spilled[queue as usize].keep_evicted(evicted.entry());
    }

    /// For a search that was lent nothing, and so fits no older entry.
    fn miss(&self, search: Entry) -> Option<Handover> {
        let spilled = &self.spilled[search.role.searches() as usize];
        let is_of_use = spilled.has_older() && search.role != Role::Cancel;
        is_of_use.then(|| Handover::new(HandoverKind::KnownMiss, search))
    }

    fn mail(&mut self, handover: Handover) {
        self.paths.for_record().store(&mut self.bus, MAILBOX_PAGE, &handover.encode());
        self.bus.fence();
    }
}
