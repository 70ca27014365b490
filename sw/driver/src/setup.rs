//! The privileged step, which an operating system would take for a process.

use crate::{Address, Bus, Error};
use matchwire_spec::{
    ADDRESS_BITS, IDENTITY, MAX_SEQUENCE_NUMBERS, Preset, RECORD_BYTES, Register, SLAB_GRAIN_BYTES,
};
use std::ops::RangeInclusive;

/// How to set up a card. The ring and the slabs are all the memory that the card must reach.
#[derive(Clone, Debug)]
pub struct Setup {
    pub node: u16,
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
    pub event_slots: u16,
    /// A multiple of 64, with room for the longest eager message of any node.
    pub slab_bytes: u32,
    /// More than there are nodes, since each may pin one with a message that is half way in.
    pub max_slabs: usize,
    /// The eager payload that one node may have waiting at another; the same on all.
    pub share_bytes: u32,
}

impl Setup {
    /// For one of `nodes` hosts whose buffers may lie anywhere, and whose unexpected payloads must
    /// never take more than `buffer_bytes`.
    ///
    /// Half of that is slabs. The other half is shared out among the senders, and so is room for
    /// all their payloads, should those have to be copied out of the slabs.
    pub fn sharing(node: u16, nodes: u16, buffer_bytes: u64, eager_limit: u32) -> Self {
        const USUAL_SLAB_BYTES: u64 = 256 << 10;
        let grains = |bytes: u64| bytes.min(1 << 31) as u32 & !(SLAB_GRAIN_BYTES as u32 - 1);
        let share_bytes = grains(buffer_bytes / 2 / (u64::from(nodes) + 1));
        let slab_bytes = grains(USUAL_SLAB_BYTES.max(2 * u64::from(eager_limit))).min(share_bytes);
        Self {
            node,
            match_entries: u32::MAX,
            sequence_numbers: MAX_SEQUENCE_NUMBERS,
            eager_limit,
            region: Address(0)..=Address((1 << ADDRESS_BITS) - 1),
            event_slots: 4096,
            slab_bytes,
            max_slabs: (buffer_bytes / 2).checked_div(slab_bytes.into()).unwrap_or(0) as usize,
            share_bytes,
        }
    }

    fn check(&self) -> Result<(), Error> {
        let slab_fits = self.slab_bytes >= self.eager_limit.max(1).min(self.share_bytes)
            && self.slab_bytes.is_multiple_of(SLAB_GRAIN_BYTES as u32);
        let rules = [
            (self.sequence_numbers > 0, "a receive needs a sequence number"),
            (self.region.end().0 >> ADDRESS_BITS == 0, "an address has at most 48 bits"),
            (
                self.event_slots > 1 && self.event_slots.is_power_of_two(),
                "the event ring's slots must be a power of two, at least 2",
            ),
            (slab_fits, "a slab must be a multiple of 64 bytes, and hold any eager message"),
            (self.max_slabs > 0 || self.share_bytes == 0, "eager messages need at least one slab"),
        ];
        rules.iter().try_for_each(|&(holds, rule)| holds.then_some(()).ok_or(Error::BadSetup(rule)))
    }
}

/// The right to use a card that has been set up, and what its user must know of it.
#[derive(Debug)]
pub struct Grant {
    pub(crate) setup: Setup,
    pub(crate) preset: Preset,
    pub(crate) ring: Address,
    pub(crate) window_head: u16,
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
    let preset = Preset::ALL.into_iter().find(|preset| preset.beat_bytes() == beat_bytes);
    let built_entries = load(Register::BuiltEntries) as u32;
    let window_head = load(Register::WindowHead) as u16;
    setup.match_entries = setup.match_entries.min(built_entries);

    let ring_bytes = usize::from(setup.event_slots) * RECORD_BYTES;
    let ring = bus.allocate(ring_bytes).ok_or(Error::OutOfMemory(ring_bytes))?;
    for (register, value) in [
        (Register::EventSlots, 0), // Holds events back until the new ring is in place.
        (Register::FirstFault, 0),
        (Register::Node, setup.node.into()),
        (Register::MatchEntries, setup.match_entries.into()),
        (Register::SequenceNumbers, setup.sequence_numbers.into()),
        (Register::ShortLimit, setup.eager_limit.into()),
        (Register::RegionFirst, setup.region.start().0),
        (Register::RegionLast, setup.region.end().0),
        (Register::SlabBytes, setup.slab_bytes.into()),
        (Register::EventRing, ring.0),
        (Register::EventSlots, setup.event_slots.into()),
    ] {
        bus.store(register.offset(), value);
    }
    bus.fence();
    Ok(Grant { setup, preset: preset.unwrap_or_default(), ring, window_head })
}
