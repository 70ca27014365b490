//! What becomes a job, and how jobs wait for one another.

use super::programs::*;
use super::*;
use crate::endpoints::host::segment;
use matchwire_cosim::instructions::{OP_IMM, immediate};

/// From host 0's attachment 1 to host 1's attachment 2.
pub fn send_by_handlers(bench: &mut Bench, length: u32) {
    let (node, words, address) = (bench.twins.address(1), crate::words(0), 0x2345);
    bench.store_words(1, attachment_offset(2) + 24, &[address]);
    let (opcode, cookie) = (Opcode::Post, HANDLER_COOKIES + 2);
    let post = PostCommand { opcode, words, address, length, cookie, ..Default::default() };
    bench.twins.command(1, post.encode(), &[]);
    bench.twins.clusters().into_iter().for_each(|cluster| cluster.settle());
    let (opcode, cookie, address) = (Opcode::Rts, HANDLER_COOKIES + 1, 0x1000);
    let rts = SendCommand { opcode, words, node, address, length, cookie, ..Default::default() };
    bench.twins.command(0, rts.encode(), &[]);
}

fn has(completions: &[CompletionEntry], kind: CompletionKind, number: u32) -> bool {
    completions.iter().any(|entry| (entry.kind, entry.cookie) == (kind, HANDLER_COOKIES + number))
}

#[test]
fn the_packets_of_a_chain_are_one_message_and_change_no_slot() {
    on_cards(1, 1, |bench, _| {
        bench.attach(1, 3, &Program::new().record());
        let before = bench.read((1, 0), SLOT, 20_000);
        let write = |offset, length| Access {
            slot: 3,
            notify: true,
            queue: 1,
            ..to((1, 0), Verb::Write, offset, length)
        };
        bench.give_indirect((0, 2), Access { more: true, value: 1, ..write(7, 9000) }, SOURCE);
        let rest = Access { continues: true, value: 2, ..write(9007, 3000) };
        bench.give_indirect((0, 2), rest, SOURCE + 9000);
        bench.give((0, 2), Access { key: 0, ..write(0, 1) }, &[0]);
        let outcome = bench.outcome();

        let jobs = Vec::from_iter(outcome.events[1][3].iter().map(job_in));
        let offsets = [7, 2055, 4103, 6151, 8199, 9007, 11055];
        assert_eq!(Vec::from_iter(jobs.iter().map(|job| job.offset)), offsets);
        for (n, job) in jobs.iter().enumerate() {
            assert_eq!((job.kind, job.endpoint), (JobKind::Written, 2));
            assert_eq!((job.first, job.last, job.value), (n == 0, n == 6, 1 + n as u64 / 5));
        }
        assert_eq!(outcome.refusals.iter().filter(|&&r| r == Refusal::None).count(), 2);
        assert!(outcome.refusals.contains(&Refusal::WrongKey));
        assert_eq!(bench.in_region(1, 3, 7, 12_000), bench.read((0, 2), SOURCE, 12_000));
        assert_eq!(bench.read((1, 0), SLOT, 20_000), before);
    });
}

#[test]
fn a_process_gives_a_job_for_each_packets_worth_and_then_finishes() {
    on_cards(1, 1, |bench, _| {
        bench.attach(0, 1, &Program::new().tell_job().end());
        for (length, notify, jobs) in
            [(0, false, 1), (2048, true, 1), (65_536, false, 32), (2049, true, 2)]
        {
            let process =
                Access { queue: 1, destination: 1, length, notify, ..local(Verb::Process, 5, 9) };
            bench.give((0, 3), process, &[]);
            let outcome = bench.outcome();
            let (last, told) = outcome.events[0][1].split_last().unwrap();
            assert_eq!((last.kind, told.len()), (HandlerEventKind::Finished, jobs));
            let kind = if notify { JobKind::Query } else { JobKind::Outgoing };
            for (job, start) in told.iter().map(job_in).zip((0..).step_by(MAX_PAYLOAD_BYTES)) {
                let bytes = (length - start).min(MAX_PAYLOAD_BYTES as u32) as u16;
                assert_eq!((job.kind, job.offset, job.bytes), (kind, 5 + u64::from(start), bytes));
            }
        }
        // More than can wait for the handlers.
        (0..20).for_each(|_| {
            bench.give((0, 3), Access { queue: 1, length: 9000, ..local(Verb::Process, 0, 0) }, &[])
        });
        assert_eq!(bench.outcome().events[0][1].len(), 20 * 6);
    });
}

