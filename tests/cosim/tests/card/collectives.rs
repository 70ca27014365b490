//! Reductions, the card's own ALU, and schedules.

use crate::host::{BUFFERS, MEMORY_BYTES};
use crate::twins::{Twins, shape};
use crate::{HOSTS, expect_fault, random_length, words};
use matchwire_cosim::operands::any_element;
use matchwire_cosim::{Random, for_seeds, whole_cards};
use matchwire_spec::describe::{Words, to_bytes};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::IndexedRandom;

/// The nodes of each tree.
const TREES: [u16; 2] = [0b1111, 0b1010];

pub fn plant(twins: &mut Twins, tree: u8, children: u16) {
    let entry = TreeEntry::new(tree, children.into(), None);
    let store = SendCommand {
        opcode: Opcode::Credit,
        words: words(0),
        node: twins.rtl.hosts.last().unwrap().address.node().0 + 1,
        for_switch: true,
        source: SwitchRegister::Tree as u16,
        length: entry.encode()[0] as u32,
        ..SendCommand::default()
    };
    twins.command(0, store.encode(), &[]);
    assert_eq!(twins.compare()[0].last().map(|answer| answer.length), Some(1));
}

pub fn plant_trees(twins: &mut Twins) {
    (0..).zip(TREES).for_each(|(tree, children)| plant(twins, tree, children));
}

pub fn any_arithmetic(random: &mut Random, preset: Preset, opcode: Opcode) -> ReduceCommand {
    let operation = *Operation::ALL.choose(random).unwrap();
    let element = any_element(random, preset);
    let bitwise = matches!(operation, Operation::And | Operation::Or | Operation::Xor);
    let unit = if bitwise { 1 } else { operation.item_bytes(element) };
    let length = random_length(random).next_multiple_of(unit as u32);
    ReduceCommand { opcode, words: words(0), operation, element, length, ..Default::default() }
}

/// A sum of words, by the card's ALU.
pub fn add(address: u64, result: u64, length: u32) -> ReduceCommand {
    let (opcode, element) = (Opcode::Combine, Element::U64);
    ReduceCommand {
        opcode,
        words: words(0),
        element,
        address,
        result,
        length,
        ..Default::default()
    }
}

/// Some through the trees, with members that abstain or discard, and one on each card.
pub fn reductions(twins: &mut Twins, random: &mut Random) {
    for _ in 0..3 {
        let tree = random.random_range(0..TREES.len());
        let common = ReduceCommand {
            tree: tree as u8,
            ..any_arithmetic(random, twins.preset, Opcode::Reduce)
        };
        let length = common.length;
        for node in (0..HOSTS).filter(|node| TREES[tree] >> node & 1 == 1) {
            let address = twins.buffer(node, length);
            let result = if random.random() { address } else { twins.buffer(node, length) };
            let (abstains, discards) = (node != 1 && random.random(), random.random_ratio(1, 3));
            let cookie = twins.cookie();
            let mut command = ReduceCommand { address, result, discards, cookie, ..common };
            let mut inline = Vec::new();
            if abstains {
                (command.abstains, command.address) = (true, 0);
            } else if length as usize <= MAX_PAYLOAD_BYTES && random.random() {
                inline = twins.memory(node, address, length as usize);
                (command.opcode, command.words) = (Opcode::ReduceInline, words(inline.len()));
            }
            twins.command(node, command.encode(), &inline);
        }
    }
    for node in 0..HOSTS {
        let common = any_arithmetic(random, twins.preset, Opcode::Combine);
        let [address, result] = [(); 2].map(|()| twins.buffer(node, common.length));
        let command = ReduceCommand { address, result, cookie: twins.cookie(), ..common };
        twins.command(node, command.encode(), &[]);
    }
}

