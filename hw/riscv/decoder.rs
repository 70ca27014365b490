use super::Word;
use crate::cells::bundle;
use crate::records::Ending;
use rust_hdl_core::prelude::*;

bundle! {
    /// What an instruction does. A register that it does not use is 0.
    pub struct Decoded {
        /// It stops the hart instead, for this reason.
        stops: bool,
        ending: Ending,
        first: Bits<5>,
        second: Bits<5>,
        destination: Bits<5>,
        immediate: Word,
        funct3: Bits<3>,
        /// Without this, the arithmetic is a sum whatever `funct3` says.
        computes: bool,
        /// It subtracts, or shifts in the sign.
        alternate: bool,
        uses_pc: bool,
        uses_immediate: bool,
        branches: bool,
        jumps: bool,
        loads: bool,
        stores: bool,
        multiplies: bool,
    }
}

/// Decodes RV32IM and `ecall`, within the cycle. `fence` does nothing, since accesses keep their
/// order.
#[derive(LogicBlock, Default)]
pub struct Decoder {
    pub instruction: Signal<In, Word>,
    pub decoded: Signal<Out, Decoded>,
    word: Signal<Local, Word>,
    opcode: Signal<Local, Bits<7>>,
    funct3: Signal<Local, Bits<3>>,
    funct7: Signal<Local, Bits<7>>,
    signs: Signal<Local, Word>,
    is_legal: Signal<Local, Bit>,
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.word.next = self.instruction.val();
        self.opcode.next = self.word.val().get_bits::<7>(0);
        self.funct3.next = self.word.val().get_bits::<3>(12);
        self.funct7.next = self.word.val().get_bits::<7>(25);
        self.signs.next = 0.into();
        if self.word.val().get_bit(31) {
            self.signs.next = !self.signs.val();
        }

        // Most have the I format.
        self.decoded.next = 0.into();
        self.decoded.next.funct3 = self.funct3.val();
        self.decoded.next.first = self.word.val().get_bits::<5>(15);
        self.decoded.next.destination = self.word.val().get_bits::<5>(7);
        self.decoded.next.immediate =
            (self.signs.val() << 12) | bit_cast::<32, 12>(self.word.val().get_bits::<12>(20));
        self.decoded.next.uses_immediate = true;
        self.is_legal.next = true;
        if self.opcode.val() == 0b001_0011 {
            self.decoded.next.computes = true;
            if self.funct3.val() == 1 {
                self.is_legal.next = self.funct7.val() == 0;
            } else if self.funct3.val() == 5 {
                self.is_legal.next = (self.funct7.val() == 0) || (self.funct7.val() == 32);
                self.decoded.next.alternate = self.word.val().get_bit(30);
            }
        } else if self.opcode.val() == 0b011_0011 {
            self.decoded.next.computes = true;
            self.decoded.next.second = self.word.val().get_bits::<5>(20);
            self.decoded.next.uses_immediate = false;
            self.decoded.next.alternate = self.word.val().get_bit(30);
            self.decoded.next.multiplies = self.word.val().get_bit(25);
            self.is_legal.next = (self.funct7.val() < 2)
                || ((self.funct7.val() == 32)
                    && ((self.funct3.val() == 0) || (self.funct3.val() == 5)));
        } else if self.opcode.val() == 0b000_0011 {
            self.decoded.next.loads = true;
            self.is_legal.next = (self.funct3.val() != 3) && (self.funct3.val() < 6);
        } else if self.opcode.val() == 0b010_0011 {
            self.decoded.next.stores = true;
            self.decoded.next.second = self.word.val().get_bits::<5>(20);
            self.decoded.next.destination = 0.into();
            self.decoded.next.immediate = (self.signs.val() << 12)
                | (bit_cast::<32, 7>(self.funct7.val()) << 5)
                | bit_cast::<32, 5>(self.word.val().get_bits::<5>(7));
            self.is_legal.next = self.funct3.val() < 3;
        } else if self.opcode.val() == 0b110_0011 {
            self.decoded.next.branches = true;
            self.decoded.next.second = self.word.val().get_bits::<5>(20);
            self.decoded.next.destination = 0.into();
            self.decoded.next.uses_pc = true;
            self.decoded.next.immediate = (self.signs.val() << 12)
                | (bit_cast::<32, 1>(self.word.val().get_bits::<1>(7)) << 11)
                | (bit_cast::<32, 6>(self.word.val().get_bits::<6>(25)) << 5)
                | (bit_cast::<32, 4>(self.word.val().get_bits::<4>(8)) << 1);
            self.is_legal.next = self.funct3.val().get_bits::<2>(1) != 1;
        } else if self.opcode.val() == 0b110_0111 {
            self.decoded.next.jumps = true;
            self.is_legal.next = self.funct3.val() == 0;
        } else if self.opcode.val() == 0b110_1111 {
            self.decoded.next.jumps = true;
            self.decoded.next.first = 0.into();
            self.decoded.next.uses_pc = true;
            self.decoded.next.immediate = (self.signs.val() << 20)
                | (bit_cast::<32, 8>(self.word.val().get_bits::<8>(12)) << 12)
                | (bit_cast::<32, 1>(self.word.val().get_bits::<1>(20)) << 11)
                | (bit_cast::<32, 10>(self.word.val().get_bits::<10>(21)) << 1);
        } else if (self.opcode.val() == 0b011_0111) || (self.opcode.val() == 0b001_0111) {
            self.decoded.next.first = 0.into();
            self.decoded.next.uses_pc = !self.word.val().get_bit(5);
            self.decoded.next.immediate =
                bit_cast::<32, 20>(self.word.val().get_bits::<20>(12)) << 12;
        } else {
            self.decoded.next.first = 0.into();
            self.decoded.next.destination = 0.into();
            self.is_legal.next = (self.opcode.val() == 0b000_1111) && (self.funct3.val() == 0);
        }

        self.decoded.next.stops = !self.is_legal.val();
        self.decoded.next.ending = Ending::BadInstruction;
        if self.word.val() == 0b111_0011 {
            self.decoded.next.ending = Ending::Returned;
        }
    }
}
