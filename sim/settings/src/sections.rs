//! Every setting but the seed, declared once.
//!
//! The sections are plain data with C's layout, so that a rank gets them as they are.

use crate::choices::{Alltoall, Collectives, Compute, Matching, Routing, SendPath, TopologyKind};
#[cfg(feature = "text")]
use crate::network::MOST_WINDOW_BYTES;
use crate::network::{DownLinks, NodePlacement};
#[cfg(feature = "text")]
use crate::text::domain::{
    COST, Field, Flag, Lanes, LinkRate, OneOf, RanksPerCard, Real, Switchable, Threads, Whole,
    one_of,
};
#[cfg(feature = "text")]
use crate::text::network::{LinkNames, Places};
use matchwire_fabric::{PcieRate, Time};
use matchwire_spec::{Engine, Link, MAX_SEQUENCE_NUMBERS, Preset, RADICES};
use std::num::NonZeroUsize;

section! {
    pub struct Nic(preset) {
        /// Entries of each queue on the card, up to what the preset builds. The rest are spilled.
        "nic.match_entries" => match_entries: u32 = preset.match_entries() as u32,
            in Whole(1..=preset.match_entries() as i64), "entries";
        /// Range of the counter that orders receives on the card. Narrow it to test wrapping.
        "nic.sequence_numbers" => sequence_numbers: u32 = MAX_SEQUENCE_NUMBERS,
            in Whole(1..=MAX_SEQUENCE_NUMBERS.into()), "numbers";
        /// How messages meet receives. Only hash is hardware; the others are cost models.
        "nic.matching" => matching: Matching = Matching::Hash, in one_of(Matching::all());
        /// The clock of the cards and the switches.
        "nic.clock_mhz" => clock_mhz: u32 = preset.clock_mhz() as u32, in Whole(10..=2000), "MHz";
    }
}

section! {
    pub struct Mpi(preset) {
        /// A message above it is long, and goes by rendezvous.
        "mpi.eager_limit" => eager_limit: u32 = 16_384, in Whole(0..=1 << 20), "bytes";
        /// Whether the sender copies an eager payload before DMA, as into registered memory.
        "mpi.eager_copy" => eager_copy: bool = false, in Flag;
        /// The most memory that a rank uses for unexpected payloads, whatever the ranks.
        "mpi.unexpected_bytes" => unexpected_bytes: u64 = 64 << 20, in Whole(0..=1 << 36), "bytes";
        /// Whether collectives use the switches and cards, or point-to-point messages only.
        "mpi.collectives" => collectives: Collectives = collectives_of(preset)[0],
            in one_of(collectives_of(preset)).because(collectives_limit(preset));
        /// With post-all, an all-to-all posts every receive at once.
        "mpi.alltoall" => alltoall: Alltoall = Alltoall::Auto, in one_of(Alltoall::ALL);
    }
}

