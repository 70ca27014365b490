use crate::cells::Source;
use crate::records::Raw;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Gathers the four words of a record, in any order.
#[derive(LogicBlock, Default)]
pub struct Mailbox {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Ignored while `records` is valid.
    pub storing: Signal<In, Bit>,
    pub place: Signal<In, Bits<2>>,
    pub word: Signal<In, Bits<64>>,
    pub records: Source<Raw>,
    words: [DFF<Bits<64>>; 4],
    stored: DFF<Bits<4>>,
    latest: Signal<Local, Bits<64>>,
    record: Signal<Local, Raw>,
}

impl Logic for Mailbox {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stored);
        self.record.next = 0.into();
        for i in 0..4 {
            self.words[i].clock.next = self.clock.val();
            self.words[i].d.next = self.words[i].q.val();
            if self.storing.val() && !self.stored.q.val().all() && (self.place.val().index() == i) {
                self.words[i].d.next = self.word.val();
                self.stored.d.next = self.stored.q.val().replace_bit(i, true);
            }
            self.latest.next = self.words[i].q.val();
            self.record.next =
                (self.record.val() >> 64) | (bit_cast::<256, 64>(self.latest.val()) << 192);
        }
        self.records.valid.next = self.stored.q.val().all();
        self.records.data.next = self.record.val();
        if self.reset.val() || (self.stored.q.val().all() && self.records.ready.val()) {
            self.stored.d.next = 0.into();
        }
    }
}