#[test]
fn handlers_gather_and_scatter_a_rendezvous_message() {
    on_cards(1, 1, |bench, _| {
        bench.attach(0, 1, &supplier());
        bench.attach(1, 2, &Program::new().record());
        for length in [1, 2048, 2049, REGION_BYTES] {
            send_by_handlers(bench, length);
            let outcome = bench.outcome();
            assert!(has(&outcome.completions[0], CompletionKind::Sent, 1));
            assert!(has(&outcome.completions[1], CompletionKind::RdmaReadDone, 2));
            assert!(job_in(&outcome.events[1][2][0]).first);
            let length = length as usize;
            assert_eq!(bench.in_region(1, 2, 0, length), bench.in_region(0, 1, 0, length));
        }
    });
}

#[test]
fn data_for_no_attachment_is_a_fault() {
    on_cards(1, 1, |bench, _| {
        bench.attach(0, 1, &supplier());
        send_by_handlers(bench, 3000);
        let outcome = bench.outcome();
        assert!(outcome.completions[1].iter().any(|entry| entry.fault == Fault::Handler));
        assert_eq!(outcome.endings[2..], [Ending::Skipped; 2]);
    });
}

/// In each of these the first job is slow, and the others would pass it.
#[test]
fn jobs_wait_for_a_header_their_elders_and_their_turns() {
    const PACKETS: u64 = 12;
    let is_first = || Program::new().load_byte(A, FLAGS).then([immediate(OP_IMM, 7, A, A, 1)]);
    let slow = |program: Program| program.when(A, Is::Unequal, 0, |first| first.delay(400));
    let header = is_first()
        .constant(B, STATE_BASE)
        .when(A, Is::Unequal, 0, |first| {
            first
                .delay(400)
                .load(C, LOCAL, ARGUMENTS)
                .store(C, B, 0)
                .set(CoreRegister::HeaderDone, 0)
        })
        .set(CoreRegister::AwaitHeader, 0)
        .load(C, B, 0)
        .tell(C, false);
    // It gives the offset of the job before it.
    let elders = slow(is_first())
        .set(CoreRegister::AwaitElders, 0)
        .load(C, LOCAL, OFFSET)
        .set(CoreRegister::Operand, C)
        .constant(B, SWAP_BASE)
        .load(C, B, 8)
        .tell(C, false);
    let turns = slow(is_first()).load(C, LOCAL, OFFSET).tell(C, true);
    on_cards(1, 1, |bench, _| {
        for (number, program) in NUMBERS.zip([&header, &elders, &turns]) {
            bench.attach(1, number, &program.clone().end());
        }
        NUMBERS.for_each(|number| bench.write((0, 0), (1, number), 0, 2048 * PACKETS as usize));
        let outcome = bench.outcome();
        let told = |number: usize| Vec::from_iter(outcome.events[1][number].iter().map(|e| e.data));
        assert_eq!(told(1), [1; PACKETS as usize]);
        assert_eq!(told(2), Vec::from_iter((0..PACKETS).map(|n| 2048 * n.saturating_sub(1))));
        assert_eq!(told(3), Vec::from_iter((0..PACKETS).map(|n| 2048 * n)));
    });
}

#[test]
fn additions_to_the_state_are_atomic() {
    let add = |program: Program| program.load(A, B, 252);
    let program = Program::new().constant(A, 3).set(CoreRegister::Operand, A).constant(B, ADD_BASE);
    let program = program.load(C, LOCAL, VALUE).repeat(C, add).load(C, LOCAL, VALUE);
    let program = program.when(C, Is::Equal, 0, |last| add(last).tell(A, false)).end();
    on_cards(1, 1, |bench, _| {
        bench.attach(1, 1, &program);
        (0..40).for_each(|n| bench.enqueue((n % 2, 1), (1, 1), 50, &[]));
        bench.outcome();
        bench.enqueue((0, 1), (1, 1), 0, &[]);
        assert_eq!(bench.outcome().events[1][1][0].data, 3 * 40 * 50);
    });
}

