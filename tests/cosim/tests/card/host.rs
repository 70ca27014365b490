//! The least host that will do for one context: it stores commands, serves DMA and takes
//! completions.

use crate::endpoints::host::{UserRing, line_store};
use matchwire_cosim::Random;
use matchwire_fabric::{ToCard, ToHost};
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::*;
use rand::Rng;
use std::collections::VecDeque;

/// Small, so that the queue fills and wraps and overflow buffers close all the time.
const SMALL_QUEUE: CompletionQueue = CompletionQueue { address: 0, slots: 4, taken: 0 };
/// A shared card does not wait for room.
const LARGE_QUEUE: CompletionQueue =
    CompletionQueue { address: MEMORY_BYTES, slots: 512, taken: 0 };
pub const OVERFLOW_BYTES: u64 = 8192;
pub const RESERVE_BYTES: u64 = 0x2_0000;
pub const SHORT_LIMIT: u64 = 3000;

// Each context's memory: the small queue; the region, with a part that the host refuses, the
// overflow buffers and the reserves; and room for two large queues.
pub const BUFFERS: u64 = 0x1000;
pub const REFUSED: u64 = 0x1f_f000;
const OVERFLOW_BUFFERS: u64 = 0x20_0000;
pub const RESERVES: u64 = 0x38_0000;
pub const MEMORY_BYTES: u64 = 0x40_0000;
pub const SPARE_QUEUE: u64 = MEMORY_BYTES + 0x4000;
const MEMORY_END: u64 = SPARE_QUEUE + 0x4000;

#[derive(Clone, Copy, Default)]
struct CompletionQueue {
    address: u64,
    slots: u32,
    taken: u32,
}

impl CompletionQueue {
    fn take(&mut self, memory: &[u8]) -> Option<CompletionEntry> {
        let slot =
            memory[self.address as usize..].as_chunks().0[(self.taken % self.slots) as usize];
        let completion = CompletionEntry::decode(from_bytes(&slot)).expect("a completion");
        let is_new = completion.phase == (self.taken & self.slots == 0);
        self.taken += u32::from(is_new);
        is_new.then_some(completion)
    }
}

#[derive(Default)]
pub struct Host {
    pub address: NetAddress,
    /// It takes no completions and gives no buffers, but its memory is still there.
    pub is_away: bool,
    /// The card may have been given any pointer. Those outside the memory are refused.
    pub is_wild: bool,
    pub is_shared: bool,
    pub withholds_reserves: bool,
    pub memory: Vec<u8>,
    /// With the fields that a completion's kind does not fill set to zero.
    pub completions: Vec<CompletionEntry>,
    pub traces: Vec<MatchTrace>,
    pub user_rings: [UserRing; ENDPOINTS],
    commands: VecDeque<Vec<u8>>,
    pub stores: VecDeque<ToCard>,
    /// The completions that each read still lacks.
    pub reads: Vec<VecDeque<ToCard>>,
    pub loaded: VecDeque<u64>,
    lines_stored: u16,
    ring_head: u16,
    queue: CompletionQueue,
    /// The queue that the card has been told to move to, until it has.
    next_queue: Option<CompletionQueue>,
    buffers_given: u64,
    buffers_closed: u64,
    reserves_given: u64,
    has_spare_reserve: bool,
}

impl Host {
    /// With the stores that set its context up.
    pub fn new(address: NetAddress, is_shared: bool, random: &mut Random) -> Self {
        let queue = if is_shared { LARGE_QUEUE } else { SMALL_QUEUE };
        let memory = vec![0; MEMORY_END as usize];
        let mut host = Self { address, is_shared, queue, memory, ..Self::default() };
        random.fill(&mut host.memory[BUFFERS as usize..MEMORY_BYTES as usize]);
        for (register, value) in [
            (Register::Node, address.node().0.into()),
            (Register::Shared, is_shared.into()),
            (Register::ShortLimit, SHORT_LIMIT),
            (Register::RegionFirst, BUFFERS),
            (Register::RegionLast, MEMORY_BYTES - 1),
            (Register::CompletionQueue, queue.address),
            (Register::CompletionSlots, queue.slots.into()),
            (Register::OverflowBytes, OVERFLOW_BYTES),
            (Register::ReserveBytes, RESERVE_BYTES),
        ] {
            host.store(register.offset(), value);
        }
        host.give_buffers();
        host
    }

