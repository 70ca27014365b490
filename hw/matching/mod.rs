//! MPI's tag matching in block RAM. `README.md` in this folder explains it.

mod hash;
mod index;
mod matcher;
mod pool;
mod sequence;

pub use matcher::Matcher;

use crate::cells::bundle;
use crate::records::{Address, Cookie, Length};
use rust_hdl_core::prelude::*;

bundle! {
    /// A receive or a message that is looking for its partner.
    pub struct Request {
        /// A receive; otherwise a message.
        posting: bool,
        /// Only a receive has wildcards.
        any_source: bool,
        any_tag: bool,
        context: Bits<16>,
        source: Bits<16>,
        tag: Bits<28>,
        // The matcher keeps the rest for the answer, and does not look at it.
        address: Address,
        length: Length,
        cookie: Cookie,
        /// Only a message has these two.
        offer: bool,
        origin: Bits<16>,
    }

    /// The request's own half of a pair, and on a hit the half that was waiting. On a miss both
    /// halves are the request's.
    pub struct Answer {
        posting: bool,
        hit: bool,
        /// A miss that could not be queued, for want of an entry.
        full: bool,
        /// A receive that could not be queued, for want of a sequence number.
        exhausted: bool,
        source: Bits<16>,
        tag: Bits<28>,
        message_address: Address,
        message_length: Length,
        message_cookie: Cookie,
        offer: bool,
        origin: Bits<16>,
        receive_address: Address,
        receive_length: Length,
        receive_cookie: Cookie,
    }
}
