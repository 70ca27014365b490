//! Between a record and the beats that carry it.

use crate::cells::{BeatSink, BeatSource, Sink, Source, constant};
use crate::records::Raw;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Gives a record as beats, within the cycle. The record must hold still until it is taken.
#[derive(LogicBlock, SmartDefault)]
pub struct Serialiser<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub record: Sink<Raw>,
    pub beats: BeatSource<DATA_BITS>,
    sent_bits: DFF<Bits<8>>,
    unsent: Signal<Local, Raw>,
    last: Signal<Local, Bit>,
    /// The bits of a record that one beat holds, modulo 256.
    #[default(constant(DATA_BITS % 256))]
    stride: Constant<Bits<8>>,
    /// Where the bits of a record's last beat start.
    #[default(constant(256_usize.saturating_sub(DATA_BITS)))]
    final_part: Constant<Bits<8>>,
}

impl<const DATA_BITS: usize> Logic for Serialiser<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sent_bits);
        // The mask shows synthesis that the shift is by whole beats.
        self.unsent.next =
            self.record.data.val() >> (self.sent_bits.q.val() & self.final_part.val());
        self.last.next = (self.sent_bits.q.val() & self.final_part.val()) == self.final_part.val();
        self.beats.valid.next = self.record.valid.val();
        self.beats.data.next.data = bit_cast::<DATA_BITS, 256>(self.unsent.val());
        self.beats.data.next.last = self.last.val();
        self.record.ready.next = self.beats.ready.val() && self.last.val();
        if self.record.valid.val() && self.beats.ready.val() {
            self.sent_bits.d.next = self.sent_bits.q.val() + self.stride.val();
        }
        if self.reset.val() {
            self.sent_bits.d.next = 0.into();
        }
    }
}

/// Parts each packet into its header, which it holds, and its payload, which it passes through.
///
/// The next packet starts once both have been taken. A packet that ends with its header has no
/// payload beat.
#[derive(LogicBlock, SmartDefault)]
pub struct Deframer<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub packets: BeatSink<DATA_BITS>,
    pub header: Source<Raw>,
    pub payload: BeatSource<DATA_BITS>,
    record: DFF<Raw>,
    received_bits: DFF<Bits<8>>,
    holding: DFF<Bit>,
    passing: DFF<Bit>,
    /// The bits of a record that one beat holds, modulo 256.
    #[default(constant(DATA_BITS % 256))]
    stride: Constant<Bits<8>>,
    /// Where the bits of a record's last beat start.
    #[default(constant(256_usize.saturating_sub(DATA_BITS)))]
    final_part: Constant<Bits<8>>,
    #[default(constant(DATA_BITS))]
    width: Constant<Bits<10>>,
}

impl<const DATA_BITS: usize> Logic for Deframer<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, record, received_bits, holding, passing);
        self.header.valid.next = self.holding.q.val();
        self.header.data.next = self.record.q.val();
        self.payload.valid.next = self.passing.q.val() && self.packets.valid.val();
        self.payload.data.next = self.packets.data.val();
        if self.header.ready.val() {
            self.holding.d.next = false;
        }

        if self.passing.q.val() {
            self.packets.ready.next = self.payload.ready.val();
            if self.packets.valid.val() && self.payload.ready.val() && self.packets.data.val().last
            {
                self.passing.d.next = false;
            }
        } else {
            self.packets.ready.next = !self.holding.q.val();
            if self.packets.valid.val() && !self.holding.q.val() {
                self.record.d.next = (self.record.q.val() >> self.width.val())
                    | (bit_cast::<256, DATA_BITS>(self.packets.data.val().data)
                        << self.final_part.val());
                self.received_bits.d.next = self.received_bits.q.val() + self.stride.val();
                if self.received_bits.q.val() == self.final_part.val() {
                    self.holding.d.next = true;
                    self.passing.d.next = !self.packets.data.val().last;
                }
            }
        }

        if self.reset.val() {
            self.received_bits.d.next = 0.into();
            self.holding.d.next = false;
            self.passing.d.next = false;
        }
    }
}
