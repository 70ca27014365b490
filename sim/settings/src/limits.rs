//! What bounds the rate of a stream from one node's memory to another's.

use crate::settings::Settings;
use matchwire_spec::{Link, READ_BURST_BYTES};

/// A part that every byte passes, and the most that it carries each way, headers included.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub part: String,
    pub gbit_s: f64,
}

impl Settings {
    /// The one that binds is first.
    pub fn limits(&self) -> Vec<Limit> {
        let Self { preset, nic, host, network, .. } = self;
        let gbit_s = |mbit_s: u64| mbit_s as f64 / 1e3;
        let data_path = gbit_s(8 * preset.beat_bytes() as u64 * u64::from(nic.clock_mhz));
        let link = match network.link {
            Link::Parallel => data_path,
            Link::Serial { mbit_s } => gbit_s(mbit_s as u64),
        };
        let pcie = host.pcie_rate();
        // A read keeps its room from its request until its data has left the card.
        let in_flight = preset.reply_tags().min(preset.reads_in_flight()) * READ_BURST_BYTES;
        let beats = (READ_BURST_BYTES / preset.beat_bytes()) as u64;
        let held = host.dma_read() + pcie.time(READ_BURST_BYTES) + nic.cycle() * beats;
        let limits = [
            ("the card's data path".into(), data_path),
            ("the link".into(), link),
            (format!("PCIe Gen{} x{}", host.pcie_generation, host.pcie_lanes), gbit_s(pcie.mbit_s)),
            ("DMA reads in flight".into(), (8 * in_flight) as f64 / held.nanoseconds()),
        ];
        let mut limits = Vec::from(limits.map(|(part, gbit_s)| Limit { part, gbit_s }));
        limits.sort_by(|one, other| one.gbit_s.total_cmp(&other.gbit_s));
        limits
    }
}
