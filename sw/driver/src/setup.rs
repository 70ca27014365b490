//! The privileged step, which an operating system would take for a process.

use crate::windows::Windows;
use crate::{Address, Bus, Error, Sizes};
use matchwire_spec::{
    ADDRESS_BITS, ContextId, Engine, IDENTITY, MAX_SEQUENCE_NUMBERS, NetAddress, NodeId,
    OVERFLOW_GRAIN_BYTES, Pacing, RECORD_BYTES, Register,
};
use std::ops::RangeInclusive;
use std::time::Duration;

/// How to set up a card. Its queue and the overflow buffers are all the memory that the card must
/// reach.
#[derive(Clone, Debug)]
pub struct Setup {
    pub node: NodeId,
    /// This process's context, and how many each card has in use, from the first on.
    pub context: ContextId,
    pub contexts: u8,
    /// Entries of each queue that the card holds for them all; the rest are spilled. More than it has means all
    /// that it has, and with 0 the driver does the matching.
    pub match_entries: u32,
    /// As the register `SequenceNumbers`.
    pub sequence_numbers: u32,
    /// A longer message goes by rendezvous.
    pub eager_limit: u32,
    /// The addresses that buffers may use.
    pub region: RangeInclusive<Address>,
    /// A power of two, at least 2.
    pub completion_slots: u32,
    /// A multiple of 64, with room for the longest eager message of any node.
    pub overflow_bytes: u32,
    /// More than there are nodes, since each may pin one with a message that is half way in.
    pub max_overflow_buffers: usize,
    /// The eager payload that one process may have waiting at another; the same on all.
    pub share_bytes: u32,
    /// With these the card never waits for this host. Without, it waits whenever the queue or the
    /// overflow buffers are full, which needs far less memory but holds up the network.
    pub guarantees: Option<Guarantees>,
    /// How long a search may hold up the card for the driver's answer.
    pub patience: Duration,
    /// As the register `InlineReceives`: a receive may complete as `Outcome::Inline`.
    pub inline_receives: bool,
    /// As the register of that name, and the same in all contexts.
    pub pacing: Pacing,
}

/// Room for all that the peers' credits let them send while this host is away.
#[derive(Clone, Copy, Debug)]
pub struct Guarantees {
    /// The messages that one process may send another before that has seen any; the same on all.
    pub window: u32,
    /// What that takes of the completion queue, which grows once the process needs more than the rest.
    pub reserved_slots: u32,
    /// As the register `ReserveBytes`.
    pub reserve_bytes: u32,
}

impl Setup {
    /// For one of `peers` processes whose buffers may lie anywhere, and whose unexpected payloads must
    /// never take more than `buffer_bytes`.
    ///
    /// Half of that is overflow buffers. The other half is shared out among the senders, and so is
    /// room for all their payloads, should those have to be copied out of the overflow buffers.
    pub fn sharing(node: NodeId, peers: u16, buffer_bytes: u64, eager_limit: u32) -> Self {
        const USUAL_OVERFLOW_BYTES: u64 = 256 << 10;
        let grains = |bytes: u64| bytes.min(1 << 31) as u32 & !(OVERFLOW_GRAIN_BYTES as u32 - 1);
        // One reserve must hold all the shares.
        let buffer_bytes = buffer_bytes.min(2 * u64::from(u32::MAX));
        let share_bytes = grains(buffer_bytes / 2 / (u64::from(peers) + 1));
        let overflow_bytes =
            grains(USUAL_OVERFLOW_BYTES.max(2 * u64::from(eager_limit))).min(share_bytes);
        Self {
            node,
            context: ContextId(0),
            contexts: 1,
            match_entries: u32::MAX,
            sequence_numbers: MAX_SEQUENCE_NUMBERS,
            eager_limit,
            region: Address(0)..=Address((1 << ADDRESS_BITS) - 1),
            completion_slots: 4096,
            overflow_bytes,
            max_overflow_buffers: (buffer_bytes / 2).checked_div(overflow_bytes.into()).unwrap_or(0)
                as usize,
            share_bytes,
            guarantees: None,
            patience: Duration::from_micros(100),
            inline_receives: false,
            pacing: Pacing::default(),
        }
    }