    pub fn store(&mut self, offset: u32, value: u64) {
        let within = offset as usize % LINE_BYTES;
        let mut data = [0; LINE_BYTES];
        data[within..][..8].copy_from_slice(&value.to_le_bytes());
        self.stores.push_back(ToCard::Store {
            offset: offset - within as u32,
            data,
            strobes: 0xff << within,
        });
    }

    pub fn command(&mut self, record: Words, inline: &[u8]) {
        let mut bytes = [&to_bytes(record), inline].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        self.commands.push_back(bytes);
    }

    pub fn mail(&mut self, handover: Handover) {
        for (word, value) in handover.encode().into_iter().enumerate().rev() {
            self.store(MAILBOX_PAGE + 8 * word as u32, value);
        }
    }

    pub fn move_completions(&mut self, address: u64, slots: u32) {
        let word = u64::from(slots.ilog2()) << ADDRESS_BITS | address;
        self.store(Doorbell::MoveCompletions.offset(), word);
        self.next_queue = Some(CompletionQueue { address, slots, taken: 0 });
    }

    /// Keeps the card at one overflow buffer and, if it is shared, one spare reserve.
    pub fn give_buffers(&mut self) {
        if self.is_away {
            return;
        }
        if self.buffers_given == self.buffers_closed {
            let offset = self.buffers_given * OVERFLOW_BYTES % (RESERVES - OVERFLOW_BUFFERS);
            self.store(Doorbell::FreeOverflow.offset(), OVERFLOW_BUFFERS + offset);
            self.buffers_given += 1;
        }
        if self.is_shared && !self.has_spare_reserve && !self.withholds_reserves {
            let offset = self.reserves_given * RESERVE_BYTES % (MEMORY_BYTES - RESERVES);
            self.store(Doorbell::FreeReserve.offset(), RESERVES + offset);
            (self.reserves_given, self.has_spare_reserve) = (self.reserves_given + 1, true);
        }
    }

    pub fn fill_rings(&mut self, preset: Preset) {
        for (command_ring, own) in self.user_rings.iter_mut().zip(0..) {
            self.stores.extend(command_ring.stores(own, preset.endpoint_lines(), &self.memory));
        }
        while let Some(command) = self.commands.pop_front_if(|command| {
            let ahead = usize::from(self.lines_stored.wrapping_sub(self.ring_head));
            ahead * LINE_BYTES + command.len() <= COMMAND_RING_BYTES
        }) {
            for line in command.chunks(LINE_BYTES) {
                let offset = COMMAND_RING_PAGE
                    + (usize::from(self.lines_stored) * LINE_BYTES % COMMAND_RING_BYTES) as u32;
                self.stores.push_back(line_store(offset, line));
                self.lines_stored = self.lines_stored.wrapping_add(1);
            }
        }
    }

