use super::Store;
use super::assembler::Stored;
use crate::cells::{constant, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The RAM of a window: 2^`R` beats, of `L` = `W / 64` words that are stored one by one.
#[derive(LogicBlock, SmartDefault)]
pub struct Lanes<const W: usize, const B: usize, const L: usize, const R: usize> {
    pub clock: Signal<In, Clock>,
    pub storing: Signal<In, Bit>,
    pub store: Signal<In, Store<W, B>>,
    pub write_row: Signal<In, Bits<R>>,
    pub stored: Signal<Out, Stored<L>>,
    pub read_row: Signal<In, Bits<R>>,
    /// A cycle after its row, and zero unless it is `wanted`.
    pub beat: Signal<Out, Bits<W>>,
    pub wanted: Signal<In, Bit>,
    #[default(each())]
    lanes: [RAM<Bits<64>, R>; L],

    data: Signal<Local, Bits<W>>,
    strobes: Signal<Local, Bits<B>>,
    offset: Signal<Local, Bits<16>>,
    whole_words: Signal<Local, Bits<L>>,
    touched_words: Signal<Local, Bits<L>>,
    lane: Signal<Local, Bits<64>>,
    gathered: Signal<Local, Bits<W>>,
    #[default(constant(W - 64))]
    top_word: Constant<Bits<9>>,
}

impl<const W: usize, const B: usize, const L: usize, const R: usize> Logic for Lanes<W, B, L, R> {
    #[hdl_gen]
    fn update(&mut self) {
        self.data.next = self.store.val().data;
        self.strobes.next = self.store.val().strobes;
        self.offset.next = self.store.val().offset;
        self.whole_words.next = 0.into();
        self.touched_words.next = 0.into();
        if self.storing.val() {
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
        self.stored.next.place = self.offset.val().get_bits::<9>(3);
        self.stored.next.words = self.whole_words.val();
        self.stored.next.torn = self.whole_words.val() != self.touched_words.val();
        self.stored.next.first_word = self.data.val().get_bits::<64>(0);

        for i in 0..L {
            self.lanes[i].write_clock.next = self.clock.val();
            self.lanes[i].write_enable.next = self.whole_words.val().get_bit(i);
            self.lanes[i].write_address.next = self.write_row.val();
            self.lanes[i].write_data.next = self.data.val().get_bits::<64>(64 * i);
            self.lanes[i].read_clock.next = self.clock.val();
            self.lanes[i].read_address.next = self.read_row.val();
        }
        self.gathered.next = 0.into();
        self.lane.next = 0.into();
        if self.wanted.val() {
            for i in 0..L {
                self.lane.next = self.lanes[i].read_data.val();
                self.gathered.next = (self.gathered.val() >> 64)
                    | (bit_cast::<W, 64>(self.lane.val()) << self.top_word.val());
            }
        }
        self.beat.next = self.gathered.val();
    }
}
