use super::{Number, Phase};
use crate::cells::{ForwardingRam, bundle};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// A node, with a receive's sequence number and `clear_of_receives`, so that a list tells its
    /// head's in one read.
    struct Link<const POINTER_BITS: usize> {
        node: Bits<POINTER_BITS>,
        number: Number,
        clear: bool,
    }
}

/// First-in, first-out lists of entries. Both are numbered in `ENTRY_BITS` bits.
///
/// A list is a ring, linked both ways, in which the list itself is one node. So its head and tail
/// are just its neighbours, and any entry leaves by the same two writes. A node has `POINTER_BITS`
/// = `ENTRY_BITS + 1` bits: its number, above a bit that is set for a list.
///
/// | phase | reads | writes for the job before |
/// |---|---|---|
/// | `First` | the list's neighbours | the neighbours of an entry that comes or goes |
/// | `Second` | | a new entry's own links |
/// | `Third` | the neighbours of the entry that may go | |
#[derive(LogicBlock, Default)]
pub struct Lists<const ENTRY_BITS: usize, const POINTER_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub phase: Signal<In, Phase>,
    pub advance: Signal<In, Bit>,
    /// With `advance`: the next job's list, if it has one.
    pub found: Signal<In, Bit>,
    pub list: Signal<In, Bits<ENTRY_BITS>>,
    /// From `Third` on: the list has entries, and its oldest.
    pub listed: Signal<Out, Bit>,
    pub head: Signal<Out, Bits<ENTRY_BITS>>,
    pub head_number: Signal<Out, Number>,
    pub head_clear: Signal<Out, Bit>,
    /// From `Third` on: the entry that may go.
    pub victim: Signal<In, Bits<ENTRY_BITS>>,
    /// In `Onward`: another entry follows the victim, and is to be `head` from now on.
    pub more: Signal<Out, Bit>,
    pub step: Signal<In, Bit>,
    /// Throughout `First`: `entry` enters its queue; it joins this list, or `vacant` if there is
    /// none; the victim leaves.
    pub entering: Signal<In, Bit>,
    pub append: Signal<In, Bit>,
    pub remove: Signal<In, Bit>,
    pub entry: Signal<In, Bits<ENTRY_BITS>>,
    pub number: Signal<In, Number>,
    pub clear: Signal<In, Bit>,
    pub vacant: Signal<In, Bits<ENTRY_BITS>>,
    /// The victim is all that is left in the list `its_list`.
    pub alone: Signal<Out, Bit>,
    pub its_list: Signal<Out, Bits<ENTRY_BITS>>,

    younger: ForwardingRam<Link<POINTER_BITS>, POINTER_BITS>,
    older: ForwardingRam<Bits<POINTER_BITS>, POINTER_BITS>,

    ring: DFF<Bits<POINTER_BITS>>,
    has_entries: DFF<Bit>,
    oldest: DFF<Link<POINTER_BITS>>,
    youngest: DFF<Bits<POINTER_BITS>>,
    /// The RAMs show the victim's neighbours. In `First` that is its first cycle.
    showing: DFF<Bit>,
    /// Those neighbours, kept. While `linking` they are those of the entry `entered` instead.
    following: DFF<Bits<POINTER_BITS>>,
    previous: DFF<Bits<POINTER_BITS>>,
    linking: DFF<Bit>,
    entered: DFF<Bits<POINTER_BITS>>,

    read_node: Signal<Local, Bits<POINTER_BITS>>,
    oldest_node: Signal<Local, Bits<POINTER_BITS>>,
    new_node: Signal<Local, Bits<POINTER_BITS>>,
    joined_ring: Signal<Local, Bits<POINTER_BITS>>,
    tail: Signal<Local, Bits<POINTER_BITS>>,
    asked: Signal<Local, Bits<POINTER_BITS>>,
    writing: Signal<Local, Bit>,
}

