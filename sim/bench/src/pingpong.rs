//! The benchmarks that vary the size of a ping-pong.

use crate::measure::{measure, rounded};
use matchwire_job::Cluster;
use matchwire_settings::SendPath;
use matchwire_system::Failure;
use serde_json::{Value, json};

/// Every eager size that is a power of two, and those halfway between.
pub fn latency(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let eager_limit = u64::from(cluster.settings.mpi.eager_limit);
    let larger = (3..=20).flat_map(|power| [2 << (power - 1), 3 << (power - 1)]);
    let sizes: Vec<u64> = [0, 1].into_iter().chain(larger).filter(|&s| s <= eager_limit).collect();
    by_send_path(cluster, &sizes, |cluster| one_way_ns(cluster, &sizes))
}

/// Has `one_way_ns` time these sizes with the automatic send path, and with each forced.
pub fn by_send_path(
    cluster: &mut Cluster,
    sizes: &[u64],
    one_way_ns: impl Fn(&mut Cluster) -> Result<Vec<f64>, Failure>,
) -> Result<Vec<Value>, Failure> {
    let chosen = cluster.settings;
    let mut by_path = |path| {
        cluster.settings.host.send_path = path;
        one_way_ns(cluster)
    };
    let (auto, pio) = (by_path(SendPath::Auto)?, by_path(SendPath::Pio)?);
    let (wc, dma) = (by_path(SendPath::WriteCombining)?, by_path(SendPath::Dma)?);
    cluster.settings = chosen;

    let row = |i: usize| {
        json!({
            "bytes": sizes[i],
            "auto_ns": rounded(auto[i], 1),
            "pio_ns": rounded(pio[i], 1),
            "wc_ns": rounded(wc[i], 1),
            "dma_ns": rounded(dma[i], 1),
            "ratio_to_best": rounded(auto[i] / pio[i].min(wc[i]).min(dma[i]), 4),
        })
    };
    Ok((0..sizes.len()).map(row).collect())
}

pub fn bandwidth(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let sizes: Vec<u64> = (6..=22).step_by(2).map(|power| 1 << power).collect();
    let row = |(&bytes, ns): (&u64, f64)| {
        let gbit_s = 8.0 * bytes as f64 / ns;
        json!({ "bytes": bytes, "one_way_ns": rounded(ns, 1), "gbit_s": rounded(gbit_s, 2) })
    };
    Ok(sizes.iter().zip(one_way_ns(cluster, &sizes)?).map(row).collect())
}

pub fn one_way_ns(cluster: &mut Cluster, sizes: &[u64]) -> Result<Vec<f64>, Failure> {
    let (points, _) = measure(cluster, "pingpong", sizes.iter().map(u64::to_string))?;
    Ok(points.into_iter().map(|[ns]| ns).collect())
}
