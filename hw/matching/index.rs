use super::hash::{Hash, Key};
use crate::cells::bundle;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// An entry's number, or none.
    struct Pointer<const I: usize> {
        entry: Bits<I>,
        valid: bool,
    }

    /// What the first entry of a list knows about the list.
    struct List<const I: usize> {
        key: Key,
        tail: Bits<I>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    /// Emptying the buckets after reset.
    Clear,
    /// Waiting for a bucket to be read.
    Bucket,
    /// Following the chain, or resting where it ended.
    Walk,
    /// Taking an entry out of its list.
    Unlink,
    /// Telling the chain that a list has a new head, or is gone.
    Repoint,
}

/// A hash table from keys to first-in, first-out lists of entries, numbered in `I` bits.
///
/// A list lives in the rows of its first entry, so the table needs no storage to be allocated and
/// cannot fill. Lists whose keys share a bucket form a chain, newest first. Give one command at a
/// time, while `settled`; `append` and `remove` act on the key of the `find` just before.
#[derive(LogicBlock, Default)]
pub struct Index<const I: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub find: Signal<In, Bit>,
    pub key: Signal<In, Key>,
    pub append: Signal<In, Bit>,
    pub remove: Signal<In, Bit>,
    /// What to append or remove.
    pub entry: Signal<In, Bits<I>>,
    pub settled: Signal<Out, Bit>,
    /// The key has a list, and `head` is its oldest entry.
    pub found: Signal<Out, Bit>,
    pub head: Signal<Out, Bits<I>>,

    buckets: RAM<Pointer<I>, I>,
    lists: RAM<List<I>, I>,
    chains: RAM<Pointer<I>, I>,
    /// Each entry's neighbours in its list. The ends are known from the list, not from these.
    younger: RAM<Bits<I>, I>,
    older: RAM<Bits<I>, I>,

    hash: Hash<I>,
    step: DFF<Step>,
    wanted: DFF<Key>,
    bucket: DFF<Bits<I>>,
    /// Places in the chain: its start, then the list last compared with its two neighbours.
    first: DFF<Pointer<I>>,
    previous: DFF<Pointer<I>>,
    current: DFF<Pointer<I>>,
    following: DFF<Pointer<I>>,
    /// Which quarters of its key are not those wanted. Block RAM leaves no time to compare more.
    differences: DFF<Bits<4>>,
    tail: DFF<Bits<I>>,
    leaving_head: DFF<Bit>,
    leaving_tail: DFF<Bit>,
    mismatch: Signal<Local, Key>,
    new_differences: Signal<Local, Bits<4>>,
    equal: Signal<Local, Bit>,
    resting: Signal<Local, Bit>,
}

