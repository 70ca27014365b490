use super::Store;
use super::assembler::{Assembler, Words};
use crate::cells::{BeatSource, Fifo, Sink, Slice, Source, constant, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Holds the host's stores, and gives each whole command as a packet: the record, then from a new
/// beat any payload. Where the payload starts in the record's beat, that beat comes twice.
///
/// The window is 2^`R` beats, of `L` = `W / 64` lanes.
#[derive(LogicBlock, SmartDefault)]
pub struct Window<const W: usize, const B: usize, const L: usize, const R: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) stores: Sink<Store<W, B>>,
    pub commands: BeatSource<W>,
    /// Lines finished with.
    pub freed: Signal<Out, Bits<16>>,
    pub malformed: Signal<Out, Bit>,
    #[default(each())]
    lanes: [RAM<Bits<64>, R>; L],
    assembler: Assembler<L>,
    /// Of whole commands. A size is through this queue later than its command is through `lanes`.
    sizes: Fifo<Words, 6>,
    size: Slice<Words>,
    lines: DFF<Bits<16>>,
    /// Words of the current command that have been given.
    given: DFF<Words>,
    repeated: DFF<Bit>,

    data: Signal<Local, Bits<W>>,
    strobes: Signal<Local, Bits<B>>,
    offset: Signal<Local, Bits<16>>,
    write_word: Signal<Local, Words>,
    read_word: Signal<Local, Words>,
    whole_words: Signal<Local, Bits<L>>,
    touched_words: Signal<Local, Bits<L>>,
    lane: Signal<Local, Bits<64>>,
    beat: Signal<Local, Bits<W>>,
    again: Signal<Local, Bit>,
    last: Signal<Local, Bit>,
    given_next: Signal<Local, Words>,
    lines_next: Signal<Local, Bits<16>>,
    #[default(constant(W / 64))]
    beat_words: Constant<Bits<9>>,
    /// The bits of a word's place that pick its lane.
    #[default(constant(clog2(W / 64)))]
    lane_bits: Constant<Bits<2>>,
    #[default(constant(W - 64))]
    top_word: Constant<Bits<9>>,
    /// A beat is longer than a record, so a payload starts in the record's own beat.
    #[default(constant((W > 256) as usize))]
    shares_beat: Constant<Bits<1>>,
}

impl<const W: usize, const B: usize, const L: usize, const R: usize> Logic for Window<W, B, L, R> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, lines, given, repeated);
        clock!(self, clock, assembler, sizes, size);
        self.size.reset.next = self.reset.val();
        self.assembler.reset.next = self.reset.val();
        self.sizes.reset.next = self.reset.val();
        Source::<Words>::join(&mut self.assembler.sizes, &mut self.sizes.push);
        Source::<Words>::join(&mut self.sizes.pop, &mut self.size.push);
        self.malformed.next = self.assembler.malformed.val();
        self.freed.next = self.lines.q.val();

        self.data.next = self.stores.data.val().data;
        self.strobes.next = self.stores.data.val().strobes;
        self.offset.next = self.stores.data.val().offset;
        self.whole_words.next = 0.into();
        self.touched_words.next = 0.into();
        if self.stores.valid.val() {
            for i in 0..L {
                self.whole_words.next = self
                    .whole_words
                    .val()
                    .replace_bit(i, self.strobes.val().get_bits::<8>(8 * i).all());
                self.touched_words.next = self
                    .touched_words
                    .val()
                    .replace_bit(i, self.strobes.val().get_bits::<8>(8 * i).any());
            }
        }
        self.assembler.stores.valid.next = self.stores.valid.val();
        self.assembler.stores.data.next.place = self.offset.val().get_bits::<9>(3);
        self.assembler.stores.data.next.words = self.whole_words.val();
        self.assembler.stores.data.next.torn = self.whole_words.val() != self.touched_words.val();
        self.assembler.stores.data.next.first_word = self.data.val().get_bits::<64>(0);
        self.stores.ready.next = self.assembler.stores.ready.val();
        self.write_word.next = self.offset.val().get_bits::<9>(3) >> self.lane_bits.val();

        self.again.next = self.shares_beat.val().any()
            && !self.repeated.q.val()
            && (self.size.pop.data.val() > 4);
        self.given_next.next = self.given.q.val() + self.beat_words.val();
        self.last.next = !self.again.val() && (self.given_next.val() >= self.size.pop.data.val());
        self.lines_next.next = self.lines.q.val();
        if !self.size.pop.valid.val() || !self.commands.ready.val() {
            self.given_next.next = self.given.q.val();
        } else if self.again.val() {
            self.given_next.next = self.given.q.val();
            self.repeated.d.next = true;
        } else if self.last.val() {
            self.lines_next.next =
                self.lines.q.val() + bit_cast::<16, 6>(self.given.q.val().get_bits::<6>(3)) + 1;
            self.given_next.next = 0.into();
            self.repeated.d.next = false;
        }
        self.given.d.next = self.given_next.val();
        self.lines.d.next = self.lines_next.val();
        self.read_word.next = (self.lines_next.val().get_bits::<9>(0) << 3) + self.given_next.val();
        self.read_word.next = self.read_word.val() >> self.lane_bits.val();

        for i in 0..L {
            self.lanes[i].write_clock.next = self.clock.val();
            self.lanes[i].write_enable.next = self.whole_words.val().get_bit(i);
            self.lanes[i].write_address.next = self.write_word.val().get_bits::<R>(0);
            self.lanes[i].write_data.next = self.data.val().get_bits::<64>(64 * i);
            self.lanes[i].read_clock.next = self.clock.val();
            self.lanes[i].read_address.next = self.read_word.val().get_bits::<R>(0);
        }
        self.beat.next = 0.into();
        self.lane.next = 0.into();
        if self.size.pop.valid.val() {
            for i in 0..L {
                self.lane.next = self.lanes[i].read_data.val();
                self.beat.next = (self.beat.val() >> 64)
                    | (bit_cast::<W, 64>(self.lane.val()) << self.top_word.val());
            }
        }
        self.commands.valid.next = self.size.pop.valid.val();
        self.commands.data.next.data = self.beat.val();
        self.commands.data.next.last = self.last.val();
        self.size.pop.ready.next = self.commands.ready.val() && self.last.val();

        if self.reset.val() {
            self.lines.d.next = 0.into();
            self.given.d.next = 0.into();
            self.repeated.d.next = false;
        }
    }
}
