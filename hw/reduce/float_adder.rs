use super::delay::Delay;
use super::format;
use crate::cells::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

pub const ADDER_LATENCY: usize = 6;

/// What is known of a sum from the start, and needed only at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Outlook {
    negative: bool,
    infinite: bool,
    nan: bool,
}

/// Adds IEEE 754 numbers of `BITS` bits, `EXPONENT_BITS` of them exponent, rounding to nearest
/// even.
///
/// A significand also takes `BITS` bits. From the top they are: room for a carry, the hidden bit,
/// the fraction, and guard bits. Only three of those are built, and the lowest stands for
/// everything that was shifted out.
#[derive(LogicBlock, SmartDefault)]
pub struct FloatAdder<const BITS: usize, const EXPONENT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, Bit>,
    pub left: Signal<In, Bits<BITS>>,
    pub right: Signal<In, Bits<BITS>>,
    pub sum: Signal<Out, Bits<BITS>>,

    // 1: order
    magnitudes: [Signal<Local, Bits<BITS>>; 2],
    exponents: [Signal<Local, Bits<EXPONENT_BITS>>; 2],
    significands: [Signal<Local, Bits<BITS>>; 2],
    larger: DFF<Bits<BITS>>,
    smaller: DFF<Bits<BITS>>,
    distance: DFF<Bits<EXPONENT_BITS>>,
    exponent: DFF<Bits<EXPONENT_BITS>>,
    signs_differ: DFF<Bit>,
    outlook: DFF<Outlook>,
    late_outlook: Delay<Outlook, 4>,
    // 2: align
    aligned: Signal<Local, Bits<BITS>>,
    sticky: Signal<Local, Bit>,
    augend: DFF<Bits<BITS>>,
    addend: DFF<Bits<BITS>>,
    subtract: DFF<Bit>,
    aligned_exponent: DFF<Bits<EXPONENT_BITS>>,
    late_exponent: Delay<Bits<EXPONENT_BITS>, 2>,
    // 3: add
    operand: Signal<Local, Bits<BITS>>,
    total: DFF<Bits<BITS>>,
    /// One bit, which ends the count of zeros where the exponent would run out.
    stopper: DFF<Bits<BITS>>,
    // 4: count
    probe: Signal<Local, Bits<BITS>>,
    top_byte: Signal<Local, Bits<8>>,
    byte_place: Signal<Local, Bits<EXPONENT_BITS>>,
    bit_place: Signal<Local, Bits<EXPONENT_BITS>>,
    counted: DFF<Bits<BITS>>,
    zeros: DFF<Bits<EXPONENT_BITS>>,
    // 5: normalise
    normal: DFF<Bits<BITS>>,
    normal_exponent: DFF<Bits<EXPONENT_BITS>>,
    // 6: round
    round_up: Signal<Local, Bit>,
    magnitude: Signal<Local, Bits<BITS>>,
    rounded: DFF<Bits<BITS>>,

    #[default(constant(format::sign::<BITS>()))]
    top: Constant<Bits<BITS>>,
    #[default(constant(format::fraction::<BITS, EXPONENT_BITS>()))]
    fraction: Constant<Bits<BITS>>,
    #[default(constant(format::infinity::<BITS, EXPONENT_BITS>()))]
    infinity: Constant<Bits<BITS>>,
    #[default(constant(format::nan::<BITS, EXPONENT_BITS>()))]
    nan: Constant<Bits<BITS>>,
    #[default(Constant::new(Bits::mask()))]
    ones: Constant<Bits<BITS>>,
    #[default(constant(format::fraction_bits::<BITS, EXPONENT_BITS>()))]
    fraction_bits: Constant<Bits<32>>,
    #[default(constant(EXPONENT_BITS - 1))]
    guard_bits: Constant<Bits<32>>,
    #[default(constant(1 << (EXPONENT_BITS - 4)))]
    sticky_bit: Constant<Bits<BITS>>,
    #[default(constant(BITS - 1))]
    top_place: Constant<Bits<EXPONENT_BITS>>,
    #[default(constant(BITS / 2))]
    half_width: Constant<Bits<EXPONENT_BITS>>,
}

impl<const BITS: usize, const EXPONENT_BITS: usize> FloatAdder<BITS, EXPONENT_BITS> {
    const HALVINGS: u64 = BITS.ilog2() as u64;
    const BYTES: usize = BITS / 8;
}

