//! The least host that will do, on either backend: it stores commands, serves DMA and takes
//! completions.

use crate::endpoints::host::{UserRing, line_store};
use matchwire_cosim::Random;
use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard, ToHost};
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::*;
use rand::{Rng, SeedableRng};
use std::collections::VecDeque;

/// Small, so that the queue fills and wraps and overflow buffers close all the time.
const RING_SLOTS: u16 = 4;
pub const OVERFLOW_BYTES: u64 = 8192;
pub const SHORT_LIMIT: u64 = 3000;

// Each node's memory: the queue, the endpoint's region with a part that the host refuses, the
// overflow buffers.
pub const BUFFERS: u64 = 0x1000;
pub const REFUSED: u64 = 0x1f_f000;
const OVERFLOW_BUFFERS: u64 = 0x20_0000;
pub const MEMORY_BYTES: u64 = 0x40_0000;

const STEP: Time = Time::from_ns(100);
/// No test takes this many steps to settle.
const STEP_LIMIT: usize = 200_000;

#[derive(Default)]
pub struct Host {
    pub memory: Vec<u8>,
    /// With the fields that a completion's kind does not fill set to zero.
    pub completions: Vec<CompletionEntry>,
    pub traces: Vec<MatchTrace>,
    pub user_rings: [UserRing; ENDPOINTS],
    commands: VecDeque<Vec<u8>>,
    pub stores: VecDeque<ToCard>,
    /// The completions that each read still lacks.
    reads: Vec<VecDeque<ToCard>>,
    loaded: Vec<u64>,
    lines_stored: u16,
    ring_head: u16,
    completions_taken: u16,
    buffers_given: u64,
}

impl Host {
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

    fn give_overflow_buffer(&mut self) {
        self.store(
            Doorbell::FreeOverflow.offset(),
            OVERFLOW_BUFFERS + OVERFLOW_BYTES * self.buffers_given,
        );
        self.buffers_given += 1;
    }

    fn fill_rings(&mut self, preset: Preset) {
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

    fn serve(&mut self, transaction: ToHost, random: &mut Random) {
        match transaction {
            ToHost::Loaded(value) => self.loaded.push(value),
            ToHost::Write { address, data } | ToHost::LongWrite { address, data } => {
                self.memory[address as usize..][..data.len()].copy_from_slice(&data)
            }
            ToHost::Read { tag, address, bytes } | ToHost::LongRead { tag, address, bytes, .. } => {
                let (mut at, end) = (address as usize, address as usize + bytes);
                let mut parts = VecDeque::new();
                while at < end {
                    let stop = end.min(at / 64 * 64 + 64 * random.random_range(1..=4));
                    // A long read may run into the refused page, or out of it.
                    let stop = stop.min((at + 1).next_multiple_of(READ_BURST_BYTES));
                    let failed = (REFUSED..OVERFLOW_BUFFERS).contains(&(at as u64));
                    let data =
                        if failed { vec![0; stop - at] } else { self.memory[at..stop].to_vec() };
                    parts.push_back(ToCard::Completion { tag, data, last: stop == end, failed });
                    at = stop;
                }
                self.reads.push(parts);
            }
        }
    }

    fn take_completions(&mut self) {
        loop {
            let slot = usize::from(self.completions_taken % RING_SLOTS);
            let completion = CompletionEntry::decode(from_bytes(&self.memory.as_chunks().0[slot]))
                .expect("a completion");
            if completion.phase != (self.completions_taken & RING_SLOTS == 0) {
                return;
            }
            self.completions_taken = self.completions_taken.wrapping_add(1);
            self.store(Doorbell::CompletionsTaken.offset(), self.completions_taken.into());
            self.ring_head = completion.ring_head;
            if completion.kind == CompletionKind::OverflowClosed {
                self.give_overflow_buffer();
            }
            self.completions.extend(essence(completion));
        }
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
        CompletionKind::Received => CompletionEntry { cookie, origin, ..message },
        CompletionKind::Matched => CompletionEntry { cookie, ..message },
        CompletionKind::Pong => CompletionEntry { cookie, origin, length, ..bare },
        CompletionKind::Credited => CompletionEntry { origin, ..message },
        CompletionKind::Buffered => buffered,
        CompletionKind::Claimed => CompletionEntry { cookie, ..buffered },
        CompletionKind::OverflowClosed => CompletionEntry { address, length, ..bare },
        CompletionKind::Faulted => CompletionEntry { fault, ..bare },
        CompletionKind::Probed if !found => bare,
        CompletionKind::Probed | CompletionKind::Asked => {
            CompletionEntry { found, ..CompletionEntry::about(kind, completion.entry()) }
        }
        CompletionKind::Spilled | CompletionKind::Evicted => {
            CompletionEntry::about(kind, completion.entry())
        }
        CompletionKind::RtsQueued | CompletionKind::Paused => bare,
        CompletionKind::LinesFreed => return None,
    })
}

