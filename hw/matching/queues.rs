use super::ages::Ages;
use super::hash::{Key, class_masks};
use super::index::Index;
use super::oldest::Oldest;
use super::verdict::Verdict;
use super::{Answer, Holdings, Job, Limits, Outcome, Phase, Spilled};
use crate::cells::Source;
use crate::records::{Entry, Raw, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The card's part of both queues, 2^`E` entries each, as a pipeline. `I` is `E + 1`, `J` is `E + 2`.
///
/// A job spends a round in each of three stages: it *finds* its lists, *chooses* an entry or a
/// slot, and *answers*. What it has chosen takes effect as it leaves the second stage.
#[derive(LogicBlock, SmartDefault)]
pub struct Queues<const E: usize, const I: usize, const J: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    /// Hold both until `taken`, or until `decided` is `Asked`.
    pub job: Signal<In, Job>,
    pub request: Signal<In, Entry>,
    pub taken: Signal<Out, Bit>,
    /// `request` is the partner for a `Borrow` to come.
    pub lend: Signal<In, Bit>,
    pub spilled: Signal<In, Spilled>,
    /// No receive now here is known to be clear of the spilled ones any longer.
    pub doubt: Signal<In, Bit>,
    /// The newest job's entry, and whether there is a voucher for it.
    pub sought: Signal<Out, Entry>,
    pub vouched: Signal<In, Bit>,
    /// The outcome of the job that is leaving the second stage, and whether it is a message.
    pub decided: Signal<Out, Outcome>,
    pub decided_message: Signal<Out, Bit>,
    pub refused: Signal<Out, Bit>,
    pub answer: Source<Answer>,
    pub holdings: Signal<Out, Holdings>,
    /// Low only while it waits for a job or for its answer to be taken.
    pub working: Signal<Out, Bit>,

    /// One per class of receive: bit 0 of the class is any source, and bit 1 any tag.
    indexes: [Index<I, J>; 4],
    entries: RAM<Entry, I>,
    ages: Ages<E, I>,
    oldest: Oldest,
    verdict: Verdict,

    phase: DFF<Phase>,
    /// The job on offer has been hashed.
    offered: DFF<Bit>,
    took: DFF<Bit>,
    /// Counts only while working, to time the jobs.
    now: DFF<Bits<16>>,

    finding_job: DFF<Job>,
    finding: DFF<Entry>,
    finding_since: DFF<Bits<16>>,
    /// The classes in which the two stages' keys are equal.
    same_keys: DFF<Bits<4>>,

    choosing_job: DFF<Job>,
    choosing: DFF<Entry>,
    choosing_since: DFF<Bits<16>>,
    classes: DFF<Bits<4>>,
    arriving: DFF<Bit>,
    seeks_message: DFF<Bit>,
    cancelling: DFF<Bit>,
    /// It is an arriving message that searches, and so looks at the head of each class.
    weighing: DFF<Bit>,
    same_cookie: DFF<Bit>,
    // What it has chosen. These are set only throughout `First`.
    outcome: DFF<Outcome>,
    entering: DFF<Bit>,
    leaving: DFF<Bits<4>>,
    refusing: DFF<Bit>,
    found: DFF<Bit>,
    winner: DFF<Bits<4>>,

    reply: DFF<Answer>,
    reading_partner: DFF<Bit>,
    replying: DFF<Bit>,

    coming: Signal<Local, Raw>,
    sought_bits: Signal<Local, Raw>,
    kept: Signal<Local, Raw>,
    finding_classes: Signal<Local, Bits<4>>,
    settled: Signal<Local, Bit>,
    in_flight: Signal<Local, Bit>,
    one_at_a_time: Signal<Local, Bit>,
    admitting: Signal<Local, Bit>,
    advance: Signal<Local, Bit>,
    busy: Signal<Local, Bit>,
    waiting: Signal<Local, Bits<4>>,
    clear: Signal<Local, Bit>,
    /// For a job of one class, the entry that it may take.
    front: Signal<Local, Bits<I>>,
    more: Signal<Local, Bit>,
    chosen: Signal<Local, Bits<I>>,
    stepping: Signal<Local, Bit>,
    cancel_asks: Signal<Local, Bit>,
    #[default(class_masks())]
    masks: [Constant<Key>; 4],
}

