//! What handlers can ask of the card.

use super::programs::*;
use super::*;
use HandlerAction::*;
use rand::seq::IndexedRandom;

/// In a core's memory, what follows a script's orders.
const NOISE: u16 = PAYLOAD + 512;
const SCRIPT_BYTES: usize = 1024;

#[test]
fn reads_writes_and_vectors_of_any_size_and_place_end_as_on_the_model() {
    // Each script starts by filling so much, since what a core's memory held before may differ.
    const FILLED: u16 = 4096;
    const START: u16 = LOCAL_BYTES as u16 - FILLED;
    on_cards(1, 1, |bench, random| {
        bench.attach(1, 1, &interpreter());
        for _ in 0..25 {
            let mut orders =
                vec![order(Read, START, 2048, 1), order(Read, START + 2048, 2048, 5000)];
            for _ in 0..12 {
                let action = *[Read, Write, Combine].choose(random).unwrap();
                let operation = *Operation::ALL.choose(random).unwrap();
                let element = *Element::WORDS.choose(random).unwrap();
                let most = *[8, 70, 2048].choose(random).unwrap();
                let mut bytes = random.random_range(0..=most);
                bytes -= bytes
                    % if action == Combine { operation.item_bytes(element) as u16 } else { 1 };
                let [local, second] =
                    [(); 2].map(|()| START + random.random_range(0..=FILLED - bytes));
                let offset = random.random_range(0..=u64::from(REGION_BYTES - u32::from(bytes)));
                orders.push(match action {
                    Read => order(Read, local & !3, bytes, offset),
                    Write => order(Write, local, bytes, offset),
                    // A result could land on a part of the second vector that is still to be read.
                    _ if (1..bytes).contains(&(local & !3).saturating_sub(second & !3)) => continue,
                    _ => {
                        let vectors = order(Combine, local & !3, bytes, (second & !3).into());
                        HandlerOrder { operation, element, ..vectors }
                    }
                });
            }
            orders.extend([order(Write, START, 2048, 0), order(Write, START + 2048, 2048, 2048)]);
            let orders = Vec::from_iter(orders.iter().map(HandlerOrder::encode));
            bench.enqueue((0, 0), (1, 1), orders.len() as u64, &script(&orders, 512, random));
            assert_eq!(bench.outcome().endings, [Ending::Returned]);
        }
    });
}

#[test]
fn a_handler_sends_reads_and_is_told_of_refusals() {
    on_cards(1, 1, |bench, random| {
        bench.attach(1, 2, &interpreter());
        bench.handle_replies(1);
        let peer = bench.twins.address(0);
        let orders = [
            HandlerOrder { value: 77, ..order(Enqueue, NOISE + 1, 20, 0) },
            HandlerOrder { notify: true, ..order(Put, NOISE + 3, 500, 9) },
            HandlerOrder { length: 5000, value: 100, tag: 0x3ff, ..order(Get, 0, 0, 1000) },
            HandlerOrder { tag: 5, ..order(Put, NOISE, 2, SLOT_BYTES - 1) },
        ];
        let payload =
            script(&orders.map(|order| access_to(peer, order).encode()), SCRIPT_BYTES, random);
        bench.enqueue((0, 0), (1, 2), orders.len() as u64, &payload);
        let mut replies = Vec::from_iter(bench.outcome().events[1][2].iter().map(job_in));

        let noise = &payload[usize::from(NOISE - PAYLOAD)..];
        assert_eq!(bench.read((0, 1), super::super::queue_offset(1), 20), noise[1..21]);
        assert_eq!(bench.read((0, 1), SLOT + 9, 500), noise[3..503]);
        assert_eq!(bench.completions((0, 1), 1).len(), 2);
        assert_eq!(bench.in_region(1, 2, 100, 5000), bench.read((0, 1), SLOT + 1000, 5000));
        replies.sort_by_key(|job| job.offset);
        let essence = |job: &HandlerJob| (job.tag, job.refusal, job.offset, job.first, job.last);
        let refused = (5, Refusal::OutOfBounds as u8, 0, true, true);
        let read = [(100, true, false), (2148, false, false), (4196, false, true)]
            .map(|(offset, first, last)| (0x3ff, 0, offset, first, last));
        assert_eq!(Vec::from_iter(replies.iter().map(essence)), [&[refused][..], &read].concat());
    });
}

