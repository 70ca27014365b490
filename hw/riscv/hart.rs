use super::arithmetic::Arithmetic;
use super::decoder::{Decoded, Decoder};
use super::loader::Loader;
use super::multiplier::Multiplier;
use super::operand::Operand;
use super::{MemoryAccess, Retired, Stop, Word};
use crate::cells::{Source, bundle};
use crate::records::Ending;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// An instruction in the memory stage.
    struct Executed {
        stops: bool,
        ending: Ending,
        pc: Word,
        destination: Bits<5>,
        funct3: Bits<3>,
        loads: bool,
        stores: bool,
        multiplies: bool,
        is_taken: bool,
        /// For a load, store, branch or jump.
        address: Word,
        result: Word,
        second: Word,
    }

    /// One in the write-back stage. A load's `result` is its address.
    struct Accessed {
        pc: Word,
        destination: Bits<5>,
        funct3: Bits<3>,
        loads: bool,
        result: Word,
    }
}

/// An RV32IM hart of five stages: fetch, decode, execute, memory and write-back.
///
/// It runs from address 0 with its registers at zero, until something stops it. Only the memory
/// stage has any effect outside, and nothing behind a stop reaches that.
#[derive(LogicBlock, Default)]
pub struct Hart {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// For one cycle, while it is not `running`.
    pub start: Signal<In, Bit>,
    /// The instructions that it may execute.
    pub budget: Signal<In, Bits<16>>,
    pub running: Signal<Out, Bit>,
    /// These two hold from its stop until the next start.
    pub stop: Signal<Out, Stop>,
    pub instructions: Signal<Out, Bits<16>>,

    /// What to fetch, unless it is the same `again`, which is known later in the cycle.
    pub fetch_address: Signal<Out, Word>,
    pub again: Signal<Out, Bit>,
    /// What the last cycle fetched, its instruction, and whether that is no code.
    pub fetched_address: Signal<Out, Word>,
    pub instruction: Signal<In, Word>,
    pub fetch_refused: Signal<In, Bit>,

    /// It holds still until it is taken, or is refused with an `ending` other than `Returned`.
    pub access: Source<MemoryAccess>,
    pub refusal: Signal<In, Ending>,
    /// The whole word, a cycle after a load has been taken.
    pub loaded: Signal<In, Word>,
    pub retired: Signal<Out, Retired>,

    decoder: Decoder,
    arithmetic: Arithmetic,
    loader: Loader,
    multiplier: Multiplier,
    first: Operand,
    second: Operand,
    /// The registers that have been written since the start.
    written: DFF<Bits<32>>,
    count: DFF<Bits<16>>,
    is_spent: DFF<Bit>,
    /// Whether each stage from decode on has an instruction, and what it has.
    decoding: DFF<Bit>,
    decode_pc: DFF<Word>,
    executing: DFF<Bit>,
    execute_pc: DFF<Word>,
    decoded: DFF<Decoded>,
    accessing: DFF<Bit>,
    executed: DFF<Executed>,
    writing: DFF<Bit>,
    accessed: DFF<Accessed>,
    stopped: DFF<Stop>,

    funct3: Signal<Local, Bits<3>>,
    address: Signal<Local, Word>,
    place: Signal<Local, Bits<2>>,
    stored: Signal<Local, Word>,
    strobes: Signal<Local, Bits<4>>,
    is_misaligned: Signal<Local, Bit>,
    /// With the instructions in memory and write-back.
    next_count: Signal<Local, Bits<16>>,
    may_act: Signal<Local, Bit>,
    stopping: Signal<Local, Bit>,
    memory_waits: Signal<Local, Bit>,
    redirects: Signal<Local, Bit>,
    /// The registers that the last three stages will write.
    in_execute: Signal<Local, Bits<5>>,
    in_memory: Signal<Local, Bits<5>>,
    in_write_back: Signal<Local, Bits<5>>,
    execute_waits: Signal<Local, Bit>,
    load_address: Signal<Local, Word>,
    value: Signal<Local, Word>,
}

