use super::assembler::{Assembler, Size, Words};
use super::{Lanes, RingStatus, Store};
use crate::cells::{
    BeatSource, ContextRegister, FairQueues, Sink, Slice, Source, bundle, constant,
};
use crate::records::Context;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// A command of which every word has come.
    pub struct Whole {
        owner: Context,
        words: Words,
    }

    /// What is to leave the ring next.
    struct Turn {
        owner: Context,
        words: Words,
        paired: bool,
    }
}

/// Holds the host's stores, and gives each whole command as a packet: the record, then from a new
/// beat any payload. Where the payload starts in the record's beat, that beat comes twice. A pair
/// leaves as two packets.
///
/// The rings of all contexts make 2^`RING_ROW_BITS` beats, of `DATA_WORDS` = `DATA_BITS / 64` lanes.
/// They take turns, a command each.
#[derive(LogicBlock, SmartDefault)]
pub struct CommandRing<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) stores: Sink<Store<DATA_BITS, DATA_BYTES>>,
    pub commands: BeatSource<DATA_BITS>,
    pub command: Signal<Out, Whole>,
    pub status: Signal<Out, RingStatus>,
    pub malformed: Signal<Out, Bit>,
    pub malformed_owner: Signal<Out, Context>,
    pub working: Signal<Out, Bit>,
    lanes: Lanes<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>,
    assembler: Assembler<DATA_WORDS, CONTEXT_BITS>,
    /// Of whole commands. A size is through this queue later than its command is through `lanes`.
    sizes: FairQueues<Size, CONTEXT_BITS, RING_ROW_BITS>,
    size: Slice<Turn>,
    /// Lines finished with.
    lines: ContextRegister<Bits<16>, CONTEXT_BITS>,
    moved: DFF<Bit>,
    /// The context from whose ring `lanes` has a beat.
    fetched_for: DFF<Context>,
    /// Words of the current command that have been given.
    given: DFF<Words>,
    repeated: DFF<Bit>,

    offset: Signal<Local, Bits<16>>,
    write_word: Signal<Local, Words>,
    read_word: Signal<Local, Words>,
    row: Signal<Local, Bits<15>>,
    giving: Signal<Local, Bit>,
    again: Signal<Local, Bit>,
    last: Signal<Local, Bit>,
    given_next: Signal<Local, Words>,
    lines_next: Signal<Local, Bits<16>>,
    #[default(constant(DATA_BITS / 64))]
    beat_words: Constant<Bits<9>>,
    /// The bits of a word's place that pick its lane.
    #[default(constant(clog2(DATA_BITS / 64)))]
    lane_bits: Constant<Bits<2>>,
    /// A beat is longer than a record, so a payload starts in the record's own beat.
    #[default(constant((DATA_BITS > 256) as usize))]
    shares_beat: Constant<Bits<1>>,
    /// The words that come before a record's last beat.
    #[default(constant(4_usize.saturating_sub(DATA_BITS / 64)))]
    record_end: Constant<Bits<9>>,
    /// Where a pair's second record starts in its beat.
    #[default(constant(256 % DATA_BITS))]
    second_record: Constant<Bits<9>>,
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
> Logic for CommandRing<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, moved, fetched_for, given, repeated);
        clock!(self, clock, lanes, assembler, sizes, size, lines);
        self.size.reset.next = self.reset.val();
        self.assembler.reset.next = self.reset.val();
        self.sizes.reset.next = self.reset.val();
        self.lines.reset.next = self.reset.val();

        // Only a host that overruns its ring fills its queue, and no other's stores may wait for that.
        Source::<Size>::join(&mut self.assembler.sizes, &mut self.sizes.push);
        self.sizes.pusher.next = self.assembler.owner.val();
        self.assembler.sizes.ready.next = true;
        self.malformed.next = self.assembler.malformed.val()
            || (self.assembler.sizes.valid.val() && self.sizes.full.val());
        self.malformed_owner.next = self.assembler.owner.val();
        self.sizes.keep.next = false;
        self.size.push.valid.next = self.sizes.pop.valid.val();
        self.size.push.data.next.words = self.sizes.pop.data.val().words;
        self.size.push.data.next.paired = self.sizes.pop.data.val().paired;
        self.size.push.data.next.owner = self.sizes.owner.val();
        self.sizes.pop.ready.next = self.size.push.ready.val();
        self.working.next = self.sizes.working.val();

        self.command.next.words = self.size.pop.data.val().words;
        self.command.next.owner = self.lines.owner.val();
        self.fetched_for.d.next = self.lines.owner.val();
        self.giving.next = self.size.pop.valid.val()
            && (self.size.pop.data.val().owner == self.lines.owner.val())
            && (self.fetched_for.q.val() == self.lines.owner.val());
        // The owner stays for a cycle after its command, so that `status` shows the new head.
        self.lines.wanted.next = self.sizes.owner.val();
        if self.size.pop.valid.val() {
            self.lines.wanted.next = self.size.pop.data.val().owner;
        }
        self.status.next.owner = self.lines.owner.val();
        self.status.next.head = self.lines.q.val();
        self.status.next.moved = self.moved.q.val();

        self.offset.next = self.stores.data.val().offset;
        self.lanes.storing.next = self.stores.valid.val();
        self.lanes.store.next = self.stores.data.val();
        self.assembler.restart.next = false;
        self.assembler.wanted.next = self.assembler.owner.val();
        if self.stores.valid.val()
            && !(self.assembler.sizes.valid.val() || self.assembler.malformed.val())
        {
            self.assembler.wanted.next = self.stores.data.val().owner;
        }
        self.assembler.stores.valid.next = self.stores.valid.val();
        self.assembler.stores.data.next = self.lanes.stored.val();
        self.stores.ready.next = self.assembler.stores.ready.val();
        self.write_word.next = self.offset.val().get_bits::<9>(3);

        self.again.next = self.shares_beat.val().any()
            && !self.repeated.q.val()
            && (self.size.pop.data.val().words > 4);
        self.given_next.next = self.given.q.val() + self.beat_words.val();
        self.last.next =
            !self.again.val() && (self.given_next.val() >= self.size.pop.data.val().words);
        self.lines_next.next = self.lines.q.val();
        // Each case's next word is worked out before the choice, which comes late in the cycle.
        self.read_word.next = (self.lines.q.val().get_bits::<9>(0) << 3) + self.given.q.val();
        if !self.giving.val() || !self.commands.ready.val() {
            self.given_next.next = self.given.q.val();
        } else if self.again.val() {
            self.given_next.next = self.given.q.val();
            self.repeated.d.next = true;
        } else if self.last.val() {
            self.lines_next.next =
                self.lines.q.val() + bit_cast::<16, 6>(self.given.q.val().get_bits::<6>(3)) + 1;
            self.read_word.next = self.lines_next.val().get_bits::<9>(0) << 3;
            self.given_next.next = 0.into();
            self.repeated.d.next = false;
        } else {
            self.read_word.next = self.read_word.val() + self.beat_words.val();
        }
        self.given.d.next = self.given_next.val();
        self.lines.d.next = self.lines_next.val();

        self.row.next = ((bit_cast::<15, 6>(self.stores.data.val().owner) << 9)
            | bit_cast::<15, 9>(self.write_word.val()))
            >> self.lane_bits.val();
        self.lanes.write_row.next = self.row.val().get_bits::<RING_ROW_BITS>(0);
        self.row.next = ((bit_cast::<15, 6>(self.lines.owner.val()) << 9)
            | bit_cast::<15, 9>(self.read_word.val()))
            >> self.lane_bits.val();
        self.lanes.read_row.next = self.row.val().get_bits::<RING_ROW_BITS>(0);
        self.lanes.wanted.next = self.size.pop.valid.val();
        self.commands.valid.next = self.giving.val();
        self.commands.data.next.data = self.lanes.beat.val();
        self.commands.data.next.last = self.last.val();
        if self.size.pop.data.val().paired {
            self.command.next.words = 4.into();
            self.commands.data.next.last =
                self.last.val() || (self.given.q.val() == self.record_end.val());
            if self.shares_beat.val().any() && self.repeated.q.val() {
                self.commands.data.next.data = self.lanes.beat.val() >> self.second_record.val();
            }
        }
        self.size.pop.ready.next =
            self.giving.val() && self.commands.ready.val() && self.last.val();
        self.moved.d.next = self.size.pop.ready.val();

        if self.reset.val() {
            self.moved.d.next = false;
            self.given.d.next = 0.into();
            self.repeated.d.next = false;
        }
    }
}
