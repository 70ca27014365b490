use super::{Job, Pass};
use crate::cells::{Beat, BeatSink, constant};
use crate::records::PacketBytes;
use crate::reduce::{Alu, Task};
use matchwire_spec::{MAX_PAYLOAD_BYTES, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The accumulators, their slots and an ALU. Whatever moves a vector is a pass through that, which
/// leaves a lone operand unchanged.
#[derive(LogicBlock, SmartDefault)]
pub struct Passes<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize, const SLOT_ROW_BITS: usize>
{
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These three hold still until `done`.
    pub running: Signal<In, Bit>,
    pub job: Signal<In, Job>,
    pub pass: Signal<In, Pass>,
    pub done: Signal<Out, Bit>,
    pub operands: BeatSink<DATA_BITS>,
    pub addends: BeatSink<DATA_BITS>,
    pub partials: BeatSink<DATA_BITS>,
    /// The ALU cannot stall, so a pass may start only with room for all of its outcome.
    pub outcome: Signal<Out, Beat<DATA_BITS>>,
    pub for_link: Signal<Out, Bit>,
    pub for_memory: Signal<Out, Bit>,
    pub working: Signal<Out, Bit>,

    vectors: RAM<Bits<DATA_BITS>, VECTOR_ROW_BITS>,
    slots: RAM<Bits<DATA_BITS>, SLOT_ROW_BITS>,
    alu: Alu<DATA_BITS>,
    /// Beats that have gone in, and that have come out.
    fed: DFF<PacketBytes>,
    stored: DFF<PacketBytes>,
    is_all_fed: DFF<Bit>,
    /// The RAMs show the rows that were fed in the last cycle.
    has_read: DFF<Bit>,

    final_byte: Signal<Local, PacketBytes>,
    final_beat: Signal<Local, PacketBytes>,
    /// Bytes of the last beat that are not the vector's.
    padding: Signal<Local, PacketBytes>,
    feeds: Signal<Local, Bit>,
    is_final: Signal<Local, Bit>,
    work: Signal<Local, Task>,
    entering: Signal<Local, Bits<DATA_BITS>>,
    vector_row: Signal<Local, Bits<VECTOR_ROW_BITS>>,
    slot_row: Signal<Local, Bits<SLOT_ROW_BITS>>,
    #[default(constant(clog2(DATA_BITS / 8)))]
    byte_bits: Constant<Bits<3>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<PacketBytes>,
    #[default(constant(clog2(MAX_PAYLOAD_BYTES * 8 / DATA_BITS)))]
    beat_bits: Constant<Bits<4>>,
    #[default(Constant::new(Bits::mask()))]
    all_ones: Constant<Bits<DATA_BITS>>,
}

impl<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize, const SLOT_ROW_BITS: usize>
    Passes<DATA_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { alu: Alu::new(preset), ..Self::default() }
    }
}

