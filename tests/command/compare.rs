//! `matchwire compare`.

use crate::support::{Finished, compile, finish, in_repository, matchwire, scratch};
use serde_json::Value;

/// Computing is measured, so the recordings differ.
fn compare(options: &[&str]) -> Finished {
    let mut command = matchwire();
    command.args(["compare", "-n", "4", "--backend", "model"]).args(options);
    finish(command.arg(compile("stencil")).arg("300000"))
}

fn rows(setting: &str) -> Vec<Value> {
    let stdout = compare(&["--json", "--set", setting]).succeeded().stdout;
    let document: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(document["format"], 1);
    document["rows"].as_array().unwrap().clone()
}

fn interval(row: &Value) -> [f64; 3] {
    ["low_percent", "change_percent", "high_percent"].map(|field| row[field].as_f64().unwrap())
}

#[test]
fn a_planted_difference_of_one_percent_is_found_and_a_choice_equals_itself() {
    let rows = rows("host.compute_scale=1,1.01,1");
    assert_eq!(rows[1]["settings"], serde_json::json!({ "host.compute_scale": 1.01 }));
    let [low, change, high] = interval(&rows[1]);
    assert!(0.8 < low && low <= change && change <= high && high < 1.1, "{}", rows[1]);
    assert_eq!([&rows[0], &rows[2]].map(interval), [[0.0; 3]; 2]);
    assert!(rows[1]["simulated_seconds"].as_f64() > rows[0]["simulated_seconds"].as_f64());
}

#[test]
fn it_answers_in_sentences_and_on_a_page() {
    let folder = scratch();
    let page = folder.path().join("out.html");
    let options = ["--set", "network.wire_ns=5000,50,5000", "-o", page.to_str().unwrap()];
    let stdout = compare(&options).succeeded().stdout;
    let lines = Vec::from_iter(stdout.lines());
    assert!(lines[0].starts_with("network.wire_ns=50") && lines[0].contains(" saves "), "{stdout}");
    assert!(lines[1].contains("cannot be told apart"), "{stdout}");
    assert!(std::fs::read_to_string(page).unwrap().contains("95% interval"));
}

#[test]
fn a_cost_model_takes_every_choice_to_the_model() {
    let mut command = matchwire();
    command.args(["compare", "--backend", "rtl", "--set", "nic.matching=hash,alpu"]);
    let finished = finish(command.arg(in_repository("tests/samples/recording-1.mwr")));
    let stdout = finished.ended(0, &["all the choices use the model"]).stdout;
    assert!(stdout.contains("Simulated on model, as the mean of 5 seeds"), "{stdout}");
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    compare(&[]).ended(2, &["choices to compare", "--set nic.matching="]);
    compare(&["--set", "seed=1,2", "-o", "out.json"]).ended(2, &["name a page"]);
    compare(&["--set", "seed=1,2", "--repeats", "1"]).ended(2, &["--repeats"]);
    compare(&["--set", "nic.matching=hash,lists"]).ended(2, &["lists"]);
    let without_ranks = ["compare", "--set", "seed=1,2"];
    finish(matchwire().args(without_ranks).arg(compile("stencil"))).ended(2, &["-n 4"]);
    let folder = scratch();
    let foreign = folder.path().join("notes.mwr");
    std::fs::write(&foreign, "These are notes, under the name of a recording.").unwrap();
    finish(matchwire().args(without_ranks).arg(foreign)).ended(2, &["is not a recording"]);
}

#[test]
fn a_program_that_fails_is_quoted() {
    let options = ["compare", "-n", "2", "--set", "seed=1,2"];
    finish(matchwire().args(options).arg(compile("stencil")))
        .ended(3, &["the run that records seed=1", "failed: argc == 2"]);
}

#[test]
fn a_program_that_polls_a_window_is_run_and_not_replayed() {
    let mut command = matchwire();
    command.args(["compare", "-n", "2", "--backend", "model", "--json"]);
    command.args(["--set", "host.compute=none", "--set", "network.wire_ns=50,500"]);
    let finished = finish(command.arg(compile("awaiting")).arg("window"));
    let stdout = finished.ended(0, &["since the program polls a window"]).stdout;
    let document: Value = serde_json::from_str(&stdout).unwrap();
    assert!((0.0..5.0).contains(&interval(&document["rows"][1])[1]), "{stdout}");
}