section! {
    pub struct Host(_preset) {
        /// Consecutive ranks that share a node and its card. -ppn sets it too.
        "host.ranks_per_node" => ranks_per_node: u16 = 1, in RanksPerCard(_preset), "ranks";
        /// How an eager payload reaches the card; auto takes the quickest for its size.
        "host.send_path" => send_path: SendPath = SendPath::Auto, in one_of(SendPath::ALL);
        /// Whether the program's CPU time counts. With none, as in bench and demo, runs repeat
        /// exactly.
        "host.compute" => compute: Compute = Compute::Measured, in one_of(Compute::ALL);
        /// Multiplies measured CPU time: 0.5 is a processor twice as quick as this one.
        "host.compute_scale" => compute_scale: f64 = 1.0, in Real(0.0..=1e6), "times";
        /// Time that an MPI call spends in the library's own code.
        "host.call_ns" => call: Time = Time::from_ns(40), in COST, "ns";
        /// The same for a call on a user endpoint (assumed).
        "host.endpoint_call_ns" => endpoint_call: Time = Time::from_ns(10), in COST, "ns";
        /// Processor time to take an interrupt and reach its handler (assumed).
        "host.interrupt_ns" => interrupt: Time = Time::from_ns(2000), in COST, "ns";
        /// Processor time for one uncached store.
        "host.store_ns" => store: Time = Time::from_ns(140), in COST, "ns";
        /// Processor time to write-combine 64 bytes and fence.
        "host.line_ns" => line: Time = Time::from_ns(40), in COST, "ns";
        /// PCIe's latency in each direction.
        "host.pcie_ns" => pcie: Time = Time::from_ns(250), in COST, "ns";
        /// With host.pcie_lanes, it sets PCIe's rate.
        "host.pcie_generation" => pcie_generation: u8 = 3,
            in Whole(1..=PcieRate::LAST_GENERATION.into());
        /// The width of the card's PCIe link.
        "host.pcie_lanes" => pcie_lanes: u8 = 16, in Lanes, "lanes";
        /// Memory's latency for a DMA read.
        "host.memory_ns" => memory: Time = Time::from_ns(80), in COST, "ns";
        /// Time for a cache line to move between two cores of a node (assumed).
        "host.cache_line_ns" => cache_line: Time = Time::from_ns(100), in COST, "ns";
        /// Processor time to take a neighbour's message from shared memory, besides its copy.
        "host.neighbour_ns" => neighbour: Time = Time::ZERO, in COST, "ns";
        /// How much slower a copy is if it reads what a neighbour's core has written.
        "host.neighbour_slowdown" => neighbour_slowdown: f64 = 1.0, in Real(0.001..=1000.0), "times";
        /// Size of the cache of DMA address translations (assumed).
        "host.translation_entries" => translation_entries: u32 = 512,
            in Whole(1..=1 << 20), "pages";
        /// Added to a DMA that misses that cache (assumed).
        "host.translation_miss_ns" => translation_miss: Time = Time::from_ns(200), in COST, "ns";
        /// Processor time to register a long message's buffer, at each end. Our card needs none.
        "host.registration_ns" => registration: Time = Time::ZERO, in COST, "ns";
        /// Processor time for one access to a hash table (assumed).
        "host.lookup_ns" => lookup: Time = Time::from_ns(25), in COST, "ns";
        /// Rate at which the processor packs data or copies an unexpected payload (assumed).
        "host.copy_gbyte_s" => copy_gbyte_s: f64 = 10.0, in Real(0.001..=1e6), "GB/s";
        /// Rate at which it combines one vector into another (assumed to be that of a copy).
        "host.reduce_gbyte_s" => reduce_gbyte_s: f64 = 10.0, in Real(0.001..=1e6), "GB/s";
    }
}

section! {
    /// What the baselines' searches cost.
    pub struct CostModels(_preset) {
        /// Cost models: the host's time to start on a list (assumed).
        "baseline.search_ns" => search: Time = Time::from_ns(10), in COST, "ns";
        /// Cost models: the host's time per entry of a list (assumed).
        "baseline.entry_ns" => entry: Time = Time::from_ns(5), in COST, "ns";
        /// Cost models: the size of host-hash's tables (as in UCX).
        "baseline.buckets" => buckets: u32 = 1021, in Whole(1..=1 << 30), "buckets";
        /// Cost models: how much slower a card's processor is (Brightwell and Underwood).
        "baseline.nic_slowdown" => nic_slowdown: f64 = 10.0, in Real(0.001..=1000.0), "times";
        /// Cost models: the oldest entries, which alpu compares at once (assumed).
        "baseline.alpu_entries" => alpu_entries: u32 = 256, in Whole(1..=1 << 30), "entries";
        /// Cost models: the time of that comparison (assumed).
        "baseline.alpu_ns" => alpu: Time = Time::from_ns(30), in COST, "ns";
    }
}

section! {
    pub struct Network(_preset) {
        /// Every link's rate each way. A parallel link takes a beat in every cycle.
        "network.link_gbit_s" => link: Link = _preset.link(), in LinkRate, "Gb/s";
        /// Latency of a cable and its serialisers.
        "network.wire_ns" => wire: Time = Time::from_ns(50), in COST, "ns";
        /// How the switches are cabled. The smallest that holds the nodes is built.
        "network.topology" => topology: TopologyKind = TopologyKind::FatTree,
            in adaptive_choices(_preset, TopologyKind::ALL, TopologyKind::FatTree);
        /// How many of each switch's ports may be used, up to the preset's radix.
        "network.radix" => radix: u16 = _preset.radix() as u16,
            in Whole(*RADICES.start() as i64..=_preset.radix() as i64), "ports";
        /// Nodes on a switch for each of its uplinks or global links; 1 gives a full network.
        "network.oversubscription" => oversubscription: u16 = 1,
            in Whole(1..=_preset.radix() as i64 - 1);
        /// Whether long messages spread over all good paths by their load, or each takes one.
        "network.routing" => routing: Routing =
            if _preset.has_adaptive_routing() { Routing::Adaptive } else { Routing::Static },
            in adaptive_choices(_preset, Routing::ALL, Routing::Static);
        /// Whether a receiver limits how much of its long messages is in flight.
        "network.congestion_control" => congestion_control: bool = _preset.has_adaptive_routing(),
            in Switchable(adaptive_choices(_preset, &[true, false], false));
        /// That limit. With 0 it follows from the link's rate and the longest round trip.
        "network.window_bytes" => window_bytes: u32 = 0, in Whole(0..=MOST_WINDOW_BYTES.into()), "bytes";
        /// Where in the network each node is plugged in.
        "network.placement" => placement: NodePlacement = NodePlacement::Packed, in Places;
        /// Links between switches that are down, and that routes avoid.
        "network.down_links" => down_links: DownLinks = DownLinks::default(), in LinkNames;
        /// Share of the switches that can aggregate. A card stands in for each of the others.
        "network.aggregating_share" => aggregating_share: f64 = 1.0, in Real(0.0..=1.0);
        /// Chance that a link loses a beat of a packet, or an acknowledgement.
        "network.drop_rate" => drop_rate: f64 = 0.0, in Real(0.0..=1.0);
        /// Chance that a link flips a bit of one that it does not lose.
        "network.corrupt_rate" => corrupt_rate: f64 = 0.0, in Real(0.0..=1.0);
    }
}

