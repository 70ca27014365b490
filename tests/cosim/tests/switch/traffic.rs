//! Packets to send.

use crate::bench::Bench;
use matchwire_cosim::Random;
use matchwire_cosim::operands::{any_element, vector_near};
use matchwire_model::Packet;
use matchwire_spec::{
    CollectiveHeader, Element, MAX_PAYLOAD_BYTES, Operation, PacketHead, PacketKind, Preset,
    SWITCH_PORTS, SwitchRegister, TreeEntry,
};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

/// A kind for each channel that is routed.
pub const ROUTED: [PacketKind; 3] = [PacketKind::Eager, PacketKind::RdmaRead, PacketKind::Data];

pub fn ports(members: u16) -> impl Iterator<Item = usize> {
    (0..SWITCH_PORTS).filter(move |port| members >> port & 1 == 1)
}

/// Mostly short, sometimes empty or full.
pub fn any_length(random: &mut Random) -> usize {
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

pub fn plant(bench: &mut Bench, entry: TreeEntry) -> TreeEntry {
    bench.store(SwitchRegister::Tree as u16, entry.encode()[0] as u32);
    entry
}

pub fn root(tree: u8, children: u16) -> TreeEntry {
    TreeEntry::new(tree, children.into(), None)
}

/// Every tree that is built, with any children. The odd ones have a parent among the top ports.
pub fn plant_any(bench: &mut Bench, random: &mut Random, preset: Preset) -> Vec<TreeEntry> {
    let any = |tree| {
        let [a, b, c]: [u16; 3] = random.random();
        let children = [!0, a, a & b & c].choose(random).unwrap() | 1 << random.random_range(0..8);
        let below = TreeEntry { children: children & 0x3fff, ..root(tree, 0) };
        let inner = TreeEntry { is_root: false, parent: random.random_range(14..16), ..below };
        plant(bench, if tree % 2 == 0 { below } else { inner })
    };
    (0..preset.trees() as u8).map(any).collect()
}

/// A contribution to a sum of doubles.
pub fn sum(tree: u8, bytes: usize) -> CollectiveHeader {
    let (kind, element) = (PacketKind::Contribution, Element::F64);
    CollectiveHeader { kind, tree, bytes: bytes as u16, element, ..Default::default() }
}

/// One packet of any collective on one of the trees: from each child, and from any parent.
pub fn send_any_collective(bench: &mut Bench, random: &mut Random, trees: &[TreeEntry]) {
    let TreeEntry { children, parent, is_root, tree, .. } = *trees.choose(random).unwrap();
    let operation = *Operation::ALL.choose(random).unwrap();
    let element = any_element(random, bench.preset);
    let bytes = any_length(random).next_multiple_of(operation.item_bytes(element));
    let header = CollectiveHeader { operation, element, last: random.random(), ..sum(tree, bytes) };
    let one = 1 << ports(children).choose(random).unwrap();
    let givers =
        *[children, children, children & random.random::<u16>() | one, one].choose(random).unwrap();
    let givers = if is_root || random.random_ratio(4, 5) { givers } else { 0 };
    contribute(bench, random, header, givers);
    for port in ports(children & !givers) {
        bench.send(port, contribution(random, header, Vec::new()));
    }
    if !is_root {
        let result = CollectiveHeader { kind: PacketKind::Result, ..header };
        contribute(bench, random, result, 1 << parent);
    }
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
