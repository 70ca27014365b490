//! Programs on the card: `tests/programs/errands.handler.c`, and the guide's example.

use crate::support::{BACKENDS, Run, compile, finish, in_repository, matchwire, scratch};
use crate::{IN_RANK, KEY, Outcome, is_zero, on_nodes, on_nodes_with, pattern, shared};
use matchwire_endpoint::{
    Delivery, Ending, Endpoint, Error, Handler, Node, Place, Program, Refusal,
};
use std::path::{Path, PathBuf};

const DPU: &[&[&str]] = &[&["--preset", "dpu"]];
const ALSO_SHARED: &[&[&str]] = &[DPU[0], &["--preset", "dpu", "--set", "host.ranks_per_node=2"]];
const BYTES: usize = 200_000;
/// The handler's region, its queue and its slot.
const START: usize = 1001;
const REGION: std::ops::Range<usize> = START..BYTES - 1000;
const QUEUE: u8 = 2;
const SLOT: u8 = 1;

#[derive(Clone, Copy)]
enum Errand {
    Echo,
    Store,
    Fetch,
    AddUp,
    Pull,
    Push,
    Print,
    Flood,
    Astray,
    Wild = 16,
    Trap,
    Spin,
    Outside,
    Foreign,
    Leap,
}

impl Errand {
    fn with(self, number: u32) -> u64 {
        u64::from(number) << 32 | self as u64
    }
}

/// A rank takes what its test has built.
fn built(source: &str) -> PathBuf {
    let name = Path::new(source).with_extension("elf");
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.file_name().unwrap());
    if std::env::var_os(IN_RANK).is_none() {
        let folder = scratch();
        let draft = folder.path().join("draft");
        let flags = ["handler-cc", "-Wextra", "-Werror", "-o"];
        finish(matchwire().args(flags).args([&draft, &in_repository(source)])).succeeded();
        std::fs::rename(draft, &file).unwrap();
    }
    file
}

fn errands() -> Program {
    Program::from_elf(&std::fs::read(built("tests/programs/errands.handler.c")).unwrap()).unwrap()
}

fn serving(node: &Node, program: &Program) -> Outcome<(Endpoint, Handler)> {
    let mut endpoint = shared(node, 0, BYTES)?;
    endpoint.open_queue(1, 400, Delivery::Polled)?;
    let handler = endpoint.load(program, REGION, &[0, 0, 0, 0, 0, 0, 0, 1000])?;
    endpoint.attach_queue(&handler, QUEUE)?;
    endpoint.attach_slot(&handler, SLOT, REGION.len(), KEY)?;
    node.barrier();
    Ok((endpoint, handler))
}

fn ask(endpoint: &mut Endpoint, node: u16, value: u64, data: &[u8]) -> Outcome {
    let sent = endpoint.enqueue(endpoint.peer(node), QUEUE, value, data)?;
    Ok(endpoint.wait(sent)?)
}

fn word(handler: &Handler, name: &str) -> Outcome<u32> {
    let mut bytes = [0; 4];
    handler.get(name, 0, &mut bytes)?;
    Ok(u32::from_le_bytes(bytes))
}

fn facts(handler: &Handler) -> Outcome<Vec<u32>> {
    let completion = handler.wait()?;
    let words = completion.data().chunks(4);
    Ok(words.map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect())
}

#[test]
fn answers_keep_their_order_though_later_jobs_end_sooner() {
    let program = errands();
    on_nodes_with(2, ALSO_SHARED, |node| {
        let (mut endpoint, handler) = serving(node, &program)?;
        let peer = endpoint.peer(1 - node.rank());
        let message = |number: u32| pattern(number as u16, number as usize % 33);
        for burst in [0..50, 50..100, 100..150, 150..200] {
            for number in burst.clone() {
                endpoint.enqueue(peer, QUEUE, Errand::Echo.with(number), &message(number)[..])?;
            }
            for number in burst {
                let answer = endpoint.receive(1)?;
                assert_eq!((answer.from, answer.value), (peer, 1000 + u64::from(number)));
                assert_eq!(answer.short_message(), Some(&message(number)[..]));
            }
        }
        node.barrier();
        assert_eq!((word(&handler, "jobs")?, word(&handler, "headers")?), (200, 200));
        Ok(handler.unload()?)
    });
}

