//! Writes the board design's Verilog.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let verilog = matchwire_hw::board::board_verilog();
    fs::write(out.join("matchwire_board.v"), verilog).expect("OUT_DIR is writable");
}
