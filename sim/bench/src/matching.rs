//! The benchmark that varies the depth of a queue.

use crate::measure::{measure, rounded};
use matchwire_job::Cluster;
use matchwire_report::figures::mean;
use matchwire_system::Failure;
use serde_json::{Value, json};

const DEPTHS: [u64; 5] = [0, 10, 100, 1000, 4000];
/// The step from each waiting entry's tag to the next.
const STRIDES: [(&str, u64); 3] = [("equal", 0), ("consecutive", 1), ("strided", 4096)];
/// Entries left free for the ping-pong itself.
const HEADROOM: u64 = 2;

pub fn matching(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let room = u64::from(cluster.settings.nic.match_entries).saturating_sub(HEADROOM);
    let mut depths = DEPTHS.map(|depth| depth.min(room)).to_vec();
    depths.dedup();

    let mut rows = Vec::new();
    for queue in ["posted", "unexpected"] {
        for (tags, stride) in STRIDES {
            let numbers = std::iter::once(&stride).chain(&depths).map(u64::to_string);
            let arguments = std::iter::once(queue.into()).chain(numbers);
            let (points, outcome) = measure(cluster, "deep_queues", arguments)?;
            let cycles_between = |from: f64, to: f64| {
                let within = outcome
                    .matches
                    .iter()
                    .filter(move |(at, _)| (from..to).contains(&at.seconds()));
                within.map(|&(_, cycles)| u64::from(cycles))
            };
            for (depth, &[one_way_ns, filling, start, end]) in depths.iter().zip(&points) {
                let timed: Vec<u64> = cycles_between(start, end).collect();
                rows.push(json!({
                    "queue": queue,
                    "tags": tags,
                    "entries": depth,
                    "one_way_ns": rounded(one_way_ns, 1),
                    "ratio_to_empty": rounded(one_way_ns / points[0][0], 4),
                    "mean_match_cycles": rounded(mean(timed.iter().sum(), timed.len() as u64), 2),
                    "worst_match_cycles": cycles_between(filling, end).max(),
                }));
            }
        }
    }
    Ok(rows)
}
