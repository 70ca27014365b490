use super::pool::Pool;
use super::share::{Ends, Level, Share};
use super::{Holdings, Limits, Number};
use crate::cells::{ContextRegister, bundle, constant};
use crate::records::Context;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// Of one context's receives.
    struct Numbering {
        counter: Number,
        floor: Number,
        numbers_out: bool,
    }
}

/// Gives out the 2^`SLOT_BITS` slots of each queue, and knows the order in which each context
/// filled them.
///
/// An entry's number has `ENTRY_BITS` = `SLOT_BITS + 1` bits: its slot, above a bit that is set if
/// it is unexpected. The outputs are right from the second cycle after an entry comes or goes,
/// `oldest` and `vacant` from the third.
#[derive(LogicBlock, SmartDefault)]
pub struct Ages<const SLOT_BITS: usize, const ENTRY_BITS: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    /// All else is about the `wanted` of the cycle before, which may change as an entry comes or goes.
    pub wanted: Signal<In, Context>,
    pub owner: Signal<Out, Context>,
    pub numbers_out: Signal<Out, Bit>,
    /// Of the `owner` of the cycle before, so that they show its last change.
    pub holdings: Signal<Out, Holdings>,
    /// The queue that the next five are about.
    pub unexpected: Signal<In, Bit>,
    pub full: Signal<Out, Bit>,
    pub empty: Signal<Out, Bit>,
    pub oldest: Signal<Out, Bits<ENTRY_BITS>>,
    pub vacant: Signal<Out, Bits<ENTRY_BITS>>,
    /// Keeps those two as they are.
    pub hold: Signal<In, Bit>,
    /// `vacant` is filled.
    pub enter: Signal<In, Bit>,
    /// What a receive that enters is numbered.
    pub number: Signal<Out, Number>,
    /// Makes `trusted` the next number, and so higher than that of every receive now here.
    pub doubt: Signal<In, Bit>,
    pub trusted: Signal<Out, Number>,
    pub leave: Signal<In, Bit>,
    pub leaving: Signal<In, Bits<ENTRY_BITS>>,

    pools: [Pool<SLOT_BITS>; 2],
    shares: [Share<ENTRY_BITS, CONTEXT_BITS>; 2],
    /// The lists of the shares. Their ends are known from those, not from these.
    younger: RAM<Bits<ENTRY_BITS>, ENTRY_BITS>,
    older: RAM<Bits<ENTRY_BITS>, ENTRY_BITS>,
    next_entry: DFF<Bits<ENTRY_BITS>>,
    first_entry: DFF<Bits<ENTRY_BITS>>,
    numbering: ContextRegister<Numbering, CONTEXT_BITS>,
    last_owner: DFF<Context>,
    last_numbers_out: DFF<Bit>,
    /// What happened to the entry `moved` in the cycle before.
    entered: DFF<Bit>,
    was_empty: DFF<Bit>,
    left: DFF<Bit>,
    moved: DFF<Bits<ENTRY_BITS>>,

    slot: Signal<Local, Bits<SLOT_BITS>>,
    new_entry: Signal<Local, Bits<ENTRY_BITS>>,
    has_none: Signal<Local, Bit>,
    /// Of the list of `moved`, and of the queue that `unexpected` names.
    ends: Signal<Local, Ends<ENTRY_BITS>>,
    either: Signal<Local, Ends<ENTRY_BITS>>,
    next_ends: Signal<Local, Ends<ENTRY_BITS>>,
    receives: Signal<Local, Level>,
    messages: Signal<Local, Level>,
    #[default(constant(1 << SLOT_BITS))]
    slots: Constant<Bits<16>>,
}