impl<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize, const SLOT_ROW_BITS: usize> Logic
    for Passes<DATA_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fed, stored, is_all_fed, has_read);
        clock!(self, clock, alu);
        self.alu.reset.next = self.reset.val();
        self.final_byte.next = self.job.val().bytes - 1;
        self.final_beat.next = self.final_byte.val() >> self.byte_bits.val();
        self.padding.next = !self.final_byte.val() & self.byte_mask.val();

        self.feeds.next = self.running.val()
            && (self.job.val().bytes != 0)
            && !self.is_all_fed.q.val()
            && (self.operands.valid.val()
                || !self.pass.val().from_operand
                || !self.job.val().reads)
            && (self.addends.valid.val() || !self.pass.val().from_addend)
            && (self.partials.valid.val() || !self.pass.val().from_partial);
        self.is_final.next = self.fed.q.val() == self.final_beat.val();
        self.operands.ready.next =
            self.feeds.val() && self.pass.val().from_operand && self.job.val().reads;
        self.addends.ready.next = self.feeds.val() && self.pass.val().from_addend;
        self.partials.ready.next = self.feeds.val() && self.pass.val().from_partial;
        self.has_read.d.next =
            self.feeds.val() && (self.pass.val().from_accumulator || self.pass.val().from_slot);
        if self.feeds.val() {
            self.fed.d.next = self.fed.q.val() + 1;
            self.is_all_fed.d.next = self.is_final.val();
        }

        self.vector_row.next =
            bit_cast::<VECTOR_ROW_BITS, 3>(self.job.val().accumulator) << self.beat_bits.val();
        self.slot_row.next = ((bit_cast::<SLOT_ROW_BITS, 3>(self.job.val().accumulator) << 4)
            | bit_cast::<SLOT_ROW_BITS, 4>(self.job.val().round))
            << self.beat_bits.val();
        self.vectors.read_clock.next = self.clock.val();
        self.vectors.read_address.next =
            self.vector_row.val() | bit_cast::<VECTOR_ROW_BITS, 12>(self.fed.q.val());
        self.slots.read_clock.next = self.clock.val();
        self.slots.read_address.next =
            self.slot_row.val() | bit_cast::<SLOT_ROW_BITS, 12>(self.fed.q.val());

        self.entering.next = 0.into();
        self.alu.right.next = self.addends.data.val().data;
        if self.has_read.q.val() {
            self.entering.next = self.vectors.read_data.val();
            self.alu.right.next = self.slots.read_data.val();
        } else if self.partials.ready.val() {
            self.entering.next = self.partials.data.val().data;
        } else if self.feeds.val() {
            self.entering.next = bit_cast::<DATA_BITS, 64>(self.job.val().vector);
            if self.job.val().reads {
                self.entering.next = self.operands.data.val().data;
            }
            // Whatever lay after the vector must not reach another card.
            if self.is_final.val() {
                self.entering.next =
                    self.entering.val() & (self.all_ones.val() >> (self.padding.val() << 3));
            }
        }
        self.alu.left.next = self.entering.val();
        self.work.next.valid = false;
        self.work.next.last = self.is_final.val();
        if self.has_read.q.val() {
            self.work.next.last = self.is_all_fed.q.val();
        }
        self.work.next.operation = self.job.val().operation;
        self.work.next.element = self.job.val().element;
        self.alu.left_task.next = self.work.val();
        self.alu.left_task.next.valid = (self.has_read.q.val() && self.pass.val().from_accumulator)
            || (self.feeds.val() && (self.pass.val().from_operand || self.pass.val().from_partial));
        self.alu.right_task.next = self.work.val();
        self.alu.right_task.next.valid =
            (self.has_read.q.val() && self.pass.val().from_slot) || self.addends.ready.val();

        self.outcome.next.data = self.alu.result.val();
        self.outcome.next.last = self.alu.result_task.val().last;
        self.for_link.next = self.alu.result_task.val().valid && self.pass.val().to_link;
        self.for_memory.next = self.alu.result_task.val().valid && self.pass.val().to_memory;
        self.vectors.write_clock.next = self.clock.val();
        self.vectors.write_enable.next =
            self.alu.result_task.val().valid && self.pass.val().to_accumulator;
        self.vectors.write_address.next =
            self.vector_row.val() | bit_cast::<VECTOR_ROW_BITS, 12>(self.stored.q.val());
        self.vectors.write_data.next = self.alu.result.val();
        self.slots.write_clock.next = self.clock.val();
        self.slots.write_enable.next = self.alu.result_task.val().valid && self.pass.val().to_slot;
        self.slots.write_address.next =
            self.slot_row.val() | bit_cast::<SLOT_ROW_BITS, 12>(self.stored.q.val());
        self.slots.write_data.next = self.alu.result.val();
        if self.alu.result_task.val().valid {
            self.stored.d.next = self.stored.q.val() + 1;
        }

        self.done.next = (self.job.val().bytes == 0)
            || (self.alu.result_task.val().valid && self.alu.result_task.val().last);
        self.working.next = self.alu.busy.val();
        if !self.running.val() || self.reset.val() {
            self.fed.d.next = 0.into();
            self.stored.d.next = 0.into();
            self.is_all_fed.d.next = false;
            self.has_read.d.next = false;
        }
    }
}