impl<const E: usize, const I: usize, const J: usize> Logic for Queues<E, I, J> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, offered, took, now);
        dff_setup!(self, clock, finding_job, finding, finding_since, same_keys);
        dff_setup!(self, clock, choosing_job, choosing, choosing_since, classes, arriving);
        dff_setup!(self, clock, weighing, same_cookie, outcome, entering, leaving);
        dff_setup!(self, clock, refusing, found, winner, reply, reading_partner, replying);
        dff_setup!(self, clock, seeks_message, cancelling);
        clock!(self, clock, ages);

        // The round. A job that may ask the driver must have none behind it.
        self.settled.next = true;
        for i in 0..4 {
            self.settled.next = self.settled.val() && self.indexes[i].settled.val();
        }
        self.in_flight.next =
            (self.finding_job.q.val() != Job::None) || (self.choosing_job.q.val() != Job::None);
        self.one_at_a_time.next = self.spilled.val().older_receives
            || self.spilled.val().younger_receives
            || self.spilled.val().older_messages
            || self.spilled.val().younger_messages
            || (self.outcome.q.val() == Outcome::Spilled)
            || (self.job.val() == Job::Evict);
        self.admitting.next =
            self.offered.q.val() && !(self.one_at_a_time.val() && self.in_flight.val());
        self.advance.next = (self.phase.q.val() == Phase::First)
            && self.settled.val()
            && !self.replying.q.val()
            && (self.offered.q.val() || self.in_flight.val());
        self.offered.d.next = (self.job.val() != Job::None) && !self.took.q.val();
        self.took.d.next = self.advance.val() && self.admitting.val();
        self.taken.next = self.took.q.val();
        self.busy.next =
            (self.phase.q.val() != Phase::First) || !self.settled.val() || self.advance.val();
        self.working.next = self.busy.val();
        if self.busy.val() {
            self.now.d.next = self.now.q.val() + 1;
        }

        // Finding. A message is in every class, and a receive in one.
        self.coming.next = self.request.val().to_bits();
        self.sought_bits.next = self.finding.q.val().to_bits();
        self.kept.next = self.choosing.q.val().to_bits();
        self.sought.next = self.finding.q.val();
        if self.finding_job.q.val() == Job::None {
            self.finding_classes.next = 0.into();
        } else if self.finding.q.val().role == Role::Message {
            self.finding_classes.next = 0b1111.into();
        } else if self.finding.q.val().any_source && self.finding.q.val().any_tag {
            self.finding_classes.next = 0b1000.into();
        } else if self.finding.q.val().any_tag {
            self.finding_classes.next = 0b0100.into();
        } else if self.finding.q.val().any_source {
            self.finding_classes.next = 0b0010.into();
        } else {
            self.finding_classes.next = 0b0001.into();
        }
        if self.finding.q.val().context != self.choosing.q.val().context {
            self.same_keys.d.next = 0.into();
        } else if self.finding.q.val().source == self.choosing.q.val().source {
            self.same_keys.d.next = 0b1100.into();
            if self.finding.q.val().tag == self.choosing.q.val().tag {
                self.same_keys.d.next = 0b1111.into();
            }
        } else if self.finding.q.val().tag == self.choosing.q.val().tag {
            self.same_keys.d.next = 0b1010.into();
        } else {
            self.same_keys.d.next = 0b1000.into();
        }

        // Choosing. A key's list is all of one queue, since a receive and a message with the same
        // key would have matched. So a list counts only if its head is from the queue searched.
        self.cancel_asks.next = (self.choosing_job.q.val() == Job::Search)
            && (self.spilled.val().older_receives || self.spilled.val().younger_receives);
        self.waiting.next = 0.into();
        self.front.next = self.ages.oldest.val();
        self.more.next = false;
        self.chosen.next = self.ages.oldest.val();
        for i in 0..4 {
            if self.classes.q.val().get_bit(i) {
                self.front.next = self.indexes[i].head.val();
                self.more.next = self.indexes[i].more.val();
                if self.indexes[i].head.val().get_bit(0) == self.seeks_message.q.val() {
                    self.waiting.next =
                        self.waiting.val().replace_bit(i, self.indexes[i].listed.val());
                }
            }
            if self.winner.q.val().get_bit(i) {
                self.chosen.next = self.indexes[i].head.val();
            }
            self.oldest.numbers[i].next = self.indexes[i].head_number.val();
        }
        self.oldest.candidates.next = self.waiting.val();
        self.stepping.next = (self.phase.q.val() == Phase::Onward)
            && self.waiting.val().any()
            && self.more.val()
            && !self.same_cookie.q.val()
            && !self.cancel_asks.val();

        // No spilled receive fits a message if none overlaps some receive that does.
        self.clear.next = self.vouched.val() || self.choosing.q.val().clear_of_messages;
        for i in 0..4 {
            if self.waiting.val().get_bit(i)
                && self.arriving.q.val()
                && self.indexes[i].head_clear.val()
                && (self.indexes[i].head_number.val() >= self.ages.trusted.val())
            {
                self.clear.next = true;
            }
        }

        for i in 0..4 {
            self.indexes[i].clock.next = self.clock.val();
            self.indexes[i].reset.next = self.reset.val();
            self.indexes[i].phase.next = self.phase.q.val();
            self.indexes[i].advance.next = self.advance.val();
            self.indexes[i].mask.next = self.masks[i].val();
            self.indexes[i].coming.next = self.coming.val().get_bits::<60>(0);
            self.indexes[i].sought.next = self.sought_bits.val().get_bits::<60>(0);
            self.indexes[i].kept.next = self.kept.val().get_bits::<60>(0);
            self.indexes[i].same_key.next = self.same_keys.q.val().get_bit(i);
            self.indexes[i].find.next = self.finding_classes.val().get_bit(i);
            self.indexes[i].victim.next = self.front.val();
            if self.weighing.q.val() {
                self.indexes[i].victim.next = self.indexes[i].head.val();
            }
            self.indexes[i].step.next = self.stepping.val() && self.classes.q.val().get_bit(i);
            self.indexes[i].entering.next = self.entering.q.val();
            self.indexes[i].append.next = self.entering.q.val() && self.classes.q.val().get_bit(i);
            self.indexes[i].remove.next = self.leaving.q.val().get_bit(i);
            self.indexes[i].entry.next = self.ages.vacant.val();
            self.indexes[i].clear.next = self.choosing.q.val().clear_of_receives;
            self.indexes[i].number.next = self.ages.number.val();
        }

        self.ages.reset.next = self.reset.val();
        self.ages.limits.next = self.limits.val();
        self.ages.unexpected.next = self.arriving.q.val();
        self.ages.doubt.next = self.doubt.val();
        self.ages.enter.next = self.advance.val() && self.entering.q.val();
        self.ages.leave.next = self.advance.val() && self.leaving.q.val().any();
        self.ages.leaving.next = self.chosen.val();
        self.holdings.next = self.ages.holdings.val();

        self.entries.read_clock.next = self.clock.val();
        self.entries.read_address.next = self.front.val();
        if self.phase.q.val() == Phase::First {
            self.entries.read_address.next = self.chosen.val();
        }
        self.entries.write_clock.next = self.clock.val();
        self.entries.write_enable.next = self.entering.q.val();
        self.entries.write_address.next = self.ages.vacant.val();
        self.entries.write_data.next = self.choosing.q.val();

        self.verdict.job.next = self.choosing_job.q.val();
        self.verdict.role.next = self.choosing.q.val().role;
        self.verdict.found.next = self.waiting.val().any()
            && ((self.phase.q.val() != Phase::Onward) || self.same_cookie.q.val());
        self.verdict.spilled.next = self.spilled.val();
        self.verdict.clear.next = self.clear.val();
        self.verdict.full.next = self.ages.full.val();
        self.verdict.empty.next = self.ages.empty.val();
        self.verdict.numbers_out.next = self.ages.holdings.val().numbers_out;
        self.decided.next = self.outcome.q.val();
        self.decided_message.next = self.arriving.q.val();
        self.refused.next = self.refusing.q.val();

        // Answering.
        self.answer.valid.next = self.replying.q.val();
        self.answer.data.next = self.reply.q.val();
        if self.answer.ready.val() {
            self.replying.d.next = false;
        }
        if self.lend.val() {
            self.reply.d.next.partner = self.request.val();
        }

        if self.advance.val() {
            self.phase.d.next = Phase::Second;
            self.finding_job.d.next = Job::None;
            self.finding_since.d.next = self.now.q.val();
            if self.admitting.val() {
                self.finding_job.d.next = self.job.val();
                self.finding.d.next = self.request.val();
            }

            self.choosing_job.d.next = self.finding_job.q.val();
            self.choosing.d.next = self.finding.q.val();
            self.choosing_since.d.next = self.finding_since.q.val();
            self.classes.d.next = self.finding_classes.val();
            self.arriving.d.next = self.finding.q.val().role == Role::Message;
            self.seeks_message.d.next = (self.finding.q.val().role != Role::Message)
                && (self.finding.q.val().role != Role::Cancel);
            self.cancelling.d.next = (self.finding.q.val().role == Role::Cancel)
                && ((self.finding_job.q.val() == Job::Search)
                    || (self.finding_job.q.val() == Job::Retry));
            self.weighing.d.next = self.finding.q.val().role == Role::Message;
            if self.finding_job.q.val() == Job::Evict {
                self.classes.d.next = 0.into();
                self.weighing.d.next = false;
            }
            self.outcome.d.next = Outcome::Silent;
            self.entering.d.next = false;
            self.leaving.d.next = 0.into();
            self.refusing.d.next = false;

            self.reply.d.next.outcome = self.outcome.q.val();
            self.reply.d.next.found = self.found.q.val();
            self.reply.d.next.receive_waited =
                (self.outcome.q.val() == Outcome::Hit) && self.arriving.q.val();
            self.reply.d.next.about_partner = (self.outcome.q.val() == Outcome::Evicted)
                || ((self.outcome.q.val() == Outcome::Hit) && !self.arriving.q.val());
            // With the cycle before the first round, and the two of the last.
            self.reply.d.next.cycles = self.now.q.val() - self.choosing_since.q.val() + 3;
            self.reading_partner.d.next = (self.outcome.q.val() == Outcome::Evicted)
                || ((self.outcome.q.val() == Outcome::Hit)
                    && (self.choosing_job.q.val() != Job::Borrow));
            if (self.outcome.q.val() != Outcome::Silent)
                && (self.outcome.q.val() != Outcome::Evicted)
            {
                self.reply.d.next.own = self.choosing.q.val();
            }
        } else if self.phase.q.val() == Phase::Second {
            self.phase.d.next = Phase::Third;
            self.replying.d.next = self.reply.q.val().outcome != Outcome::Silent;
            if self.reading_partner.q.val() {
                self.reply.d.next.partner = self.entries.read_data.val();
            }
        } else if (self.phase.q.val() == Phase::Third) && self.cancelling.q.val() {
            self.phase.d.next = Phase::Compare;
        } else if self.phase.q.val() == Phase::Compare {
            self.phase.d.next = Phase::Onward;
            self.same_cookie.d.next =
                self.entries.read_data.val().cookie == self.choosing.q.val().cookie;
        } else if self.stepping.val() {
            self.phase.d.next = Phase::Third;
        } else if self.phase.q.val() != Phase::First {
            self.phase.d.next = Phase::First;
            self.outcome.d.next = self.verdict.outcome.val();
            self.entering.d.next = self.verdict.enters.val();
            self.refusing.d.next = self.verdict.refused.val();
            self.found.d.next = self.waiting.val().any();
            self.winner.d.next = self.oldest.winner.val();
            self.leaving.d.next = 0b1111.into();
            if !self.verdict.removes.val() {
                self.leaving.d.next = 0.into();
            } else if self.weighing.q.val() {
                self.leaving.d.next = self.oldest.winner.val();
            }
        }

        if self.reset.val() {
            self.phase.d.next = Phase::First;
            self.offered.d.next = false;
            self.took.d.next = false;
            self.now.d.next = 0.into();
            self.finding_job.d.next = Job::None;
            self.choosing_job.d.next = Job::None;
            self.outcome.d.next = Outcome::Silent;
            self.entering.d.next = false;
            self.leaving.d.next = 0.into();
            self.refusing.d.next = false;
            self.replying.d.next = false;
        }
    }
}
