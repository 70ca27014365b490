//! The board design, ready made.

/// The Verilog of `matchwire_board`.
pub const VERILOG: &str = include_str!(concat!(env!("OUT_DIR"), "/matchwire_board.v"));
