use super::faults::FaultOf;
use super::{Counts, FirstFaults, QueueSettings, RingStatus, Settings};
use crate::cells::{ContextTable, constant};
use crate::matching::Holdings;
use crate::records::{Context, Register};
use matchwire_spec::{IDENTITY, Preset, REGISTER_PAGE};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// What each register reads.
#[derive(LogicBlock, SmartDefault)]
pub struct Loads<const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub offset: Signal<In, Bits<16>>,
    pub wanted: Signal<In, Context>,
    /// Whose registers it reads: the `wanted` of the cycle before.
    pub owner: Signal<Out, Context>,
    /// A cycle after its offset.
    pub loaded: Signal<Out, Bits<64>>,
    pub settings: Signal<In, Settings>,
    /// That owner's.
    pub queue: Signal<In, QueueSettings>,
    pub faults: Signal<In, FirstFaults>,
    /// Of any context, and it keeps the latest of each.
    pub counts: Signal<In, Counts>,
    pub held: Signal<In, Holdings>,
    pub ring: Signal<In, RingStatus>,

    counted: ContextTable<Counts, CONTEXT_BITS>,
    holdings: ContextTable<Holdings, CONTEXT_BITS>,
    ring_heads: ContextTable<Bits<16>, CONTEXT_BITS>,
    first: FaultOf,
    answer: DFF<Bits<64>>,
    asked: Signal<Local, Register>,
    #[default(constant(IDENTITY as usize))]
    identity: Constant<Bits<64>>,
    #[default(constant(REGISTER_PAGE as usize >> 12))]
    register_page: Constant<Bits<4>>,
    #[default(constant(0))]
    beat_bytes: Constant<Bits<64>>,
    #[default(constant(0))]
    built_entries: Constant<Bits<64>>,
    #[default(constant(0))]
    built_contexts: Constant<Bits<64>>,
    #[default(constant(0))]
    capabilities: Constant<Bits<64>>,
    #[default(constant(0))]
    rates: Constant<Bits<64>>,
    #[default(constant(0))]
    handler_cores: Constant<Bits<64>>,
}

impl<const CONTEXT_BITS: usize> Loads<CONTEXT_BITS> {
    pub fn new(preset: Preset) -> Self {
        Self {
            beat_bytes: constant(preset.beat_bytes()),
            built_entries: constant(preset.match_entries()),
            built_contexts: constant(preset.contexts()),
            capabilities: constant(preset.capabilities().encode()[0] as usize),
            rates: constant(preset.rates().encode()[0] as usize),
            handler_cores: constant(preset.handler_cores()),
            ..Self::default()
        }
    }
}

