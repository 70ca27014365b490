//! The card's part in collectives: its end of the aggregation trees, its ALU, and the schedules
//! that it runs by itself. `README.md` in this folder explains them.

mod combiner;
mod reducer;
mod schedule;
mod sequencer;
mod tally;

pub use reducer::Reducer;
pub use sequencer::Sequencer;
pub use tally::Tally;

use crate::cells::bundle;
use crate::records::{Address, Cookie, Element, Operation, PacketBytes};
use rust_hdl_core::prelude::*;

/// A bit for each of the card's counters.
pub type Counters = Bits<8>;

bundle! {
    /// One word of work for the card's ALU.
    pub struct Calculation {
        left: Bits<64>,
        right: Bits<64>,
        operation: Operation,
        element: Element,
    }

    /// One packet's worth of a reduction's result.
    pub struct Outcome {
        address: Address,
        bytes: PacketBytes,
        discards: bool,
        /// It ends its command.
        last: bool,
        cookie: Cookie,
        /// The payload comes from the card's own ALU, and not from the link.
        on_card: bool,
    }
}
