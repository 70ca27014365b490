//! What the host's processor sees of the card. `README.md` in this folder explains it.

mod assembler;
mod axi;
mod command_ring;
mod completion_queue;
mod faults;
mod lanes;
mod loads;
mod mailbox;
mod own_registers;
mod port;
mod registers;
mod subordinate;

pub use assembler::{Assembler, Stored};
pub use axi::AxiSubordinate;
pub use completion_queue::CompletionQueue;
pub use lanes::Lanes;
pub use port::HostPort;

use crate::cells::bundle;
use crate::engines::Counters;
use crate::matching::{Holdings, Number};
use crate::records::{Address, Context, Contexts, Fault, Length, Pacing, Register};
use rust_hdl_core::prelude::*;

bundle! {
    /// What the card's registers hold.
    pub struct Settings {
        node: Bits<16>,
        match_entries: Bits<16>,
        common_entries: Bits<16>,
        sequence_numbers: Number,
        patience: Bits<16>,
        short_limit: Length,
        region_first: Address,
        region_last: Address,
        overflow_bytes: Length,
        reserve_bytes: Length,
        shared: bool,
        inline_receives: bool,
        handler_shares: Bits<3>,
        pacing: Pacing,
    }

    /// What one context's own registers and doorbells hold. Whichever was stored to last is shown,
    /// and each block copies its part into a `ContextTable`.
    pub struct OwnSettings {
        owner: Context,
        queue: QueueSettings,
        overflow: OverflowSettings,
        rights: Rights,
        /// The last `FreeOverflow`.
        free_overflow: Address,
        // These are high for one cycle, once the values above have changed.
        stored: bool,
        queue_restarted: bool,
        overflows_dropped: bool,
        overflow_freed: bool,
    }

    pub struct QueueSettings {
        address: Address,
        slots: Bits<24>,
        taken: Bits<24>,
    }

    pub struct OverflowSettings {
        /// These two count what has been given since the last drop, and wrap.
        buffers: Bits<4>,
        reserves: Bits<2>,
        reserve: Address,
    }

    pub struct Rights {
        strangers: Contexts,
        foreign_counters: Counters,
    }

    /// Some work has been dropped, unless `fault` is `None`.
    pub struct FaultReport {
        fault: Fault,
        owner: Context,
    }

    /// The code of every context's first fault, bit by bit.
    pub struct FirstFaults {
        low: Contexts,
        middle: Contexts,
        high: Contexts,
    }

    /// How far one context's command ring has drained.
    pub struct RingStatus {
        owner: Context,
        head: Bits<16>,
        /// It has just moved.
        moved: bool,
    }

    /// What the read-only registers show of one context's searches.
    pub struct Counts {
        owner: Context,
        posted_length: Bits<32>,
        posted_peak: Bits<32>,
        unexpected_length: Bits<32>,
        unexpected_peak: Bits<32>,
        receives: Bits<48>,
        expected_short: Bits<48>,
        expected_long: Bits<48>,
        unexpected_short: Bits<48>,
        unexpected_long: Bits<48>,
    }

    /// What completions tell a context of the card.
    pub struct CardStatus {
        ring: RingStatus,
        holdings: Holdings,
        faults: FirstFaults,
    }

    /// A store to the page of registers, split as an `Indexed`.
    pub struct Privileged {
        valid: bool,
        register: Register,
        value: Address,
        index: Bits<16>,
        owner: Context,
    }

    /// One word of a write to the card.
    pub struct WordStore {
        valid: bool,
        offset: Bits<16>,
        value: Bits<64>,
        owner: Context,
    }

    /// One beat of a write to the card.
    pub struct Store<const DATA_BITS: usize, const DATA_BYTES: usize> {
        data: Bits<DATA_BITS>,
        strobes: Bits<DATA_BYTES>,
        /// Of the beat's first byte, within its context's pages.
        offset: Bits<16>,
        owner: Context,
    }
}
