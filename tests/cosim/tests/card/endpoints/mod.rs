//! User endpoints, with the same accesses on Verilated cards and on the model.

mod chains;
mod contexts;
mod handlers;
pub mod host;
mod interfaces;
mod protection;

use crate::twins::{Twins, shape};
use host::{INTERRUPT_WORDS, SEGMENT_BYTES, STATUS_WORDS, completion, segment, status};
use matchwire_cosim::{Random, for_seeds};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::IndexedRandom;

// Each segment: the queues, the free buffers, slot 0, memory to send from, and memory to read into.
const ANSWERS: u64 = 256;
const ENTRIES: u64 = 8;
const QUEUES: u64 = ANSWERS * QUEUE_ENTRY_BYTES as u64;
const FREE_BUFFERS: u64 = 0x5000;
const SLOT: u64 = 0x8003;
const SLOT_BYTES: u64 = 0x1_1000;
const SOURCE: u64 = 0x1_a000;
const LANDING: u64 = 0x2_b000;
const KEY: u32 = 0xab_cdef;

/// A host and one of its endpoints.
type End = (usize, u8);

fn token((node, own): End) -> u16 {
    0x8100 + 16 * node as u16 + u16::from(own)
}

fn queue_offset(queue: u8) -> u64 {
    QUEUES + (u64::from(queue) - 1) * ENTRIES * QUEUE_ENTRY_BYTES as u64
}

fn extent(size: u64) -> Extent {
    Extent { size, readable: true, writable: true, ..Extent::default() }
}

/// An access to slot 0 there, which asks to be answered.
fn to((node, endpoint): End, verb: Verb, offset: u64, length: usize) -> Access {
    let (destination, length) = (node as u16, length as u32);
    Access {
        verb,
        destination,
        endpoint,
        key: KEY,
        offset,
        length,
        confirm: true,
        ..Access::default()
    }
}

fn local(verb: Verb, offset: u64, value: u64) -> Access {
    Access { verb, offset, value, key: KEY, ..Access::default() }
}

struct Bench {
    twins: Twins,
    preset: Preset,
}

impl Bench {
    /// Every endpoint is open, with connections to all, three queues besides its own, and slot 0.
    fn new(preset: Preset, nodes: usize, random: &mut Random) -> Self {
        Self::on(Twins::new(shape(preset, nodes), random), nodes)
    }

    fn on(twins: Twins, nodes: usize) -> Self {
        let mut bench = Self { preset: twins.preset, twins };
        for node in 0..bench.twins.rtl.hosts.len() {
            bench.set(node, Register::StatusWords, 0, STATUS_WORDS);
            bench.set(node, Register::InterruptWords, 0, INTERRUPT_WORDS);
            (0..nodes).for_each(|far| bench.set(node, Register::Connections, far as u16, 0xffff));
            bench.set(node, Register::ConnectionNodes, 0, nodes as u64);
        }
        bench.ends().for_each(|end| bench.open(end));
        bench.answers();
        bench
    }

    fn ends(&self) -> impl Iterator<Item = End> + use<> {
        (0..self.twins.rtl.hosts.len())
            .flat_map(|node| (0..ENDPOINTS as u8).map(move |own| (node, own)))
    }

    fn open(&mut self, end @ (node, own): End) {
        self.set(node, Register::SegmentStart, own.into(), segment(own));
        self.set(node, Register::SegmentBytes, own.into(), SEGMENT_BYTES);
        self.set(node, Register::Token, own.into(), token(end).into());
        self.twins.on_both(node, |host| {
            host.user_rings[usize::from(own)] = Default::default();
            host.memory[segment(own) as usize..][..FREE_BUFFERS as usize].fill(0);
            host.memory[STATUS_WORDS as usize + 8 * usize::from(own)..][..8].fill(0);
        });
        self.give(end, local(Verb::SetQueue, 0, extent(QUEUES).encode()[0]), &[]);
        (1..4).for_each(|queue| self.set_queue(end, queue, false));
        self.give(end, local(Verb::SetSlot, SLOT, extent(SLOT_BYTES).encode()[0]), &[]);
    }

