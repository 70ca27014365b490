use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The length of a queue, and the most that it has been.
#[derive(LogicBlock, Default)]
pub struct Gauge {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Never both at once.
    pub up: Signal<In, Bit>,
    pub down: Signal<In, Bit>,
    pub length: Signal<Out, Bits<32>>,
    pub peak: Signal<Out, Bits<32>>,
    level: DFF<Bits<32>>,
    highest: DFF<Bits<32>>,
    step: Signal<Local, Bits<32>>,
}

impl Logic for Gauge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, level, highest);
        self.length.next = self.level.q.val();
        self.peak.next = self.highest.q.val();
        // One adder serves both ways: the step is 1, or all ones.
        self.step.next = 0.into();
        if self.down.val() {
            self.step.next = !self.step.val();
        }
        if self.up.val() || self.down.val() {
            self.level.d.next = self.level.q.val() + (self.step.val() | 1);
        }
        if self.level.q.val() > self.highest.q.val() {
            self.highest.d.next = self.level.q.val();
        }
        if self.reset.val() {
            self.level.d.next = 0.into();
            self.highest.d.next = 0.into();
        }
    }
}
