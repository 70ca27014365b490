//! The board design, ready made: its Verilog, and a simulation of it behind a serial line.

mod simulated;
mod uart;

/// The tops that `build.rs` lists.
mod designs {
    include!(concat!(env!("OUT_DIR"), "/designs.rs"));
}

pub use simulated::SimulatedBoard;

/// The Verilog of `matchwire_board`.
pub const VERILOG: &str = include_str!(concat!(env!("OUT_DIR"), "/plain.v"));

/// The same with one core for handlers on node 0, in the place of collectives.
pub const VERILOG_WITH_CORE: &str = include_str!(concat!(env!("OUT_DIR"), "/with_core.v"));