/// Starts steps that each wait for all before. The last is to have a cookie of the host's.
pub fn start(twins: &mut Twins, node: usize, (counter, after): (u8, u8), steps: &[Words]) {
    let room = (steps.len() * RECORD_BYTES + 2 * SCHEDULE_PAGE_BYTES) as u32;
    let address = twins.buffer(node, room).next_multiple_of(SCHEDULE_PAGE_BYTES as u64);
    for (n, mut step) in steps.iter().copied().enumerate() {
        let last = n + 1 == steps.len();
        step[3] |= Trigger { command: 0, threshold: n as u16, last }.encode()[0];
        let place = address as usize + n * RECORD_BYTES;
        twins.on_both(node, |host| host.memory[place..][..32].copy_from_slice(&to_bytes(step)));
    }
    let command = StartCommand { counter, after, address, ..starting() };
    twins.command(node, command.encode(), &[]);
}

fn starting() -> StartCommand {
    StartCommand { opcode: Opcode::Start, words: words(0), ..StartCommand::default() }
}

pub fn completion(cookie: u32) -> Words {
    ReduceCommand { cookie, ..add(0, 0, 0) }.encode()
}

pub fn barrier(counter: u32) -> Words {
    ReduceCommand { opcode: Opcode::Reduce, cookie: COUNTER_COOKIES + counter, ..add(0, 0, 0) }
        .encode()
}

pub fn cookies(completions: &[CompletionEntry]) -> Vec<u32> {
    completions.iter().map(|completion| completion.cookie).collect()
}

fn on_pairs(seeds: u64, test: impl Fn(&mut Twins, &mut Random)) {
    for_seeds(seeds, |random| {
        for preset in matchwire_cosim::whole_cards() {
            let mut twins = Twins::new(shape(preset, 2), random);
            plant(&mut twins, 0, 0b11);
            test(&mut twins, random);
        }
    });
}

/// Two cards pass a vector to and fro, on two counters at once. Each doubles it, and both sum it.
#[test]
fn each_step_sees_what_those_before_have_written() {
    const TURNS: usize = 7;
    on_pairs(3, |twins, random| {
        let mut expected = Vec::new();
        for counter in 0..2 {
            let (cookie, context) = (COUNTER_COOKIES + u32::from(counter), counter.into());
            let length = 8 * random.random_range(1..[8, 500][usize::from(counter)]);
            let buffers = [0, 1].map(|node| twins.buffer(node, length));
            let factor = 1 << (TURNS + usize::from(counter));
            expected.push((buffers, length, factor, twins.memory(0, buffers[0], length as usize)));
            for (node, address) in buffers.into_iter().enumerate() {
                let key = SendCommand { context, length, address, cookie, ..Default::default() };
                let rts = SendCommand { opcode: Opcode::Rts, node: 1 - node as u16, ..key };
                let post = PostCommand { context, length, address, cookie, ..Default::default() };
                let post = PostCommand { opcode: Opcode::Post, ..post };
                let double = ReduceCommand { cookie, ..add(address, address, length) };
                let mut steps = Vec::new();
                for turn in 0..TURNS {
                    let holds = turn % 2 == node;
                    steps.extend(holds.then(|| double.encode()));
                    steps.push(if holds { rts.encode() } else { post.encode() });
                }
                let sum = ReduceCommand { opcode: Opcode::Reduce, ..double };
                steps.extend((counter == 1).then(|| sum.encode()));
                steps.push(completion(counter.into()));
                start(twins, node, (counter, 0), &steps);
            }
        }
        assert!(
            twins.compare_despite_races().iter().all(|completions| cookies(completions) == [0, 1])
        );
        for (buffers, length, factor, first) in expected {
            let times =
                |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(factor).to_le_bytes();
            let last: Vec<u8> = first.as_chunks().0.iter().flat_map(times).collect();
            assert!((0..2).all(|node| twins.memory(node, buffers[node], length as usize) == last));
        }
    });
}

