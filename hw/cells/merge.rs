use super::{RoundRobin, Sink, Source, each};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Joins `INPUTS` streams into one, in turn, at full rate.
#[derive(LogicBlock, SmartDefault)]
pub struct Merge<T: Synth, const INPUTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Each is `ready` only while it is `valid`.
    #[default(each())]
    pub push: [Sink<T>; INPUTS],
    pub pop: Source<T>,
    round_robin: RoundRobin<INPUTS>,
    offered: Signal<Local, Bits<INPUTS>>,
}

impl<T: Synth, const INPUTS: usize> Logic for Merge<T, INPUTS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..INPUTS {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
        }
        self.round_robin.requests.next = self.offered.val();
        self.round_robin.serving.next = self.pop.ready.val();

        self.pop.valid.next = (self.offered.val() & self.round_robin.chosen.val()).any();
        self.pop.data.next = self.push[0].data.val();
        for i in 0..INPUTS {
            self.push[i].ready.next = self.round_robin.chosen.val().get_bit(i)
                && self.push[i].valid.val()
                && self.pop.ready.val();
        }
        for i in 1..INPUTS {
            if self.round_robin.chosen.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }
    }
}