impl<const SLOT_BITS: usize, const ENTRY_BITS: usize, const CONTEXT_BITS: usize> Logic
    for Ages<SLOT_BITS, ENTRY_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_entry, first_entry, entered, was_empty, left, moved);
        dff_setup!(self, clock, last_owner, last_numbers_out);
        clock!(self, clock, numbering);
        self.numbering.reset.next = self.reset.val();
        self.numbering.wanted.next = self.wanted.val();
        self.numbering.d.next = self.numbering.q.val();
        self.receives.next = self.shares[0].last_level.val();
        self.messages.next = self.shares[1].last_level.val();
        self.owner.next = self.numbering.owner.val();
        self.last_owner.d.next = self.numbering.owner.val();
        self.holdings.next.owner = self.last_owner.q.val();
        self.holdings.next.posted = self.receives.val().length;
        self.holdings.next.posted_peak = self.receives.val().peak;
        self.holdings.next.unexpected = self.messages.val().length;
        self.holdings.next.unexpected_peak = self.messages.val().peak;
        self.holdings.next.card_posted_peak = self.pools[0].peak.val();
        self.holdings.next.card_unexpected_peak = self.pools[1].peak.val();
        self.holdings.next.numbers_out =
            self.last_numbers_out.q.val() && (self.receives.val().length != 0);
        self.numbers_out.next = self.numbering.q.val().numbers_out;
        self.number.next = self.numbering.q.val().counter;

        self.full.next = self.pools[0].full.val() || self.shares[0].full.val();
        self.has_none.next = self.shares[0].length.val() == 0;
        self.either.next = self.shares[0].ends.val();
        self.slot.next = self.pools[0].vacant.val();
        if self.unexpected.val() {
            self.full.next = self.pools[1].full.val() || self.shares[1].full.val();
            self.has_none.next = self.shares[1].length.val() == 0;
            self.either.next = self.shares[1].ends.val();
            self.slot.next = self.pools[1].vacant.val();
        }
        self.new_entry.next = bit_cast::<ENTRY_BITS, SLOT_BITS>(self.slot.val()) << 1;
        self.new_entry.next = self.new_entry.val().replace_bit(0, self.unexpected.val());
        if !self.hold.val() {
            self.next_entry.d.next = self.new_entry.val();
            self.first_entry.d.next = self.either.val().head;
        }
        self.oldest.next = self.first_entry.q.val();
        self.vacant.next = self.next_entry.q.val();
        self.empty.next = self.has_none.val();

        self.entered.d.next = self.enter.val();
        self.was_empty.d.next = self.has_none.val();
        self.left.d.next = self.leave.val();
        if self.enter.val() {
            self.moved.d.next = self.next_entry.q.val();
        } else if self.leave.val() {
            self.moved.d.next = self.leaving.val();
        }

        self.ends.next = self.shares[0].ends.val();
        if self.moved.q.val().get_bit(0) {
            self.ends.next = self.shares[1].ends.val();
        }
        self.younger.read_clock.next = self.clock.val();
        self.younger.write_clock.next = self.clock.val();
        self.older.read_clock.next = self.clock.val();
        self.older.write_clock.next = self.clock.val();
        self.younger.read_address.next = self.leaving.val();
        self.older.read_address.next = self.leaving.val();
        if self.entered.q.val() {
            self.younger.write_enable.next = !self.was_empty.q.val();
            self.younger.write_address.next = self.ends.val().tail;
            self.younger.write_data.next = self.moved.q.val();
            self.older.write_enable.next = true;
            self.older.write_address.next = self.moved.q.val();
            self.older.write_data.next = self.ends.val().tail;
        } else {
            self.younger.write_enable.next =
                self.left.q.val() && (self.moved.q.val() != self.ends.val().head);
            self.younger.write_address.next = self.older.read_data.val();
            self.younger.write_data.next = self.younger.read_data.val();
            self.older.write_enable.next =
                self.left.q.val() && (self.moved.q.val() != self.ends.val().tail);
            self.older.write_address.next = self.younger.read_data.val();
            self.older.write_data.next = self.older.read_data.val();
        }

        for i in 0..2 {
            self.pools[i].clock.next = self.clock.val();
            self.pools[i].reset.next = self.reset.val();
            self.pools[i].limit.next = self.slots.val();
            self.pools[i].take.next = self.enter.val() && (self.unexpected.val() == (i == 1));
            self.pools[i].release_slot.next =
                self.leave.val() && (self.leaving.val().get_bit(0) == (i == 1));
            self.pools[i].released.next = self.leaving.val().get_bits::<SLOT_BITS>(1);

            self.shares[i].clock.next = self.clock.val();
            self.shares[i].reset.next = self.reset.val();
            self.shares[i].limits.next = self.limits.val();
            self.shares[i].wanted.next = self.wanted.val();
            self.shares[i].grows.next = self.pools[i].take.val();
            self.shares[i].shrinks.next = self.pools[i].release_slot.val();
            self.shares[i].all_empty.next = self.pools[i].length.val() == 0;
            self.next_ends.next = self.shares[i].ends.val();
            if self.entered.q.val() && (self.moved.q.val().get_bit(0) == (i == 1)) {
                self.next_ends.next.tail = self.moved.q.val();
                if self.was_empty.q.val() {
                    self.next_ends.next.head = self.moved.q.val();
                }
            }
            if self.left.q.val() && (self.moved.q.val().get_bit(0) == (i == 1)) {
                if self.moved.q.val() == self.ends.val().head {
                    self.next_ends.next.head = self.younger.read_data.val();
                }
                if self.moved.q.val() == self.ends.val().tail {
                    self.next_ends.next.tail = self.older.read_data.val();
                }
            }
            self.shares[i].next_ends.next = self.next_ends.val();
        }

        // Numbers start again whenever no receive has one, so they never wrap past a live one.
        self.numbering.d.next.numbers_out = (self.numbering.q.val().counter
            >= self.limits.val().numbers)
            && (self.shares[0].length.val() != 0);
        self.last_numbers_out.d.next = self.numbering.d.val().numbers_out;
        if self.enter.val() && !self.unexpected.val() {
            self.numbering.d.next.counter = self.numbering.q.val().counter + 1;
        } else if self.shares[0].length.val() == 0 {
            self.numbering.d.next.counter = 0.into();
        }
        self.trusted.next = self.numbering.q.val().floor;
        if self.shares[0].length.val() == 0 {
            self.numbering.d.next.floor = 0.into();
        } else if self.doubt.val() {
            self.numbering.d.next.floor = self.numbering.q.val().counter;
        }
        if self.reset.val() {
            self.last_owner.d.next = 0.into();
            self.entered.d.next = false;
            self.left.d.next = false;
        }
    }
}
