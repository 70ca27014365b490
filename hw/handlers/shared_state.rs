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
    stored: DFF<RowStore>,
    serving: DFF<CoreSet>,
    served: DFF<StateAccess>,
    asked_word: Signal<Local, Bits<16>>,
    served_word: Signal<Local, Bits<16>>,
    changed: Signal<Local, Word>,
    low: Signal<Local, Word>,
    high: Signal<Local, Word>,
}

impl<const ROW_BITS: usize> Logic for SharedState<ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stored, serving, served);
        clock!(self, clock, rows);
        self.asked_word.next = self.access.val().word;
        self.rows.read_address.next = self.asked_word.val().get_bits::<ROW_BITS>(1);
        self.stored.d.next = self.store.val();
        self.serving.d.next = self.asker.val();
        self.served.d.next = self.access.val();

        self.served_word.next = self.served.q.val().word;
        self.low.next = self.rows.read_data.val().get_bits::<32>(0);
        self.high.next = self.rows.read_data.val().get_bits::<32>(32);
        self.answered.next = self.serving.q.val();
        self.old_word.next = self.low.val();
        if self.served_word.val().get_bit(0) {
            self.old_word.next = self.high.val();
        }
        self.changed.next = (self.old_word.val() & !self.served.q.val().mask)
            | (self.served.q.val().data & self.served.q.val().mask);
        if self.served.q.val().adds {
            self.changed.next = self.old_word.val() + self.served.q.val().data;
        }
        self.rows.write_enable.next = self.serving.q.val().any() || self.stored.q.val().valid;
        self.rows.write_address.next = self.served_word.val().get_bits::<ROW_BITS>(1);
        if self.stored.q.val().valid {
            self.rows.write_address.next = bit_cast::<ROW_BITS, 15>(self.stored.q.val().row);
            self.rows.write_data.next = self.stored.q.val().data;
        } else if self.served_word.val().get_bit(0) {
            self.rows.write_data.next =
                (bit_cast::<64, 32>(self.changed.val()) << 32) | bit_cast::<64, 32>(self.low.val());
        } else {
            self.rows.write_data.next = (bit_cast::<64, 32>(self.high.val()) << 32)
                | bit_cast::<64, 32>(self.changed.val());
        }
        if self.reset.val() {
            self.serving.d.next = 0.into();
        }
    }
}