impl<const I: usize> Logic for Index<I> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, wanted, bucket, first, previous, current, following);
        dff_setup!(self, clock, differences, tail, leaving_head, leaving_tail);
        self.buckets.read_clock.next = self.clock.val();
        self.buckets.write_clock.next = self.clock.val();
        self.lists.read_clock.next = self.clock.val();
        self.lists.write_clock.next = self.clock.val();
        self.chains.read_clock.next = self.clock.val();
        self.chains.write_clock.next = self.clock.val();
        self.younger.read_clock.next = self.clock.val();
        self.younger.write_clock.next = self.clock.val();
        self.older.read_clock.next = self.clock.val();
        self.older.write_clock.next = self.clock.val();

        self.equal.next = self.differences.q.val() == 0;
        self.resting.next = self.equal.val() || !self.following.q.val().valid;
        self.settled.next = (self.step.q.val() == Step::Walk) && self.resting.val();
        self.found.next = self.equal.val();
        self.head.next = self.current.q.val().entry;

        // Each link is followed straight from one RAM's output to the next address, before the
        // key is compared, so a chain costs one cycle per list.
        self.hash.key.next = self.key.val();
        self.buckets.read_address.next = self.hash.bucket.val();
        self.lists.read_address.next = self.chains.read_data.val().entry;
        self.chains.read_address.next = self.chains.read_data.val().entry;
        self.younger.read_address.next = self.entry.val();
        self.older.read_address.next = self.entry.val();

        // Unless a step says otherwise, the writes are set up to append `entry`.
        self.buckets.write_enable.next = false;
        self.buckets.write_address.next = self.bucket.q.val();
        self.buckets.write_data.next.entry = self.entry.val();
        self.buckets.write_data.next.valid = true;
        self.lists.write_enable.next = false;
        self.lists.write_address.next = self.current.q.val().entry;
        self.lists.write_data.next.key = self.wanted.q.val();
        self.lists.write_data.next.tail = self.entry.val();
        self.chains.write_enable.next = false;
        self.chains.write_address.next = self.entry.val();
        self.chains.write_data.next = self.first.q.val();
        self.younger.write_enable.next = false;
        self.younger.write_address.next = self.tail.q.val();
        self.younger.write_data.next = self.entry.val();
        self.older.write_enable.next = false;
        self.older.write_address.next = self.entry.val();
        self.older.write_data.next = self.tail.q.val();

        match self.step.q.val() {
            Step::Clear => {
                self.buckets.write_enable.next = true;
                self.buckets.write_data.next.valid = false;
                self.bucket.d.next = self.bucket.q.val() + 1;
                if self.bucket.q.val().all() {
                    self.step.d.next = Step::Walk;
                }
            }
            Step::Bucket => {
                self.lists.read_address.next = self.buckets.read_data.val().entry;
                self.chains.read_address.next = self.buckets.read_data.val().entry;
                self.first.d.next = self.buckets.read_data.val();
                self.following.d.next = self.buckets.read_data.val();
                self.current.d.next.valid = false;
                self.differences.d.next = 0b1111.into();
                self.step.d.next = Step::Walk;
            }
            Step::Walk => {
                if !self.resting.val() {
                    self.previous.d.next = self.current.q.val();
                    self.current.d.next = self.following.q.val();
                    self.following.d.next = self.chains.read_data.val();
                    self.tail.d.next = self.lists.read_data.val().tail;
                    self.mismatch.next = self.lists.read_data.val().key ^ self.wanted.q.val();
                    self.new_differences.next = 0.into();
                    for i in 0..4 {
                        self.new_differences.next = self
                            .new_differences
                            .val()
                            .replace_bit(i, self.mismatch.val().get_bits::<15>(15 * i).any());
                    }
                    self.differences.d.next = self.new_differences.val();
                }
                if self.find.val() {
                    self.wanted.d.next = self.key.val();
                    self.bucket.d.next = self.hash.bucket.val();
                    self.step.d.next = Step::Bucket;
                }
                if self.append.val() {
                    self.lists.write_enable.next = true;
                    if self.equal.val() {
                        self.younger.write_enable.next = true;
                        self.older.write_enable.next = true;
                    } else {
                        self.lists.write_address.next = self.entry.val();
                        self.chains.write_enable.next = true;
                        self.buckets.write_enable.next = true;
                    }
                }
                if self.remove.val() {
                    self.leaving_head.d.next = self.entry.val() == self.current.q.val().entry;
                    self.leaving_tail.d.next = self.entry.val() == self.tail.q.val();
                    self.step.d.next = Step::Unlink;
                }
            }
            Step::Unlink => {
                self.step.d.next = Step::Walk;
                if self.leaving_head.q.val() {
                    self.step.d.next = Step::Repoint;
                    if !self.leaving_tail.q.val() {
                        // The second entry takes over the list and its place in the chain.
                        self.lists.write_enable.next = true;
                        self.lists.write_address.next = self.younger.read_data.val();
                        self.lists.write_data.next.tail = self.tail.q.val();
                        self.chains.write_enable.next = true;
                        self.chains.write_address.next = self.younger.read_data.val();
                        self.chains.write_data.next = self.following.q.val();
                        self.following.d.next.entry = self.younger.read_data.val();
                        self.following.d.next.valid = true;
                    }
                } else if self.leaving_tail.q.val() {
                    self.lists.write_enable.next = true;
                    self.lists.write_data.next.tail = self.older.read_data.val();
                } else {
                    self.younger.write_enable.next = true;
                    self.younger.write_address.next = self.older.read_data.val();
                    self.younger.write_data.next = self.younger.read_data.val();
                    self.older.write_enable.next = true;
                    self.older.write_address.next = self.younger.read_data.val();
                    self.older.write_data.next = self.older.read_data.val();
                }
            }
            Step::Repoint => {
                self.chains.write_enable.next = self.previous.q.val().valid;
                self.chains.write_address.next = self.previous.q.val().entry;
                self.chains.write_data.next = self.following.q.val();
                self.buckets.write_enable.next = !self.previous.q.val().valid;
                self.buckets.write_data.next = self.following.q.val();
                self.step.d.next = Step::Walk;
            }
            _ => self.step.d.next = Step::Walk,
        }

        if self.reset.val() {
            self.step.d.next = Step::Clear;
            self.bucket.d.next = 0.into();
            self.following.d.next.valid = false;
        }
    }
}
