use super::{Landing, Move, Movement};
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Sink, Slice, Source, bundle, constant};
use crate::dma::{Aligner, Span};
use crate::engines::{Delivery, VectorOperation};
use crate::link::Serialiser;
use crate::records::{CompletionEntry, HandlerOrder, PacketBytes};
use matchwire_spec::WAITING_MOVES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct RoutedBeat<const DATA_BITS: usize> {
        beat: Beat<DATA_BITS>,
        movement: Movement,
        vector: VectorOperation,
    }
}

/// Does the moves that the checker has allowed, in order.
///
/// Each has an opening, which is a span, landing, header or completion, and perhaps some beats.
#[derive(LogicBlock, SmartDefault)]
pub struct Mover<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub moves: Sink<Move>,
    pub rows: BeatSink<DATA_BITS>,
    pub writes: Source<Span>,
    pub write_beats: BeatSource<DATA_BITS>,
    pub fencing: Signal<Out, Bit>,
    pub all_written: Signal<In, Bit>,
    pub landings: Source<Landing>,
    pub operands: BeatSource<DATA_BITS>,
    pub vector: Signal<Out, VectorOperation>,
    /// These two have room for whatever comes.
    pub requests: BeatSource<DATA_BITS>,
    pub supplies: BeatSource<DATA_BITS>,
    pub deliveries: Source<Delivery>,
    pub is_idle: Signal<Out, Bit>,

    waiting: Fifo<Move, { clog2(WAITING_MOVES) }>,
    aligner: Aligner<DATA_BITS>,
    serialiser: Serialiser<DATA_BITS>,
    outgoing: Slice<RoutedBeat<DATA_BITS>>,
    is_open: DFF<Bit>,
    aligning: DFF<Bit>,
    is_second: DFF<Bit>,
    is_drained: DFF<Bit>,
    is_fenced: DFF<Bit>,
    is_fencing: DFF<Bit>,

    current: Signal<Local, Move>,
    span: Signal<Local, Span>,
    order: Signal<Local, HandlerOrder>,
    completion: Signal<Local, CompletionEntry>,
    to_open: Signal<Local, Bit>,
    sends: Signal<Local, Bit>,
    tells: Signal<Local, Bit>,
    combines: Signal<Local, Bit>,
    must_fence: Signal<Local, Bit>,
    gives_record: Signal<Local, Bit>,
    padding: Signal<Local, PacketBytes>,
    beat: Signal<Local, Beat<DATA_BITS>>,
    operation: Signal<Local, VectorOperation>,
    opens: Signal<Local, Bit>,
    ends_rows: Signal<Local, Bit>,
    drains: Signal<Local, Bit>,
    route: Signal<Local, Movement>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<PacketBytes>,
    #[default(Constant::new(Bits::mask()))]
    all_ones: Constant<Bits<DATA_BITS>>,
}

