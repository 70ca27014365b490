use crate::cells::{Source, constant};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// A queue of 2^`ROW_BITS` values in RAM, whose newest stay hidden until they are kept or
/// forgotten. `COUNT_BITS` is `ROW_BITS + 1`.
///
/// A value that finds it full is dropped. Only a damaged frame can bring one.
#[derive(LogicBlock, SmartDefault)]
pub struct Buffer<T: Synth, const ROW_BITS: usize, const COUNT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Signal<In, Bit>,
    pub pushed: Signal<In, T>,
    /// Decides on the hidden values, with that of this cycle.
    pub decide: Signal<In, Bit>,
    pub keep: Signal<In, Bit>,
    pub pop: Source<T>,
    /// How many have left.
    pub popped: Signal<Out, Bits<COUNT_BITS>>,
    rows: RAM<T, ROW_BITS>,
    head: DFF<Bits<COUNT_BITS>>,
    kept: DFF<Bits<COUNT_BITS>>,
    tail: DFF<Bits<COUNT_BITS>>,
    /// The row now in the read register was kept before it was read.
    showing: DFF<Bit>,
    next_tail: Signal<Local, Bits<COUNT_BITS>>,
    after_head: Signal<Local, Bits<COUNT_BITS>>,
    #[default(constant(1 << ROW_BITS))]
    size: Constant<Bits<COUNT_BITS>>,
}

impl<T: Synth, const ROW_BITS: usize, const COUNT_BITS: usize> Logic
    for Buffer<T, ROW_BITS, COUNT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, kept, tail, showing);
        self.rows.read_clock.next = self.clock.val();
        self.rows.write_clock.next = self.clock.val();

        self.rows.write_address.next = bit_cast::<ROW_BITS, COUNT_BITS>(self.tail.q.val());
        self.rows.write_data.next = self.pushed.val();
        self.rows.write_enable.next =
            self.push.val() && ((self.tail.q.val() ^ self.head.q.val()) != self.size.val());
        self.next_tail.next = self.tail.q.val() + self.rows.write_enable.val();
        self.tail.d.next = self.next_tail.val();
        if self.decide.val() && self.keep.val() {
            self.kept.d.next = self.next_tail.val();
        } else if self.decide.val() {
            self.tail.d.next = self.kept.q.val();
        }

        self.pop.valid.next = self.showing.q.val();
        self.pop.data.next = self.rows.read_data.val();
        self.popped.next = self.head.q.val();
        self.after_head.next = self.head.q.val() + 1;
        if self.showing.q.val() && self.pop.ready.val() {
            self.rows.read_address.next = bit_cast::<ROW_BITS, COUNT_BITS>(self.after_head.val());
            self.head.d.next = self.after_head.val();
            self.showing.d.next = self.after_head.val() != self.kept.q.val();
        } else {
            self.rows.read_address.next = bit_cast::<ROW_BITS, COUNT_BITS>(self.head.q.val());
            self.showing.d.next = self.head.q.val() != self.kept.q.val();
        }

        if self.reset.val() {
            self.head.d.next = 0.into();
            self.kept.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.showing.d.next = false;
        }
    }
}
