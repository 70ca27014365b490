use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Picks one of `N` requests, in turn, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Arbiter<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub requests: Signal<In, Bits<N>>,
    /// One of the requests, or zero if there is none.
    pub grant: Signal<Out, Bits<N>>,
    /// The grant was used, so the turn passes on.
    pub taken: Signal<In, Bit>,
    /// Those above the last winner.
    preferred: DFF<Bits<N>>,
    candidates: Signal<Local, Bits<N>>,
    below_lowest: Signal<Local, Bits<N>>,
}

impl<const N: usize> Logic for Arbiter<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, preferred);
        self.candidates.next = self.requests.val() & self.preferred.q.val();
        if !self.candidates.val().any() {
            self.candidates.next = self.requests.val();
        }
        self.below_lowest.next = self.candidates.val() - 1;
        self.grant.next = self.candidates.val() & !self.below_lowest.val();
        if self.taken.val() && self.requests.val().any() {
            self.preferred.d.next = !(self.candidates.val() ^ self.below_lowest.val());
        }
        if self.reset.val() {
            self.preferred.d.next = 0.into();
        }
    }
}
