//! The few small parts from which every block is built.

mod arbiter;
mod bundle;
mod fifo;
mod fixed;
mod merge;
mod several;
mod slice;
mod stream;

pub use arbiter::Arbiter;
pub(crate) use bundle::bundle;
pub use fifo::Fifo;
pub(crate) use fixed::numbers;
pub use fixed::{BeatBytes, BeatWords, ByteBits, ByteMask, Fixed, Just, Number, TopWord};
pub use merge::Merge;
pub use several::Several;
pub use slice::Slice;
pub use stream::{Beat, BeatSink, BeatSource, Sink, Source};

use rust_hdl_core::prelude::*;

/// A number that `update` can use; a Rust `const` does not survive translation.
pub fn constant<const N: usize>(value: usize) -> Constant<Bits<N>> {
    Constant::new(value.to_bits())
}
