use super::{CoreSet, Fill, Landing, LocalOffset, Row};
use crate::cells::{Beat, BeatSink, Fifo, Sink, Slice, Source, bundle, constant};
use crate::dma::{Aligner, Burst, ReadData, Reader, Span};
use crate::engines::read_id;
use crate::records::PacketBytes;
use matchwire_spec::WAITING_LANDINGS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// What is left of a `Landing` once its read has been asked for.
    struct Awaited {
        from_alu: bool,
        from: Bits<6>,
        cores: CoreSet,
        to: LocalOffset,
        bytes: PacketBytes,
    }
}

/// Fills the cores' memories with what they have read from the host or had combined, in order.
/// The scheduler's fills go first.
#[derive(LogicBlock, SmartDefault)]
pub struct Lander<const DATA_BITS: usize, const HANDLER_TAG_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub landings: Sink<Landing>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub results: BeatSink<DATA_BITS>,
    pub scheduled: Signal<In, Fill<DATA_BITS>>,
    /// Either kind, a cycle later.
    pub fill: Signal<Out, Fill<DATA_BITS>>,

    spans: Fifo<Span, { clog2(WAITING_LANDINGS) }>,
    awaited: Fifo<Awaited, { clog2(WAITING_LANDINGS) }>,
    reader: Reader<DATA_BITS, HANDLER_TAG_BITS, 9, 64>,
    slice: Slice<Beat<DATA_BITS>>,
    aligner: Aligner<DATA_BITS>,
    from_alu: DFF<Bit>,
    cores: DFF<CoreSet>,
    row: DFF<Row>,
    /// The words that the next row may have, and those that the last one may.
    opening: DFF<Bits<16>>,
    closing: DFF<Bits<16>>,
    /// The bytes of the last row after the end.
    padding: DFF<LocalOffset>,
    filled: DFF<Fill<DATA_BITS>>,

    span: Signal<Local, Span>,
    reply_id: Signal<Local, Bits<8>>,
    first_row: Signal<Local, LocalOffset>,
    first_byte: Signal<Local, LocalOffset>,
    final_byte: Signal<Local, LocalOffset>,
    after_end: Signal<Local, LocalOffset>,
    #[default(constant(read_id::HANDLERS))]
    first_id: Constant<Bits<8>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<LocalOffset>,
    #[default(constant(clog2(DATA_BITS / 8)))]
    byte_bits: Constant<Bits<3>>,
    #[default(constant((1 << (DATA_BITS / 32)) - 1))]
    all_lanes: Constant<Bits<16>>,
    #[default(Constant::new(Bits::mask()))]
    all_ones: Constant<Bits<DATA_BITS>>,
}

