//! The OSU micro-benchmarks' patterns, beside what was measured on a real machine.

use crate::measure::rounded;
use crate::rates::{WINDOW, rounds_of};
use crate::sharing::{fill_nodes, times};
use matchwire_job::Cluster;
use matchwire_system::Failure;
use serde::Deserialize;
use serde_json::{Value, json};

const MEASURED: &[u8] = include_bytes!("../measurements/csd3.csv");

#[derive(Deserialize)]
struct Point {
    benchmark: String,
    ranks: usize,
    ranks_per_node: usize,
    bytes: usize,
    value: f64,
    unit: String,
}

pub fn calibration(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let points: Result<Vec<Point>, _> = csv::Reader::from_reader(MEASURED).deserialize().collect();
    let points = points.expect("the file is built in, and tested");
    let mut rows = Vec::new();
    for run in points.chunk_by(|a, b| (&a.benchmark, a.ranks) == (&b.benchmark, b.ranks)) {
        // A preset with fewer contexts cannot stand for that node.
        if fill_nodes(cluster, run[0].ranks_per_node) < run[0].ranks_per_node {
            continue;
        }
        rows.extend(run.iter().zip(nanoseconds(cluster, run)?).map(|(point, ns)| row(point, ns)));
    }
    Ok(rows)
}

/// For each point, half a round trip, a call, or a round of messages in flight.
fn nanoseconds(cluster: &mut Cluster, run: &[Point]) -> Result<Vec<f64>, Failure> {
    let (ranks, sizes) = (run[0].ranks, run.iter().map(|point| point.bytes));
    match run[0].benchmark.trim_start_matches("osu_") {
        "latency" => times(cluster, ranks, "pingpong", sizes),
        "bw" | "mbw_mr" => {
            let points = sizes.flat_map(|bytes| [bytes, rounds_of(bytes)]);
            times(cluster, ranks, "in_flight", [WINDOW].into_iter().chain(points))
        }
        collective => {
            let sizes = sizes.map(|bytes| bytes.to_string());
            times(cluster, ranks, "collective_means", [collective.into()].into_iter().chain(sizes))
        }
    }
}

fn row(point: &Point, ns: f64) -> Value {
    let messages_per_s = (point.ranks / 2 * WINDOW) as f64 * 1e9 / ns;
    let simulated = match &*point.unit {
        "MB/s" => messages_per_s * point.bytes as f64 / 1e6,
        "messages/s" => messages_per_s,
        _ => ns / 1e3,
    };
    json!({
        "benchmark": point.benchmark,
        "ranks": point.ranks,
        "bytes": point.bytes,
        "unit": point.unit,
        "simulated": rounded(simulated, 3),
        "published": point.value,
        "error_percent": rounded(100.0 * (simulated / point.value - 1.0), 2),
    })
}
