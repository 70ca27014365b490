//! The driver against the model, with a queue and overflow buffers so small that they are always
//! running out.

mod board;

use board::{Host, MEMORY_BYTES, hosts};
use matchwire_driver::{
    Address, Bus, BusCosts, Completion, Cookie, Destination, Endpoint, Error, Outcome, Payload,
    Reduction, SendPath, Setup, Span, Wanted, set_up,
};
use matchwire_spec::NodeId;
use matchwire_spec::{Fault, Register, TreeEntry};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const EAGER_LIMIT: usize = 2500;
const BUFFER_BYTES: usize = 3000;
const COSTS: BusCosts =
    BusCosts { store_ns: 140.0, line_ns: 40.0, dma_read_ns: 580.0, staging_ns: 0.0 };
const ANYTHING: Wanted = Wanted { context: 0, source: None, tag: None };

fn small(node: usize) -> Setup {
    Setup {
        match_entries: 8,
        region: Address(0)..=Address(MEMORY_BYTES as u64 + 4095),
        completion_slots: 8,
        overflow_bytes: 2560,
        max_overflow_buffers: 2,
        share_bytes: 6 * 2048,
        ..Setup::sharing(NodeId::from_index(node), 2, 0, EAGER_LIMIT as u32)
    }
}

struct Process {
    host: Host,
    endpoint: Endpoint<Host>,
    buffer: Address,
}

impl Process {
    fn start(mut host: Host, path: Option<SendPath>) -> Self {
        let setup = small(host.node);
        let grant = set_up(&mut host, setup).unwrap();
        let buffer = host.allocate(BUFFER_BYTES).unwrap();
        Self { endpoint: Endpoint::new(host.clone(), grant, COSTS, path).unwrap(), host, buffer }
    }

    fn other(&self, tag: u32) -> Destination {
        Destination {
            peer: matchwire_spec::NetAddress(1 - self.host.node as u16),
            context: 0,
            source: 0,
            tag,
        }
    }

    /// Says whether a completion is to come.
    fn send(&mut self, tag: u32, bytes: &[u8]) -> bool {
        self.host.write(self.buffer, bytes);
        let payload = Payload { address: self.buffer, bytes };
        self.endpoint.send(self.other(tag), payload, Cookie(tag)).unwrap() == SendPath::Dma
    }

    fn post(&mut self) {
        let span = Span { address: self.buffer, bytes: BUFFER_BYTES };
        self.endpoint.post(ANYTHING, span, Cookie(0)).unwrap();
    }

    fn received(&mut self) -> (u32, Vec<u8>) {
        let mut bytes = vec![0; BUFFER_BYTES];
        let receipt = match self.endpoint.wait().unwrap().outcome {
            Outcome::Received(receipt) => {
                self.host.read(self.buffer, &mut bytes);
                receipt
            }
            Outcome::Buffered(receipt, buffered) => {
                self.endpoint.collect(buffered, &mut bytes).unwrap();
                receipt
            }
            other => panic!("a receive ended as {other:?}"),
        };
        bytes.truncate(receipt.length as usize);
        (receipt.tag, bytes)
    }
}

fn job(hosts: &[Host; 2], path: Option<SendPath>) -> [Process; 2] {
    hosts.clone().map(|host| Process::start(host, path))
}

/// Messages of random sizes, expected and not.
fn exercise([sender, receiver]: &mut [Process; 2], messages: u32, longest: usize) {
    let mut random = SmallRng::seed_from_u64(1);
    for tag in 0..messages {
        let mut bytes = vec![0; random.random_range(0..=longest)];
        random.fill(&mut bytes[..]);
        let expected = random.random();
        if expected {
            receiver.post();
        }
        let pending = sender.send(tag, &bytes);
        if !expected {
            sender.host.settle();
            receiver.post();
        }
        assert_eq!(receiver.received(), (tag, bytes));
        if pending {
            let sent = Completion { cookie: Cookie(tag), outcome: Outcome::Done };
            assert_eq!(sender.endpoint.wait(), Ok(sent));
        }
    }
}

#[test]
fn every_path_carries_every_size() {
    let paths = [None, Some(SendPath::Pio), Some(SendPath::WriteCombining), Some(SendPath::Dma)];
    for preset in [matchwire_presets::datacenter(), matchwire_presets::ecp5()] {
        for path in paths {
            exercise(&mut job(&hosts(preset), path), 200, BUFFER_BYTES);
        }
    }
}

