use super::{Fill, Row};
use crate::cells::{Sink, constant, each};
use crate::riscv::{MemoryAccess, Word};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// A core's own memory: rows of a beat for the engine, and `LANES` words in each for the hart.
#[derive(LogicBlock, SmartDefault)]
pub struct PacketMemory<const DATA_BITS: usize, const LANES: usize, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It is `wiping` from the next cycle on, a row in each.
    pub wipe: Signal<In, Bit>,
    pub wiping: Signal<Out, Bit>,
    /// The hart's stores wait for these.
    pub filling: Signal<In, Bit>,
    pub fill: Signal<In, Fill<DATA_BITS>>,
    /// Only while the hart waits. The row comes a cycle later, and is zero otherwise.
    pub reading: Signal<In, Bit>,
    pub read_row: Signal<In, Row>,
    pub row: Signal<Out, Bits<DATA_BITS>>,
    /// A store of less than a word takes two cycles, since it reads the word first.
    pub access: Sink<MemoryAccess>,
    pub mask: Signal<In, Word>,
    pub loaded: Signal<Out, Word>,

    #[default(each())]
    lanes: [RAM<Word, ROW_BITS>; LANES],
    is_wiping: DFF<Bit>,
    wiped_row: DFF<Bits<ROW_BITS>>,
    was_reading: DFF<Bit>,
    read_lane: DFF<Bits<11>>,
    has_old_word: DFF<Bit>,

    address: Signal<Local, Word>,
    word: Signal<Local, Bits<11>>,
    hart_row: Signal<Local, Bits<11>>,
    read_from: Signal<Local, Bits<ROW_BITS>>,
    write_to: Signal<Local, Bits<ROW_BITS>>,
    written_lanes: Signal<Local, Bits<16>>,
    merged: Signal<Local, Word>,
    filled: Signal<Local, Bits<DATA_BITS>>,
    lane_word: Signal<Local, Word>,
    #[default(constant(LANES - 1))]
    lane_mask: Constant<Bits<11>>,
    #[default(constant(clog2(LANES)))]
    lane_bits: Constant<Bits<3>>,
    #[default(constant(1))]
    first_lane: Constant<Bits<16>>,
    #[default(constant(DATA_BITS - 32))]
    top_word: Constant<Bits<9>>,
}

impl<const DATA_BITS: usize, const LANES: usize, const ROW_BITS: usize> Logic
    for PacketMemory<DATA_BITS, LANES, ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_wiping, wiped_row, was_reading, read_lane, has_old_word);
        self.address.next = self.access.data.val().address;
        self.word.next = self.address.val().get_bits::<11>(2);
        self.hart_row.next = self.word.val() >> self.lane_bits.val();
        self.access.ready.next = !self.access.data.val().is_store
            || (!self.filling.val() && (self.mask.val().all() || self.has_old_word.q.val()));
        self.has_old_word.d.next = self.access.valid.val() && !self.access.ready.val();

        self.was_reading.d.next = self.reading.val();
        self.read_from.next = 0.into();
        if self.reading.val() {
            self.read_from.next = self.read_row.val().get_bits::<ROW_BITS>(0);
        } else if self.access.valid.val() {
            self.read_from.next = self.hart_row.val().get_bits::<ROW_BITS>(0);
            self.read_lane.d.next = self.word.val() & self.lane_mask.val();
        }
        self.loaded.next = 0.into();
        self.row.next = 0.into();
        self.lane_word.next = 0.into();
        for l in 0..LANES {
            self.lanes[l].read_clock.next = self.clock.val();
            self.lanes[l].read_address.next = self.read_from.val();
            if self.read_lane.q.val().index() == l {
                self.loaded.next = self.lanes[l].read_data.val();
            }
            if self.was_reading.q.val() {
                self.lane_word.next = self.lanes[l].read_data.val();
                self.row.next = (self.row.val() >> 32)
                    | (bit_cast::<DATA_BITS, 32>(self.lane_word.val()) << self.top_word.val());
            }
        }

        self.wiping.next = self.is_wiping.q.val();
        self.write_to.next = self.wiped_row.q.val();
        self.written_lanes.next = 0.into();
        self.merged.next = 0.into();
        self.filled.next = self.fill.val().data;
        if self.filling.val() {
            self.write_to.next = bit_cast::<ROW_BITS, 10>(self.fill.val().row);
            self.written_lanes.next = self.fill.val().lanes;
        } else if self.is_wiping.q.val() {
            self.written_lanes.next = 0xffff.into();
            self.wiped_row.d.next = self.wiped_row.q.val() + 1;
            self.is_wiping.d.next = !self.wiped_row.q.val().all();
        } else if self.access.valid.val()
            && self.access.data.val().is_store
            && self.access.ready.val()
        {
            self.write_to.next = self.hart_row.val().get_bits::<ROW_BITS>(0);
            self.written_lanes.next =
                self.first_lane.val() << (self.word.val() & self.lane_mask.val());
            self.merged.next = (self.loaded.val() & !self.mask.val())
                | (self.access.data.val().data & self.mask.val());
        }
        for l in 0..LANES {
            self.lanes[l].write_clock.next = self.clock.val();
            self.lanes[l].write_enable.next = self.written_lanes.val().get_bit(l);
            self.lanes[l].write_address.next = self.write_to.val();
            self.lanes[l].write_data.next = self.merged.val();
            if self.filling.val() {
                self.lanes[l].write_data.next = self.filled.val().get_bits::<32>(32 * l);
            }
        }

        if self.wipe.val() {
            self.is_wiping.d.next = true;
        }
        if self.reset.val() {
            self.is_wiping.d.next = false;
            self.wiped_row.d.next = 0.into();
        }
    }
}
