//! Clusters of any shape, under any traffic, on wires that are bad for a while.

use crate::twins::{Twins, shape};
use crate::{post, random_send, send};
use matchwire_cosim::{Random, for_seeds};
use matchwire_fabric::{Faults, Shape, Time};
use matchwire_spec::{CompletionKind, Opcode, PostCommand, SendCommand, Topology};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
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

/// Small switches, so that few nodes make a deep tree.
fn any_shape(random: &mut Random) -> Shape {
    let levels = random.random_range(1..=3);
    let draw = || {
        let (radix, oversubscription) = (random.random_range(4..=6), random.random_range(1..=3));
        Topology::new(random.random_range(2..=14), radix, oversubscription).ok()
    };
    let topology = repeat_with(draw).flatten().find(|t| t.levels() == levels).unwrap();
    let mut rate = || *[0.0, 0.01, 0.05, 0.2, 1.0].choose(random).unwrap();
    let faults = Faults {
        drop_rate: rate(),
        corrupt_rate: rate(),
        seed: random.random(),
        until: Some(Time::from_ns(random.random_range(40_000..80_000))),
    };
    let wire = Time::from_ns(*[0, 50, 300].choose(random).unwrap());
    Shape {
        topology,
        faults,
        wire,
        ..shape(*Vec::from_iter(matchwire_cosim::whole_cards()).choose(random).unwrap(), 1)
    }
}

/// Messages between two nodes may share a tag, so one that overtook would land in the wrong buffer.
fn exchange(twins: &mut Twins, pairs: &[(usize, usize)], random: &mut Random) {
    let sends: Vec<_> =
        pairs.repeat(4).into_iter().map(|(from, to)| random_send(from, to, random)).collect();
    for &SendCommand { node, source, tag, length, .. } in &sends {
        post(twins, node.into(), PostCommand { source, tag, length, ..PostCommand::default() });
    }
    twins.compare();
    sends.iter().for_each(|&command| send(twins, command.source.into(), command));

    let completions = twins.compare().concat();
    let count = |kind| completions.iter().filter(|completion| completion.kind == kind).count();
    assert_eq!(count(CompletionKind::Received) + count(CompletionKind::RdmaReadDone), sends.len());
    let from_memory = sends.iter().filter(|command| command.opcode != Opcode::SendInline);
    assert_eq!(count(CompletionKind::Sent), from_memory.count());
}

#[test]
fn every_request_finishes_once_the_faults_stop() {
    for_seeds(12, |random| {
        let shape = any_shape(random);
        let mut twins = Twins::new(shape, random);
        let mut patterns: [Pattern; 3] = [incast, permutation, uniform];
        patterns.shuffle(random);
        for (round, pattern) in patterns.into_iter().cycle().enumerate() {
            let mended = Some(twins.rtl.now) >= shape.faults.until;
            exchange(&mut twins, &pattern(shape.topology.nodes(), random), random);
            if mended && round + 1 >= patterns.len() {
                break;
            }
        }
        let links = twins.rtl.fabric.links();
        let harmed = links.iter().any(|(_, link)| link.dropped + link.corrupted > 0);
        assert_eq!(harmed, shape.faults.drop_rate + shape.faults.corrupt_rate > 0.0, "{shape:?}");
    });
}
