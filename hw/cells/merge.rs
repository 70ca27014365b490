use super::{Sink, Source, Turns, each};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Joins `N` streams into one, in turn, at full rate.
#[derive(LogicBlock, SmartDefault)]
pub struct Merge<T: Synth, const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Each is `ready` only while it is `valid`.
    #[default(each())]
    pub push: [Sink<T>; N],
    pub pop: Source<T>,
    turns: Turns<N>,
    offered: Signal<Local, Bits<N>>,
}

impl<T: Synth, const N: usize> Logic for Merge<T, N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns);
        self.turns.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..N {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
        }
        self.turns.requests.next = self.offered.val();
        self.turns.serving.next = self.pop.ready.val();

        self.pop.valid.next = (self.offered.val() & self.turns.chosen.val()).any();
        self.pop.data.next = self.push[0].data.val();
        for i in 0..N {
            self.push[i].ready.next = self.turns.chosen.val().get_bit(i)
                && self.push[i].valid.val()
                && self.pop.ready.val();
        }
        for i in 1..N {
            if self.turns.chosen.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }
    }
}
