//! The simulated figures that the design is held to, as `matchwire bench` prints them.

mod support;

use serde_json::Value;
use support::{BACKENDS, finish, matchwire};

fn rows(benchmark: &str, backend: &str) -> Vec<Value> {
    let run = finish(matchwire().args(["bench", benchmark, "--json", "--backend", backend]));
    let document: Value = serde_json::from_str(&run.succeeded().stdout).unwrap();
    assert_eq!((&document["format"], &document["benchmark"]), (&1.into(), &benchmark.into()));
    document["rows"].as_array().unwrap().clone()
}

fn figure(row: &Value, name: &str) -> f64 {
    row[name].as_f64().unwrap()
}

fn of_size(rows: &[Value], bytes: u64) -> &Value {
    rows.iter().find(|row| row["bytes"] == bytes).unwrap()
}

#[test]
fn eight_bytes_take_under_a_microsecond_and_the_automatic_path_is_near_the_best() {
    for backend in BACKENDS {
        let rows = rows("latency", backend);
        // Two crossings of PCIe and two wires are the least that it could take.
        assert!((600.0..=1000.0).contains(&figure(of_size(&rows, 8), "auto_ns")), "{rows:?}");
        for row in &rows {
            assert!(figure(row, "ratio_to_best") <= 1.05, "{backend}: {row}");
        }
    }
}

#[test]
fn long_messages_nearly_fill_the_link() {
    for backend in BACKENDS {
        let gbit_s = figure(of_size(&rows("bandwidth", backend), 4 << 20), "gbit_s");
        assert!((93.4..100.0).contains(&gbit_s), "{backend}: {gbit_s} Gb/s");
    }
}

#[test]
fn deep_queues_do_not_slow_a_match() {
    for backend in BACKENDS {
        let rows = rows("matching", backend);
        assert_eq!(rows.iter().filter(|row| row["entries"] == 4000).count(), 6);
        for row in &rows {
            assert!(figure(row, "ratio_to_empty") <= 1.05, "{backend}: {row}");
            assert!((1.0..=16.0).contains(&figure(row, "mean_match_cycles")), "{backend}: {row}");
        }
    }
}

#[test]
fn an_all_to_all_on_a_full_tree_uses_most_of_each_link() {
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        let rows = rows("alltoall", backend);
        let row = rows.iter().find(|row| row["ranks"] == 64 && row["block_bytes"] == 16 << 10);
        figure(row.unwrap(), "ratio_to_link")
    });
    assert!((0.70..1.0).contains(&rtl) && (model / rtl - 1.0).abs() < 0.05, "{model}, {rtl}");
}

#[test]
fn without_a_name_the_benchmarks_are_listed() {
    let list = finish(matchwire().arg("bench")).succeeded().stdout;
    assert!(["latency", "bandwidth", "matching"].iter().all(|name| list.contains(name)), "{list}");
}
