//! Verilates the card and the switch of each preset, and writes the table of them.

mod monitors;

use matchwire_export::waiver_file;
use matchwire_presets::to_toml;
use matchwire_spec::Preset;
use matchwire_tops::{REPEATED_IN_SWITCH, Tops};
use matchwire_verilate::Design;

/// Levels of modules that a waveform shows.
const TRACE_DEPTH: usize = 2;

fn nic_name(preset: Preset) -> String {
    format!("nic_{}", preset.name().replace('-', "_"))
}

/// Presets that differ only in their cards share a switch.
fn switch_name(preset: Preset) -> String {
    let sizes = [preset.radix(), preset.lanes(), preset.trees(), preset.tree_credits()];
    let sizes = sizes.map(|size| size.to_string()).join("_");
    let small = if preset.has_small_elements() { "_small" } else { "" };
    format!("switch_{}_{sizes}{small}", 8 * preset.beat_bytes())
}

/// Keeps its modules for `matchwire verilog`, and gives its whole text.
fn kept(name: &str, design: &matchwire_export::Design) -> String {
    let modules = design.modules.iter().map(|module| (&*module.name, &*module.text));
    matchwire_verilate::keep_modules(&format!("{name}.rs"), modules);
    design.text()
}

/// As it is exported, and as it is rewritten to skip what is idle.
fn nic(tops: &Tops) -> [Design; 2] {
    let (name, card) = (nic_name(tops.preset), (tops.nic)());
    let verilog = kept(&name, &card);
    [
        Design::skipping(&format!("quick_{name}"), &verilog, &[]),
        Design::new(&name, verilog + &monitors::verilog(&card)).traced(TRACE_DEPTH),
    ]
}

fn switch(tops: &Tops) -> [Design; 2] {
    let (name, verilog) = (switch_name(tops.preset), (tops.switch)());
    let verilog = kept(&name, &verilog);
    let plain = Design::new(&name, verilog.clone()).sharing("matchwire_switch_frame_check");
    [
        Design::skipping(&format!("quick_{name}"), &verilog, &REPEATED_IN_SWITCH),
        REPEATED_IN_SWITCH.into_iter().fold(plain, Design::sharing).traced(TRACE_DEPTH),
    ]
}

/// A `Built` of `designs.rs`.
fn row(&Tops { preset, .. }: &Tops) -> String {
    let (nic, switch) = (nic_name(preset), switch_name(preset));
    let (card, hub) = (nic.to_uppercase(), switch.to_uppercase());
    format!(
        "Built {{ file: {:?}, exported: [&{card}, &{hub}], skipping: [&QUICK_{card}, &QUICK_{hub}], \
         verilog: [include!(\"{nic}.rs\"), include!(\"{switch}.rs\")] }},\n",
        to_toml(preset)
    )
}

fn main() {
    let mut all = matchwire_tops::simulated();
    all.extend(if cfg!(feature = "examples") { matchwire_tops::examples() } else { Vec::new() });
    matchwire_verilate::keep("layout.gtkw", &monitors::layout());
    matchwire_verilate::keep("waivers.vlt", &waiver_file());
    matchwire_verilate::keep(
        "built.rs",
        &format!("&[\n{}]\n", String::from_iter(all.iter().map(row))),
    );
    let mut switches = all.clone();
    switches.sort_by_key(|tops| switch_name(tops.preset));
    switches.dedup_by_key(|tops| switch_name(tops.preset));
    matchwire_verilate::build(all.iter().flat_map(nic).chain(switches.iter().flat_map(switch)));
}
