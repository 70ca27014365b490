use super::Word;
use crate::cells::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The M extension. A product is `done` in its third cycle, and a quotient in its 35th.
#[derive(LogicBlock, SmartDefault)]
pub struct Multiplier {
    pub clock: Signal<In, Clock>,
    /// All four inputs hold still until it is `done`.
    pub wanted: Signal<In, Bit>,
    pub funct3: Signal<In, Bits<3>>,
    pub first: Signal<In, Word>,
    pub second: Signal<In, Word>,
    pub done: Signal<Out, Bit>,
    pub result: Signal<Out, Word>,

    step: DFF<Bits<6>>,
    outcome: DFF<Word>,
    /// Products of halves, whose sum is that of the operands without their signs.
    low: DFF<Word>,
    high: DFF<Word>,
    crossed: DFF<Word>,
    other_crossed: DFF<Word>,
    /// What the signs take from the upper word of that.
    correction: DFF<Word>,
    /// Division of magnitudes, a bit in each step. The dividend leaves `quotient` at its top.
    quotient: DFF<Word>,
    remainder: DFF<Word>,
    divisor: DFF<Word>,

    divides: Signal<Local, Bit>,
    first_is_negative: Signal<Local, Bit>,
    second_is_negative: Signal<Local, Bit>,
    addend: Signal<Local, Word>,
    product: Signal<Local, Bits<64>>,
    partial: Signal<Local, Bits<34>>,
    trial: Signal<Local, Bits<34>>,
    magnitude: Signal<Local, Word>,
    negates: Signal<Local, Bit>,
    #[default(constant(0))]
    zero: Constant<Word>,
}

impl Logic for Multiplier {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, outcome, low, high, crossed, other_crossed, correction);
        dff_setup!(self, clock, quotient, remainder, divisor);
        self.divides.next = self.funct3.val().get_bit(2);
        self.result.next = self.outcome.q.val();
        self.done.next =
            (self.step.q.val() == 34) || ((self.step.q.val() == 2) && !self.divides.val());
        self.step.d.next = 0.into();
        if self.wanted.val() && !self.done.val() {
            self.step.d.next = self.step.q.val() + 1;
        }

        if self.wanted.val() && !self.divides.val() {
            self.low.d.next =
                self.first.val().get_bits::<16>(0) * self.second.val().get_bits::<16>(0);
            self.high.d.next =
                self.first.val().get_bits::<16>(16) * self.second.val().get_bits::<16>(16);
            self.crossed.d.next =
                self.first.val().get_bits::<16>(0) * self.second.val().get_bits::<16>(16);
            self.other_crossed.d.next =
                self.first.val().get_bits::<16>(16) * self.second.val().get_bits::<16>(0);
            self.addend.next = 0.into();
            if self.first.val().get_bit(31) && (self.funct3.val() != 3) {
                self.addend.next = self.second.val();
            }
            self.correction.d.next = self.addend.val();
            if self.second.val().get_bit(31) && (self.funct3.val() == 1) {
                self.correction.d.next = self.addend.val() + self.first.val();
            }
            self.product.next = bit_cast::<64, 32>(self.low.q.val())
                + (bit_cast::<64, 32>(self.high.q.val()) << 32)
                + (bit_cast::<64, 32>(self.crossed.q.val()) << 16)
                + (bit_cast::<64, 32>(self.other_crossed.q.val()) << 16)
                - (bit_cast::<64, 32>(self.correction.q.val()) << 32);
            self.outcome.d.next = self.product.val().get_bits::<32>(0);
            if self.funct3.val() != 0 {
                self.outcome.d.next = self.product.val().get_bits::<32>(32);
            }
        } else if self.wanted.val() {
            self.first_is_negative.next =
                self.first.val().get_bit(31) && !self.funct3.val().get_bit(0);
            self.second_is_negative.next =
                self.second.val().get_bit(31) && !self.funct3.val().get_bit(0);
            if self.step.q.val() == 0 {
                self.remainder.d.next = 0.into();
                self.quotient.d.next = self.first.val();
                if self.first_is_negative.val() {
                    self.quotient.d.next = self.zero.val() - self.first.val();
                }
                self.divisor.d.next = self.second.val();
                if self.second_is_negative.val() {
                    self.divisor.d.next = self.zero.val() - self.second.val();
                }
            } else if self.step.q.val() < 33 {
                self.partial.next = (bit_cast::<34, 32>(self.remainder.q.val()) << 1)
                    | bit_cast::<34, 1>(self.quotient.q.val().get_bits::<1>(31));
                self.trial.next = self.partial.val() - bit_cast::<34, 32>(self.divisor.q.val());
                self.remainder.d.next = self.partial.val().get_bits::<32>(0);
                self.quotient.d.next = self.quotient.q.val() << 1;
                if !self.trial.val().get_bit(33) {
                    self.remainder.d.next = self.trial.val().get_bits::<32>(0);
                    self.quotient.d.next = (self.quotient.q.val() << 1) | 1;
                }
            } else {
                // Division by zero gives all ones, whatever the signs.
                self.magnitude.next = self.quotient.q.val();
                self.negates.next = (self.first_is_negative.val() ^ self.second_is_negative.val())
                    && self.divisor.q.val().any();
                if self.funct3.val().get_bit(1) {
                    self.magnitude.next = self.remainder.q.val();
                    self.negates.next = self.first_is_negative.val();
                }
                self.outcome.d.next = self.magnitude.val();
                if self.negates.val() {
                    self.outcome.d.next = self.zero.val() - self.magnitude.val();
                }
            }
        }
    }
}
