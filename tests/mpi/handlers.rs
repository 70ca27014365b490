//! Messages that pass through packet handlers: the built-in one for strides, and a program's own.

use crate::support::{BACKENDS, Run, compile, finish, in_repository, matchwire, replay, scratch};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// As in `check.h`.
const EAGER_LIMIT: &str = "mpi.eager_limit=4500";
/// Each changes who matches a message, or how its payload comes.
const VARIATIONS: [(usize, [&str; 2]); 5] = [
    (4, ["-ppn", "2"]),
    (2, ["-ppn", "2"]),
    (2, ["--set", "nic.match_entries=4"]),
    (2, ["--set", "nic.matching=host-hash"]),
    (2, ["--set", "network.drop_rate=0.01"]),
];

fn on_dpu(backend: &str, ranks: usize, program: &str) -> Run {
    Run::new(backend, ranks, compile(program)).options(["--preset", "dpu"]).set(EAGER_LIMIT)
}

fn jobs(report: &Value) -> Vec<u64> {
    let ranks = report["ranks"].as_array().unwrap();
    ranks.iter().map(|rank| rank["handlers"]["jobs"].as_u64().unwrap_or(0)).collect()
}

fn compile_handler(folder: &Path, name: &str) -> PathBuf {
    let source = in_repository(&format!("tests/programs/{name}.handler.c"));
    let file = folder.join(format!("{name}.elf"));
    finish(matchwire().args(["handler-cc", "-Werror", "-o"]).args([&file, &source])).succeeded();
    file
}

#[test]
fn the_committed_code_is_that_of_its_source() {
    let folder = scratch();
    let mut make = Command::new("make");
    make.current_dir(in_repository("")).env_remove("MAKEFLAGS").arg("handlers");
    finish(make.arg(format!("HANDLERS_TO={}", folder.path().display()))).succeeded();
    for file in ["sw/mpi/handlers/strided.bin", "sw/selftest/handlers/scale.bin"] {
        let [fresh, committed] =
            [folder.path().join(file), in_repository(file)].map(|at| std::fs::read(at).unwrap());
        assert!(fresh == committed, "{file} is stale; run `make handlers`");
    }
}

#[test]
fn strided_messages_are_right_however_they_meet_their_receives() {
    for backend in BACKENDS {
        let jobs = jobs(&on_dpu(backend, 2, "strides").report());
        assert!(jobs.iter().all(|&jobs| jobs > 100), "{backend}: {jobs:?}");
        for (ranks, options) in VARIATIONS {
            on_dpu(backend, ranks, "strides").options(options).passes();
        }
    }
    Run::new("model", 2, compile("strides")).passes();
    crate::support::passed_on_stock_mpich(scratch().path(), "strides", 2, &[]);
}

#[test]
fn strided_messages_within_a_node_are_the_hosts() {
    assert_eq!(jobs(&on_dpu("model", 2, "strides").options(["-ppn", "2"]).report()), [0, 0]);
}

#[test]
fn the_cards_move_a_strided_mebibyte_at_80_gbit_s_while_the_hosts_compute() {
    for backend in BACKENDS {
        let run = Run::new(backend, 2, compile("strided")).options(["--preset", "dpu"]);
        let line = run.finish().succeeded().stdout;
        let figures = Vec::from_iter(line.split([' ', '%']).flat_map(str::parse::<f64>));
        assert!(figures[0] >= 80.0 && figures[1] >= 98.0, "{backend}: {line}");
    }
}

#[test]
fn a_programs_handler_gets_every_kind_of_message_and_its_failures_are_errors() {
    let folder = scratch();
    let handler = compile_handler(folder.path(), "handled");
    for backend in BACKENDS {
        for (ranks, options) in VARIATIONS.into_iter().chain([(3, ["-ppn", "1"])]) {
            let run = on_dpu(backend, ranks, "handled").options(options).args([&handler]);
            let finished = run.finish().succeeded();
            let due = "20 bytes, after 29 messages that were added\nok\n";
            assert_eq!(finished.stdout, due, "{}", finished.command);
        }
    }
    let without_cores = Run::new("model", 2, compile("handled")).args([&handler]);
    without_cores.finish().ended(1, &["MPIX_Handler_load: the card has no handlers engine"]);
}

#[test]
fn mpi_and_an_endpoint_share_the_cards_room_and_run_handlers_at_once() {
    let folder = scratch();
    let handler = compile_handler(folder.path(), "both_handlers");
    for backend in BACKENDS {
        on_dpu(backend, 2, "both_handlers").args([&handler]).passes();
    }
}

#[test]
fn a_replay_gives_the_handlers_the_same_jobs() {
    let folder = scratch();
    let (handler, file) =
        (compile_handler(folder.path(), "handled"), folder.path().join("run.mwr"));
    for run in [on_dpu("model", 2, "strides"), on_dpu("model", 2, "handled").args([&handler])] {
        let recorded = run.recorded_in(&file).report();
        assert!(jobs(&recorded)[1] > 0);
        assert_eq!(jobs(&replay(&file, &["--backend", "model"])), jobs(&recorded));
    }
}
