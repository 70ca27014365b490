//! A replay against the run that was recorded, and against runs under other settings.

use crate::support::{BACKENDS, Run, compile, figures, finish, mpiexec, replay, scratch};
use serde_json::Value;

fn cycles(report: &Value) -> f64 {
    report["cycles"].as_f64().unwrap()
}

/// The library's own buffers lie on other pages, which a short run feels: 1 µs is 250 cycles.
#[track_caller]
fn assert_alike(run: &Value, replayed: &Value) {
    let (own, other) = (cycles(run), cycles(replayed));
    assert!((own - other).abs() <= (0.01 * own).max(250.0), "{own}, {other}: {}", run["command"]);
    assert_eq!(run["profile"]["traffic"]["messages"], replayed["profile"]["traffic"]["messages"]);
    assert_eq!(run["command"], replayed["command"]);
}

fn calls(report: &Value) -> Vec<(String, u64)> {
    let calls = report["profile"]["calls"].as_array().unwrap().iter();
    let mut calls = Vec::from_iter(
        calls.map(|call| (call["name"].to_string(), call["count"].as_u64().unwrap())),
    );
    calls.sort();
    calls
}

fn without_polls(report: &Value) -> Vec<(String, u64)> {
    let is_poll = |name: &str| {
        ["Test", "test", "probe", "status", "arrived"].iter().any(|part| name.contains(part))
    };
    calls(report).into_iter().filter(|(name, _)| !is_poll(name)).collect()
}

#[test]
fn every_chapter_of_mpi_replays_in_its_own_time_and_under_other_settings() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let programs: [(&str, usize, u8, &[&str]); 21] = [
        ("messages", 2, 1, &[]),
        ("modes", 2, 1, &[]),
        ("requests", 2, 1, &[]),
        ("caching", 2, 1, &[]),
        ("communicators", 4, 1, &["5"]),
        ("groups", 4, 1, &[]),
        ("derived_types", 3, 1, &[]),
        ("prefixes", 3, 1, &[]),
        ("windows", 3, 1, &[]),
        ("reductions", 4, 1, &[]),
        ("collectives", 4, 1, &["blocking", "nonblocking"]),
        ("random_matching", 3, 1, &["1", "600", "50"]),
        ("racing_senders", 8, 1, &["1", "100"]),
        ("racing_senders", 8, 5, &["2", "100"]),
        ("shared_nodes", 6, 3, &["3", "names", "collectives", "windows"]),
        ("cancelled_buffer", 3, 2, &[]),
        ("partitioned", 3, 1, &[]),
        ("sessions", 3, 1, &[]),
        ("sessions", 2, 1, &["world"]),
        ("mpi_4_1", 4, 2, &["2"]),
        ("threads", 3, 1, &["messages", "probes", "collectives", "windows", "endings", "delays"]),
    ];
    for (program, ranks, per_node, arguments) in programs {
        let run = Run::new("model", ranks, compile(program)).set("mpi.eager_limit=4500");
        let run = run.set(&format!("host.ranks_per_node={per_node}")).args(arguments);
        let (run, replayed) = (run.recorded_in(&file).report(), replay(&file, &[]));
        assert_alike(&run, &replayed);
        // The calls of a callback count as part of the outer one, but a replay makes them itself.
        assert!(
            without_polls(&run) == without_polls(&replayed) || program == "caching",
            "{program}"
        );
        assert_eq!(run["profile"]["receives"], replayed["profile"]["receives"], "{program}");
        for setting in ["nic.matching=host-hash", "nic.match_entries=2", "network.wire_ns=900"] {
            let other = replay(&file, &["--set", setting]);
            assert_eq!(without_polls(&replayed), without_polls(&other), "{program}");
        }
    }
}

/// Which of two threads' communicators gets a tree, and so its traffic, is left to timing.
#[test]
fn threads_that_make_communicators_and_call_back_replay_to_their_end() {
    let folder = scratch();
    let file = folder.path().join("recording");
    for compute in ["host.compute=none", "host.compute=measured"] {
        let run = Run::new("model", 3, compile("threads")).set(compute).recorded_in(&file).report();
        for setting in ["seed=1", "host.ranks_per_node=2", "mpi.eager_limit=0"] {
            assert_eq!(without_polls(&run), without_polls(&replay(&file, &["--set", setting])));
        }
    }
}

#[test]
fn a_replay_predicts_the_run_under_other_settings() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let run = |backend| Run::new(backend, 6, compile("stencil")).args(["0"]);
    run("model").recorded_in(&file).passes();
    for backend in BACKENDS {
        for setting in [
            "nic.matching=host-list",
            "host.ranks_per_node=3",
            "mpi.collectives=host",
            "mpi.eager_limit=0",
        ] {
            let replayed = replay(&file, &["--backend", backend, "--set", setting]);
            assert_alike(&run(backend).set(setting).report(), &replayed);
        }
    }
}

#[test]
fn measured_computing_is_kept_and_repeats_exactly() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let run = Run::with_defaults("rtl", 4, compile("stencil")).args(["100000"]);
    let (run, replayed) = (run.recorded_in(&file).report(), replay(&file, &[]));
    assert_alike(&run, &replayed);
    assert_eq!(replayed["backend"], "rtl");
    let doubled = cycles(&replay(&file, &["--set", "host.compute_scale=2"])) / cycles(&replayed);
    assert!((1.8..2.0).contains(&doubled), "{doubled}");
    let free = Run::new("rtl", 4, compile("stencil")).args(["0"]).report();
    let without = replay(&file, &["--set", "host.compute=none"]);
    assert!((cycles(&without) - cycles(&free)).abs() <= 250.0, "{}", without["cycles"]);

    let divided = folder.path().join("divided.json");
    let mut command = mpiexec(2);
    command.arg(env!("CARGO_BIN_EXE_matchwire")).args(["replay", "--partitioned", "--report"]);
    finish(command.args([&divided, &file])).succeeded();
    let divided: Value = serde_json::from_slice(&std::fs::read(divided).unwrap()).unwrap();
    for again in [replay(&file, &["--set", "sim.threads=1"]), divided] {
        assert_eq!(figures(again), figures(replayed.clone()));
    }
}

