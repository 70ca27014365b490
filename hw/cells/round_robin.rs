use super::Arbiter;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Serves `INPUTS` requests in turn, choosing a cycle ahead so that no path runs through the
/// arbiter.
///
/// The choice stays with the last one served, and any other waits one cycle for it.
#[derive(LogicBlock, Default)]
pub struct RoundRobin<const INPUTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub requests: Signal<In, Bits<INPUTS>>,
    /// Exactly one, which may not be asking.
    pub chosen: Signal<Out, Bits<INPUTS>>,
    /// Its request, if it has one, is served in this cycle.
    pub serving: Signal<In, Bit>,
    arbiter: Arbiter<INPUTS>,
    choice: DFF<Bits<INPUTS>>,
    moving_on: Signal<Local, Bit>,
}

impl<const INPUTS: usize> Logic for RoundRobin<INPUTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, choice);
        clock!(self, clock, arbiter);
        self.chosen.next = self.choice.q.val();
        self.moving_on.next =
            self.serving.val() || !(self.requests.val() & self.choice.q.val()).any();
        self.arbiter.reset.next = self.reset.val();
        self.arbiter.requests.next = self.requests.val();
        self.arbiter.taken.next = self.moving_on.val();
        if self.reset.val() {
            self.choice.d.next = 1.into();
        } else if self.moving_on.val() && self.requests.val().any() {
            self.choice.d.next = self.arbiter.grant.val();
        }
    }
}
