use super::mailbox::Mailbox;
use super::{Counts, Privileged, Settings, Store};
use crate::cells::{Sink, Source, constant};
use crate::records::{Doorbell, Fault, Raw, Register};
use matchwire_spec::{
    DOORBELL_PAGE, IDENTITY, MAILBOX_PAGE, MAX_SEQUENCE_NUMBERS, Preset, REGISTER_PAGE,
};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The registers, doorbells and mailbox. A store takes a cycle for each word of its beat.
#[derive(LogicBlock, SmartDefault)]
pub struct Registers<const DATA_BITS: usize, const DATA_BYTES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) stores: Sink<Store<DATA_BITS, DATA_BYTES>>,
    pub load_offset: Signal<In, Bits<16>>,
    pub loaded: Signal<Out, Bits<64>>,
    pub settings: Signal<Out, Settings>,
    pub privileged: Signal<Out, Privileged>,
    pub handovers: Source<Raw>,
    pub counts: Signal<In, Counts>,
    pub ring_head: Signal<In, Bits<16>>,
    /// `None` in most cycles.
    pub fault: Signal<In, Fault>,
    pub first_fault: Signal<Out, Fault>,

    mail: Mailbox,
    held: DFF<Settings>,
    kept_fault: DFF<Fault>,
    /// Offset within the beat of the word being looked at.
    word: DFF<Bits<16>>,
    storing: DFF<Bit>,
    offset: DFF<Bits<16>>,
    value: DFF<Bits<64>>,
    answer: DFF<Bits<64>>,

    data: Signal<Local, Bits<DATA_BITS>>,
    strobes: Signal<Local, Bits<DATA_BYTES>>,
    next_word: Signal<Local, Bits<16>>,
    to_mailbox: Signal<Local, Bit>,
    to_register: Signal<Local, Bit>,
    waiting: Signal<Local, Bit>,
    stored: Signal<Local, Register>,
    rung: Signal<Local, Doorbell>,
    asked: Signal<Local, Register>,
    #[default(constant(IDENTITY as usize))]
    identity: Constant<Bits<64>>,
    #[default(constant(REGISTER_PAGE as usize >> 12))]
    register_page: Constant<Bits<4>>,
    #[default(constant(DOORBELL_PAGE as usize >> 12))]
    doorbell_page: Constant<Bits<4>>,
    #[default(constant(MAILBOX_PAGE as usize >> 5))]
    mailbox_record: Constant<Bits<11>>,
    #[default(constant(MAX_SEQUENCE_NUMBERS as usize))]
    most_numbers: Constant<Bits<20>>,
    #[default(constant(DATA_BITS / 8))]
    beat_bytes: Constant<Bits<64>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<Bits<16>>,
    #[default(constant(0))]
    built_entries: Constant<Bits<64>>,
    #[default(constant(0))]
    capabilities: Constant<Bits<64>>,
    #[default(constant(0))]
    rates: Constant<Bits<64>>,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Registers<DATA_BITS, DATA_BYTES> {
    pub fn new(preset: Preset) -> Self {
        Self {
            built_entries: constant(preset.match_entries()),
            capabilities: constant(preset.capabilities().encode()[0] as usize),
            rates: constant(preset.rates().encode()[0] as usize),
            ..Self::default()
        }
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Logic for Registers<DATA_BITS, DATA_BYTES> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, kept_fault, word, storing, offset, value, answer);
        self.settings.next = self.held.q.val();
        self.first_fault.next = self.kept_fault.q.val();
        self.loaded.next = self.answer.q.val();
        if self.kept_fault.q.val() == Fault::None {
            self.kept_fault.d.next = self.fault.val();
        }

        clock!(self, clock, mail);
        self.to_mailbox.next = self.storing.q.val()
            && (self.offset.q.val().get_bits::<11>(5) == self.mailbox_record.val());
        self.mail.reset.next = self.reset.val();
        self.mail.storing.next = self.to_mailbox.val();
        self.mail.place.next = self.offset.q.val().get_bits::<2>(3);
        self.mail.word.next = self.value.q.val();
        Source::<Raw>::link(&mut self.handovers, &mut self.mail.records);
        self.waiting.next = self.to_mailbox.val() && self.mail.records.valid.val();

        self.data.next = 0.into();
        self.strobes.next = 0.into();
        self.next_word.next = (self.word.q.val() + 8) & self.byte_mask.val();
        self.stores.ready.next = (self.next_word.val() == 0) && !self.waiting.val();
        if self.stores.valid.val() && !self.waiting.val() {
            self.data.next =
                self.stores.data.val().data >> (self.word.q.val().get_bits::<9>(0) << 3);
            self.strobes.next = self.stores.data.val().strobes >> self.word.q.val();
            self.offset.d.next = self.stores.data.val().offset | self.word.q.val();
            self.value.d.next = self.data.val().get_bits::<64>(0);
            self.word.d.next = self.next_word.val();
        }
        self.storing.d.next = self.waiting.val() || self.strobes.val().get_bits::<8>(0).all();

        self.held.d.next.queue_restarted = false;
        self.held.d.next.overflows_dropped = false;
        self.held.d.next.overflow_freed = false;
        self.stored.next = self.offset.q.val().get_bits::<9>(3).into();
        self.rung.next = self.offset.q.val().get_bits::<9>(3).into();
        self.to_register.next = self.storing.q.val()
            && (self.offset.q.val().get_bits::<4>(12) == self.register_page.val());
        self.privileged.next.valid = self.to_register.val();
        self.privileged.next.register = self.stored.val();
        self.privileged.next.value = self.value.q.val().get_bits::<48>(0);
        self.privileged.next.index = self.value.q.val().get_bits::<16>(48);
        if self.to_register.val() {
            match self.stored.val() {
                Register::Node => self.held.d.next.node = self.value.q.val().get_bits::<16>(0),
                Register::MatchEntries => {
                    self.held.d.next.match_entries = self.value.q.val().get_bits::<16>(0);
                    if self.value.q.val() > self.built_entries.val() {
                        self.held.d.next.match_entries =
                            bit_cast::<16, 64>(self.built_entries.val());
                    }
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
                Register::CompletionQueue => {
                    self.held.d.next.completion_queue = self.value.q.val().get_bits::<48>(0);
                    self.held.d.next.completions_taken = 0.into();
                    self.held.d.next.queue_restarted = true;
                }
                Register::CompletionSlots => {
                    self.held.d.next.completion_slots = self.value.q.val().get_bits::<16>(0)
                }
                Register::OverflowBytes => {
                    self.held.d.next.overflow_bytes = self.value.q.val().get_bits::<32>(0);
                    self.held.d.next.overflows_dropped = true;
                }
                Register::SequenceNumbers => {
                    self.held.d.next.sequence_numbers = self.value.q.val().get_bits::<20>(0);
                    if self.value.q.val().get_bits::<45>(19).any() {
                        self.held.d.next.sequence_numbers = self.most_numbers.val();
                    }
                }
                Register::FirstFault => self.kept_fault.d.next = Fault::None,
                _ => self.held.d.next.node = self.held.q.val().node,
            }
        }
        if self.storing.q.val()
            && (self.offset.q.val().get_bits::<4>(12) == self.doorbell_page.val())
        {
            match self.rung.val() {
                Doorbell::CompletionsTaken => {
                    self.held.d.next.completions_taken = self.value.q.val().get_bits::<16>(0)
                }
                Doorbell::FreeOverflow => {
                    self.held.d.next.free_overflow = self.value.q.val().get_bits::<48>(0);
                    self.held.d.next.overflow_freed = true;
                }
                _ => self.held.d.next.node = self.held.q.val().node,
            }
        }

        self.asked.next = self.load_offset.val().get_bits::<9>(3).into();
        match self.asked.val() {
            Register::Identity => self.answer.d.next = self.identity.val(),
            Register::BeatBytes => self.answer.d.next = self.beat_bytes.val(),
            Register::BuiltEntries => self.answer.d.next = self.built_entries.val(),
            Register::Capabilities => self.answer.d.next = self.capabilities.val(),
            Register::Rates => self.answer.d.next = self.rates.val(),
            Register::Node => self.answer.d.next = bit_cast::<64, 16>(self.held.q.val().node),
            Register::MatchEntries => {
                self.answer.d.next = bit_cast::<64, 16>(self.held.q.val().match_entries)
            }
            Register::ShortLimit => {
                self.answer.d.next = bit_cast::<64, 32>(self.held.q.val().short_limit)
            }
            Register::RegionFirst => {
                self.answer.d.next = bit_cast::<64, 48>(self.held.q.val().region_first)
            }
            Register::RegionLast => {
                self.answer.d.next = bit_cast::<64, 48>(self.held.q.val().region_last)
            }
            Register::CompletionQueue => {
                self.answer.d.next = bit_cast::<64, 48>(self.held.q.val().completion_queue)
            }
            Register::CompletionSlots => {
                self.answer.d.next = bit_cast::<64, 16>(self.held.q.val().completion_slots)
            }
            Register::OverflowBytes => {
                self.answer.d.next = bit_cast::<64, 32>(self.held.q.val().overflow_bytes)
            }
            Register::RingHead => self.answer.d.next = bit_cast::<64, 16>(self.ring_head.val()),
            Register::FirstFault => {
                self.answer.d.next = bit_cast::<64, 4>(self.kept_fault.q.val().into())
            }
            Register::PostedLength => {
                self.answer.d.next = bit_cast::<64, 32>(self.counts.val().posted_length)
            }
            Register::PostedPeak => {
                self.answer.d.next = bit_cast::<64, 32>(self.counts.val().posted_peak)
            }
            Register::UnexpectedLength => {
                self.answer.d.next = bit_cast::<64, 32>(self.counts.val().unexpected_length)
            }
            Register::UnexpectedPeak => {
                self.answer.d.next = bit_cast::<64, 32>(self.counts.val().unexpected_peak)
            }
            Register::Receives => {
                self.answer.d.next = bit_cast::<64, 48>(self.counts.val().receives)
            }
            Register::ExpectedShort => {
                self.answer.d.next = bit_cast::<64, 48>(self.counts.val().expected_short)
            }
            Register::ExpectedLong => {
                self.answer.d.next = bit_cast::<64, 48>(self.counts.val().expected_long)
            }
            Register::UnexpectedShort => {
                self.answer.d.next = bit_cast::<64, 48>(self.counts.val().unexpected_short)
            }
            Register::UnexpectedLong => {
                self.answer.d.next = bit_cast::<64, 48>(self.counts.val().unexpected_long)
            }
            Register::PostedHeldPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.counts.val().posted_held_peak)
            }
            Register::UnexpectedHeldPeak => {
                self.answer.d.next = bit_cast::<64, 16>(self.counts.val().unexpected_held_peak)
            }
            Register::SequenceNumbers => {
                self.answer.d.next = bit_cast::<64, 20>(self.held.q.val().sequence_numbers)
            }
            _ => self.answer.d.next = 0.into(),
        }
        if self.load_offset.val().get_bits::<4>(12) != self.register_page.val() {
            self.answer.d.next = 0.into();
        }

        if self.reset.val() {
            self.held.d.next = 0.into();
            self.held.d.next.match_entries = bit_cast::<16, 64>(self.built_entries.val());
            self.held.d.next.sequence_numbers = self.most_numbers.val();
            self.kept_fault.d.next = Fault::None;
            self.word.d.next = 0.into();
            self.storing.d.next = false;
        }
    }
}
