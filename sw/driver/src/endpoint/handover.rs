//! The driver's side of a hand-over. The card is paused throughout, so nothing races with it.

use super::Endpoint;
use crate::spill::{Held, Plan};
use crate::{Bus, Error, Wanted, Work};
use matchwire_spec::{
    Entry, Event, EventKind, Handover, HandoverKind, MAILBOX_PAGE, Queue, Role, VOUCHERS,
};

fn held(queue: Queue, event: &Event) -> Held {
    match queue {
        Queue::Posted => Held { entries: event.posted_held.into(), numbers_out: event.numbers_out },
        Queue::Unexpected => Held { entries: event.unexpected_held.into(), numbers_out: false },
    }
}

impl<B: Bus> Endpoint<B> {
    /// Answers the card if this event asks, or pauses it if a queue should be shared out anew.
    pub(super) fn tend_spill(&mut self, event: Event) -> Result<(), Error> {
        let wants = |queue| self.spilled[queue as usize].wants_hand_over(held(queue, &event));
        if event.kind == EventKind::Asked {
            self.hand_over(event)
        } else if Queue::BOTH.into_iter().any(wants) {
            self.mail(Handover::new(HandoverKind::Pause, Entry::default()));
            let paused = self.await_kind(&[EventKind::Asked, EventKind::Paused])?;
            self.hand_over(paused)
        } else {
            Ok(())
        }
    }

    /// Spares a search, and the message that a receive awaits, from asking about older entries.
    pub(super) fn vouch_ahead(&mut self, search: Entry) {
        let is_exact = search.role == Role::Receive && !search.any_source && !search.any_tag;
        let message = is_exact.then_some(Entry { role: Role::Message, ..search });
        for search in [search].into_iter().chain(message) {
            if !self.vouched.contains(&(search.role.searches(), Wanted::by(&search)))
                && let Some(voucher) = self.voucher(search)
            {
                self.mail(voucher);
            }
        }
    }

    fn hand_over(&mut self, paused: Event) -> Result<(), Error> {
        let search = (paused.kind == EventKind::Asked).then(|| paused.entry());
        let mut lent = None;
        for queue in Queue::BOTH {
            let search = search.filter(|search| search.role.searches() == queue);
            lent = lent.or(self.share_out(queue, &paused, search)?);
        }
        self.questions += u64::from(search.is_some());
        let answer = match lent {
            Some(entry) => Some(Handover::new(HandoverKind::Lend, entry)),
            None => search.and_then(|search| self.voucher(search)),
        };
        let [receives, messages] = &self.spilled;
        self.mail(Handover {
            resume: true,
            older_receives: receives.has_older(),
            younger_receives: receives.has_younger(),
            older_messages: messages.has_older(),
            younger_messages: messages.has_younger(),
            ..answer.unwrap_or_default()
        });
        Ok(())
    }

    /// Moves entries of one queue to and from the card, and returns the one to lend to `search`.
    fn share_out(
        &mut self,
        queue: Queue,
        paused: &Event,
        search: Option<Entry>,
    ) -> Result<Option<Entry>, Error> {
        let spilled = &mut self.spilled[queue as usize];
        let sought = search.and_then(|search| {
            self.bus.note(Work::Lookup);
            let in_vain = !paused.found && search.role != Role::Cancel && spilled.has_younger();
            spilled.winner(&search, paused.found).or(in_vain.then(|| spilled.end()))
        });
        let plan = spilled.plan(held(queue, paused), sought);
        self.evict(queue, plan)?;

        // Evictions may have brought the card's own candidate here.
        let spilled = &mut self.spilled[queue as usize];
        let emptied = spilled.move_boundary(plan);
        let winner = search.and_then(|search| spilled.winner(&search, paused.found && !emptied));
        for _ in 0..plan.restore {
            let Some(entry) = self.spilled[queue as usize].take_next() else { break };
            self.bus.note(Work::Lookup);
            self.mail(Handover::new(HandoverKind::Restore, entry));
        }
        let lend = |(age, search): (_, Entry)| self.spilled[queue as usize].lend(age, search.role);
        Ok(winner.zip(search).and_then(lend))
    }

    fn evict(&mut self, queue: Queue, plan: Plan) -> Result<(), Error> {
        let Some(count) = plan.evict else { return Ok(()) };
        let order = Entry { role: queue.role(), length: count as u32, ..Entry::default() };
        self.mail(Handover::new(HandoverKind::Evict, order));
        self.vouched.clear();
        for _ in 0..count {
            let evicted = self.await_kind(&[EventKind::Evicted])?;
            self.bus.note(Work::Lookup);
            self.spilled[queue as usize].keep_evicted(evicted.entry());
        }
        Ok(())
    }

    /// A voucher for this search, if it would be true and of use.
    fn voucher(&mut self, search: Entry) -> Option<Handover> {
        let queue = search.role.searches();
        let spilled = &self.spilled[queue as usize];
        if !spilled.has_older() || search.role == Role::Cancel {
            return None;
        }
        self.bus.note(Work::Lookup);
        if spilled.older_fits(&search) {
            return None;
        }
        if self.vouched.len() == VOUCHERS {
            self.vouched.clear();
        }
        self.vouched.insert((queue, Wanted::by(&search)));
        Some(Handover::new(HandoverKind::Vouch, search))
    }

    fn mail(&mut self, handover: Handover) {
        self.paths.for_record().store(&mut self.bus, MAILBOX_PAGE, &handover.encode());
        self.bus.fence();
    }
}