#[test]
fn cards_that_flood_each_other_answer_or_refuse_every_message() {
    let program = errands();
    on_nodes_with(2, DPU, |node| {
        let (mut endpoint, handler) = serving(node, &program)?;
        let peer = endpoint.peer(1 - node.rank());
        let send = |number| endpoint.enqueue(peer, QUEUE, Errand::Echo.with(number), &[1; 32]);
        let tickets = Result::<Vec<_>, _>::from_iter((0..390).map(send))?;
        for (number, ticket) in (1000..).zip(tickets) {
            match endpoint.wait(ticket) {
                Ok(()) => assert_eq!(endpoint.receive(1)?.value, number),
                refused => assert_eq!(refused, Err(Error::Refused(Refusal::QueueFull))),
            }
        }
        node.barrier();
        Ok(handler.unload()?)
    });
}

#[test]
fn a_flood_of_gets_loses_no_reply_and_a_flush_waits_for_all() {
    let program = errands();
    on_nodes_with(2, DPU, |node| {
        let (endpoint, handler) = serving(node, &program)?;
        if node.rank() == 0 {
            handler.process(endpoint.peer(1), 0..512 * 2048, Errand::Pull.with(2048))?;
            handler.flush()?;
            assert_eq!(std::iter::from_fn(|| handler.poll().unwrap()).count(), 512);
        }
        node.barrier();
        Ok(handler.unload()?)
    });
}

#[test]
fn unloading_closes_only_what_still_leads_to_that_handler() {
    let program = errands();
    on_nodes_with(1, DPU, |node| {
        let (mut endpoint, first) = serving(node, &program)?;
        assert!(matches!(endpoint.open_queue(QUEUE, 1, Delivery::Polled), Err(Error::Misuse(_))));
        let second = endpoint.load(&program, REGION, &[])?;
        endpoint.attach_slot(&second, SLOT, 8, KEY)?;
        first.unload()?;
        endpoint.write(Place::new(endpoint.peer(0), SLOT, KEY, 0), &[1; 8])?;
        assert_eq!(facts(&second)?, [0, 8, 0]);
        Ok(endpoint.open_queue(QUEUE, 1, Delivery::Polled)?)
    });
}

#[test]
fn a_handler_moves_every_byte_by_each_of_its_ways() {
    let program = errands();
    on_nodes_with(2, ALSO_SHARED, |node| {
        let (mut endpoint, handler) = serving(node, &program)?;
        let (own, far, segment) = (node.rank(), 1 - node.rank(), endpoint.segment());

        // A chain of writes is one message, and so is the shortest write.
        for (offset, bytes) in [(3, 70_001), (90_001, 5), (95_000, 2048)] {
            let slot = Place::new(endpoint.peer(far), SLOT, KEY, offset);
            endpoint.write(slot, &pattern(own, bytes)[..])?;
            assert_eq!(facts(&handler)?, [0, (offset + bytes) as u32, 0]);
            let written = START + offset..START + offset + bytes;
            assert_eq!(segment.to_vec::<u8>(written.clone()), pattern(far, bytes));
            assert!(is_zero(segment, written.end..written.end + 64));
        }
        assert_eq!(word(&handler, "headers")?, 3);
        node.barrier();

        // A read sees the write before it, and ends with zeros.
        ask(&mut endpoint, far, Errand::Store.with(100_003), &pattern(9, 40))?;
        node.barrier();
        handler.flush()?;
        node.barrier();
        ask(&mut endpoint, far, Errand::Fetch.with(100_003), &[])?;
        assert_eq!(
            endpoint.receive(1)?.short_message().unwrap(),
            [pattern(9, 31), vec![0]].concat()
        );
        let floats = |values: &[f32]| Vec::from_iter(values.iter().flat_map(|x| x.to_le_bytes()));
        ask(&mut endpoint, far, Errand::AddUp.with(0), &floats(&[1., 2., 3., 0.5, -2., 1e3]))?;
        assert_eq!(endpoint.receive(1)?.short_message().unwrap(), floats(&[1.5, 0., 1003.]));
        node.barrier();

        // Node 0's card reads node 1's memory, and then sends its own on the way out.
        segment.write(0, &pattern(own + 5, 150_000));
        node.barrier();
        if own == 1 {
            ask(&mut endpoint, 0, Errand::Pull.with(5000), &[])?;
        } else {
            assert_eq!(facts(&handler)?, [2, 5100, 1022]);
            assert_eq!(segment.to_vec::<u8>(START + 100..START + 5100), pattern(6, 5000));
        }
        node.barrier();
        if own == 0 {
            handler.process(endpoint.peer(1), 10_001..110_000, Errand::Push.with(0))?;
            handler.flush()?;
        } else {
            let ends = [endpoint.receive(1)?.range.end, endpoint.receive(1)?.range.end];
            assert_eq!(ends, [10_001 + 65_536, 110_000]);
            let sent = &pattern(5, 150_000)[START + 10_001..START + 110_000];
            assert!(segment.to_vec::<u8>(10_001..110_000) == sent);
        }
        node.barrier();
        Ok(handler.unload()?)
    });
}

