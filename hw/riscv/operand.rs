use super::{Retired, Word};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// One operand of the execute stage: a copy of the registers, and the results forwarded past it.
///
/// Where it comes from is worked out a cycle ahead, so that no comparison stands before the adder.
#[derive(LogicBlock, Default)]
pub struct Operand {
    pub clock: Signal<In, Clock>,
    /// The register that the instruction in decode names, and whether it reads that and it is not 0.
    pub named: Signal<In, Bits<5>>,
    pub is_read: Signal<In, Bit>,
    /// The register of the instruction in execute, which reads it again while it waits.
    pub number: Signal<In, Bits<5>>,
    pub execute_waits: Signal<In, Bit>,
    pub memory_waits: Signal<In, Bit>,
    /// The registers that execute and memory will write, or 0.
    pub execute_writes: Signal<In, Bits<5>>,
    pub memory_writes: Signal<In, Bits<5>>,
    pub memory_result: Signal<In, Word>,
    pub write_back_result: Signal<In, Word>,
    pub write_back: Signal<In, Retired>,
    /// The registers written since the start.
    pub known: Signal<In, Bits<32>>,

    pub value: Signal<Out, Word>,
    /// The instruction in that stage writes this register.
    pub in_memory: Signal<Out, Bit>,
    pub in_write_back: Signal<Out, Bit>,

    registers: RAM<Word, 5>,
    last_written: DFF<Word>,
    from_memory: DFF<Bit>,
    from_write_back: DFF<Bit>,
    from_last_written: DFF<Bit>,
    from_registers: DFF<Bit>,
    written: Signal<Local, Bits<5>>,
}

impl Logic for Operand {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, last_written, from_memory, from_write_back);
        dff_setup!(self, clock, from_last_written, from_registers);
        self.in_memory.next = self.from_memory.q.val();
        self.in_write_back.next = self.from_write_back.q.val();
        self.value.next = 0.into();
        if self.from_memory.q.val() {
            self.value.next = self.memory_result.val();
        } else if self.from_write_back.q.val() {
            self.value.next = self.write_back_result.val();
        } else if self.from_last_written.q.val() {
            self.value.next = self.last_written.q.val();
        } else if self.from_registers.q.val() {
            self.value.next = self.registers.read_data.val();
        }

        self.written.next = self.write_back.val().register;
        self.registers.write_clock.next = self.clock.val();
        self.registers.write_enable.next = self.written.val().any();
        self.registers.write_address.next = self.written.val();
        self.registers.write_data.next = self.write_back.val().value;
        self.last_written.d.next = self.write_back.val().value;

        self.registers.read_clock.next = self.clock.val();
        if self.execute_waits.val() {
            self.registers.read_address.next = self.number.val();
            self.from_memory.d.next = self.from_memory.q.val() && self.memory_waits.val();
            self.from_write_back.d.next = self.from_memory.q.val() && !self.memory_waits.val();
            self.from_last_written.d.next = self.from_write_back.q.val();
            self.from_registers.d.next =
                self.from_registers.q.val() || self.from_last_written.q.val();
        } else {
            self.registers.read_address.next = self.named.val();
            self.from_memory.d.next =
                self.is_read.val() && (self.named.val() == self.execute_writes.val());
            self.from_write_back.d.next =
                self.is_read.val() && (self.named.val() == self.memory_writes.val());
            self.from_last_written.d.next =
                self.is_read.val() && (self.named.val() == self.written.val());
            self.from_registers.d.next =
                self.is_read.val() && self.known.val().get_bit(self.named.val().index());
        }
    }
}
