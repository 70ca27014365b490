use super::Word;
use super::decoder::Decoded;
use rust_hdl_core::prelude::*;

/// RV32I's sums, logic, shifts and comparisons, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Arithmetic {
    pub decoded: Signal<In, Decoded>,
    pub pc: Signal<In, Word>,
    /// What its two registers hold.
    pub first: Signal<In, Word>,
    pub second: Signal<In, Word>,
    /// Of a load, store, branch or jump.
    pub address: Signal<Out, Word>,
    /// What it writes to its register; for a load its address, and for a product its first operand.
    pub result: Signal<Out, Word>,
    pub is_taken: Signal<Out, Bit>,
    left: Signal<Local, Word>,
    right: Signal<Local, Word>,
    compared: Signal<Local, Word>,
    funct3: Signal<Local, Bits<3>>,
    is_signed: Signal<Local, Bit>,
    is_plain: Signal<Local, Bit>,
    shifted: Signal<Local, Word>,
    is_less: Signal<Local, Bit>,
    extended: Signal<Local, Bits<64>>,
}

impl Logic for Arithmetic {
    #[hdl_gen]
    fn update(&mut self) {
        self.funct3.next = self.decoded.val().funct3;
        self.left.next = self.first.val();
        if self.decoded.val().uses_pc {
            self.left.next = self.pc.val();
        }
        self.right.next = self.second.val();
        if self.decoded.val().uses_immediate {
            self.right.next = self.decoded.val().immediate;
        }

        self.compared.next = self.right.val();
        self.is_signed.next = !self.funct3.val().get_bit(0);
        if self.decoded.val().branches {
            self.compared.next = self.second.val();
            self.is_signed.next = !self.funct3.val().get_bit(1);
        }
        self.is_less.next = (self.first.val() < self.compared.val())
            ^ (self.is_signed.val()
                && (self.first.val().get_bit(31) ^ self.compared.val().get_bit(31)));
        self.is_taken.next = self.decoded.val().jumps;
        if self.decoded.val().branches {
            self.is_taken.next =
                (self.first.val() == self.second.val()) ^ self.funct3.val().get_bit(0);
            if self.funct3.val().get_bit(2) {
                self.is_taken.next = self.is_less.val() ^ self.funct3.val().get_bit(0);
            }
        }

        self.extended.next = 0.into();
        if self.decoded.val().alternate && self.first.val().get_bit(31) {
            self.extended.next = !self.extended.val();
        }
        self.extended.next = (self.extended.val() << 32) | bit_cast::<64, 32>(self.first.val());
        self.extended.next = self.extended.val() >> self.right.val().get_bits::<5>(0);

        // What is known last is chosen last.
        self.address.next = self.left.val() + self.right.val();
        self.is_plain.next = self.decoded.val().computes && !self.decoded.val().multiplies;
        self.result.next = self.pc.val() + 4;
        if self.decoded.val().multiplies {
            self.result.next = self.first.val();
        } else if self.is_plain.val() && (self.funct3.val() == 4) {
            self.result.next = self.first.val() ^ self.right.val();
        } else if self.is_plain.val() && (self.funct3.val() == 6) {
            self.result.next = self.first.val() | self.right.val();
        } else if self.is_plain.val() && (self.funct3.val() == 7) {
            self.result.next = self.first.val() & self.right.val();
        } else if self.is_plain.val() && self.decoded.val().alternate {
            self.result.next = self.first.val() - self.second.val();
        } else if !self.decoded.val().jumps {
            self.result.next = self.address.val();
        }
        if self.is_plain.val() && (self.funct3.val().get_bits::<2>(1) == 1) {
            self.result.next = 0.into();
            if self.is_less.val() {
                self.result.next = 1.into();
            }
        }
        self.shifted.next = self.first.val() << self.right.val().get_bits::<5>(0);
        if self.funct3.val().get_bit(2) {
            self.shifted.next = self.extended.val().get_bits::<32>(0);
        }
        if self.is_plain.val() && (self.funct3.val().get_bits::<2>(0) == 1) {
            self.result.next = self.shifted.val();
        }
    }
}
