use super::float_adder::FloatAdder;
use super::format::{self, in_each};
use crate::cells::constant;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Adds the four floats of 16 bits in each of two words, as singles. It has adders for two of them,
/// and borrows the word's `WordAdder` for the others.
///
/// A binary16 has its exponent padded, so that it is subnormal just when its single is. Each sum is
/// rounded twice. That changes none, since 24 bits are more than twice 11.
#[derive(LogicBlock, SmartDefault)]
pub struct SmallAdder {
    pub clock: Signal<In, Clock>,
    /// Such a sum is coming in or inside.
    pub enable: Signal<In, Bit>,
    /// The operands are such floats, and so is `sum`. Otherwise they pass unchanged.
    pub takes: Signal<In, Bit>,
    pub gives: Signal<In, Bit>,
    /// They are bfloat16, and not binary16.
    pub takes_bfloats: Signal<In, Bit>,
    pub gives_bfloats: Signal<In, Bit>,
    pub left: Signal<In, Bits<64>>,
    pub right: Signal<In, Bits<64>>,
    pub sum: Signal<Out, Bits<64>>,
    /// To and from the `WordAdder`.
    pub borrowed_left: Signal<Out, Bits<64>>,
    pub borrowed_right: Signal<Out, Bits<64>>,
    pub borrowed_sum: Signal<In, Bits<64>>,

    own: [FloatAdder<32, 8>; 2],
    /// The even elements of each operand, and then the odd ones.
    singles: [Signal<Local, Bits<64>>; 4],
    /// Each element's sum, as a single.
    totals: [Signal<Local, Bits<32>>; 4],
    /// One of those, with the bits that are kept in its upper half.
    unrounded: Signal<Local, Bits<32>>,
    round_up: Signal<Local, Bit>,
    rounded: Signal<Local, Bits<16>>,
    packed_sums: Signal<Local, Bits<64>>,
    #[default(constant(in_each::<32>(0xffff << 16)))]
    upper_halves: Constant<Bits<64>>,
    #[default(constant(in_each::<32>(format::sign::<32>())))]
    signs: Constant<Bits<64>>,
    #[default(constant(format::sign::<32>()))]
    sign: Constant<Bits<32>>,
    #[default(constant(format::infinity::<32, 8>()))]
    single_infinity: Constant<Bits<64>>,
    #[default(constant(format::infinity::<32, 5>()))]
    infinity: Constant<Bits<32>>,
    #[default(constant(format::nan::<32, 5>()))]
    nan: Constant<Bits<32>>,
}

impl Logic for SmallAdder {
    #[hdl_gen]
    fn update(&mut self) {
        self.singles[0].next = self.left.val();
        self.singles[1].next = self.right.val();
        self.singles[2].next = 0.into();
        self.singles[3].next = 0.into();
        if self.takes.val() {
            for n in 0..2 {
                self.singles[n + 2].next = self.singles[n].val() & self.upper_halves.val();
                self.singles[n].next = (self.singles[n].val() << 16) & self.upper_halves.val();
            }
            if !self.takes_bfloats.val() {
                for n in 0..4 {
                    self.singles[n].next = (self.singles[n].val() & self.signs.val())
                        | ((self.singles[n].val() & !self.signs.val()) >> 3);
                    if self.singles[n].val().get_bits::<5>(23).all() {
                        self.singles[n].next = self.singles[n].val() | self.single_infinity.val();
                    }
                    if self.singles[n].val().get_bits::<5>(55).all() {
                        self.singles[n].next =
                            self.singles[n].val() | (self.single_infinity.val() << 32);
                    }
                }
            }
        }
        self.borrowed_left.next = self.singles[0].val();
        self.borrowed_right.next = self.singles[1].val();
        for n in 0..2 {
            self.own[n].clock.next = self.clock.val();
            self.own[n].enable.next = self.enable.val();
            self.own[n].left.next = self.singles[2].val().get_bits::<32>(32 * n);
            self.own[n].right.next = self.singles[3].val().get_bits::<32>(32 * n);
            self.totals[2 * n].next = self.borrowed_sum.val().get_bits::<32>(32 * n);
            self.totals[2 * n + 1].next = self.own[n].sum.val();
        }

        self.unrounded.next = 0.into();
        self.round_up.next = false;
        self.rounded.next = 0.into();
        self.packed_sums.next = self.borrowed_sum.val();
        if self.gives.val() {
            self.packed_sums.next = 0.into();
            for n in 0..4 {
                self.unrounded.next = self.totals[n].val();
                if !self.gives_bfloats.val() {
                    self.unrounded.next = (self.totals[n].val() << 3) & !self.sign.val();
                    // The padding is set only in an infinity or a NaN. Without it, this is an overflow.
                    if self.totals[n].val().get_bits::<5>(23).all() {
                        self.unrounded.next = self.infinity.val();
                        if self.totals[n].val().get_bit(30) && self.totals[n].val().get_bit(22) {
                            self.unrounded.next = self.nan.val();
                        }
                    }
                    self.unrounded.next =
                        self.unrounded.val() | (self.totals[n].val() & self.sign.val());
                }
                self.round_up.next = self.unrounded.val().get_bit(15)
                    && (self.unrounded.val().get_bit(16)
                        || self.unrounded.val().get_bits::<15>(0).any());
                self.rounded.next = self.unrounded.val().get_bits::<16>(16) + self.round_up.val();
                self.packed_sums.next = self.packed_sums.val()
                    | (bit_cast::<64, 16>(self.rounded.val()) << (16 * n).to_bits::<32>());
            }
        }
        self.sum.next = self.packed_sums.val();
    }
}
