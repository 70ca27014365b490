//! Every setting, declared once.

use super::value::Range::{self, Choice, Flag, Integer, Real};
use matchwire_spec::{Preset, SWITCH_PORTS, Topology};

pub struct Setting {
    pub key: &'static str,
    /// As the user would write it.
    pub default: String,
    pub range: Range,
    pub unit: &'static str,
    pub meaning: &'static str,
}

/// Settings of features that matchwire lacks: key, the only value it takes, and what is lacking.
pub const FIXED: [(&str, f64, &str); 1] =
    [("network.aggregating_share", 1.0, "switches that cannot aggregate")];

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
            "Usable size of each queue, up to what the preset builds.",
        ),
        choice("nic.matching", &["hash"], "How messages meet receives."),
        setting(
            "mpi.eager_limit",
            &16384,
            Integer(0, 1 << 20),
            "bytes",
            "A message above it is long, and goes by rendezvous.",
        ),
        choice(
            "mpi.collectives",
            &["network", "host"],
            "Whether collectives use the switch, or point-to-point messages only.",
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
            &["none", "measured"],
            "Whether the program's own CPU time counts. If it does, runs differ.",
        ),
        cost("host.call_ns", 40, "Time that an MPI call spends in the library's own code."),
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