impl Logic for Hart {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, written, count, decoding, decode_pc, executing, execute_pc);
        dff_setup!(self, clock, decoded, accessing, executed, writing, accessed, stopped, is_spent);
        clock!(self, clock, multiplier, first, second);
        self.running.next = self.decoding.q.val();
        self.stop.next = self.stopped.q.val();
        self.instructions.next = self.count.q.val();

        // Write-back.
        self.in_write_back.next = 0.into();
        if self.writing.q.val() {
            self.in_write_back.next = self.accessed.q.val().destination;
        }
        self.value.next = self.accessed.q.val().result;
        self.loader.funct3.next = self.accessed.q.val().funct3;
        self.load_address.next = self.accessed.q.val().result;
        self.loader.place.next = self.load_address.val().get_bits::<2>(0);
        self.loader.word.next = self.loaded.val();
        if self.accessed.q.val().loads {
            self.value.next = self.loader.value.val();
        }
        if self.in_write_back.val().any() {
            self.written.d.next =
                self.written.q.val().replace_bit(self.in_write_back.val().index(), true);
        }
        if self.writing.q.val() {
            self.count.d.next = self.count.q.val() + 1;
        }
        self.retired.next.valid = self.writing.q.val();
        self.retired.next.pc = self.accessed.q.val().pc;
        self.retired.next.register = self.in_write_back.val();
        self.retired.next.value = self.value.val();

        // Memory.
        self.funct3.next = self.executed.q.val().funct3;
        self.address.next = self.executed.q.val().address;
        self.place.next = self.address.val().get_bits::<2>(0);
        self.stored.next = self.executed.q.val().second;
        self.strobes.next = 1.into();
        self.is_misaligned.next = false;
        if self.funct3.val().get_bit(1) {
            self.strobes.next = 15.into();
            self.is_misaligned.next = self.place.val().any();
        } else if self.funct3.val().get_bit(0) {
            self.strobes.next = 3.into();
            self.is_misaligned.next = self.place.val().get_bit(0);
        }
        self.is_misaligned.next = self.is_misaligned.val()
            && (self.executed.q.val().loads || self.executed.q.val().stores);
        self.may_act.next = self.accessing.q.val()
            && !self.is_spent.q.val()
            && !self.executed.q.val().stops
            && !self.is_misaligned.val();
        self.access.valid.next =
            self.may_act.val() && (self.executed.q.val().loads || self.executed.q.val().stores);
        self.access.data.next.address = self.address.val();
        self.access.data.next.is_store = self.executed.q.val().stores;
        self.access.data.next.strobes = self.strobes.val() << self.place.val();
        self.access.data.next.data = self.stored.val() << (bit_cast::<5, 2>(self.place.val()) << 3);
        self.multiplier.wanted.next = self.may_act.val() && self.executed.q.val().multiplies;
        self.multiplier.funct3.next = self.funct3.val();
        self.multiplier.first.next = self.executed.q.val().result;
        self.multiplier.second.next = self.executed.q.val().second;

        self.stopping.next = (self.accessing.q.val() && !self.may_act.val())
            || (self.access.valid.val() && (self.refusal.val() != Ending::Returned));
        self.memory_waits.next = (self.access.valid.val() && !self.access.ready.val())
            || (self.multiplier.wanted.val() && !self.multiplier.done.val());
        self.redirects.next = self.accessing.q.val() && self.executed.q.val().is_taken;
        self.writing.d.next =
            self.accessing.q.val() && !self.memory_waits.val() && !self.stopping.val();
        self.next_count.next = self.count.d.val() + 1;
        if self.writing.d.val() {
            self.is_spent.d.next = self.next_count.val() == self.budget.val();
        }
        if self.accessing.q.val() {
            self.accessed.d.next.pc = self.executed.q.val().pc;
            self.accessed.d.next.destination = self.executed.q.val().destination;
            self.accessed.d.next.funct3 = self.funct3.val();
            self.accessed.d.next.loads = self.executed.q.val().loads;
            self.accessed.d.next.result = self.executed.q.val().result;
            if self.executed.q.val().multiplies {
                self.accessed.d.next.result = self.multiplier.result.val();
            }
        }

        // Execute. What a load brings comes too late in its cycle to be forwarded.
        self.in_memory.next = 0.into();
        if self.accessing.q.val() {
            self.in_memory.next = self.executed.q.val().destination;
        }
        self.in_execute.next = 0.into();
        if self.executing.q.val() {
            self.in_execute.next = self.decoded.q.val().destination;
        }
        self.execute_waits.next = self.executing.q.val()
            && (self.memory_waits.val()
                || ((self.first.in_memory.val() || self.second.in_memory.val())
                    && (self.executed.q.val().loads || self.executed.q.val().multiplies))
                || ((self.first.in_write_back.val() || self.second.in_write_back.val())
                    && self.accessed.q.val().loads));
        self.arithmetic.decoded.next = self.decoded.q.val();
        self.arithmetic.pc.next = self.execute_pc.q.val();
        self.arithmetic.first.next = self.first.value.val();
        self.arithmetic.second.next = self.second.value.val();
        if !self.memory_waits.val() {
            self.accessing.d.next = self.executing.q.val() && !self.execute_waits.val();
            self.executed.d.next.stops = self.decoded.q.val().stops;
            self.executed.d.next.ending = self.decoded.q.val().ending;
            self.executed.d.next.pc = self.execute_pc.q.val();
            self.executed.d.next.destination = self.decoded.q.val().destination;
            self.executed.d.next.funct3 = self.decoded.q.val().funct3;
            self.executed.d.next.loads = self.decoded.q.val().loads;
            self.executed.d.next.stores = self.decoded.q.val().stores;
            self.executed.d.next.multiplies = self.decoded.q.val().multiplies;
            self.executed.d.next.is_taken = self.arithmetic.is_taken.val();
            self.executed.d.next.address = self.arithmetic.address.val();
            self.executed.d.next.result = self.arithmetic.result.val();
            self.executed.d.next.second = self.second.value.val();
        }

        // Decode.
        self.decoder.instruction.next = self.instruction.val();
        self.fetched_address.next = self.decode_pc.q.val();
        self.first.named.next = self.instruction.val().get_bits::<5>(15);
        self.first.is_read.next =
            (self.decoder.decoded.val().first != 0) && !self.fetch_refused.val();
        self.first.number.next = self.decoded.q.val().first;
        self.first.execute_waits.next = self.execute_waits.val();
        self.first.memory_waits.next = self.memory_waits.val();
        self.first.execute_writes.next = self.in_execute.val();
        self.first.memory_writes.next = self.in_memory.val();
        self.first.memory_result.next = self.executed.q.val().result;
        self.first.write_back_result.next = self.accessed.q.val().result;
        self.first.write_back.next = self.retired.val();
        self.first.known.next = self.written.q.val();
        self.second.named.next = self.instruction.val().get_bits::<5>(20);
        self.second.is_read.next =
            (self.decoder.decoded.val().second != 0) && !self.fetch_refused.val();
        self.second.number.next = self.decoded.q.val().second;
        self.second.execute_waits.next = self.execute_waits.val();
        self.second.memory_waits.next = self.memory_waits.val();
        self.second.execute_writes.next = self.in_execute.val();
        self.second.memory_writes.next = self.in_memory.val();
        self.second.memory_result.next = self.executed.q.val().result;
        self.second.write_back_result.next = self.accessed.q.val().result;
        self.second.write_back.next = self.retired.val();
        self.second.known.next = self.written.q.val();
        if self.decoding.q.val() && !self.execute_waits.val() {
            self.executing.d.next = true;
            self.execute_pc.d.next = self.decode_pc.q.val();
            self.decoded.d.next = self.decoder.decoded.val();
            if self.fetch_refused.val() {
                self.decoded.d.next = 0.into();
                self.decoded.d.next.stops = true;
                self.decoded.d.next.ending = Ending::BadJump;
            }
        }

        // Fetch.
        self.again.next = false;
        if !self.decoding.q.val() {
            self.fetch_address.next = 0.into();
        } else if self.redirects.val() {
            self.fetch_address.next = self.address.val().replace_bit(0, false);
        } else {
            self.fetch_address.next = self.decode_pc.q.val() + 4;
            self.again.next = self.execute_waits.val();
        }
        if !self.again.val() {
            self.decode_pc.d.next = self.fetch_address.val();
        }
        if self.redirects.val() || self.stopping.val() || self.reset.val() {
            self.executing.d.next = false;
            self.accessing.d.next = false;
        }

        if self.stopping.val() {
            self.decoding.d.next = false;
            self.stopped.d.next.pc = self.executed.q.val().pc;
            self.stopped.d.next.address = 0.into();
            if self.is_spent.q.val() {
                self.stopped.d.next.ending = Ending::Endless;
            } else if self.executed.q.val().stops {
                self.stopped.d.next.ending = self.executed.q.val().ending;
            } else {
                self.stopped.d.next.address = self.address.val();
                self.stopped.d.next.ending = self.refusal.val();
                if self.is_misaligned.val() {
                    self.stopped.d.next.ending = Ending::BadAccess;
                }
            }
        }
        if self.start.val() {
            self.decoding.d.next = true;
            self.written.d.next = 0.into();
            self.count.d.next = 0.into();
            self.is_spent.d.next = !self.budget.val().any();
        }
        if self.reset.val() {
            self.decoding.d.next = false;
            self.writing.d.next = false;
        }
    }
}
