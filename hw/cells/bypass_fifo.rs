use super::{Fifo, Sink, Source};
use rust_hdl_core::prelude::*;

/// A `Fifo` that a value passes by within the cycle, if that is empty and `pop` is ready. If `pop`
/// is not, it loses sight of the value for a cycle.
#[derive(LogicBlock, Default)]
pub struct BypassFifo<T: Synth, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<T>,
    pub pop: Source<T>,
    fifo: Fifo<T, ROW_BITS>,
}

impl<T: Synth, const ROW_BITS: usize> Logic for BypassFifo<T, ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, fifo);
        self.fifo.reset.next = self.reset.val();
        self.push.ready.next = self.fifo.push.ready.val();
        self.fifo.push.valid.next =
            self.push.valid.val() && !(self.fifo.empty.val() && self.pop.ready.val());
        self.fifo.push.data.next = self.push.data.val();
        self.fifo.pop.ready.next = self.pop.ready.val();
        self.pop.valid.next =
            self.fifo.pop.valid.val() || (self.fifo.empty.val() && self.push.valid.val());
        self.pop.data.next = self.push.data.val();
        if self.fifo.pop.valid.val() {
            self.pop.data.next = self.fifo.pop.data.val();
        }
    }
}
