use super::assembler::{Assembler, Words};
use super::{Lanes, Store};
use crate::cells::{BeatSource, Fifo, Sink, Slice, Source, constant};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Holds the host's stores, and gives each whole command as a packet: the record, then from a new
/// beat any payload. Where the payload starts in the record's beat, that beat comes twice.
///
/// The command ring is 2^`RING_ROW_BITS` beats, of `DATA_WORDS` = `DATA_BITS / 64` lanes.
#[derive(LogicBlock, SmartDefault)]
pub struct CommandRing<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) stores: Sink<Store<DATA_BITS, DATA_BYTES>>,
    pub commands: BeatSource<DATA_BITS>,
    /// Lines finished with.
    pub freed: Signal<Out, Bits<16>>,
    pub malformed: Signal<Out, Bit>,
    lanes: Lanes<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>,
    assembler: Assembler<DATA_WORDS>,
    /// Of whole commands. A size is through this queue later than its command is through `lanes`.
    sizes: Fifo<Words, 6>,
    size: Slice<Words>,
    lines: DFF<Bits<16>>,
    /// Words of the current command that have been given.
    given: DFF<Words>,
    repeated: DFF<Bit>,

    offset: Signal<Local, Bits<16>>,
    write_word: Signal<Local, Words>,
    read_word: Signal<Local, Words>,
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
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
> Logic for CommandRing<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, lines, given, repeated);
        clock!(self, clock, lanes, assembler, sizes, size);
        self.size.reset.next = self.reset.val();
        self.assembler.reset.next = self.reset.val();
        self.sizes.reset.next = self.reset.val();
        Source::<Words>::join(&mut self.assembler.sizes, &mut self.sizes.push);
        Source::<Words>::join(&mut self.sizes.pop, &mut self.size.push);
        self.malformed.next = self.assembler.malformed.val();
        self.freed.next = self.lines.q.val();

        self.offset.next = self.stores.data.val().offset;
        self.lanes.storing.next = self.stores.valid.val();
        self.lanes.store.next = self.stores.data.val();
        self.assembler.stores.valid.next = self.stores.valid.val();
        self.assembler.stores.data.next = self.lanes.stored.val();
        self.stores.ready.next = self.assembler.stores.ready.val();
        self.write_word.next = self.offset.val().get_bits::<9>(3) >> self.lane_bits.val();

        self.again.next = self.shares_beat.val().any()
            && !self.repeated.q.val()
            && (self.size.pop.data.val() > 4);
        self.given_next.next = self.given.q.val() + self.beat_words.val();
        self.last.next = !self.again.val() && (self.given_next.val() >= self.size.pop.data.val());
        self.lines_next.next = self.lines.q.val();
        // Each case's next word is worked out before the choice, which comes late in the cycle.
        self.read_word.next = (self.lines.q.val().get_bits::<9>(0) << 3) + self.given.q.val();
        if !self.size.pop.valid.val() || !self.commands.ready.val() {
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
        self.read_word.next = self.read_word.val() >> self.lane_bits.val();

        self.lanes.write_row.next = self.write_word.val().get_bits::<RING_ROW_BITS>(0);
        self.lanes.read_row.next = self.read_word.val().get_bits::<RING_ROW_BITS>(0);
        self.lanes.wanted.next = self.size.pop.valid.val();
        self.commands.valid.next = self.size.pop.valid.val();
        self.commands.data.next.data = self.lanes.beat.val();
        self.commands.data.next.last = self.last.val();
        self.size.pop.ready.next = self.commands.ready.val() && self.last.val();

        if self.reset.val() {
            self.lines.d.next = 0.into();
            self.given.d.next = 0.into();
            self.repeated.d.next = false;
        }
    }
}
