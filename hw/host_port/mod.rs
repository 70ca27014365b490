//! What the host's processor sees of the card. `README.md` in this folder explains it.

mod assembler;
mod axi;
mod event_ring;
mod lanes;
mod mailbox;
mod port;
mod registers;
mod subordinate;
mod window;

pub use assembler::{Assembler, Stored};
pub use axi::AxiSubordinate;
pub use event_ring::EventRing;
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
        event_ring: Address,
        event_slots: Bits<16>,
        events_taken: Bits<16>,
        slab_bytes: Length,
        /// The last `FreeSlab`.
        free_slab: Address,
        // These are high for one cycle, once the value above has changed.
        ring_restarted: bool,
        slabs_dropped: bool,
        slab_freed: bool,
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

    /// What every event says of the card.
    pub struct Standing {
        window_head: Bits<16>,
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
    pub struct Store<const W: usize, const B: usize> {
        data: Bits<W>,
        strobes: Bits<B>,
        /// Of the beat's first byte.
        offset: Bits<16>,
    }
}
