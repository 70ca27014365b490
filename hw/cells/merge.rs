use super::{Arbiter, Sink, Source, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Joins `N` streams into one, in turn, at full rate.
///
/// The choice is made a cycle ahead, so no path runs through the arbiter from one stream to
/// another. It stays with the last stream served, and a value from any other waits one cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct Merge<T: Synth, const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Each is `ready` only while it is `valid`.
    #[default(each())]
    pub push: [Sink<T>; N],
    pub pop: Source<T>,
    turns: Arbiter<N>,
    chosen: DFF<Bits<N>>,
    offered: Signal<Local, Bits<N>>,
    moving_on: Signal<Local, Bit>,
}

impl<T: Synth, const N: usize> Logic for Merge<T, N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen);
        clock!(self, clock, turns);
        self.turns.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..N {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
        }
        self.turns.requests.next = self.offered.val();
        self.moving_on.next =
            self.pop.ready.val() || !(self.offered.val() & self.chosen.q.val()).any();
        self.turns.taken.next = self.moving_on.val();
        if self.reset.val() {
            self.chosen.d.next = 1.into();
        } else if self.moving_on.val() && self.offered.val().any() {
            self.chosen.d.next = self.turns.grant.val();
        }

        self.pop.valid.next = (self.offered.val() & self.chosen.q.val()).any();
        self.pop.data.next = self.push[0].data.val();
        for i in 0..N {
            self.push[i].ready.next =
                self.chosen.q.val().get_bit(i) && self.push[i].valid.val() && self.pop.ready.val();
        }
        for i in 1..N {
            if self.chosen.q.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }
    }
}
