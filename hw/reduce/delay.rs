use crate::cells::each;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Carries a value past `STAGES` stages of a pipeline.
#[derive(LogicBlock, SmartDefault)]
pub struct Delay<T: Synth, const STAGES: usize> {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, Bit>,
    pub d: Signal<In, T>,
    pub q: Signal<Out, T>,
    #[default(each())]
    stages: [DFF<T>; STAGES],
}

impl<T: Synth, const STAGES: usize> Logic for Delay<T, STAGES> {
    #[hdl_gen]
    fn update(&mut self) {
        for n in 0..STAGES {
            self.stages[n].clock.next = self.clock.val();
            self.stages[n].d.next = self.stages[n].q.val();
        }
        self.q.next = self.stages[0].q.val();
        if self.enable.val() {
            for n in 1..STAGES {
                self.stages[n - 1].d.next = self.stages[n].q.val();
            }
            for last in (STAGES - 1)..STAGES {
                self.stages[last].d.next = self.d.val();
            }
        }
    }
}
