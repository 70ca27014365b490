//! MPI's tag matching in block RAM. `README.md` in this folder explains it.

mod ages;
mod answer_stage;
mod classes;
mod directory;
mod find_stage;
mod hash;
mod index;
mod lists;
mod matcher;
mod miss_cache;
mod oldest;
mod patience;
mod pool;
mod queues;
mod share;
mod verdict;

pub use matcher::Matcher;
pub use queues::Queues;

use crate::cells::bundle;
use crate::records::{Context, Entry, Length};
use matchwire_spec::SEQUENCE_BITS;
use rust_hdl_core::prelude::*;

/// Orders the receives on the card: the lower, the older.
pub type Number = Bits<SEQUENCE_BITS>;

/// The cycles of a round, in which each stage of the pipeline does its work.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Phase {
    /// Lasts until every stage can pass its job on.
    First,
    Second,
    Third,
    /// Only a cancel has these two: it compares a cookie, and may go back to `Third` for the next.
    Compare,
    Onward,
}

/// What a stage of the pipeline is doing with its entry.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Job {
    None,
    Search,
    /// A search that has asked the driver, and was lent nothing.
    Retry,
    /// A search that has asked the driver, and was lent its partner.
    Borrow,
    Restore,
    Evict,
    Pause,
    /// A search of a parked context, and one that had asked before that was parked.
    Park,
    GiveUp,
    /// The driver's word on a parked search, for the trace.
    SettleHit,
    SettleMiss,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Outcome {
    /// There is nothing to tell.
    Silent,
    Hit,
    /// A miss that joins no queue.
    Missed,
    Queued,
    Spilled,
    Asked,
    Evicted,
    Paused,
    Parked,
    GivenUp,
    SettledHit,
    SettledMiss,
}

bundle! {
    pub struct Answer {
        outcome: Outcome,
        /// The card has an entry that fits.
        found: bool,
        /// The search. It stays here while the matcher is paused.
        own: Entry,
        /// What it hit, or what was evicted.
        partner: Entry,
        /// `partner` is a receive that a message has hit.
        receive_waited: bool,
        /// `partner` is anything else.
        about_partner: bool,
        cycles: Bits<16>,
        owner: Context,
    }

    /// What the searches do to the overflow buffers, each before the next is given its place there.
    pub struct OverflowUse {
        /// Whose search is decided on from the next cycle.
        wanted: Context,
        /// An eager message of the context before has met no receive.
        takes: bool,
        /// Its length, from the cycle before that.
        length: Length,
    }

    /// What the registers allow.
    pub struct Limits {
        /// Per queue: what each context is sure of, and what all may take besides.
        entries: Bits<16>,
        numbers: Number,
        common: Bits<16>,
    }

    /// What the card itself holds for one context, and the most that it has held for all.
    pub struct Holdings {
        posted: Bits<16>,
        posted_peak: Bits<16>,
        unexpected: Bits<16>,
        unexpected_peak: Bits<16>,
        numbers_out: bool,
        owner: Context,
        card_posted_peak: Bits<16>,
        card_unexpected_peak: Bits<16>,
    }

    /// What the driver holds.
    pub struct Spilled {
        older_receives: bool,
        younger_receives: bool,
        older_messages: bool,
        younger_messages: bool,
    }
}
