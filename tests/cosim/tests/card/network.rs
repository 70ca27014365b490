//! Clusters of any shape, under any traffic, on wires that are bad for a while.

use crate::forms::Forms;
use crate::host::BUFFERS;
use crate::twins::{Twins, shape};
use crate::{posted, random_send, send};
use matchwire_cosim::{Random, for_seeds};
use matchwire_fabric::{Faults, Output, Shape, Time, ToHost};
use matchwire_spec::describe::from_bytes;
use matchwire_spec::{
    CompletionEntry, CompletionKind, ContextId, Dragonfly, End, FatTree, Network, Opcode,
    PostCommand, Preset, SendCommand, TURN_BYTES, Topology,
};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use std::iter::repeat_with;

/// Who sends to whom.
type Pattern = fn(usize, &mut Random) -> Vec<(usize, usize)>;

fn incast(nodes: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let target = random.random_range(0..nodes);
    (0..nodes).map(|from| (from, target)).collect()
}

fn permutation(nodes: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let mut targets: Vec<_> = (0..nodes).collect();
    targets.shuffle(random);
    targets.into_iter().enumerate().collect()
}

fn uniform(nodes: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let pair = || (random.random_range(0..nodes), random.random_range(0..nodes));
    repeat_with(pair).take(2 * nodes).collect()
}

/// By radix and oversubscription. Small switches, so that few nodes make a deep network.
type Kind = fn(usize, usize, usize) -> Option<Box<dyn Topology>>;
const FAT_TREE: Kind = |nodes, radix, over| Some(Box::new(FatTree::new(nodes, radix, over).ok()?));
const DRAGONFLY: Kind = |nodes, _, over| Some(Box::new(Dragonfly::new(nodes, 5, over).ok()?));

/// With its nodes in any order, and perhaps a link down.
fn any_network(kind: Kind, links: usize, is_adaptive: bool, random: &mut Random) -> Network {
    let draw = || {
        let nodes = random.random_range(2..=14);
        // A leaf with one uplink has no choice.
        let oversubscription = if is_adaptive { 1 } else { random.random_range(1..=3) };
        let topology = kind(nodes, random.random_range(4..=6), oversubscription)?;
        (topology.longest_route() == links).then_some(())?;
        let ends = (0..topology.radix()).map(|port| End::Port { switch: 0, port });
        let inner = ends.filter(|&end| matches!(topology.peer(end), Some(End::Port { .. })));
        let down = inner.choose(random).filter(|_| random.random_ratio(1, 3));
        let mut places = Vec::from_iter(0..nodes);
        places.shuffle(random);
        Some(Network::new(topology, places, down.as_slice(), is_adaptive))
    };
    repeat_with(draw).flatten().find(|network| network.dead_end().is_none()).unwrap()
}

fn any_shape(preset: Preset, topology: Network, random: &mut Random) -> Shape {
    // The matcher first clears its tables.
    let ready = Time::cycle(preset) * 4 * preset.description().match_entries as u64;
    let mut rate = || *[0.0, 0.01, 0.05, 0.2, 1.0].choose(random).unwrap();
    let faults = Faults {
        drop_rate: rate(),
        corrupt_rate: rate(),
        seed: random.random(),
        until: Some(ready + Time::from_ns(random.random_range(20_000..60_000))),
    };
    let wire = Time::from_ns(*[0, 50, 300].choose(random).unwrap());
    Shape { topology, faults, wire, ..shape(preset, 1) }
}

/// Checks that no byte of a read landed after its completion, and says whether any came out of order.
fn was_overtaken(history: &[Output], receiver: usize, receive: PostCommand) -> bool {
    let writes = history.iter().filter_map(|output| match output {
        Output::Pcie { node, transaction: ToHost::Write { address, data }, .. } => {
            (*node == receiver).then_some((*address, data))
        }
        _ => None,
    });
    let (mut places, mut is_done) = (Vec::new(), false);
    for (address, data) in writes {
        if address < BUFFERS {
            let entries = data.as_chunks().0.iter().map(from_bytes);
            is_done |= entries.filter_map(CompletionEntry::decode).any(|entry| {
                entry.kind == CompletionKind::RdmaReadDone && entry.cookie == receive.cookie
            });
        } else if (receive.address..receive.address + u64::from(receive.length)).contains(&address)
        {
            assert!(!is_done, "a byte of {receive:?} landed after its completion");
            places.push(address);
        }
    }
    !places.is_sorted()
}

