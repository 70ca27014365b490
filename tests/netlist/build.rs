//! Verilates the file that `MATCHWIRE_GATES` names, which `models.ys` made from the netlist.

use matchwire_verilate::Design;
use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-env-changed=MATCHWIRE_GATES");
    if cfg!(feature = "gates") {
        let file = env::var("MATCHWIRE_GATES").expect("`make selftest-netlist` names the gates");
        println!("cargo:rerun-if-changed={file}");
        let gates = fs::read_to_string(&file).unwrap_or_else(|error| panic!("{file}: {error}"));
        matchwire_verilate::build([Design::new("netlist", gates + include_str!("block_ram.v"))]);
    }
}
