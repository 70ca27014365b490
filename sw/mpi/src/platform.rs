//! What the library needs from whatever started the job, besides the card.

use matchwire_driver::Bus;
use matchwire_spec::Topology;
use std::sync::OnceLock;

pub use matchwire_driver::{BusCosts, SendPath, Usage};

/// This rank's place in the job, and the settings that the library and driver act on.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Rank in `MPI_COMM_WORLD`, which is also the card's node number.
    pub rank: u16,
    pub size: u16,
    /// Which of the job's programs this rank runs: `MPI_APPNUM`.
    pub application: u16,
    pub topology: Topology,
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
}

/// What only the host's software can count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub pio_sends: u64,
    pub wc_sends: u64,
    /// Eager messages read by DMA, and every rendezvous.
    pub dma_sends: u64,
    pub reductions_in_network: u64,
    /// Those of the above that no switch took part in.
    pub reductions_on_cards: u64,
    pub reductions_on_host: u64,
}

/// The launcher's side of a rank.
pub trait Platform: Sync {
    /// Joins the job, in `MPI_Init`.
    fn join(&self) -> Result<(Job, Box<dyn Bus + Send>), String>;

    /// An MPI call that communicates has begun.
    fn enter_call(&self, name: &'static str);

    /// That call returns, or `MPI_Init` does.
    fn leave_call(&self);

    /// Says what the rank is about to block on, such as
    /// `MPI_Recv(source=1, tag=7, comm=MPI_COMM_WORLD)`, for the account of a deadlock.
    fn waiting_for(&self, what: std::fmt::Arguments);

    /// The library has packed or unpacked so many bytes.
    fn copied(&self, bytes: usize);

    /// Does work within a call that counts as the program's own computing.
    fn compute(&self, work: &mut dyn FnMut());

    /// The address of a profiler's function that should have got the call of this name, and has not.
    fn profilers_function(&self, name: &str) -> Option<usize>;

    /// Seconds on the job's clock.
    fn now(&self) -> f64;

    /// The same for the library's own use, which costs nothing.
    fn elapsed(&self) -> std::time::Duration;

    /// Leaves the job, at the end of `MPI_Finalize`.
    fn leave(&self, totals: Totals, usage: Usage);

    /// Ends the whole job with this exit status, naming this rank and the reason.
    fn abort(&self, status: i32, reason: &str) -> !;
}

pub(crate) static PLATFORM: OnceLock<&'static dyn Platform> = OnceLock::new();

/// Names the platform, before the first MPI call. Later calls change nothing.
pub fn install(platform: &'static dyn Platform) {
    PLATFORM.get_or_init(|| platform);
}

#[inline(never)]
pub(crate) fn profilers_function(name: &str) -> Option<usize> {
    PLATFORM.get()?.profilers_function(name)
}