impl<const DATA_BITS: usize, const HANDLER_TAG_BITS: usize> Logic
    for Lander<DATA_BITS, HANDLER_TAG_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, from_alu, cores, row, opening, closing, padding, filled);
        clock!(self, clock, spans, awaited, reader, slice, aligner);
        self.spans.reset.next = self.reset.val();
        self.awaited.reset.next = self.reset.val();
        self.reader.reset.next = self.reset.val();
        self.slice.reset.next = self.reset.val();
        self.aligner.reset.next = self.reset.val();

        // A span leaves its queue before the rest of its landing does, so it always has room.
        self.span.next = self.landings.data.val().span;
        self.landings.ready.next = self.awaited.push.ready.val();
        self.awaited.push.valid.next = self.landings.valid.val();
        self.awaited.push.data.next.from_alu = self.landings.data.val().from_alu;
        self.awaited.push.data.next.from = bit_cast::<6, 48>(self.span.val().address);
        if self.landings.data.val().from_alu {
            self.awaited.push.data.next.from = 0.into();
        }
        self.awaited.push.data.next.cores = self.landings.data.val().cores;
        self.awaited.push.data.next.to = self.landings.data.val().to;
        self.awaited.push.data.next.bytes = self.span.val().bytes;
        self.spans.push.valid.next = self.landings.valid.val()
            && self.landings.ready.val()
            && !self.landings.data.val().from_alu;
        self.spans.push.data.next = self.span.val();
        Source::<Span>::join(&mut self.spans.pop, &mut self.reader.span);
        Source::<Burst>::link(&mut self.burst, &mut self.reader.burst);
        self.burst.data.next.id = self.reader.burst.data.val().id | self.first_id.val();
        self.reply_id.next = self.reply.val().id;
        self.reader.reply_valid.next = self.reply_valid.val()
            && (self.reply_id.val().get_bits::<2>(6) == self.first_id.val().get_bits::<2>(6));
        self.reader.reply.next = self.reply.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.reader.beats, &mut self.slice.push);

        self.aligner.job.valid.next = self.awaited.pop.valid.val();
        self.aligner.job.data.next.from = self.awaited.pop.data.val().from;
        self.aligner.job.data.next.to = bit_cast::<6, 13>(self.awaited.pop.data.val().to);
        self.aligner.job.data.next.bytes = self.awaited.pop.data.val().bytes;
        self.awaited.pop.ready.next = self.aligner.job.ready.val();
        if self.awaited.pop.valid.val() && self.aligner.job.ready.val() {
            self.from_alu.d.next = self.awaited.pop.data.val().from_alu;
            self.cores.d.next = self.awaited.pop.data.val().cores;
            self.first_row.next = self.awaited.pop.data.val().to >> self.byte_bits.val();
            self.row.d.next = self.first_row.val().get_bits::<10>(0);
            self.first_byte.next = self.awaited.pop.data.val().to & self.byte_mask.val();
            self.opening.d.next = self.all_lanes.val() << self.first_byte.val().get_bits::<4>(2);
            self.final_byte.next = self.awaited.pop.data.val().to
                + bit_cast::<13, 12>(self.awaited.pop.data.val().bytes)
                - 1;
            self.after_end.next = !self.final_byte.val() & self.byte_mask.val();
            self.closing.d.next = self.all_lanes.val() >> self.after_end.val().get_bits::<4>(2);
            self.padding.d.next = self.after_end.val();
        }
        self.aligner.push.valid.next = self.slice.pop.valid.val();
        self.aligner.push.data.next = self.slice.pop.data.val();
        if self.from_alu.q.val() {
            self.aligner.push.valid.next = self.results.valid.val();
            self.aligner.push.data.next = self.results.data.val();
        }
        self.slice.pop.ready.next = self.aligner.push.ready.val() && !self.from_alu.q.val();
        self.results.ready.next = self.aligner.push.ready.val() && self.from_alu.q.val();

        self.fill.next = self.filled.q.val();
        self.filled.d.next.cores = 0.into();
        self.aligner.pop.ready.next = self.scheduled.val().cores == 0;
        if self.scheduled.val().cores != 0 {
            self.filled.d.next = self.scheduled.val();
        } else if self.aligner.pop.valid.val() {
            self.filled.d.next.data = self.aligner.pop.data.val().data;
            self.filled.d.next.cores = self.cores.q.val();
            self.filled.d.next.row = self.row.q.val();
            self.filled.d.next.lanes = self.opening.q.val();
            self.filled.d.next.starts = false;
            self.filled.d.next.lands = self.aligner.pop.data.val().last;
            if self.aligner.pop.data.val().last {
                self.filled.d.next.lanes = self.opening.q.val() & self.closing.q.val();
                // What follows may lie outside the region.
                self.filled.d.next.data = self.aligner.pop.data.val().data
                    & (self.all_ones.val() >> (self.padding.q.val() << 3));
            }
            self.row.d.next = self.row.q.val() + 1;
            self.opening.d.next = self.all_lanes.val();
        }
        if self.reset.val() {
            self.from_alu.d.next = false;
            self.filled.d.next.cores = 0.into();
        }
    }
}