#[test]
fn the_owner_sets_and_gets_variables_and_loads_again() {
    let program = errands();
    on_nodes_with(1, DPU, |node| {
        let mut endpoint = shared(node, 0, BYTES)?;
        for _ in 0..3 {
            let handlers = [(); 4].map(|()| endpoint.load(&program, 0..0, &[]).unwrap());
            assert!(matches!(endpoint.load(&program, 0..0, &[]), Err(Error::Misuse(_))));
            handlers[1].set("table", 8, &pattern(1, 11_000))?;
            handlers[1].set("odd", 0, &[4, 5, 6])?;
            let (mut table, mut odd) = (vec![0; 11_003], [0; 3]);
            handlers[1].get("table", 5, &mut table)?;
            assert!(table == [vec![0; 3], pattern(1, 11_000)].concat());
            for (handler, expected) in handlers.iter().zip([[1, 2, 3], [4, 5, 6], [1, 2, 3]]) {
                handler.get("odd", 0, &mut odd)?;
                assert_eq!((odd, word(handler, "table")?), (expected, 7));
            }
            assert!(matches!(handlers[0].set("table", 4, &[0; 8]), Err(Error::Misuse(_))));
            assert!(matches!(handlers[0].set("tables", 0, &[0; 8]), Err(Error::Misuse(_))));
            assert!(matches!(handlers[0].get("odd", 1, &mut odd), Err(Error::TooLarge { .. })));
        }
        assert!(matches!(endpoint.load(&program, 0..BYTES + 1, &[]), Err(Error::TooLarge { .. })));
        Ok(())
    });
}

#[test]
fn a_failure_is_told_to_its_owner_and_changes_nothing() {
    let program = errands();
    on_nodes_with(1, DPU, |node| {
        let (mut endpoint, handler) = serving(node, &program)?;
        let last = REGION.len() as u32 - 1;
        for (errand, number, expected) in [
            (Errand::Wild, 0x1000_2000, Ending::BadAccess),
            (Errand::Wild, 0x2000_0002, Ending::BadAccess),
            (Errand::Wild, 0x2001_0000, Ending::BadAccess),
            (Errand::Wild, 0x10, Ending::BadAccess),
            (Errand::Trap, 0, Ending::BadInstruction),
            (Errand::Outside, last, Ending::OutsideRegion),
            (Errand::Foreign, 0, Ending::BadOrder),
            (Errand::Leap, 0x7000, Ending::BadJump),
        ] {
            ask(&mut endpoint, 0, errand.with(number), &[1; 8])?;
            let Err(Error::Handler(fault)) = handler.wait() else { panic!("{expected:?}") };
            assert_eq!(fault.ending, expected);
            match expected {
                Ending::BadJump => assert_eq!(fault.pc, number),
                Ending::BadAccess => assert_eq!(fault.address, number),
                _ => assert!((1..program.code.len()).contains(&(fault.pc as usize))),
            }
        }
        ask(&mut endpoint, 0, Errand::Astray.with(0), &[1; 16])?;
        assert_eq!(handler.wait(), Err(Error::HandlerRefused(Refusal::WrongKey)));
        assert!(is_zero(endpoint.segment(), 0..BYTES));

        // An endless loop stops its own handler alone.
        let neighbour = endpoint.load(&program, 0..0, &[])?;
        endpoint.attach_queue(&neighbour, 3)?;
        ask(&mut endpoint, 0, Errand::Spin.with(0), &[])?;
        endpoint.enqueue(endpoint.peer(0), 3, Errand::Echo.with(5), &[])?;
        assert_eq!((endpoint.receive(1)?.value, handler.poll()?), (5, None));
        assert!(matches!(handler.wait(), Err(Error::Handler(at)) if at.ending == Ending::Endless));
        assert!(matches!(handler.get("odd", 0, &mut [0]), Err(Error::Handler(_))));
        assert!(handler.wait().is_err() && handler.flush().is_err());
        handler.unload()?;
        let late = endpoint.enqueue(endpoint.peer(0), QUEUE, 0, &[])?;
        assert_eq!(endpoint.wait(late), Err(Error::Refused(Refusal::QueueFull)));
        Ok(())
    });
}

