//! Rust-HDL's Verilog, made fit for people and tools. The same text is simulated, linted,
//! synthesised and shipped.
//!
//! Left to itself, Rust-HDL writes a module for every instance, down to each flip-flop, with one
//! `always @(*)` in each. Here its statements are kept as they are, but put in the usual places:
//!
//! - `instance` reads the tree of blocks;
//! - `unroll` turns each `update` into plain assignments and branches;
//! - `processes` sorts those into one clocked process and many small combinational ones;
//! - `module` writes the text, and `library` keeps one module of each kind;
//! - `names` calls each after its type, and `waivers` adds the comments for lint.

mod instance;
mod library;
mod module;
mod names;
mod processes;
mod syntax;
mod unroll;
mod waivers;

pub use waivers::waiver_file;

use rust_hdl_core::check_connected::check_connected;
use rust_hdl_core::check_error::CheckError;
use rust_hdl_core::prelude::*;
use std::{panic, thread};

/// A block is built on the stack, and `Bits<N>` takes a byte for each bit.
const STACK_BYTES: usize = 1 << 30;

/// The Verilog of the block that `build` makes, as a module called `top` and others whose names
/// start with that. The same block always gives the same bytes.
///
/// Panics if the block leaves a signal undriven, or if two of its signals would share a name.
/// Loops and latches are left to Verilator's lint, which sees through modules.
pub fn verilog<B: Block>(top: &str, build: impl FnOnce() -> B + Send) -> String {
    let generate = || {
        let mut block = build();
        block.connect_all();
        if let Err(CheckError::OpenSignal(open)) = check_connected(&block) {
            let mut open: Vec<_> =
                open.values().map(|s| format!("{}.{}", s.path, s.name)).collect();
            open.sort();
            panic!("{top} does not drive {open:#?}");
        }
        library::write(&instance::Instance::read(top, &block))
    };
    let generated = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, generate).expect("no memory for a stack").join()
    });
    generated.unwrap_or_else(|cause| panic::resume_unwind(cause))
}
