//! What a handler cannot do to its host, its neighbours or another context.

use super::programs::*;
use super::*;
use crate::host::{BUFFERS, MEMORY_BYTES};
use matchwire_cosim::instructions::*;
use rand::seq::IndexedRandom;

#[test]
fn a_job_that_fails_tells_its_owner_how_and_where() {
    // The instruction that fails follows `A` being set.
    const PC: u32 = 16;
    let (load, put) = (|size| immediate(LOAD, size, B, A, 0), |size| store(size, 0, A, 0));
    let register = |register: CoreRegister| CORE_REGISTER_BASE + 4 * register as u32;
    let wild = [
        (0, load(2)),
        (0, put(2)),
        (LOCAL_BASE - 1, load(0)),
        (LOCAL_BASE + 2, load(2)),
        (LOCAL_BASE + 1, put(1)),
        (LOCAL_BASE + LOCAL_BYTES as u32, put(0)),
        (STATE_BASE + STATE_GRAIN_BYTES as u32, put(0)),
        (STATE_BASE + (1 << 18), load(2)),
        (ADD_BASE, put(2)),
        (SWAP_BASE, load(1)),
        (register(CoreRegister::Operand), load(2)),
        (register(CoreRegister::Operand), put(0)),
        (register(CoreRegister::Lost), put(2)),
        (register(CoreRegister::Lost) + 4, put(2)),
        (0xffff_fffc, load(2)),
    ];
    let wild = wild.map(|(address, word)| (address, word, Ending::BadAccess, PC, address));
    let jumps = [2, PC + 8, 1 << 16, LOCAL_BASE]
        .map(|target| (target, immediate(JALR, 0, 0, A, 0), Ending::BadJump, target, 0));
    let unknown =
        [0, u32::MAX, 0x10_0073, 0x100f].map(|word| (0, word, Ending::BadInstruction, PC, 0));
    on_cards(1, 1, |bench, _| {
        for (value, word, ending, pc, address) in [&wild[..], &jumps, &unknown].concat() {
            bench.attach(1, 1, &Program::new().constant(A, value).then([word]).end());
            bench.enqueue((0, 0), (1, 1), 0, &[]);
            let fault = fault_in(&bench.outcome().events[1][1][0]);
            assert_eq!(fault, HandlerFault { pc, address, ending }, "{word:#x} with {value:#x}");
        }
    });
}

#[test]
fn an_endless_job_stops_its_attachment_until_that_is_stored_again() {
    on_cards(1, 1, |bench, _| {
        let program = Program::new().load(A, LOCAL, VALUE).repeat(A, |program| program).end();
        let record = Attachment { budget: 100, ..attachment(1, &program) };
        bench.attach_as(1, 1, &program, record);
        for (rounds, ending) in
            [(47, Ending::Returned), (48, Ending::Endless), (0, Ending::Skipped)]
        {
            bench.enqueue((0, 0), (1, 1), rounds, &[]);
            let outcome = bench.outcome();
            assert_eq!(outcome.endings, [ending]);
            assert_eq!(outcome.events[1][1].len(), usize::from(ending == Ending::Endless));
        }
        bench.store_words(1, attachment_offset(1) + 8, &record.encode()[1..2]);
        bench.outcome();
        bench.enqueue((0, 0), (1, 1), 0, &[]);
        assert_eq!(bench.outcome().endings, [Ending::Returned]);
    });
}

#[test]
fn the_cards_region_bounds_an_attachments_region_and_ring() {
    on_cards(1, 1, |bench, _| {
        let program = Program::new().order(order(HandlerAction::Write, 0, 8, 0), &[]).end();
        let usual = Attachment { region: MEMORY_BYTES - 7, ..attachment(1, &program) };
        for events in [usual.events, 0, MEMORY_BYTES / 64] {
            bench.attach_as(1, 1, &program, Attachment { events, ..usual });
            bench.enqueue((0, 0), (1, 1), 0, &[]);
            let outcome = bench.outcome();
            assert_eq!(outcome.endings, [Ending::OutsideRegion]);
            let has_fault =
                outcome.completions[1].iter().any(|entry| entry.fault == Fault::Handler);
            assert_eq!(has_fault, events != usual.events);
            bench.twins.set(1, Register::FirstFault, 0);
        }
    });
}

#[test]
fn a_context_sees_nothing_of_anothers_code_state_or_packets() {
    on_cards(1, 2, |bench, _| {
        let cores = bench.preset.handler_cores();
        let [code, state] =
            [handler_code_bytes(cores), handler_state_bytes(cores)].map(|all| all as u32 / 2);
        // It tells what the last job left in the state, the core's memory and a register.
        let spy = |mark| {
            let told = Program::new().tell(20, false).load(A, LOCAL, 2000).tell(A, false);
            let told = told.constant(B, STATE_BASE).load(A, B, 0).tell(A, false);
            told.constant(20, mark).store(20, B, 0).store(20, LOCAL, 2000).end()
        };
        let marks = [(2, 0xaaaa), (3, 0xbbbb)];
        marks.iter().for_each(|&(host, mark)| bench.attach(host, 1, &spy(mark)));
        // These would land on what the next context has just loaded.
        bench.load(2, false, code + 4 * u32::from(CODE_WORDS), &[0; 8]);
        bench.load(2, true, state + STATE_GRAIN_BYTES as u32, &[0xaaaa; 2]);
        bench.outcome();
        for (host, mark) in [marks; 2].concat() {
            (0..cores).for_each(|_| bench.enqueue((0, 0), (host, 1), 0, &[]));
            // Which job finds its own context's mark is a race.
            for cluster in bench.twins.clusters() {
                cluster.settle();
                let slots = &mut cluster.hosts[host].memory[ring(1) as usize..][..RING_BYTES];
                let events = slots
                    .as_chunks()
                    .0
                    .iter()
                    .map(|slot| HandlerEvent::decode(from_bytes(slot)).unwrap());
                let told =
                    Vec::from_iter(events.filter(|event| event.phase).map(|event| event.data));
                assert!(
                    told.len() == 3 * cores
                        && told.iter().all(|&data| data == 0 || data == u64::from(mark)),
                    "{told:x?}"
                );
                slots.fill(0);
            }
            assert_eq!(bench.outcome().endings, vec![Ending::Returned; cores]);
        }

        let usual = attachment(1, &spy(0));
        let code_start = (code / 4) as u16 - usual.code_words + 1;
        let state_start = (state / STATE_GRAIN_BYTES as u32) as u16;
        for (record, ending) in [
            (Attachment { code_start, ..usual }, Ending::BadJump),
            (Attachment { state_start, ..usual }, Ending::BadAccess),
        ] {
            let program = Program::new().constant(B, STATE_BASE).load(A, B, 0).end();
            bench.attach_as(2, 1, &program, record);
            bench.enqueue((0, 0), (2, 1), 0, &[]);
            assert_eq!(bench.outcome().endings, [ending]);
        }
    });
}

