//! A rank's view of its job.

use crate::placement::{Placement, Rank};
use matchwire_driver::{BusCosts, SendPath};
use matchwire_spec::{Network, NodeId, Pacing};

/// This rank's place in the job, and the settings that the library and driver act on.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub rank: Rank,
    pub placement: Placement,
    /// Which of the job's programs this rank runs: `MPI_APPNUM`.
    pub application: u16,
    pub topology: Network,
    pub pacing: Pacing,
    /// With 0 the driver does the matching, and the card must be given no receive.
    pub match_entries: u32,
    pub sequence_numbers: u32,
    /// The most memory for unexpected payloads.
    pub unexpected_bytes: u64,
    pub eager_limit: u32,
    /// Collectives use point-to-point messages only.
    pub host_collectives: bool,
    /// The share of the switches whose ALUs may be used.
    pub aggregating_share: f64,
    /// All-to-all posts every receive at once.
    pub alltoall_posts_all: bool,
    /// `None` takes the quickest for each size.
    pub send_path: Option<SendPath>,
    pub costs: BusCosts,
    pub storage: StorageCosts,
}

/// What a rank's access to a file takes.
#[derive(Clone, Copy, Debug)]
pub struct StorageCosts {
    pub latency_ns: f64,
    pub byte_ns: f64,
}

impl Job {
    /// The node of this rank, and so of its card.
    pub fn node(&self) -> NodeId {
        self.placement.node_of(self.rank)
    }
}
