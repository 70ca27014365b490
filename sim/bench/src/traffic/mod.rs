//! Latency against offered load, for synthetic patterns that are injected in an open loop.

mod options;
mod pattern;
mod plan;
mod point;

pub use options::TrafficOptions;

use crate::measure::{describe, measure_on, rounded};
use matchwire_engine::Delivery;
use matchwire_job::Cluster;
use matchwire_system::{Failure, cannot};
use plan::Plan;
use point::{Point, Sample};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// That of the program's own messages in `MPI_COMM_WORLD`.
const CONTEXT: u16 = 0;
/// With fewer receives posted, a long message would often wait for its receiver to wake.
const LEAST_POSTED: u32 = 32;

pub fn traffic(cluster: &mut Cluster, options: &TrafficOptions) -> Result<Vec<Value>, Failure> {
    let traffic = options.check(&cluster.settings)?;
    let link_mbit_s = cluster.settings.hardware().map_err(Failure::usage)?.link_mbit_s();
    let plan = Plan::new(&traffic, cluster.settings.seed);
    let bits = 8.0 * f64::from(traffic.bytes) * plan.sharers as f64;
    let row = |&load: &f64| {
        let point = offer(cluster, &plan, traffic.bytes, 1e3 * bits / (load * link_mbit_s as f64))?;
        Ok(json!({
            "pattern": describe(&traffic.pattern).0,
            "ranks": plan.sends.len(),
            "bytes": traffic.bytes,
            "offered_load": load,
            "accepted_load": rounded(load * point.accepted_share, 4),
            "mean_ns": rounded(point.mean(), 1),
            "median_ns": rounded(point.percentile(50), 1),
            "p99_ns": rounded(point.percentile(99), 1),
            "saturated": point.is_saturated,
        }))
    };
    traffic.loads.iter().map(row).collect()
}

/// Runs the plan with this mean gap between a rank's sends.
fn offer(cluster: &mut Cluster, plan: &Plan, bytes: u32, gap_ns: f64) -> Result<Point, Failure> {
    let file = NamedTempFile::new_in(cluster.embedded.folder())
        .and_then(|file| std::fs::write(&file, plan.to_bytes(gap_ns)).map(|()| file))
        .map_err(cannot("write the plan of the traffic"))?;
    // A shared card guarantees its ranks half its entries, and more would spill.
    let (settings, ranks) = (&cluster.settings, plan.sends.len());
    let posted = settings.nic.match_entries / (2 * u32::from(settings.host.ranks_per_node));
    let posted = posted.max(LEAST_POSTED);
    let arguments = [file.path().display().to_string(), bytes.to_string(), posted.to_string()];
    let (lines, outcome) = measure_on(cluster, ranks, "traffic", arguments)?;
    let [start_ns] = lines[0];

    let sample = |Delivery { message, at }: &Delivery| {
        let sender = usize::from(message.source);
        let due = gap_ns * plan.sends.get(sender)?.get(message.tag as usize)?.due;
        Some(Sample { sender, due, came: at.nanoseconds() - start_ns })
    };
    let own = outcome.deliveries.iter().filter(|one| one.message.context == CONTEXT);
    let samples = Vec::from_iter(own.filter_map(sample));
    let planned: usize = plan.sends.iter().map(Vec::len).sum();
    if samples.len() != planned {
        return Err(Failure::internal(format!(
            "{} of {planned} messages were timed",
            samples.len()
        )));
    }
    let window = gap_ns * plan.window.start..gap_ns * plan.window.end;
    Point::new(&samples, ranks, window)
        .ok_or_else(|| Failure::usage("no message was due in the window; raise --messages"))
}

/// Where the rows saturate, in words.
pub fn saturation(rows: &[Value]) -> String {
    let Some(first) = rows.iter().position(|row| row["saturated"] == true) else {
        return "None of these loads saturates it.\n".into();
    };
    let load = |row: usize| &rows[row]["offered_load"];
    let place = match first {
        0 => format!("It is saturated at a load of {} already", load(0)),
        _ => format!("It saturates between loads of {} and {}", load(first - 1), load(first)),
    };
    format!(
        "{place}.\nA saturated row's queues grow without end, so its latencies rise with --messages.\n"
    )
}
