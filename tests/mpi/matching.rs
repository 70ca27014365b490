//! Queues of any length, floods, probes, cancels and the baselines, judged by whole programs.

use crate::support::{BACKENDS, Run, compile, finish, in_repository, scratch};
use serde_json::Value;
use std::process::Command;

const BASELINES: [&str; 4] = ["host-list", "host-hash", "nic-cpu-list", "alpu"];

/// With the eager limit of `check.h`.
fn run(backend: &str, ranks: usize, program: &str, entries: usize) -> Run {
    Run::new(backend, ranks, compile(program))
        .set("mpi.eager_limit=4500")
        .set(&format!("nic.match_entries={entries}"))
}

fn numbers<const N: usize>(numbers: [usize; N]) -> [String; N] {
    numbers.map(|number| number.to_string())
}

fn figure(report: &Value, rank: usize, path: &str) -> u64 {
    report["ranks"][rank].pointer(path).and_then(Value::as_u64).expect(path)
}

/// On both backends with these entries, and under a host baseline.
fn case_holds(name: &str, entries: &[usize]) {
    let case = |backend, entries: usize| {
        run(backend, 2, "matching_cases", entries).args([name, &entries.to_string()])
    };
    for backend in BACKENDS {
        entries.iter().for_each(|&entries| case(backend, entries).passes());
    }
    case("model", 7).set("nic.matching=host-hash").passes();
}

/// `MATCHWIRE_SEEDS` runs more seeds. A failure prints the command that replays it.
#[test]
fn random_programs_agree_with_plain_lists() {
    let seeds = std::env::var("MATCHWIRE_SEEDS").map_or(2, |count| count.parse().unwrap());
    for backend in BACKENDS {
        for (entries, steps) in [(1, 600), (7, 1000), (64, 3000), (4096, 20_000)] {
            for seed in 1..=seeds {
                // Every other run has so few sequence numbers that they run out all the time.
                let sequence_numbers = if seed % 2 == 0 { 2 * entries } else { 1 << 19 };
                let report = run(backend, 3, "random_matching", entries)
                    .set(&format!("nic.sequence_numbers={sequence_numbers}"))
                    .args(numbers([seed, steps, entries * 3 / 2 + 8]))
                    .report();
                let spilled = ["/spill/posted", "/spill/unexpected", "/spill/questions"];
                assert!(
                    spilled.iter().all(|path| figure(&report, 0, path) > 0),
                    "{}",
                    report["ranks"][0]
                );
            }
        }
        let small = run(backend, 3, "random_matching", 256).options(["--preset", "ecp5"]);
        small.set("nic.sequence_numbers=3").args(numbers([1, 3000, 400])).passes();
        let starved = run(backend, 3, "random_matching", 7).set("mpi.unexpected_bytes=40000");
        starved.set("host.send_path=pio").args(numbers([3, 1000, 40])).passes();
    }
}

#[test]
fn every_baseline_matches_alike_and_says_that_it_is_a_model() {
    let random = |backend| run(backend, 3, "random_matching", 64).args(numbers([1, 2000, 100]));
    let ours = random("model").report();
    for (name, backend) in BASELINES.into_iter().flat_map(|name| [(name, "model"), (name, "rtl")]) {
        let baseline = || random(backend).set(&format!("nic.matching={name}"));
        let (report, label) = (baseline().report(), format!("{name} (cost model)"));
        assert_eq!(report["matching"], label.as_str());
        assert_eq!(report["backend"], if name.starts_with("host") { backend } else { "model" });
        for path in ["/posted/searches", "/unexpected/searches"] {
            assert_eq!(figure(&report, 0, path), figure(&ours, 0, path), "{name}");
        }
        assert_eq!(figure(&report, 0, "/spill/posted"), 0);
        baseline().finish().ended(0, &[&label]);
    }
}

#[test]
fn four_times_the_entries_match_in_reverse() {
    for (backend, queue) in BACKENDS.iter().flat_map(|b| [(b, "posted"), (b, "unexpected")]) {
        for entries in [1, 7, if *backend == "rtl" { 256 } else { 4096 }] {
            let fill = |count: usize| {
                let filling = run(backend, 2, "long_queues", entries);
                let report = filling.args([queue, &count.to_string(), "8"]).report();
                assert_eq!(figure(&report, 1, &format!("/{queue}/max_length")), count as u64);
                assert_eq!(figure(&report, 1, &format!("/{queue}/max_search")), count as u64);
                let held = figure(&report, 1, "/memory/card_bytes");
                assert_eq!(held, entries as u64 * 128);
                figure(&report, 1, &format!("/spill/{queue}"))
            };
            assert_eq!(fill(entries), 0);
            assert!(fill(4 * entries) >= 2 * 3 * entries as u64);
        }
    }
}

#[test]
fn a_long_queue_that_is_taken_backwards_seldom_asks() {
    for queue in ["posted", "unexpected"] {
        let report = run("model", 2, "long_queues", 1024).args([queue, "16384", "8"]).report();
        let [searches, questions] =
            ["/posted/searches", "/spill/questions"].map(|path| figure(&report, 1, path));
        assert!(4 * questions < searches, "{queue}: {questions} of {searches}");
    }
}

