use super::{Answer, Job, Outcome, Phase};
use crate::cells::Source;
use crate::records::{Context, Entry};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The last stage of `Queues`: puts a job's answer together, and holds it until it is taken.
#[derive(LogicBlock, Default)]
pub struct AnswerStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub phase: Signal<In, Phase>,
    pub advance: Signal<In, Bit>,
    /// What the stage before has chosen. These count with `advance`.
    pub job: Signal<In, Job>,
    pub owner: Signal<In, Context>,
    pub outcome: Signal<In, Outcome>,
    pub found: Signal<In, Bit>,
    pub arriving: Signal<In, Bit>,
    /// These count in the cycle after: the job's entry, its cycles, and the entry that it chose.
    pub entry: Signal<In, Entry>,
    pub elapsed: Signal<In, Bits<16>>,
    pub stored: Signal<In, Entry>,
    /// The driver gives the partner for a `Borrow` to come.
    pub lend: Signal<In, Bit>,
    pub lent: Signal<In, Entry>,
    pub answer: Source<Answer>,
    reply: DFF<Answer>,
    reading_partner: DFF<Bit>,
    replying: DFF<Bit>,
}

impl Logic for AnswerStage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reply, reading_partner, replying);
        self.answer.valid.next = self.replying.q.val();
        self.answer.data.next = self.reply.q.val();
        if self.answer.ready.val() {
            self.replying.d.next = false;
        }
        if self.lend.val() {
            self.reply.d.next.partner = self.lent.val();
        }
        if self.advance.val() {
            self.reply.d.next.outcome = self.outcome.val();
            self.reply.d.next.owner = self.owner.val();
            self.reply.d.next.found = self.found.val();
            self.reply.d.next.receive_waited =
                (self.outcome.val() == Outcome::Hit) && self.arriving.val();
            self.reply.d.next.about_partner = (self.outcome.val() == Outcome::Evicted)
                || ((self.outcome.val() == Outcome::Hit) && !self.arriving.val());
            self.reading_partner.d.next = (self.outcome.val() == Outcome::Evicted)
                || ((self.outcome.val() == Outcome::Hit) && (self.job.val() != Job::Borrow));
        }
        if self.phase.val() == Phase::Second {
            if (self.reply.q.val().outcome != Outcome::Silent)
                && (self.reply.q.val().outcome != Outcome::Evicted)
                && (self.reply.q.val().outcome != Outcome::Paused)
            {
                self.reply.d.next.own = self.entry.val();
            }
            // With the two cycles before its first `Second`, and this one.
            self.reply.d.next.cycles = self.elapsed.val() + 3;
            self.replying.d.next = self.reply.q.val().outcome != Outcome::Silent;
            if self.reading_partner.q.val() {
                self.reply.d.next.partner = self.stored.val();
            }
        }
        if self.reset.val() {
            self.replying.d.next = false;
        }
    }
}
