//! Verilator's lint of the tops. `sim/verilate/src/lint.rs` gives the reason for each waiver.

use matchwire_hw::board::board_verilog;
use matchwire_hw::export::verilog;
use matchwire_hw::presets::nic_verilog;
use matchwire_hw::switch::{Switch, switch_verilog};
use matchwire_spec::Preset;
use std::fs;
use std::path::Path;

fn lint(name: &str, verilog: &str) {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("v");
    fs::write(&file, verilog).unwrap();
    matchwire_verilate::lint(&file).unwrap_or_else(|warnings| panic!("{warnings}"));
}

#[test]
fn the_card_passes_lint_in_both_presets() {
    for preset in Preset::ALL {
        lint(&format!("nic_{}", preset.name()), &nic_verilog(preset));
    }
}

#[test]
fn the_switch_passes_lint_in_every_size() {
    lint("switch_64_2", &verilog("matchwire_switch", Switch::<64, 2>::default));
    lint("switch_512_4", &verilog("matchwire_switch", Switch::<512, 4>::default));
    for preset in Preset::ALL {
        lint(&format!("switch_{}", preset.name()), &switch_verilog(preset));
    }
}

#[test]
fn the_board_passes_lint() {
    lint("board", &board_verilog());
}