#[test]
fn a_schedule_that_waits_holds_up_only_those_that_are_to_follow_it() {
    on_pairs(1, |twins, _| {
        start(twins, 0, (0, 0), &[barrier(0), completion(1)]);
        start(twins, 0, (1, 0), &[completion(2)]);
        twins.command(0, completion(3), &[]);
        assert_eq!(cookies(&twins.compare()[0]), [2, 3]);
        start(twins, 0, (1, 0b11), &[completion(4)]);
        assert_eq!(cookies(&twins.compare()[0]), [0; 0]);
        start(twins, 1, (1, 0), &[barrier(1), completion(5)]);
        assert_eq!(cookies(&twins.compare().concat()), [1, 4, 5]);
    });
}

#[test]
fn a_schedule_may_be_many_pages_long() {
    on_pairs(1, |twins, _| {
        let [address, result] = [(); 2].map(|()| twins.buffer(0, 8));
        let word =
            |twins: &Twins, at| u64::from_le_bytes(twins.memory(0, at, 8).try_into().unwrap());
        let sum = word(twins, result).wrapping_add(word(twins, address).wrapping_mul(100));
        let step = ReduceCommand { cookie: COUNTER_COOKIES + 1, ..add(address, result, 8) };
        start(twins, 0, (1, 0), &[vec![step.encode(); 100], vec![completion(1)]].concat());
        assert_eq!(cookies(&twins.compare()[0]), [1]);
        assert_eq!(word(twins, result), sum);
    });
}

#[test]
fn a_start_needs_a_free_counter_and_a_reduction_a_tree_that_is_built() {
    expect_fault(0, Fault::BadCommand, |twins| {
        twins.command(0, StartCommand { counter: 8, ..starting() }.encode(), &[]);
    });
    expect_fault(0, Fault::BadCommand, |twins| {
        (0..2).for_each(|_| start(twins, 0, (0, 0), &[barrier(0), completion(1)]));
    });
    expect_fault(0, Fault::BadCommand, |twins| {
        let command = ReduceCommand { opcode: Opcode::Reduce, tree: 8, ..add(0, 0, 0) };
        twins.command(0, command.encode(), &[]);
    });
}

#[test]
fn small_elements_are_refused_just_where_they_are_left_out() {
    let combine = ReduceCommand { element: Element::BF16, ..add(BUFFERS, BUFFERS, 2) };
    let (opcode, words, element) = (Opcode::Accumulate, words(0), Element::U8);
    let accumulate = AccumulateCommand { opcode, words, element, ..Default::default() };
    for_seeds(1, |random| {
        for preset in whole_cards() {
            for (record, engine) in [
                (combine.encode(), Engine::Collectives),
                (accumulate.encode(), Engine::Accumulators),
            ] {
                if !preset.has(engine) {
                    continue;
                }
                // A context reports only its first fault.
                let mut twins = Twins::new(shape(preset, 2), random);
                twins.command(0, record, &[]);
                let is_refused = twins.compare()[0].iter().any(|it| it.fault == Fault::BadCommand);
                assert_eq!(is_refused, !preset.has_small_elements(), "{preset:?}, {engine:?}");
            }
        }
    });
}

#[test]
fn schedules_and_both_operands_are_checked_against_the_region() {
    let (inside, outside) = (BUFFERS, MEMORY_BYTES - 8);
    let early = StartCommand { address: BUFFERS - SCHEDULE_PAGE_BYTES as u64, ..starting() };
    for record in
        [early.encode(), add(inside, outside, 16).encode(), add(outside, inside, 16).encode()]
    {
        expect_fault(0, Fault::OutsideRegion, |twins| twins.command(0, record, &[]));
    }
}

#[test]
fn a_dropped_reduction_does_not_take_the_result_of_the_next() {
    expect_fault(0, Fault::OutsideRegion, |twins| {
        plant(twins, 0, 0b1);
        for address in [BUFFERS - 1, BUFFERS] {
            let (result, cookie) = (twins.buffer(0, 64) + 4096, twins.cookie());
            let command =
                ReduceCommand { opcode: Opcode::Reduce, cookie, ..add(address, result, 64) };
            twins.command(0, command.encode(), &[]);
        }
    });
}
