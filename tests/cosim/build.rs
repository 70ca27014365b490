//! Verilates each block under test. The name `fifo` gives `FIFO` and `Fifo` in `designs`.

use matchwire_hw::{cells, export, reduce};
use matchwire_verilate::Design;
use rust_hdl_core::prelude::*;

fn design<B: Block + Default>(name: &str) -> Design {
    Design::new(name, export::verilog(name, B::default))
}

fn main() {
    matchwire_verilate::build([
        design::<cells::Arbiter<5>>("arbiter"),
        design::<cells::Fifo<cells::Beat<64>, 2>>("fifo"),
        design::<cells::Slice<cells::Beat<64>>>("slice"),
        design::<reduce::Alu<512>>("alu_datacenter"),
        design::<reduce::Alu<64>>("alu_ecp5"),
    ]);
}
