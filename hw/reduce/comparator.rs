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

/// Finds the winner of a minimum or maximum, in one cycle. A float has `E` bits of exponent.
#[derive(LogicBlock, SmartDefault)]
pub struct Comparator<const N: usize, const E: usize> {
    pub clock: Signal<In, Clock>,
    pub plan: Signal<In, Plan>,
    /// The operands are indices, of which the smaller wins, whatever the plan.
    pub indices: Signal<In, Bit>,
    pub left: Signal<In, Bits<N>>,
    pub right: Signal<In, Bits<N>>,
    pub verdict: Signal<Out, Verdict>,
    found: DFF<Verdict>,
    /// The operands, recoded so that they sort as unsigned integers.
    keys: [Signal<Local, Bits<N>>; 2],
    nans: [Signal<Local, Bit>; 2],
    #[default(constant(format::sign::<N>()))]
    sign: Constant<Bits<N>>,
    #[default(constant(format::fraction::<N, E>()))]
    fraction: Constant<Bits<N>>,
    #[default(constant(format::infinity::<N, E>()))]
    infinity: Constant<Bits<N>>,
}

impl<const N: usize, const E: usize> Logic for Comparator<N, E> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, found);
        self.verdict.next = self.found.q.val();
        if self.plan.val().picks {
            self.keys[0].next = self.left.val();
            self.keys[1].next = self.right.val();
            for n in 0..2 {
                self.nans[n].next = false;
                if self.plan.val().float && !self.indices.val() {
                    self.nans[n].next = ((self.keys[n].val() & self.infinity.val())
                        == self.infinity.val())
                        && (self.keys[n].val() & self.fraction.val()).any();
                    if (self.keys[n].val() & self.sign.val()).any() {
                        self.keys[n].next = self.keys[n].val() ^ !self.sign.val();
                    }
                }
                if self.plan.val().has_sign || self.indices.val() {
                    self.keys[n].next = self.keys[n].val() ^ self.sign.val();
                }
            }

            self.found.d.next.nan = self.nans[0].val() || self.nans[1].val();
            if self.nans[0].val() || self.nans[1].val() {
                self.found.d.next.right_wins = self.nans[1].val();
                self.found.d.next.tie = self.nans[0].val() && self.nans[1].val();
            } else {
                self.found.d.next.right_wins = (self.keys[1].val() < self.keys[0].val())
                    ^ (self.plan.val().highest && !self.indices.val());
                self.found.d.next.tie = self.keys[0].val() == self.keys[1].val();
            }
        }
    }
}
