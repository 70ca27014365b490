//! Registers and doorbells.

use super::Card;
use crate::contexts::ContextSet;
use matchwire_spec::{
    ADDRESS_BITS, ATTACHMENT_PAGE, ContextId, DOORBELL_PAGE, Doorbell, Fault, IDENTITY, LINE_BYTES,
    MAX_SEQUENCE_NUMBERS, NetAddress, Pacing, Queue, REGISTER_PAGE, Register,
};

/// The entry of a page's table that lies at `offset`.
fn lookup<T: Copy>(table: &[T], page: u32, offset: u32) -> Option<T> {
    table.get(offset.checked_sub(page)? as usize / 8).copied()
}

impl Card {
    pub(super) fn load(&self, owner: ContextId, offset: u32) -> u64 {
        lookup(Register::ALL, REGISTER_PAGE, offset)
            .map_or(0, |register| self.register(owner, register))
    }

    fn register(&self, owner: ContextId, register: Register) -> u64 {
        let own = &self.contexts[owner];
        let counts = &own.counts;
        match register {
            Register::Identity => IDENTITY,
            Register::BeatBytes => self.preset.beat_bytes() as u64,
            Register::BuiltEntries => self.preset.match_entries() as u64,
            Register::Capabilities => self.preset.capabilities().encode()[0],
            Register::Rates => self.preset.rates().encode()[0],
            Register::Node => self.node.0.into(),
            Register::MatchEntries => self.matcher.limit as u64,
            Register::ShortLimit => self.short_limit.into(),
            Register::RegionFirst => *self.region.start(),
            Register::RegionLast => *self.region.end(),
            Register::CompletionQueue => own.completions.address,
            Register::CompletionSlots => own.completions.slots.into(),
            Register::OverflowBytes => self.overflow_sizes.buffer.into(),
            Register::RingHead => own.command_ring.head().into(),
            Register::FirstFault => own.first_fault as u64,
            Register::PostedLength => counts.lengths[0],
            Register::PostedPeak => counts.peaks[0],
            Register::UnexpectedLength => counts.lengths[1],
            Register::UnexpectedPeak => counts.peaks[1],
            Register::Receives => counts.receives,
            Register::ExpectedShort => counts.expected.short,
            Register::ExpectedLong => counts.expected.long,
            Register::UnexpectedShort => counts.unexpected.short,
            Register::UnexpectedLong => counts.unexpected.long,
            Register::PostedHeldPeak => self.matcher.peak(owner, Queue::Posted) as u64,
            Register::UnexpectedHeldPeak => self.matcher.peak(owner, Queue::Unexpected) as u64,
            Register::SequenceNumbers => self.matcher.numbers as u64,
            Register::BuiltContexts => self.preset.contexts() as u64,
            Register::Shared => self.shared.into(),
            Register::InlineReceives => self.inline_receives.into(),
            Register::CommonEntries => self.matcher.common as u64,
            Register::Patience => self.patience.into(),
            Register::ReserveBytes => self.overflow_sizes.reserve.into(),
            Register::CardPostedPeak => self.matcher.peaks[0] as u64,
            Register::CardUnexpectedPeak => self.matcher.peaks[1] as u64,
            Register::HandlerCores => self.preset.handler_cores() as u64,
            _write_only => 0,
        }
    }

    pub(super) fn store_registers(
        &mut self,
        owner: ContextId,
        line: u32,
        data: &[u8; LINE_BYTES],
        strobes: u64,
    ) {
        let words = data.as_chunks().0.iter().zip(strobes.to_le_bytes());
        for (offset, (&bytes, strobes)) in (line..).step_by(8).zip(words) {
            let word = u64::from_le_bytes(bytes);
            if strobes != 0xff {
                continue;
            } else if let Some(register) = lookup(Register::ALL, REGISTER_PAGE, offset) {
                let needs_contexts =
                    [Register::Shared, Register::Strangers, Register::ForeignCounters];
                if self.preset.contexts() == 1 && needs_contexts.contains(&register) {
                    continue;
                }
                self.set(owner, register, word);
                self.endpoints.set(owner, register, word);
            } else if let Some(doorbell) = lookup(Doorbell::ALL, DOORBELL_PAGE, offset) {
                self.ring(owner, doorbell, word);
            } else if offset >= ATTACHMENT_PAGE && self.has_handlers() {
                self.open_handlers().pages.store(owner, offset, word);
            }
        }
    }

    fn ring(&mut self, owner: ContextId, doorbell: Doorbell, word: u64) {
        let (own, value) = (&mut self.contexts[owner], word % (1 << ADDRESS_BITS));
        match doorbell {
            Doorbell::CompletionsTaken => own.completions.taken = value as u32,
            Doorbell::FreeOverflow => own.overflow_buffers.give(value),
            Doorbell::FreeReserve => own.overflow_buffers.give_reserve(value),
            Doorbell::MoveCompletions => {
                own.completions.restart(value);
                own.completions.resize(1 << (word >> ADDRESS_BITS & 0x1f));
            }
        }
    }

    fn set(&mut self, owner: ContextId, register: Register, word: u64) {
        let (own, value) = (&mut self.contexts[owner], word % (1 << ADDRESS_BITS));
        match register {
            Register::Node => {
                self.node = NetAddress(value as u16).node();
                self.endpoints.node = self.node;
            }
            Register::MatchEntries | Register::SequenceNumbers if self.unlimited => {}
            Register::MatchEntries => {
                self.matcher.limit = self.preset.match_entries().min(value as usize)
            }
            Register::SequenceNumbers => {
                self.matcher.numbers = value.min(MAX_SEQUENCE_NUMBERS.into()) as usize
            }
            Register::ShortLimit => self.short_limit = value as u32,
            Register::RegionFirst => self.region = value..=*self.region.end(),
            Register::RegionLast => self.region = *self.region.start()..=value,
            Register::CompletionQueue => own.completions.restart(value),
            Register::CompletionSlots => own.completions.resize(value),
            Register::OverflowBytes => {
                (self.overflow_sizes.buffer, own.overflow_buffers) =
                    (value as u32, Default::default());
            }
            Register::FirstFault => own.first_fault = Fault::None,
            Register::Shared => self.shared = value & 1 == 1,
            Register::InlineReceives => self.inline_receives = value & 1 == 1,
            Register::CommonEntries => self.matcher.common = (value as u16).into(),
            Register::Patience => self.patience = value as u16,
            Register::ReserveBytes => self.overflow_sizes.reserve = value as u32,
            Register::Strangers => own.strangers = ContextSet(word),
            Register::ForeignCounters => own.foreign_counters = value as u8,
            Register::Pacing if self.preset.has_adaptive_routing() => {
                self.pacer.pacing = Pacing::decode([word, 0, 0, 0]).expect("it has no codes");
            }
            Register::HandlerShares if self.has_handlers() => {
                let most = self.preset.contexts().ilog2();
                self.open_handlers().pages.shares = most.min(value as u32 % 8);
            }
            _read_only => {}
        }
    }
}
