use super::{CoreSet, RowStore, StateAccess};
use crate::cells::ForwardingRam;
use crate::riscv::Word;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The state of all attachments. It reads and changes one word in each cycle, so every access is
/// atomic.
#[derive(LogicBlock, Default)]
pub struct SharedState<const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Never in the same cycle as an access.
    pub store: Signal<In, RowStore>,
    pub asker: Signal<In, CoreSet>,
    pub access: Signal<In, StateAccess>,
    /// A cycle later: what the word held, and for whom.
    pub answered: Signal<Out, CoreSet>,
    pub old_word: Signal<Out, Word>,

    rows: ForwardingRam<Bits<64>, ROW_BITS>,
    serving: DFF<CoreSet>,
    /// A row becomes `(row & kept) + addend`, half by half. The RAM leaves no time for more.
    writes: DFF<Bit>,
    row: DFF<Bits<ROW_BITS>>,
    kept: DFF<Bits<64>>,
    addend: DFF<Bits<64>>,
    is_high: DFF<Bit>,
    asked_word: Signal<Local, Bits<16>>,
    place: Signal<Local, Bits<6>>,
    data: Signal<Local, Word>,
    rest: Signal<Local, Bits<64>>,
    low: Signal<Local, Word>,
    high: Signal<Local, Word>,
}

impl<const ROW_BITS: usize> Logic for SharedState<ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, serving, writes, row, kept, addend, is_high);
        clock!(self, clock, rows);
        self.asked_word.next = self.access.val().word;
        self.rows.read_address.next = self.asked_word.val().get_bits::<ROW_BITS>(1);
        self.serving.d.next = self.asker.val();
        self.writes.d.next =
            self.store.val().valid || (self.asker.val().any() && !self.reset.val());
        self.is_high.d.next = self.asked_word.val().get_bit(0);
        self.place.next = bit_cast::<6, 1>(self.asked_word.val().get_bits::<1>(0)) << 5;
        self.data.next = self.access.val().data & self.access.val().mask;
        if self.access.val().adds {
            self.data.next = self.access.val().data;
        }
        self.row.d.next = self.asked_word.val().get_bits::<ROW_BITS>(1);
        self.kept.d.next = !(bit_cast::<64, 32>(self.access.val().mask) << self.place.val());
        self.addend.d.next = bit_cast::<64, 32>(self.data.val()) << self.place.val();
        if self.store.val().valid {
            self.row.d.next = bit_cast::<ROW_BITS, 15>(self.store.val().row);
            self.kept.d.next = 0.into();
            self.addend.d.next = self.store.val().data;
        }

        self.answered.next = self.serving.q.val();
        self.old_word.next = self.rows.read_data.val().get_bits::<32>(0);
        if self.is_high.q.val() {
            self.old_word.next = self.rows.read_data.val().get_bits::<32>(32);
        }
        self.rest.next = self.rows.read_data.val() & self.kept.q.val();
        self.low.next = self.rest.val().get_bits::<32>(0) + self.addend.q.val().get_bits::<32>(0);
        self.high.next =
            self.rest.val().get_bits::<32>(32) + self.addend.q.val().get_bits::<32>(32);
        self.rows.write_enable.next = self.writes.q.val();
        self.rows.write_address.next = self.row.q.val();
        self.rows.write_data.next =
            (bit_cast::<64, 32>(self.high.val()) << 32) | bit_cast::<64, 32>(self.low.val());
        if self.reset.val() {
            self.serving.d.next = 0.into();
        }
    }
}