impl<const ENTRY_BITS: usize, const POINTER_BITS: usize> Logic for Lists<ENTRY_BITS, POINTER_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ring, has_entries, oldest, youngest, showing, following, previous);
        dff_setup!(self, clock, linking, entered);
        clock!(self, clock, younger, older);
        self.read_node.next = self.younger.read_data.val().node;
        self.oldest_node.next = self.oldest.q.val().node;
        self.listed.next = self.has_entries.q.val();
        self.head.next = self.oldest_node.val().get_bits::<ENTRY_BITS>(1);
        self.head_number.next = self.oldest.q.val().number;
        self.head_clear.next = self.oldest.q.val().clear;
        self.more.next = !self.following.q.val().get_bit(0);

        self.asked.next = bit_cast::<POINTER_BITS, ENTRY_BITS>(self.victim.val()) << 1;
        if self.phase.val() == Phase::First {
            self.asked.next = (bit_cast::<POINTER_BITS, ENTRY_BITS>(self.list.val()) << 1) | 1;
        }
        self.younger.read_address.next = self.asked.val();
        self.older.read_address.next = self.asked.val();
        if self.phase.val() == Phase::Second {
            // The job before may have emptied the list since the directory found it.
            self.has_entries.d.next = self.has_entries.q.val() && !self.read_node.val().get_bit(0);
            self.oldest.d.next = self.younger.read_data.val();
            self.youngest.d.next = self.older.read_data.val();
        } else if self.step.val() {
            self.oldest.d.next.node = self.following.q.val();
        }

        self.showing.d.next =
            (self.phase.val() != Phase::First) && (self.phase.val() != Phase::Second);
        self.alone.next = self.following.q.val().get_bit(0) && self.previous.q.val().get_bit(0);
        self.its_list.next = self.previous.q.val().get_bits::<ENTRY_BITS>(1);
        if self.showing.q.val() {
            self.following.d.next = self.read_node.val();
            self.previous.d.next = self.older.read_data.val();
            self.alone.next =
                self.read_node.val().get_bit(0) && self.older.read_data.val().get_bit(0);
            self.its_list.next = self.older.read_data.val().get_bits::<ENTRY_BITS>(1);
        }

        self.new_node.next = bit_cast::<POINTER_BITS, ENTRY_BITS>(self.entry.val()) << 1;
        self.joined_ring.next = self.ring.q.val();
        self.tail.next = self.youngest.q.val();
        if !self.has_entries.q.val() {
            self.joined_ring.next =
                (bit_cast::<POINTER_BITS, ENTRY_BITS>(self.vacant.val()) << 1) | 1;
            self.tail.next = self.joined_ring.val();
        }
        self.linking.d.next = self.advance.val() && self.entering.val();
        self.entered.d.next = self.new_node.val();
        if self.advance.val() {
            self.ring.d.next = (bit_cast::<POINTER_BITS, ENTRY_BITS>(self.list.val()) << 1) | 1;
            self.has_entries.d.next = self.found.val();
        }
        if self.append.val() {
            self.following.d.next = self.joined_ring.val();
            self.previous.d.next = self.tail.val();
        } else if self.entering.val() {
            // An entry of another class is linked to itself, so that removing it does no harm.
            self.following.d.next = self.new_node.val();
            self.previous.d.next = self.new_node.val();
        }

        self.writing.next = ((self.append.val() || self.remove.val()) && self.showing.q.val())
            || self.linking.q.val();
        self.younger.write_enable.next = self.writing.val();
        self.older.write_enable.next = self.writing.val();
        self.younger.write_address.next = self.older.read_data.val();
        self.younger.write_data.next = self.younger.read_data.val();
        self.older.write_address.next = self.read_node.val();
        self.older.write_data.next = self.older.read_data.val();
        if self.append.val() {
            self.younger.write_address.next = self.tail.val();
            self.younger.write_data.next.node = self.new_node.val();
            self.younger.write_data.next.number = self.number.val();
            self.younger.write_data.next.clear = self.clear.val();
            self.older.write_address.next = self.joined_ring.val();
            self.older.write_data.next = self.new_node.val();
        } else if self.linking.q.val() {
            self.younger.write_address.next = self.entered.q.val();
            self.younger.write_data.next.node = self.following.q.val();
            self.older.write_address.next = self.entered.q.val();
            self.older.write_data.next = self.previous.q.val();
        }
    }
}