#[test]
fn the_counts_of_lines_and_completions_wrap() {
    exercise(&mut job(&hosts(matchwire_presets::datacenter()), None), 70_000, 8);
}

#[test]
fn a_second_job_runs_on_the_cards_that_the_first_left() {
    let hosts = hosts(matchwire_presets::ecp5());
    for _ in 0..2 {
        exercise(&mut job(&hosts, None), 51, BUFFER_BYTES);
    }
    job(&hosts, None)[0].post();
    assert_eq!(set_up(&mut hosts[0].clone(), small(0)).err(), Some(Error::CardInUse(1)));
}

#[test]
fn payloads_are_copied_out_when_the_card_needs_their_overflow_buffers() {
    let [mut sender, mut receiver] =
        job(&hosts(matchwire_presets::datacenter()), Some(SendPath::WriteCombining));
    for tag in 0..6 {
        sender.send(tag, &[tag as u8; 2000]);
    }
    assert_eq!(receiver.endpoint.poll(), Ok(None));
    assert_eq!(receiver.host.load(Register::UnexpectedLength.offset()), 6);
    assert_eq!(receiver.endpoint.usage().buffer_bytes, 2 * 2560 + 4 * 2000);
    assert!(sender.send(6, &[6; 2000]), "the seventh has no credit, and goes by rendezvous");
    for tag in 0..7 {
        receiver.post();
        assert_eq!(receiver.received(), (tag, vec![tag as u8; 2000]));
    }
}

#[test]
fn the_switch_sums_vectors_inline_and_by_dma() {
    let mut processes = job(&hosts(matchwire_presets::ecp5()), None);
    let tree = TreeEntry { children: 0b11, is_root: true, ..TreeEntry::default() };
    for (Process { endpoint, .. }, outcome) in
        processes.iter_mut().zip([Outcome::Done, Outcome::Refused])
    {
        endpoint.store_tree(NodeId(2), tree, Cookie(7)).unwrap();
        assert_eq!(endpoint.wait(), Ok(Completion { cookie: Cookie(7), outcome }));
    }
    for length in [0, 8, BUFFER_BYTES] {
        for Process { host, endpoint, buffer } in &mut processes {
            let bytes = &vec![1 + host.node as u8; length];
            host.write(*buffer, bytes);
            let sum = Reduction { bytes: length, result: Some(*buffer), ..Reduction::default() };
            endpoint.reduce(sum, Some(Payload { address: *buffer, bytes }), Cookie(1)).unwrap();
        }
        for Process { host, endpoint, buffer } in &mut processes {
            assert_eq!(
                endpoint.wait(),
                Ok(Completion { cookie: Cookie(1), outcome: Outcome::Done })
            );
            let mut result = vec![0; length];
            host.read(*buffer, &mut result);
            assert_eq!(result, vec![3; length]);
        }
    }
}

#[test]
fn memory_outside_the_region_or_the_host_is_a_bad_pointer() {
    let [mut process, _] = job(&hosts(matchwire_presets::ecp5()), Some(SendPath::Dma));
    let at = |address| Payload { address: Address(address), bytes: &[0; 8] };
    let refused = process.endpoint.send(process.other(0), at(u64::MAX), Cookie(0));
    assert_eq!(refused, Err(Error::OutsideRegion(at(u64::MAX).span())));
    process.endpoint.send(process.other(0), at(MEMORY_BYTES as u64), Cookie(0)).unwrap();
    let error = process.endpoint.wait().unwrap_err();
    assert!(matches!(error, Error::Faulted(Fault::BusError)) && error.is_bad_pointer());
}

#[test]
fn a_setup_that_cannot_work_is_refused() {
    let [mut host, _] = hosts(matchwire_presets::ecp5());
    let mut refusal = |setup| set_up(&mut host, setup).unwrap_err();
    assert!(matches!(refusal(Setup { completion_slots: 12, ..small(0) }), Error::BadSetup(_)));
    assert!(matches!(refusal(Setup { overflow_bytes: 64, ..small(0) }), Error::BadSetup(_)));
    assert_eq!(refusal(Setup { completion_slots: 2048, ..small(0) }), Error::OutOfMemory(64 << 10));
}
