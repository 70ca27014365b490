//! Whole cards and the switch against the model, from stores and DMA alone.

mod accumulators;
mod cluster;
mod collectives;
mod contexts;
mod endpoints;
mod engines;
mod forms;
mod handovers;
mod host;
mod in_flight;
mod network;
mod pacing;
mod read_ahead;
mod twins;

use collectives::{plant_trees, reductions};
use host::{BUFFERS, MEMORY_BYTES, OVERFLOW_BYTES, REFUSED};
use matchwire_cosim::{Random, for_seeds};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use twins::{Twins, shape};

/// Of random traffic: so many nodes, or half as many that are shared.
const HOSTS: usize = 4;

fn words(inline_bytes: usize) -> u16 {
    (RECORD_BYTES + inline_bytes).div_ceil(8) as u16
}

fn random_length(random: &mut Random) -> u32 {
    let most = *[0, 8, 100, 100, 3000, OVERFLOW_BYTES as u32].choose(random).unwrap();
    let lengths = [
        random.random_range(0..=most),
        random.random_range(0..=most),
        random.random_range(2047..=2049),
    ];
    lengths[random.random_range(0..3)]
}

/// Fills in the size, buffer and cookie that `command` lacks. Its `node` is a host's number.
fn send(twins: &mut Twins, from: usize, mut command: SendCommand) {
    command.words = words(0);
    command.node = twins.address(command.node.into());
    command.cookie = twins.cookie();
    if command.address == 0 {
        command.address = twins.buffer(from, command.length);
    }
    let is_whole = command.length as usize <= MAX_PAYLOAD_BYTES;
    if command.opcode == Opcode::SendInline && !is_whole && twins.rtl.hosts[from].is_shared {
        command.opcode = Opcode::Send;
    }
    if command.opcode != Opcode::SendInline {
        return twins.command(from, command.encode(), &[]);
    }
    let payload = twins.memory(from, command.address, command.length as usize);
    for offset in (0..payload.len().max(1)).step_by(MAX_PAYLOAD_BYTES) {
        let part = &payload[offset..payload.len().min(offset + MAX_PAYLOAD_BYTES)];
        let packet = SendCommand { words: words(part.len()), address: offset as u64, ..command };
        twins.command(from, packet.encode(), part);
    }
}

fn post(twins: &mut Twins, node: usize, command: PostCommand) {
    posted(twins, node, command);
}

/// Gives the command as it has filled it in.
fn posted(twins: &mut Twins, node: usize, mut command: PostCommand) -> PostCommand {
    if command.address == 0 {
        command.address = twins.buffer(node, command.length);
    }
    let command =
        PostCommand { opcode: Opcode::Post, words: words(0), cookie: twins.cookie(), ..command };
    twins.command(node, command.encode(), &[]);
    command
}

fn random_send(from: usize, to: usize, random: &mut Random) -> SendCommand {
    SendCommand {
        opcode: *[Opcode::SendInline, Opcode::Send, Opcode::Rts].choose(random).unwrap(),
        node: to as u16,
        source: from as u16,
        tag: *[0, 1, MAX_TAG].choose(random).unwrap(),
        length: random_length(random),
        ..SendCommand::default()
    }
}

/// Each host sends to a different one, perhaps itself.
fn permutation(twins: &mut Twins, random: &mut Random) {
    let mut targets: Vec<_> = (0..HOSTS).collect();
    targets.shuffle(random);
    for (from, to) in targets.into_iter().enumerate() {
        for _ in 0..random.random_range(0..12) {
            send(twins, from, random_send(from, to, random));
        }
    }
}

fn receives(twins: &mut Twins, random: &mut Random) {
    for node in 0..HOSTS {
        for _ in 0..random.random_range(0..12) {
            let SendCommand { source, tag, length, .. } =
                random_send(random.random_range(0..HOSTS), 0, random);
            let (any_source, any_tag) = (random.random(), random.random());
            post(
                twins,
                node,
                PostCommand { any_source, any_tag, source, tag, length, ..PostCommand::default() },
            );
        }
    }
}

/// Every host sends to every host at once, so that packets of eager messages interleave.
fn all_to_all(twins: &mut Twins, random: &mut Random) {
    let pairs = (0..HOSTS).flat_map(|from| (0..3 * HOSTS).map(move |n| (from, n % HOSTS)));
    let sends: Vec<_> = pairs
        .map(|(from, to)| SendCommand { context: 0xffff, ..random_send(from, to, random) })
        .collect();
    for &SendCommand { node, context, source, tag, length, .. } in &sends {
        post(
            twins,
            node.into(),
            PostCommand { context, source, tag, length, ..PostCommand::default() },
        );
    }
    twins.compare();
    for command in sends {
        send(twins, command.source.into(), command);
    }
}

/// Gives the kinds of completion that came.
fn random_traffic(twins: &mut Twins, random: &mut Random) -> Vec<CompletionKind> {
    plant_trees(twins);
    twins.set(0, Register::InlineReceives, 1);
    let mut kinds = Vec::new();
    let mut rounds =
        [permutation, permutation, receives, receives, all_to_all, reductions].repeat(3);
    rounds.shuffle(random);
    for round in rounds {
        round(twins, random);
        if random.random() {
            reductions(twins, random);
        }
        kinds.extend(twins.compare().concat().iter().map(|completion| completion.kind));
    }
    kinds
}

