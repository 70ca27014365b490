//! The privileged step, which an operating system would take for a process.

use crate::{Address, Bus, Error, Sizes};
use matchwire_spec::{
    ADDRESS_BITS, Engine, IDENTITY, MAX_SEQUENCE_NUMBERS, NodeId, OVERFLOW_GRAIN_BYTES,
    RECORD_BYTES, Register,
};
use std::ops::RangeInclusive;

/// How to set up a card. Its queue and the overflow buffers are all the memory that the card must
/// reach.
#[derive(Clone, Debug)]
pub struct Setup {
    pub node: NodeId,
    /// Entries of each queue that the card holds; the rest are spilled. More than it has means all
    /// that it has, and with 0 the driver does the matching.
    pub match_entries: u32,
    /// As the register `SequenceNumbers`.
    pub sequence_numbers: u32,
    /// A longer message goes by rendezvous.
    pub eager_limit: u32,
    /// The addresses that buffers may use.
    pub region: RangeInclusive<Address>,
    /// A power of two from 2 to 32,768.
    pub completion_slots: u16,
    /// A multiple of 64, with room for the longest eager message of any node.
    pub overflow_bytes: u32,
    /// More than there are nodes, since each may pin one with a message that is half way in.
    pub max_overflow_buffers: usize,
    /// The eager payload that one node may have waiting at another; the same on all.
    pub share_bytes: u32,
}

impl Setup {
    /// For one of `nodes` hosts whose buffers may lie anywhere, and whose unexpected payloads must
    /// never take more than `buffer_bytes`.
    ///
    /// Half of that is overflow buffers. The other half is shared out among the senders, and so is
    /// room for all their payloads, should those have to be copied out of the overflow buffers.
    pub fn sharing(node: NodeId, nodes: u16, buffer_bytes: u64, eager_limit: u32) -> Self {
        const USUAL_OVERFLOW_BYTES: u64 = 256 << 10;
        let grains = |bytes: u64| bytes.min(1 << 31) as u32 & !(OVERFLOW_GRAIN_BYTES as u32 - 1);
        let share_bytes = grains(buffer_bytes / 2 / (u64::from(nodes) + 1));
        let overflow_bytes =
            grains(USUAL_OVERFLOW_BYTES.max(2 * u64::from(eager_limit))).min(share_bytes);
        Self {
            node,
            match_entries: u32::MAX,
            sequence_numbers: MAX_SEQUENCE_NUMBERS,
            eager_limit,
            region: Address(0)..=Address((1 << ADDRESS_BITS) - 1),
            completion_slots: 4096,
            overflow_bytes,
            max_overflow_buffers: (buffer_bytes / 2).checked_div(overflow_bytes.into()).unwrap_or(0)
                as usize,
            share_bytes,
        }
    }

    fn check(&self) -> Result<(), Error> {
        let overflow_fits = self.overflow_bytes >= self.eager_limit.max(1).min(self.share_bytes)
            && self.overflow_bytes.is_multiple_of(OVERFLOW_GRAIN_BYTES as u32);
        let rules = [
            (self.sequence_numbers > 0, "a receive needs a sequence number"),
            (self.region.end().0 >> ADDRESS_BITS == 0, "an address has at most 48 bits"),
            (
                self.completion_slots > 1 && self.completion_slots.is_power_of_two(),
                "the completion queue's slots must be a power of two, at least 2",
            ),
            (
                overflow_fits,
                "an overflow buffer must be a multiple of 64 bytes, and hold any eager message",
            ),
            (
                self.max_overflow_buffers > 0 || self.share_bytes == 0,
                "eager messages need at least one overflow buffer",
            ),
        ];
        rules.iter().try_for_each(|&(holds, rule)| holds.then_some(()).ok_or(Error::BadSetup(rule)))
    }
}

/// The right to use a card that has been set up, and what its user must know of it.
#[derive(Debug)]
pub struct Grant {
    pub(crate) setup: Setup,
    pub(crate) sizes: Sizes,
    pub(crate) beat_bytes: usize,
    pub(crate) completion_queue: Address,
    pub(crate) ring_head: u16,
}

/// Programs a card, fresh from reset or left by a job that matched all its messages.
pub fn set_up(bus: &mut dyn Bus, mut setup: Setup) -> Result<Grant, Error> {
    setup.check()?;
    let mut load = |register: Register| bus.load(register.offset());
    let identity = load(Register::Identity);
    if identity != IDENTITY {
        return Err(Error::WrongCard(identity));
    }
    let leftovers = load(Register::PostedLength) + load(Register::UnexpectedLength);
    if leftovers > 0 {
        return Err(Error::CardInUse(leftovers));
    }
    let beat_bytes = load(Register::BeatBytes) as usize;
    let built_entries = load(Register::BuiltEntries) as u32;
    let ring_head = load(Register::RingHead) as u16;
    let sizes = Sizes::read(bus);
    sizes.require(Engine::Messages)?;
    setup.match_entries = setup.match_entries.min(built_entries);

    let ring_bytes = usize::from(setup.completion_slots) * RECORD_BYTES;
    let completion_queue = bus.allocate(ring_bytes).ok_or(Error::OutOfMemory(ring_bytes))?;
    for (register, value) in [
        (Register::CompletionSlots, 0), // Holds completions back until the new queue is in place.
        (Register::FirstFault, 0),
        (Register::Node, setup.node.0.into()),
        (Register::MatchEntries, setup.match_entries.into()),
        (Register::SequenceNumbers, setup.sequence_numbers.into()),
        (Register::ShortLimit, setup.eager_limit.into()),
        (Register::RegionFirst, setup.region.start().0),
        (Register::RegionLast, setup.region.end().0),
        (Register::OverflowBytes, setup.overflow_bytes.into()),
        (Register::CompletionQueue, completion_queue.0),
        (Register::CompletionSlots, setup.completion_slots.into()),
    ] {
        bus.store(register.offset(), value);
    }
    bus.fence();
    Ok(Grant { setup, sizes, beat_bytes, completion_queue, ring_head })
}
