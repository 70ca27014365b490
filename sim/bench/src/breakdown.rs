//! Where the time of a ping-pong's messages goes.

use crate::measure::{follow, rounded};
use crate::sharing::fill_nodes;
use matchwire_engine::{Journey, Part};
use matchwire_job::Cluster;
use matchwire_settings::{Backend, SendPath};
use matchwire_system::Failure;
use serde_json::{Value, json};

type Rows = Result<Vec<Value>, Failure>;

const SIZES: [u32; 6] = [8, 64, 256, 1024, 4096, 16_384];
/// The messages of `pingpong`'s first round trip, which it does not time.
const UNTIMED: usize = 2;

/// Bytes, and the median nanoseconds of a DMA read by a card's own engine on PCIe 3.0 x8, as
/// Neugebauer et al. published them in `pcie-bench/data`.
const PCIE_BENCH: [(u32, f64); 5] =
    [(8, 586.0), (64, 600.0), (256, 666.0), (1024, 906.0), (2048, 1173.0)];

pub fn breakdown(cluster: &mut Cluster) -> Rows {
    let eager_limit = cluster.settings.mpi.eager_limit;
    let sizes = Vec::from_iter(SIZES.into_iter().filter(|&bytes| bytes <= eager_limit));
    let row = |(bytes, (one_way_ns, journeys)): (&u32, (f64, Vec<Journey>))| {
        let mut sums = [0.0; Part::ALL.len()];
        for (part, span) in journeys.iter().flat_map(Journey::parts) {
            sums[part as usize] += (span.end - span.start).nanoseconds();
        }
        let mean = |sum: f64| rounded(sum / journeys.len() as f64, 1).into();
        let mut row = json!({ "bytes": bytes });
        for (part, sum) in Part::ALL.into_iter().zip(sums) {
            row[format!("{}_ns", part.name().to_lowercase())] = mean(sum);
        }
        row["sum_ns"] = mean(sums.iter().sum());
        row["one_way_ns"] = rounded(one_way_ns, 1).into();
        row
    };
    Ok(sizes.iter().zip(ping_pong(cluster, &sizes)?).map(row).collect())
}

pub fn dma_reads(cluster: &mut Cluster) -> Rows {
    if cluster.backend != Backend::Rtl {
        return Err(Failure::usage(
            "this benchmark times single bursts, so it needs --backend rtl",
        ));
    }
    let host = &mut cluster.settings.host;
    (host.send_path, host.pcie_generation, host.pcie_lanes) = (SendPath::Dma, 3, 8);
    let row = |((bytes, published), (_, journeys)): ((u32, f64), (f64, Vec<Journey>))| {
        let mut times = Vec::from_iter(journeys.iter().filter_map(Journey::dma_read));
        times.sort();
        let median = times.get(times.len() / 2)?.nanoseconds();
        Some(json!({
            "bytes": bytes,
            "simulated_ns": rounded(median, 1),
            "published_ns": published,
            "error_percent": rounded(100.0 * (median / published - 1.0), 2),
        }))
    };
    let points = ping_pong(cluster, &PCIE_BENCH.map(|(bytes, _)| bytes))?;
    Ok(PCIE_BENCH.into_iter().zip(points).filter_map(row).collect())
}

/// For each size, the program's own time for one way, and the messages that it timed.
fn ping_pong(cluster: &mut Cluster, sizes: &[u32]) -> Result<Vec<(f64, Vec<Journey>)>, Failure> {
    fill_nodes(cluster, 1);
    let (points, outcome) = follow(cluster, 2, "pingpong", sizes.iter().map(u32::to_string))?;
    let point = |(&bytes, [ns]): (&u32, [f64; 1])| {
        let journeys = outcome.journeys.iter().filter(|one| one.message.length == bytes);
        (ns, journeys.skip(UNTIMED).cloned().collect())
    };
    Ok(sizes.iter().zip(points).map(point).collect())
}
