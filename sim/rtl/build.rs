//! Verilates the tops in each preset.

use matchwire_hw::switch::switch_verilog;
use matchwire_spec::Preset;
use matchwire_verilate::Design;

/// Levels of modules that a waveform shows.
const TRACE_DEPTH: usize = 2;

fn switch(preset: Preset) -> Design {
    Design::new(&format!("switch_{}", preset.name()), switch_verilog(preset))
        .sharing("matchwire_switch_alus")
        .traced(TRACE_DEPTH)
}

fn main() {
    matchwire_verilate::build(Preset::ALL.map(switch));
}
