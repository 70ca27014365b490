//! Runs the selftest on the synthesised netlist, through the UART's pins.

use matchwire_board::SimulatedBoard;
use std::process::ExitCode;

include!(concat!(env!("OUT_DIR"), "/designs.rs"));

fn main() -> ExitCode {
    let mut board = SimulatedBoard::of(&NETLIST);
    if let Err(failure) = matchwire_selftest::run(&mut board, |passed| println!("{passed}")) {
        eprintln!("{failure}");
        return ExitCode::FAILURE;
    }
    println!("passed on the netlist, in {} simulated cycles", board.cycles());
    ExitCode::SUCCESS
}
