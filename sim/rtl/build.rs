//! Verilates the tops in each preset.

use matchwire_hw::export::waiver_file;
use matchwire_hw::presets::{nic_verilog, switch_verilog};
use matchwire_spec::Preset;
use matchwire_verilate::Design;

/// Levels of modules that a waveform shows.
const TRACE_DEPTH: usize = 2;

fn nic(preset: Preset) -> Design {
    Design::new(&format!("nic_{}", preset.name()), nic_verilog(preset)).traced(TRACE_DEPTH)
}

fn switch(preset: Preset) -> Design {
    Design::new(&format!("switch_{}", preset.name()), switch_verilog(preset))
        .sharing("matchwire_switch_alu")
        .sharing("matchwire_switch_port")
        .sharing("matchwire_switch_frame_check")
        .traced(TRACE_DEPTH)
}

fn main() {
    matchwire_verilate::keep("waivers.vlt", &waiver_file());
    matchwire_verilate::build(
        Preset::ALL.into_iter().flat_map(|preset| [nic(preset), switch(preset)]),
    );
}
