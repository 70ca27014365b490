//! What each interface asks of the card.

use super::*;
use crate::endpoints::host::line_store;
use matchwire_fabric::{Output, ToHost};
use matchwire_spec::describe::to_bytes;
use rand::seq::SliceRandom;

const HERE: End = (0, 1);
const THERE: End = (1, 2);

fn message(queue: u8, length: usize) -> Access {
    Access { queue, ..to(THERE, Verb::Enqueue, 0, length) }
}

#[test]
fn unet_puts_a_small_message_in_its_descriptor_and_a_larger_in_a_free_buffer() {
    on_benches(1, |bench, random| {
        [2, 0].into_iter().for_each(|buffer| bench.free(THERE, buffer));
        bench.answers();
        let messages = [32, 33, 500, 33].map(|length| random_bytes(random, length));
        for (bytes, cookie) in messages.iter().zip(0..) {
            bench.give(HERE, Access { cookie, ..message(1, bytes.len()) }, bytes);
        }
        assert_eq!(
            bench.refusals(),
            [Refusal::None, Refusal::None, Refusal::None, Refusal::NoBuffer]
        );
        let offsets: Vec<_> =
            bench.completions(THERE, 1).iter().map(|completion| completion.offset).collect();
        assert_eq!(offsets, [0, FREE_BUFFERS + 4096, FREE_BUFFERS]);
        for (place, bytes) in [queue_offset(1), offsets[1], offsets[2]].into_iter().zip(messages) {
            assert_eq!(bench.read(THERE, place, bytes.len()), bytes);
        }
    });
}

#[test]
fn remote_write_takes_its_payload_from_the_record_the_command_ring_or_memory() {
    on_benches(1, |bench, random| {
        let inline = random_bytes(random, bench.preset.most_inline_bytes());
        let by_dma = bench.read(HERE, SOURCE + 1, MAX_ACCESS_BYTES);
        bench.give(HERE, Access { value: 0x04_0302_01ff, ..to(THERE, Verb::Write, 0, 4) }, &[]);
        bench.give(HERE, to(THERE, Verb::Write, 4, inline.len()), &inline);
        let last = to(THERE, Verb::Write, 4 + inline.len() as u64, by_dma.len());
        bench.give_indirect(HERE, Access { notify: true, queue: 1, value: 7, ..last }, SOURCE + 1);
        assert_eq!(bench.refusals(), [Refusal::None; 3]);
        let all = [&[0xff, 1, 2, 3], &inline[..], &by_dma].concat();
        assert!(bench.read(THERE, SLOT, all.len()) == all);
        let [EndpointCompletion { kind, offset, length, value, node, endpoint, .. }] =
            bench.completions(THERE, 1)[..]
        else {
            panic!("not one completion entry")
        };
        assert_eq!(
            (kind, offset, length, value),
            (NoticeKind::Written, last.offset, last.length, 7)
        );
        assert_eq!((node.into(), endpoint), HERE);
    });
}

#[test]
fn remote_memory_answers_each_atomic_with_what_the_last_left() {
    on_benches(1, |bench, _| {
        let [two, half] = [2.0, 0.5_f64].map(f64::to_bits);
        let steps = [
            (Atomic::Swap, Element::U64, 40, None),
            (Atomic::Sum, Element::U64, 2, None),
            (Atomic::CompareSwap, Element::U64, 9, Some(41)),
            (Atomic::CompareSwap, Element::U64, 9, Some(42 | 1 << 40)),
            (Atomic::CompareSwap, Element::U64, two, Some(42)),
            (Atomic::Sum, Element::F64, half, None),
        ];
        for ((atomic, element, value, expected), cookie) in steps.into_iter().zip(0..) {
            let access = Access { atomic, element, value, cookie, ..to(THERE, Verb::Atomic, 5, 8) };
            bench.give(
                HERE,
                access,
                &expected.map_or(Vec::new(), |word: u64| word.to_le_bytes().into()),
            );
        }
        bench.give(HERE, Access { value: LANDING, cookie: 9, ..to(THERE, Verb::Read, 5, 8) }, &[]);
        let olds: Vec<_> = bench.answers().iter().map(|answer| answer.value).collect();
        assert_eq!(olds[1..6], [40, 42, 42, 42, two]);
        assert_eq!(bench.read(HERE, LANDING, 8), 2.5_f64.to_le_bytes());
    });
}