    /// Makes sure that the card never waits for this host, among so many `peers`, on a bus where a
    /// trip from the card to the host's memory and back takes `round_trip`.
    pub fn never_stalling(self, peers: u16, round_trip: Duration) -> Self {
        let window = Windows::size(peers);
        // Before a match the card looks for room for the longest message.
        let reserve_bytes = self.share_bytes * u32::from(peers) + self.overflow_bytes;
        // A driver that is busy with its own commands answers late. On a shared card that wait would
        // be its neighbours' too.
        let patience = match self.contexts {
            1 => 4 * round_trip + Duration::from_micros(8),
            _ => 2 * round_trip + Duration::from_nanos(1500),
        };
        Self {
            completion_slots: Windows::slots(peers),
            guarantees: Some(Guarantees {
                window,
                reserved_slots: Windows::reserved_slots(peers),
                reserve_bytes,
            }),
            patience,
            ..self
        }
    }

    pub(crate) fn address(&self) -> NetAddress {
        NetAddress::new(self.node, self.context)
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.contexts > 1
    }

    /// The entries that each context is sure of. On a shared card the other half is common.
    pub(crate) fn own_entries(&self) -> u32 {
        if self.is_shared() {
            self.match_entries / 2 / u32::from(self.contexts)
        } else {
            self.match_entries
        }
    }

    /// The card's counters are dealt out to the contexts in turn.
    pub(crate) fn own_counters(&self) -> u8 {
        (0..8).filter(|counter| counter % self.contexts == self.context.0).map(|n| 1 << n).sum()
    }

    fn check(&self) -> Result<(), Error> {
        let overflow_fits = self.overflow_bytes >= self.eager_limit.max(1).min(self.share_bytes)
            && self.overflow_bytes.is_multiple_of(OVERFLOW_GRAIN_BYTES as u32);
        let rules = [
            (self.context.0 < self.contexts, "the context must be among those in use"),
            (
                self.guarantees.is_some() || !self.is_shared(),
                "a shared card cannot wait for a host, so it needs guarantees of room",
            ),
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

/// Programs a context, and its card as every other context does too. The card is fresh from reset or left by a job that matched all its messages.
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
    if setup.is_shared() && load(Register::BuiltContexts) < setup.contexts.into() {
        return Err(Error::BadSetup("it has too few contexts; put fewer ranks on a node"));
    }
    let sizes = Sizes::read(bus);
    sizes.require(Engine::Messages)?;
    setup.match_entries = setup.match_entries.min(built_entries);

    let ring_bytes = setup.completion_slots as usize * RECORD_BYTES;
    let completion_queue = bus.allocate(ring_bytes).ok_or(Error::OutOfMemory(ring_bytes))?;
    let common_entries = setup.match_entries - setup.own_entries() * u32::from(setup.contexts);
    let patience = (setup.patience.as_nanos() * u128::from(sizes.rates.clock_mhz) / 1000) as u64;
    let reserve_bytes = setup.guarantees.map_or(0, |guarantees| guarantees.reserve_bytes);
    for (register, value) in [
        (Register::CompletionSlots, 0), // Holds completions back until the new queue is in place.
        (Register::FirstFault, 0),
        (Register::Node, setup.node.0.into()),
        (Register::Shared, setup.is_shared().into()),
        (Register::InlineReceives, setup.inline_receives.into()),
        (Register::Pacing, setup.pacing.encode()[0]),
        (Register::Strangers, u64::MAX.unbounded_shl(setup.contexts.into())),
        (Register::ForeignCounters, (!setup.own_counters()).into()),
        (Register::MatchEntries, setup.own_entries().into()),
        (Register::CommonEntries, common_entries.into()),
        (Register::Patience, patience.clamp(1, u16::MAX.into())),
        (Register::ReserveBytes, reserve_bytes.into()),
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