#[test]
fn completions_that_find_no_room_are_counted() {
    let program = errands();
    on_nodes_with(1, DPU, |node| {
        let (mut endpoint, handler) = serving(node, &program)?;
        ask(&mut endpoint, 0, Errand::Flood.with(1000), &[])?;
        endpoint.compute(std::time::Duration::from_millis(1), |_| Ok(()))?;
        let Err(Error::EventsLost(lost)) = handler.wait() else { panic!("none is lost") };
        let kept = Vec::from_iter(std::iter::from_fn(|| handler.poll().unwrap()));
        assert_eq!(kept.len() + usize::from(lost), 1000);
        assert!((0_u32..).zip(&kept).all(|(number, one)| one.data() == number.to_le_bytes()));
        Ok(())
    });
}

#[test]
fn lines_of_jobs_that_run_at_once_do_not_mix() {
    let program = errands();
    if std::env::var_os(IN_RANK).is_some() {
        let print = |node: &Node| -> Outcome {
            let (mut endpoint, _handler) = serving(node, &program)?;
            (1..9).try_for_each(|number| ask(&mut endpoint, 0, Errand::Print.with(number), &[]))
        };
        return matchwire_endpoint::run(print).unwrap();
    }
    for backend in BACKENDS {
        let job = Run::new(backend, 1, std::env::current_exe().unwrap()).options(DPU[0]);
        let job = job.env(IN_RANK, "1").args(["lines_of_jobs", "--nocapture"]).finish().succeeded();
        for number in 1..9 {
            let line = format!("job -{number} of the card's own: beef! 100%\n");
            assert!(job.stdout.contains(&line), "{job:?}");
        }
    }
}

#[test]
fn a_card_without_cores_names_the_preset_that_has_them() {
    let program = errands();
    on_nodes(1, |node| {
        let refused = node.open(0, 8)?.load(&program, 0..8, &[]).err().unwrap();
        assert!(refused.to_string().contains("--preset dpu"));
        Ok(())
    });
}

#[test]
fn a_damaged_or_foreign_file_is_no_handler() {
    let file = std::fs::read(built("examples/handlers/sum.handler.c")).unwrap();
    assert!(Program::from_elf(&file).is_ok_and(|program| program.variable("sum").is_some()));
    assert!(Program::from_elf(&std::fs::read(compile("demo")).unwrap()).is_err());
    assert!((0..file.len()).step_by(97).all(|end| Program::from_elf(&file[..end]).is_err()));
    // No byte of its headers can make it larger than a card.
    for at in 0..160 {
        let mut changed = file.clone();
        changed[at] ^= 0x80;
        let size = Program::from_elf(&changed).map_or(0, |one| one.code.len() + one.state.len());
        assert!(size <= 288 << 10);
    }
}

#[test]
fn the_guides_example_adds_up_on_the_card() {
    let handler = built("examples/handlers/sum.handler.c");
    for backend in BACKENDS {
        let job = Run::new(backend, 2, compile("sum")).options(DPU[0]).args([&handler]);
        let job = job.finish().succeeded();
        assert!(job.stdout.contains("the card gets a message from 0\n"), "{job:?}");
        assert!(job.stdout.contains("the sum is 50005000\n"), "{job:?}");
    }
}

#[test]
fn the_compiler_names_what_is_missing() {
    let folder = scratch();
    let (source, out) = (folder.path().join("empty.c"), folder.path().join("empty.elf"));
    std::fs::write(&source, "#include <matchwire_handler.h>\n").unwrap();
    let mut command = matchwire();
    command.args(["handler-cc", "-o"]).args([&out, &source]);
    finish(&mut command).ended(1, &["MATCHWIRE_HANDLERS"]);
    finish(command.env("MATCHWIRE_HANDLER_CC", "absent")).ended(127, &["gcc-riscv64-unknown-elf"]);
    finish(command.arg("-flto=auto")).ended(2, &["-flto=auto would fold away"]);
}
