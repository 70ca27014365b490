use super::Number;
use rust_hdl_core::prelude::*;

/// Picks the oldest of up to four receives, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Oldest {
    pub candidates: Signal<In, Bits<4>>,
    pub numbers: [Signal<In, Number>; 4],
    /// One of the candidates, or zero if there is none.
    pub winner: Signal<Out, Bits<4>>,
    unbeaten: Signal<Local, Bits<4>>,
}

impl Logic for Oldest {
    #[hdl_gen]
    fn update(&mut self) {
        // All six pairs meet at once, which is quicker than a knock-out.
        self.unbeaten.next = self.candidates.val();
        for i in 0..4 {
            for j in 0..4 {
                if (i < j) && self.candidates.val().get_bit(i) && self.candidates.val().get_bit(j) {
                    if self.numbers[i].val() < self.numbers[j].val() {
                        self.unbeaten.next = self.unbeaten.val().replace_bit(j, false);
                    } else {
                        self.unbeaten.next = self.unbeaten.val().replace_bit(i, false);
                    }
                }
            }
        }
        self.winner.next = self.unbeaten.val();
    }
}
