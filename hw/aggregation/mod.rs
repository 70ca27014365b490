//! The switch's part in aggregation trees. `README.md` in this folder explains it.

mod aggregator;
mod alus;
mod gather;
mod intake;
mod multicast;
mod table;

pub use aggregator::Aggregator;

use crate::cells::bundle;
use rust_hdl_core::prelude::*;

/// A tree's number.
type Tree = Bits<3>;
/// A bit for each tree.
type Trees = Bits<8>;
/// A beat's place in its packet's payload.
type Row = Bits<8>;
/// The bits of a header on which a tree's children must agree: `last`, `bytes`, `operation` and
/// `element`, in their places.
type Terms = Bits<32>;

bundle! {
    /// What a port keeps of a contribution besides its payload.
    pub struct Note {
        terms: Terms,
        has_payload: bool,
    }
}
