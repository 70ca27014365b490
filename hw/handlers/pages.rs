use super::share::Share;
use super::{AttachmentStore, RowStore};
use crate::cells::{ContextRegister, constant};
use crate::host_port::WordStore;
use crate::records::{LoadTarget, Raw};
use matchwire_spec::{ATTACHMENT_PAGE, EVENTS_TAKEN, LOAD_PAGE, LOAD_TARGET};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Sorts the host's stores to the handlers' pages. The sizes are as for `Handlers`.
#[derive(LogicBlock, SmartDefault)]
pub struct Pages<const CODE_ROW_BITS: usize, const STATE_ROW_BITS: usize, const CONTEXT_BITS: usize>
{
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shares: Signal<In, Bits<3>>,
    pub store: Signal<In, WordStore>,
    pub to_attachment: Signal<Out, AttachmentStore>,
    pub to_code: Signal<Out, RowStore>,
    pub to_state: Signal<Out, RowStore>,

    held: DFF<WordStore>,
    targets: ContextRegister<LoadTarget, CONTEXT_BITS>,
    #[default(Share::new(CODE_ROW_BITS))]
    code_share: Share,
    #[default(Share::new(STATE_ROW_BITS))]
    state_share: Share,
    code_store: DFF<RowStore>,
    state_store: DFF<RowStore>,

    offset: Signal<Local, Bits<16>>,
    word: Signal<Local, Raw>,
    fourfold: Signal<Local, Raw>,
    first_id: Signal<Local, Bits<10>>,
    row: Signal<Local, Bits<16>>,
    loads: Signal<Local, Bit>,
    #[default(constant(ATTACHMENT_PAGE as usize >> 10))]
    attachments: Constant<Bits<6>>,
    #[default(constant(EVENTS_TAKEN as usize >> 7))]
    events_taken: Constant<Bits<9>>,
    #[default(constant(LOAD_TARGET as usize))]
    load_target: Constant<Bits<16>>,
    #[default(constant(LOAD_PAGE as usize >> 12))]
    load_page: Constant<Bits<4>>,
    #[default(constant(1))]
    first_word: Constant<Bits<9>>,
}

impl<const CODE_ROW_BITS: usize, const STATE_ROW_BITS: usize, const CONTEXT_BITS: usize> Logic
    for Pages<CODE_ROW_BITS, STATE_ROW_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, code_store, state_store);
        clock!(self, clock, targets);
        self.targets.reset.next = self.reset.val();
        self.held.d.next.valid = false;
        if self.store.val().valid && !self.reset.val() {
            self.held.d.next = self.store.val();
        }
        self.targets.wanted.next = self.held.d.val().owner;
        self.offset.next = self.held.q.val().offset;
        self.word.next = bit_cast::<256, 64>(self.held.q.val().value);

        self.fourfold.next = self.word.val() | (self.word.val() << 64);
        self.fourfold.next = self.fourfold.val() | (self.fourfold.val() << 128);
        self.first_id.next = bit_cast::<10, 6>(self.targets.owner.val()) << 4;
        self.to_attachment.next.record = self.fourfold.val().into();
        self.to_attachment.next.id =
            self.first_id.val() | bit_cast::<10, 4>(self.offset.val().get_bits::<4>(6));
        self.to_attachment.next.words = 0.into();
        self.targets.d.next = self.targets.q.val();
        if self.held.q.val().valid {
            if self.offset.val().get_bits::<6>(10) == self.attachments.val() {
                self.to_attachment.next.words =
                    self.first_word.val() << self.offset.val().get_bits::<3>(3);
            } else if self.offset.val().get_bits::<9>(7) == self.events_taken.val() {
                self.to_attachment.next.words = self.first_word.val() << 8;
                self.to_attachment.next.id =
                    self.first_id.val() | bit_cast::<10, 4>(self.offset.val().get_bits::<4>(3));
            } else if self.offset.val() == self.load_target.val() {
                self.targets.d.next = self.word.val().into();
            }
        }

        self.row.next = (bit_cast::<16, 6>(self.targets.q.val().page) << 9)
            | bit_cast::<16, 9>(self.offset.val().get_bits::<9>(3));
        self.code_share.shares.next = self.shares.val();
        self.code_share.owner.next = self.targets.owner.val();
        self.code_share.start.next = self.row.val();
        self.code_share.size.next = 1.into();
        self.state_share.shares.next = self.shares.val();
        self.state_share.owner.next = self.targets.owner.val();
        self.state_share.start.next = self.row.val();
        self.state_share.size.next = 1.into();
        self.loads.next = self.held.q.val().valid
            && (self.offset.val().get_bits::<4>(12) == self.load_page.val());
        self.code_store.d.next.valid = false;
        self.state_store.d.next.valid = false;
        if self.loads.val() && self.targets.q.val().is_state {
            self.state_store.d.next.valid = self.state_share.fits.val();
            self.state_store.d.next.row = self.state_share.place.val().get_bits::<15>(0);
            self.state_store.d.next.data = self.held.q.val().value;
        } else if self.loads.val() {
            self.code_store.d.next.valid = self.code_share.fits.val();
            self.code_store.d.next.row = self.code_share.place.val().get_bits::<15>(0);
            self.code_store.d.next.data = self.held.q.val().value;
        }
        self.to_code.next = self.code_store.q.val();
        self.to_state.next = self.state_store.q.val();
    }
}
