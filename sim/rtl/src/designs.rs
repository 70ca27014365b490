//! The tops that `build.rs` has Verilated, and their text.

use matchwire_spec::{Description, Preset};
use matchwire_verilated::Design;
use std::sync::LazyLock;

include!(concat!(env!("OUT_DIR"), "/designs.rs"));

/// The name and text of each module, with the top last.
pub type Modules = &'static [(&'static str, &'static str)];

/// The card and then the switch of the preset in `file`.
struct Built {
    file: &'static str,
    exported: [&'static Design; 2],
    skipping: [&'static Design; 2],
    verilog: [Modules; 2],
}

static BUILT: &[Built] = include!(concat!(env!("OUT_DIR"), "/built.rs"));

/// A configuration file for Verilator, with the reason for each waiver.
pub const LINT_WAIVERS: &str = include_str!(concat!(env!("OUT_DIR"), "/waivers.vlt"));

/// The signals that follow a message through a waveform, as a save file for GTKWave lists them.
pub const WAVE_LAYOUT: &str = include_str!(concat!(env!("OUT_DIR"), "/layout.gtkw"));

/// Those that this backend has. Everything else in it panics for any other.
pub fn presets() -> &'static [Preset] {
    static ALL: LazyLock<Vec<Preset>> = LazyLock::new(|| {
        let parsed = BUILT.iter().map(|built| matchwire_presets::parse(built.file.as_bytes()));
        parsed.collect::<Result<_, _>>().expect("the build has checked them")
    });
    &ALL
}

/// No logic depends on the clock or the link's rate, so those may be any.
fn built(preset: Preset) -> &'static Built {
    let wanted @ &Description { clock_mhz, link, .. } = preset.description();
    let is_it =
        |one: &Preset| Description { clock_mhz, link, ..one.description().clone() } == *wanted;
    let place = presets().iter().position(is_it);
    &BUILT[place.unwrap_or_else(|| panic!("the preset {preset:?} is not built in"))]
}

/// The card and the switch: as they are exported, or rewritten to skip their idle blocks.
pub fn tops(preset: Preset, skip_idle: bool) -> [&'static Design; 2] {
    if skip_idle { built(preset).skipping } else { built(preset).exported }
}

/// The Verilog of `matchwire_nic`, as it is exported.
pub fn nic_verilog(preset: Preset) -> Modules {
    built(preset).verilog[0]
}

/// The Verilog of `matchwire_switch`, as it is exported.
pub fn switch_verilog(preset: Preset) -> Modules {
    built(preset).verilog[1]
}
