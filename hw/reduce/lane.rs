use super::comparator::{Comparator, Verdict};
use super::delay::Delay;
use super::float_adder::ADDER_LATENCY;
use super::format;
use super::plan::Plan;
use crate::cells::constant;
use crate::records::Operation;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Everything but floating-point sums, for one word of 64 bits. It takes as long as a float adder.
#[derive(LogicBlock, SmartDefault)]
pub struct Lane {
    pub clock: Signal<In, Clock>,
    pub enable: Signal<In, Bit>,
    pub plan: Signal<In, Plan>,
    /// This is an odd word of its vector, so in a pair of 16 bytes it holds the index.
    pub odd: Signal<In, Bit>,
    pub left: Signal<In, Bits<64>>,
    pub right: Signal<In, Bits<64>>,
    /// On the whole words, one cycle after they came.
    pub verdict: Signal<Out, Verdict>,
    /// The same for the word before this one.
    pub verdict_before: Signal<In, Verdict>,
    pub result: Signal<Out, Bits<64>>,

    whole: Comparator<64, 11>,
    low: Comparator<32, 8>,
    high: Comparator<32, 8>,
    /// The result, or the left operand if one is still to be picked.
    computed: DFF<Bits<64>>,
    rival: DFF<Bits<64>>,
    planned: DFF<Plan>,
    is_index: DFF<Bit>,
    picked: DFF<Bits<64>>,
    wait_for_adders: Delay<Bits<64>, { ADDER_LATENCY - 2 }>,

    /// The bit whose carry must not cross to the upper element, if there is one.
    border: Signal<Local, Bits<64>>,
    for_low: Signal<Local, Verdict>,
    for_high: Signal<Local, Verdict>,
    low_half: Signal<Local, Bits<32>>,
    high_half: Signal<Local, Bits<32>>,
    #[default(constant(format::sign::<32>()))]
    top_of_low_half: Constant<Bits<64>>,
    #[default(constant(format::nan::<32, 8>()))]
    narrow_nan: Constant<Bits<32>>,
    #[default(constant(format::nan::<64, 11>()))]
    wide_nan: Constant<Bits<64>>,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, computed, rival, planned, is_index, picked);
        clock!(self, clock, whole, low, high, wait_for_adders);
        self.whole.plan.next = self.plan.val();
        self.whole.indices.next = false;
        self.whole.left.next = self.left.val();
        self.whole.right.next = self.right.val();
        self.low.plan.next = self.plan.val();
        self.low.indices.next = self.plan.val().wide;
        self.low.left.next = self.left.val().get_bits::<32>(0);
        self.low.right.next = self.right.val().get_bits::<32>(0);
        self.high.plan.next = self.plan.val();
        self.high.indices.next = self.plan.val().pairs;
        self.high.left.next = self.left.val().get_bits::<32>(32);
        self.high.right.next = self.right.val().get_bits::<32>(32);
        self.low.right_is_below.next = self.low.right.val() < self.low.left.val();
        self.low.equal.next = self.low.right.val() == self.low.left.val();
        self.high.right_is_below.next = self.high.right.val() < self.high.left.val();
        self.high.equal.next = self.high.right.val() == self.high.left.val();
        self.whole.right_is_below.next = self.high.right_is_below.val()
            || (self.high.equal.val() && self.low.right_is_below.val());
        self.whole.equal.next = self.high.equal.val() && self.low.equal.val();
        self.verdict.next = self.whole.verdict.val();
        self.wait_for_adders.enable.next = self.enable.val();
        self.wait_for_adders.d.next = self.picked.q.val();
        self.result.next = self.wait_for_adders.q.val();

        if self.enable.val() {
            // Stage 1: compute, while the comparators compare.
            self.planned.d.next = self.plan.val();
            self.is_index.d.next = self.plan.val().pairs && self.plan.val().wide && self.odd.val();
            self.rival.d.next = self.right.val();
            self.border.next = self.top_of_low_half.val();
            if self.plan.val().wide {
                self.border.next = 0.into();
            }
            if !self.plan.val().has_left {
                self.computed.d.next = self.right.val();
            } else if !self.plan.val().has_right || self.plan.val().picks {
                self.computed.d.next = self.left.val();
            } else {
                match self.plan.val().operation {
                    Operation::And => self.computed.d.next = self.left.val() & self.right.val(),
                    Operation::Or => self.computed.d.next = self.left.val() | self.right.val(),
                    Operation::Xor => self.computed.d.next = self.left.val() ^ self.right.val(),
                    _ => {
                        self.computed.d.next = ((self.left.val() & !self.border.val())
                            + (self.right.val() & !self.border.val()))
                            ^ ((self.left.val() ^ self.right.val()) & self.border.val());
                    }
                }
            }

            // Stage 2: pick each half. An index follows its value, unless the values tie.
            self.low_half.next = self.computed.q.val().get_bits::<32>(0);
            self.high_half.next = self.computed.q.val().get_bits::<32>(32);
            if self.planned.q.val().picks {
                self.for_low.next = self.low.verdict.val();
                self.for_high.next = self.high.verdict.val();
                if self.is_index.q.val() {
                    if !self.verdict_before.val().tie {
                        self.for_low.next.right_wins = self.verdict_before.val().right_wins;
                    }
                } else if self.planned.q.val().wide {
                    self.for_low.next.right_wins = self.whole.verdict.val().right_wins;
                    self.for_high.next.right_wins = self.whole.verdict.val().right_wins;
                } else if self.planned.q.val().pairs && !self.low.verdict.val().tie {
                    self.for_high.next.right_wins = self.low.verdict.val().right_wins;
                }
                if self.for_low.val().right_wins {
                    self.low_half.next = self.rival.q.val().get_bits::<32>(0);
                }
                if self.for_high.val().right_wins {
                    self.high_half.next = self.rival.q.val().get_bits::<32>(32);
                }

                if self.is_index.q.val() {
                    self.high_half.next = 0.into();
                } else if !self.planned.q.val().wide {
                    if self.for_low.val().nan {
                        self.low_half.next = self.narrow_nan.val();
                    }
                    if self.for_high.val().nan {
                        self.high_half.next = self.narrow_nan.val();
                    }
                } else if self.whole.verdict.val().nan {
                    self.low_half.next = self.wide_nan.val().get_bits::<32>(0);
                    self.high_half.next = self.wide_nan.val().get_bits::<32>(32);
                }
            }
            self.picked.d.next = (bit_cast::<64, 32>(self.high_half.val()) << 32)
                | bit_cast::<64, 32>(self.low_half.val());
        }
    }
}
