use super::Job;
use crate::cells::{Beat, BeatSource, Fifo, Sink, Source};
use crate::dma::Span;
use crate::engines::Delivery;
use crate::records::CompletionKind;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Ask,
    Write,
    /// Even a job with no completion gives a delivery. So a count that waits for the host to answer
    /// all writes holds up the next one, and is not held up by it.
    Announce,
}

/// Queues the outcomes of 8 jobs for host memory, and gives their completions.
#[derive(LogicBlock, Default)]
pub struct Results<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// While it is `ready` there is room for an outcome, which comes before its job.
    pub push: Sink<Job>,
    pub has_beat: Signal<In, Bit>,
    pub beat: Signal<In, Beat<DATA_BITS>>,
    pub spans: Source<Span>,
    pub beats: BeatSource<DATA_BITS>,
    pub deliveries: Source<Delivery>,
    pub working: Signal<Out, Bit>,
    jobs: Fifo<Job, 3>,
    outcomes: Fifo<Beat<DATA_BITS>, VECTOR_ROW_BITS>,
    stage: DFF<Stage>,
}

impl<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize> Logic
    for Results<DATA_BITS, VECTOR_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage);
        clock!(self, clock, jobs, outcomes);
        self.jobs.reset.next = self.reset.val();
        self.outcomes.reset.next = self.reset.val();
        Sink::<Job>::link(&mut self.push, &mut self.jobs.push);
        self.outcomes.push.valid.next = self.has_beat.val();
        self.outcomes.push.data.next = self.beat.val();

        self.spans.valid.next = (self.stage.q.val() == Stage::Ask)
            && self.jobs.pop.valid.val()
            && self.jobs.pop.data.val().writes;
        self.spans.data.next.address = self.jobs.pop.data.val().result;
        self.spans.data.next.bytes = self.jobs.pop.data.val().bytes;
        self.spans.data.next.owner = self.jobs.pop.data.val().owner;
        self.beats.valid.next =
            (self.stage.q.val() == Stage::Write) && self.outcomes.pop.valid.val();
        self.beats.data.next = self.outcomes.pop.data.val();
        self.outcomes.pop.ready.next =
            (self.stage.q.val() == Stage::Write) && self.beats.ready.val();
        self.deliveries.valid.next = self.stage.q.val() == Stage::Announce;
        self.deliveries.data.next = 0.into();
        self.deliveries.data.next.announce = self.jobs.pop.data.val().announce;
        self.deliveries.data.next.kind = CompletionKind::Reduced;
        self.deliveries.data.next.cookie = self.jobs.pop.data.val().cookie;
        self.deliveries.data.next.owner = self.jobs.pop.data.val().owner;
        self.jobs.pop.ready.next = self.deliveries.valid.val() && self.deliveries.ready.val();
        self.working.next = self.jobs.pop.ready.val();

        match self.stage.q.val() {
            Stage::Ask => {
                if self.spans.valid.val() && self.spans.ready.val() {
                    self.stage.d.next = Stage::Write;
                } else if self.jobs.pop.valid.val() && !self.jobs.pop.data.val().writes {
                    self.stage.d.next = Stage::Announce;
                }
            }
            Stage::Write => {
                if self.beats.valid.val() && self.beats.ready.val() && self.beats.data.val().last {
                    self.stage.d.next = Stage::Announce;
                }
            }
            _ => {
                if self.deliveries.ready.val() {
                    self.stage.d.next = Stage::Ask;
                }
            }
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Ask;
        }
    }
}
