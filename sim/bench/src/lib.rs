//! `matchwire bench`: programs of ours, run at many points and laid out as a table.

mod alltoall;
mod barrier;
mod breakdown;
mod calibration;
mod collectives;
mod congestion;
mod endpoints;
mod handlers;
mod matching;
mod measure;
mod offload;
mod pingpong;
mod rates;
mod sharing;
mod simulator;
mod table;
mod traffic;

pub use endpoints::{RankProgram, play};
pub use traffic::TrafficOptions;

use clap::ValueEnum;
use matchwire_job::{Cluster, ClusterOptions};
use matchwire_settings::Matching;
use matchwire_spec::Engine;
use matchwire_system::{Failure, output};
use measure::describe;
use serde_json::json;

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
    /// Receives and probes of messages that have come already, beside the baselines
    LateReceives,
    /// 8-byte messages per second from 15 nodes to one rank, beside the baselines
    Incast,
    /// 8-byte messages per second of up to 16 pairs through one card, beside the baselines
    PairRate,
    /// Bandwidth by size with 64 messages in flight
    Streams,
    /// How much of a transfer computation hides, beside the baselines
    Overlap,
    /// 8-byte latency between nodes of 1 and of up to 32 ranks, and within one, beside the baselines
    NodeLatency,
    /// Bandwidth of up to 16 pairs that stream through one card, and each pair's share
    Pairs,
    /// What a flooded rank that sleeps outside MPI costs the others
    Bystanders,
    /// Collectives by rank count and size: in the switches, on the cards and on the hosts
    Collectives,
    /// A barrier on up to 1,024 ranks, in the switches and on the hosts, and projected to 7,861
    Barrier,
    /// Bandwidth of an all-to-all, on one switch and on a tree of 64 ranks
    Alltoall,
    /// Flows that share links: permutations, a pair beside an incast, a shift and all-to-alls
    Congestion,
    /// Latency against offered load, for uniform, permutation, shift or incast traffic
    Traffic,
    /// Latency and streaming bandwidth of each interface on user endpoints, and of MPI
    Interfaces,
    /// A remote write's time by size, for the automatic send path and each forced one
    SendPaths,
    /// Polling against interrupts, by the grain of the receiver's work
    Notification,
    /// Five workloads, each done by handlers on the card and by the host; give --preset dpu
    Handlers,
    /// A message's time by part: call, store, PCIe, card, wire, switch, match and completion
    Breakdown,
    /// The time of a DMA read on PCIe 3.0 x8, beside figures published by pcie-bench
    DmaReads,
    /// The OSU benchmarks' patterns beside figures published for CSD3; give --machine csd3
    Calibration,
    /// The simulator's own speed and memory on both backends, each beside its baseline
    Simulator,
}

impl Benchmark {
    /// The engine that it measures, if that is not the one for messages.
    fn engine(self) -> Option<Engine> {
        match self {
            Self::Collectives | Self::Barrier => Some(Engine::Collectives),
            Self::Interfaces | Self::SendPaths | Self::Notification => Some(Engine::Endpoints),
            Self::Handlers => Some(Engine::Handlers),
            _ => None,
        }
    }
}

