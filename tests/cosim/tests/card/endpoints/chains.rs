//! Accesses of several packets, and chains of accesses: all of one takes effect, or none.

use super::*;
use matchwire_fabric::{Output, ToHost};

const HERE: End = (0, 1);
const NEIGHBOUR: End = (0, 0);
const THERE: End = (1, 2);
const LONG: usize = 9000;

fn notifying(offset: u64, length: usize, cookie: u16) -> Access {
    Access { notify: true, queue: 1, cookie, ..to(THERE, Verb::Write, offset, length) }
}

fn enqueue(bench: &mut Bench, count: u64) -> Vec<Refusal> {
    for _ in 0..count {
        bench.give(NEIGHBOUR, Access { queue: 1, ..to(THERE, Verb::Enqueue, 0, 0) }, &[]);
    }
    bench.refusals()
}

#[test]
fn a_chain_keeps_the_entry_for_its_completion_and_gives_it_back_if_it_is_refused() {
    on_benches(1, |bench, _| {
        enqueue(bench, ENTRIES - 2);
        let first = Access { more: true, ..notifying(0, LONG, 1) };
        let last = Access { continues: true, ..notifying(LONG as u64, LONG, 2) };
        bench.give_indirect(HERE, first, SOURCE);
        bench.give_indirect(HERE, Access { key: KEY ^ 1, ..last }, SOURCE);
        bench.give_indirect(HERE, Access { cookie: 3, ..first }, SOURCE);
        assert_eq!(bench.refusals(), [Refusal::None, Refusal::WrongKey, Refusal::None]);
        assert_eq!(enqueue(bench, 1), [Refusal::None]);
        assert_eq!(enqueue(bench, 1), [Refusal::QueueFull]);
        bench.give_indirect(HERE, last, SOURCE);
        assert_eq!(bench.refusals(), [Refusal::None]);
        assert_eq!(bench.completions(THERE, 1).last().unwrap().kind, NoticeKind::Written);

        let taken = Access { queue: 1, ..local(Verb::Taken, 0, 1) };
        bench.give(THERE, taken, &[]);
        bench.answers();
        assert_eq!(enqueue(bench, 1), [Refusal::None]);
    });
}

#[test]
fn once_a_packet_is_refused_so_is_the_rest_of_its_chain() {
    on_benches(1, |bench, _| {
        let before = bench.read(THERE, SLOT, SLOT_BYTES as usize);
        let probe = Access { more: true, ..to(THERE, Verb::Write, SLOT_BYTES + 1, 0) };
        bench.give(HERE, probe, &[]);
        bench.answers();
        // Neither another sender's access nor room in the queue makes up for that.
        assert_eq!(enqueue(bench, 1), [Refusal::None]);
        bench.give_indirect(HERE, Access { continues: true, ..notifying(0, LONG, 0) }, SOURCE);
        assert_eq!(bench.refusals(), [Refusal::OutOfBounds]);
        assert!(bench.read(THERE, SLOT, SLOT_BYTES as usize) == before);

        bench.give_indirect(HERE, notifying(0, LONG, 0), SOURCE);
        assert_eq!(bench.refusals(), [Refusal::None]);
        assert_eq!(bench.read(THERE, SLOT, LONG), bench.read(HERE, SOURCE, LONG));
    });
}

#[test]
fn an_atomic_that_changes_nothing_writes_nothing() {
    const AT: u64 = 5;
    const HELD: u64 = 0x1234_0000_0040;
    on_benches(1, |bench, _| {
        for (atomic, element, value, writes) in [
            (Atomic::Sum, Element::U64, 0, 0),
            (Atomic::Sum, Element::U64, 1 << 40, 1),
            (Atomic::Sum, Element::I32, 1 << 40, 0),
            (Atomic::Sum, Element::I32, 1, 1),
            (Atomic::Sum, Element::F64, 0, 0),
            (Atomic::Min, Element::U32, 0x41, 0),
            (Atomic::Max, Element::I64, 7, 0),
            (Atomic::And, Element::U64, !0, 0),
            (Atomic::Swap, Element::U64, HELD, 0),
            (Atomic::Swap, Element::U32, 0x40, 0),
            (Atomic::CompareSwap, Element::U64, HELD, 0),
            (Atomic::CompareSwap, Element::U64, 0, 1),
        ] {
            bench.give(HERE, Access { value: HELD, ..to(THERE, Verb::Write, AT, 8) }, &[]);
            bench.answers();
            bench.twins.clusters().into_iter().for_each(|cluster| cluster.history.clear());
            let length = element.bytes();
            let access = Access { atomic, element, value, ..to(THERE, Verb::Atomic, AT, length) };
            let comparand = if atomic == Atomic::CompareSwap { length } else { 0 };
            bench.give(HERE, access, &HELD.to_le_bytes()[..comparand]);
            assert_eq!(bench.answers()[0].value, HELD & u64::MAX >> (64 - 8 * length));
            for cluster in bench.twins.clusters() {
                let written = cluster.history.iter().filter(|output| {
                    matches!(output, Output::Pcie { node: 1, transaction: ToHost::Write { address, .. }, .. }
                        if *address == segment(THERE.1) + SLOT + AT)
                });
                assert_eq!(written.count(), writes, "{access:?}");
            }
        }
    });
}
