use super::{Arbiter, Sink, Source, each};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Joins `N` streams into one, in turn, within the cycle.
///
/// A stalled output may change its mind, so put a `Slice` between this and any pin.
#[derive(LogicBlock, SmartDefault)]
pub struct Merge<T: Synth + From<u64>, const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub push: [Sink<T>; N],
    pub pop: Source<T>,
    turns: Arbiter<N>,
    offered: Signal<Local, Bits<N>>,
}

impl<T: Synth + From<u64>, const N: usize> Logic for Merge<T, N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns);
        self.turns.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..N {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
        }
        self.turns.requests.next = self.offered.val();
        self.turns.taken.next = self.pop.ready.val();

        self.pop.valid.next = self.offered.val().any();
        self.pop.data.next = 0.into();
        for i in 0..N {
            self.push[i].ready.next = self.turns.grant.val().get_bit(i) && self.pop.ready.val();
            if self.turns.grant.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }
    }
}