    fn set_queue(&mut self, end: End, queue: u8, interrupts: bool) {
        let value = Extent { interrupts, ..extent(ENTRIES * QUEUE_ENTRY_BYTES as u64) }.encode()[0];
        self.give(end, Access { queue, ..local(Verb::SetQueue, queue_offset(queue), value) }, &[]);
    }

    fn free(&mut self, end: End, buffer: u64) {
        let size = MAX_PAYLOAD_BYTES as u64;
        self.give(end, local(Verb::Free, FREE_BUFFERS + buffer * size, size), &[]);
    }

    fn set(&mut self, node: usize, register: Register, index: u16, value: u64) {
        let word = Indexed { value, index }.encode()[0];
        self.twins.set(node, register, word);
    }

    /// Fills in the token and the payload's size, and gives the address of the host that
    /// `destination` numbers, if there is one.
    fn give(&mut self, end: End, access: Access, payload: &[u8]) {
        let bytes = payload.len() as u16;
        let host = self.twins.rtl.hosts.get(usize::from(access.destination));
        let destination = host.map_or(access.destination, |host| host.address.0);
        self.give_raw(
            end,
            Access { origin: token(end), destination, bytes, ..access }.encode(),
            payload,
        );
    }

    fn give_indirect(&mut self, end: End, access: Access, source: u64) {
        self.give(end, Access { indirect: true, ..access }, &source.to_le_bytes());
    }

    fn give_raw(&mut self, (node, own): End, record: describe::Words, payload: &[u8]) {
        self.twins.on_both(node, |host| host.user_rings[usize::from(own)].command(record, payload));
    }

    /// Runs both until they rest, and compares them. Gives every endpoint's new answers, sorted
    /// since one from afar may come before or after one that never left.
    fn answers(&mut self) -> Vec<EndpointCompletion> {
        let ends: Vec<_> = self.ends().collect();
        let [rtl, model] = self.twins.clusters().map(|cluster| {
            cluster.settle();
            let of_end = |&(node, own): &End| {
                let memory = &mut cluster.hosts[node].memory;
                let Status { faults, refused, .. } = status(memory, STATUS_WORDS, own);
                let queue = &mut memory[segment(own) as usize..][..QUEUES as usize];
                let mut answers: Vec<_> =
                    queue.chunks(QUEUE_ENTRY_BYTES).filter_map(completion).collect();
                queue.fill(0);
                answers.sort_by_key(|answer| (answer.cookie, answer.encode()));
                (answers, faults, refused)
            };
            ends.iter().map(of_end).collect::<Vec<_>>()
        });
        for ((end, rtl), model) in ends.iter().zip(&rtl).zip(&model) {
            for (rtl, model) in rtl.0.iter().zip(&model.0) {
                assert_eq!(rtl, model, "{end:?} in {:?}", self.preset);
            }
            assert_eq!(rtl, model, "{end:?} in {:?}", self.preset);
        }
        self.twins.compare();
        for (&end, _) in ends.iter().zip(&rtl).filter(|(_, (answers, ..))| !answers.is_empty()) {
            self.give(end, local(Verb::SetQueue, 0, extent(QUEUES).encode()[0]), &[]);
        }
        rtl.into_iter().flat_map(|(answers, ..)| answers).collect()
    }

    fn refusals(&mut self) -> Vec<Refusal> {
        self.answers().iter().map(|answer| answer.refusal).collect()
    }

    fn read(&self, (node, own): End, offset: u64, bytes: usize) -> Vec<u8> {
        self.twins.memory(node, segment(own) + offset, bytes)
    }

