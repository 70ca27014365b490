//! The selftest and the serial bus, on the Verilated board.

use matchwire_board::SimulatedBoard;
use matchwire_driver::{
    Address, Bus, Cookie, Destination, Endpoint, Payload, SendPath, Setup, Span, Wanted, set_up,
};
use matchwire_serial::{Board, Error, SerialBus};
use matchwire_spec::bridge::MEMORY_BYTES;
use matchwire_spec::{Fault, NetAddress, NodeId, Register};

type SimulatedBus<'a> = SerialBus<'a, SimulatedBoard>;

/// Its region is all of the address space, so only the memory can refuse an address.
fn endpoint(mut bus: SimulatedBus) -> Endpoint<SimulatedBus> {
    let setup = Setup { completion_slots: 4, ..Setup::sharing(NodeId(0), 2, 512, 64) };
    let grant = set_up(&mut bus, setup).unwrap();
    Endpoint::new(bus.clone(), grant, bus.costs(), Some(SendPath::Dma)).unwrap()
}

#[test]
fn the_selftest_passes_twice_on_one_board() {
    let mut board = SimulatedBoard::default();
    for _ in 0..2 {
        let mut lines = Vec::new();
        assert_eq!(matchwire_selftest::run(&mut board, |line| lines.push(line.to_owned())), Ok(()));
        assert_eq!(lines.len(), 7);
        assert!(lines[6].contains("neither card has cores"), "{lines:?}");
        println!("{} cycles", board.cycles());
    }
}

#[test]
fn the_memory_refuses_the_card_outside_it_and_does_not_wrap() {
    const INSIDE: u64 = 0x1000;
    let outside = [MEMORY_BYTES as u64 + INSIDE, 1 << 47 | INSIDE];
    for (from, to) in outside.into_iter().flat_map(|at| [(at, 2 * INSIDE), (2 * INSIDE, at)]) {
        let board = Board::connect(SimulatedBoard::default()).unwrap();
        let [mut bus, _] = board.buses();
        bus.fill(Address(INSIDE), 8, 0x55);
        let mut card = endpoint(bus.clone());
        let anything = Wanted { context: 0, source: None, tag: None };
        card.post(anything, Span { address: Address(to), bytes: 8 }, Cookie(1)).unwrap();
        let itself = Destination { peer: NetAddress(0), context: 0, source: 0, tag: 0 };
        card.send(itself, Payload { address: Address(from), bytes: &[0; 8] }, Cookie(2)).unwrap();
        assert_eq!(bus.load(Register::FirstFault.offset()), Fault::BusError as u64);
        assert_eq!(bus.poll(Address(INSIDE)), 0x5555_5555_5555_5555);
    }
}

#[test]
fn a_wait_for_a_completion_that_never_comes_ends_and_silences_both_buses() {
    let board = Board::connect(SimulatedBoard::default()).unwrap();
    let [bus, mut other] = board.buses();
    assert!(endpoint(bus).wait().is_err());
    assert_eq!(other.load(Register::Node.offset()), u64::MAX);
    assert_eq!(board.failure(), Some(Error::NoCompletion(0)));
}

#[test]
fn allocation_is_aligned_and_zeroed_and_ends_with_the_memory() {
    let board = Board::connect(SimulatedBoard::default()).unwrap();
    let [mut bus, _] = board.buses();
    bus.fill(Address(0), MEMORY_BYTES, 0xff);
    assert_eq!(bus.allocate(1), Some(Address(0)));
    assert_eq!(bus.allocate(MEMORY_BYTES - 63), None);
    assert_eq!(bus.allocate(MEMORY_BYTES - 64), Some(Address(64)));
    assert_eq!(bus.allocate(1), None);
    let mut across = [1; 6];
    bus.read(Address(61), &mut across);
    assert_eq!(across, [0xff, 0xff, 0xff, 0, 0, 0]);
    assert_eq!(bus.poll(Address(MEMORY_BYTES as u64 - 8)), 0);
    assert_eq!(board.failure(), None);
}