impl<const BITS: usize, const EXPONENT_BITS: usize> Logic for FloatAdder<BITS, EXPONENT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, larger, smaller, distance, exponent, signs_differ, outlook);
        dff_setup!(self, clock, augend, addend, subtract, aligned_exponent, total, stopper);
        dff_setup!(self, clock, counted, zeros, normal, normal_exponent, rounded);
        clock!(self, clock, late_outlook, late_exponent);
        self.late_outlook.enable.next = self.enable.val();
        self.late_outlook.d.next = self.outlook.q.val();
        self.late_exponent.enable.next = self.enable.val();
        self.late_exponent.d.next = self.aligned_exponent.q.val();
        self.sum.next = self.rounded.q.val();

        if self.enable.val() {
            // 1: unpack, and order by magnitude. A subnormal has exponent 1 and no hidden bit.
            self.magnitudes[0].next = self.left.val() & !self.top.val();
            self.magnitudes[1].next = self.right.val() & !self.top.val();
            self.outlook.d.next.infinite = false;
            self.outlook.d.next.nan = false;
            for n in 0..2 {
                self.exponents[n].next = self.magnitudes[n]
                    .val()
                    .get_bits::<EXPONENT_BITS>(self.fraction_bits.val().index());
                self.significands[n].next =
                    (self.magnitudes[n].val() & self.fraction.val()) << self.guard_bits.val();
                if self.exponents[n].val().all() {
                    self.outlook.d.next.infinite = true;
                    if self.significands[n].val().any() {
                        self.outlook.d.next.nan = true;
                    }
                }
                if self.exponents[n].val().any() {
                    self.significands[n].next = self.significands[n].val() | (self.top.val() >> 1);
                } else {
                    self.exponents[n].next = self.exponents[n].val() | 1;
                }
            }
            if self.magnitudes[0].val() < self.magnitudes[1].val() {
                self.larger.d.next = self.significands[1].val();
                self.smaller.d.next = self.significands[0].val();
                self.distance.d.next = self.exponents[1].val() - self.exponents[0].val();
                self.exponent.d.next = self.exponents[1].val();
                self.outlook.d.next.negative = (self.right.val() & self.top.val()).any();
            } else {
                self.larger.d.next = self.significands[0].val();
                self.smaller.d.next = self.significands[1].val();
                self.distance.d.next = self.exponents[0].val() - self.exponents[1].val();
                self.exponent.d.next = self.exponents[0].val();
                self.outlook.d.next.negative = (self.left.val() & self.top.val()).any();
            }
            self.signs_differ.d.next =
                ((self.left.val() ^ self.right.val()) & self.top.val()).any();
            if (self.left.val() ^ self.right.val()) == self.top.val() {
                // Opposites give +0, or a NaN if they are infinite.
                self.outlook.d.next.negative = false;
                self.outlook.d.next.nan = self.exponents[0].val().all();
            }

            // 2: align the smaller with the larger, by halving.
            self.aligned.next = self.smaller.q.val();
            self.sticky.next = false;
            for step in 0..Self::HALVINGS {
                if (self.distance.q.val() & (self.half_width.val() >> step)).any() {
                    self.sticky.next = self.sticky.val()
                        || (self.aligned.val()
                            & !(self.ones.val() << (self.half_width.val() >> step)))
                            .any();
                    self.aligned.next = self.aligned.val() >> (self.half_width.val() >> step);
                }
            }
            // From that far away the smaller cannot even change the rounding.
            if self.distance.q.val() >= (self.half_width.val() << 1) {
                self.aligned.next = 0.into();
            }
            if self.sticky.val() || (self.aligned.val() & (self.sticky_bit.val() - 1)).any() {
                self.aligned.next = self.aligned.val() | self.sticky_bit.val();
            }
            self.augend.d.next = self.larger.q.val();
            self.addend.d.next = self.aligned.val() & !(self.sticky_bit.val() - 1);
            self.subtract.d.next = self.signs_differ.q.val();
            self.aligned_exponent.d.next = self.exponent.q.val();

            // 3: add or subtract.
            self.operand.next = self.addend.q.val();
            if self.subtract.q.val() {
                self.operand.next = !self.addend.q.val();
            }
            self.total.d.next = (self.augend.q.val() + self.operand.val() + self.subtract.q.val())
                & !(self.sticky_bit.val() - 1);
            self.stopper.d.next = self.top.val() >> self.aligned_exponent.q.val();

            // 4: count leading zeros: find the highest byte that is not zero, and its highest bit.
            self.probe.next = self.total.q.val() | self.stopper.q.val();
            self.top_byte.next = self.probe.val().get_bits::<8>(0);
            self.byte_place.next = 0.into();
            for n in 1..Self::BYTES {
                if self.probe.val().get_bits::<8>(8 * n).any() {
                    self.top_byte.next = self.probe.val().get_bits::<8>(8 * n);
                    self.byte_place.next = n.to_bits();
                }
            }
            self.bit_place.next = 0.into();
            for n in 1..8 {
                if self.top_byte.val().get_bit(n) {
                    self.bit_place.next = n.to_bits();
                }
            }
            self.counted.d.next = self.total.q.val();
            self.zeros.d.next =
                ((self.byte_place.val() << 3) | self.bit_place.val()) ^ self.top_place.val();

            // 5: bring the leading one to the top. If it stops short, the sum is subnormal.
            self.normal.d.next = self.counted.q.val() << self.zeros.q.val();
            self.normal_exponent.d.next = self.late_exponent.q.val() + 1 - self.zeros.q.val();

            // 6: pack, then round, so that a carry out of the fraction raises the exponent.
            self.magnitude.next =
                (self.normal.q.val() >> (self.guard_bits.val() + 1)) & self.fraction.val();
            self.round_up.next = self.normal.q.val().get_bit(self.guard_bits.val().index())
                && (self.magnitude.val().get_bit(0)
                    || (self.normal.q.val() & !(self.ones.val() << self.guard_bits.val())).any());
            if (self.normal.q.val() & self.top.val()).any() {
                self.magnitude.next = self.magnitude.val()
                    | (bit_cast::<BITS, EXPONENT_BITS>(self.normal_exponent.q.val())
                        << self.fraction_bits.val());
            }
            self.magnitude.next = self.magnitude.val() + self.round_up.val();
            if self.late_outlook.q.val().infinite || self.normal_exponent.q.val().all() {
                self.magnitude.next = self.infinity.val();
            }
            if self.late_outlook.q.val().nan {
                self.rounded.d.next = self.nan.val();
            } else if self.late_outlook.q.val().negative {
                self.rounded.d.next = self.magnitude.val() | self.top.val();
            } else {
                self.rounded.d.next = self.magnitude.val() & !self.top.val();
            }
        }
    }
}
