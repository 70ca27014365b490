//! Entries, overflow buffers and completion slots, and what happens without them.

use super::*;
use crate::host::{OVERFLOW_BYTES, RESERVE_BYTES, RESERVES, SPARE_QUEUE};
use CompletionKind::{Buffered, Faulted, OverflowClosed, Spilled};

fn count(completions: &[CompletionEntry], kind: CompletionKind) -> usize {
    completions.iter().filter(|completion| completion.kind == kind).count()
}

#[test]
fn common_entries_go_to_whoever_needs_them_and_come_back() {
    for_shared_cards(1, |mut twins, _| {
        twins.set(0, Register::MatchEntries, 2);
        twins.set(0, Register::CommonEntries, 3);
        let spilled_of = |twins: &mut Twins, host, receives| {
            (0..receives).for_each(|_| post(twins, host, PostCommand::default()));
            count(&twins.compare()[host], Spilled)
        };
        assert_eq!(spilled_of(&mut twins, 0, 6), 1);
        assert_eq!(spilled_of(&mut twins, 1, 2), 0);
        (0..2).for_each(|_| send(&mut twins, 2, to(0, Opcode::SendInline, 0)));
        twins.compare();
        assert_eq!(spilled_of(&mut twins, 1, 3), 1);
        assert_eq!(twins.rtl.register(0, Register::CardPostedPeak), 7);

        // The other queue has as many of its own.
        let unexpected = SendCommand { tag: 1, ..to(3, Opcode::Rts, 0) };
        twins.set(2, Register::MatchEntries, 0);
        twins.set(2, Register::CommonEntries, 3);
        assert_eq!(spilled_of(&mut twins, 2, 4), 1);
        (0..4).for_each(|_| send(&mut twins, 0, unexpected));
        assert_eq!(count(&twins.compare()[3], Spilled), 1);
    });
}

#[test]
fn no_more_entries_are_kept_than_are_built() {
    for_seeds(1, |random| {
        let mut twins = Twins::shared(matchwire_presets::ecp5(), random);
        for (host, spilled) in [(0, 0), (1, 400 - twins.preset.match_entries())] {
            (0..200).for_each(|_| post(&mut twins, host, PostCommand::default()));
            assert_eq!(count(&twins.compare()[host], Spilled), spilled);
        }
    });
}

#[test]
fn a_reserve_is_open_from_when_buffers_run_out_until_both_are_replaced() {
    const LENGTH: u64 = 5056;
    for_shared_cards(1, |mut twins, _| {
        let closed_by = |twins: &mut Twins, messages| {
            (0..messages).for_each(|_| send(twins, 2, to(1, Opcode::Send, LENGTH as u32)));
            let completions = twins.compare().swap_remove(1);
            assert_eq!(count(&completions, Buffered), messages);
            let closed = completions.into_iter().filter(|entry| entry.kind == OverflowClosed);
            Vec::from_iter(closed.map(|entry| (entry.address >= RESERVES, entry.length.into())))
        };
        assert_eq!(closed_by(&mut twins, 4), [(false, LENGTH)]);
        assert_eq!(closed_by(&mut twins, 1), [(true, 3 * LENGTH)]);

        // A buffer alone does not close it, or the card could be left with no reserve.
        twins.on_both(1, |host| host.withholds_reserves = true);
        assert_eq!(closed_by(&mut twins, 1), [(false, LENGTH)]);
        assert_eq!(closed_by(&mut twins, 2), []);
    });
}

#[test]
fn a_message_without_room_is_dropped_and_holds_up_no_other() {
    for_shared_cards(1, |mut twins, _| {
        let room = 1 + (RESERVE_BYTES / OVERFLOW_BYTES) as usize;
        (0..room + 2).for_each(|_| send(&mut twins, 2, to(1, Opcode::Send, OVERFLOW_BYTES as u32)));
        send(&mut twins, 2, to(0, Opcode::Send, 3000));
        let completions = twins.compare();
        assert_eq!(kinds(&completions[0]), [Buffered, CompletionKind::Queued]);
        let counts = [Buffered, OverflowClosed, Faulted].map(|kind| count(&completions[1], kind));
        assert_eq!(counts, [room, 2, 1]);
        assert_eq!(twins.rtl.register(1, Register::FirstFault), Fault::Overrun as u64);
        exchange(&mut twins, 2, 1);
    });
}

#[test]
fn a_context_that_takes_no_completions_holds_up_no_other() {
    for_shared_cards(1, |mut twins, _| {
        twins.on_both(1, |host| {
            host.move_completions(SPARE_QUEUE, 4);
            host.is_away = true;
        });
        twins.compare();
        (0..10).for_each(|n| send(&mut twins, 2, to(1, Opcode::Credit, n)));
        for (from, host) in [(2, 0), (0, 0), (0, 3), (1, 0)] {
            exchange(&mut twins, from, host);
        }
        assert_eq!(twins.rtl.register(1, Register::FirstFault), Fault::Overrun as u64);
        twins.on_both(1, |host| {
            host.is_away = false;
            host.take_completions();
        });
        let completions = twins.compare().swap_remove(1);
        assert_eq!(
            [CompletionKind::Credited, Faulted].map(|kind| count(&completions, kind)),
            [4, 1]
        );
    });
}

/// The host looks at the old queue no more once it has found a completion in the new.
#[test]
fn the_completion_queue_moves_under_traffic_and_loses_nothing() {
    for_shared_cards(3, |mut twins, _| {
        (0..100).for_each(|n| send(&mut twins, 2, to(n as u16 % 2, Opcode::Credit, n)));
        for cluster in twins.clusters() {
            while cluster.hosts[1].completions.is_empty() {
                assert!(cluster.step());
            }
            cluster.hosts[1].move_completions(SPARE_QUEUE, 256);
        }
        assert_eq!(Vec::from_iter(twins.compare().iter().map(Vec::len)), [50, 50, 0, 0]);
        let slots = twins.rtl.hosts[1].memory[SPARE_QUEUE as usize..].chunks(RECORD_BYTES);
        let moved = slots.filter(|slot| slot.iter().any(|&byte| byte != 0)).count();
        assert!((1..50).contains(&moved), "{moved}");
    });
}