    /// What a queue holds, as far as it has not wrapped.
    fn completions(&self, end: End, queue: u8) -> Vec<EndpointCompletion> {
        let entries = self.read(end, queue_offset(queue), ENTRIES as usize * QUEUE_ENTRY_BYTES);
        entries.chunks(QUEUE_ENTRY_BYTES).filter_map(completion).collect()
    }

    /// As the Verilated card last wrote it to these words.
    fn status(&self, (node, own): End, words: u64) -> Status {
        status(&self.twins.rtl.hosts[node].memory, words, own)
    }
}

fn on_benches(seeds: u64, test: impl Fn(&mut Bench, &mut Random)) {
    for preset in matchwire_cosim::whole_cards() {
        for_seeds(seeds, |random| test(&mut Bench::new(preset, 2, random), random));
    }
}

fn random_bytes(random: &mut Random, count: usize) -> Vec<u8> {
    (0..count).map(|_| random.random()).collect()
}

/// A request that is likely to be granted, and its payload.
fn plausible(far: End, verb: Verb, most_inline: usize, random: &mut Random) -> (Access, Vec<u8>) {
    let most = *[8, 40, 300, MAX_PAYLOAD_BYTES, 5000].choose(random).unwrap();
    let most = if verb == Verb::Enqueue { most.min(MAX_PAYLOAD_BYTES) } else { most };
    let element = *Element::WORDS.choose(random).unwrap();
    let length = if verb == Verb::Atomic { element.bytes() } else { random.random_range(0..=most) };
    let offset = match random.random_range(0..8) {
        0 => SLOT_BYTES + random.random_range(0..2) - length as u64,
        _ if verb == Verb::Atomic => 5 + length as u64 * random.random_range(0..20),
        _ => random.random_range(0..6000),
    };
    let mut access = Access {
        queue: random.random_range(1..4),
        notify: random.random_ratio(1, 4),
        confirm: random.random(),
        register: random.random_range(0..2),
        atomic: *Atomic::ALL.choose(random).unwrap(),
        element,
        cookie: random.random(),
        value: random.random(),
        ..to(far, verb, offset, length)
    };
    if verb != Verb::Enqueue && random.random_ratio(1, 3) {
        access.addressing = *Addressing::ALL.choose(random).unwrap();
        access.value = u64::from(8 * random.random_range(0..3_u32));
    }
    let payload = match verb {
        Verb::Atomic if access.atomic == Atomic::CompareSwap => vec![0; length],
        Verb::Atomic | Verb::Read => Vec::new(),
        Verb::Write if length <= 8 && random.random() => Vec::new(),
        _ if length <= most_inline && random.random() => random_bytes(random, length),
        _ => {
            access.indirect = true;
            (SOURCE + random.random_range(0..300)).to_le_bytes().into()
        }
    };
    (Access { bytes: payload.len() as u16, ..access }, payload)
}

/// Flips a bit of one of these fields.
fn spoil(record: &mut describe::Words, fields: &[&str], random: &mut Random) {
    let name = fields.choose(random).unwrap();
    let lower = Access::TABLE.fields.iter().take_while(|field| field.name != *name);
    let low: usize = lower.map(|field| field.bits).sum();
    let field = Access::TABLE.fields.iter().find(|field| field.name == *name).unwrap();
    let bit = low + random.random_range(0..field.bits);
    record[bit / 64] ^= 1 << (bit % 64);
}

