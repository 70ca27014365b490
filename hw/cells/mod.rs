//! The few small parts from which every block is built.

mod arbiter;
mod fifo;
mod slice;
mod stream;

pub use arbiter::Arbiter;
pub use fifo::Fifo;
pub use slice::Slice;
pub use stream::{Beat, BeatSink, BeatSource, Sink, Source};

use rust_hdl_core::prelude::*;

/// A number that `update` can use; a Rust `const` does not survive translation.
pub fn constant<const N: usize>(value: usize) -> Constant<Bits<N>> {
    Constant::new(value.to_bits())
}
