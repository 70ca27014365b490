//! Every setting, declared once.

use super::value::Range::{self, Choice, Flag, Integer, Real};
use matchwire_spec::{MAX_SEQUENCE_NUMBERS, Preset, SWITCH_PORTS, Topology};

pub struct Setting {
    pub key: &'static str,
    /// As the user would write it.
    pub default: String,
    pub range: Range,
    pub unit: &'static str,
    pub meaning: &'static str,
}

const UP_TO_A_MILLISECOND: Range = Real(0.0, 1e6);

pub fn table(preset: Preset) -> Vec<Setting> {
    let entries = preset.match_entries() as i64;
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(1024);
    let setting = |key, default: &dyn ToString, range, unit, meaning| Setting {
        key,
        default: default.to_string(),
        range,
        unit,
        meaning,
    };
    let cost =
        |key, default: u32, meaning| setting(key, &default, UP_TO_A_MILLISECOND, "ns", meaning);
    let choice = |key, names: &'static [&'static str], meaning| {
        setting(key, &names[0], Choice(names), "", meaning)
    };
    vec![
        setting("seed", &1, Integer(0, i64::MAX), "", "Decides every random choice."),
        setting(
            "nic.match_entries",
            &entries,
            Integer(1, entries),
            "entries",
            "Entries of each queue on the card, up to what the preset builds. The rest are spilled.",
        ),
        setting(
            "nic.sequence_numbers",
            &MAX_SEQUENCE_NUMBERS,
            Integer(1, MAX_SEQUENCE_NUMBERS.into()),
            "numbers",
            "Range of the counter that orders receives on the card. Narrow it to test wrapping.",
        ),
        choice(
            "nic.matching",
            &["hash", "host-list", "host-hash", "nic-cpu-list", "alpu"],
            "How messages meet receives. Only hash is hardware; the others are cost models.",
        ),
        setting(
            "mpi.eager_limit",
            &16384,
            Integer(0, 1 << 20),
            "bytes",
            "A message above it is long, and goes by rendezvous.",
        ),
        setting(
            "mpi.unexpected_bytes",
            &(64 << 20),
            Integer(0, 1 << 36),
            "bytes",
            "The most memory that a rank uses for unexpected payloads, whatever the ranks.",
        ),
        choice(
            "mpi.collectives",
            &["network", "host"],
            "Whether collectives use the switches and cards, or point-to-point messages only.",
        ),
        choice(
            "mpi.alltoall",
            &["auto", "post-all"],
            "With post-all, an all-to-all posts every receive at once.",
        ),
        choice(
            "host.send_path",
            &["auto", "pio", "wc", "dma"],
            "How an eager payload reaches the card; auto takes the quickest for its size.",
        ),
        choice(
            "host.compute",
            &["measured", "none"],
            "Whether the program's CPU time counts. With none, as in bench and demo, runs repeat exactly.",
        ),
        setting(
            "host.compute_scale",
            &1,
            Real(0.0, 1e6),
            "times",
            "Multiplies measured CPU time: 0.5 is a processor twice as quick as this one.",
        ),
        cost("host.call_ns", 40, "Time that an MPI call spends in the library's own code."),
        cost("host.endpoint_call_ns", 10, "The same for a call on a user endpoint (assumed)."),
        cost(
            "host.interrupt_ns",
            2000,
            "Processor time to take an interrupt and reach its handler (assumed).",
        ),
        cost("host.store_ns", 140, "Processor time for one uncached store."),
        cost("host.line_ns", 40, "Processor time to write-combine 64 bytes and fence."),
        cost("host.pcie_ns", 250, "PCIe's latency in each direction."),
        cost("host.memory_ns", 80, "Memory's latency for a DMA read."),
        setting(
            "host.translation_entries",
            &512,
            Integer(1, 1 << 20),
            "pages",
            "Size of the cache of DMA address translations (assumed).",
        ),
        cost("host.translation_miss_ns", 200, "Added to a DMA that misses that cache (assumed)."),
        cost("host.lookup_ns", 25, "Processor time for one access to a hash table (assumed)."),
        setting(
            "host.copy_gbyte_s",
            &10,
            Real(0.001, 1e6),
            "GB/s",
            "Rate at which the processor packs data or copies an unexpected payload (assumed).",
        ),
        cost(
            "baseline.search_ns",
            10,
            "Cost models: the host's time to start on a list (assumed).",
        ),
        cost("baseline.entry_ns", 5, "Cost models: the host's time per entry of a list (assumed)."),
        setting(
            "baseline.buckets",
            &1021,
            Integer(1, 1 << 30),
            "buckets",
            "Cost models: the size of host-hash's tables (as in UCX).",
        ),
        setting(
            "baseline.nic_slowdown",
            &10,
            Real(0.001, 1000.0),
            "times",
            "Cost models: how much slower a card's processor is (Brightwell and Underwood).",
        ),
        setting(
            "baseline.alpu_entries",
            &256,
            Integer(1, 1 << 30),
            "entries",
            "Cost models: the oldest entries, which alpu compares at once (assumed).",
        ),
        cost("baseline.alpu_ns", 30, "Cost models: the time of that comparison (assumed)."),
        cost("network.wire_ns", 50, "Latency of a cable and its serialisers."),
        setting(
            "network.radix",
            &SWITCH_PORTS,
            Integer(*Topology::RADICES.start() as i64, SWITCH_PORTS as i64),
            "ports",
            "How many of each switch's ports are used.",
        ),
        setting(
            "network.oversubscription",
            &1,
            Integer(1, SWITCH_PORTS as i64 - 1),
            "",
            "Nodes on a leaf switch for each of its uplinks; 1 gives a full tree.",
        ),
        setting(
            "network.aggregating_share",
            &1,
            Real(0.0, 1.0),
            "",
            "Share of the switches that can aggregate. A card stands in for each of the others.",
        ),
        setting(
            "network.drop_rate",
            &0,
            Real(0.0, 1.0),
            "",
            "Chance that a link loses a beat of a packet, or an acknowledgement.",
        ),
        setting(
            "network.corrupt_rate",
            &0,
            Real(0.0, 1.0),
            "",
            "Chance that a link flips a bit of one that it does not lose.",
        ),
        setting(
            "sim.skip_idle",
            &true,
            Flag,
            "",
            "False evaluates every cycle. Changes wall time only.",
        ),
        setting(
            "sim.threads",
            &cores,
            Integer(1, 1024),
            "threads",
            "For evaluating hardware; the cores by default. Changes wall time only.",
        ),
    ]
}
