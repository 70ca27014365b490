//! The parts of the contract that a well-behaved driver never reaches.

use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard, ToHost};
use matchwire_model::ModelFabric;
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::{
    COMMAND_RING_PAGE, CompletionEntry, CompletionKind, Doorbell, Fault, LINE_BYTES, Opcode,
    PostCommand, RECORD_BYTES, Register, SendCommand,
};

const RING: u64 = 0x10_0000;
const REGION_LAST: u64 = 0xffff;

/// One card, which sends to itself.
struct Bench {
    fabric: ModelFabric,
    now: Time,
    lines: u32,
}

impl Bench {
    fn new(completion_slots: u64) -> Self {
        let (preset, delay) = (matchwire_presets::ecp5(), Time::from_ns(50));
        let shape = Shape::flat(preset, 1, delay, delay);
        let mut bench = Self { fabric: ModelFabric::new(shape), now: Time::ZERO, lines: 0 };
        bench.store(Register::RegionLast.offset(), &REGION_LAST.to_le_bytes());
        bench.store(Register::CompletionQueue.offset(), &RING.to_le_bytes());
        bench.store(Register::CompletionSlots.offset(), &completion_slots.to_le_bytes());
        bench.store(Register::OverflowBytes.offset(), &1024_u64.to_le_bytes());
        bench.store(Doorbell::FreeOverflow.offset(), &0_u64.to_le_bytes());
        bench
    }

    fn store(&mut self, offset: u32, bytes: &[u8]) {
        let (mut data, within) = ([0; LINE_BYTES], offset as usize % LINE_BYTES);
        data[within..][..bytes.len()].copy_from_slice(bytes);
        let strobes = ((1 << bytes.len()) - 1) << within;
        self.fabric.deliver(
            0,
            self.now,
            ToCard::Store { offset: offset - within as u32, data, strobes },
        );
    }

    fn command(&mut self, record: Words) {
        self.store(COMMAND_RING_PAGE + self.lines * LINE_BYTES as u32, &to_bytes(record));
        self.lines += 1;
    }

    /// Runs for 100 microseconds, cut into so many calls.
    fn run(&mut self, calls: u64) -> Vec<Output> {
        let mut outputs = Vec::new();
        for _ in 0..calls {
            self.now += Time(100_000_000 / calls);
            self.fabric.run_until(self.now, &mut outputs);
        }
        outputs
    }

    fn completions(&mut self) -> Vec<CompletionEntry> {
        let completion = |output| match output {
            Output::Pcie { transaction: ToHost::Write { address: RING.., data }, .. } => {
                CompletionEntry::decode(from_bytes(&<[u8; RECORD_BYTES]>::try_from(data).unwrap()))
            }
            _ => None,
        };
        self.run(1).into_iter().filter_map(completion).collect()
    }
}

fn send(opcode: Opcode, address: u64, length: u32) -> Words {
    SendCommand { opcode, words: 4, address, length, ..SendCommand::default() }.encode()
}

fn post(address: u64, length: u32) -> Words {
    PostCommand { opcode: Opcode::Post, words: 4, address, length, ..PostCommand::default() }
        .encode()
}

#[test]
fn only_the_first_fault_gives_a_completion() {
    for (command, fault) in [
        ([0x4f, 0, 0, 0], Fault::BadCommand),
        (send(Opcode::SendInline, 0, 8), Fault::BadCommand),
        (send(Opcode::Send, REGION_LAST, 2), Fault::OutsideRegion),
        (send(Opcode::Rts, REGION_LAST, 2), Fault::OutsideRegion),
    ] {
        let mut bench = Bench::new(8);
        bench.command(command);
        bench.command(command);
        let faults: Vec<_> =
            bench.completions().iter().map(|completion| completion.fault).collect();
        assert_eq!(faults, [fault]);
    }
}

#[test]
fn an_eager_message_must_fit_an_overflow_buffer() {
    let mut bench = Bench::new(8);
    bench.command(send(Opcode::Send, 0, 1025));
    bench.run(1);
    let answer = ToCard::Completion { tag: 0, data: vec![0; 1025], last: true, failed: false };
    bench.fabric.deliver(0, bench.now, answer);
    assert_eq!(
        bench.completions().last().map(|completion| completion.fault),
        Some(Fault::OverflowTooSmall)
    );
}

#[test]
fn completions_wait_for_room_in_their_queue() {
    let mut bench = Bench::new(2);
    (0..3).for_each(|_| bench.command(send(Opcode::SendInline, 0, 0)));
    let summary =
        |completion: &CompletionEntry| (completion.kind, completion.address, completion.phase);
    let first: Vec<_> = bench.completions().iter().map(summary).collect();
    assert_eq!(first, [(CompletionKind::Queued, 0, true), (CompletionKind::Buffered, 0, true)]);
    assert_eq!(bench.fabric.next_activity(), None);
    bench.store(Doorbell::CompletionsTaken.offset(), &1_u64.to_le_bytes());
    let rest: Vec<_> = bench.completions().iter().map(summary).collect();
    assert_eq!(rest, [(CompletionKind::Queued, 64, false)]);
}

#[test]
fn a_sender_keeps_only_so_many_reads_in_flight() {
    let mut bench = Bench::new(8);
    bench.command(send(Opcode::Send, 509, 20_000));
    let read = |output| match output {
        Output::Pcie { transaction: ToHost::LongRead { address, bytes, .. }, .. } => {
            Some((address, bytes))
        }
        _ => None,
    };
    let reads: Vec<_> = bench.run(1).into_iter().filter_map(read).collect();
    assert_eq!(reads, [(509, 2048)], "that is more than the four bursts of this preset");
}

#[test]
fn how_time_is_cut_changes_nothing() {
    let outputs = |calls| {
        let mut bench = Bench::new(64);
        for _ in 0..5 {
            [send(Opcode::Rts, 0, 0), post(0, 0)]
                .into_iter()
                .for_each(|record| bench.command(record));
        }
        bench.run(calls)
    };
    assert_eq!(outputs(1).len(), 25);
    assert_eq!(outputs(1), outputs(100_000));
}
