use crate::records::{Length, MatchTrace};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Counts receives, and the four kinds of message that Brightwell and Underwood tell apart in
/// "An Analysis of NIC Resource Usage for Offloading MPI".
#[derive(LogicBlock, Default)]
pub struct Counters {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub short_limit: Signal<In, Length>,
    pub trace_valid: Signal<In, Bit>,
    pub trace: Signal<In, MatchTrace>,
    /// Receives, then expected short and long messages, then unexpected ones.
    pub totals: [Signal<Out, Bits<48>>; 5],
    counts: [DFF<Bits<48>>; 5],
    /// The count that goes up next.
    due: DFF<Bits<5>>,
    long: Signal<Local, Bit>,
}

impl Logic for Counters {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, due);
        self.long.next = self.trace.val().length > self.short_limit.val();
        if !self.trace_valid.val() || self.reset.val() {
            self.due.d.next = 0.into();
        } else if self.trace.val().posting {
            self.due.d.next = 0b00001.into();
        } else if self.trace.val().hit && !self.long.val() {
            self.due.d.next = 0b00010.into();
        } else if self.trace.val().hit {
            self.due.d.next = 0b00100.into();
        } else if !self.long.val() {
            self.due.d.next = 0b01000.into();
        } else {
            self.due.d.next = 0b10000.into();
        }
        for i in 0..5 {
            self.totals[i].next = self.counts[i].q.val();
            self.counts[i].clock.next = self.clock.val();
            self.counts[i].d.next = self.counts[i].q.val();
            if self.reset.val() {
                self.counts[i].d.next = 0.into();
            } else if self.due.q.val().get_bit(i) {
                self.counts[i].d.next = self.counts[i].q.val() + 1;
            }
        }
    }
}
