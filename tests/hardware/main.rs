//! The commands that hand the hardware to other tools: its Verilog, bitstream, area and waves.

mod area;
#[path = "../support/mod.rs"]
mod support;
mod synth;
mod verilog;
mod waves;
