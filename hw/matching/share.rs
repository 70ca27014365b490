use super::Limits;
use crate::cells::{ContextRegister, bundle};
use crate::records::Context;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// How many entries of a queue one context has, and the most that it has had.
    pub struct Level {
        length: Bits<16>,
        peak: Bits<16>,
    }

    /// Of the list that they form, in order of age.
    pub struct Ends<const ENTRY_BITS: usize> {
        head: Bits<ENTRY_BITS>,
        tail: Bits<ENTRY_BITS>,
    }
}

/// Each context's share of one queue: the entries that it is sure of, and any common ones.
#[derive(LogicBlock, Default)]
pub struct Share<const ENTRY_BITS: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    /// The rest is about the `wanted` of the cycle before.
    pub wanted: Signal<In, Context>,
    pub length: Signal<Out, Bits<16>>,
    /// What the cycle before has left, of the context of that cycle.
    pub last_level: Signal<Out, Level>,
    /// Right from the second cycle after a change.
    pub full: Signal<Out, Bit>,
    pub grows: Signal<In, Bit>,
    pub shrinks: Signal<In, Bit>,
    /// These two turn to a context a cycle after the rest, as they change a cycle after `length`.
    pub ends: Signal<Out, Ends<ENTRY_BITS>>,
    pub next_ends: Signal<In, Ends<ENTRY_BITS>>,
    /// No context has an entry.
    pub all_empty: Signal<In, Bit>,
    own: ContextRegister<Level, CONTEXT_BITS>,
    own_ends: ContextRegister<Ends<ENTRY_BITS>, CONTEXT_BITS>,
    shown: DFF<Level>,
    common_used: DFF<Bits<16>>,
    /// The context has all that it is sure of, or more than that.
    at_limit: DFF<Bit>,
    over_limit: DFF<Bit>,
    no_room: DFF<Bit>,
}

impl<const ENTRY_BITS: usize, const CONTEXT_BITS: usize> Logic for Share<ENTRY_BITS, CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, common_used, at_limit, over_limit, no_room, shown);
        clock!(self, clock, own, own_ends);
        self.own.reset.next = self.reset.val();
        self.own.wanted.next = self.wanted.val();
        self.length.next = self.own.q.val().length;
        self.own.d.next = self.own.q.val();
        self.own_ends.reset.next = self.reset.val();
        self.own_ends.wanted.next = self.own.owner.val();
        self.own_ends.d.next = self.next_ends.val();
        self.ends.next = self.own_ends.q.val();

        self.at_limit.d.next = self.own.q.val().length >= self.limits.val().entries;
        self.over_limit.d.next = self.own.q.val().length > self.limits.val().entries;
        self.no_room.d.next = (self.own.q.val().length >= self.limits.val().entries)
            && (self.common_used.q.val() >= self.limits.val().common);
        self.full.next = self.no_room.q.val();
        if self.grows.val() {
            self.own.d.next.length = self.own.q.val().length + 1;
            if self.own.q.val().length == self.own.q.val().peak {
                self.own.d.next.peak = self.own.q.val().length + 1;
            }
            if self.at_limit.q.val() {
                self.common_used.d.next = self.common_used.q.val() + 1;
            }
        } else if self.shrinks.val() {
            self.own.d.next.length = self.own.q.val().length - 1;
            if self.over_limit.q.val() && self.common_used.q.val().any() {
                self.common_used.d.next = self.common_used.q.val() - 1;
            }
        } else if self.all_empty.val() {
            // The count drifts if the limits change while entries are held.
            self.common_used.d.next = 0.into();
        }
        self.shown.d.next = self.own.d.val();
        self.last_level.next = self.shown.q.val();
        if self.reset.val() {
            self.shown.d.next = 0.into();
            self.common_used.d.next = 0.into();
        }
    }
}
