//! The benchmarks of user endpoints. Their ranks run this very program.

mod lines;
mod notification;
mod ranks;

pub use ranks::{RankProgram, play};

use crate::measure::{describe, measure, rounded};
use crate::pingpong;
use clap::ValueEnum;
use lines::Interface;
use matchwire_job::Cluster;
use matchwire_system::Failure;
use notification::Notification;
use ranks::stream_length;
use serde_json::{Value, json};

const SIZES: [usize; 4] = [8, 512, 2048, 65536];

fn in_ranks<const N: usize>(
    cluster: &mut Cluster,
    program: &str,
    choice: &impl ValueEnum,
    numbers: &[usize],
) -> Result<Vec<[f64; N]>, Failure> {
    let own = std::env::current_exe()
        .map_err(|error| Failure::internal(format!("cannot find this program: {error}")))?;
    let words = ["bench-rank".into(), program.into(), describe(choice).0];
    Ok(measure(cluster, own, words.into_iter().chain(numbers.iter().map(usize::to_string)))?.0)
}

pub fn interfaces(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let row = |interface: &str, bytes: usize, one_way_ns: f64, gap_ns: f64, copies: Option<f64>| {
        json!({
            "interface": interface,
            "bytes": bytes,
            "one_way_ns": rounded(one_way_ns, 1),
            "gbit_s": rounded(8.0 * bytes as f64 / gap_ns, 3),
            "copied_bytes": copies.map(|copied| copied as u64),
        })
    };
    let mut rows = Vec::new();
    for interface in Interface::value_variants() {
        let sizes: Vec<_> =
            SIZES.into_iter().filter(|&bytes| bytes <= interface.most_bytes()).collect();
        for (bytes, [one_way, gap, copied]) in
            sizes.iter().zip(in_ranks(cluster, "interface", interface, &sizes)?)
        {
            rows.push(row(&describe(interface).0, *bytes, one_way, gap, Some(copied)));
        }
    }
    let one_way = pingpong::one_way_ns(cluster, &SIZES.map(|bytes| bytes as u64))?;
    let points = SIZES.iter().flat_map(|&bytes| [bytes, stream_length(bytes)]);
    let (gaps, _) = measure(cluster, "stream", points.map(|number| number.to_string()))?;
    let mpi = SIZES.into_iter().zip(one_way).zip(gaps);
    rows.extend(mpi.map(|((bytes, one_way), [gap])| row("mpi", bytes, one_way, gap, None)));
    Ok(rows)
}

pub fn send_paths(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let sizes = [8, 16, 32, 64, 128, 256, 512, 768, 896, 1024, 1536, 2048, 4096];
    pingpong::by_send_path(cluster, &sizes.map(|bytes| bytes as u64), |cluster| {
        let points = in_ranks(cluster, "latency", &Interface::RemoteMemory, &sizes)?;
        Ok(points.into_iter().map(|[ns]| ns).collect())
    })
}

pub fn notification(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    const GRAINS_NS: [usize; 5] = [30, 100, 1000, 10_000, 100_000];
    let mut rows = Vec::new();
    for way in Notification::value_variants() {
        for (grain_ns, [delay, lost]) in
            GRAINS_NS.into_iter().zip(in_ranks(cluster, "notification", way, &GRAINS_NS)?)
        {
            rows.push(json!({
                "notification": describe(way).0,
                "grain_ns": grain_ns,
                "delay_ns": rounded(delay, 1),
                "overhead_percent": rounded(100.0 * lost, 1),
            }));
        }
    }
    Ok(rows)
}
