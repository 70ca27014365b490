//! Verilates each block under test. The name `fifo` gives `FIFO` and `Fifo` in `designs`.

mod mutants;
mod poison;
mod raw;

use matchwire_hw::matching::Matcher;
use matchwire_hw::{cells, dma, link, reduce, riscv, verilog};
use matchwire_tops::{board_verilog, preset_datacenter as datacenter, preset_ecp5 as ecp5};
use matchwire_verilate::{Design, keep};
use rust_hdl_core::prelude::*;

fn design<B: Block + Default>(name: &str) -> Design {
    built(name, B::default)
}

fn built<B: Block>(name: &str, block: fn() -> B) -> Design {
    Design::new(name, verilog(name, block).text())
}

/// Other forms of the smaller card and switch, which must behave as the exported ones do.
fn other_forms() -> Vec<Design> {
    let (card, switch) = ((ecp5::tops().nic)(), (ecp5::tops().switch)());
    keep("nic_again.v", &card.text());
    let mut forms = vec![
        Design::skipping("poisoned_nic", &poison::poisoned(&card), &[]),
        Design::skipping(
            "poisoned_switch",
            &poison::poisoned(&switch),
            &matchwire_tops::REPEATED_IN_SWITCH,
        ),
    ];
    if cfg!(feature = "raw") {
        let offset = "localparam Entry_length = ";
        let plant = |module: &matchwire_export::Module| match &*module.name {
            "matchwire_nic_arrivals" => module.text.replace(offset, &format!("{offset}1 + ")),
            _ => module.text.clone(),
        };
        forms.push(Design::new("raw_nic", raw::verilog(ecp5::nic)).with_derived_clocks());
        forms.push(Design::new("faulty_nic", card.modules.iter().map(plant).collect()));
    }
    if cfg!(feature = "mutants") {
        let switch =
            Design::new("mutant_switch", mutants::with_bugs("ecp5", "matchwire_switch", switch));
        forms.push(switch.sharing("matchwire_switch_alu").sharing("matchwire_switch_port"));
        forms.push(Design::new("mutant_nic", mutants::with_bugs("ecp5", "matchwire_nic", card)));
        let card = (matchwire_tops::preset_midrange::tops().nic)();
        forms.push(Design::new(
            "wide_mutant_nic",
            mutants::with_bugs("midrange", "matchwire_nic", card),
        ));
        let (card, switch) = ((datacenter::tops().nic)(), (datacenter::tops().switch)());
        forms.push(Design::new(
            "paced_mutant_nic",
            mutants::with_bugs("datacenter", "matchwire_nic", card),
        ));
        let switch = mutants::with_bugs("datacenter", "matchwire_switch", switch);
        let switch = Design::new("adaptive_mutant_switch", switch);
        forms.push(matchwire_tops::REPEATED_IN_SWITCH.into_iter().fold(switch, Design::sharing));
    }
    forms
}

fn wide_alu() -> Design {
    let (name, block) = ("alu_datacenter", || reduce::Alu::<512>::new(datacenter::preset()));
    match cfg!(feature = "mutants") {
        true => Design::new(name, mutants::with_bugs("datacenter", name, verilog(name, block))),
        false => built(name, block),
    }
}

fn main() {
    // These are only read, linted or given to Icarus.
    keep("switch_64_2.v", &verilog("matchwire_switch", ecp5::Switch::<2, 3>::default).text());
    keep(
        "switch_512_4.v",
        &verilog("matchwire_switch", datacenter::Switch::<4, 5>::default).text(),
    );
    keep("board.v", &board_verilog().text());

    let blocks = [
        built("datacenter_host_port", || datacenter::HostPort::new(datacenter::preset())),
        built("ecp5_host_port", || ecp5::HostPort::new(ecp5::preset())),
        design::<datacenter::Matcher>("datacenter_matcher"),
        design::<ecp5::Matcher>("ecp5_matcher"),
        design::<datacenter::Reader>("datacenter_reader"),
        design::<ecp5::Reader>("ecp5_reader"),
        design::<dma::Reader<512, 7, 10, 128>>("deep_reader"),
        design::<dma::Reader<64, 4, 10, 32>>("narrow_deep_reader"),
        design::<datacenter::Writer>("datacenter_writer"),
        design::<ecp5::Writer>("ecp5_writer"),
        design::<Matcher<2, 3, 4, 1>>("tiny_matcher"),
        design::<cells::Arbiter<5>>("arbiter"),
        design::<cells::Fifo<cells::Beat<64>, 2>>("fifo"),
        design::<cells::Slice<cells::Beat<64>>>("slice"),
        design::<link::Port<512, 4, 10>>("port_datacenter"),
        design::<link::Port<64, 4>>("port_ecp5"),
        design::<riscv::Hart>("hart"),
        wide_alu(),
        design::<reduce::Alu<64>>("alu_ecp5"),
    ];
    matchwire_verilate::build(blocks.into_iter().chain(other_forms()));
}