pub struct Cluster {
    pub hosts: Vec<Host>,
    /// All that has left the cards.
    pub history: Vec<Output>,
    pub now: Time,
    pub fabric: Box<dyn Fabric>,
    preset: Preset,
    random: Random,
}

impl Cluster {
    /// Sets up every card. The same seed gives the same memory.
    pub fn new(fabric: Box<dyn Fabric>, shape: &Shape, seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let host = |node| {
            let mut host = Host { memory: vec![0; MEMORY_BYTES as usize], ..Host::default() };
            random.fill(&mut host.memory[BUFFERS as usize..]);
            for (register, value) in [
                (Register::Node, node),
                (Register::ShortLimit, SHORT_LIMIT),
                (Register::RegionFirst, BUFFERS),
                (Register::RegionLast, MEMORY_BYTES - 1),
                (Register::CompletionQueue, 0),
                (Register::CompletionSlots, RING_SLOTS.into()),
                (Register::OverflowBytes, OVERFLOW_BYTES),
            ] {
                host.store(register.offset(), value);
            }
            host.give_overflow_buffer();
            host
        };
        let hosts = (0..shape.topology.nodes() as u64).map(host).collect();
        let mut cluster = Self {
            hosts,
            history: Vec::new(),
            now: Time::ZERO,
            fabric,
            preset: shape.preset,
            random,
        };
        cluster.settle();
        cluster
    }

    /// Runs until nothing more can happen.
    pub fn settle(&mut self) {
        let mut outputs = Vec::new();
        for _ in 0..STEP_LIMIT {
            let mut waiting = false;
            for (node, host) in self.hosts.iter_mut().enumerate() {
                host.fill_rings(self.preset);
                for store in host.stores.drain(..) {
                    self.fabric.deliver(node, self.now, store);
                }
                while !host.reads.is_empty() && self.random.random_ratio(9, 10) {
                    let read = self.random.random_range(0..host.reads.len());
                    self.fabric.deliver(node, self.now, host.reads[read].pop_front().unwrap());
                    host.reads.retain(|parts| !parts.is_empty());
                }
                waiting |= !host.reads.is_empty();
            }
            if !waiting && self.fabric.next_activity().is_none() {
                return;
            }
            self.now += STEP;
            self.fabric.run_until(self.now, &mut outputs);
            self.history.extend_from_slice(&outputs);
            for output in outputs.drain(..) {
                match output {
                    Output::Pcie { node, transaction, .. } => {
                        self.hosts[node].serve(transaction, &mut self.random);
                        self.hosts[node].take_completions();
                    }
                    Output::Match { node, trace, .. } => self.hosts[node].traces.push(trace),
                }
            }
        }
        panic!("the cluster has not settled");
    }

    pub fn registers(&mut self, node: usize) -> Vec<(Register, u64)> {
        let loads = Register::ALL.iter().map(|register| ToCard::Load { offset: register.offset() });
        self.hosts[node].stores.extend(loads);
        self.settle();
        Register::ALL.iter().copied().zip(self.hosts[node].loaded.drain(..)).collect()
    }
}
