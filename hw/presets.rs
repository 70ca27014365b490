//! The tops, at the sizes of each [`Preset`].

use crate::export;
use crate::nic::Nic;
use matchwire_spec::Preset;

macro_rules! nic {
    ($preset:expr, sequence_bits: $sequence_bits:literal, nodes: $nodes:literal) => {
        Nic<
            { 8 * $preset.beat_bytes() },
            { $preset.beat_bytes() },
            { $preset.beat_bytes() / 8 },
            { log2(matchwire_spec::WINDOW_BYTES / $preset.beat_bytes()) },
            { log2($preset.reads_in_flight()) },
            { $preset.match_entries() },
            { log2($preset.match_entries()) },
            { log2($preset.match_entries()) + 1 },
            $sequence_bits,
            { log2($nodes) },
        >
    };
}

pub type DatacenterNic = nic!(Preset::Datacenter, sequence_bits: 48, nodes: 1024);
pub type Ecp5Nic = nic!(Preset::Ecp5, sequence_bits: 36, nodes: 256);

/// The Verilog of `matchwire_nic`.
pub fn nic_verilog(preset: Preset) -> String {
    match preset {
        Preset::Datacenter => export::verilog("matchwire_nic", DatacenterNic::default),
        Preset::Ecp5 => export::verilog("matchwire_nic", Ecp5Nic::default),
    }
}

const fn log2(count: usize) -> usize {
    count.ilog2() as usize
}
