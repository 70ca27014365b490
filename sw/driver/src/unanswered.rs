//! The receives that have gone to the card, and may yet take a message that the driver knows of.
//!
//! The card says nothing of a receive that finds no message. But it answers in order, so any word of
//! one receive shows that it has searched for all those before it too.

use matchwire_spec::Entry;
use matchwire_table::Wanted;
use std::collections::VecDeque;

/// So many are remembered. With more, every message is in doubt until the card's next answer.
const MOST_RECEIVES: usize = 16;

struct Receive {
    number: u64,
    wanted: Wanted,
    cookie: u32,
    /// While the command ring's head is below this, the card has not made its search.
    searched_from: u64,
    /// No message that the driver has heard of fits it.
    is_first_in_line: bool,
}

#[derive(Default)]
pub(crate) struct Unanswered {
    /// Oldest first.
    receives: VecDeque<Receive>,
    issued: u64,
    /// The number of the youngest that has been forgotten, unless a later one has been answered.
    forgotten: Option<u64>,
    /// The cookies and numbers of those that the driver has ended ahead of their `Claimed`.
    foreseen: Vec<(u32, u64)>,
}

impl Unanswered {
    /// Whether the next receive would be the first for which another is forgotten.
    pub fn is_full(&self) -> bool {
        self.receives.len() == MOST_RECEIVES && self.forgotten.is_none()
    }

    pub fn has_forgotten(&self) -> bool {
        self.forgotten.is_some()
    }

    pub fn push(&mut self, receive: &Entry, is_first_in_line: bool) {
        if self.receives.len() == MOST_RECEIVES {
            self.forgotten = self.receives.pop_front().map(|oldest| oldest.number);
        }
        self.issued += 1;
        self.receives.push_back(Receive {
            number: self.issued,
            wanted: Wanted::by(receive),
            cookie: receive.cookie,
            searched_from: u64::MAX,
            is_first_in_line,
        });
    }

    /// The receive's command is in the ring, and stays there until the head has reached `head`.
    pub fn stored(&mut self, cookie: u32, head: u64) {
        if let Some(receive) = self.receives.iter_mut().rfind(|receive| receive.cookie == cookie) {
            receive.searched_from = head;
        }
    }

    /// The rule that makes the driver's own decisions safe: such a message is the card's to give.
    pub fn may_take(&self, message: &Entry) -> bool {
        self.forgotten.is_some() || self.receives.iter().any(|one| one.wanted.accepts(message))
    }

    /// For a message that had joined the unexpected queue when the ring's head was at `head`: the
    /// cookie of the receive that is sure to take it, if one is. That is then as good as answered.
    pub fn foresee(&mut self, message: &Entry, head: u64) -> Option<u32> {
        let place = self.receives.iter().position(|one| one.wanted.accepts(message))?;
        let Receive { number, cookie, searched_from, is_first_in_line, .. } = self.receives[place];
        // For an RTS the card would be quicker.
        if is_first_in_line && head < searched_from && self.forgotten.is_none() && !message.rts {
            self.receives.remove(place);
            self.foreseen.push((cookie, number));
            return Some(cookie);
        }
        self.receives
            .iter_mut()
            .for_each(|one| one.is_first_in_line &= !one.wanted.accepts(message));
        None
    }

    /// The card has said that this receive took an unexpected message. Was that foreseen?
    pub fn was_foreseen(&mut self, cookie: u32) -> bool {
        let place = self.foreseen.iter().position(|&(own, _)| own == cookie);
        let number = place.map(|place| self.foreseen.remove(place).1);
        number.map(|number| self.answered_through(number)).is_some()
    }

    /// The card has said anything else of this receive.
    pub fn answered(&mut self, cookie: u32) {
        if let Some(receive) = self.receives.iter().find(|receive| receive.cookie == cookie) {
            self.answered_through(receive.number);
        }
    }

    pub fn all_answered(&mut self) {
        self.answered_through(self.issued);
    }

    fn answered_through(&mut self, number: u64) {
        while self.receives.pop_front_if(|receive| receive.number <= number).is_some() {}
        self.forgotten.take_if(|youngest| *youngest <= number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tagged(tag: u32, cookie: u32) -> Entry {
        Entry { tag, cookie, ..Entry::default() }
    }

    #[test]
    fn a_message_is_in_doubt_until_a_later_receive_is_answered() {
        let mut unanswered = Unanswered::default();
        (0..2).for_each(|n| unanswered.push(&tagged(n, n), true));
        assert_eq!([0, 1, 2].map(|tag| unanswered.may_take(&tagged(tag, 0))), [true, true, false]);
        (2..=MOST_RECEIVES as u32).for_each(|n| unanswered.push(&tagged(1, n), true));
        assert!(unanswered.may_take(&tagged(2, 0)), "the first is forgotten");
        unanswered.answered(1);
        assert_eq!([0, 1, 2].map(|tag| unanswered.may_take(&tagged(tag, 0))), [false, true, false]);
    }

    #[test]
    fn only_a_receive_that_was_still_in_the_ring_is_foreseen() {
        let mut unanswered = Unanswered::default();
        for (n, head) in [(0, 5), (1, 6)] {
            unanswered.push(&tagged(n, n), true);
            unanswered.stored(n, head);
        }
        assert_eq!([0, 1].map(|tag| unanswered.foresee(&tagged(tag, 0), 5)), [None, Some(1)]);
        // The first message of its key may be the one that it takes.
        assert_eq!(unanswered.foresee(&tagged(0, 0), 0), None);
        assert_eq!([0, 1, 1].map(|cookie| unanswered.was_foreseen(cookie)), [false, true, false]);
        assert!(!unanswered.may_take(&tagged(0, 0)));
    }
}