#[test]
fn remote_queues_interrupt_only_if_asked_and_as_moderated() {
    on_benches(1, |bench, _| {
        bench.set_queue(THERE, 2, true);
        let value = Moderation { completions: 3, cycles: 3000 }.encode()[0];
        bench.give(THERE, local(Verb::Moderate, 0, value), &[]);
        bench.answers();
        let mut interrupts_after = |queue, count| {
            (0..count).for_each(|_| bench.give(HERE, message(queue, 0), &[]));
            let start = bench.twins.rtl.history.len();
            assert_eq!(bench.refusals(), vec![Refusal::None; count]);
            let writes =
                bench.twins.rtl.history[start..].iter().filter_map(|output| match output {
                    Output::Pcie { node: 1, at, transaction: ToHost::Write { address, .. } } => {
                        Some((*address, *at))
                    }
                    _ => None,
                });
            let writes: Vec<_> = writes.collect();
            let cycle = matchwire_fabric::Time::cycle(bench.preset).0;
            let interrupts = writes.iter().filter(|(address, _)| address & !31 == INTERRUPT_WORDS);
            interrupts.map(|(_, at)| (at.0 - writes[0].1.0) / cycle / 1000).collect::<Vec<_>>()
        };
        // Thousands of cycles after the first completion entry.
        assert_eq!(interrupts_after(1, 5), [0; 0]);
        assert_eq!(interrupts_after(2, 3), [0]);
        assert_eq!(interrupts_after(2, 2), [3]);
        assert_eq!(bench.status(THERE, INTERRUPT_WORDS).interrupts, 2);
    });
}

#[test]
fn hamlyn_gives_one_completion_once_the_deltas_cancel_in_any_order() {
    on_benches(3, |bench, random| {
        let mut packets: Vec<_> =
            (0..5).map(|n| (n, if n == 0 { -4_i32 as u32 } else { 1 })).collect();
        packets.shuffle(random);
        for (n, delta) in packets {
            assert_eq!(bench.completions(THERE, 1), []);
            let (addressing, value) = (Addressing::Tally, delta.into());
            let packet = Access {
                addressing,
                register: 5,
                value,
                notify: true,
                queue: 1,
                ..to(THERE, Verb::Write, 3000 * n, 3000)
            };
            bench.give_indirect((0, n as u8 % 4), packet, SOURCE);
            assert_eq!(bench.refusals(), [Refusal::None]);
        }
        assert_eq!(
            bench
                .completions(THERE, 1)
                .iter()
                .map(|completion| completion.register)
                .collect::<Vec<_>>(),
            [5]
        );
    });
}

#[test]
fn hybrid_deposit_adds_the_senders_offset_to_a_register_that_it_may_advance() {
    on_benches(1, |bench, _| {
        bench.give(THERE, Access { register: 3, ..local(Verb::SetRegister, 0, 100) }, &[]);
        bench.answers();
        let steps = [
            (Addressing::Deposit, 0),
            (Addressing::Relative, 10),
            (Addressing::Deposit, 1),
            (Addressing::Relative, SLOT_BYTES - 149),
        ];
        for ((addressing, offset), cookie) in steps.into_iter().zip(0..) {
            let write = Access {
                addressing,
                register: 3,
                value: 20,
                cookie,
                notify: true,
                queue: 1,
                ..to(THERE, Verb::Write, offset, 10)
            };
            bench.give(HERE, write, &[cookie as u8; 10]);
        }
        let answers: Vec<_> =
            bench.answers().iter().map(|answer| (answer.refusal, answer.value)).collect();
        assert_eq!(
            answers,
            [
                (Refusal::None, 100),
                (Refusal::None, 120),
                (Refusal::None, 120),
                (Refusal::OutOfBounds, 0)
            ]
        );
        assert_eq!(
            bench
                .completions(THERE, 1)
                .iter()
                .map(|completion| completion.offset)
                .collect::<Vec<_>>(),
            [100, 130, 121]
        );
        assert_eq!(bench.read(THERE, SLOT + 130, 10), [&[2], &[1; 9][..]].concat());
    });
}

