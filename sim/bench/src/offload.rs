//! The benchmarks that Brightwell and Underwood call for, on our matcher and on each baseline.

use crate::measure::{measure, measure_on, rounded};
use matchwire_job::Cluster;
use matchwire_settings::{Backend, Matching};
use matchwire_system::Failure;
use serde_json::{Value, json};

type Rows = Result<Vec<Value>, Failure>;

const DEPTHS: [u64; 7] = [0, 16, 64, 256, 4096, 16_384, 65_536];
const BURSTS: [u64; 4] = [16, 64, 256, 1024];
const BURST_SIZES: [u64; 5] = [64, 1024, 4096, 16_384, 65_536];
const MESSAGES_PER_BURST: u64 = 32;
const CLIENTS: usize = 7;
const OVERLAP_SIZES: [u64; 4] = [16_384, 65_536, 1 << 20, 4 << 20];

pub fn queue_depth(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let mut rows = Vec::new();
        for queue in ["posted", "unexpected"] {
            let arguments = [queue.into()].into_iter().chain(DEPTHS.map(|n| n.to_string()));
            let (points, _) = measure(cluster, "queue_depth", arguments)?;
            for (depth, &[first, middle, last, behind, drained]) in DEPTHS.iter().zip(&points) {
                rows.push(json!({
                    "queue": queue,
                    "entries": depth,
                    "one_way_ns": rounded(behind, 1),
                    "ratio_to_empty": rounded(behind / points[0][3], 4),
                    "drained_ns": rounded(drained, 1),
                    "first_ns": rounded(first, 1),
                    "middle_ns": rounded(middle, 1),
                    "last_ns": rounded(last, 1),
                }));
            }
        }
        Ok(rows)
    })
}

pub fn unexpected_bandwidth(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let points = bursts(cluster, BURST_SIZES.map(|bytes| [bytes, MESSAGES_PER_BURST]))?;
        let row = |(bytes, [early, late, _]): (u64, [f64; 3])| {
            let gbit_s = |nanoseconds| (8 * bytes * MESSAGES_PER_BURST) as f64 / nanoseconds;
            json!({
                "bytes": bytes,
                "expected_gbit_s": rounded(gbit_s(early), 2),
                "unexpected_gbit_s": rounded(gbit_s(late), 2),
                "ratio_to_expected": rounded(early / late, 4),
            })
        };
        Ok(BURST_SIZES.into_iter().zip(points).map(row).collect())
    })
}

pub fn message_rate(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let points = bursts(cluster, BURSTS.map(|messages| [8, messages]))?;
        let row = |(messages, times): (u64, [f64; 3])| {
            let [early, late, blocking] =
                times.map(|ns| (messages as f64 * 1e9 / ns).round() as u64);
            json!({
                "bytes": 8,
                "burst": messages,
                "messages_per_s": early,
                "unexpected_per_s": late,
                "blocking_per_s": blocking,
            })
        };
        Ok(BURSTS.into_iter().zip(points).map(row).collect())
    })
}

pub fn late_receives(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let (points, _) = measure_on(cluster, 1 + CLIENTS, "late_receives", [])?;
        let row = |[alone, in_a_row, served]: [f64; 3]| {
            json!({
                "bytes": 8,
                "alone_ns": rounded(alone, 1),
                "in_a_row_ns": rounded(in_a_row, 1),
                "served_per_s": (1e9 / served).round() as u64,
            })
        };
        Ok(points.into_iter().map(row).collect())
    })
}

pub fn overlap(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let (points, _) = measure(cluster, "overlap", OVERLAP_SIZES.map(|n| n.to_string()))?;
        let row = |(bytes, [alone, exposed]): (u64, [f64; 2])| {
            json!({
                "bytes": bytes,
                "transfer_ns": rounded(alone, 1),
                "exposed_ns": rounded(exposed, 1),
                "hidden_percent": rounded(100.0 * (1.0 - exposed / alone).max(0.0), 2),
            })
        };
        Ok(OVERLAP_SIZES.into_iter().zip(points).map(row).collect())
    })
}

/// Each point is a message's bytes and the messages in a burst.
fn bursts<const N: usize>(
    cluster: &mut Cluster,
    points: [[u64; 2]; N],
) -> Result<Vec<[f64; 3]>, Failure> {
    Ok(measure(cluster, "bursts", points.as_flattened().iter().map(u64::to_string))?.0)
}

/// Measures our matcher and then each baseline, or only the baseline that the settings name.
pub fn with_baselines(cluster: &mut Cluster, measure: impl Fn(&mut Cluster) -> Rows) -> Rows {
    let (settings, backend) = (cluster.settings, cluster.backend);
    let chosen = settings.nic.matching;
    let mut rows = Vec::new();
    for matching in Matching::all().filter(|&one| chosen == Matching::Hash || one == chosen) {
        cluster.settings.nic.matching = matching;
        // A cost model gains nothing from exact cycles, and would take minutes to get them.
        if matching != chosen {
            cluster.backend = Backend::Model;
        }
        let name = matching.to_string();
        let basis = if matching == Matching::Hash { "our design" } else { "cost model" };
        for mut row in measure(cluster)? {
            let mut labelled =
                json!({ "matching": name, "basis": basis, "backend": cluster.backend });
            if let (Some(labels), Some(figures)) = (labelled.as_object_mut(), row.as_object_mut()) {
                labels.append(figures);
            }
            rows.push(labelled);
        }
    }
    (cluster.settings, cluster.backend) = (settings, backend);
    Ok(rows)
}
