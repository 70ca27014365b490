//! Writes the board design's Verilog, and Verilates it.

use matchwire_verilate::Design;
use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let verilog = matchwire_hw::board::board_verilog();
    fs::write(out.join("matchwire_board.v"), &verilog).expect("OUT_DIR is writable");
    matchwire_verilate::build([Design::new("board", verilog)]);
}