/// It depends on nothing that races, so both backends end it alike.
fn wild_program(random: &mut Random) -> Program {
    let mut program = Program::new();
    for _ in 0..random.random_range(1..10) {
        let near =
            |edge: u32, random: &mut Random| edge.wrapping_add_signed(random.random_range(-6..3));
        program = match random.random_range(0..12) {
            0..6 => {
                let action = *[HandlerAction::Read, HandlerAction::Write, HandlerAction::Write]
                    .choose(random)
                    .unwrap();
                let bytes = random.random_range(0..=512);
                let offset = match random.random_range(0..8) {
                    0 => random.random_range(0..1 << 48),
                    1 => (1 << 48) - random.random_range(1..0x9000),
                    2 | 3 => near(REGION_BYTES - u32::from(bytes), random).into(),
                    _ => random.random_range(0..REGION_BYTES).into(),
                };
                let local = if action == HandlerAction::Read { 4096 } else { PAYLOAD };
                program.order(order(action, local, bytes, offset), &[])
            }
            6..9 => {
                let edges = [
                    LOCAL_BASE + LOCAL_BYTES as u32,
                    STATE_BASE + STATE_GRAIN_BYTES as u32,
                    STATE_BASE,
                    random.random(),
                ];
                let address = near(*edges.choose(random).unwrap(), random);
                program.constant(A, address).then([store(random.random_range(0..3), A, A, 0)])
            }
            9 => program.then([jal(0, 4 * i32::from(CODE_WORDS) * random.random_range(-2..3))]),
            10 => program.then([jal(0, 0)]),
            _ => program.then([random.random::<u32>() & !0x7f | 0x7f]),
        };
    }
    program.end()
}

#[test]
fn wild_and_looping_handlers_harm_neither_memory_nor_their_neighbour() {
    const LENGTH: usize = 20_000;
    // It counts its jobs in its state, where the wild ones must not reach.
    let neighbour = Program::new()
        .constant(A, 1)
        .set(CoreRegister::Operand, A)
        .set(CoreRegister::AwaitElders, 0);
    let neighbour = neighbour
        .constant(B, ADD_BASE)
        .load(C, B, 0)
        .load(20, B, 252)
        .then([register(0, 0, C, C, 20)]);
    let neighbour = neighbour.for_payload(HandlerAction::Write).tell(C, false).end();
    on_cards(2, 2, |bench, random| {
        // Host 2's attachment 2 works, between two wild ones and beside another context's.
        let wild = [(2, 1), (2, 3), (3, 2)];
        let (mut endings, mut jobs) = (std::collections::HashSet::new(), 0);
        bench.attach(2, 2, &neighbour);
        let before = Vec::from_iter(bench.twins.rtl.hosts.iter().map(|host| host.memory.clone()));
        for round in 0..12 {
            for (host, number) in wild {
                let program = wild_program(random);
                let record = Attachment { budget: 300, ..attachment(number, &program) };
                bench.attach_as(host, number, &program, record);
            }
            bench.write((0, 0), (2, 2), round, LENGTH);
            wild.iter().for_each(|&far| bench.enqueue((1, 1), far, 0, &random_bytes(random, 512)));
            let outcome = bench.outcome();
            endings.extend(outcome.endings);
            assert_eq!(bench.in_region(2, 2, round, LENGTH), bench.read((0, 0), SOURCE, LENGTH));
            let counts = Vec::from_iter(outcome.events[2][2].iter().map(|event| event.data));
            let packets = LENGTH.div_ceil(MAX_PAYLOAD_BYTES) as u64;
            assert_eq!(counts, Vec::from_iter((jobs..jobs + packets).map(|job| 2 * job)));
            jobs += packets;
        }
        assert!(endings.len() >= 4, "only {endings:?}");
        for (host, (now, mut expected)) in bench.twins.rtl.hosts.iter().zip(before).enumerate() {
            for (_, number) in wild.into_iter().chain([(2, 2)]).filter(|own| own.0 == host) {
                let own = region(number) as usize..region(number) as usize + REGION_BYTES as usize;
                expected[own.clone()].copy_from_slice(&now.memory[own]);
            }
            let all = BUFFERS as usize..MEMORY_BYTES as usize;
            assert!(now.memory[all.clone()] == expected[all], "memory of host {host}");
        }
    });
}
