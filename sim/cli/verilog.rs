//! `matchwire verilog`: the card and the switch, as files for a design of the user's own.

use crate::arguments::VerilogArguments;
use matchwire_rtl::{LINT_WAIVERS, Modules, nic_verilog, switch_verilog};
use matchwire_settings::PresetChoice;
use matchwire_spec::{Preset, c_header};
use matchwire_system::Failure;
use matchwire_system::folder::{self, File};
use matchwire_system::output;
use std::fs;

const FILE_LIST: &str = "matchwire.f";
const CORE: &str = "matchwire.core";
const WAIVERS: &str = "matchwire.vlt";
const HEADER: &str = "matchwire_registers.h";

pub fn verilog(
    VerilogArguments { preset, output: destination }: VerilogArguments,
) -> Result<(), Failure> {
    let choice = PresetChoice::from(preset);
    let preset = choice.load()?;
    choice.require_rtl(preset, None)?;
    let (nic, switch) = (files(nic_verilog(preset)), files(switch_verilog(preset)));
    let core = core_file(preset, &nic, &switch);
    let mut files: Vec<_> = nic.into_iter().chain(switch).collect();
    let module_count = files.len();
    let file_list = files.iter().map(|file| format!("{}\n", file.name)).collect::<String>();
    files.extend([
        File::new(HEADER, c_header()),
        File::new(WAIVERS, LINT_WAIVERS),
        File::new(CORE, core),
        File::new(FILE_LIST, file_list),
    ]);
    let earlier_list = fs::read_to_string(destination.join(FILE_LIST)).unwrap_or_default();
    folder::write(&destination, &files)?;
    // The other preset has modules of other names, which a `*.v` would pick up.
    let is_stale = |name: &&str| {
        let is_ours = name.starts_with("matchwire_") && name.ends_with(".v") && !name.contains('/');
        is_ours && files.iter().all(|file| file.name != *name)
    };
    for name in earlier_list.lines().filter(is_stale) {
        let _ = fs::remove_file(destination.join(name));
    }
    output::note(&format!(
        "wrote matchwire_nic and matchwire_switch ({}), {module_count} modules listed in {}",
        preset.name(),
        destination.join(FILE_LIST).display()
    ));
    Ok(())
}

fn files(modules: Modules) -> Vec<File> {
    modules.iter().map(|(name, text)| File::new(&format!("{name}.v"), *text)).collect()
}

/// For FuseSoC. The default target is what a core that depends on this one gets.
fn core_file(preset: Preset, nic: &[File], switch: &[File]) -> String {
    let (preset, version) = (preset.name(), env!("CARGO_PKG_VERSION"));
    let fileset = |name: &str, files: &[File]| {
        let items: String = files.iter().map(|file| format!("      - {}\n", file.name)).collect();
        format!("  {name}:\n    file_type: verilogSource-2005\n    files:\n{items}")
    };
    let lint = |top: &str| {
        format!(
            "  lint_{top}:
    filesets: [waivers, {top}]
    toplevel: matchwire_{top}
    flow: lint
    flow_options: {{tool: verilator, verilator_options: [-Wall]}}
"
        )
    };
    format!(
        "CAPI=2:
name: matchwire:ip:{preset}:{version}
description: A NIC and a switch that take MPI's work off the host

filesets:
{}{}  waivers:
    file_type: vlt
    files: [{WAIVERS}]

targets:
  default:
    filesets: [\"tool_verilator? (waivers)\", nic, switch]
{}{}",
        fileset("nic", nic),
        fileset("switch", switch),
        lint("nic"),
        lint("switch")
    )
}
