//! The privileged step, which an operating system would take for a process.

use crate::{Address, Bus, Error};
use matchwire_spec::{ADDRESS_BITS, IDENTITY, Preset, RECORD_BYTES, Register, SLAB_GRAIN_BYTES};
use std::ops::RangeInclusive;

/// How to set up a card. The ring and the slabs are all the memory that an endpoint allocates.
#[derive(Clone, Debug)]
pub struct Setup {
    pub node: u16,
    /// Usable entries per queue. More than the card has means all that it has.
    pub match_entries: u32,
    /// A longer message goes by rendezvous.
    pub eager_limit: u32,
    /// The addresses that buffers may use.
    pub region: RangeInclusive<Address>,
    /// A power of two from 2 to 32,768.
    pub event_slots: u16,
    /// A multiple of 64, and at least the eager limit of every node.
    pub slab_bytes: u32,
    /// With this many slabs full, eager messages wait in the network until one is emptied.
    pub max_slabs: usize,
}

impl Setup {
    /// For a host with memory to spare, whose buffers may lie anywhere.
    pub fn roomy(node: u16, match_entries: u32, eager_limit: u32) -> Self {
        const LEAST_SLAB_BYTES: u32 = 256 << 10;
        let slab_bytes = eager_limit.saturating_mul(2).clamp(LEAST_SLAB_BYTES, 1 << 31);
        Self {
            node,
            match_entries,
            eager_limit,
            region: Address(0)..=Address((1 << ADDRESS_BITS) - 1),
            event_slots: 4096,
            slab_bytes: slab_bytes.next_multiple_of(SLAB_GRAIN_BYTES as u32),
            max_slabs: usize::MAX,
        }
    }

    fn check(&self) -> Result<(), Error> {
        let slab_fits = self.slab_bytes >= self.eager_limit.max(1)
            && self.slab_bytes.is_multiple_of(SLAB_GRAIN_BYTES as u32);
        let rules = [
            (self.match_entries > 0, "a queue needs at least one entry"),
            (self.region.end().0 >> ADDRESS_BITS == 0, "an address has at most 48 bits"),
            (
                self.event_slots > 1 && self.event_slots.is_power_of_two(),
                "the event ring's slots must be a power of two, at least 2",
            ),
            (slab_fits, "a slab must be a multiple of 64 bytes, and no less than the eager limit"),
            (self.max_slabs > 0, "an endpoint needs at least one slab"),
        ];
        rules.iter().try_for_each(|&(holds, rule)| holds.then_some(()).ok_or(Error::BadSetup(rule)))
    }
}

/// The right to use a card that has been set up, and what its user must know of it.
#[derive(Debug)]
pub struct Grant {
    pub(crate) setup: Setup,
    pub(crate) preset: Preset,
    pub(crate) built_entries: u32,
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
    Ok(Grant { setup, preset: preset.unwrap_or_default(), built_entries, ring, window_head })
}
