//! How a rank's process and the simulator talk.
//!
//! They share an anonymous file and take turns. In its turn the rank runs ahead, logging each
//! [`Step`] with its virtual time, until it comes to one that needs an answer. It then pulls the
//! [`Bell`] and sleeps. The simulator plays the log, writes a [`Reply`] and wakes it.
//!
//! If a rank sleeps on something else in its turn, the simulator may *detain* it: it takes the log
//! and goes on. The rank finds that out when it next wants the channel, and asks for a new turn.

mod bell;
mod calls;
mod identity;
mod mailbox;
mod step;

pub use bell::{BELL_FILE_BYTES, Bell};
pub use calls::{Call, CallCell, MOST_CALLS};
pub use identity::{claim_rank, process_of_rank};
pub use mailbox::{ARENA_BYTES, Channel, FILE_BYTES, Reply};
pub use matchwire_driver::Sent;
pub use step::Step;

use matchwire_baselines::{Baseline, Costs, Kind};
use matchwire_driver::Usage;
use matchwire_fabric::Time;
use std::os::fd::RawFd;

/// Where a rank finds its shared file, and the bell's file and event descriptor. They are
/// the same in every run, and clear of the numbers that programs and shells choose.
pub const DESCRIPTORS: [RawFd; 3] = [200, 201, 202];

/// Set for every process of a job, to the number of its rank.
pub const RANK_VARIABLE: &str = "MATCHWIRE_RANK";

/// A link to the command, which `matchwire cc` leaves beside the library.
pub const COMMAND_LINK: &str = "matchwire";

/// How the variables begin by which the system's `mpiexec` tells a process of its job.
pub const LAUNCHERS_PREFIXES: [&str; 3] = ["PMI_", "PMIX_", "OMPI_COMM_WORLD_"];

/// No clock passes this: 100 days.
pub const END_OF_TIME: Time = Time::from_ns(100 * 86_400 * 1_000_000_000);

/// What a rank is told when it joins. It holds only numbers, so any bytes are a valid value.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Setup {
    pub rank: u16,
    pub size: u16,
    /// Which of the job's programs it runs.
    pub application: u16,
    pub radix: u16,
    pub oversubscription: u16,
    pub aggregating_share: f64,
    pub match_entries: u32,
    pub sequence_numbers: u32,
    pub eager_limit: u32,
    pub unexpected_bytes: u64,
    /// A set of the constants below.
    pub flags: u32,
    pub call: Time,
    pub endpoint_call: Time,
    pub interrupt: Time,
    pub store: Time,
    pub line: Time,
    /// The least time from a store to anything that the card does to memory because of it.
    pub round_trip: Time,
    /// From the card's read request to the first data.
    pub dma_read: Time,
    /// To copy one byte, in picoseconds.
    pub copy_ps: f64,
    /// Simulated time for each unit of the program's CPU time. Zero if computing is free.
    pub compute_scale: f64,
    /// A baseline's place in `Kind::ALL`, or `NO_BASELINE`.
    pub baseline: usize,
    pub costs: Costs,
}

impl Setup {
    pub const HOST_COLLECTIVES: u32 = 1 << 0;
    pub const ALLTOALL_POSTS_ALL: u32 = 1 << 1;
    pub const FORCE_PIO: u32 = 1 << 2;
    pub const FORCE_WRITE_COMBINING: u32 = 1 << 3;
    pub const FORCE_DMA: u32 = 1 << 4;
    /// Log the start and end of each MPI call.
    pub const TRACE: u32 = 1 << 5;
    pub const NO_BASELINE: usize = usize::MAX;

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn copy_time(&self, bytes: usize) -> Time {
        Time((bytes as f64 * self.copy_ps) as u64)
    }

    pub fn baseline(&self) -> Option<Baseline> {
        Kind::ALL.get(self.baseline).map(|&kind| Baseline { kind, costs: self.costs })
    }

    /// The baseline, if it is one under which the driver does the matching.
    pub fn host_baseline(&self) -> Option<Baseline> {
        self.baseline().filter(|baseline| baseline.kind.is_on_host())
    }
}

/// What a rank's software counted, handed over when it leaves.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Tally {
    pub pio_sends: u64,
    pub wc_sends: u64,
    pub dma_sends: u64,
    pub reductions_in_network: u64,
    pub reductions_on_cards: u64,
    pub reductions_on_host: u64,
    pub usage: Usage,
}
