//! The contract between card, switch and driver.
//!
//! Each code, record and register is described once, in a macro that hands the description to
//! another macro. This crate expands it into plain Rust and into tables, from which [`manual`] and
//! [`c_header`] print the register manual and the C header. The hardware expands the same
//! description into Rust-HDL types.

mod accumulators;
pub mod arithmetic;
pub mod bridge;
mod collectives;
mod commands;
mod completions;
mod contexts;
pub mod describe;
mod endpoints;
mod engines;
mod handlers;
mod link;
mod matching;
mod network;
mod node;
mod pacing;
mod packets;
mod preset;
mod print;
mod registers;
mod switch;

pub use accumulators::*;
pub use collectives::*;
pub use commands::*;
pub use completions::*;
pub use contexts::*;
pub use endpoints::*;
pub use engines::*;
pub use handlers::*;
pub use link::*;
pub use matching::*;
pub use network::*;
pub use node::NodeId;
pub use pacing::*;
pub use packets::*;
pub use preset::{
    BrokenRule, Description, Link, MAX_MATCH_ENTRIES, MAX_NODES, MIN_MATCH_ENTRIES, Preset,
};
pub use print::{c_header, manual};
pub use registers::*;
pub use switch::*;

/// Size of every command, completion and packet header.
pub const RECORD_BYTES: usize = 32;
/// Width of a host address.
pub const ADDRESS_BITS: usize = 48;
/// The largest tag.
pub const MAX_TAG: u32 = (1 << 28) - 1;
/// The largest cookie that the card only echoes. A cookie is the driver's name for a request.
pub const MAX_COOKIE: u32 = HANDLER_COOKIES - 1;
/// The longest message or vector, in bytes.
pub const MAX_MESSAGE_BYTES: usize = u32::MAX as usize;
/// No DMA burst crosses a multiple of this.
pub const PAGE_BYTES: usize = 4096;
/// A DMA read stays inside one aligned block of this size.
pub const READ_BURST_BYTES: usize = 512;
/// A DMA write stays inside one aligned block of this size.
pub const WRITE_BURST_BYTES: usize = 256;