#[test]
fn a_bad_order_ends_its_job_and_does_nothing() {
    on_cards(1, 1, |bench, random| {
        bench.attach(1, 1, &interpreter());
        bench.twins.set(1, Register::Strangers, 2);
        let (end, stranger) = (LOCAL_BYTES as u16, NetAddress::new(NodeId(0), ContextId(1)).0);
        let wide = HandlerOrder { element: Element::F64, ..order(Combine, 0, 12, 64) };
        let mut nameless = order(Combine, 0, 8, 64).encode();
        nameless[1] |= 7 << 51;
        let malformed = [
            order(Read, 66, 8, 0),
            order(Read, end - 4, 5, 0),
            order(Write, 0, 2049, 0),
            order(Write, end - 1, 2, 0),
            order(Combine, 2, 8, 64),
            order(Combine, 0, 8, 66),
            order(Combine, 0, 8, u64::from(end) - 4),
            order(Combine, 0, 8, 1 << 32),
            order(Combine, 0, 6, 64),
            wide,
            order(Tell, 0, 25, 0),
            order(Supply, PAYLOAD, 32, 0),
            order(Enqueue, end - 10, 11, 0),
            HandlerOrder { length: MAX_ACCESS_BYTES as u32 + 1, ..order(Get, 0, 0, 0) },
            access_to(stranger, order(Put, 0, 8, 0)),
        ];
        let malformed = malformed.iter().map(HandlerOrder::encode).chain([nameless, [15, 0, 0, 0]]);
        let outside = [REGION_BYTES.into(), u64::from(REGION_BYTES) - 7, 1 << 32, (1 << 48) - 4]
            .into_iter()
            .flat_map(|offset| [Read, Write].map(|action| order(action, 0, 8, offset).encode()));
        let before = bench.in_region(1, 1, 0, REGION_BYTES as usize + 64);
        let cases = malformed.map(|order| (order, Ending::BadOrder));
        for (order, ending) in cases.chain(outside.map(|order| (order, Ending::OutsideRegion))) {
            bench.enqueue((0, 0), (1, 1), 1, &script(&[order], 32, random));
            let fault = fault_in(&bench.outcome().events[1][1][0]);
            assert_eq!((fault.ending, fault.address), (ending, CORE_REGISTER_BASE), "{order:x?}");
        }
        assert_eq!(bench.in_region(1, 1, 0, before.len()), before);
    });
}

#[test]
fn a_full_ring_loses_what_is_told_and_keeps_room_for_faults_and_ends() {
    const SURPLUS: usize = 5;
    on_cards(1, 1, |bench, _| {
        // It tells so many times, counts those that were lost, and fails.
        let lost = 4 * CoreRegister::Lost as i32;
        let tell = |program: Program| {
            let add = matchwire_cosim::instructions::register(0, 0, B, B, A);
            program.tell(C, false).load(A, CORE, lost).then([add])
        };
        let program = Program::new().load(C, LOCAL, VALUE).repeat(C, tell).store(B, LOCAL, 64);
        bench.attach(1, 1, &program.order(order(Write, 64, 4, 0), &[]).then([0]));
        let process = |value| Access { queue: 1, length: 1, ..local(Verb::Process, 0, value) };
        let run = |bench: &mut Bench, value: usize| {
            bench.give((1, 0), process(value as u64), &[]);
            bench.twins.clusters().into_iter().for_each(|cluster| cluster.settle());
        };
        run(bench, SLOTS_FOR_TELLING + SURPLUS);
        assert_eq!(bench.in_region(1, 1, 0, 4), [SURPLUS as u8, 0, 0, 0]);
        (0..110).for_each(|_| run(bench, 0));
        // The ring is full. With room again, it wraps.
        bench.store_words(1, EVENTS_TAKEN + 8, &[EVENT_RING_SLOTS as u64]);
        run(bench, 1);

        let events = &bench.outcome().events[1][1];
        assert_eq!(events.len(), EVENT_RING_SLOTS);
        let kinds =
            [HandlerEventKind::Completed, HandlerEventKind::Faulted, HandlerEventKind::Finished];
        assert!(
            events[..3].iter().map(|event| (event.kind, event.phase)).eq(kinds.map(|k| (k, false)))
        );
        let last = |kind| events.iter().rposition(|event| event.kind == kind).unwrap() + 1;
        assert_eq!(kinds.map(last), [SLOTS_FOR_TELLING, SLOTS_FOR_FAULTS - 1, EVENT_RING_SLOTS]);
        assert_eq!(
            usize::from(events[0].lost),
            SURPLUS + 2 * 111 - (EVENT_RING_SLOTS - SLOTS_FOR_TELLING)
        );
    });
}