impl<const DATA_BITS: usize> Logic for Mover<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_open, aligning, is_second, is_drained, is_fenced, is_fencing);
        clock!(self, clock, waiting, aligner, serialiser, outgoing);
        self.waiting.reset.next = self.reset.val();
        self.aligner.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        self.outgoing.reset.next = self.reset.val();
        Sink::<Move>::link(&mut self.moves, &mut self.waiting.push);
        Sink::<Beat<DATA_BITS>>::link(&mut self.rows, &mut self.aligner.push);
        self.is_idle.next = self.waiting.empty.val() && !self.outgoing.pop.valid.val();
        self.current.next = self.waiting.pop.data.val();
        self.span.next = self.current.val().span;
        self.order.next = self.current.val().record.into();
        self.completion.next = self.current.val().record.into();
        self.sends.next = (self.current.val().movement == Movement::Request)
            || (self.current.val().movement == Movement::Supply);
        self.tells.next = self.current.val().movement == Movement::Tell;
        self.combines.next = self.current.val().movement == Movement::Combine;

        // The opening. A read could pass writes that the host has yet to answer.
        self.to_open.next = self.waiting.pop.valid.val() && !self.is_open.q.val();
        self.must_fence.next = self.to_open.val()
            && (self.current.val().movement == Movement::Read)
            && self.current.val().fences
            && !self.is_fenced.q.val();
        self.is_fencing.d.next = self.must_fence.val() && !self.all_written.val();
        self.fencing.next = self.is_fencing.q.val();
        if self.must_fence.val() && self.all_written.val() {
            self.is_fenced.d.next = true;
        }
        self.writes.valid.next = self.to_open.val()
            && (self.tells.val() || (self.current.val().movement == Movement::Write));
        self.writes.data.next = self.span.val();
        self.landings.valid.next = self.to_open.val()
            && !self.must_fence.val()
            && (self.combines.val() || (self.current.val().movement == Movement::Read));
        self.landings.data.next.span = self.span.val();
        self.landings.data.next.from_alu = self.combines.val();
        self.landings.data.next.cores = self.current.val().cores;
        self.landings.data.next.to = self.current.val().from;
        self.deliveries.valid.next =
            self.to_open.val() && (self.current.val().movement == Movement::Complete);
        self.deliveries.data.next = 0.into();
        self.deliveries.data.next.announce = true;
        self.deliveries.data.next.kind = self.completion.val().kind;
        self.deliveries.data.next.cookie = self.completion.val().cookie;
        self.deliveries.data.next.owner = self.span.val().owner;

        // The beats.
        self.aligner.job.valid.next =
            self.waiting.pop.valid.val() && self.current.val().has_rows && !self.aligning.q.val();
        self.aligner.job.data.next.from = bit_cast::<6, 13>(self.current.val().from);
        if self.is_second.q.val() {
            self.aligner.job.data.next.from = bit_cast::<6, 48>(self.order.val().offset);
        }
        self.aligner.job.data.next.to = 0.into();
        self.aligner.job.data.next.bytes = self.span.val().bytes;
        if self.aligner.job.valid.val() && self.aligner.job.ready.val() {
            self.aligning.d.next = true;
        }
        self.gives_record.next = (self.to_open.val() && self.sends.val())
            || (self.waiting.pop.valid.val() && self.tells.val() && !self.is_drained.q.val());
        self.serialiser.record.valid.next = self.gives_record.val();
        self.serialiser.record.data.next = self.current.val().record;
        self.serialiser.beats.ready.next = self.outgoing.push.ready.val();
        self.aligner.pop.ready.next = self.outgoing.push.ready.val() && !self.gives_record.val();
        self.padding.next = (!self.span.val().bytes + 1) & self.byte_mask.val();
        self.beat.next = self.aligner.pop.data.val();
        if self.gives_record.val() {
            self.beat.next.data = self.serialiser.beats.data.val().data;
            self.beat.next.last =
                self.serialiser.beats.data.val().last && !self.current.val().has_rows;
        } else if self.aligner.pop.data.val().last {
            // What the aligner leaves after the payload may be another context's.
            self.beat.next.data = self.aligner.pop.data.val().data
                & (self.all_ones.val() >> (self.padding.val() << 3));
        }
        self.operation.next.is_second = self.is_second.q.val();
        self.operation.next.operation = self.order.val().operation;
        self.operation.next.element = bit_cast::<4, 3>(self.order.val().element).into();
        self.outgoing.push.valid.next = self.gives_record.val() || self.aligner.pop.valid.val();
        self.outgoing.push.data.next.beat = self.beat.val();
        self.outgoing.push.data.next.movement = self.current.val().movement;
        self.outgoing.push.data.next.vector = self.operation.val();

        self.opens.next = (self.writes.valid.val() && self.writes.ready.val())
            || (self.landings.valid.val() && self.landings.ready.val())
            || (self.deliveries.valid.val() && self.deliveries.ready.val())
            || (self.gives_record.val() && self.sends.val() && self.serialiser.record.ready.val());
        self.ends_rows.next = self.aligner.pop.valid.val()
            && self.aligner.pop.ready.val()
            && self.aligner.pop.data.val().last;
        self.drains.next = self.is_drained.q.val()
            || !(self.current.val().has_rows || self.tells.val())
            || (self.gives_record.val() && self.tells.val() && self.serialiser.record.ready.val())
            || (self.ends_rows.val() && (self.is_second.q.val() || !self.combines.val()));
        if self.ends_rows.val() && !self.drains.val() {
            self.is_second.d.next = true;
            self.aligning.d.next = false;
        }
        self.is_open.d.next = self.is_open.q.val() || self.opens.val();
        self.is_drained.d.next = self.waiting.pop.valid.val() && self.drains.val();
        self.waiting.pop.ready.next =
            (self.is_open.q.val() || self.opens.val()) && self.drains.val();
        if self.waiting.pop.ready.val() || self.reset.val() {
            self.is_open.d.next = false;
            self.aligning.d.next = false;
            self.is_second.d.next = false;
            self.is_drained.d.next = false;
            self.is_fenced.d.next = false;
        }

        // Where they go.
        self.route.next = self.outgoing.pop.data.val().movement;
        self.vector.next = self.outgoing.pop.data.val().vector;
        self.write_beats.data.next = self.outgoing.pop.data.val().beat;
        self.operands.data.next = self.outgoing.pop.data.val().beat;
        self.requests.data.next = self.outgoing.pop.data.val().beat;
        self.supplies.data.next = self.outgoing.pop.data.val().beat;
        self.write_beats.valid.next = self.outgoing.pop.valid.val()
            && ((self.route.val() == Movement::Write) || (self.route.val() == Movement::Tell));
        self.operands.valid.next =
            self.outgoing.pop.valid.val() && (self.route.val() == Movement::Combine);
        self.requests.valid.next =
            self.outgoing.pop.valid.val() && (self.route.val() == Movement::Request);
        self.supplies.valid.next =
            self.outgoing.pop.valid.val() && (self.route.val() == Movement::Supply);
        self.outgoing.pop.ready.next = (self.write_beats.valid.val()
            && self.write_beats.ready.val())
            || (self.operands.valid.val() && self.operands.ready.val())
            || self.requests.valid.val()
            || self.supplies.valid.val();
    }
}