#[test]
fn stale_entries_do_not_keep_busy_ones_off_the_card() {
    for (backend, (entries, burst)) in BACKENDS.iter().flat_map(|b| [(b, (1, 1)), (b, (1024, 700))])
    {
        let [short, long] = [4, 8].map(|rounds| {
            let stale = run(backend, 2, "stale_entries", entries);
            stale.args(numbers([1500, 1500, rounds, burst])).report()["ranks"][1]["spill"].clone()
        });
        assert_eq!(short, long, "{backend} with {entries} entries");
    }
}

#[test]
fn a_send_that_has_returned_does_not_wait_for_the_next_call() {
    case_holds("send_behind_question", &[7]);
}

#[test]
fn fifteen_ranks_flood_a_sleeping_one_with_ten_times_its_buffer() {
    const BUFFER: u64 = 400_000;
    for (backend, way) in BACKENDS.iter().flat_map(|b| [(b, "send"), (b, "last_first")]) {
        let report = run(backend, 16, "flood", 64)
            .set(&format!("mpi.unexpected_bytes={BUFFER}"))
            .args([way, "100", "4000"])
            .report();
        assert_eq!(figure(&report, 0, "/posted/searches"), 1500);
        assert!((BUFFER / 4..=BUFFER).contains(&figure(&report, 0, "/memory/host_buffer_bytes")));
        assert!(figure(&report, 0, "/unexpected/max_bytes") <= BUFFER / 2);
        assert!((1..16).all(|rank| figure(&report, rank, "/sends_without_credit") > 0));
    }
}

#[test]
fn no_flood_outgrows_the_buffer_or_deadlocks() {
    for (backend, buffer) in BACKENDS.iter().flat_map(|b| [0, 2000, 60_000].map(|bytes| (b, bytes)))
    {
        for (way, count, bytes) in
            [("send", "300", "8"), ("stragglers", "600", "100"), ("mutual", "60", "4500")]
        {
            let flood = run(backend, 4, "flood", 7).set(&format!("mpi.unexpected_bytes={buffer}"));
            let report = flood.args([way, count, bytes]).report();
            assert!(figure(&report, 0, "/memory/host_buffer_bytes") <= buffer, "{way}");
        }
    }
}

#[test]
fn a_deadlock_for_want_of_buffer_names_the_setting() {
    let unsafe_program = run("model", 2, "stale_entries", 64).set("mpi.unexpected_bytes=10000");
    unsafe_program
        .args(["0", "100", "0", "0"])
        .finish()
        .ended(124, &["MPI_Send(", "mpi.unexpected_bytes"]);
}

#[test]
fn the_oldest_receive_wins_wherever_the_card_ends() {
    case_holds("wildcard_order", &[1, 2, 7]);
}

#[test]
fn a_wild_receive_swallows_no_protocol_message() {
    case_holds("protocol_messages", &[1, 4096]);
}

#[test]
fn a_cancel_wins_or_loses_cleanly_in_any_cycle() {
    for backend in BACKENDS {
        run(backend, 2, "matching_cases", 4096).args(["cancel_race", "1"]).passes();
    }
}

#[test]
fn four_times_the_entries_can_be_cancelled() {
    case_holds("cancel_many", &[1, 256]);
}

#[test]
fn truncation_is_an_error_that_spares_memory_and_later_traffic() {
    case_holds("truncation", &[1, 4096]);
}

#[test]
fn zero_bytes_are_a_message() {
    case_holds("zero_bytes", &[1, 4096]);
}

#[test]
fn no_two_tags_alias_up_to_the_bound() {
    case_holds("tag_bound", &[1, 4096]);
}

/// Rank 0 moves to a fresh completion queue, and its command ring and sequence numbers wrap often.
#[test]
fn order_holds_while_every_counter_wraps() {
    for backend in BACKENDS {
        for preset in ["datacenter", "ecp5"] {
            let stream = run(backend, 3, "long_stream", 256).options(["--preset", preset]);
            stream.set("nic.sequence_numbers=4").args(["2800"]).passes();
        }
    }
}

#[test]
fn a_loop_of_polls_or_probes_ends() {
    case_holds("polling", &[1, 4096]);
}

#[test]
fn probes_see_eager_and_rendezvous_messages() {
    case_holds("probes", &[1, 4096]);
    case_holds("probes_agree", &[4096]);
}

/// Shows that the oracle and the cases ask only what MPI promises.
#[test]
fn the_programs_pass_on_stock_mpich() {
    let folder = scratch();
    let on_mpich = |program: &str, runs: &[&[&str]]| {
        let binary = folder.path().join(program);
        let source = in_repository(&format!("tests/programs/{program}.c"));
        finish(Command::new("mpicc.mpich").arg(source).arg("-o").arg(&binary)).succeeded();
        for &arguments in runs {
            let mut stock = Command::new("mpiexec.mpich");
            stock.args(["-n", "2"]).arg(&binary).args(arguments);
            assert!(finish(&mut stock).succeeded().stdout.contains("ok\n"), "{arguments:?}");
            Run::new("model", 2, &binary).args(arguments).passes();
        }
    };
    on_mpich("random_matching", &[&["1", "500", "20"]]);
    on_mpich("flood", &[&["last_first", "20", "100"]]);
    let cases = ["wildcard_order", "cancel_many", "truncation", "zero_bytes", "polling", "probes"];
    on_mpich("matching_cases", &cases.map(|name| [name, "2"]).each_ref().map(|case| &case[..]));
}