section! {
    /// What holds the files of MPI-IO. Each rank has a path of its own to it.
    pub struct Storage(_preset) {
        /// Time for storage to answer one request (assumed).
        "storage.latency_us" => latency_us: f64 = 100.0, in Real(0.0..=1e6), "us";
        /// Rate at which one rank reads or writes a file (assumed).
        "storage.gbyte_s" => gbyte_s: f64 = 2.0, in Real(0.001..=1e6), "GB/s";
    }
}

section! {
    /// These change no result.
    pub struct Simulator(_preset) {
        /// False evaluates every cycle. Changes wall time only.
        "sim.skip_idle" => skip_idle: bool = true, in Flag;
        /// For evaluating hardware; the cores by default. Changes wall time only.
        "sim.threads" => threads: Option<NonZeroUsize> = None, in Threads, "threads";
    }
}

/// The default is the first.
fn collectives_of(preset: Preset) -> &'static [Collectives] {
    if preset.has(Engine::Collectives) { Collectives::ALL } else { &[Collectives::Host] }
}

#[cfg(feature = "text")]
fn collectives_limit(preset: Preset) -> Option<&'static str> {
    (!preset.has(Engine::Collectives)).then_some("the preset has no collectives engine")
}

/// A preset without adaptive routing has only the `plain` one.
#[cfg(feature = "text")]
fn adaptive_choices<T: Copy>(preset: Preset, all: &[T], plain: T) -> OneOf<T> {
    match preset.has_adaptive_routing() {
        true => one_of(all),
        false => one_of([plain]).because(Some("the preset has adaptive_routing = false")),
    }
}

impl Nic {
    pub fn cycle(&self) -> Time {
        Time::period(self.clock_mhz.into())
    }
}

impl Host {
    /// The least time from a store to anything that the card does to memory because of it.
    pub fn round_trip(&self) -> Time {
        self.pcie * 2
    }

    pub fn pcie_rate(&self) -> PcieRate {
        PcieRate::new(self.pcie_generation, self.pcie_lanes)
    }

    /// From the card's read request to the first data.
    pub fn dma_read(&self) -> Time {
        self.round_trip() + self.memory
    }

    /// From a rank's write to when a neighbour can see it. It is not zero, so that time moves.
    pub fn between_cores(&self) -> Time {
        self.cache_line.max(Time::from_ns(1))
    }

    pub fn copy_time(&self, bytes: usize) -> Time {
        time_at(self.copy_gbyte_s, bytes)
    }

    /// The rate of a copy from a neighbour.
    pub fn fetch_gbyte_s(&self) -> f64 {
        self.copy_gbyte_s / self.neighbour_slowdown
    }

    pub fn fetch_time(&self, bytes: usize) -> Time {
        time_at(self.fetch_gbyte_s(), bytes)
    }

    pub fn reduce_time(&self, bytes: usize) -> Time {
        time_at(self.reduce_gbyte_s, bytes)
    }

    /// Simulated time for each unit of the program's CPU time. Zero if computing is free.
    pub fn time_per_cpu_time(&self) -> f64 {
        match self.compute {
            Compute::Measured => self.compute_scale,
            Compute::None => 0.0,
        }
    }
}

fn time_at(gbyte_s: f64, bytes: usize) -> Time {
    Time((bytes as f64 * (1e3 / gbyte_s)) as u64)
}

impl Simulator {
    /// Those that were asked for, or else one for each core.
    pub fn thread_count(&self) -> usize {
        crate::cores::threads_or_cores(self.threads)
    }
}
