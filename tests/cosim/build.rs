//! Verilates each block under test. The name `fifo` gives `FIFO` and `Fifo` in `designs`.

use matchwire_hw::matching::Matcher;
use matchwire_hw::presets::{datacenter, ecp5};
use matchwire_hw::{cells, export, reduce};
use matchwire_verilate::Design;
use rust_hdl_core::prelude::*;

fn design<B: Block + Default>(name: &str) -> Design {
    Design::new(name, export::verilog(name, B::default))
}

fn main() {
    matchwire_verilate::build([
        design::<datacenter::HostPort>("datacenter_host_port"),
        design::<ecp5::HostPort>("ecp5_host_port"),
        design::<datacenter::Matcher>("datacenter_matcher"),
        design::<ecp5::Matcher>("ecp5_matcher"),
        design::<datacenter::Reader>("datacenter_reader"),
        design::<ecp5::Reader>("ecp5_reader"),
        design::<datacenter::Writer>("datacenter_writer"),
        design::<ecp5::Writer>("ecp5_writer"),
        design::<Matcher<2, 3, 5>>("tiny_matcher"),
        design::<cells::Arbiter<5>>("arbiter"),
        design::<cells::Fifo<cells::Beat<64>, 2>>("fifo"),
        design::<cells::Slice<cells::Beat<64>>>("slice"),
        design::<reduce::Alu<512>>("alu_datacenter"),
        design::<reduce::Alu<64>>("alu_ecp5"),
    ]);
}
