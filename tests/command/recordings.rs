//! Recordings as files: what is refused, what stays, and sweeps of one.

use crate::support::{Finished, Run, compile, finish, in_repository, matchwire, replay, scratch};
use std::fs;
use std::path::{Path, PathBuf};

/// Of `first_come any`, on three ranks with computing free.
fn sample() -> PathBuf {
    in_repository("tests/samples/recording-1.mwr")
}

fn try_replay(file: &Path, options: &[&str]) -> Finished {
    finish(matchwire().arg("replay").args(options).arg(file))
}

#[test]
fn a_recording_of_the_first_format_opens() {
    let report = replay(&sample(), &[]);
    assert_eq!(report["command"], serde_json::json!(["./first_come", "any"]));
    assert_eq!((&report["backend"], &report["replay"]["wildcards"]), (&"model".into(), &2.into()));
    assert!((2e-3..2.1e-3).contains(&report["simulated_seconds"].as_f64().unwrap()));
    assert_eq!(replay(&sample(), &["--preset", "ecp5", "--backend", "rtl"])["preset"], "ecp5");
}

/// Of `threads messages probes`, on two ranks with computing free.
#[test]
fn a_recording_of_the_second_format_opens() {
    let report = replay(&in_repository("tests/samples/recording-2.mwr"), &[]);
    assert_eq!(report["command"], serde_json::json!(["./threads", "messages", "probes"]));
    assert_eq!(report["replay"]["wildcards"], 24);
}

#[test]
fn a_truncated_damaged_foreign_or_newer_file_is_refused_by_name() {
    let (folder, whole) = (scratch(), fs::read(sample()).unwrap());
    let file = folder.path().join("bad.mwr");
    let refused = |bytes: &[u8], flaw| {
        fs::write(&file, bytes).unwrap();
        try_replay(&file, &[]).ended(2, &["bad.mwr", flaw]);
    };
    let changed = |place: usize, byte| [&whole[..place], &[byte], &whole[place + 1..]].concat();
    (1..whole.len()).step_by(23).for_each(|length| refused(&whole[..length], "is truncated"));
    refused(&whole[..whole.len() - 1], "is truncated");
    (24..whole.len())
        .step_by(29)
        .for_each(|place| refused(&changed(place, !whole[place]), "copy it again"));
    refused(&[&whole[..], b"\n"].concat(), "is damaged");
    refused(&changed(20, 3), "format 3");
    refused(b"", "is not a recording");
    refused(b"{\"format\": 1}", "is not a recording");
    try_replay(folder.path(), &[]).ended(2, &["is not an ordinary file"]);
    try_replay(&folder.path().join("absent"), &[]).ended(2, &["cannot read", "absent"]);
}

#[test]
fn options_that_do_not_fit_the_recording_are_refused() {
    try_replay(&sample(), &["-n", "4"]).ended(2, &["was recorded with -n 3"]);
    try_replay(&sample(), &["--set", "host.compute=measured"]).ended(2, &["has no computing"]);
    let folder = scratch();
    let copy = folder.path().join("copy");
    fs::copy(sample(), &copy).unwrap();
    try_replay(&copy, &["--report", copy.to_str().unwrap()]).ended(2, &["the same file"]);

    let run = Run::new("model", 2, compile("shared_nodes")).args(["2", "windows"]);
    run.set("host.ranks_per_node=2").recorded_in(&copy).passes();
    try_replay(&copy, &["-ppn", "1"])
        .ended(1, &["MPI_Win_allocate_shared", "run the program itself"]);
}

#[test]
fn a_run_that_cannot_be_replayed_leaves_no_recording() {
    let folder = scratch();
    let file = folder.path().join("recording");
    let run = |ranks, program| Run::new("model", ranks, compile(program)).recorded_in(&file);
    run(2, "endpoints").finish().ended(2, &["uses endpoints", "without --record"]);
    run(2, "first_come").finish().ended(3, &["failed"]);
    Run::new("model", 1, "true").recorded_in(&file).finish().ended(2, &["nothing to record"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_sweep_takes_a_recording_and_starts_from_its_settings() {
    let folder = scratch();
    let mut sweep = matchwire();
    sweep
        .args(["sweep", "--set", "network.wire_ns=50,5000", "-o"])
        .arg(folder.path())
        .arg(sample());
    finish(&mut sweep).ended(0, &["2 to run"]);
    finish(&mut sweep).ended(0, &["2 done already"]);
    let mut reports = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_slow = |path: &PathBuf| {
        path.to_str().is_some_and(|name| name.contains("5000") && name.ends_with(".json"))
    };
    let stored = fs::read(reports.find(is_slow).unwrap()).unwrap();
    let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
    assert_eq!(stored["cycles"], replay(&sample(), &["--set", "network.wire_ns=5000"])["cycles"]);
}
