use super::format::{self, in_each};
use super::plan::Plan;
use crate::cells::constant;
use crate::records::Operation;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Sums of bytes, and the minimum or maximum of any small elements, for one word of 64 bits. It has
/// no registers, since its result goes through the word's `Lane` as a lone operand.
///
/// It works on the whole word at once. An element's top bit stops its carry, and holds the answer
/// to any question about it.
#[derive(LogicBlock, SmartDefault)]
pub struct SmallLane {
    pub plan: Signal<In, Plan>,
    pub left: Signal<In, Bits<64>>,
    pub right: Signal<In, Bits<64>>,
    /// It is `left`, unless the plan is for this block.
    pub result: Signal<Out, Bits<64>>,

    tops: Signal<Local, Bits<64>>,
    fractions: Signal<Local, Bits<64>>,
    nans: Signal<Local, Bits<64>>,
    tops_differ: Signal<Local, Bits<64>>,
    /// Where the right one wins, and where either is a NaN.
    masks: [Signal<Local, Bits<64>>; 2],
    #[default(constant(in_each::<8>(format::sign::<8>())))]
    byte_tops: Constant<Bits<64>>,
    #[default(constant(in_each::<16>(format::sign::<16>())))]
    float_tops: Constant<Bits<64>>,
    #[default(constant(in_each::<16>(format::fraction::<16, 5>())))]
    binary16_fractions: Constant<Bits<64>>,
    #[default(constant(in_each::<16>(format::fraction::<16, 8>())))]
    bfloat_fractions: Constant<Bits<64>>,
    #[default(constant(in_each::<16>(format::nan::<16, 5>())))]
    binary16_nans: Constant<Bits<64>>,
    #[default(constant(in_each::<16>(format::nan::<16, 8>())))]
    bfloat_nans: Constant<Bits<64>>,
}

impl Logic for SmallLane {
    #[hdl_gen]
    fn update(&mut self) {
        self.tops.next = self.byte_tops.val();
        if self.plan.val().float {
            self.tops.next = self.float_tops.val();
        }
        self.fractions.next = self.binary16_fractions.val();
        self.nans.next = self.binary16_nans.val();
        if self.plan.val().bfloat {
            self.fractions.next = self.bfloat_fractions.val();
            self.nans.next = self.bfloat_nans.val();
        }
        self.tops_differ.next = (self.left.val() ^ self.right.val()) & self.tops.val();

        self.masks[0].next = 0.into();
        self.masks[1].next = 0.into();
        self.result.next = self.left.val();
        if self.plan.val().in_small_lane && (self.plan.val().operation == Operation::Sum) {
            self.result.next = ((self.left.val() & !self.tops.val())
                + (self.right.val() & !self.tops.val()))
                ^ self.tops_differ.val();
        } else if self.plan.val().in_small_lane {
            // Where the right one is the lesser. In a tie either will do.
            self.masks[0].next =
                (self.left.val() | self.tops.val()) - (self.right.val() & !self.tops.val());
            if self.plan.val().float {
                self.masks[0].next = self.masks[0].val() ^ self.left.val();
            }
            self.masks[0].next = self.masks[0].val() & !self.tops_differ.val();
            if self.plan.val().has_sign {
                self.masks[0].next =
                    self.masks[0].val() | (self.tops_differ.val() & self.right.val());
            } else {
                self.masks[0].next =
                    self.masks[0].val() | (self.tops_differ.val() & self.left.val());
            }
            if self.plan.val().highest {
                self.masks[0].next = !self.masks[0].val();
            }
            // Only a magnitude above infinity's carries this far.
            if self.plan.val().float {
                self.masks[1].next = ((self.left.val() & !self.tops.val()) + self.fractions.val())
                    | ((self.right.val() & !self.tops.val()) + self.fractions.val());
            }

            // Each answer spreads from the top bit over its element.
            for n in 0..2 {
                self.masks[n].next = self.masks[n].val() & self.tops.val();
                if self.plan.val().float {
                    self.masks[n].next = self.masks[n].val() | (self.masks[n].val() >> 8);
                }
                self.masks[n].next = self.masks[n].val() | (self.masks[n].val() >> 4);
                self.masks[n].next = self.masks[n].val() | (self.masks[n].val() >> 2);
                self.masks[n].next = self.masks[n].val() | (self.masks[n].val() >> 1);
            }
            self.result.next = (((self.left.val() & !self.masks[0].val())
                | (self.right.val() & self.masks[0].val()))
                & !self.masks[1].val())
                | (self.nans.val() & self.masks[1].val());
        }
    }
}
