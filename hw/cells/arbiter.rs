use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Picks one of `INPUTS` requests, in turn, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Arbiter<const INPUTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub requests: Signal<In, Bits<INPUTS>>,
    /// One of the requests, or zero if there is none.
    pub grant: Signal<Out, Bits<INPUTS>>,
    /// The grant was used, so the turn passes on.
    pub taken: Signal<In, Bit>,
    /// Those above the last winner.
    preferred: DFF<Bits<INPUTS>>,
    candidates: Signal<Local, Bits<INPUTS>>,
    below_lowest: Signal<Local, Bits<INPUTS>>,
}

impl<const INPUTS: usize> Logic for Arbiter<INPUTS> {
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
