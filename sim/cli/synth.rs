//! `matchwire synth`: gives the FPGA flow the board design.

use crate::arguments::SynthArguments;
use matchwire_board::{VERILOG, VERILOG_WITH_CORE};
use matchwire_synth::Request;
use matchwire_system::{Failure, output};

pub fn synth(arguments: SynthArguments) -> Result<(), Failure> {
    let SynthArguments { board, output: folder, seed, netlist_only, handler_core } = arguments;
    if board.eq_ignore_ascii_case("list") {
        return output::print(&matchwire_synth::built_in_boards()?);
    }
    matchwire_synth::synthesise(&Request {
        verilog: if handler_core { VERILOG_WITH_CORE } else { VERILOG },
        clock_mhz: matchwire_spec::bridge::CLOCK_MHZ as f64,
        board: &board,
        folder: folder.as_deref(),
        seed,
        netlist_only,
    })
}
