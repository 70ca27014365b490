//! The card and the switch, in Rust-HDL. An `update` may use only a small part of Rust:
//! `docs/contributing.md` lists what to avoid.

// Rust-HDL has no `let`, iterators or `if` as a value, and writes one line per assignment.
#![allow(clippy::needless_range_loop, clippy::collapsible_if, clippy::collapsible_match)]
// A register can hold codes that its Rust type has not, so a `match` may need a `_` arm.
#![allow(unreachable_patterns)]

pub mod accumulators;
pub mod aggregation;
pub mod board;
pub mod cells;
pub mod dma;
pub mod endpoints;
pub mod engines;
pub mod handlers;
pub mod host_port;
pub mod link;
pub mod matching;
pub mod messages;
pub mod nic;
pub mod offload;
pub mod records;
pub mod reduce;
pub mod riscv;
pub mod sender;
pub mod switch;
mod verilog;

pub use verilog::verilog;
