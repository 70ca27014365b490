//! What the host's processor sees of the card. `README.md` in this folder explains it.

mod assembler;
mod axi;
mod command_ring;
mod completion_queue;
mod lanes;
mod mailbox;
mod port;
mod registers;
mod subordinate;

pub use assembler::{Assembler, Stored};
pub use axi::AxiSubordinate;
pub use completion_queue::CompletionQueue;
pub use lanes::Lanes;
pub use port::HostPort;

use crate::cells::bundle;
use crate::matching::Number;
use crate::records::{Address, Length, Register};
use rust_hdl_core::prelude::*;

bundle! {
    /// What the registers and doorbells hold.
    pub struct Settings {
        node: Bits<16>,
        match_entries: Bits<16>,
        sequence_numbers: Number,
        short_limit: Length,
        region_first: Address,
        region_last: Address,
        completion_queue: Address,
        completion_slots: Bits<16>,
        completions_taken: Bits<16>,
        overflow_bytes: Length,
        /// The last `FreeOverflow`.
        free_overflow: Address,
        // These are high for one cycle, once the value above has changed.
        queue_restarted: bool,
        overflows_dropped: bool,
        overflow_freed: bool,
    }

    /// What the read-only registers show.
    pub struct Counts {
        posted_length: Bits<32>,
        posted_peak: Bits<32>,
        unexpected_length: Bits<32>,
        unexpected_peak: Bits<32>,
        posted_held_peak: Bits<16>,
        unexpected_held_peak: Bits<16>,
        receives: Bits<48>,
        expected_short: Bits<48>,
        expected_long: Bits<48>,
        unexpected_short: Bits<48>,
        unexpected_long: Bits<48>,
    }

    /// What every completion says of the card.
    pub struct CardStatus {
        ring_head: Bits<16>,
        posted_held: Bits<16>,
        unexpected_held: Bits<16>,
        numbers_out: bool,
    }

    /// A store to the page of registers, split as an `Indexed`.
    pub struct Privileged {
        valid: bool,
        register: Register,
        value: Address,
        index: Bits<16>,
    }

    /// One beat of a write to the card.
    pub struct Store<const DATA_BITS: usize, const DATA_BYTES: usize> {
        data: Bits<DATA_BITS>,
        strobes: Bits<DATA_BYTES>,
        /// Of the beat's first byte.
        offset: Bits<16>,
    }
}
