use super::{Job, Outcome, Spilled};
use crate::records::Role;
use rust_hdl_core::prelude::*;

/// Says what becomes of a job, within the cycle. All the rules of spilling are here.
#[derive(LogicBlock, Default)]
pub struct Verdict {
    pub job: Signal<In, Job>,
    pub role: Signal<In, Role>,
    /// The card has an entry that fits.
    pub found: Signal<In, Bit>,
    pub spilled: Signal<In, Spilled>,
    /// No older spilled entry fits.
    pub vouched: Signal<In, Bit>,
    /// These are about the queue of `role`, on the card.
    pub full: Signal<In, Bit>,
    pub empty: Signal<In, Bit>,
    pub numbers_out: Signal<In, Bit>,
    pub outcome: Signal<Out, Outcome>,
    pub enters: Signal<Out, Bit>,
    pub removes: Signal<Out, Bit>,
    /// The driver has broken the rules of a hand-over.
    pub refused: Signal<Out, Bit>,
    older: Signal<Local, Bits<2>>,
    younger: Signal<Local, Bits<2>>,
    in_doubt: Signal<Local, Bit>,
    overflows: Signal<Local, Bit>,
}

impl Logic for Verdict {
    #[hdl_gen]
    fn update(&mut self) {
        // An older entry would beat the card's, and a younger one counts only if the card has none.
        self.older.next = self.spilled.val().older;
        self.younger.next = self.spilled.val().younger;
        if self.role.val() == Role::Cancel {
            self.in_doubt.next = self.older.val().get_bit(0) || self.younger.val().get_bit(0);
        } else if self.role.val() == Role::Message {
            self.in_doubt.next = (self.older.val().get_bit(0) && !self.vouched.val())
                || (self.younger.val().get_bit(0) && !self.found.val());
        } else {
            self.in_doubt.next = (self.older.val().get_bit(1) && !self.vouched.val())
                || (self.younger.val().get_bit(1) && !self.found.val());
        }

        // Once one entry has overflowed, those after it must too, or they would pass it.
        self.overflows.next = self.full.val() || self.younger.val().get_bit(1);
        if self.role.val() == Role::Receive {
            self.overflows.next =
                self.full.val() || self.younger.val().get_bit(0) || self.numbers_out.val();
        }

        self.outcome.next = Outcome::Silent;
        self.enters.next = false;
        self.removes.next = false;
        self.refused.next = false;
        match self.job.val() {
            Job::None => self.outcome.next = Outcome::Silent,
            Job::Pause => self.outcome.next = Outcome::Paused,
            Job::Borrow => self.outcome.next = Outcome::Hit,
            Job::Restore => {
                self.enters.next = !self.full.val();
                self.refused.next = self.full.val();
            }
            Job::Evict => {
                self.removes.next = !self.empty.val();
                self.refused.next = self.empty.val();
                if !self.empty.val() {
                    self.outcome.next = Outcome::Evicted;
                }
            }
            _ => {
                if (self.job.val() == Job::Search) && self.in_doubt.val() {
                    self.outcome.next = Outcome::Asked;
                } else if self.found.val() {
                    self.outcome.next = Outcome::Hit;
                    self.removes.next = self.role.val() != Role::Probe;
                } else if (self.role.val() != Role::Message) && (self.role.val() != Role::Receive) {
                    self.outcome.next = Outcome::Missed;
                } else if self.overflows.val() {
                    self.outcome.next = Outcome::Spilled;
                } else {
                    self.outcome.next = Outcome::Queued;
                    self.enters.next = true;
                }
            }
        }
    }
}
