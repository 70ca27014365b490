//! A report's profile, and what `matchwire report` may take. `sim/pages` tests the pages
//! themselves.

use crate::support::{BACKENDS, Finished, Run, compile, finish, in_repository, matchwire, scratch};
use serde_json::json;
use std::fs;
use std::process::Command;

fn sample(name: &str) -> Vec<u8> {
    fs::read(in_repository("tests/samples").join(name)).unwrap()
}

#[test]
fn the_profile_equals_that_worked_out_by_hand() {
    for backend in BACKENDS {
        let report = Run::new(backend, 2, compile("counted_by_hand")).report();
        let profile = &report["profile"];
        assert_eq!(profile["posted"]["search_lengths"], json!([0, 2, 4, 1]));
        assert_eq!(profile["unexpected"]["search_lengths"], json!([4, 1, 2]));
        assert_eq!(
            profile["message_sizes"],
            json!([0, 0, 0, 0, 3, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 2])
        );
        assert_eq!(
            profile["receives"],
            json!({ "exact": 6, "any_source": 0, "any_tag": 1, "any_source_and_tag": 0 })
        );
        assert_eq!(
            profile["traffic"],
            json!({ "ranks_per_cell": 1, "messages": [[0, 0], [7, 0]], "bytes": [[0, 0], [40_154, 0]] })
        );
        let at_15_us = (15e-6 / profile["step_seconds"].as_f64().unwrap()) as usize;
        assert_eq!(profile["posted"]["max_lengths"][at_15_us], 4);
        assert_eq!(profile["posted"]["mean_lengths"][at_15_us], 2.0);

        let mut counts: Vec<_> = profile["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| format!("{} {}", call["name"].as_str().unwrap(), call["count"]))
            .collect();
        counts.sort();
        let expected = "MPI_Allreduce 2, MPI_Finalize 2, MPI_Init 2, MPI_Irecv 4, MPI_Isend 7, MPI_Recv 3, MPI_Wait 11";
        assert_eq!(counts.join(", "), expected);
        // Only the sender's sleep is outside MPI, and the receiver waits through it.
        let ns = |rank: usize, name: &str| {
            (1e9 * report["ranks"][rank]["time"][name].as_f64().unwrap()).round()
        };
        assert_eq!(
            [0, 1].map(|rank| ns(rank, "end_seconds") - ns(rank, "mpi_seconds")),
            [0.0, 20_000.0]
        );
        assert!((20_000.0..ns(0, "mpi_seconds")).contains(&ns(0, "waiting_seconds")));
    }
}

/// Has `matchwire report` read so many copies of a text, within 2 GB of address space.
fn report_in_little_memory(text: &str, copies: usize) -> Finished {
    let folder = scratch();
    let file = |copy: usize| folder.path().join(format!("{copy}.json"));
    fs::write(file(0), text).unwrap();
    (1..copies).for_each(|copy| fs::hard_link(file(0), file(copy)).unwrap());
    let script = "ulimit -v 2000000 && exec \"$0\" report . -o out.html";
    let mut shell = Command::new("sh");
    finish(shell.args(["-c", script]).arg(matchwire().get_program()).current_dir(&folder))
}

#[test]
fn any_report_is_read_or_refused_in_bounded_memory() {
    let good = String::from_utf8(sample("report-1.json")).unwrap();
    let with = |key: &str, added: String| good.replacen(key, &format!("{key}{added}"), 1);
    let extra = |item: &str, count| with("{", format!("\"extra\": [{}0],", item.repeat(count)));
    let words = |bytes| with("\"command\": [", format!("\"a\", \"{}\",", "&".repeat(bytes)));
    let settings = (0..300).map(|n| format!("\"a.{n}\": 0,")).collect();
    for (text, copies, status, phrase) in [
        (extra("0,", 30_000_000), 1, 2, "over 1050000 values"),
        (extra("{\"\":0},", 515_000), 1, 0, ""),
        (words(17 << 20), 1, 2, "16 MiB of strings"),
        (words(12 << 20), 1, 0, ""),
        (words(1 << 20), 100, 2, "give fewer files"),
        (with("\"config\": {", settings), 1, 2, "at most 200 variables"),
    ] {
        report_in_little_memory(&text, copies).ended(status, &[phrase]);
    }
}

#[test]
fn a_trace_changes_no_time_and_outlives_a_deadlock() {
    let folder = scratch();
    let path = folder.path().join("run.pftrace");
    let traced = |run: Run| run.options(["--trace".as_ref(), path.as_os_str()]);
    for backend in BACKENDS {
        let run = || Run::new(backend, 4, compile("timing_sensitive"));
        let [plain, traced] = [run(), traced(run())].map(Run::report);
        assert_eq!((&plain["cycles"], &plain["ranks"]), (&traced["cycles"], &traced["ranks"]));
    }
    traced(Run::new("model", 3, compile("misbehave"))).args(["deadlock"]).finish().ended(124, &[]);
    assert!(String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("MPI_Recv"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    fs::remove_file(&path).unwrap();
    traced(Run::new("model", 1, "sh")).args(["-c", "exit 2"]).finish().ended(2, &[]);
    assert!(path.exists());
    let full = Run::new("model", 2, compile("demo")).options(["--trace", "/dev/full"]);
    full.finish().ended(125, &["cannot write the trace"]);
}
