//! Reductions among cards: the accumulators' rounds, and addends.

use crate::collectives::{any_arithmetic, completion, cookies, start};
use crate::host::{BUFFERS, MEMORY_BYTES};
use crate::twins::{Twins, shape};
use crate::words;
use matchwire_cosim::{Random, for_seeds, whole_cards};
use matchwire_spec::arithmetic::combine;
use matchwire_spec::*;
use rand::Rng;
use rand::seq::SliceRandom;

fn on_cards(nodes: usize, seeds: u64, test: impl Fn(&mut Twins, &mut Random)) {
    let presets = Vec::from_iter(whole_cards().filter(|preset| preset.has(Engine::Accumulators)));
    assert!(!presets.is_empty(), "datacenter has them");
    for_seeds(seeds, |random| {
        for &preset in &presets {
            test(&mut Twins::new(shape(preset, nodes), random), random);
        }
    });
}

fn command(action: Accumulation, accumulator: u8) -> AccumulateCommand {
    let (opcode, words) = (Opcode::Accumulate, words(0));
    AccumulateCommand { opcode, words, action, accumulator, ..Default::default() }
}

fn swap_with(accumulator: u8, node: u16, peer_round: u8) -> AccumulateCommand {
    let round = command(Accumulation::AddRound, accumulator);
    AccumulateCommand { node, peer_round, sends: true, receives: true, ..round }
}

fn sum(accumulator: u8, vector: u64, length: u16) -> AccumulateCommand {
    let (element, result) = (Element::U64, vector);
    let command = command(Accumulation::Allreduce, accumulator);
    AccumulateCommand { element, vector, result, length, ..command }
}

/// Recursive doubling among three, of which node 1 stands for node 0.
fn plan_three(twins: &mut Twins, accumulator: u8) {
    let swap = |node, peer_round| swap_with(accumulator, node, peer_round);
    let rounds = [
        vec![AccumulateCommand { replaces: true, ..swap(1, 0) }],
        vec![
            AccumulateCommand { sends: false, ..swap(0, 0) },
            swap(2, 0),
            AccumulateCommand { receives: false, ..swap(0, 0) },
        ],
        vec![swap(1, 1)],
    ];
    for (node, rounds) in rounds.into_iter().enumerate() {
        for (index, round) in rounds.into_iter().enumerate() {
            twins.command(node, AccumulateCommand { restarts: index == 0, ..round }.encode(), &[]);
        }
    }
    twins.compare();
}

fn faults(completions: &[CompletionEntry]) -> Vec<Fault> {
    let faulted = completions.iter().filter(|entry| entry.kind == CompletionKind::Faulted);
    faulted.map(|entry| entry.fault).collect()
}

#[test]
fn accumulators_reduce_exactly_whoever_comes_first() {
    on_cards(3, 2, |twins, random| {
        let used = [0, 5, 7];
        for _ in 0..2 {
            used.into_iter().for_each(|accumulator| plan_three(twins, accumulator));
        }
        for _ in 0..6 {
            let (mut commands, mut expected) = (Vec::new(), Vec::new());
            for accumulator in used {
                let ReduceCommand { operation, element, length, .. } =
                    any_arithmetic(random, twins.preset, Opcode::Reduce);
                let length = length.min(MAX_PAYLOAD_BYTES as u32);
                let addresses = [0, 1, 2].map(|node| twins.buffer(node, length + 8));
                let read = |node: usize| twins.memory(node, addresses[node], length as usize);
                let mut total = read(0);
                [1, 2].map(read).iter().for_each(|v| combine(operation, element, &mut total, v));
                for (node, address) in addresses.into_iter().enumerate() {
                    let result = if random.random() { address } else { twins.buffer(node, length) };
                    let (discards, cookie) = (random.random_ratio(1, 4), twins.cookie());
                    let plain = sum(accumulator, address, length as u16);
                    let mut own =
                        AccumulateCommand { operation, element, result, discards, cookie, ..plain };
                    if length <= 8 && random.random() {
                        let word = twins.memory(node, address, 8).try_into().unwrap();
                        (own.immediate, own.vector) = (true, u64::from_le_bytes(word));
                    }
                    commands.push((node, own));
                    expected.extend((!discards).then(|| (node, result, total.clone())));
                }
            }
            commands.shuffle(random);
            let mut completions = 0;
            for (node, own) in commands {
                twins.command(node, own.encode(), &[]);
                if random.random_ratio(1, 4) {
                    completions += twins.compare().concat().len();
                }
            }
            assert_eq!(completions + twins.compare().concat().len(), 3 * used.len());
            for (node, result, total) in expected {
                assert_eq!(twins.memory(node, result, total.len()), total);
            }
        }
    });
}

