use crate::cells::{ContextRegister, Sink, Source, bundle, constant};
use crate::records::{CommandHead, Context, Raw};
use matchwire_spec::{COMMAND_RING_BYTES, MAX_COMMAND_WORDS, Opcode};
use rust_hdl_core::prelude::*;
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
        owner: Context,
    }

    /// Of a command, or of a pair of them.
    pub struct Size {
        words: Words,
        paired: bool,
    }

    /// The command that a context is storing.
    struct Progress {
        start: Words,
        arrived: Words,
        size: Words,
        paired: bool,
        size_known: bool,
        spoiled: bool,
    }
}

/// Finds when a command is whole: when as many words have come as its first word promises.
///
/// The host fences between commands and stores each word once, so counting is enough, and takes
/// no bit per word. A malformed command is forgotten, and the next starts in its place.
#[derive(LogicBlock, SmartDefault)]
pub struct Assembler<const DATA_WORDS: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// As for a `ContextRegister`. Only the owner's stores are taken.
    pub wanted: Signal<In, Context>,
    /// The owner's next command is at the start of its ring.
    pub restart: Signal<In, Bit>,
    pub stores: Sink<Stored<DATA_WORDS>>,
    pub sizes: Source<Size>,
    pub malformed: Signal<Out, Bit>,
    /// Whose those two are.
    pub owner: Signal<Out, Context>,
    progress: ContextRegister<Progress, CONTEXT_BITS>,
    words: Signal<Local, Bits<DATA_WORDS>>,
    new_words: Signal<Local, Bits<4>>,
    record: Signal<Local, Raw>,
    head: Signal<Local, CommandHead>,
    opcode: Signal<Local, Bits<4>>,
    ended: Signal<Local, Bit>,
    whole: Signal<Local, Bit>,
    #[default(constant(MAX_COMMAND_WORDS))]
    longest: Constant<Bits<12>>,
    /// A bit for each opcode that may lead a pair.
    #[default(constant(Opcode::mask(Opcode::may_lead_pair)))]
    leading: Constant<Bits<16>>,
}

impl<const DATA_WORDS: usize, const CONTEXT_BITS: usize> Logic
    for Assembler<DATA_WORDS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, progress);
        self.progress.reset.next = self.reset.val();
        self.progress.d.next = self.progress.q.val();
        self.owner.next = self.progress.owner.val();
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
        self.opcode.next = self.record.val().get_bits::<4>(0);

        self.ended.next = self.progress.q.val().spoiled
            || (self.progress.q.val().size_known
                && (self.progress.q.val().arrived >= self.progress.q.val().size));
        self.whole.next = !self.progress.q.val().spoiled
            && self.progress.q.val().size_known
            && (self.progress.q.val().arrived == self.progress.q.val().size);
        self.sizes.valid.next = self.whole.val();
        self.sizes.data.next.words = self.progress.q.val().size;
        self.sizes.data.next.paired = self.progress.q.val().paired;
        self.malformed.next = self.ended.val() && !self.whole.val();
        self.stores.ready.next =
            !self.ended.val() && (self.stores.data.val().owner == self.progress.owner.val());
        self.progress.wanted.next = self.wanted.val();

        if self.restart.val() {
            self.progress.d.next = 0.into();
        } else if self.ended.val() {
            if self.sizes.ready.val() || !self.whole.val() {
                self.progress.d.next.arrived = 0.into();
                self.progress.d.next.size_known = false;
                self.progress.d.next.spoiled = false;
            }
            if self.sizes.ready.val() && self.whole.val() {
                self.progress.d.next.start =
                    ((self.progress.q.val().start + self.progress.q.val().size - 1) | 7) + 1;
            }
        } else if self.stores.valid.val() && self.stores.ready.val() {
            self.progress.d.next.arrived =
                self.progress.q.val().arrived + bit_cast::<9, 4>(self.new_words.val());
            self.progress.d.next.spoiled = self.stores.data.val().torn;
            if (self.stores.data.val().place == self.progress.q.val().start)
                && self.words.val().get_bit(0)
            {
                self.progress.d.next.size = bit_cast::<9, 12>(self.head.val().words);
                self.progress.d.next.paired = (self.head.val().words == 8)
                    && self.leading.val().get_bit(self.opcode.val().index());
                self.progress.d.next.size_known = true;
                if (self.head.val().words < 4) || (self.head.val().words > self.longest.val()) {
                    self.progress.d.next.spoiled = true;
                }
            }
        }
    }
}
