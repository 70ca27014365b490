//! Verilator's lint of the designs that `matchwire verilog` does not write.

use std::path::Path;

fn lint(file_name: &str) {
    let file = Path::new(env!("OUT_DIR")).join(file_name);
    matchwire_verilate::lint(&file).unwrap_or_else(|warnings| panic!("{warnings}"));
}

#[test]
fn the_switch_passes_lint_with_fewer_ports() {
    lint("switch_64_2.v");
    lint("switch_512_4.v");
}

#[test]
fn the_board_passes_lint() {
    lint("board.v");
}
