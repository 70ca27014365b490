//! Verilates each block under test. The name `fifo` gives `FIFO` and `Fifo` in `designs`.

use matchwire_hw::matching::Matcher;
use matchwire_hw::presets::{datacenter, ecp5, nic_verilog};
use matchwire_hw::{board, cells, link, reduce, verilog};
use matchwire_spec::Preset;
use matchwire_verilate::{Design, keep};
use rust_hdl_core::prelude::*;

fn design<B: Block + Default>(name: &str) -> Design {
    Design::new(name, verilog(name, B::default).text())
}

fn main() {
    // These are only read, linted or given to Icarus.
    keep("switch_64_2.v", &verilog("matchwire_switch", ecp5::Switch::<2, 3>::default).text());
    keep(
        "switch_512_4.v",
        &verilog("matchwire_switch", datacenter::Switch::<4, 5>::default).text(),
    );
    keep("board.v", &board::board_verilog().text());
    keep("nic_again.v", &nic_verilog(Preset::Ecp5).text());

    matchwire_verilate::build([
        design::<datacenter::HostPort>("datacenter_host_port"),
        design::<ecp5::HostPort>("ecp5_host_port"),
        design::<datacenter::Matcher>("datacenter_matcher"),
        design::<ecp5::Matcher>("ecp5_matcher"),
        design::<datacenter::Reader>("datacenter_reader"),
        design::<ecp5::Reader>("ecp5_reader"),
        design::<datacenter::Writer>("datacenter_writer"),
        design::<ecp5::Writer>("ecp5_writer"),
        design::<Matcher<2, 3, 4>>("tiny_matcher"),
        design::<cells::Arbiter<5>>("arbiter"),
        design::<cells::Fifo<cells::Beat<64>, 2>>("fifo"),
        design::<cells::Slice<cells::Beat<64>>>("slice"),
        design::<link::Port<512, 4>>("port_datacenter"),
        design::<link::Port<64, 4>>("port_ecp5"),
        design::<reduce::Alu<512>>("alu_datacenter"),
        design::<reduce::Alu<64>>("alu_ecp5"),
    ]);
}
