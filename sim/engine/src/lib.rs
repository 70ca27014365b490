//! Runs rank processes and their hosts against a fabric, in virtual time.

mod engine;
mod failure;
mod host;
mod limits;
mod observer;
mod partitions;
mod process;
mod rank;
mod tracer;

pub use engine::simulate;
pub use limits::check_limits;
pub use matchwire_mailbox::{Call, SoftwareCounters};
pub use matchwire_runtime::Placement;
pub use observer::{
    Counters, Delivery, HandlerJobs, Histogram, Latencies, Load, Profile, Searches,
};
pub use partitions::Partitions;
pub use process::{Application, InProcess, InProcessRanks, Launch};
pub use tracer::{Journey, Part};

use matchwire_fabric::{LinkUse, Shape, Time};
use matchwire_runtime::{NodeId, Rank};
use matchwire_settings::Settings;
use serde::{Deserialize, Serialize};

/// All that decides a run.
pub struct Job<'a> {
    pub launch: Launch,
    /// In place of the launch's programs.
    pub replay: Option<&'a dyn InProcessRanks>,
    pub settings: Settings,
    pub placement: Placement,
    /// What the settings make of the placement's nodes.
    pub shape: Shape,
    /// Fill `Outcome::matches` and `deliveries`, and with a `trace` its `journeys` too.
    pub log_matches: bool,
    /// Where to stream a trace for Perfetto.
    pub trace: Option<&'a std::fs::File>,
    /// When to give up, in real time.
    pub deadline: Option<std::time::Instant>,
}

impl Job<'_> {
    /// Those of this partition.
    pub fn own_nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        self.shape.partition.nodes(&self.shape.topology).map(NodeId::from_index)
    }

    pub fn own_ranks(&self) -> impl Iterator<Item = Rank> {
        self.own_nodes().flat_map(|node| self.placement.ranks_on(node))
    }
}

/// What a run that ended well cost. Of several partitions, only the first has the lists.
pub struct Outcome {
    /// When the last rank finished `MPI_Finalize`.
    pub end: Time,
    /// False if no rank called `MPI_Init`.
    pub used_mpi: bool,
    pub placement: Placement,
    pub ranks: Vec<RankOutcome>,
    /// By node.
    pub cards: Vec<CardOutcome>,
    /// By sending end: the cards' first, in order.
    pub links: Vec<Link>,
    /// The length of each step of a link's `busy_by_step`.
    pub link_step: Time,
    /// The messages between nodes, by receiving node.
    pub deliveries: Vec<Delivery>,
    /// When each match was answered, and how many cycles it took.
    pub matches: Vec<(Time, u16)>,
    /// The messages between nodes that came to their end.
    pub journeys: Vec<Journey>,
}

/// One direction of a link, with the names of its ends.
pub struct Link {
    pub from: String,
    pub to: String,
    pub usage: LinkUse,
    pub busy_by_step: Vec<Time>,
}

/// What the ranks of one card came to together.
#[derive(Serialize, Deserialize)]
pub struct CardOutcome {
    pub peak: Load,
    /// The most entries of each queue that the card itself held.
    pub held_peaks: [u64; 2],
}

/// What one rank and its context of the card counted.
#[derive(Serialize, Deserialize)]
pub struct RankOutcome {
    pub counters: Counters,
    /// By `Queue`, the most entries that it has had on its card.
    pub held_peaks: [u64; 2],
    pub posted: Searches,
    pub unexpected: Searches,
    /// The most eager payload that waited in the unexpected queue at once.
    pub unexpected_peak_bytes: u64,
    pub handlers: HandlerJobs,
    pub software: SoftwareCounters,
    /// When it finished `MPI_Finalize`.
    pub end: Time,
    pub calls: Vec<Call>,
    pub profile: Profile,
    /// Of the eager messages and the rendezvous that came from other nodes.
    pub latencies: [Latencies; 2],
}

/// How far a run has come.
pub struct Progress {
    pub now: Time,
    /// Transactions that the cards have sent to their hosts.
    pub transactions: u64,
    pub messages: u64,
    /// What the ranks are doing, in words.
    pub ranks: String,
}
