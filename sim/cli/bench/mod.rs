//! `matchwire bench`: programs of ours, run at many points and laid out as a table.

mod alltoall;
mod barrier;
mod collectives;
mod endpoints;
mod matching;
mod offload;
mod pingpong;
mod simulator;
mod table;

pub use endpoints::{RankProgram, play};

use crate::arguments::BenchArguments;
use crate::cluster::{Cluster, Task};
use clap::ValueEnum;
use matchwire_engine::{Application, Outcome};
use matchwire_shell::Failure;
use matchwire_shell::output;
use serde_json::json;
use std::io::{Read, Seek};
use std::path::Path;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, ValueEnum)]
pub enum Benchmark {
    /// Ping-pong time by size, for the automatic send path and each forced one
    Latency,
    /// Ping-pong bandwidth by size, up to 4 MiB
    Bandwidth,
    /// 8-byte ping-pong behind up to 4,000 posted or unexpected entries
    Matching,
    /// 8-byte latency by the depth of either queue and the place of the match, beside the baselines
    QueueDepth,
    /// Bandwidth of messages that come before their receives, beside the baselines
    UnexpectedBandwidth,
    /// 8-byte messages per second from one rank, beside the baselines
    MessageRate,
    /// How much of a transfer computation hides, beside the baselines
    Overlap,
    /// Collectives by rank count and size: in the switches, on the cards and on the hosts
    Collectives,
    /// A barrier on up to 1,024 ranks, in the switches and on the hosts, and projected to 7,861
    Barrier,
    /// Bandwidth of an all-to-all, on one switch and on a tree of 64 ranks
    Alltoall,
    /// Latency and streaming bandwidth of each interface on user endpoints, and of MPI
    Interfaces,
    /// A remote write's time by size, for the automatic send path and each forced one
    SendPaths,
    /// Polling against interrupts, by the grain of the receiver's work
    Notification,
    /// The simulator's own speed and memory on both backends, each beside its baseline
    Simulator,
}

pub fn bench(
    BenchArguments { name, json, cluster: options }: BenchArguments,
) -> Result<(), Failure> {
    let Some(benchmark) = name else { return output::print(&list()) };
    let mut cluster = Cluster::exact(&options)?;
    let rows = match benchmark {
        Benchmark::Simulator => simulator::simulator(&options, &cluster)?,
        Benchmark::Barrier => barrier::barrier(&mut cluster)?,
        Benchmark::Latency => pingpong::latency(&mut cluster)?,
        Benchmark::Bandwidth => pingpong::bandwidth(&mut cluster)?,
        Benchmark::Matching => matching::matching(&mut cluster)?,
        Benchmark::QueueDepth => offload::queue_depth(&mut cluster)?,
        Benchmark::UnexpectedBandwidth => offload::unexpected_bandwidth(&mut cluster)?,
        Benchmark::MessageRate => offload::message_rate(&mut cluster)?,
        Benchmark::Overlap => offload::overlap(&mut cluster)?,
        Benchmark::Collectives => collectives::collectives(&mut cluster)?,
        Benchmark::Alltoall => alltoall::alltoall(&mut cluster)?,
        Benchmark::Interfaces => endpoints::interfaces(&mut cluster)?,
        Benchmark::SendPaths => endpoints::send_paths(&mut cluster)?,
        Benchmark::Notification => endpoints::notification(&mut cluster)?,
    };
    let (name, about) = describe(&benchmark);
    let (backend, preset) = (describe(&cluster.backend).0, cluster.settings.preset.name());
    output::print(&if json {
        let document = json!({
            "format": FORMAT,
            "benchmark": name,
            "backend": backend,
            "preset": preset,
            "matching": cluster.settings.matching_label(),
            "config": cluster.settings.values,
            "rows": rows,
        });
        format!("{document:#}\n")
    } else {
        let table = table::lay_out(&rows);
        let label = format!(", matching by {}", cluster.settings.matching_label());
        let label = if cluster.settings.baseline().is_some() { &label } else { "" };
        let kind = match benchmark {
            Benchmark::Simulator => "Times are wall-clock, of one run each on this machine:".into(),
            Benchmark::Barrier => {
                format!("Figures are simulated, or projected from those: {backend} backend,")
            }
            _ => format!("All figures are simulated: {backend} backend,"),
        };
        format!("{about}.\n{kind} {preset} preset{label}.\n\n{table}")
    })
}

fn list() -> String {
    let lines = Benchmark::value_variants().iter().map(describe);
    let lines: String = lines.map(|(name, about)| format!("  {name:<22}{about}\n")).collect();
    format!("Run one with `matchwire bench NAME [--json]`:\n{lines}")
}

/// The name and the help of a value on the command line.
fn describe(value: &impl ValueEnum) -> (String, String) {
    let value = value.to_possible_value().unwrap_or_default();
    (value.get_name().into(), value.get_help().map(ToString::to_string).unwrap_or_default())
}

/// Runs a carried program, or one with a full path, on two ranks. It prints a line of `N` numbers for each point.
fn measure<const N: usize>(
    cluster: &mut Cluster,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    measure_on(cluster, 2, program, arguments)
}

fn measure_on<const N: usize>(
    cluster: &mut Cluster,
    ranks: usize,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    let lost = |error| Failure::internal(format!("cannot capture a benchmark's output: {error}"));
    let mut capture = tempfile::tempfile_in(cluster.carried.folder()).map_err(lost)?;
    let application = Application {
        ranks,
        program: cluster.carried.folder().join(&program),
        arguments: arguments.into_iter().map(Into::into).collect(),
        ..Application::default()
    };
    let outcome = cluster.run(Task {
        applications: vec![application],
        stdout: Some(capture.try_clone().map_err(lost)?),
        log_matches: true,
        ..Task::default()
    })?;
    let mut text = String::new();
    capture.rewind().and_then(|()| capture.read_to_string(&mut text)).map_err(lost)?;
    let parse = |line: &str| {
        let numbers: Option<Vec<f64>> = line.split(' ').map(|word| word.parse().ok()).collect();
        let point = numbers.and_then(|numbers| numbers.try_into().ok());
        point.ok_or_else(|| Failure::internal(format!("a benchmark printed `{line}`")))
    };
    Ok((text.lines().map(parse).collect::<Result<_, _>>()?, outcome))
}

fn rounded(figure: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (figure * scale).round() / scale
}
