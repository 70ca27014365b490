//! Packets to send.

use crate::bench::Bench;
use matchwire_cosim::Random;
use matchwire_cosim::operands::vector_near;
use matchwire_model::Packet;
use matchwire_spec::{
    CollectiveHeader, Element, MAX_PAYLOAD_BYTES, Operation, PacketHead, PacketKind, SWITCH_PORTS,
};
use rand::Rng;
use rand::seq::IndexedRandom;

/// A kind for each channel that is routed.
pub const ROUTED: [PacketKind; 3] = [PacketKind::Eager, PacketKind::Fetch, PacketKind::Data];

pub fn ports(members: u16) -> impl Iterator<Item = usize> {
    (0..SWITCH_PORTS).filter(move |port| members >> port & 1 == 1)
}

/// Mostly short, sometimes empty or full.
fn any_length(random: &mut Random) -> usize {
    match random.random_range(0..10) {
        0 | 1 => 0,
        2 => MAX_PAYLOAD_BYTES,
        _ => random.random_range(1..300),
    }
}

/// Fills the fields that the switch does not read with noise.
fn packet(random: &mut Random, first_word: u64, payload: Vec<u8>) -> Packet {
    Packet { header: [first_word, random.random(), random.random(), random.random()], payload }
}

pub fn send(
    bench: &mut Bench,
    random: &mut Random,
    kind: PacketKind,
    (from, to): (usize, usize),
    bytes: usize,
) {
    let (origin, destination) = (from as u16, to as u16);
    let head = PacketHead { kind, bytes: bytes as u16, origin, destination, ..Default::default() };
    let mut payload = vec![0; bytes];
    random.fill(&mut payload[..]);
    bench.send(from, packet(random, head.encode()[0], payload));
}

/// A packet of any kind and length, often for one of two crowded ports.
pub fn send_any(bench: &mut Bench, random: &mut Random) {
    let choice = if random.random() { 2 } else { SWITCH_PORTS };
    let route = (random.random_range(0..SWITCH_PORTS), random.random_range(0..choice));
    let (kind, bytes) = (*ROUTED.choose(random).unwrap(), any_length(random));
    send(bench, random, kind, route, bytes);
}

/// An allreduce that sums doubles.
pub fn allreduce(members: u16, bytes: usize) -> CollectiveHeader {
    CollectiveHeader {
        kind: PacketKind::Collective,
        bytes: bytes as u16,
        operation: Operation::Sum,
        element: Element::F64,
        everyone: true,
        members,
        ..Default::default()
    }
}

/// A barrier, reduce or allreduce of any group.
pub fn any_collective(random: &mut Random) -> CollectiveHeader {
    let [a, b, c]: [u16; 3] = random.random();
    let root = random.random_range(0..SWITCH_PORTS as u16);
    let members = [!0, a, a & b & c].choose(random).unwrap() | 1 << root;
    let operation = *Operation::ALL.choose(random).unwrap();
    let element = *Element::ALL.choose(random).unwrap();
    let bytes = any_length(random).next_multiple_of(operation.item_bytes(element));
    let (group, everyone) = (random.random(), random.random());
    CollectiveHeader { operation, element, root, group, everyone, ..allreduce(members, bytes) }
}

pub fn contribution(random: &mut Random, header: CollectiveHeader, payload: Vec<u8>) -> Packet {
    packet(random, header.encode()[0], payload)
}

/// Has each of `senders` contribute a random vector.
pub fn contribute(bench: &mut Bench, random: &mut Random, header: CollectiveHeader, senders: u16) {
    let mut vector = Vec::new();
    for port in ports(senders) {
        vector = vector_near(random, header.element, &vector, header.bytes.into());
        bench.send(port, contribution(random, header, vector.clone()));
    }
}
