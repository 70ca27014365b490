use super::gauge::Gauge;
use crate::cells::ContextRegister;
use crate::host_port::Counts;
use crate::records::{Context, Length, MatchTrace, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Counts the entries of both queues, receives, and the four kinds of message that Brightwell and
/// Underwood tell apart in "An Analysis of NIC Resource Usage for Offloading MPI".
#[derive(LogicBlock, Default)]
pub struct Counters<const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub short_limit: Signal<In, Length>,
    pub trace_valid: Signal<In, Bit>,
    pub trace: Signal<In, MatchTrace>,
    pub counts: Signal<Out, Counts>,
    posted: Gauge<CONTEXT_BITS>,
    unexpected: Gauge<CONTEXT_BITS>,
    /// Receives, then expected short and long messages, then unexpected ones.
    totals: [ContextRegister<Bits<48>, CONTEXT_BITS>; 5],
    /// The total that goes up next.
    due: DFF<Bits<5>>,
    /// The search of the cycle before.
    searched: DFF<Bit>,
    role: DFF<Role>,
    hit: DFF<Bit>,
    long: DFF<Bit>,
    /// The matcher takes longer to turn to another context than a search takes to count.
    owner: Signal<Local, Context>,
    took: Signal<Local, Bit>,
    claimed: Signal<Local, Bit>,
    missed: Signal<Local, Bit>,
}

impl<const CONTEXT_BITS: usize> Logic for Counters<CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, due, searched, role, hit, long);
        clock!(self, clock, posted, unexpected);
        self.searched.d.next = self.trace_valid.val() && !self.reset.val();
        self.role.d.next = self.trace.val().role;
        self.hit.d.next = self.trace.val().hit;
        self.long.d.next = self.trace.val().length > self.short_limit.val();
        self.took.next = self.searched.q.val() && self.hit.q.val();
        self.missed.next = self.searched.q.val() && !self.hit.q.val();

        self.owner.next = self.totals[0].owner.val();
        self.counts.next.owner = self.owner.val();
        if self.trace_valid.val() {
            self.owner.next = self.trace.val().owner;
        }
        self.posted.wanted.next = self.owner.val();
        self.unexpected.wanted.next = self.owner.val();
        self.posted.reset.next = self.reset.val();
        self.posted.up.next = self.missed.val() && (self.role.q.val() == Role::Receive);
        self.posted.down.next = self.took.val()
            && ((self.role.q.val() == Role::Message) || (self.role.q.val() == Role::Cancel));
        self.unexpected.reset.next = self.reset.val();
        self.unexpected.up.next = self.missed.val() && (self.role.q.val() == Role::Message);
        self.claimed.next = self.took.val()
            && ((self.role.q.val() == Role::Claim) || (self.role.q.val() == Role::Retire));
        self.unexpected.down.next =
            self.claimed.val() || (self.took.val() && (self.role.q.val() == Role::Receive));

        if !self.searched.q.val() || self.reset.val() {
            self.due.d.next = 0.into();
        } else if (self.role.q.val() == Role::Receive) || self.claimed.val() {
            self.due.d.next = 0b00001.into();
        } else if self.role.q.val() != Role::Message {
            self.due.d.next = 0.into();
        } else if self.hit.q.val() && !self.long.q.val() {
            self.due.d.next = 0b00010.into();
        } else if self.hit.q.val() {
            self.due.d.next = 0b00100.into();
        } else if !self.long.q.val() {
            self.due.d.next = 0b01000.into();
        } else {
            self.due.d.next = 0b10000.into();
        }
        for i in 0..5 {
            self.totals[i].clock.next = self.clock.val();
            self.totals[i].d.next = self.totals[i].q.val();
            self.totals[i].reset.next = self.reset.val();
            self.totals[i].wanted.next = self.owner.val();
            if self.due.q.val().get_bit(i) {
                self.totals[i].d.next = self.totals[i].q.val() + 1;
            }
        }

        self.counts.next.posted_length = self.posted.length.val();
        self.counts.next.posted_peak = self.posted.peak.val();
        self.counts.next.unexpected_length = self.unexpected.length.val();
        self.counts.next.unexpected_peak = self.unexpected.peak.val();
        self.counts.next.receives = self.totals[0].q.val();
        self.counts.next.expected_short = self.totals[1].q.val();
        self.counts.next.expected_long = self.totals[2].q.val();
        self.counts.next.unexpected_short = self.totals[3].q.val();
        self.counts.next.unexpected_long = self.totals[4].q.val();
    }
}