impl<const CONTEXT_BITS: usize> Logic for Loads<CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, answer);
        clock!(self, clock, counted, holdings, ring_heads);
        self.counted.reset.next = self.reset.val();
        self.counted.writer.next = self.counts.val().owner;
        self.counted.written.next = self.counts.val();
        self.counted.wanted.next = self.wanted.val();
        self.holdings.reset.next = self.reset.val();
        self.holdings.writer.next = self.held.val().owner;
        self.holdings.written.next = self.held.val();
        self.holdings.wanted.next = self.wanted.val();
        self.ring_heads.reset.next = self.reset.val();
        self.ring_heads.writer.next = self.ring.val().owner;
        self.ring_heads.written.next = self.ring.val().head;
        self.ring_heads.wanted.next = self.wanted.val();
        self.owner.next = self.counted.owner.val();
        self.first.faults.next = self.faults.val();
        self.first.owner.next = self.counted.owner.val();
        self.loaded.next = self.answer.q.val();

        self.asked.next = self.offset.val().get_bits::<9>(3).into();
        match self.asked.val() {
            Register::Identity => self.answer.d.next = self.identity.val(),
            Register::BeatBytes => self.answer.d.next = self.beat_bytes.val(),
            Register::BuiltEntries => self.answer.d.next = self.built_entries.val(),
            Register::Capabilities => self.answer.d.next = self.capabilities.val(),
            Register::Rates => self.answer.d.next = self.rates.val(),
            Register::HandlerCores => self.answer.d.next = self.handler_cores.val(),
            Register::Node => self.answer.d.next = bit_cast::<64, 16>(self.settings.val().node),
            Register::MatchEntries => {
                self.answer.d.next = bit_cast::<64, 16>(self.settings.val().match_entries)
            }
            Register::ShortLimit => {
                self.answer.d.next = bit_cast::<64, 32>(self.settings.val().short_limit)
            }
            Register::RegionFirst => {
                self.answer.d.next = bit_cast::<64, 48>(self.settings.val().region_first)
            }
            Register::RegionLast => {
                self.answer.d.next = bit_cast::<64, 48>(self.settings.val().region_last)
            }
            Register::CompletionQueue => {
                self.answer.d.next = bit_cast::<64, 48>(self.queue.val().address)
            }
            Register::CompletionSlots => {
                self.answer.d.next = bit_cast::<64, 24>(self.queue.val().slots)
            }
            Register::OverflowBytes => {
                self.answer.d.next = bit_cast::<64, 32>(self.settings.val().overflow_bytes)
            }
            Register::RingHead => {
                self.answer.d.next = bit_cast::<64, 16>(self.ring_heads.row.val())
            }
            Register::FirstFault => {
                self.answer.d.next = bit_cast::<64, 4>(self.first.fault.val().into())
            }
            Register::PostedLength => {
                self.answer.d.next = bit_cast::<64, 32>(self.counted.row.val().posted_length)
            }
            Register::PostedPeak => {
                self.answer.d.next = bit_cast::<64, 32>(self.counted.row.val().posted_peak)
            }
            Register::UnexpectedLength => {
                self.answer.d.next = bit_cast::<64, 32>(self.counted.row.val().unexpected_length)
            }
            Register::UnexpectedPeak => {
                self.answer.d.next = bit_cast::<64, 32>(self.counted.row.val().unexpected_peak)
            }
            Register::Receives => {
                self.answer.d.next = bit_cast::<64, 48>(self.counted.row.val().receives)
            }
            Register::ExpectedShort => {
                self.answer.d.next = bit_cast::<64, 48>(self.counted.row.val().expected_short)
            }
            Register::ExpectedLong => {
                self.answer.d.next = bit_cast::<64, 48>(self.counted.row.val().expected_long)
            }
            Register::UnexpectedShort => {
                self.answer.d.next = bit_cast::<64, 48>(self.counted.row.val().unexpected_short)
            }
            Register::UnexpectedLong => {
                self.answer.d.next = bit_cast::<64, 48>(self.counted.row.val().unexpected_long)
            }
            Register::PostedHeldPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.holdings.row.val().posted_peak)
            }
            Register::UnexpectedHeldPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.holdings.row.val().unexpected_peak)
            }
            Register::SequenceNumbers => {
                self.answer.d.next = bit_cast::<64, 20>(self.settings.val().sequence_numbers)
            }
            Register::BuiltContexts => self.answer.d.next = self.built_contexts.val(),
            Register::Shared => {
                self.answer.d.next = 0.into();
                if self.settings.val().shared {
                    self.answer.d.next = 1.into();
                }
            }
            Register::InlineReceives => {
                self.answer.d.next = 0.into();
                if self.settings.val().inline_receives {
                    self.answer.d.next = 1.into();
                }
            }
            Register::CommonEntries => {
                self.answer.d.next = bit_cast::<64, 16>(self.settings.val().common_entries)
            }
            Register::Patience => {
                self.answer.d.next = bit_cast::<64, 16>(self.settings.val().patience)
            }
            Register::ReserveBytes => {
                self.answer.d.next = bit_cast::<64, 32>(self.settings.val().reserve_bytes)
            }
            Register::CardPostedPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.held.val().card_posted_peak)
            }
            Register::CardUnexpectedPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.held.val().card_unexpected_peak)
            }
            _ => self.answer.d.next = 0.into(),
        }
        if self.offset.val().get_bits::<4>(12) != self.register_page.val() {
            self.answer.d.next = 0.into();
        }
    }
}
