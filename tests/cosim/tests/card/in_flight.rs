//! Short messages back to back, so that several are between the link and host memory at once.

use crate::contexts::for_shared_cards;
use crate::host::OVERFLOW_BYTES;
use crate::twins::{Twins, shape};
use crate::{message, post, send};
use matchwire_cosim::{Random, for_seeds};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::IndexedRandom;

/// Few enough that either queue fits on every card, even for two contexts.
const MESSAGES: u32 = 60;

fn for_lone_cards(seeds: u64, test: impl Fn(Twins, &mut Random)) {
    for_seeds(seeds, |random| {
        for preset in matchwire_cosim::whole_cards() {
            test(Twins::new(shape(preset, 2), random), random);
        }
    });
}

/// Each pair is a sender and its receiver. About half of the messages find a receive, and the rest
/// get theirs afterwards. Gives the completions of the sends.
fn bursts(
    twins: &mut Twins,
    pairs: &[(usize, usize)],
    random: &mut Random,
) -> Vec<CompletionEntry> {
    let messages = (0..MESSAGES).flat_map(|tag| pairs.iter().map(move |&pair| (pair, tag)));
    let messages = Vec::from_iter(messages.map(|message| (message, random.random::<bool>())));
    let post_those = |twins: &mut Twins, early: bool, random: &mut Random| {
        for &(((_, to), tag), _) in messages.iter().filter(|message| message.1 == early) {
            let length = *[0, 3, 8, 3000].choose(random).unwrap();
            post(twins, to, PostCommand { tag, length, ..PostCommand::default() });
        }
        twins.compare();
    };
    post_those(twins, true, random);
    for &(((from, to), tag), _) in &messages {
        let most = *[8, 8, 8, 40, 40, 40, 1000, 3000].choose(random).unwrap();
        let opcode = *[Opcode::SendInline, Opcode::Send].choose(random).unwrap();
        let command = message(opcode, random.random_range(0..=most));
        send(twins, from, SendCommand { node: to as u16, tag, ..command });
    }
    let completions = twins.compare().concat();
    post_those(twins, false, random);
    completions
}

fn has(completions: &[CompletionEntry], kind: CompletionKind) -> bool {
    completions.iter().any(|completion| completion.kind == kind)
}

/// The model takes one message at a time, and gives the same addresses and `OverflowClosed`.
#[test]
fn messages_in_flight_together_fill_overflow_buffers_as_if_one_at_a_time() {
    for_lone_cards(2, |mut twins, random| {
        let rounds = [0, 1, 0, 1].map(|inline| {
            twins.set(1, Register::InlineReceives, inline);
            bursts(&mut twins, &[(0, 1)], random)
        });
        assert!(has(&rounds.concat(), CompletionKind::OverflowClosed));
    });
}

#[test]
fn messages_of_two_contexts_in_flight_together_each_land_in_their_own() {
    for_shared_cards(2, |mut twins, random| {
        let rounds = [0, 1, 0].map(|inline| {
            twins.set(2, Register::InlineReceives, inline);
            bursts(&mut twins, &[(0, 2), (1, 3)], random)
        });
        assert!(has(&rounds.concat(), CompletionKind::OverflowClosed));
    });
}

/// A pause has them pile up, so that they reach the matcher at its own pace.
#[test]
fn a_pile_of_messages_stops_at_the_end_of_a_buffer_and_a_credit_does_not_pass_it() {
    for grains_left in 1..=3 {
        for_lone_cards(1, |mut twins, _| {
            let filler = OVERFLOW_BYTES as usize - grains_left * OVERFLOW_GRAIN_BYTES;
            send(&mut twins, 0, message(Opcode::Send, filler as u32));
            twins.compare();
            let pause = Handover::new(HandoverKind::Pause, Entry::default());
            twins.on_both(1, |host| host.mail(pause));
            twins.compare();
            (0..8).for_each(|_| send(&mut twins, 0, message(Opcode::SendInline, 8)));
            send(&mut twins, 0, message(Opcode::Credit, 0));
            twins.compare();
            twins.on_both(1, |host| host.mail(Handover { resume: true, ..Handover::default() }));
            twins.rtl.settle();
            let last = twins.rtl.hosts[1].completions.last().map(|completion| completion.kind);
            assert_eq!(last, Some(CompletionKind::Credited));
            assert!(has(&twins.compare()[1], CompletionKind::OverflowClosed));
        });
    }
}

#[test]
fn up_to_eight_bytes_come_in_their_completion_and_leave_the_buffer_alone() {
    for_lone_cards(1, |mut twins, _| {
        twins.set(1, Register::InlineReceives, 1);
        for length in 0..=33 {
            let (from, to) = (twins.buffer(0, length + 1), twins.buffer(1, 40));
            let (sent, before) = (twins.memory(0, from, length as usize), twins.memory(1, to, 40));
            post(&mut twins, 1, PostCommand { address: to, length: 40, ..PostCommand::default() });
            twins.compare();
            let opcode = [Opcode::SendInline, Opcode::Send][length as usize % 2];
            send(&mut twins, 0, SendCommand { address: from, ..message(opcode, length) });
            let [received] = twins.compare()[1][..] else { panic!("{length} bytes") };
            assert_eq!(received.inline, (1..=8).contains(&length));
            let after = twins.memory(1, to, 40);
            match received.payload() {
                Some(payload) => assert!(payload.starts_with(&sent) && after == before),
                None => assert!(after.starts_with(&sent)),
            }
        }
    });
}
