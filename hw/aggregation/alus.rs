use crate::cells::each;
use crate::reduce::{Alu, Task};
use matchwire_spec::Preset;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Combines a beat from each of `PORTS` ports in every cycle: (0, 1), (2, 3) and so on, then those
/// results in the same way. `PORTS` is a power of two.
#[derive(LogicBlock, SmartDefault)]
pub struct Alus<const DATA_BITS: usize, const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub tasks: [Signal<In, Task>; PORTS],
    #[default(each())]
    pub operands: [Signal<In, Bits<DATA_BITS>>; PORTS],
    pub result_task: Signal<Out, Task>,
    pub result: Signal<Out, Bits<DATA_BITS>>,
    pub busy: Signal<Out, Bit>,
    /// A heap: ALU n takes the results of 2n + 1 and 2n + 2.
    #[default((1..PORTS).map(|_| Alu::default()).collect())]
    alus: Vec<Alu<DATA_BITS>>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Alus<DATA_BITS, PORTS> {
    /// ALUs that take results. The rest take operands.
    const INNER: usize = {
        assert!(
            PORTS.is_power_of_two() && PORTS >= 2,
            "the number of ports must be a power of two"
        );
        PORTS / 2 - 1
    };

    pub fn new(preset: Preset) -> Self {
        Self { alus: (1..PORTS).map(|_| Alu::new(preset)).collect(), ..Self::default() }
    }
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Alus<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        self.busy.next = false;
        for n in 0..(PORTS - 1) {
            self.alus[n].clock.next = self.clock.val();
            self.alus[n].reset.next = self.reset.val();
            self.busy.next = self.busy.val() || self.alus[n].busy.val();
        }
        // An index can name only loop variables, so a loop of one turn gives the constant a name.
        for inner in Self::INNER..(Self::INNER + 1) {
            for n in 0..(PORTS / 2) {
                self.alus[inner + n].left_task.next = self.tasks[2 * n].val();
                self.alus[inner + n].left.next = self.operands[2 * n].val();
                self.alus[inner + n].right_task.next = self.tasks[2 * n + 1].val();
                self.alus[inner + n].right.next = self.operands[2 * n + 1].val();
            }
        }
        for n in 0..Self::INNER {
            self.alus[n].left_task.next = self.alus[2 * n + 1].result_task.val();
            self.alus[n].left.next = self.alus[2 * n + 1].result.val();
            self.alus[n].right_task.next = self.alus[2 * n + 2].result_task.val();
            self.alus[n].right.next = self.alus[2 * n + 2].result.val();
        }
        self.result_task.next = self.alus[0].result_task.val();
        self.result.next = self.alus[0].result.val();
    }
}