#[test]
fn a_slot_is_empty_before_the_next_partial_comes() {
    const TURNS: u32 = 20;
    on_cards(2, 2, |twins, random| {
        for node in 0..2 {
            twins.command(node, swap_with(1, 1 - node as u16, 0).encode(), &[]);
        }
        twins.compare();
        let length = 8 * random.random_range(1..40);
        let buffers = [0, 1].map(|node| twins.buffer(node, length.into()));
        let word = |twins: &Twins, node: usize| {
            u64::from_le_bytes(twins.memory(node, buffers[node], 8).try_into().unwrap())
        };
        let last = word(twins, 0).wrapping_add(word(twins, 1)) << (TURNS - 1);
        for (node, buffer) in buffers.into_iter().enumerate() {
            let step = AccumulateCommand { cookie: COUNTER_COOKIES, ..sum(1, buffer, length) };
            let steps = [vec![step.encode(); TURNS as usize], vec![completion(1)]].concat();
            start(twins, node, (0, 0), &steps);
        }
        assert_eq!(cookies(&twins.compare().concat()), [1, 1]);
        assert_eq!([0, 1].map(|node| word(twins, node)), [last; 2]);
    });
}

#[test]
fn a_partial_of_another_length_is_never_taken() {
    on_cards(2, 1, |twins, _| {
        for node in 0..2 {
            twins.command(node, swap_with(0, 1 - node as u16, 0).encode(), &[]);
        }
        twins.compare();
        for (node, length) in [8, 16].into_iter().enumerate() {
            twins.command(node, sum(0, BUFFERS, length).encode(), &[]);
        }
        assert_eq!(twins.compare().concat(), []);
    });
}

/// Both cards send and receive at once, as in a round of halving.
#[test]
fn addends_are_combined_as_they_arrive() {
    on_cards(2, 3, |twins, random| {
        for counter in 0..2 {
            let ReduceCommand { operation, element, length, .. } =
                any_arithmetic(random, twins.preset, Opcode::Combine);
            let length = length + 20_480 * u32::from(counter);
            let counted = COUNTER_COOKIES + u32::from(counter);
            let given = [0, 1].map(|node| twins.buffer(node, length));
            let mut expected = Vec::new();
            for node in 0..2 {
                let [near, far] = [(); 2].map(|()| twins.buffer(node, length));
                let [operand, address] =
                    [[near, near], [near, far], [far, near]][random.random_range(0..3)];
                let mut total = twins.memory(node, operand, length as usize);
                let addend = twins.memory(1 - node, given[1 - node], length as usize);
                combine(operation, element, &mut total, &addend);
                expected.push((node, address, total));

                let (vector, cookie) = (operand.wrapping_sub(address), counted);
                let prepare = command(Accumulation::Prepare, counter);
                let prepare = AccumulateCommand { operation, element, vector, cookie, ..prepare };
                let (opcode, cookie) = (Opcode::Post, ADDEND_COOKIES + u32::from(counter));
                let post = PostCommand { opcode, length, address, cookie, ..Default::default() };
                let rts = SendCommand {
                    opcode: Opcode::Rts,
                    node: 1 - node as u16,
                    length,
                    address: given[node],
                    cookie: counted,
                    ..Default::default()
                };
                let mut steps = [prepare.encode(), post.encode(), rts.encode(), completion(1)];
                steps.swap(1, 1 + node);
                start(twins, node, (counter, 0), &steps);
            }
            assert_eq!(cookies(&twins.compare_despite_races().concat()), [1, 1]);
            for (node, address, total) in expected {
                assert_eq!(twins.memory(node, address, total.len()), total);
            }
        }
    });
}

