//! MPI-IO: what ends up in files, how long that takes, and what a replay does of it.

use crate::support::{Run, compile, passed_on_stock_mpich, replay, scratch};
use std::fs;

#[test]
fn views_pointers_representations_and_failures() {
    let folder = scratch();
    let run = |backend, ranks| Run::new(backend, ranks, compile("files")).args([folder.path()]);
    run("model", 1).passes();
    run("model", 5).set("host.ranks_per_node=2").set("mpi.eager_limit=16").passes();
    run("model", 4).options(["--preset", "ecp5"]).set("mpi.collectives=host").passes();
    run("rtl", 3).set("storage.latency_us=2").passes();
    let binary =
        passed_on_stock_mpich(folder.path(), "files", 2, &[folder.path().to_str().unwrap()]);
    Run::new("model", 3, binary).args([folder.path()]).passes();
}

#[test]
fn storage_takes_its_latency_and_its_bandwidth() {
    let folder = scratch();
    let run = Run::new("model", 4, compile("timed_files")).args([folder.path().join("data")]);
    let stdout =
        run.set("storage.latency_us=50").set("storage.gbyte_s=4").finish().succeeded().stdout;
    let times = stdout.split_whitespace().map(|time| time.parse::<f64>().unwrap());
    // A megabyte, started and then awaited; ten pieces far apart, of which no aggregator
    // has more than four; and one piece from each rank in turn.
    let expected = [300.0..301.0, 0.0..1.0, 299.0..301.0, 502.0..504.0, 204.0..230.0, 201.0..230.0];
    assert_eq!(
        times.zip(expected).filter(|(time, range)| range.contains(time)).count(),
        6,
        "{stdout}"
    );
}

#[test]
fn a_fatal_error_names_the_file_and_the_cure() {
    let folder = scratch();
    let run = Run::new("model", 1, compile("timed_files")).args([folder.path().join("no/data")]);
    run.finish()
        .ended(1, &["MPI_File_open: cannot open `", "check its folder", "MPI_ERR_NO_SUCH_FILE"]);
}

#[test]
fn a_replay_has_the_time_and_the_traffic_but_touches_no_file() {
    let (folder, elsewhere) = (scratch(), scratch());
    let recording = elsewhere.path().join("recording");
    let run = Run::new("model", 3, compile("files")).args([folder.path()]);
    let run = run.recorded_in(&recording).report();
    let seconds = |report: &serde_json::Value| report["simulated_seconds"].as_f64().unwrap();
    let replayed = replay(&recording, &[]);
    assert!((seconds(&replayed) / seconds(&run) - 1.0).abs() < 0.01, "{}", seconds(&replayed));
    assert_eq!(run["profile"]["traffic"]["messages"], replayed["profile"]["traffic"]["messages"]);
    assert!(
        seconds(&replay(&recording, &["--set", "storage.latency_us=10"])) < seconds(&run) / 2.0
    );

    // The program deletes the first of these, and writes the second.
    let [deleted, written] = ["kept", "data"].map(|name| folder.path().join(name));
    let replay_here = || {
        let mut command = crate::support::matchwire();
        crate::support::finish(command.arg("replay").arg(&recording).current_dir(&folder))
            .succeeded()
    };
    fs::write(&deleted, "mine").unwrap();
    replay_here();
    Run::new("model", 2, compile("timed_files")).args([&written]).recorded_in(&recording).report();
    fs::write(&written, "mine").unwrap();
    replay_here();
    assert_eq!([deleted, written].map(|file| fs::read_to_string(file).unwrap()), ["mine"; 2]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
