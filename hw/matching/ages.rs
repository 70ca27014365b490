use super::pool::Pool;
use super::{Holdings, Limits, Number};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Gives out the 2^`SLOT_BITS` slots of each queue, and knows the order in which they were filled.
///
/// An entry's number has `ENTRY_BITS` = `SLOT_BITS + 1` bits: its slot, above a bit that is set if
/// it is unexpected. The outputs are right from the second cycle after an entry comes or goes,
/// `oldest` and `vacant` from the third.
#[derive(LogicBlock, Default)]
pub struct Ages<const SLOT_BITS: usize, const ENTRY_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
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
    /// Each queue is one list. Its ends are known from `heads` and `tails`, not from these.
    younger: RAM<Bits<ENTRY_BITS>, ENTRY_BITS>,
    older: RAM<Bits<ENTRY_BITS>, ENTRY_BITS>,
    heads: [DFF<Bits<ENTRY_BITS>>; 2],
    tails: [DFF<Bits<ENTRY_BITS>>; 2],
    next_entry: DFF<Bits<ENTRY_BITS>>,
    first_entry: DFF<Bits<ENTRY_BITS>>,
    counter: DFF<Number>,
    floor: DFF<Number>,
    numbers_out: DFF<Bit>,
    /// What happened to the entry `moved` in the cycle before.
    entered: DFF<Bit>,
    was_empty: DFF<Bit>,
    left: DFF<Bit>,
    moved: DFF<Bits<ENTRY_BITS>>,

    slot: Signal<Local, Bits<SLOT_BITS>>,
    new_entry: Signal<Local, Bits<ENTRY_BITS>>,
    has_none: Signal<Local, Bit>,
    head: Signal<Local, Bits<ENTRY_BITS>>,
    tail: Signal<Local, Bits<ENTRY_BITS>>,
}

impl<const SLOT_BITS: usize, const ENTRY_BITS: usize> Logic for Ages<SLOT_BITS, ENTRY_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            next_entry,
            first_entry,
            counter,
            floor,
            numbers_out,
            entered,
            was_empty,
            left,
            moved
        );
        self.holdings.next.posted = self.pools[0].length.val();
        self.holdings.next.posted_peak = self.pools[0].peak.val();
        self.holdings.next.unexpected = self.pools[1].length.val();
        self.holdings.next.unexpected_peak = self.pools[1].peak.val();
        self.holdings.next.numbers_out = self.numbers_out.q.val();
        self.number.next = self.counter.q.val();

        self.full.next = self.pools[0].full.val();
        self.has_none.next = self.pools[0].length.val() == 0;
        self.slot.next = self.pools[0].vacant.val();
        if self.unexpected.val() {
            self.full.next = self.pools[1].full.val();
            self.has_none.next = self.pools[1].length.val() == 0;
            self.slot.next = self.pools[1].vacant.val();
        }
        self.new_entry.next = bit_cast::<ENTRY_BITS, SLOT_BITS>(self.slot.val()) << 1;
        self.new_entry.next = self.new_entry.val().replace_bit(0, self.unexpected.val());
        if !self.hold.val() {
            self.next_entry.d.next = self.new_entry.val();
            self.first_entry.d.next = self.heads[0].q.val();
            if self.unexpected.val() {
                self.first_entry.d.next = self.heads[1].q.val();
            }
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

        self.head.next = self.heads[0].q.val();
        self.tail.next = self.tails[0].q.val();
        if self.moved.q.val().get_bit(0) {
            self.head.next = self.heads[1].q.val();
            self.tail.next = self.tails[1].q.val();
        }
        self.younger.read_clock.next = self.clock.val();
        self.younger.write_clock.next = self.clock.val();
        self.older.read_clock.next = self.clock.val();
        self.older.write_clock.next = self.clock.val();
        self.younger.read_address.next = self.leaving.val();
        self.older.read_address.next = self.leaving.val();
        if self.entered.q.val() {
            self.younger.write_enable.next = !self.was_empty.q.val();
            self.younger.write_address.next = self.tail.val();
            self.younger.write_data.next = self.moved.q.val();
            self.older.write_enable.next = true;
            self.older.write_address.next = self.moved.q.val();
            self.older.write_data.next = self.tail.val();
        } else {
            self.younger.write_enable.next =
                self.left.q.val() && (self.moved.q.val() != self.head.val());
            self.younger.write_address.next = self.older.read_data.val();
            self.younger.write_data.next = self.younger.read_data.val();
            self.older.write_enable.next =
                self.left.q.val() && (self.moved.q.val() != self.tail.val());
            self.older.write_address.next = self.younger.read_data.val();
            self.older.write_data.next = self.older.read_data.val();
        }

        for i in 0..2 {
            self.pools[i].clock.next = self.clock.val();
            self.pools[i].reset.next = self.reset.val();
            self.pools[i].limit.next = self.limits.val().entries;
            self.pools[i].take.next = self.enter.val() && (self.unexpected.val() == (i == 1));
            self.pools[i].release_slot.next =
                self.leave.val() && (self.leaving.val().get_bit(0) == (i == 1));
            self.pools[i].released.next = self.leaving.val().get_bits::<SLOT_BITS>(1);

            self.heads[i].clock.next = self.clock.val();
            self.heads[i].d.next = self.heads[i].q.val();
            self.tails[i].clock.next = self.clock.val();
            self.tails[i].d.next = self.tails[i].q.val();
            if self.entered.q.val() && (self.moved.q.val().get_bit(0) == (i == 1)) {
                self.tails[i].d.next = self.moved.q.val();
                if self.was_empty.q.val() {
                    self.heads[i].d.next = self.moved.q.val();
                }
            }
            if self.left.q.val() && (self.moved.q.val().get_bit(0) == (i == 1)) {
                if self.moved.q.val() == self.head.val() {
                    self.heads[i].d.next = self.younger.read_data.val();
                }
                if self.moved.q.val() == self.tail.val() {
                    self.tails[i].d.next = self.older.read_data.val();
                }
            }
        }

        // Numbers start again whenever no receive has one, so they never wrap past a live one.
        self.numbers_out.d.next =
            (self.counter.q.val() >= self.limits.val().numbers) && self.pools[0].length.val().any();
        if self.enter.val() && !self.unexpected.val() {
            self.counter.d.next = self.counter.q.val() + 1;
        } else if self.pools[0].length.val() == 0 {
            self.counter.d.next = 0.into();
        }
        self.trusted.next = self.floor.q.val();
        if self.pools[0].length.val() == 0 {
            self.floor.d.next = 0.into();
        } else if self.doubt.val() {
            self.floor.d.next = self.counter.q.val();
        }
        if self.reset.val() {
            self.counter.d.next = 0.into();
            self.entered.d.next = false;
            self.left.d.next = false;
        }
    }
}
