//! Writes a Rust-HDL design as Verilog-2005 that is fit for people and tools. The same text is
//! simulated, linted, synthesised and shipped. `README.md` shows what changes, and why.
//!
//! - `source` reads the Rust, for names, doc comments, sizes and line numbers;
//! - `instance` reads the tree of blocks, with its `types` and `primitives`;
//! - `unroll` turns each `update` into plain `statement`s, within a `scope` of names;
//! - `widths` finds the `expression`s that mean one thing in Rust and another in Verilog;
//! - `processes` sorts statements into one clocked process and many small combinational ones;
//! - `module` writes the text, `heading` the comments above it, and `waivers` those for lint;
//! - `library` keeps one module of each kind, which `names` calls after its type.

mod error;
mod expression;
mod heading;
mod instance;
mod library;
mod module;
mod names;
mod primitives;
mod processes;
mod scope;
mod source;
mod statement;
mod types;
mod unroll;
mod waivers;
mod widths;

pub use error::{Error, Fault, Refusal};
pub use instance::announce_type;
pub use source::Sources;
pub use types::{Field, Shape, Type, padded_enum};
pub use waivers::waiver_file;

use rust_hdl_core::check_connected::check_connected;
use rust_hdl_core::check_error::CheckError;
use rust_hdl_core::prelude::{Block, generate_verilog_unchecked};
use std::{any, panic, thread};

/// A block is built on the stack, and `Bits<N>` takes a byte for each bit.
const STACK_BYTES: usize = 1 << 30;

/// A top, and the modules that it needs.
pub struct Design {
    /// Each comes after those that it instantiates, so the top is last.
    pub modules: Vec<Module>,
}

pub struct Module {
    pub name: String,
    /// All of its file.
    pub text: String,
    pub is_ram: bool,
    pub ports: Vec<(String, Type)>,
    /// Each instance's name, and its module's place in the design.
    pub children: Vec<(String, usize)>,
}

impl Design {
    pub fn top(&self) -> &Module {
        self.modules.last().expect("a design has a top")
    }

    /// All the modules, as one file.
    pub fn text(&self) -> String {
        self.modules.iter().map(|module| &*module.text).collect()
    }
}

/// The block that `build` makes, as a module called `top` and others whose names start with that.
/// The same block always gives the same bytes.
///
/// Loops and latches are left to Verilator's lint, which sees through modules.
pub fn export<B: Block>(
    sources: &Sources,
    top: &str,
    build: impl FnOnce() -> B + Send,
) -> Result<Design, Error> {
    with_block(build, |block| export_block(sources, top, any::type_name::<B>(), block))
}

/// Rust-HDL's own Verilog for the block, whose meaning [`export`] must keep. Its top is `top`, and
/// its ports have `$` between the parts of their names.
pub fn rust_hdl_verilog<B: Block>(build: impl FnOnce() -> B + Send) -> String {
    with_block(build, generate_verilog_unchecked)
}

fn export_block(
    sources: &Sources,
    top: &str,
    type_name: &str,
    block: &dyn Block,
) -> Result<Design, Error> {
    if let Err(CheckError::OpenSignal(open)) = check_connected(block) {
        let signals = open.values().map(|signal| format!("{}.{}", signal.path, signal.name));
        return Err(signals.map(|signal| Refusal::Undriven(signal).nowhere()).collect());
    }
    library::write(sources, &instance::Instance::read(top, block)?, type_name)
}

fn with_block<B: Block, R: Send>(
    build: impl FnOnce() -> B + Send,
    then: impl FnOnce(&B) -> R + Send,
) -> R {
    let work = || {
        let mut block = build();
        block.connect_all();
        then(&block)
    };
    let outcome = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, work).expect("no memory for a stack").join()
    });
    outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
}
