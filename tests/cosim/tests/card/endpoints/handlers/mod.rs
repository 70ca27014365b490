//! Packet handlers, with the same programs on Verilated cards and on the model.

mod jobs;
mod orders;
mod programs;
mod protection;
mod timing;

use super::{Bench, End, KEY, QUEUES, SLOT, SLOT_BYTES, SOURCE, extent, local, random_bytes, to};
use crate::forms::Forms;
use crate::twins::{Twins, shape};
use matchwire_cosim::{Random, for_seeds};
use matchwire_fabric::{Fabric, Output};
use matchwire_rtl::{RtlFabric, tops};
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::*;
use programs::Program;
use rand::Rng;

const REGION_BYTES: u32 = 0x7000;
const RING_BYTES: usize = EVENT_RING_SLOTS * RECORD_BYTES;
/// Each attachment of a test has so much of the code.
const CODE_WORDS: u16 = 256;
/// Its slot and its queue have the attachment's number, so that is from 1 to 3.
const NUMBERS: std::ops::Range<u8> = 1..4;

fn region(number: u8) -> u64 {
    0x2_0003 + 0x8000 * u64::from(number)
}

fn ring(number: u8) -> u64 {
    0x8_0000 + RING_BYTES as u64 * u64::from(number)
}

fn attachment(number: u8, program: &Program) -> Attachment {
    assert!(program.0.len() <= CODE_WORDS.into(), "{} instructions", program.0.len());
    Attachment {
        region: region(number),
        region_bytes: REGION_BYTES,
        budget: 20_000,
        code_start: CODE_WORDS * u16::from(number),
        code_words: program.0.len() as u16,
        events: ring(number) / 64,
        state_start: number.into(),
        state_grains: 1,
        ..Attachment::default()
    }
}

/// What has happened since the last look, on which the two backends agree.
#[derive(Default)]
struct Outcome {
    /// By host and attachment, in the order in which the Verilated card wrote them.
    events: Vec<[Vec<HandlerEvent>; NUMBERS.end as usize]>,
    endings: Vec<Ending>,
    completions: Vec<Vec<CompletionEntry>>,
    refusals: Vec<Refusal>,
}

fn fault_in(event: &HandlerEvent) -> HandlerFault {
    assert_eq!(event.kind, HandlerEventKind::Faulted);
    HandlerFault::decode([event.data, event.more_data, 0, 0]).unwrap()
}

/// The inverse of `Program::tell_job`.
fn job_in(event: &HandlerEvent) -> HandlerJob {
    HandlerJob::decode([event.data, event.more_data, event.last_data, 0]).unwrap()
}

impl Bench {
    /// Each of two contexts has half of the code and state. Replies to handlers become jobs.
    fn with_handlers(rtl: Box<dyn Fabric>, preset: Preset, contexts: u8, seed: u64) -> Self {
        let contexts = Vec::from_iter((0..contexts).map(ContextId));
        let mut bench = Self::on(Twins::around(rtl, shape(preset, 2), &contexts, seed), 2);
        for host in 0..bench.twins.rtl.hosts.len() {
            bench.twins.set(host, Register::HandlerShares, 1);
            bench.twins.on_both(host, |host| {
                host.memory[ring(0) as usize..ring(NUMBERS.end) as usize].fill(0)
            });
        }
        bench
    }

    fn store_words(&mut self, host: usize, offset: u32, words: &[u64]) {
        for (offset, &word) in (offset..).step_by(8).zip(words) {
            self.twins.on_both(host, |host| host.store(offset, word));
        }
    }

    /// Stores to a context's share of the code or state.
    fn load(&mut self, host: usize, is_state: bool, start: u32, words: &[u32]) {
        let target = LoadTarget { page: (start / 4096) as u8, is_state };
        self.store_words(host, LOAD_TARGET, &target.encode()[..1]);
        let join = |pair: &[u32]| pair.iter().rfold(0, |word, &half| word << 32 | u64::from(half));
        self.store_words(
            host,
            LOAD_PAGE + start % 4096,
            &Vec::from_iter(words.chunks(2).map(join)),
        );
    }

    fn attach(&mut self, host: usize, number: u8, program: &Program) {
        self.attach_as(host, number, program, attachment(number, program));
    }

    /// Clears its state, and gives it a slot and a queue of endpoint 0.
    fn attach_as(&mut self, host: usize, number: u8, program: &Program, record: Attachment) {
        self.load(host, false, 4 * u32::from(CODE_WORDS) * u32::from(number), &program.0);
        self.load(host, true, STATE_GRAIN_BYTES as u32 * u32::from(number), &[0; 64]);
        let arguments = [1, 2, 3, 4].map(|n| n << 40 | u64::from(number));
        self.store_words(host, attachment_offset(number), &[record.encode(), arguments].concat());
        let handled =
            |size| Extent { handled: true, attachment: number, ..extent(size) }.encode()[0];
        let (slot, queue) = (number, number);
        self.give(
            (host, 0),
            Access { slot, ..local(Verb::SetSlot, SLOT, handled(SLOT_BYTES)) },
            &[],
        );
        self.give((host, 0), Access { queue, ..local(Verb::SetQueue, QUEUES, handled(0)) }, &[]);
        self.twins.clusters().into_iter().for_each(|cluster| cluster.settle());
    }