/// Each job sends two more to the other card, until both cards' handlers are busy and the link is
/// full. Which are refused then is a race, so the backends are not compared.
#[test]
fn handlers_that_flood_each_other_do_not_wait_for_ever() {
    const DEPTH: u64 = 7;
    for_seeds(1, |random| {
        let preset = *presets().iter().min_by_key(|preset| preset.handler_cores()).unwrap();
        let mut bench =
            Bench::with_handlers(Box::new(skipping(preset)), preset, 1, random.random());
        for host in 0..2 {
            let message = order(HandlerAction::Enqueue, PAYLOAD, 2048, 0);
            let message = HandlerOrder { peer: bench.twins.address(1 - host), queue: 1, ..message };
            let program = Program::new().load(A, LOCAL, VALUE).when(A, Is::Unequal, 0, |program| {
                let less = program.then([immediate(OP_IMM, 0, A, A, -1)]);
                less.order(message, &[(4, A)]).order(message, &[(4, A)])
            });
            bench.attach(host, 1, &program.end());
        }
        (0..2).for_each(|host| bench.enqueue((host, 1), (1 - host, 1), DEPTH, &[]));
        for cluster in bench.twins.clusters() {
            cluster.settle();
            let jobs = cluster.history.iter().filter(|o| matches!(o, Output::Job { .. })).count();
            let answers = cluster.hosts.iter().flat_map(|host| {
                let queue = &host.memory[segment(0) as usize..][..QUEUES as usize];
                queue.chunks(QUEUE_ENTRY_BYTES).filter_map(crate::endpoints::host::completion)
            });
            let refused = answers.filter(|answer| answer.refusal == Refusal::QueueFull).count();
            assert!(
                refused > 0 && jobs + refused <= 2 * ((2 << DEPTH) - 1),
                "{jobs} and {refused}"
            );
            cluster.history.clear();
        }
        bench.enqueue((0, 1), (1, 1), 1, &[]);
        for cluster in bench.twins.clusters() {
            cluster.settle();
            assert_eq!(
                cluster.history.iter().filter(|o| matches!(o, Output::Job { .. })).count(),
                3
            );
        }
    });
}

/// Each reply to a long `Get` is sent on to a card whose first job is very slow.
#[test]
fn a_job_that_cannot_send_gives_its_core_up_to_a_reply() {
    let preset = *presets().iter().min_by_key(|preset| preset.handler_cores()).unwrap();
    let mut bench = Bench::with_handlers(Box::new(skipping(preset)), preset, 1, 1);
    let (peer, length) = (bench.twins.address(1), MAX_ACCESS_BYTES as u32);
    let get = access_to(peer, HandlerOrder { length, ..order(HandlerAction::Get, 0, 0, 0) });
    let message =
        HandlerOrder { peer, queue: 1, ..order(HandlerAction::Enqueue, PAYLOAD, 2048, 0) };
    let relay = Program::new().load_byte(A, KIND).constant(B, JobKind::Replied as u32);
    let relay = relay.when(A, Is::Unequal, B, |first| first.order(get, &[]).end());
    let slow =
        Program::new().set(CoreRegister::Operand, LOCAL).constant(B, SWAP_BASE).load(A, B, 0);
    let slow = slow.when(A, Is::Equal, 0, |first| first.delay(BLOCKED_CYCLES as u32 / 2));
    bench.attach(0, 1, &relay.order(message, &[]).end());
    bench.attach(1, 1, &slow.end());
    bench.handle_replies(0);
    bench.enqueue((1, 1), (0, 1), 0, &[]);
    for cluster in bench.twins.clusters() {
        cluster.settle();
        let count = |wanted| {
            let is_it = |output: &&Output| matches!(output, Output::Job { node, trace, .. } if (*node, trace.ending) == wanted);
            cluster.history.iter().filter(is_it).count()
        };
        let [relayed, blocked] =
            [Ending::Returned, Ending::Blocked].map(|ending| count((0, ending)));
        assert!(blocked > 0);
        assert_eq!(relayed + blocked, 1 + MAX_ACCESS_BYTES / MAX_PAYLOAD_BYTES);
        assert_eq!(count((1, Ending::Returned)), relayed - 1);
    }
}
