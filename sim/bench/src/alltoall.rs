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
        let (points, _) = measure_on(cluster, ranks, "alltoall", BLOCKS.map(|b| b.to_string()))?;
        for (bytes, [ns]) in BLOCKS.into_iter().zip(points) {
            // A rank's block for itself crosses no link.
            let gbit_s = (8 * (ranks - 1) * bytes) as f64 / ns;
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
