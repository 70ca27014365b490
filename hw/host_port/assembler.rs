use crate::cells::{Sink, Source, bundle, constant};
use crate::records::{CommandHead, Raw};
use matchwire_spec::{COMMAND_RING_BYTES, MAX_COMMAND_WORDS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// A place in the command ring, or a size, in 64-bit words.
pub type Words = Bits<9>;
const _: () = assert!(COMMAND_RING_BYTES == 8 << 9);

bundle! {
    /// Which of a beat's `DATA_WORDS` words a store has filled.
    pub struct Stored<const DATA_WORDS: usize> {
        place: Words,
        words: Bits<DATA_WORDS>,
        /// It has also filled part of a word.
        torn: bool,
        first_word: Bits<64>,
    }
}

/// Finds when a command is whole: when as many words have come as its first word promises.
///
/// The host fences between commands and stores each word once, so counting is enough, and takes
/// no bit per word. A malformed command is forgotten, and the next starts in its place.
#[derive(LogicBlock, SmartDefault)]
pub struct Assembler<const DATA_WORDS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub stores: Sink<Stored<DATA_WORDS>>,
    pub sizes: Source<Words>,
    pub malformed: Signal<Out, Bit>,
    start: DFF<Words>,
    arrived: DFF<Words>,
    size: DFF<Words>,
    size_known: DFF<Bit>,
    spoiled: DFF<Bit>,
    words: Signal<Local, Bits<DATA_WORDS>>,
    new_words: Signal<Local, Bits<4>>,
    record: Signal<Local, Raw>,
    head: Signal<Local, CommandHead>,
    ended: Signal<Local, Bit>,
    whole: Signal<Local, Bit>,
    #[default(constant(MAX_COMMAND_WORDS))]
    longest: Constant<Bits<12>>,
}

impl<const DATA_WORDS: usize> Logic for Assembler<DATA_WORDS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, start, arrived, size, size_known, spoiled);
        self.words.next = self.stores.data.val().words;
        self.new_words.next = 0.into();
        for _word in 0..DATA_WORDS {
            self.new_words.next =
                self.new_words.val() + bit_cast::<4, 1>(self.words.val().get_bits::<1>(0));
            self.words.next = self.words.val() >> 1;
        }
        self.words.next = self.stores.data.val().words;
        self.record.next = bit_cast::<256, 64>(self.stores.data.val().first_word);
        self.head.next = self.record.val().into();

        self.ended.next = self.spoiled.q.val()
            || (self.size_known.q.val() && (self.arrived.q.val() >= self.size.q.val()));
        self.whole.next = !self.spoiled.q.val()
            && self.size_known.q.val()
            && (self.arrived.q.val() == self.size.q.val());
        self.sizes.valid.next = self.whole.val();
        self.sizes.data.next = self.size.q.val();
        self.malformed.next = self.ended.val() && !self.whole.val();
        self.stores.ready.next = !self.ended.val();

        if self.ended.val() {
            if self.sizes.ready.val() || !self.whole.val() {
                self.arrived.d.next = 0.into();
                self.size_known.d.next = false;
                self.spoiled.d.next = false;
            }
            if self.sizes.ready.val() && self.whole.val() {
                self.start.d.next = ((self.start.q.val() + self.size.q.val() - 1) | 7) + 1;
            }
        } else if self.stores.valid.val() {
            self.arrived.d.next = self.arrived.q.val() + bit_cast::<9, 4>(self.new_words.val());
            self.spoiled.d.next = self.stores.data.val().torn;
            if (self.stores.data.val().place == self.start.q.val()) && self.words.val().get_bit(0) {
                self.size.d.next = bit_cast::<9, 12>(self.head.val().words);
                self.size_known.d.next = true;
                if (self.head.val().words < 4) || (self.head.val().words > self.longest.val()) {
                    self.spoiled.d.next = true;
                }
            }
        }

        if self.reset.val() {
            self.start.d.next = 0.into();
            self.arrived.d.next = 0.into();
            self.size_known.d.next = false;
            self.spoiled.d.next = false;
        }
    }
}
