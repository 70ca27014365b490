//! A rank's one clock: computing, pauses and polls.

use crate::support::{BACKENDS, Run, compile, finish, matchwire, scratch};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const MODES: [&str; 2] = ["host.compute=measured", "host.compute=none"];

fn seconds(run: Run) -> f64 {
    run.report()["simulated_seconds"].as_f64().unwrap()
}

#[test]
fn clocks_and_sleeps_are_virtual() {
    for backend in BACKENDS {
        let run = Run::new(backend, 2, compile("virtual_clocks")).finish().succeeded();
        assert_eq!(run.stdout, "the date is 1577836800\n");
    }
}

#[test]
fn computing_counts_unless_it_is_set_free() {
    let run = || Run::with_defaults("model", 1, compile("busy"));
    assert!(seconds(run()) > 0.045);
    assert!(seconds(run().set("host.compute=none")) < 100e-6);
    assert!(seconds(run().set("host.compute_scale=0")) < 100e-6);
    assert!(seconds(run().set("host.compute_scale=100")) > 4.5);
}

#[test]
fn the_demo_and_the_benchmarks_leave_computing_free() {
    finish(matchwire().arg("demo")).ended(0, &["with computation free"]);
    let bench = finish(matchwire().args(["bench", "latency", "--backend", "model", "--json"]));
    assert!(bench.succeeded().stdout.contains(r#""host.compute": "none""#));
}

/// The program works for set CPU times, so the machine's speed and load do not matter.
#[test]
fn every_thread_counts_as_running_beside_the_others() {
    Run::with_defaults("model", 2, compile("computing")).passes();
}

#[test]
fn a_loop_of_polls_costs_its_calls_however_long_it_is() {
    let polls = |count| seconds(Run::new("model", 1, compile("bounded_polls")).args([count]));
    let extra = polls("2000000") - polls("0");
    assert!((extra - 2_000_000.0 * 40e-9).abs() < 1e-6, "{extra}");
}

#[test]
fn polling_sees_a_message_when_waiting_would() {
    for backend in BACKENDS {
        for (ranks, microseconds) in [(2, "30000"), (4, "100"), (4, "20011")] {
            Run::new(backend, ranks, compile("polled_wait")).args([microseconds]).passes();
        }
    }
}

#[test]
fn long_polls_take_the_same_cycles_however_they_are_simulated() {
    let folder = scratch();
    let run = || Run::new("rtl", 4, compile("polled_wait")).args(["1500"]);
    let traced = run().options(["--trace".as_ref(), folder.path().join("trace").as_os_str()]);
    let first = crate::support::figures(run().report());
    for other in [traced, run().in_partitions(2), run().set("sim.threads=1")] {
        assert_eq!(crate::support::figures(other.report()), first);
    }
}

#[test]
fn a_timed_wait_lasts_as_long_as_it_asks_or_until_it_is_woken() {
    for mode in MODES {
        Run::new("model", 1, compile("pauses")).set(mode).args(["limits"]).passes();
    }
}

#[test]
fn threads_sleep_side_by_side_and_add_nothing_to_calls() {
    Run::new("model", 2, compile("pauses")).args(["threads"]).passes();
}

#[test]
fn a_threads_sleep_ends_during_anothers_call() {
    for (backend, mode) in BACKENDS.iter().zip(MODES) {
        let folder = scratch();
        let run = Run::new(backend, 2, compile("pauses")).set(mode).args(["during-a-call"]);
        run.args([folder.path().join("woken")]).passes();
    }
}

#[test]
fn naps_outlast_a_child_and_end_with_a_signal() {
    for mode in MODES {
        Run::new("model", 2, compile("pauses")).set(mode).args(["outside"]).passes();
    }
}

#[test]
fn naps_in_a_row_wait_for_the_world_outside() {
    let folder = scratch();
    let file = folder.path().join("go");
    let run = Run::with_defaults("model", 1, compile("pauses")).args(["for-a-file"]).args([&file]);
    let mut job = run.options(["--quiet"]).into_command().stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(job.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "waiting");
    std::thread::sleep(std::time::Duration::from_millis(500));
    std::fs::write(file, "").unwrap();
    assert_eq!(lines.next().unwrap(), "ok");
    assert!(job.wait().unwrap().success());
}

#[test]
fn plain_loads_see_a_remote_write() {
    for backend in BACKENDS {
        for mode in MODES {
            Run::new(backend, 2, compile("plain_loads")).set(mode).passes();
        }
    }
}

#[test]
fn exact_cycles_depend_on_neither_the_cache_nor_the_home() {
    let folder = scratch();
    let outcome = |length: usize| {
        let place = folder.path().join("x".repeat(length));
        let run = || {
            let run = Run::new("model", 4, compile("timing_sensitive"));
            run.env("XDG_CACHE_HOME", &place).env("HOME", place.join("y".repeat(length)))
        };
        (run().finish().succeeded().stdout, crate::support::figures(run().report()))
    };
    let first = outcome(1);
    for length in [9, 20, 47, 200] {
        assert_eq!(outcome(length), first);
    }
}
