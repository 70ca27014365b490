use super::completion_counter::CompletionCounter;
use super::placer::{Placed, Placer};
use crate::cells::{BeatSink, Merge, PromptMerge, Sink, Source, bundle};
use crate::dma::{Burst, Region, Span, WriteData, Writer};
use crate::engines::{Counted, Delivery, PayloadSource};
use crate::host_port::{CardStatus, CompletionQueue, FaultReport, OwnSettings};
use crate::records::{CompletionEntry, Context, Fault};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    Write,
    Announce,
}

bundle! {
    /// A job for the DMA writer, and whose beats it takes: the completion queue's, an engine's own,
    /// or a delivery's.
    struct Job {
        span: Span,
        is_completion: bool,
        is_engines: bool,
        from: PayloadSource,
    }
}

/// The one way into host memory. It keeps order, so a completion never passes its payload.
///
/// It places one delivery, starts the next one's write and queues a third's completion at once.
#[derive(LogicBlock, Default)]
pub struct Deliveries<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shared: Signal<In, Bit>,
    pub own_settings: Signal<In, OwnSettings>,
    pub region: Signal<In, Region>,
    pub card_status: Signal<In, CardStatus>,
    pub deliveries: Sink<Delivery>,
    /// By `PayloadSource`.
    pub payloads: [BeatSink<DATA_BITS>; 4],
    /// The engines' own writes, which pass even a full completion queue, and their fence.
    pub engine_span: Sink<Span>,
    pub engine_beats: BeatSink<DATA_BITS>,
    pub fencing: Signal<In, Bit>,
    pub all_written: Signal<Out, Bit>,
    pub burst: Source<Burst>,
    pub written: Source<WriteData<DATA_BITS, DATA_BYTES>>,
    pub fault: Signal<Out, FaultReport>,
    pub working: Signal<Out, Bit>,
    pub writes_answered: Signal<In, Bit>,
    pub counted: Signal<Out, Counted>,

    placer: Placer,
    queue: CompletionQueue<DATA_BITS, CONTEXT_BITS>,
    counter: CompletionCounter,
    other_jobs: Merge<Job, 2>,
    jobs: PromptMerge<Job>,
    writer: Writer<DATA_BITS, DATA_BYTES>,
    stage: DFF<Stage>,
    /// One with a payload to write. Any other is announced straight from the placer.
    current: DFF<Placed>,
    was_outside: DFF<Bit>,
    /// The writer has yet to take the last beat of a payload of `Match`.
    writing_match: DFF<Bit>,
    /// A bit for each `PayloadSource`, the queue and the engines: who feeds the writer.
    feeder: DFF<Bits<6>>,

    payload_job: Signal<Local, Job>,
    span: Signal<Local, Span>,
    completion_job: Signal<Local, Job>,
    engine_job: Signal<Local, Job>,
    announcement: Signal<Local, CompletionEntry>,
    is_bare: Signal<Local, Bit>,
    placed_span: Signal<Local, Span>,
    addressee: Signal<Local, Context>,
    takes_word: Signal<Local, Bit>,
    beat: Signal<Local, Bits<DATA_BITS>>,
    source_number: Signal<Local, Bits<2>>,
    first_feeder: Signal<Local, Bits<6>>,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> Logic
    for Deliveries<DATA_BITS, DATA_BYTES, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, current, was_outside, writing_match, feeder);
        clock!(self, clock, placer, counter, queue, other_jobs, jobs, writer);
        self.queue.reset.next = self.reset.val();
        self.other_jobs.reset.next = self.reset.val();
        self.jobs.reset.next = self.reset.val();
        self.writer.reset.next = self.reset.val();

        self.placer.reset.next = self.reset.val();
        self.placer.region.next = self.region.val();
        Sink::<Delivery>::link(&mut self.deliveries, &mut self.placer.deliveries);
        self.span.next = self.current.q.val().span;
        self.fault.next.fault = Fault::None;
        self.fault.next.owner = self.span.val().owner;
        if self.was_outside.q.val() {
            self.fault.next.fault = Fault::OutsideRegion;
        } else if self.queue.overrun.val() {
            self.fault.next.fault = Fault::Overrun;
            self.fault.next.owner = self.queue.span.data.val().owner;
        }
        self.working.next = self.queue.working.val()
            || (self.placer.placed.valid.val() && self.placer.placed.ready.val());

        self.is_bare.next = (self.stage.q.val() == Stage::Idle)
            && self.placer.placed.valid.val()
            && !self.placer.placed.data.val().writes;
        self.beat.next = self.payloads[0].data.val().data;
        self.placed_span.next = self.placer.placed.data.val().span;
        self.takes_word.next = false;
        if self.stage.q.val() == Stage::Idle {
            self.addressee.next = self.placed_span.val().owner;
            self.announcement.next = self.placer.placed.data.val().completion;
            self.counter.completions.valid.next =
                self.is_bare.val() && self.placer.placed.data.val().announce;
            if self.announcement.val().inline {
                self.takes_word.next = self.is_bare.val() && !self.writing_match.q.val();
                self.counter.completions.valid.next =
                    self.takes_word.val() && self.payloads[0].valid.val();
                self.announcement.next.address = self.beat.val().get_bits::<48>(0);
                self.announcement.next.context = self.beat.val().get_bits::<16>(48);
            }
        } else {
            self.addressee.next = self.span.val().owner;
            self.announcement.next = self.current.q.val().completion;
            self.counter.completions.valid.next = (self.stage.q.val() == Stage::Announce)
                && self.current.q.val().announce
                && !self.current.q.val().outside;
        }
        self.counter.completions.data.next = self.announcement.val();

        self.was_outside.d.next = false;
        self.placer.placed.ready.next = self.stage.q.val() == Stage::Idle;
        match self.stage.q.val() {
            Stage::Idle => {
                if self.is_bare.val() {
                    self.placer.placed.ready.next = !self.placer.placed.data.val().announce
                        || (self.counter.completions.valid.val()
                            && self.counter.completions.ready.val());
                } else if self.placer.placed.valid.val() {
                    self.current.d.next = self.placer.placed.data.val();
                    self.was_outside.d.next = self.placer.placed.data.val().outside;
                    self.stage.d.next = Stage::Write;
                }
            }
            Stage::Write => {
                if self.jobs.early.ready.val() {
                    self.stage.d.next = Stage::Announce;
                }
            }
            Stage::Announce => {
                if self.counter.completions.ready.val() || !self.counter.completions.valid.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }

        self.all_written.next = self.writer.span.ready.val() && self.writes_answered.val();
        self.counter.all_written.next = self.all_written.val();
        self.counted.next = self.counter.counted.val();
        Source::<CompletionEntry>::join(&mut self.counter.for_host, &mut self.queue.completions);
        self.counter.owner.next = self.addressee.val();
        self.queue.addressee.next = self.addressee.val();
        self.queue.shared.next = self.shared.val();
        self.queue.own_settings.next = self.own_settings.val();
        self.queue.card_status.next = self.card_status.val();

        self.payload_job.next = 0.into();
        self.payload_job.next.span = self.span.val();
        self.payload_job.next.from = self.current.q.val().from;
        self.jobs.early.valid.next = (self.stage.q.val() == Stage::Write) && !self.fencing.val();
        self.jobs.early.data.next = self.payload_job.val();
        self.completion_job.next = 0.into();
        self.completion_job.next.span = self.queue.span.data.val();
        self.completion_job.next.is_completion = true;
        self.other_jobs.push[0].valid.next = self.queue.span.valid.val() && !self.fencing.val();
        self.other_jobs.push[0].data.next = self.completion_job.val();
        self.queue.span.ready.next = self.other_jobs.push[0].ready.val();
        self.engine_job.next = 0.into();
        self.engine_job.next.span = self.engine_span.data.val();
        self.engine_job.next.is_engines = true;
        self.other_jobs.push[1].valid.next = self.engine_span.valid.val();
        self.other_jobs.push[1].data.next = self.engine_job.val();
        self.engine_span.ready.next = self.other_jobs.push[1].ready.val();

        Source::<Job>::join(&mut self.other_jobs.pop, &mut self.jobs.late);
        self.writer.span.valid.next = self.jobs.pop.valid.val();
        self.writer.span.data.next = self.jobs.pop.data.val().span;
        self.jobs.pop.ready.next = self.writer.span.ready.val();
        self.source_number.next = self.jobs.pop.data.val().from.into();
        self.first_feeder.next = 1.into();
        if self.writer.span.ready.val() {
            self.feeder.d.next = self.first_feeder.val() << self.source_number.val();
            if self.jobs.pop.data.val().is_completion {
                self.feeder.d.next = self.first_feeder.val() << 4;
            } else if self.jobs.pop.data.val().is_engines {
                self.feeder.d.next = self.first_feeder.val() << 5;
            }
        }
        self.writer.beats.valid.next = self.queue.beats.valid.val();
        self.writer.beats.data.next = self.queue.beats.data.val();
        self.queue.beats.ready.next =
            self.feeder.q.val().get_bit(4) && self.writer.beats.ready.val();
        self.engine_beats.ready.next =
            self.feeder.q.val().get_bit(5) && self.writer.beats.ready.val();
        if self.feeder.q.val().get_bit(5) {
            self.writer.beats.valid.next = self.engine_beats.valid.val();
            self.writer.beats.data.next = self.engine_beats.data.val();
        }
        for i in 0..4 {
            self.payloads[i].ready.next =
                self.feeder.q.val().get_bit(i) && self.writer.beats.ready.val();
            if self.feeder.q.val().get_bit(i) {
                self.writer.beats.valid.next = self.payloads[i].valid.val();
                self.writer.beats.data.next = self.payloads[i].data.val();
            }
        }
        if self.payloads[0].valid.val() && self.payloads[0].ready.val() {
            self.writing_match.d.next = !self.payloads[0].data.val().last;
        }
        if self.jobs.early.ready.val() && (self.current.q.val().from == PayloadSource::Match) {
            self.writing_match.d.next = true;
        }
        if self.takes_word.val() {
            self.payloads[0].ready.next = self.queue.completions.ready.val();
        }
        Source::<Burst>::link(&mut self.burst, &mut self.writer.burst);
        Source::<WriteData<DATA_BITS, DATA_BYTES>>::link(
            &mut self.written,
            &mut self.writer.written,
        );

        if self.reset.val() {
            self.was_outside.d.next = false;
            self.writing_match.d.next = false;
            self.stage.d.next = Stage::Idle;
        }
    }
}