/// Runs it, and prints its table or its JSON.
pub fn run(
    benchmark: Benchmark,
    options: &ClusterOptions,
    traffic: &TrafficOptions,
    json: bool,
) -> Result<(), Failure> {
    let is_traffic = matches!(benchmark, Benchmark::Traffic);
    if !is_traffic && *traffic != TrafficOptions::default() {
        return Err(Failure::usage(
            "only `bench traffic` takes --pattern, -n, --bytes, --loads, --messages and --distance; \
             leave them out, since this benchmark chooses its own",
        ));
    }
    let mut cluster = Cluster::exact(options)?;
    if let Some(engine) = benchmark.engine().filter(|&one| !cluster.settings.preset.has(one)) {
        return Err(Failure::usage(format!(
            "this benchmark needs a preset with \"{}\" among its engines",
            engine.name()
        )));
    }
    let per_node = cluster.settings.host.ranks_per_node;
    let rows = match benchmark {
        Benchmark::Simulator => simulator::simulator(options, &cluster)?,
        Benchmark::Barrier => barrier::barrier(&mut cluster)?,
        Benchmark::Breakdown => breakdown::breakdown(&mut cluster)?,
        Benchmark::DmaReads => breakdown::dma_reads(&mut cluster)?,
        Benchmark::Calibration => calibration::calibration(&mut cluster)?,
        Benchmark::Latency => pingpong::latency(&mut cluster)?,
        Benchmark::Bandwidth => pingpong::bandwidth(&mut cluster)?,
        Benchmark::Matching => matching::matching(&mut cluster)?,
        Benchmark::QueueDepth => offload::queue_depth(&mut cluster)?,
        Benchmark::UnexpectedBandwidth => offload::unexpected_bandwidth(&mut cluster)?,
        Benchmark::MessageRate => offload::message_rate(&mut cluster)?,
        Benchmark::LateReceives => offload::late_receives(&mut cluster)?,
        Benchmark::Incast => rates::incast(&mut cluster)?,
        Benchmark::PairRate => rates::pair_rate(&mut cluster)?,
        Benchmark::Streams => rates::streams(&mut cluster)?,
        Benchmark::Overlap => offload::overlap(&mut cluster)?,
        Benchmark::NodeLatency => sharing::node_latency(&mut cluster)?,
        Benchmark::Pairs => sharing::pairs(&mut cluster)?,
        Benchmark::Bystanders => sharing::bystanders(&mut cluster)?,
        Benchmark::Collectives => collectives::collectives(&mut cluster)?,
        Benchmark::Alltoall => alltoall::alltoall(&mut cluster)?,
        Benchmark::Congestion => congestion::congestion(&mut cluster)?,
        Benchmark::Traffic => traffic::traffic(&mut cluster, traffic)?,
        Benchmark::Interfaces => endpoints::interfaces(&mut cluster)?,
        Benchmark::SendPaths => endpoints::send_paths(&mut cluster)?,
        Benchmark::Notification => endpoints::notification(&mut cluster)?,
        Benchmark::Handlers => handlers::handlers(options, &mut cluster)?,
    };
    // Those that vary it say so in their rows.
    cluster.settings.host.ranks_per_node = per_node;
    let (name, about) = describe(&benchmark);
    let (backend, preset) = (cluster.backend, cluster.settings.preset.name());
    output::print(&if json {
        let document = json!({
            "format": FORMAT,
            "benchmark": name,
            "backend": backend,
            "preset": preset,
            "hardware": matchwire_report::hardware_of(cluster.settings.preset),
            "matching": cluster.settings.nic.matching.label(),
            "config": cluster.settings.to_config(),
            "rows": rows,
        });
        format!("{document:#}\n")
    } else {
        let mut table = table::lay_out(&rows);
        table.extend(is_traffic.then(|| format!("\n{}", traffic::saturation(&rows))));
        let label = format!(", matching by {}", cluster.settings.nic.matching.label());
        let label = if cluster.settings.nic.matching != Matching::Hash { &label } else { "" };
        let kind = match benchmark {
            Benchmark::Simulator => "Times are wall-clock, of one run each on this machine:".into(),
            Benchmark::Barrier => {
                format!("Figures are simulated, or projected from those: {backend} backend,")
            }
            Benchmark::Calibration | Benchmark::DmaReads => {
                format!("Theirs are published, and ours simulated: {backend} backend,")
            }
            _ => format!("All figures are simulated: {backend} backend,"),
        };
        format!("{about}.\n{kind} {preset} preset{label}.\n\n{table}")
    })
}

pub fn list() -> String {
    let lines = Benchmark::value_variants().iter().map(describe);
    let lines: String = lines.map(|(name, about)| format!("  {name:<22}{about}\n")).collect();
    format!("Run one with `matchwire bench NAME [--json]`:\n{lines}")
}
