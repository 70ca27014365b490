use super::packetiser::Packetiser;
use super::segmenter::{Plan, Segmenter};
use super::{Sent, Transfer};
use crate::cells::{Beat, BeatSink, Fifo, Sink, Slice, Source, constant};
use crate::dma::{Burst, ReadData, Reader, Region, Span};
use crate::link::Flit;
use crate::records::Context;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;
use std::ops::Range;

/// Sends transfers in order, with up to 2^`READ_TAG_BITS` DMA reads ahead of the link.
/// Its reads have IDs of their own, and it ignores the data of other reads.
#[derive(LogicBlock, SmartDefault)]
pub struct Sender<
    const DATA_BITS: usize,
    const READ_TAG_BITS: usize,
    // These two are the reader's.
    const ROW_BITS: usize = 8,
    const FLAGS: usize = 32,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    pub transfers: Sink<Transfer>,
    pub inline_payloads: BeatSink<DATA_BITS>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub flits: Source<Flit<DATA_BITS>>,
    pub sent: Source<Sent>,
    pub outside_region: Signal<Out, Bit>,
    pub outside_owner: Signal<Out, Context>,
    /// Something is moving.
    pub working: Signal<Out, Bit>,
    segmenter: Segmenter,
    plans: Fifo<Plan, READ_TAG_BITS>,
    reader: Reader<DATA_BITS, READ_TAG_BITS, ROW_BITS, FLAGS>,
    read_beats: Slice<Beat<DATA_BITS>>,
    packetiser: Packetiser<DATA_BITS>,
    reply_id: Signal<Local, Bits<8>>,
    #[default(constant(0))]
    first_id: Constant<Bits<8>>,
    /// The bits that all its IDs have in common.
    #[default(constant(0))]
    id_mask: Constant<Bits<8>>,
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize, const ROW_BITS: usize, const FLAGS: usize>
    Sender<DATA_BITS, READ_TAG_BITS, ROW_BITS, FLAGS>
{
    /// `ids` is an aligned block, with at least one for each tag.
    pub fn new(ids: Range<usize>) -> Self {
        assert!(ids.len() >= 1 << READ_TAG_BITS && ids.start.is_multiple_of(ids.len()));
        Self {
            first_id: constant(ids.start),
            id_mask: constant(256 - ids.len()),
            ..Self::default()
        }
    }
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize, const ROW_BITS: usize, const FLAGS: usize>
    Logic for Sender<DATA_BITS, READ_TAG_BITS, ROW_BITS, FLAGS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, segmenter, plans, reader, read_beats, packetiser);
        self.read_beats.reset.next = self.reset.val();
        self.segmenter.reset.next = self.reset.val();
        self.plans.reset.next = self.reset.val();
        self.reader.reset.next = self.reset.val();
        self.packetiser.reset.next = self.reset.val();

        self.segmenter.region.next = self.region.val();
        self.outside_region.next = self.segmenter.outside_region.val();
        self.outside_owner.next = self.segmenter.owner.val();
        Sink::<Transfer>::link(&mut self.transfers, &mut self.segmenter.transfers);
        Source::<Plan>::join(&mut self.segmenter.plans, &mut self.plans.push);
        Source::<Span>::join(&mut self.segmenter.reads, &mut self.reader.span);

        Source::<Burst>::link(&mut self.burst, &mut self.reader.burst);
        self.burst.data.next.id = self.reader.burst.data.val().id | self.first_id.val();
        self.reply_id.next = self.reply.val().id;
        self.reader.reply_valid.next = self.reply_valid.val()
            && ((self.reply_id.val() & self.id_mask.val()) == self.first_id.val());
        self.reader.reply.next = self.reply.val();

        Source::<Plan>::join(&mut self.plans.pop, &mut self.packetiser.plans);
        Source::<Beat<DATA_BITS>>::join(&mut self.reader.beats, &mut self.read_beats.push);
        Source::<Beat<DATA_BITS>>::join(
            &mut self.read_beats.pop,
            &mut self.packetiser.read_payloads,
        );
        Sink::<Beat<DATA_BITS>>::link(
            &mut self.inline_payloads,
            &mut self.packetiser.inline_payloads,
        );
        Source::<Flit<DATA_BITS>>::link(&mut self.flits, &mut self.packetiser.flits);
        Source::<Sent>::link(&mut self.sent, &mut self.packetiser.sent);

        self.working.next = self.segmenter.plans.valid.val() && self.plans.push.ready.val();
    }
}
