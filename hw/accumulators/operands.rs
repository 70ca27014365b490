use super::Job;
use crate::cells::{Beat, BeatSource, Fifo, Sink, Slice, Source, constant};
use crate::dma::{Aligner, Burst, ReadData, Reader};
use crate::engines::read_id;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Queues the jobs while it reads their operands, and gives each once its operand has begun to come.
#[derive(LogicBlock, SmartDefault)]
pub struct Operands<const DATA_BITS: usize, const READ_TAG_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<Job>,
    pub pop: Source<Job>,
    pub beats: BeatSource<DATA_BITS>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    jobs: Fifo<Job, 4>,
    reader: Reader<DATA_BITS, READ_TAG_BITS>,
    slice: Slice<Beat<DATA_BITS>>,
    aligner: Aligner<DATA_BITS>,
    /// The aligner has the oldest job.
    aligning: DFF<Bit>,
    newest: Signal<Local, Bits<64>>,
    oldest: Signal<Local, Bits<64>>,
    reply_id: Signal<Local, Bits<8>>,
    #[default(constant(read_id::OPERANDS))]
    first_id: Constant<Bits<8>>,
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize> Logic
    for Operands<DATA_BITS, READ_TAG_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, aligning);
        clock!(self, clock, jobs, reader, slice, aligner);
        self.jobs.reset.next = self.reset.val();
        self.reader.reset.next = self.reset.val();
        self.slice.reset.next = self.reset.val();
        self.aligner.reset.next = self.reset.val();

        self.push.ready.next = self.jobs.push.ready.val() && self.reader.span.ready.val();
        self.jobs.push.valid.next = self.push.valid.val() && self.reader.span.ready.val();
        self.jobs.push.data.next = self.push.data.val();
        self.newest.next = self.push.data.val().vector;
        self.reader.span.valid.next =
            self.push.valid.val() && self.push.data.val().reads && self.jobs.push.ready.val();
        self.reader.span.data.next.address = self.newest.val().get_bits::<48>(0);
        self.reader.span.data.next.bytes = self.push.data.val().bytes;
        self.reader.span.data.next.owner = self.push.data.val().owner;

        Source::<Burst>::link(&mut self.burst, &mut self.reader.burst);
        self.burst.data.next.id = self.reader.burst.data.val().id | self.first_id.val();
        self.reply_id.next = self.reply.val().id;
        self.reader.reply_valid.next = self.reply_valid.val()
            && (self.reply_id.val().get_bits::<3>(5) == self.first_id.val().get_bits::<3>(5));
        self.reader.reply.next = self.reply.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.reader.beats, &mut self.slice.push);
        Source::<Beat<DATA_BITS>>::join(&mut self.slice.pop, &mut self.aligner.push);
        Source::<Beat<DATA_BITS>>::link(&mut self.beats, &mut self.aligner.pop);

        self.oldest.next = self.jobs.pop.data.val().vector;
        self.aligner.job.valid.next =
            self.jobs.pop.valid.val() && self.jobs.pop.data.val().reads && !self.aligning.q.val();
        self.aligner.job.data.next.from = self.oldest.val().get_bits::<6>(0);
        self.aligner.job.data.next.to = 0.into();
        self.aligner.job.data.next.bytes = self.jobs.pop.data.val().bytes;
        if self.aligner.job.valid.val() && self.aligner.job.ready.val() {
            self.aligning.d.next = true;
        }
        self.pop.valid.next = self.jobs.pop.valid.val()
            && (!self.jobs.pop.data.val().reads
                || (self.aligning.q.val() && self.aligner.pop.valid.val()));
        self.pop.data.next = self.jobs.pop.data.val();
        self.jobs.pop.ready.next = self.pop.valid.val() && self.pop.ready.val();
        if self.jobs.pop.ready.val() || self.reset.val() {
            self.aligning.d.next = false;
        }
    }
}
