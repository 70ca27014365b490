use super::float_adder::FloatAdder;
use super::format;
use crate::cells::constant;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Adds the floats in two words of 64 bits: one double, or two singles.
///
/// The upper single borrows the double's adder, with its exponent padded and its fraction at the
/// top. It is thus rounded twice. That changes no sum, since 53 bits are more than twice 24.
#[derive(LogicBlock, SmartDefault)]
pub struct WordAdder {
    pub clock: Signal<In, Clock>,
    /// A sum of any floats, and one of singles, is coming in or inside.
    pub enable: Signal<In, Bit>,
    pub enable_singles: Signal<In, Bit>,
    /// The operands are singles, and so is `sum`.
    pub takes_singles: Signal<In, Bit>,
    pub gives_singles: Signal<In, Bit>,
    pub left: Signal<In, Bits<64>>,
    pub right: Signal<In, Bits<64>>,
    pub sum: Signal<Out, Bits<64>>,
    wide: FloatAdder<64, 11>,
    narrow: FloatAdder<32, 8>,
    operands: [Signal<Local, Bits<64>>; 2],
    upper: Signal<Local, Bits<32>>,
    round_up: Signal<Local, Bit>,
    #[default(constant(format::sign::<64>()))]
    sign: Constant<Bits<64>>,
    #[default(constant(format::infinity::<64, 11>()))]
    wide_infinity: Constant<Bits<64>>,
    #[default(constant(format::infinity::<32, 8>()))]
    infinity: Constant<Bits<32>>,
    #[default(constant(format::nan::<32, 8>()))]
    nan: Constant<Bits<32>>,
}

impl Logic for WordAdder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, wide, narrow);
        self.narrow.enable.next = self.enable_singles.val();
        self.narrow.left.next = self.left.val().get_bits::<32>(0);
        self.narrow.right.next = self.right.val().get_bits::<32>(0);

        self.operands[0].next = self.left.val();
        self.operands[1].next = self.right.val();
        if self.takes_singles.val() {
            for n in 0..2 {
                self.operands[n].next = (self.operands[n].val() & self.sign.val())
                    | (((self.operands[n].val() & !self.sign.val()) >> 32) << 29);
                if self.operands[n].val().get_bits::<8>(52).all() {
                    self.operands[n].next = self.operands[n].val() | self.wide_infinity.val();
                }
            }
        }
        self.wide.enable.next = self.enable.val();
        self.wide.left.next = self.operands[0].val();
        self.wide.right.next = self.operands[1].val();

        self.sum.next = self.wide.sum.val();
        self.upper.next = 0.into();
        self.round_up.next = false;
        if self.gives_singles.val() {
            self.round_up.next = self.wide.sum.val().get_bit(28)
                && (self.wide.sum.val().get_bit(29) || self.wide.sum.val().get_bits::<28>(0).any());
            self.upper.next =
                bit_cast::<32, 31>(self.wide.sum.val().get_bits::<31>(29)) + self.round_up.val();
            // The padding is set only in an infinity or a NaN. Without it, this is an overflow.
            if self.wide.sum.val().get_bits::<8>(52).all() {
                self.upper.next = self.infinity.val();
                if self.wide.sum.val().get_bit(62) && self.wide.sum.val().get_bit(51) {
                    self.upper.next = self.nan.val();
                }
            }
            self.sum.next = (self.wide.sum.val() & self.sign.val())
                | (bit_cast::<64, 32>(self.upper.val()) << 32)
                | bit_cast::<64, 32>(self.narrow.sum.val());
        }
    }
}
