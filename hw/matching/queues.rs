use super::ages::Ages;
use super::answer_stage::AnswerStage;
use super::classes::Classes;
use super::find_stage::FindStage;
use super::verdict::Verdict;
use super::{Answer, Holdings, Job, Limits, Outcome, OverflowUse, Phase, Spilled};
use crate::cells::{Source, constant, context_mask};
use crate::records::{Context, Entry, Length, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The card's part of both queues, 2^`SLOT_BITS` entries each, as a pipeline. `ENTRY_BITS` is
/// `SLOT_BITS + 1`, `POINTER_BITS` is `SLOT_BITS + 2`.
///
/// A job spends a round in each of three stages: it *finds* its lists, *chooses* an entry or a
/// slot, and *answers*. `advance` comes late in its cycle, so the entries themselves follow
/// their jobs a cycle after it. Each job may be another context's.
#[derive(LogicBlock, SmartDefault)]
pub struct Queues<
    const SLOT_BITS: usize,
    const ENTRY_BITS: usize,
    const POINTER_BITS: usize,
    const CONTEXT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    /// The context of the job on offer. With none in flight, `decider` follows it.
    pub wanted: Signal<In, Context>,
    /// The `wanted` of the cycle before has spilled entries.
    pub may_ask: Signal<In, Bit>,
    pub resting: Signal<Out, Bit>,
    /// Hold both until `taken`, or until `decided` is `Asked`.
    pub job: Signal<In, Job>,
    pub request: Signal<In, Entry>,
    pub taken: Signal<Out, Bit>,
    /// `request` is the partner for a `Borrow` to come.
    pub lend: Signal<In, Bit>,
    /// Whose job is in the second stage, and so whose the next two are.
    pub decider: Signal<Out, Context>,
    pub spilled: Signal<In, Spilled>,
    /// Added to the address of an eager message, which is that of its overflow buffer.
    pub overflow_used: Signal<In, Length>,
    pub overflow_use: Signal<Out, OverflowUse>,
    /// No receive now here is known to be clear of the spilled ones any longer.
    pub doubt: Signal<In, Bit>,
    /// The newest job's entry, and whether it is in the miss cache.
    pub sought: Signal<Out, Entry>,
    pub seeker: Signal<Out, Context>,
    pub known_miss: Signal<In, Bit>,
    /// The outcome of the job that is leaving the second stage, and whether it is a message.
    pub decided: Signal<Out, Outcome>,
    pub decided_message: Signal<Out, Bit>,
    pub refused: Signal<Out, Bit>,
    pub answer: Source<Answer>,
    pub holdings: Signal<Out, Holdings>,
    /// Low only while it waits for a job or for its answer to be taken.
    pub working: Signal<Out, Bit>,

    finding: FindStage,
    answering: AnswerStage,
    lists: Classes<ENTRY_BITS, POINTER_BITS>,
    entries: RAM<Entry, ENTRY_BITS>,
    ages: Ages<SLOT_BITS, ENTRY_BITS, CONTEXT_BITS>,
    verdict: Verdict,

    phase: DFF<Phase>,
    /// The job on offer has been hashed.
    offered: DFF<Bit>,
    took: DFF<Bit>,
    busy: DFF<Bit>,
    /// Counts only while working, to time the jobs.
    now: DFF<Bits<16>>,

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
    /// The first cycle of `First`, in which the choice takes effect.
    committing: DFF<Bit>,
    // What it has chosen. These are set only throughout `First`.
    outcome: DFF<Outcome>,
    entering: DFF<Bit>,
    leaving: DFF<Bits<4>>,
    refusing: DFF<Bit>,
    found: DFF<Bit>,
    winner: DFF<Bits<4>>,

    in_flight: Signal<Local, Bit>,
    one_at_a_time: Signal<Local, Bit>,
    admitting: Signal<Local, Bit>,
    advance: Signal<Local, Bit>,
    stepping: Signal<Local, Bit>,
    cancel_asks: Signal<Local, Bit>,
    offerer: Signal<Local, Context>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
}

impl<
    const SLOT_BITS: usize,
    const ENTRY_BITS: usize,
    const POINTER_BITS: usize,
    const CONTEXT_BITS: usize,
