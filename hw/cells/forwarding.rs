use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A block RAM of 2^`ROW_BITS` rows, in which a read sees a write of the same cycle.
#[derive(LogicBlock, Default)]
pub struct ForwardingRam<T: Synth, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub read_address: Signal<In, Bits<ROW_BITS>>,
    /// A cycle after its address.
    pub read_data: Signal<Out, T>,
    pub write_enable: Signal<In, Bit>,
    pub write_address: Signal<In, Bits<ROW_BITS>>,
    pub write_data: Signal<In, T>,
    rows: RAM<T, ROW_BITS>,
    // The addresses are compared a cycle late, while the RAM is still fetching.
    read_from: DFF<Bits<ROW_BITS>>,
    wrote: DFF<Bit>,
    wrote_to: DFF<Bits<ROW_BITS>>,
    written: DFF<T>,
}

impl<T: Synth, const ROW_BITS: usize> Logic for ForwardingRam<T, ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read_from, wrote, wrote_to, written);
        self.rows.read_clock.next = self.clock.val();
        self.rows.read_address.next = self.read_address.val();
        self.rows.write_clock.next = self.clock.val();
        self.rows.write_enable.next = self.write_enable.val();
        self.rows.write_address.next = self.write_address.val();
        self.rows.write_data.next = self.write_data.val();

        self.read_from.d.next = self.read_address.val();
        self.wrote.d.next = self.write_enable.val();
        self.wrote_to.d.next = self.write_address.val();
        self.written.d.next = self.write_data.val();
        self.read_data.next = self.rows.read_data.val();
        if self.wrote.q.val() && (self.wrote_to.q.val() == self.read_from.q.val()) {
            self.read_data.next = self.written.q.val();
        }
    }
}
