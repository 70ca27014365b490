//! The commands that hand the hardware to other tools: its Verilog, its bitstream and its waves.

#[path = "../support/mod.rs"]
mod support;
mod synth;
mod verilog;
mod waves;
