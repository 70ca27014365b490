//! The few small parts from which every block is built.

mod arbiter;
mod bundle;
mod bypass_fifo;
mod context_arbiter;
mod contexts;
mod fair_queues;
mod fifo;
mod forwarding;
mod merge;
mod packet_merge;
mod prompt_merge;
mod rings;
mod round_robin;
mod slice;
mod stream;

pub use arbiter::Arbiter;
pub(crate) use bundle::bundle;
pub use bypass_fifo::BypassFifo;
pub use context_arbiter::ContextArbiter;
pub use contexts::{ContextRegister, ContextTable, context_mask};
pub use fair_queues::FairQueues;
pub use fifo::Fifo;
pub use forwarding::ForwardingRam;
pub use merge::Merge;
pub use packet_merge::PacketMerge;
pub use prompt_merge::PromptMerge;
pub use rings::Rings;
pub use round_robin::RoundRobin;
pub use slice::Slice;
pub use stream::{Beat, BeatSink, BeatSource, Sink, Source};

use rust_hdl_core::prelude::*;

/// A number that `update` can use; a Rust `const` does not survive translation.
pub fn constant<const BITS: usize>(value: usize) -> Constant<Bits<BITS>> {
    Constant::new(value.to_bits())
}

/// An array of blocks or ports. Rust's arrays have no `Default` for a generic length.
pub fn each<T: Default, const BITS: usize>() -> [T; BITS] {
    std::array::from_fn(|_| T::default())
}
