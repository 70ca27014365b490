use super::format;
use super::plan::Plan;
use crate::cells::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Verdict {
    /// Means nothing in a tie.
    pub right_wins: bool,
    pub tie: bool,
    /// The winner is a NaN.
    pub nan: bool,
}

/// Finds the winner of a minimum or maximum, in one cycle. A float has `EXPONENT_BITS` bits of
/// exponent.
#[derive(LogicBlock, SmartDefault)]
pub struct Comparator<const BITS: usize, const EXPONENT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub plan: Signal<In, Plan>,
    /// The operands are indices, of which the smaller wins, whatever the plan.
    pub indices: Signal<In, Bit>,
    pub left: Signal<In, Bits<BITS>>,
    pub right: Signal<In, Bits<BITS>>,
    /// How they compare as unsigned integers. That is dear, so wide and narrow elements share it.
    pub right_is_below: Signal<In, Bit>,
    pub equal: Signal<In, Bit>,
    pub verdict: Signal<Out, Verdict>,
    found: DFF<Verdict>,
    operands: [Signal<Local, Bits<BITS>>; 2],
    negatives: [Signal<Local, Bit>; 2],
    nans: [Signal<Local, Bit>; 2],
    is_float: Signal<Local, Bit>,
    /// Their true order is the opposite of the unsigned one.
    reversed: Signal<Local, Bit>,
    #[default(constant(format::sign::<BITS>()))]
    sign: Constant<Bits<BITS>>,
    #[default(constant(format::fraction::<BITS, EXPONENT_BITS>()))]
    fraction: Constant<Bits<BITS>>,
    #[default(constant(format::infinity::<BITS, EXPONENT_BITS>()))]
    infinity: Constant<Bits<BITS>>,
}

impl<const BITS: usize, const EXPONENT_BITS: usize> Logic for Comparator<BITS, EXPONENT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, found);
        self.verdict.next = self.found.q.val();
        if self.plan.val().picks {
            self.is_float.next = self.plan.val().float && !self.indices.val();
            self.operands[0].next = self.left.val();
            self.operands[1].next = self.right.val();
            for n in 0..2 {
                self.nans[n].next = self.is_float.val()
                    && ((self.operands[n].val() & self.infinity.val()) == self.infinity.val())
                    && (self.operands[n].val() & self.fraction.val()).any();
                self.negatives[n].next = (self.plan.val().has_sign || self.indices.val())
                    && (self.operands[n].val() & self.sign.val()).any();
            }
            self.reversed.next = (self.negatives[0].val() ^ self.negatives[1].val())
                || (self.is_float.val() && self.negatives[0].val());

            self.found.d.next.nan = self.nans[0].val() || self.nans[1].val();
            if self.nans[0].val() || self.nans[1].val() {
                self.found.d.next.right_wins = self.nans[1].val();
                self.found.d.next.tie = self.nans[0].val() && self.nans[1].val();
            } else {
                self.found.d.next.right_wins = self.right_is_below.val()
                    ^ self.reversed.val()
                    ^ (self.plan.val().highest && !self.indices.val());
                self.found.d.next.tie = self.equal.val();
            }
        }
    }
}
