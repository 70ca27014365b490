//! The workloads of `examples/handlers`. Each checks its own answer.

use crate::support::{BACKENDS, Run, compile, finish, in_repository, matchwire, scratch};
use serde_json::Value;
use std::fs;
use std::process::Command;

const COMMITTED: &str = "sim/embedded/handlers";

fn committed_handlers() -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(in_repository(COMMITTED)).unwrap().map(Result::unwrap)
}

fn answers_rightly(workload: &str, nodes: usize, count: &str, figure: &str) {
    let folder = scratch();
    let program = folder.path().join(workload);
    std::os::unix::fs::symlink(compile(workload), &program).unwrap();
    for handler in committed_handlers() {
        fs::copy(handler.path(), folder.path().join(handler.file_name())).unwrap();
    }
    for backend in BACKENDS {
        for place in ["card", "host"] {
            let job = Run::new(backend, nodes, &program).options(["--preset", "dpu"]);
            let job = job.args([place, count]).finish().succeeded();
            assert!(job.stdout.contains(figure) && job.stdout.contains("host_ns"), "{job:?}");
        }
    }
}

#[test]
fn a_store_gives_its_values_and_nothing_for_other_keys() {
    answers_rightly("key_value", 2, "32", "get_ns");
}

#[test]
fn a_switch_forwards_drops_rewrites_counts_and_limits() {
    answers_rightly("virtual_switch", 3, "21", "gbit_s");
}

#[test]
fn a_storage_target_reads_writes_and_refuses_bad_commands() {
    answers_rightly("storage_target", 2, "40", "reads_per_s");
}

#[test]
fn batches_come_normalised_into_two_buffers_in_turn() {
    answers_rightly("training_input", 2, "3", "training_percent");
}

/// Another version of the compiler may give other code. `make handlers` then renews them.
#[test]
fn the_committed_handlers_match_their_sources() {
    let folder = scratch();
    let to = format!("HANDLERS_TO={}", folder.path().display());
    finish(Command::new("make").args(["handlers", &to]).current_dir(in_repository(""))).succeeded();
    let built = folder.path().join(COMMITTED);
    assert_eq!(fs::read_dir(&built).unwrap().count(), committed_handlers().count());
    for handler in committed_handlers() {
        let (old, new) = (handler.path(), built.join(handler.file_name()));
        assert!(fs::read(&old).unwrap() == fs::read(new).unwrap(), "{old:?}: run `make handlers`");
    }
}

fn rows_without_cross_compiler(backend: &str) -> Vec<Value> {
    let arguments = ["bench", "handlers", "--preset", "dpu", "--backend", backend, "--json"];
    let bench = finish(matchwire().args(arguments).env("MATCHWIRE_HANDLER_CC", "absent"));
    let document: Value = serde_json::from_str(&bench.succeeded().stdout).unwrap();
    document["rows"].as_array().unwrap().clone()
}

#[test]
fn the_workloads_meet_their_targets_and_the_model_is_within_5_percent() {
    let [model, rows] = ["model", "rtl"].map(rows_without_cross_compiler);
    for (model, rtl) in model.iter().zip(&rows) {
        for name in ["gbit_s", "round_trip_ns", "get_ns", "reads_per_s"] {
            let [found, exact] = [model, rtl].map(|row| row[name].as_f64().unwrap_or(0.0));
            assert!((found - exact).abs() <= 0.05 * exact, "{name}:\n{model}\n{rtl}");
        }
    }
    let of = |workload: &str, place: &str, figure: &str| {
        let row = rows.iter().find(|row| row["workload"] == workload && row["where"] == place);
        row.unwrap()[figure].as_f64().unwrap()
    };
    assert!(of("strided", "card", "gbit_s") >= 80.0, "{rows:#?}");
    assert!(of("strided", "card", "hidden_percent") >= 98.0, "{rows:#?}");
    assert!(of("key_value", "card", "round_trip_ns") <= 1400.0, "{rows:#?}");
    assert!(of("virtual_switch", "card", "gbit_s") >= 90.0, "{rows:#?}");
    assert!(of("storage_target", "card", "reads_per_s") >= 2.5e6, "{rows:#?}");
    for workload in rows.iter().map(|row| row["workload"].as_str().unwrap()) {
        assert!(of(workload, "card", "host_ns") < of(workload, "host", "host_ns"), "{workload}");
    }
}

#[test]
fn the_benchmark_needs_a_card_with_cores() {
    finish(matchwire().args(["bench", "handlers"])).ended(2, &["\"handlers\" among its engines"]);
}
