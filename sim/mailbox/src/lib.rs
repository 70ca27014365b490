//! How a rank's process and the simulator talk.
//!
//! They share an anonymous file and take turns. In its turn the rank runs ahead, logging each
//! [`Step`] with its virtual time, until it comes to one that needs an answer. It then tells the
//! [`WakeupEvent`] and sleeps. The simulator plays the log, writes a [`Reply`] and wakes it.
//!
//! If a rank sleeps on something else in its turn, the simulator may *preempt* it: it takes the log
//! and goes on. The rank finds that out when it next wants the mailbox, and asks for a new turn.

mod calls;
mod identity;
mod mailbox;
mod setup;
mod step;
mod wakeup;

pub use calls::{Call, CallCell, MOST_CALLS};
pub use identity::{claim_rank, process_of_rank};
pub use mailbox::{ARENA_BYTES, FILE_BYTES, INBOX_OFFSET, Mailbox, Reply};
pub use matchwire_driver::{INBOX_BYTES, SCHEDULE_CONTEXTS, Sent};
pub use setup::Setup;
pub use step::Step;
pub use wakeup::{WAKEUP_FILE_BYTES, WakeupEvent};

use matchwire_driver::Usage;
use matchwire_fabric::Time;
use std::os::fd::RawFd;

/// Where a rank finds its shared file, and the wake-up file and event descriptor. They are
/// the same in every run, and clear of the numbers that programs and shells choose.
pub const DESCRIPTORS: [RawFd; 3] = [200, 201, 202];

/// The same for the file that a recorded rank appends its calls to.
pub const RECORDING_DESCRIPTOR: RawFd = 203;

/// Set for every process of a job, to the number of its rank.
pub const RANK_VARIABLE: &str = "MATCHWIRE_RANK";

/// A link to the command, which `matchwire cc` leaves beside the library.
pub const COMMAND_LINK: &str = "matchwire";

/// How the variables begin by which the system's `mpiexec` tells a process of its job.
pub const LAUNCHERS_PREFIXES: [&str; 3] = ["PMI_", "PMIX_", "OMPI_COMM_WORLD_"];

/// No clock passes this: 100 days.
pub const END_OF_TIME: Time = Time::from_ns(100 * 86_400 * 1_000_000_000);

/// What a rank's software counted, handed over when it leaves.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct SoftwareCounters {
    pub pio_sends: u64,
    pub wc_sends: u64,
    pub dma_sends: u64,
    pub reductions_in_network: u64,
    pub reductions_on_cards: u64,
    pub reductions_on_host: u64,
    /// These two are as in `matchwire_runtime::Totals`.
    pub kept: [u64; 5],
    pub narrowed: [u64; 3],
    pub usage: Usage,
}