    /// Until endpoint 0 is next given an answer.
    fn handle_replies(&mut self, host: usize) {
        let value = Extent { handled: true, ..extent(QUEUES) }.encode()[0];
        self.give((host, 0), local(Verb::SetQueue, 0, value), &[]);
        self.twins.clusters().into_iter().for_each(|cluster| cluster.settle());
    }

    /// Sends a message to an attachment's queue.
    fn enqueue(&mut self, from: End, (host, number): (usize, u8), value: u64, payload: &[u8]) {
        let message = to((host, 0), Verb::Enqueue, 0, payload.len());
        self.give(from, Access { queue: number, value, confirm: false, ..message }, payload);
    }

    /// Writes into an attachment's slot, from the segment.
    fn write(&mut self, from: End, (host, slot): (usize, u8), offset: u64, length: usize) {
        let write = Access { slot, confirm: false, ..to((host, 0), Verb::Write, offset, length) };
        self.give_indirect(from, write, SOURCE);
    }

    /// Runs both until they rest, and compares them. Each ring of events then starts afresh.
    fn outcome(&mut self) -> Outcome {
        let [rtl, model] = self.twins.clusters().map(|cluster| {
            cluster.settle();
            let mut outcome = Outcome::default();
            let jobs = cluster.history.drain(..).filter_map(|output| match output {
                Output::Job { node, trace, .. } => {
                    Some((node, JobTrace { core: 0, cycles: 0, ..trace }))
                }
                _ => None,
            });
            let mut jobs = Vec::from_iter(jobs);
            jobs.sort_by_key(|(node, trace)| (*node, trace.encode()));
            outcome.endings.extend(jobs.iter().map(|(_, trace)| trace.ending));
            for host in &mut cluster.hosts {
                let mut events = [const { Vec::new() }; NUMBERS.end as usize];
                for number in NUMBERS {
                    let slots = &mut host.memory[ring(number) as usize..][..RING_BYTES];
                    let used =
                        slots.as_chunks().0.iter().filter(|slot| **slot != [0; RECORD_BYTES]);
                    let own = &mut events[usize::from(number)];
                    own.extend(used.map(|slot| HandlerEvent::decode(from_bytes(slot)).unwrap()));
                    slots.fill(0);
                    if !own.is_empty() {
                        let record = attachment(number, &Program::new()).encode();
                        host.store(attachment_offset(number) + 16, record[2]);
                    }
                }
                outcome.events.push(events);
                outcome.completions.push(host.completions.clone());
                host.completions.retain(|entry| entry.kind != CompletionKind::RtsQueued);
            }
            (outcome, jobs)
        });
        assert_eq!(rtl.1, model.1, "in {:?}", self.preset);
        for (rtl, model) in rtl.0.events.iter().flatten().zip(model.0.events.iter().flatten()) {
            let [mut rtl, mut model] = [rtl.clone(), model.clone()];
            [&mut rtl, &mut model]
                .into_iter()
                .for_each(|all| all.sort_by_key(HandlerEvent::encode));
            rtl.iter().zip(&model).for_each(|(rtl, model)| assert_eq!(rtl, model));
            assert_eq!(rtl.len(), model.len(), "events in {:?}", self.preset);
        }
        Outcome { refusals: self.refusals(), ..rtl.0 }
    }

    fn in_region(&self, host: usize, number: u8, offset: u64, bytes: usize) -> Vec<u8> {
        self.twins.memory(host, region(number) + offset, bytes)
    }
}

/// Those that are large enough for these tests.
fn presets() -> Vec<Preset> {
    let is_wanted = |preset: &Preset| {
        [Engine::Handlers, Engine::Messages].iter().all(|&engine| preset.has(engine))
            && preset.contexts() > 1
            && preset.most_inline_bytes() >= 1024
    };
    let presets = Vec::from_iter(matchwire_rtl::presets().iter().copied().filter(is_wanted));
    assert!(!presets.is_empty(), "no preset has handlers");
    presets
}

fn skipping(preset: Preset) -> RtlFabric {
    RtlFabric::with_designs(shape(preset, 2), tops(preset, true), None).unwrap()
}

/// On two nodes with so many contexts each, whose ports are stalled at random.
fn on_cards(seeds: u64, contexts: u8, test: impl Fn(&mut Bench, &mut Random)) {
    for preset in presets() {
        for_seeds(seeds, |random| {
            // Clocking many idle cores in every cycle takes too long.
            let rtl: Box<dyn Fabric> = if preset.handler_cores() <= 2 {
                Box::new(Forms::stalled_at_random(shape(preset, 2), random.random()))
            } else {
                let mut rtl = skipping(preset);
                rtl.stall_at_random(random.random());
                Box::new(rtl)
            };
            test(&mut Bench::with_handlers(rtl, preset, contexts, random.random()), random);
        });
    }
}

/// A payload for the interpreter: the orders, and then noise.
fn script(orders: &[describe::Words], bytes: usize, random: &mut Random) -> Vec<u8> {
    let mut payload = Vec::from_iter(orders.iter().flat_map(|&order| to_bytes(order)));
    payload.extend(random_bytes(random, bytes - payload.len()));
    payload
}

/// An order for an access to slot 0 or queue 1 of a host's endpoint 1.
fn access_to(peer: u16, order: HandlerOrder) -> HandlerOrder {
    HandlerOrder { peer, endpoint: 1, queue: 1, key: KEY, ..order }
}