/// Messages between two nodes may share a tag, so one that was matched out of turn would land in the
/// wrong buffer. Counts those whose packets overtook each other.
fn exchange(twins: &mut Twins, pairs: &[(usize, usize)], random: &mut Random) -> usize {
    let mut sends: Vec<_> =
        pairs.repeat(3).into_iter().map(|(from, to)| random_send(from, to, random)).collect();
    for long in sends.iter_mut().choose_multiple(random, 6) {
        (long.opcode, long.length) = (Opcode::Rts, random.random_range(1..4 * TURN_BYTES as u32));
    }
    let receive = |&SendCommand { node, source, tag, length, .. }| {
        let command = PostCommand { source, tag, length, ..PostCommand::default() };
        (usize::from(node), posted(twins, node.into(), command))
    };
    let receives: Vec<_> = sends.iter().map(receive).collect();
    twins.compare();
    twins.rtl.history.clear();
    sends.iter().for_each(|&command| send(twins, command.source.into(), command));

    let completions = twins.compare().concat();
    let count = |kind| completions.iter().filter(|completion| completion.kind == kind).count();
    assert_eq!(count(CompletionKind::Received) + count(CompletionKind::RdmaReadDone), sends.len());
    let from_memory = sends.iter().filter(|command| command.opcode != Opcode::SendInline);
    assert_eq!(count(CompletionKind::Sent), from_memory.count());
    let history = &twins.rtl.history;
    receives.into_iter().filter(|&(node, receive)| was_overtaken(history, node, receive)).count()
}

/// Gives the number of messages whose packets overtook each other.
fn finish_every_request(shape: Shape, random: &mut Random) -> usize {
    let rtl = Box::new(Forms::of_many_switches(shape, random.random()));
    let (mut twins, mut overtaken) =
        (Twins::around(rtl, shape, &[ContextId(0)], random.random()), 0);
    let mut patterns: [Pattern; 3] = [incast, permutation, uniform];
    patterns.shuffle(random);
    for (round, pattern) in patterns.into_iter().cycle().enumerate() {
        let mended = Some(twins.rtl.now) >= shape.faults.until;
        overtaken += exchange(&mut twins, &pattern(shape.topology.nodes(), random), random);
        if mended && round + 1 >= patterns.len() {
            break;
        }
    }
    let links = twins.rtl.fabric.links();
    let harmed = links.iter().any(|(_, link)| link.dropped + link.corrupted > 0);
    assert_eq!(harmed, shape.faults.drop_rate + shape.faults.corrupt_rate > 0.0, "{shape:?}");
    overtaken
}

#[test]
fn every_request_finishes_in_order_on_static_routes() {
    for_seeds(2, |random| {
        for (kind, links) in [(FAT_TREE, 2), (FAT_TREE, 4), (FAT_TREE, 6), (DRAGONFLY, 7)] {
            let fits = |preset: &Preset| links < 7 || preset.has_adaptive_routing();
            let Some(preset) = matchwire_cosim::whole_cards().filter(fits).choose(random) else {
                continue;
            };
            let network = any_network(kind, links, false, random);
            assert_eq!(finish_every_request(any_shape(preset, network, random), random), 0);
        }
    });
}

#[test]
fn every_request_finishes_though_its_packets_overtake_each_other() {
    for_seeds(1, |random| {
        for (kind, links) in [(FAT_TREE, 4), (FAT_TREE, 6), (DRAGONFLY, 7)] {
            let adaptive =
                matchwire_cosim::whole_cards().filter(|preset| preset.has_adaptive_routing());
            let Some(preset) = adaptive.choose(random) else { continue };
            let has_overtaking = (0..8).any(|_| {
                let network = any_network(kind, links, true, random);
                finish_every_request(any_shape(preset, network, random), random) > 0
            });
            assert!(has_overtaking, "on routes of {links} links");
        }
    });
}
