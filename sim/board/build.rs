//! Writes the board design's Verilog, and Verilates it.

use matchwire_hw::board::Bridge;
use matchwire_tops::{board_verilog, handler_board_verilog};
use matchwire_verilate::Design;
use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let [plain, with_core] = [board_verilog(), handler_board_verilog()].map(|design| design.text());
    fs::write(out.join("plain.v"), &plain).expect("OUT_DIR is writable");
    fs::write(out.join("with_core.v"), &with_core).expect("OUT_DIR is writable");
    // A bridge without nodes is how a test gets a card that never answers.
    let bridge = matchwire_hw::verilog("lone_bridge", Bridge::default).text();
    matchwire_verilate::build([
        Design::new("board", plain),
        Design::new("handler_board", with_core),
        Design::new("lone_bridge", bridge),
    ]);
}