#[test]
fn alewife_launches_nothing_until_the_description_is_whole() {
    on_benches(1, |bench, random| {
        bench.free(THERE, 0);
        let head = random_bytes(random, 64);
        let record = Access { origin: token(HERE), bytes: 64, ..message(1, 64) }.encode();
        let command = [&to_bytes(record), &head[..]].concat();
        // Five commands have set the endpoint up.
        let line = |n: u32| endpoint_page(HERE.1) + (5 + n) * LINE_BYTES as u32;
        bench
            .twins
            .on_both(HERE.0, |host| host.stores.push_back(line_store(line(0), &command[..64])));
        bench.give((0, 0), message(2, 0), &[]);
        assert_eq!((bench.refusals().len(), bench.completions(THERE, 1).len()), (1, 0));
        bench
            .twins
            .on_both(HERE.0, |host| host.stores.push_back(line_store(line(1), &command[64..])));
        assert_eq!(bench.refusals(), [Refusal::None]);
        assert_eq!(bench.read(THERE, FREE_BUFFERS, 64), head);

        // The rest is stored only if the receiver reads it.
        bench.give(THERE, Access { value: LANDING, ..to(HERE, Verb::Read, 7, 5000) }, &[]);
        assert_eq!(bench.refusals(), [Refusal::None]);
        assert!(bench.read(THERE, LANDING, 5000) == bench.read(HERE, SLOT + 7, 5000));
    });
}

#[test]
fn active_messages_follow_their_bulk_data_and_a_queue_wraps_once_it_is_taken() {
    on_benches(1, |bench, _| {
        for lap in 0..3 {
            bench.give_indirect(HERE, to(THERE, Verb::Write, lap, 9000), SOURCE);
            (0..=ENTRIES as u16).for_each(|cookie| {
                bench.give(HERE, Access { cookie, value: lap, ..message(1, 8) }, &[1; 8])
            });
            let start = bench.twins.rtl.history.len();
            assert_eq!(bench.refusals().pop(), Some(Refusal::QueueFull));
            let in_slot =
                bench.twins.rtl.history[start..].iter().filter_map(|output| match output {
                    Output::Pcie {
                        node: 1, transaction: ToHost::Write { address, .. }, ..
                    } => Some(*address >= segment(THERE.1) + SLOT),
                    _ => None,
                });
            assert!(in_slot.is_sorted_by(|before, after| before >= after));
            let completions = bench.completions(THERE, 1);
            assert!(
                completions
                    .iter()
                    .all(|completion| (completion.value, completion.phase) == (lap, lap % 2 == 0))
            );
            bench.give(
                THERE,
                Access { queue: 1, ..local(Verb::Taken, 0, (lap + 1) * ENTRIES) },
                &[],
            );
            bench.answers();
        }
    });
}

#[test]
fn ip_packets_of_the_full_size_land_in_buffers_as_they_are_freed() {
    on_benches(1, |bench, _| {
        for round in 0..6 {
            bench.free(THERE, round % 2);
            bench.answers();
            bench.give_indirect(HERE, message(1, MAX_PAYLOAD_BYTES), SOURCE + round);
            bench.give_indirect(
                HERE,
                Access { cookie: 1, ..message(1, MAX_PAYLOAD_BYTES + 1) },
                SOURCE,
            );
            assert_eq!(bench.refusals(), [Refusal::None, Refusal::Malformed]);
            let buffer = FREE_BUFFERS + round % 2 * MAX_PAYLOAD_BYTES as u64;
            assert!(
                bench.read(THERE, buffer, MAX_PAYLOAD_BYTES)
                    == bench.read(HERE, SOURCE + round, MAX_PAYLOAD_BYTES)
            );
        }
    });
}
