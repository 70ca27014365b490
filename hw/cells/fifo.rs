use super::{Sink, Source};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A queue of 2^`ROW_BITS` values in RAM, at full rate. A value takes two cycles to cross.
///
/// The output is the RAM's own read register, and `pop.ready` steers its address.
#[derive(LogicBlock, Default)]
pub struct Fifo<T: Synth, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<T>,
    pub pop: Source<T>,
    /// No value is inside, not even one that has yet to show.
    pub empty: Signal<Out, Bit>,
    rows: RAM<T, ROW_BITS>,
    head: DFF<Bits<ROW_BITS>>,
    tail: DFF<Bits<ROW_BITS>>,
    full: DFF<Bit>,
    /// The row now in the read register was written before it was read.
    showing: DFF<Bit>,
    after_head: Signal<Local, Bits<ROW_BITS>>,
    after_tail: Signal<Local, Bits<ROW_BITS>>,
}

impl<T: Synth, const ROW_BITS: usize> Logic for Fifo<T, ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, full, showing);
        self.rows.read_clock.next = self.clock.val();
        self.rows.write_clock.next = self.clock.val();
        self.after_head.next = self.head.q.val() + 1;
        self.after_tail.next = self.tail.q.val() + 1;

        self.empty.next = (self.head.q.val() == self.tail.q.val()) && !self.full.q.val();
        self.push.ready.next = !self.full.q.val();
        self.rows.write_address.next = self.tail.q.val();
        self.rows.write_data.next = self.push.data.val();
        self.rows.write_enable.next = self.push.valid.val() && !self.full.q.val();
        if self.push.valid.val() && !self.full.q.val() {
            self.tail.d.next = self.after_tail.val();
            self.full.d.next = self.after_tail.val() == self.head.q.val();
        }

        self.pop.valid.next = self.showing.q.val();
        self.pop.data.next = self.rows.read_data.val();
        if self.showing.q.val() && self.pop.ready.val() {
            self.rows.read_address.next = self.after_head.val();
            self.head.d.next = self.after_head.val();
            self.showing.d.next = self.after_head.val() != self.tail.q.val();
            self.full.d.next = false;
        } else {
            self.rows.read_address.next = self.head.q.val();
            self.showing.d.next = self.full.q.val() || (self.head.q.val() != self.tail.q.val());
        }

        if self.reset.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.full.d.next = false;
            self.showing.d.next = false;
        }
    }
}