/// The program takes 2 ms if rank 1 wins its race, and 3 ms if rank 2 does.
#[test]
fn what_timing_decided_keeps_its_outcome_and_is_counted() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let speeds = ["host.copy_gbyte_s=10", "host.copy_gbyte_s=0.1"];
    for (way, counted, count) in [
        ("any", "wildcards", 2..3),
        ("probe", "wildcards", 1..2),
        ("waitany", "choices", 1..2),
        ("test", "polls", 20..1000),
        ("cancel", "cancels", 1..2),
    ] {
        for (winner, recorded, other) in [(1, speeds[0], speeds[1]), (2, speeds[1], speeds[0])] {
            let run = Run::new("model", 3, compile("first_come")).set(recorded).args([way]);
            assert_eq!(run.recorded_in(&file).finish().succeeded().stdout, format!("{winner}\n"));
            let replayed = replay(&file, &["--set", other]);
            let milliseconds = 1e3 * replayed["simulated_seconds"].as_f64().unwrap();
            assert_eq!(milliseconds as u32, winner + 1, "{way}");
            assert!(count.contains(&replayed["replay"][counted].as_u64().unwrap()), "{way}");
        }
    }
}

#[test]
fn wildcards_keep_their_load_on_every_matcher() {
    let folder = scratch();
    let file = folder.path().join("recording");
    for matching in ["hash", "host-hash", "host-list", "alpu"] {
        let run = Run::new("model", 3, compile("random_matching")).args(["1", "3000", "400"]);
        let run = run.set(&format!("nic.matching={matching}")).recorded_in(&file).report();
        let replayed = replay(&file, &[]);
        assert_alike(&run, &replayed);
        let [own, other] = [&run, &replayed].map(|report| &report["ranks"][0]);
        for queue in ["posted", "unexpected"] {
            assert_eq!(own[queue]["max_length"], other[queue]["max_length"], "{matching}");
        }
        let [own, other] =
            [own, other].map(|rank| rank["matcher"]["mean_cycles"].as_f64().unwrap());
        assert!((other / own - 1.0).abs() < 0.1, "{matching}: {own}, {other}");
    }
}

#[test]
fn a_wait_in_a_loop_of_polls_shortens_and_grows_as_in_a_run() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let wires = ["network.wire_ns=50", "network.wire_ns=2000"];
    for way in ["test", "testall", "testsome", "iprobe"] {
        let run = |wire| Run::new("model", 2, compile("awaiting")).args([way]).set(wire);
        for [recorded, other] in [wires, [wires[1], wires[0]]] {
            assert_alike(&run(recorded).recorded_in(&file).report(), &replay(&file, &[]));
            // A loop that is cut short makes one call more than a run: up to 65 ns in 1,000.
            let error = cycles(&replay(&file, &["--set", other])) / cycles(&run(other).report());
            assert!((0.95..1.07).contains(&error), "{way}, {other}: {error}");
        }
    }
}

#[test]
fn computing_between_polls_stays_when_the_polls_go() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let run = Run::with_defaults("model", 2, compile("awaiting")).args(["overlap"]);
    run.set("network.wire_ns=1000000").recorded_in(&file).passes();
    let computing = |report: Value| {
        let time = &report["ranks"][0]["time"];
        time["end_seconds"].as_f64().unwrap() - time["mpi_seconds"].as_f64().unwrap()
    };
    let sooner = computing(replay(&file, &["--set", "network.wire_ns=50"]));
    assert!((sooner / computing(replay(&file, &[])) - 1.0).abs() < 0.01, "{sooner}");
}

#[test]
fn reads_of_a_window_are_polls_unless_the_ranks_synchronise_between_them() {
    let folder = scratch();
    let file = folder.path().join("recording");
    for (way, polls) in [("window", true), ("halo", false)] {
        Run::new("model", 2, compile("awaiting")).args([way]).recorded_in(&file).passes();
        assert_eq!(replay(&file, &[])["replay"]["rereads"] != 0, polls, "{way}");
    }
}

#[test]
fn an_operations_time_follows_the_wait_for_its_operands() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let run = Run::with_defaults("model", 2, compile("awaiting")).args(["operation"]);
    assert_alike(&run.recorded_in(&file).report(), &replay(&file, &[]));
}

#[test]
fn no_replay_waits_for_what_only_the_recorded_timing_brought() {
    let folder = scratch();
    let file = folder.path().join("recording");
    for way in ["cancelled", "lock"] {
        let run = Run::new("model", 2, compile("awaiting")).args([way]);
        run.set("host.copy_gbyte_s=0.1").recorded_in(&file).passes();
        for speed in ["host.copy_gbyte_s=0.1", "host.copy_gbyte_s=100"] {
            let replayed = replay(&file, &["--set", speed, "--timeout", "60"]);
            assert_eq!(replayed["replay"]["cancels"], u64::from(way == "cancelled"));
        }
    }
}