/// Commands for the tables, with a wrong one now and then.
fn set_tables(bench: &mut Bench, end: End, random: &mut Random) {
    for queue in 1..4 {
        bench.set_queue(end, queue, random.random());
    }
    (0..random.random_range(0..6)).for_each(|buffer| bench.free(end, buffer));
    for _ in 0..4 {
        let size = random.random_range(0..SLOT_BYTES);
        let rights =
            Extent { readable: random.random(), writable: random.random(), ..extent(size) };
        let slot = random.random_range(1..=bench.preset.slots() as u8);
        let command = match random.random_range(0..5) {
            0 => local(Verb::SetSlot, SEGMENT_BYTES + 1 - size, rights.encode()[0]),
            1 => local(Verb::SetSlot, SLOT, rights.encode()[0]),
            2 => local(Verb::SetRegister, 0, random.random_range(0..100)),
            3 => local(Verb::Free, SEGMENT_BYTES - 2047, random.random_range(2047..=2048)),
            _ => Access { queue: 1, ..local(Verb::SetQueue, QUEUES + 8, 64) },
        };
        bench.give(end, Access { slot, confirm: random.random(), ..command }, &[]);
    }
}

fn random_accesses(bench: &mut Bench, rounds: usize, random: &mut Random) {
    const SPOILED: &[&str] = &[
        "origin",
        "destination",
        "queue",
        "slot",
        "key",
        "addressing",
        "atomic",
        "element",
        "length",
        "offset",
        "packet",
        "sender",
        "kind",
        "last",
    ];
    let hosts = bench.twins.rtl.hosts.len();
    let mut seen = std::collections::HashSet::new();
    for _ in 0..rounds {
        // Each host's requests go to one endpoint, and no two to the same, so that none race.
        let shift = random.random_range(0..hosts);
        let pairs = (0..hosts)
            .map(|node| {
                (
                    (node, random.random_range(0..2)),
                    ((node + shift) % hosts, random.random_range(2..4)),
                )
            })
            .collect::<Vec<_>>();
        pairs.iter().for_each(|&(_, far)| set_tables(bench, far, random));
        bench.answers();
        for (own, far) in pairs {
            let changes =
                (0..16).map(|n| [Verb::Write, Verb::Atomic, Verb::Enqueue][n * n % 7 % 3]);
            for (verb, landing) in changes.chain([Verb::Read; 3]).zip((0..3).cycle()) {
                let (mut access, payload) =
                    plausible(far, verb, bench.preset.most_inline_bytes(), random);
                if verb == Verb::Read {
                    access.value = LANDING + landing * 0x1f01;
                }
                let destination = bench.twins.address(far.0);
                let mut record = Access { origin: token(own), destination, ..access }.encode();
                if random.random_ratio(1, 4) {
                    spoil(&mut record, SPOILED, random);
                }
                // One bit may name another host, where it would race with that one's sender.
                let named = NetAddress((record[0] >> 32) as u16);
                let context = ContextId(named.context().0 % bench.preset.contexts() as u8);
                let reached = NetAddress::new(named.node(), context).0;
                if reached == destination || (0..hosts).all(|n| bench.twins.address(n) != reached) {
                    bench.give_raw(own, record, &payload);
                }
            }
        }
        seen.extend(bench.refusals());
    }
    assert!(seen.len() >= 8, "only {seen:?}");
}

#[test]
fn random_accesses_end_as_on_the_model() {
    on_benches(2, |bench, random| random_accesses(bench, 25, random));
}

#[test]
fn atomics_and_the_cards_reductions_share_its_alu() {
    on_benches(1, |bench, random| {
        for _ in 0..6 {
            let (length, cookie) = (4096, bench.twins.cookie());
            let [result, address] = [length; 2].map(|bytes| bench.twins.buffer(1, bytes));
            let (opcode, operation, element) = (Opcode::Combine, Operation::MaxLoc, Element::I64);
            let combine = ReduceCommand {
                opcode,
                words: 4,
                operation,
                element,
                result,
                address,
                length,
                cookie,
                ..ReduceCommand::default()
            };
            bench.twins.command(1, combine.encode(), &[]);
            for _ in 0..3 {
                let add =
                    Access { element, value: random.random(), ..to((1, 0), Verb::Atomic, 5, 8) };
                bench.give((0, 0), add, &[]);
            }
        }
        assert_eq!(bench.refusals(), [Refusal::None; 18]);
    });
}