#[test]
fn random_traffic_ends_as_on_the_model() {
    for_seeds(3, |random| {
        for preset in matchwire_cosim::whole_cards() {
            let kinds = random_traffic(&mut Twins::new(shape(preset, HOSTS), random), random);
            let unseen: Vec<_> =
                CompletionKind::ALL.iter().filter(|kind| !kinds.contains(kind)).collect();
            let rare = |kind: &&CompletionKind| **kind as u8 >= CompletionKind::LinesFreed as u8;
            assert!(unseen.iter().all(rare), "{unseen:?}");
        }
    });
}

/// Does something wrong from node 0 to node 1, checks the fault, and then that traffic goes on.
fn expect_fault(node: usize, fault: Fault, misdeed: impl Fn(&mut Twins)) {
    for_seeds(1, |random| {
        for preset in matchwire_cosim::whole_cards() {
            let mut twins = Twins::new(shape(preset, 2), random);
            misdeed(&mut twins);
            let faulted = CompletionEntry {
                kind: CompletionKind::Faulted,
                fault,
                ..CompletionEntry::default()
            };
            assert!(twins.compare()[node].contains(&faulted));

            post(&mut twins, 1, PostCommand { tag: 9, length: 5000, ..PostCommand::default() });
            twins.compare();
            send(&mut twins, 0, SendCommand { tag: 9, ..message(Opcode::Send, 5000) });
            assert!(
                twins.compare()[1]
                    .iter()
                    .any(|completion| completion.kind == CompletionKind::Received)
            );
        }
    });
}

fn message(opcode: Opcode, length: u32) -> SendCommand {
    SendCommand { opcode, node: 1, length, ..SendCommand::default() }
}

#[test]
fn a_buffer_outside_the_region_is_neither_read_nor_written() {
    for address in [BUFFERS - 1, MEMORY_BYTES - 99, (1 << ADDRESS_BITS) - 50] {
        for opcode in [Opcode::Send, Opcode::Rts] {
            expect_fault(0, Fault::OutsideRegion, |twins| {
                send(twins, 0, SendCommand { address, ..message(opcode, 100) });
            });
            expect_fault(1, Fault::OutsideRegion, |twins| {
                post(twins, 1, PostCommand { address, length: 100, ..PostCommand::default() });
                twins.compare();
                send(twins, 0, message(opcode, 100));
            });
        }
    }
}

#[test]
fn an_rdma_read_is_checked_against_the_region_of_the_moment() {
    expect_fault(0, Fault::OutsideRegion, |twins| {
        send(twins, 0, SendCommand { address: MEMORY_BYTES - 100, ..message(Opcode::Rts, 100) });
        twins.compare();
        twins.on_both(0, |host| host.store(Register::RegionLast.offset(), MEMORY_BYTES - 2));
        post(twins, 1, PostCommand { length: 100, ..PostCommand::default() });
    });
}

#[test]
fn a_buffer_may_touch_both_ends_of_the_region() {
    for_seeds(1, |random| {
        let mut twins = Twins::new(shape(matchwire_presets::datacenter(), 2), random);
        post(
            &mut twins,
            1,
            PostCommand { address: MEMORY_BYTES - 100, length: 100, ..PostCommand::default() },
        );
        twins.compare();
        send(&mut twins, 0, SendCommand { address: BUFFERS, ..message(Opcode::Send, 100) });
        assert_eq!(twins.compare()[1][0].kind, CompletionKind::Received);
        assert_eq!(twins.memory(1, MEMORY_BYTES - 100, 100), twins.memory(0, BUFFERS, 100));
    });
}

#[test]
fn a_read_that_the_host_refuses_is_a_fault() {
    expect_fault(0, Fault::BusError, |twins| {
        send(twins, 0, SendCommand { address: REFUSED, ..message(Opcode::Send, 100) });
    });
}

#[test]
fn a_message_longer_than_an_overflow_buffer_is_dropped() {
    expect_fault(1, Fault::OverflowTooSmall, |twins| {
        send(twins, 0, message(Opcode::Send, OVERFLOW_BYTES as u32 + 1));
    });
}

#[test]
fn a_command_that_contradicts_itself_is_dropped() {
    let sized =
        |opcode, length, inline| SendCommand { words: words(inline), ..message(opcode, length) };
    let unknown_action = [Opcode::Accumulate as u64 | u64::from(words(0)) << 4 | 3 << 35, 0, 0, 0];
    for (record, inline) in [
        (sized(Opcode::SendInline, 100, 96).encode(), 96),
        (sized(Opcode::SendInline, 0, 8).encode(), 8),
        (sized(Opcode::SendInline, 3000, 0).encode(), 0),
        (sized(Opcode::Send, 8, 200).encode(), 200),
        (sized(Opcode::Post, 8, 8).encode(), 8),
        (sized(Opcode::ReduceInline, 4096, 2048).encode(), 2048),
        (unknown_action, 0),
    ] {
        expect_fault(0, Fault::BadCommand, |twins| twins.command(0, record, &vec![0; inline]));
    }
}
