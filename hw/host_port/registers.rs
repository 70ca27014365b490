use super::mailbox::Mailbox;
use super::own_registers::OwnRegisters;
use super::{OwnSettings, Privileged, QueueSettings, Settings, Store, WordStore};
use crate::cells::{Sink, Source, constant, context_mask};
use crate::records::{Context, Contexts, Raw, Register};
use matchwire_spec::{
    DOORBELL_PAGE, MAILBOX_PAGE, MAX_NODES, MAX_SEQUENCE_NUMBERS, Preset, REGISTER_PAGE,
};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Stores to the registers, doorbells and mailboxes. One takes a cycle for each word of its beat.
#[derive(LogicBlock, SmartDefault)]
pub struct Registers<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) stores: Sink<Store<DATA_BITS, DATA_BYTES>>,
    pub settings: Signal<Out, Settings>,
    pub own_settings: Signal<Out, OwnSettings>,
    pub privileged: Signal<Out, Privileged>,
    pub handler_store: Signal<Out, WordStore>,
    pub handovers: Source<Raw>,
    pub handover_refused: Signal<Out, Bit>,
    pub handover_owner: Signal<Out, Context>,
    /// Between stores it turns to this context, and says whose `queue` it has.
    pub load_owner: Signal<In, Context>,
    pub queue: Signal<Out, QueueSettings>,
    pub queue_owner: Signal<Out, Context>,

    mail: Mailbox<CONTEXT_BITS>,
    own: OwnRegisters<CONTEXT_BITS>,
    held: DFF<Settings>,
    /// Offset within the beat of the word being looked at.
    word: DFF<Bits<16>>,
    storing: DFF<Bit>,
    offset: DFF<Bits<16>>,
    value: DFF<Bits<64>>,

    data: Signal<Local, Bits<DATA_BITS>>,
    strobes: Signal<Local, Bits<DATA_BYTES>>,
    next_word: Signal<Local, Bits<16>>,
    to_register: Signal<Local, Bit>,
    stored: Signal<Local, Register>,
    strangers: Signal<Local, Contexts>,
    #[default(constant(REGISTER_PAGE as usize >> 12))]
    register_page: Constant<Bits<4>>,
    #[default(constant(DOORBELL_PAGE as usize >> 12))]
    doorbell_page: Constant<Bits<4>>,
    #[default(constant(MAILBOX_PAGE as usize >> 5))]
    mailbox_record: Constant<Bits<11>>,
    #[default(constant(MAX_SEQUENCE_NUMBERS as usize))]
    most_numbers: Constant<Bits<20>>,
    #[default(constant(MAX_NODES - 1))]
    node_mask: Constant<Bits<16>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<Bits<16>>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
    #[default(constant(CONTEXT_BITS - 1))]
    most_shares: Constant<Bits<3>>,
    /// A bit for each value of `HandlerShares` that is allowed.
    #[default(constant((1 << CONTEXT_BITS) - 1))]
    share_counts: Constant<Bits<8>>,
    #[default(constant(0))]
    built_entries: Constant<Bits<64>>,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize>
    Registers<DATA_BITS, DATA_BYTES, CONTEXT_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { built_entries: constant(preset.match_entries()), ..Self::default() }
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> Logic
    for Registers<DATA_BITS, DATA_BYTES, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, word, storing, offset, value);
        clock!(self, clock, mail, own);
        self.mail.reset.next = self.reset.val();
        self.own.reset.next = self.reset.val();
        self.settings.next = self.held.q.val();
        // So that synthesis drops all that sharing needs from a card with one context.
        self.settings.next.shared = self.held.q.val().shared && self.built.val().any();
        if !self.built.val().any() {
            self.settings.next.handler_shares = 0.into();
        }
        self.own_settings.next = self.own.shown.val();
        self.queue.next = self.own.queue_settings.val();
        self.queue_owner.next = self.own.owner.val();

        self.mail.storing.next = self.storing.q.val()
            && (self.offset.q.val().get_bits::<11>(5) == self.mailbox_record.val());
        self.mail.storer.next = self.own.owner.val();
        self.mail.place.next = self.offset.q.val().get_bits::<2>(3);
        self.mail.word.next = self.value.q.val();
        self.strangers.next = self.own.own_rights.val().strangers
            >> (self.value.q.val().get_bits::<6>(58) & self.built.val());
        self.mail.names_stranger.next = self.strangers.val().get_bit(0);
        Source::<Raw>::link(&mut self.handovers, &mut self.mail.records);
        self.handover_refused.next = self.mail.refused.val();
        self.handover_owner.next = self.mail.owner.val();

        self.data.next = 0.into();
        self.strobes.next = 0.into();
        self.next_word.next = (self.word.q.val() + 8) & self.byte_mask.val();
        self.stores.ready.next = (self.next_word.val() == 0) && !self.mail.waiting.val();
        self.own.wanted.next = self.load_owner.val();
        if self.mail.waiting.val() {
            self.own.wanted.next = self.own.owner.val();
        } else if self.stores.valid.val() {
            self.data.next =
                self.stores.data.val().data >> (self.word.q.val().get_bits::<9>(0) << 3);
            self.strobes.next = self.stores.data.val().strobes >> self.word.q.val();
            self.offset.d.next = self.stores.data.val().offset | self.word.q.val();
            self.value.d.next = self.data.val().get_bits::<64>(0);
            self.word.d.next = self.next_word.val();
            self.own.wanted.next = self.stores.data.val().owner;
        }
        self.storing.d.next = self.mail.waiting.val() || self.strobes.val().get_bits::<8>(0).all();

        self.stored.next = self.offset.q.val().get_bits::<9>(3).into();
        self.to_register.next = self.storing.q.val()
            && (self.offset.q.val().get_bits::<4>(12) == self.register_page.val());
        self.own.to_register.next = self.to_register.val();
        self.own.to_doorbell.next = self.storing.q.val()
            && (self.offset.q.val().get_bits::<4>(12) == self.doorbell_page.val());
        self.own.number.next = self.offset.q.val().get_bits::<9>(3);
        self.own.value.next = self.value.q.val();
        self.privileged.next.valid = self.to_register.val();
        self.privileged.next.register = self.stored.val();
        self.privileged.next.value = self.value.q.val().get_bits::<48>(0);
        self.privileged.next.index = self.value.q.val().get_bits::<16>(48);
        self.privileged.next.owner = self.own.owner.val();
        self.handler_store.next.valid = self.storing.q.val() && self.offset.q.val().get_bit(15);
        self.handler_store.next.offset = self.offset.q.val();
        self.handler_store.next.value = self.value.q.val();
        self.handler_store.next.owner = self.own.owner.val();
        if self.to_register.val() {
            match self.stored.val() {
                Register::Node => {
                    self.held.d.next.node =
                        self.value.q.val().get_bits::<16>(0) & self.node_mask.val()
                }
                Register::MatchEntries => {
                    self.held.d.next.match_entries = self.value.q.val().get_bits::<16>(0);
                    if self.value.q.val() > self.built_entries.val() {
                        self.held.d.next.match_entries =
                            bit_cast::<16, 64>(self.built_entries.val());
                    }
                }
                Register::CommonEntries => {
                    self.held.d.next.common_entries = self.value.q.val().get_bits::<16>(0)
                }
                Register::Patience => {
                    self.held.d.next.patience = self.value.q.val().get_bits::<16>(0)
                }
                Register::Shared => self.held.d.next.shared = self.value.q.val().get_bit(0),
                Register::InlineReceives => {
                    self.held.d.next.inline_receives = self.value.q.val().get_bit(0)
                }
                Register::HandlerShares => {
                    self.held.d.next.handler_shares = self.most_shares.val();
                    if self.share_counts.val().get_bit(self.value.q.val().get_bits::<3>(0).index())
                    {
                        self.held.d.next.handler_shares = self.value.q.val().get_bits::<3>(0);
                    }
                }
                Register::Pacing => {
                    self.held.d.next.pacing = bit_cast::<256, 64>(self.value.q.val()).into()
                }
                Register::ShortLimit => {
                    self.held.d.next.short_limit = self.value.q.val().get_bits::<32>(0)
                }
                Register::RegionFirst => {
                    self.held.d.next.region_first = self.value.q.val().get_bits::<48>(0)
                }
                Register::RegionLast => {
                    self.held.d.next.region_last = self.value.q.val().get_bits::<48>(0)
                }
                Register::OverflowBytes => {
                    self.held.d.next.overflow_bytes = self.value.q.val().get_bits::<32>(0)
                }
                Register::ReserveBytes => {
                    self.held.d.next.reserve_bytes = self.value.q.val().get_bits::<32>(0)
                }
                Register::SequenceNumbers => {
                    self.held.d.next.sequence_numbers = self.value.q.val().get_bits::<20>(0);
                    if self.value.q.val().get_bits::<45>(19).any() {
                        self.held.d.next.sequence_numbers = self.most_numbers.val();
                    }
                }
                _ => self.held.d.next.node = self.held.q.val().node,
            }
        }

        if self.reset.val() {
            self.held.d.next = 0.into();
            self.held.d.next.match_entries = bit_cast::<16, 64>(self.built_entries.val());
            self.held.d.next.sequence_numbers = self.most_numbers.val();
            self.held.d.next.handler_shares = self.most_shares.val();
            self.word.d.next = 0.into();
            self.storing.d.next = false;
        }
    }
}
