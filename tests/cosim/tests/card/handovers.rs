//! Probes, cancels, credits and hand-overs, completion for completion.

use crate::twins::{Twins, shape};
use crate::{expect_fault, message, post, send, words};
use matchwire_cosim::for_seeds;
use matchwire_spec::*;

/// Runs a test on two cards that hold two entries of each queue.
fn with_small_queues(test: impl Fn(&mut Twins)) {
    for_seeds(2, |random| {
        for preset in matchwire_cosim::whole_cards() {
            let mut twins = Twins::new(shape(preset, 2), random);
            twins.set(1, Register::MatchEntries, 2);
            twins.compare();
            test(&mut twins);
        }
    });
}

/// Host 1's one completion of this kind, once both clusters have come to rest and agree.
#[track_caller]
pub fn only(twins: &mut Twins, kind: CompletionKind) -> CompletionEntry {
    let completions = twins.compare().remove(1);
    let found: Vec<_> = completions.iter().filter(|completion| completion.kind == kind).collect();
    assert_eq!(found.len(), 1, "{kind:?} in {completions:?}");
    *found[0]
}

pub fn search(twins: &mut Twins, opcode: Opcode, tag: u32, cookie: u32) {
    let command = PostCommand { opcode, words: words(0), tag, cookie, ..PostCommand::default() };
    twins.command(1, command.encode(), &[]);
}

pub fn mail(twins: &mut Twins, handover: Handover) {
    twins.on_both(1, |host| host.mail(handover));
}

#[test]
fn a_probe_looks_and_a_claim_takes_what_the_host_then_reads() {
    with_small_queues(|twins| {
        send(twins, 0, SendCommand { tag: 5, ..message(Opcode::Rts, 3000) });
        only(twins, CompletionKind::RtsQueued);
        let answers =
            [(Opcode::Probe, 4), (Opcode::Probe, 5), (Opcode::Claim, 5), (Opcode::Claim, 5)].map(
                |(opcode, tag)| {
                    search(twins, opcode, tag, 0);
                    only(twins, CompletionKind::Probed)
                },
            );
        assert_eq!(answers.map(|answer| answer.found), [false, true, true, false]);
        let CompletionEntry {
            origin, address: remote_address, cookie: remote_cookie, length, ..
        } = answers[2];
        let address = twins.buffer(1, length);
        let rdma_read = RdmaReadCommand {
            opcode: Opcode::RdmaRead,
            words: words(0),
            node: origin,
            remote_address,
            reserved: 0,
            length,
            address,
            cookie: 77,
            remote_cookie,
        };
        twins.command(1, rdma_read.encode(), &[]);
        assert_eq!(only(twins, CompletionKind::RdmaReadDone).cookie, 77);
        assert_eq!(twins.memory(1, address, 3000), twins.memory(0, remote_address, 3000));
    });
}

#[test]
fn a_pair_of_retires_drops_the_oldest_message_of_each_key_and_says_nothing() {
    with_small_queues(|twins| {
        twins.set(1, Register::MatchEntries, 16);
        for (tag, length) in [1, 2, 3, 1, 4, 5, 1, 6].into_iter().zip(100..) {
            send(
                twins,
                0,
                SendCommand { tag, source: 7 + tag as u16, ..message(Opcode::Send, length) },
            );
            assert_eq!(only(twins, CompletionKind::Queued).length, length);
        }
        let retire = |tags: &[u32]| {
            let keys = Vec::from_iter(tags.iter().map(|&tag| (7 + tag as u16, tag)));
            let command =
                RetireCommand { opcode: Opcode::Retire, words: words(0), ..Default::default() };
            command.with_keys(&keys).encode()
        };
        let [first, second] = CommandHead::pair(retire(&[5, 1, 3, 2]), retire(&[4, 1])).unwrap();
        twins.command(1, first, &describe::to_bytes(second));
        assert_eq!(twins.compare()[1], []);
        let left = [(); 3].map(|()| {
            let any = PostCommand { any_source: true, any_tag: true, ..PostCommand::default() };
            twins.command(
                1,
                PostCommand { opcode: Opcode::Claim, words: words(0), ..any }.encode(),
                &[],
            );
            only(twins, CompletionKind::Probed).length
        });
        assert_eq!(left, [106, 107, 0]);
    });
}

#[test]
fn a_cancel_takes_the_receive_with_its_cookie_and_a_credit_is_not_matched() {
    with_small_queues(|twins| {
        [1, 2].into_iter().for_each(|cookie| search(twins, Opcode::Post, 0, cookie));
        [3, 2].into_iter().for_each(|cookie| search(twins, Opcode::Cancel, 0, cookie));
        assert_eq!(only(twins, CompletionKind::Cancelled).cookie, 2);
        let credit = SendCommand { words: words(0), ..message(Opcode::Credit, 640) };
        twins.command(0, credit.encode(), &[]);
        assert_eq!(only(twins, CompletionKind::Credited).length, 640);
    });
}

#[test]
fn a_message_waits_through_a_hand_over_and_lands_in_what_is_lent() {
    with_small_queues(|twins| {
        for tag in 0..3 {
            post(twins, 1, PostCommand { tag, length: 5000, ..PostCommand::default() });
        }
        let youngest = only(twins, CompletionKind::Spilled).entry();
        mail(twins, Handover::new(HandoverKind::Pause, Entry::default()));
        only(twins, CompletionKind::Paused);
        send(twins, 0, SendCommand { tag: 0, ..message(Opcode::Send, 500) });
        mail(twins, Handover::new(HandoverKind::Evict, Entry { length: 1, ..youngest }));
        let oldest = only(twins, CompletionKind::Evicted).entry();
        assert_eq!((oldest.tag, youngest.tag), (0, 2));

        let restore = Handover::new(HandoverKind::Restore, youngest);
        mail(twins, Handover { resume: true, older_receives: true, ..restore });
        assert!(!only(twins, CompletionKind::Asked).found);
        mail(twins, Handover { resume: true, ..Handover::new(HandoverKind::Lend, oldest) });
        assert_eq!(only(twins, CompletionKind::Received).cookie, oldest.cookie);
        send(twins, 0, SendCommand { tag: 2, ..message(Opcode::Rts, 5000) });
        assert_eq!(only(twins, CompletionKind::RdmaReadDone).cookie, youngest.cookie);
    });
}

#[test]
fn a_hand_over_that_breaks_the_rules_is_a_fault() {
    let receive = Entry { role: Role::Receive, length: 1, ..Entry::default() };
    for kind in
        [HandoverKind::Evict, HandoverKind::Restore, HandoverKind::Lend, HandoverKind::Drain]
    {
        expect_fault(1, Fault::BadCommand, |twins| mail(twins, Handover::new(kind, receive)));
    }
    let no_role = Handover { entry_0: 7 << 60, ..Handover::default() };
    expect_fault(1, Fault::BadCommand, |twins| mail(twins, no_role));
    for kind in [HandoverKind::Evict, HandoverKind::Lend, HandoverKind::Settled] {
        expect_fault(1, Fault::BadCommand, |twins| {
            mail(twins, Handover::new(HandoverKind::Pause, Entry::default()));
            twins.compare();
            mail(twins, Handover { resume: true, ..Handover::new(kind, receive) });
        });
    }
}