#[test]
fn wrong_work_for_an_accumulator_is_dropped_and_the_next_runs() {
    let (plain, outside) = (sum(2, BUFFERS, 16), MEMORY_BYTES - 8);
    let waiting = [AccumulateCommand { sends: false, ..swap_with(2, 0, 0) }, plain];
    for (fault, commands) in [
        (Fault::BadCommand, vec![sum(2, BUFFERS, 2056)]),
        (Fault::BadCommand, vec![AccumulateCommand { immediate: true, ..plain }]),
        (Fault::BadCommand, vec![AccumulateCommand { length: 8, ..swap_with(2, 0, 0) }]),
        (Fault::BadCommand, vec![swap_with(2, 0, 0); MAX_ROUNDS + 1]),
        (Fault::BadCommand, [&waiting[..], &[plain]].concat()),
        (Fault::BadCommand, [waiting, waiting].concat()),
        (Fault::OutsideRegion, vec![AccumulateCommand { vector: outside, ..plain }]),
        (Fault::OutsideRegion, vec![AccumulateCommand { result: outside, ..plain }]),
    ] {
        on_cards(2, 1, |twins, _| {
            commands.iter().for_each(|command| twins.command(0, command.encode(), &[]));
            assert_eq!(faults(&twins.compare()[0]), [fault]);
            let next = AccumulateCommand { cookie: 9, ..sum(3, BUFFERS + 1, 200) };
            twins.command(0, AccumulateCommand { result: BUFFERS + 300, ..next }.encode(), &[]);
            assert_eq!(cookies(&twins.compare()[0]), [9]);
        });
    }
}

#[test]
fn an_accumulator_and_its_addends_serve_one_context() {
    for_seeds(1, |random| {
        let preset = whole_cards().find(|preset| preset.has(Engine::Accumulators)).unwrap();
        let twins = &mut Twins::shared(preset, random);
        // Host 3 sends to host 1, whose neighbour waits in the same accumulator.
        let listen = AccumulateCommand { sends: false, ..swap_with(4, 0, 0) };
        let tell = AccumulateCommand { receives: false, ..swap_with(4, twins.address(1), 0) };
        for (host, round) in [(0, listen), (3, tell)] {
            twins.command(host, round.encode(), &[]);
            twins.compare();
            twins.command(host, sum(4, BUFFERS, 100).encode(), &[]);
        }
        assert_eq!(Vec::from_iter(twins.compare().iter().map(Vec::len)), [0, 0, 0, 1]);

        twins.command(0, command(Accumulation::Prepare, 4).encode(), &[]);
        let (words, length, address) = (words(0), 5000, BUFFERS);
        let (opcode, cookie) = (Opcode::Post, ADDEND_COOKIES + 4);
        let post = PostCommand { opcode, words, length, address, cookie, ..Default::default() };
        twins.command(1, post.encode(), &[]);
        twins.compare();
        let (opcode, node) = (Opcode::Rts, twins.address(1));
        let rts = SendCommand { opcode, words, node, length, address, ..Default::default() };
        twins.command(3, rts.encode(), &[]);
        assert_eq!(faults(&twins.compare()[1]), [Fault::BadCommand]);

        twins.set(2, Register::ForeignCounters, 1 << 6);
        twins.compare();
        twins.command(2, sum(6, BUFFERS, 8).encode(), &[]);
        assert_eq!(faults(&twins.compare()[2]), [Fault::BadCommand]);
    });
}
