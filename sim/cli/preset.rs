//! `matchwire preset`: prints one, or lists them.

use matchwire_settings::{PresetChoice, named_presets};
use matchwire_spec::Preset;
use matchwire_system::{Failure, output};
use std::path::PathBuf;

pub fn preset(given: Option<PathBuf>) -> Result<(), Failure> {
    let built = matchwire_rtl::presets();
    let Some(given) = given else {
        let line = |preset: Preset| {
            let (name, sizes) = (preset.name(), preset.description());
            let (bits, entries) = (sizes.data_path_bits, preset.match_entries());
            let limit = if built.contains(&preset) { "" } else { "; on the model alone" };
            format!("  {name:<14} {bits} bits, {entries} entries{limit}\n")
        };
        let lines = String::from_iter(named_presets(built).into_iter().map(line));
        return output::print(&format!("Print one with `matchwire preset NAME`:\n{lines}"));
    };
    output::print(&matchwire_presets::to_toml(
        PresetChoice { given, built, recorded: None }.load()?,
    ))
}
