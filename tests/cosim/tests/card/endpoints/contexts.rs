//! The user endpoints of contexts that share a card.

use super::*;
use crate::contexts::for_shared_cards;
use crate::{message, send};
use matchwire_fabric::{Output, ToHost};

fn on_shared_benches(test: impl Fn(&mut Bench, &mut Random)) {
    for_shared_cards(1, |twins, random| test(&mut Bench::on(twins, 2), random));
}

#[test]
fn random_accesses_among_contexts_end_as_on_the_model() {
    on_shared_benches(|bench, random| random_accesses(bench, 12, random));
}

#[test]
fn each_sending_context_has_its_own_chains() {
    on_shared_benches(|bench, _| {
        let outside = Access { more: true, ..to((2, 0), Verb::Write, SLOT_BYTES + 1, 0) };
        bench.give((0, 0), outside, &[]);
        assert_eq!(bench.refusals(), [Refusal::OutOfBounds]);
        for (from, far, refusal) in [(1, 2, Refusal::None), (0, 2, Refusal::OutOfBounds)] {
            bench.give(
                (from, 0),
                Access { continues: true, ..to((far, 0), Verb::Write, 0, 8) },
                &[],
            );
            assert_eq!(bench.refusals(), [refusal], "from host {from} to {far}");
        }
    });
}

#[test]
fn a_stranger_has_no_connection() {
    on_shared_benches(|bench, _| {
        bench.twins.set(1, Register::Strangers, 1);
        for (far, refusal) in
            [Refusal::ClosedChannel, Refusal::None].repeat(2).into_iter().enumerate()
        {
            bench.give((1, 0), to((far, 1), Verb::Write, 0, 8), &[]);
            assert_eq!(bench.refusals(), [refusal], "to host {far}");
        }
    });
}

#[test]
fn a_long_read_lets_another_contexts_reply_pass() {
    on_shared_benches(|bench, _| {
        for (host, length) in [(0, MAX_ACCESS_BYTES), (1, 8)] {
            let read = Access { value: SOURCE, ..to((2 + host, 0), Verb::Read, 0, length) };
            bench.give((host, 0), read, &[]);
            for cluster in bench.twins.clusters() {
                (cluster.holds_reads, cluster.history) = (true, Vec::new());
                cluster.settle();
                cluster.holds_reads = false;
            }
        }
        assert_eq!(bench.refusals(), [Refusal::None; 2]);
        for cluster in bench.twins.clusters() {
            let runs = crate::contexts::runs_of_writes(cluster, segment(0) + SOURCE..segment(1));
            assert!(runs.len() == 3 && runs[2] >= 2 * TURN_BYTES, "{runs:?}");
        }
    });
}

/// All three senders have more to read than they have room for, and the host does not answer.
#[test]
fn the_card_keeps_to_its_limit_of_reads_in_flight() {
    const LONG: usize = 32 << 10;
    let aligned = |offset: u64| offset.next_multiple_of(READ_BURST_BYTES as u64);
    on_benches(1, |bench, _| {
        bench.twins.clusters().into_iter().for_each(|cluster| cluster.history.clear());
        let read = to((0, 0), Verb::Read, aligned(SLOT) - SLOT, LONG);
        bench.give((1, 0), Access { value: SOURCE, ..read }, &[]);
        bench.give_indirect((0, 0), to((1, 1), Verb::Write, 0, LONG), SOURCE);
        for _ in 0..2 {
            send(
                &mut bench.twins,
                0,
                SendCommand { address: 0x2000, ..message(Opcode::Send, 8192) },
            );
        }
        let replies = bench.preset.reply_tags().min(LONG / READ_BURST_BYTES);
        let expected = bench.preset.reads_in_flight().min(2 * bench.preset.read_tags() + replies);
        for cluster in bench.twins.clusters() {
            cluster.holds_reads = true;
            cluster.settle();
            let reads = cluster.history.iter().filter_map(|output| match output {
                Output::Pcie {
                    node: 0,
                    transaction: read @ (ToHost::Read { .. } | ToHost::LongRead { .. }),
                    ..
                } => Some(read.requests()),
                _ => None,
            });
            assert_eq!(reads.sum::<usize>(), expected);
            cluster.holds_reads = false;
        }
        assert_eq!(bench.refusals(), [Refusal::None; 2]);
    });
}
