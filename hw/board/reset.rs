use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Makes a synchronous reset from the button and the PLL's lock, which may change at any time.
///
/// Every register is zero at power-on, which reads as a PLL that has yet to lock.
#[derive(LogicBlock, Default)]
pub struct ResetSynchroniser {
    pub clock: Signal<In, Clock>,
    pub button: Signal<In, Bit>,
    pub locked: Signal<In, Bit>,
    /// Lasts 15 cycles longer than its cause.
    pub reset: Signal<Out, Bit>,
    /// May be metastable, so nothing but `calm` reads it.
    sampled: DFF<Bit>,
    calm: DFF<Bit>,
    calm_cycles: DFF<Bits<4>>,
    resetting: DFF<Bit>,
}

impl Logic for ResetSynchroniser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sampled, calm, calm_cycles, resetting);
        self.sampled.d.next = self.locked.val() && !self.button.val();
        self.calm.d.next = self.sampled.q.val();
        if !self.calm.q.val() {
            self.calm_cycles.d.next = 0.into();
        } else if !self.calm_cycles.q.val().all() {
            self.calm_cycles.d.next = self.calm_cycles.q.val() + 1;
        }
        self.resetting.d.next = !self.calm_cycles.q.val().all();
        self.reset.next = self.resetting.q.val();
    }
}
