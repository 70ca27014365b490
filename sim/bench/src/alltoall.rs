//! How much of the links an all-to-all uses, on one switch and on a tree.

use crate::measure::{measure_on, rounded};
use matchwire_job::Cluster;
use matchwire_system::Failure;
use serde_json::{Value, json};

const RANKS: [usize; 2] = [16, 64];
const BLOCKS: [usize; 2] = [1 << 10, 16 << 10];

pub fn alltoall(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let link_gbit_s =
        cluster.settings.hardware().map_err(Failure::usage)?.link_mbit_s() as f64 / 1e3;
    let mut rows = Vec::new();
    for ranks in RANKS {
        for (bytes, ns, gbit_s) in time_blocks(cluster, ranks, &BLOCKS)? {
            rows.push(json!({
                "ranks": ranks,
                "block_bytes": bytes,
                "time_ns": rounded(ns, 1),
                "gbit_s_per_rank": rounded(gbit_s, 2),
                "ratio_to_link": rounded(gbit_s / link_gbit_s, 4),
            }));
        }
    }
    Ok(rows)
}

/// For each size of block: that, the slowest rank's nanoseconds, and the Gb/s that each rank sends.
pub fn time_blocks(
    cluster: &mut Cluster,
    ranks: usize,
    blocks: &[usize],
) -> Result<Vec<(usize, f64, f64)>, Failure> {
    let (points, _) = measure_on(cluster, ranks, "alltoall", blocks.iter().map(usize::to_string))?;
    // A rank's block for itself crosses no link.
    let point = |(&bytes, [ns]): (_, [f64; 1])| (bytes, ns, (8 * (ranks - 1) * bytes) as f64 / ns);
    Ok(blocks.iter().zip(points).map(point).collect())
}
