//! Verilates the tops in each preset.

use matchwire_export::waiver_file;
use matchwire_hw::presets::{nic_verilog, switch_verilog};
use matchwire_spec::Preset;
use matchwire_verilate::Design;

/// Levels of modules that a waveform shows.
const TRACE_DEPTH: usize = 2;

/// Each top as it is exported, and as it is rewritten to skip what is idle.
fn designs(preset: Preset) -> [Design; 4] {
    let (name, nic, switch) = (preset.name(), nic_verilog(preset), switch_verilog(preset));
    for (top, design) in [("nic", &nic), ("switch", &switch)] {
        let modules = design.modules.iter().map(|module| (&*module.name, &*module.text));
        matchwire_verilate::keep_modules(&format!("{top}_{name}.rs"), modules);
    }
    let (nic, switch) = (nic.text(), switch.text());
    let repeated = ["matchwire_switch_alu", "matchwire_switch_port", "matchwire_switch_intake"];
    [
        Design::skipping(&format!("quick_nic_{name}"), &nic, &[]),
        Design::skipping(&format!("quick_switch_{name}"), &switch, &repeated),
        Design::new(&format!("nic_{name}"), nic).traced(TRACE_DEPTH),
        Design::new(&format!("switch_{name}"), switch)
            .sharing("matchwire_switch_alu")
            .sharing("matchwire_switch_port")
            .sharing("matchwire_switch_frame_check")
            .traced(TRACE_DEPTH),
    ]
}

fn main() {
    matchwire_verilate::keep("waivers.vlt", &waiver_file());
    matchwire_verilate::build(Preset::ALL.into_iter().flat_map(designs));
}
