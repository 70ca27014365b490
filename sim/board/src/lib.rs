//! The board design, ready made: its Verilog, and a simulation of it behind a serial line.

mod simulated;
mod uart;

/// The tops that `build.rs` lists.
mod designs {
    include!(concat!(env!("OUT_DIR"), "/designs.rs"));
}

pub use simulated::SimulatedBoard;

/// The Verilog of `matchwire_board`.
pub const VERILOG: &str = include_str!(concat!(env!("OUT_DIR"), "/matchwire_board.v"));
