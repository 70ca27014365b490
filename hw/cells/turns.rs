use super::Arbiter;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Serves `N` requests in turn, choosing a cycle ahead so that no path runs through the arbiter.
///
/// The choice stays with the last one served, and any other waits one cycle for it.
#[derive(LogicBlock, Default)]
pub struct Turns<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub requests: Signal<In, Bits<N>>,
    /// Exactly one, which may not be asking.
    pub chosen: Signal<Out, Bits<N>>,
    /// Its request, if it has one, is served in this cycle.
    pub serving: Signal<In, Bit>,
    arbiter: Arbiter<N>,
    choice: DFF<Bits<N>>,
    moving_on: Signal<Local, Bit>,
}

impl<const N: usize> Logic for Turns<N> {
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
