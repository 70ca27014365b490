//! The engine for MPI's sends and receives. `README.md` in this folder explains it.

mod arrivals;
mod commands;
mod engine;
mod match_actions;
mod occupancy;
mod overflow_buffers;
mod pacer;
mod read_answers;
mod read_requests;
mod searches;
mod tally;

pub use engine::Messages;

use crate::cells::bundle;
use crate::records::{Address, Context, Cookie, Entry, Length};
use rust_hdl_core::prelude::*;

bundle! {
    /// Of one context's queues.
    struct Search {
        entry: Entry,
        owner: Context,
        /// In which the driver said what the entry is clear of.
        epoch: Bits<8>,
    }

    /// The buffer for an eager message.
    pub struct Placement {
        buffer: Address,
        capacity: Length,
        cookie: Cookie,
        /// In an overflow buffer, since no receive was waiting.
        unexpected: bool,
        /// Nowhere, after a fault.
        dropped: bool,
    }

    /// The matcher has answered a message for good.
    pub struct Answered {
        valid: bool,
        /// It is eager, and the rest of it goes to `placement`.
        lands: bool,
        origin: Bits<16>,
    }
}