    pub fn serve(&mut self, transaction: ToHost, random: &mut Random) {
        match transaction {
            ToHost::Loaded(value) => self.loaded.push_back(value),
            ToHost::Write { address, data } | ToHost::LongWrite { address, data } => {
                let start = ContextId::of_dma_address(address).1 as usize;
                match self.memory.get_mut(start..start + data.len()) {
                    Some(place) => place.copy_from_slice(&data),
                    None => assert!(self.is_wild, "{} has no memory at {start:#x}", self.address),
                }
                self.take_completions();
            }
            ToHost::Read { tag, address, bytes } | ToHost::LongRead { tag, address, bytes, .. } => {
                let (_, address) = ContextId::of_dma_address(address);
                let (mut at, end) = (address as usize, address as usize + bytes);
                let mut parts = VecDeque::new();
                while at < end {
                    let stop = end.min(at / 64 * 64 + 64 * random.random_range(1..=4));
                    // A long read may run into the refused page, or out of it.
                    let stop = stop.min((at + 1).next_multiple_of(READ_BURST_BYTES));
                    let failed = (REFUSED..OVERFLOW_BUFFERS).contains(&(at as u64))
                        || self.is_wild && stop > self.memory.len();
                    let data =
                        if failed { vec![0; stop - at] } else { self.memory[at..stop].to_vec() };
                    parts.push_back(ToCard::Completion { tag, data, last: stop == end, failed });
                    at = stop;
                }
                self.reads.push(parts);
            }
        }
    }

    pub fn take_completions(&mut self) {
        while let Some(completion) = self.next_completion() {
            if self.next_queue.is_none() {
                self.store(Doorbell::CompletionsTaken.offset(), self.queue.taken.into());
            }
            self.ring_head = completion.ring_head;
            if completion.kind == CompletionKind::OverflowClosed && completion.address < RESERVES {
                // It had no other, so it has opened any reserve.
                (self.buffers_closed, self.has_spare_reserve) = (self.buffers_closed + 1, false);
            }
            // On a shared card that would race with the messages, so it waits until all is at rest.
            if !self.is_shared {
                self.give_buffers();
            }
            self.completions.extend(essence(completion));
        }
    }

    fn next_completion(&mut self) -> Option<CompletionEntry> {
        if self.is_away {
            return None;
        }
        self.queue.take(&self.memory).or_else(|| {
            let first = self.next_queue.as_mut()?.take(&self.memory)?;
            self.queue = self.next_queue.take()?;
            Some(first)
        })
    }
}

/// What the contract promises of a completion.
fn essence(completion: CompletionEntry) -> Option<CompletionEntry> {
    let CompletionEntry {
        kind,
        fault,
        cookie,
        length,
        source,
        address,
        tag,
        context,
        origin,
        found,
        ..
    } = completion;
    let bare = CompletionEntry { kind, ..CompletionEntry::default() };
    let message = CompletionEntry { source, tag, length, ..bare };
    let buffered = CompletionEntry { context, origin, address, ..message };
    Some(match kind {
        CompletionKind::Sent
        | CompletionKind::RdmaReadDone
        | CompletionKind::Reduced
        | CompletionKind::Cancelled => CompletionEntry { cookie, ..bare },
        CompletionKind::Received => {
            let received = CompletionEntry { cookie, origin, ..message };
            completion.payload().map_or(received, |payload| received.with_payload(&payload))
        }
        CompletionKind::Matched => CompletionEntry { cookie, context, ..message },
        CompletionKind::Pong => CompletionEntry { cookie, origin, length, ..bare },
        CompletionKind::Credited => CompletionEntry { origin, ..message },
        CompletionKind::Buffered => buffered,
        CompletionKind::Claimed => CompletionEntry { cookie, ..buffered },
        CompletionKind::OverflowClosed => CompletionEntry { address, length, ..bare },
        CompletionKind::Faulted => CompletionEntry { fault, ..bare },
        CompletionKind::Probed if !found => bare,
        CompletionKind::Probed | CompletionKind::Asked | CompletionKind::Parked => {
            CompletionEntry { found, ..CompletionEntry::about(kind, completion.entry()) }
        }
        CompletionKind::Spilled
        | CompletionKind::Evicted
        | CompletionKind::Queued
        | CompletionKind::RtsQueued => CompletionEntry::about(kind, completion.entry()),
        CompletionKind::Paused => bare,
        CompletionKind::LinesFreed => return None,
    })
}
