//! The export, with this crate's sources.

use matchwire_export::{Design, Sources, export};
use rust_hdl_core::prelude::Block;
use std::path::Path;
use std::sync::LazyLock;

/// The contract has no blocks, but names some of their sizes.
const ROOTS: [&str; 2] = ["hw/lib.rs", "hw/spec/src/lib.rs"];

static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    Sources::read(&repository, &ROOTS).unwrap_or_else(|faults| panic!("{faults}"))
});

/// The Verilog of the block that `build` makes, with a top called `top`.
///
/// It is for build scripts, and panics with the file, line and cure of all that the export refuses.
pub fn verilog<B: Block>(top: &str, build: impl FnOnce() -> B + Send) -> Design {
    export(&SOURCES, top, build).unwrap_or_else(|faults| panic!("cannot export {top}:\n{faults}"))
}