> Logic for Queues<SLOT_BITS, ENTRY_BITS, POINTER_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, offered, took, now);
        dff_setup!(self, clock, choosing_job, choosing, choosing_since, classes, arriving);
        dff_setup!(self, clock, weighing, same_cookie, outcome, entering, leaving);
        dff_setup!(self, clock, refusing, found, winner);
        dff_setup!(self, clock, seeks_message, cancelling, committing, busy);
        clock!(self, clock, finding, lists, answering, ages);
        self.finding.reset.next = self.reset.val();
        self.lists.reset.next = self.reset.val();
        self.answering.reset.next = self.reset.val();
        self.ages.reset.next = self.reset.val();

        // The round. A job that may ask the driver must have none behind it.
        self.in_flight.next =
            (self.finding.job.val() != Job::None) || (self.choosing_job.q.val() != Job::None);
        self.one_at_a_time.next = self.may_ask.val()
            || self.spilled.val().older_receives
            || self.spilled.val().younger_receives
            || self.spilled.val().older_messages
            || self.spilled.val().younger_messages
            || (self.outcome.q.val() == Outcome::Spilled)
            || (self.job.val() == Job::Evict);
        self.admitting.next =
            self.offered.q.val() && !(self.one_at_a_time.val() && self.in_flight.val());
        self.advance.next = (self.phase.q.val() == Phase::First)
            && self.lists.settled.val()
            && !self.answering.answer.valid.val()
            && (self.offered.q.val() || self.in_flight.val());
        self.offered.d.next = (self.job.val() != Job::None) && !self.took.q.val();
        self.took.d.next = self.advance.val() && self.admitting.val();
        self.taken.next = self.took.q.val();
        self.busy.d.next =
            (self.phase.q.val() != Phase::First) || !self.lists.settled.val() || self.advance.val();
        self.working.next = self.busy.q.val();
        if self.busy.q.val() {
            self.now.d.next = self.now.q.val() + 1;
        }

        self.resting.next = (self.phase.q.val() == Phase::First)
            && !self.in_flight.val()
            && !self.offered.q.val()
            && !self.answering.answer.valid.val();
        self.offerer.next = self.wanted.val() & self.built.val();
        self.ages.wanted.next = self.ages.owner.val();
        if !self.in_flight.val() {
            self.ages.wanted.next = self.offerer.val();
        } else if self.advance.val() && (self.finding.job.val() != Job::None) {
            self.ages.wanted.next = self.finding.owner.val();
        }
        self.decider.next = self.ages.owner.val();
        self.lists.coming_owner.next = self.offerer.val();
        self.lists.sought_owner.next = self.finding.owner.val();
        self.lists.kept_owner.next = self.ages.owner.val();

        self.finding.phase.next = self.phase.q.val();
        self.finding.advance.next = self.advance.val();
        self.finding.admitting.next = self.admitting.val();
        self.finding.took.next = self.took.q.val();
        self.finding.coming_job.next = self.job.val();
        self.finding.coming.next = self.request.val();
        self.finding.ahead.next = self.choosing.q.val();
        self.finding.coming_owner.next = self.offerer.val();
        self.finding.ahead_owner.next = self.ages.owner.val();
        self.finding.now.next = self.now.q.val();
        self.sought.next = self.finding.entry.val();
        self.seeker.next = self.finding.owner.val();

        // Choosing.
        self.cancel_asks.next = (self.choosing_job.q.val() == Job::Search)
            && (self.spilled.val().older_receives || self.spilled.val().younger_receives);
        self.stepping.next = (self.phase.q.val() == Phase::Onward)
            && self.lists.waiting.val().any()
            && self.lists.more.val()
            && !self.same_cookie.q.val()
            && !self.cancel_asks.val();

        self.lists.phase.next = self.phase.q.val();
        self.lists.advance.next = self.advance.val();
        self.lists.coming.next = self.request.val().to_bits();
        self.lists.sought.next = self.finding.entry.val().to_bits();
        self.lists.kept.next = self.choosing.q.val();
        self.lists.finding.next = self.finding.classes.val();
        self.lists.same_keys.next = self.finding.shared_classes.val();
        self.lists.classes.next = self.classes.q.val();
        self.lists.seeks_message.next = self.seeks_message.q.val();
        self.lists.arriving.next = self.arriving.q.val();
        self.lists.weighing.next = self.weighing.q.val();
        self.lists.stepping.next = self.stepping.val();
        self.lists.winner.next = self.winner.q.val();
        self.lists.entering.next = self.entering.q.val();
        self.lists.leaving.next = self.leaving.q.val();
        self.lists.eldest.next = self.ages.oldest.val();
        self.lists.vacant.next = self.ages.vacant.val();
        self.lists.number.next = self.ages.number.val();
        self.lists.trusted.next = self.ages.trusted.val();

        self.ages.limits.next = self.limits.val();
        self.ages.unexpected.next = self.arriving.q.val();
        self.ages.doubt.next = self.doubt.val();
        self.ages.hold.next = self.phase.q.val() == Phase::First;
        self.ages.enter.next = self.committing.q.val() && self.entering.q.val();
        self.ages.leave.next = self.committing.q.val() && self.leaving.q.val().any();
        self.ages.leaving.next = self.lists.chosen.val();
        self.holdings.next = self.ages.holdings.val();

        self.entries.read_clock.next = self.clock.val();
        self.entries.read_address.next = self.lists.front.val();
        if self.phase.q.val() == Phase::First {
            self.entries.read_address.next = self.lists.chosen.val();
        }
        self.entries.write_clock.next = self.clock.val();
        self.entries.write_enable.next = self.entering.q.val();
        self.entries.write_address.next = self.ages.vacant.val();
        self.entries.write_data.next = self.choosing.q.val();

        self.verdict.job.next = self.choosing_job.q.val();
        self.verdict.role.next = self.choosing.q.val().role;
        self.verdict.found.next = self.lists.waiting.val().any()
            && ((self.phase.q.val() != Phase::Onward) || self.same_cookie.q.val());
        self.verdict.spilled.next = self.spilled.val();
        self.verdict.clear.next = self.known_miss.val()
            || self.choosing.q.val().clear_of_messages
            || self.lists.clear.val();
        self.verdict.full.next = self.ages.full.val();
        self.verdict.empty.next = self.ages.empty.val();
        self.verdict.numbers_out.next = self.ages.numbers_out.val();
        self.decided.next = self.outcome.q.val();
        self.decided_message.next = self.arriving.q.val();
        self.refused.next = self.refusing.q.val();
        self.overflow_use.next.wanted = self.ages.wanted.val();
        self.overflow_use.next.length = self.choosing.q.val().length;
        self.overflow_use.next.takes = self.committing.q.val()
            && self.arriving.q.val()
            && !self.choosing.q.val().rts
            && ((self.outcome.q.val() == Outcome::Queued)
                || (self.outcome.q.val() == Outcome::Spilled)
                || (self.outcome.q.val() == Outcome::Parked)
                || (self.outcome.q.val() == Outcome::GivenUp));

        self.answering.phase.next = self.phase.q.val();
        self.answering.advance.next = self.advance.val();
        self.answering.job.next = self.choosing_job.q.val();
        self.answering.owner.next = self.ages.owner.val();
        self.answering.entry.next = self.choosing.q.val();
        self.answering.outcome.next = self.outcome.q.val();
        self.answering.found.next = self.found.q.val();
        self.answering.arriving.next = self.arriving.q.val();
        self.answering.elapsed.next = self.now.q.val() - self.choosing_since.q.val();
        self.answering.stored.next = self.entries.read_data.val();
        self.answering.lend.next = self.lend.val();
        self.answering.lent.next = self.request.val();
        Source::<Answer>::link(&mut self.answer, &mut self.answering.answer);

        self.committing.d.next = false;
        if self.advance.val() {
            self.phase.d.next = Phase::Second;
            self.choosing_job.d.next = self.finding.job.val();
            self.classes.d.next = self.finding.classes.val();
            self.arriving.d.next = self.finding.entry.val().role == Role::Message;
            self.seeks_message.d.next = (self.finding.entry.val().role != Role::Message)
                && (self.finding.entry.val().role != Role::Cancel);
            self.cancelling.d.next = (self.finding.entry.val().role == Role::Cancel)
                && ((self.finding.job.val() == Job::Search)
                    || (self.finding.job.val() == Job::Retry));
            self.weighing.d.next = self.finding.entry.val().role == Role::Message;
            if self.finding.job.val() == Job::Evict {
                self.classes.d.next = 0.into();
                self.weighing.d.next = false;
            }
            self.outcome.d.next = Outcome::Silent;
            self.entering.d.next = false;
            self.leaving.d.next = 0.into();
            self.refusing.d.next = false;
        } else if self.phase.q.val() == Phase::Second {
            self.phase.d.next = Phase::Third;
            self.choosing.d.next = self.finding.entry.val();
            if ((self.choosing_job.q.val() == Job::Search)
                || (self.choosing_job.q.val() == Job::Park))
                && self.arriving.q.val()
                && !self.finding.entry.val().rts
            {
                self.choosing.d.next.address =
                    self.finding.entry.val().address + bit_cast::<48, 32>(self.overflow_used.val());
            }
            self.choosing_since.d.next = self.finding.since.val();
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
            self.committing.d.next = true;
            self.outcome.d.next = self.verdict.outcome.val();
            self.entering.d.next = self.verdict.enters.val();
            self.refusing.d.next = self.verdict.refused.val();
            self.found.d.next = self.lists.waiting.val().any();
            self.winner.d.next = self.lists.oldest_class.val();
            self.leaving.d.next = 0b1111.into();
            if !self.verdict.removes.val() {
                self.leaving.d.next = 0.into();
            } else if self.weighing.q.val() {
                self.leaving.d.next = self.lists.oldest_class.val();
            }
        }

        if self.reset.val() {
            self.phase.d.next = Phase::First;
            self.busy.d.next = true;
            self.offered.d.next = false;
            self.took.d.next = false;
            self.now.d.next = 0.into();
            self.choosing_job.d.next = Job::None;
            self.outcome.d.next = Outcome::Silent;
            self.entering.d.next = false;
            self.leaving.d.next = 0.into();
            self.refusing.d.next = false;
        }
    }
}
