use super::Deframer;
use crate::cells::{Beat, BeatSink, BeatSource, Sink, Slice, Source, constant};
use crate::records::{PacketHead, PacketKind, Raw};
use matchwire_spec::{RECORD_BYTES, room_beside_header};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Gives the packets in one of a port's buffers as headers and payloads. A payload that came
/// in its header's beat gets one of its own.
#[derive(LogicBlock, SmartDefault)]
pub struct Unpacker<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub packets: BeatSink<DATA_BITS>,
    pub header: Source<Raw>,
    pub payload: BeatSource<DATA_BITS>,
    /// A beat leaves the slice.
    pub moving: Signal<Out, Bit>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<Beat<DATA_BITS>>,
    deframer: Deframer<DATA_BITS>,
    mid_packet: DFF<Bit>,
    /// The header of the beat in `slice` has gone, and its payload is next.
    repeating: DFF<Bit>,
    data: Signal<Local, Bits<DATA_BITS>>,
    head: Signal<Local, PacketHead>,
    has_both: Signal<Local, Bit>,
    #[default(constant((room_beside_header(DATA_BITS / 8) > 0) as usize))]
    may_share: Constant<Bits<1>>,
    #[default(constant(8 * RECORD_BYTES))]
    header_bits: Constant<Bits<9>>,
}

impl<const DATA_BITS: usize> Logic for Unpacker<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mid_packet, repeating);
        clock!(self, clock, slice, deframer);
        self.slice.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        Sink::<Beat<DATA_BITS>>::link(&mut self.packets, &mut self.slice.push);
        Source::<Raw>::link(&mut self.header, &mut self.deframer.header);
        Source::<Beat<DATA_BITS>>::link(&mut self.payload, &mut self.deframer.payload);
        self.moving.next = self.slice.pop.valid.val() && self.deframer.packets.ready.val();

        self.data.next = self.slice.pop.data.val().data;
        self.head.next = bit_cast::<256, 32>(self.data.val().get_bits::<32>(0)).into();
        self.has_both.next = self.may_share.val().any()
            && !self.mid_packet.q.val()
            && self.slice.pop.data.val().last
            && (self.head.val().kind == PacketKind::Eager)
            && (self.head.val().bytes != 0);
        self.deframer.packets.valid.next = self.slice.pop.valid.val();
        self.deframer.packets.data.next.data = self.data.val();
        if self.repeating.q.val() && self.may_share.val().any() {
            self.deframer.packets.data.next.data = self.data.val() >> self.header_bits.val();
        }
        self.deframer.packets.data.next.last =
            self.slice.pop.data.val().last && !self.has_both.val();
        self.slice.pop.ready.next = self.deframer.packets.ready.val() && !self.has_both.val();
        if self.reset.val() {
            self.mid_packet.d.next = false;
            self.repeating.d.next = false;
        } else if self.slice.pop.valid.val() && self.deframer.packets.ready.val() {
            self.mid_packet.d.next = !self.slice.pop.data.val().last || self.has_both.val();
            self.repeating.d.next = self.has_both.val();
        }
    }
}
