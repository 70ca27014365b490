//! Whatever has started the job, and joining the job through it.

use crate::job::Job;
use crate::threads::Threads;
use matchwire_driver::{Bus, Endpoint, Inboxes, Meter, Setup, Usage, set_up};
use matchwire_recording::Pause;
use std::fs::File;
use std::sync::OnceLock;
use std::time::Duration;

/// The way to a rank's card.
pub struct Card {
    pub bus: Box<dyn Bus + Send>,
    /// Not used unless ranks share nodes.
    pub inboxes: Box<dyn Inboxes + Send>,
    /// For a platform that charges for the driver's work.
    pub meter: Option<Box<dyn Meter + Send>>,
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
    /// By `Kept`. Only a replay has any.
    pub kept: [u64; 5],
    /// The receives that a replay has narrowed, by whether they had any source, any tag, or both.
    pub narrowed: [u64; 3],
}

/// What depended on timing in a recorded run, and keeps its outcome in a replay.
#[derive(Clone, Copy)]
pub enum Kept {
    /// A receive or a probe with a wildcard.
    Wildcard,
    /// A test, or a probe that does not wait.
    Poll,
    /// `MPI_Waitany`, `MPI_Waitsome`, or the turn at a lock that was held.
    Choice,
    Cancel,
    /// A one-sided read of a place that the rank has read since it last synchronised, as in polling.
    Reread,
}

/// Memory that several ranks of one node map, until it is dropped.
pub trait SharedMemory {
    /// Where this rank has it.
    fn base(&self) -> usize;

    /// What another rank needs to map it.
    fn key(&self) -> u64;

    /// No more ranks will.
    fn retire_key(&mut self);
}

/// The launcher's side of a rank.
pub trait Platform: Sync {
    /// Joins the job, in `MPI_Init`.
    fn join(&self) -> Result<(Job, Card), String>;

    fn threads(&self) -> &'static dyn Threads;

    /// An MPI call that communicates has begun.
    fn enter_call(&self, name: &'static str);

    /// That call returns, or `MPI_Init` does.
    fn leave_call(&self);

    /// Says what the rank is about to block on, such as
    /// `MPI_Recv(source=1, tag=7, comm=MPI_COMM_WORLD)`, for the report of a deadlock.
    fn waiting_for(&self, what: std::fmt::Arguments);

    /// The library has copied, packed or unpacked so many bytes.
    fn copied(&self, bytes: usize);

    /// It has applied a predefined operation to two vectors of so many bytes.
    fn combined(&self, bytes: usize);

    /// Does work within a call that counts as the program's own computing.
    fn compute(&self, work: &mut dyn FnMut());

    /// Maps the memory that has this key on the rank's node, or else new and zeroed memory.
    fn share_memory(
        &self,
        bytes: usize,
        key: Option<u64>,
    ) -> std::io::Result<Box<dyn SharedMemory>>;

    /// The address of a profiler's function that should have got the call of this name, and has not.
    fn profilers_function(&self, name: &str) -> Option<usize>;

    /// The name of the MPI library that the program was built for, if that is known.
    fn mpi_library(&self) -> Option<&'static str> {
        None
    }

    /// The address at which the program sees a symbol of a library that it has loaded.
    fn symbol(&self, _library: &str, _name: &str) -> Option<usize> {
        None
    }

    /// The file to append this rank's calls to, if the run is recorded. It is asked for once.
    fn recording(&self) -> Option<File> {
        None
    }

    /// Lets a call be recorded, with the program's time since the last. That takes no time itself.
    fn record(&self, write: &mut dyn FnMut(Pause)) {
        write(Pause::default());
    }

    /// Passes the time that a recording has.
    fn replay(&self, _pause: Pause) {}

    /// A replay has narrowed the searches that follow, or has stopped doing so.
    fn price_as_wildcards(&self, _is_so: bool) {}

    /// Seconds on the job's clock.
    fn now(&self) -> f64;

    /// The same for the library's own use, which costs nothing.
    fn elapsed(&self) -> Duration;

    /// Leaves the job, at the end of `MPI_Finalize`.
    fn leave(&self, totals: Totals, usage: Usage);

    /// Ends the whole job with this exit status, naming this rank and the reason.
    fn abort(&self, status: i32, reason: &str) -> !;
}

static PLATFORM: OnceLock<&'static dyn Platform> = OnceLock::new();

/// Names the platform, before the first MPI call. Later calls change nothing.
pub fn install(platform: &'static dyn Platform) {
    PLATFORM.get_or_init(|| platform);
}

#[inline]
pub fn installed() -> Option<&'static dyn Platform> {
    PLATFORM.get().copied()
}

/// A rank that has joined its job.
pub struct Joined {
    pub platform: &'static dyn Platform,
    pub job: Job,
    pub endpoint: Endpoint<Box<dyn Bus + Send>>,
}

/// Joins the job and sets up the card. The ranks must meet before any sends a packet, since other
/// cards may not be ready. The call that joins has been entered, and the caller is to leave it.
pub fn join() -> Result<Joined, String> {
    let platform = installed()
        .ok_or("this MPI library has no platform; start the program with `matchwire run`")?;
    let (job, Card { mut bus, inboxes, meter }) = platform.join()?;
    let peers = job.placement.rank_count();
    let setup = Setup {
        context: job.placement.context_of(job.rank),
        contexts: job.placement.ranks_per_node() as u8,
        match_entries: job.match_entries,
        sequence_numbers: job.sequence_numbers,
        inline_receives: true,
        pacing: job.pacing,
        ..Setup::sharing(job.node(), peers, job.unexpected_bytes, job.eager_limit)
    };
    let setup = setup.never_stalling(peers, Duration::from_secs_f64(job.costs.dma_read_ns / 1e9));
    let endpoint = set_up(&mut bus, setup)
        .and_then(|grant| Endpoint::new(bus, grant, job.costs, job.send_path))
        .map_err(|error| error.to_string())?;
    let endpoint = match meter {
        Some(meter) => endpoint.metered(meter),
        None => endpoint,
    };
    let (own, ranks) = (job.placement.address_of(job.rank), job.placement.ranks_on(job.node()));
    let endpoint = match job.placement.ranks_per_node() {
        1 => endpoint,
        _ => endpoint.with_neighbours(inboxes, own, ranks.len()),
    };
    Ok(Joined { platform, job, endpoint })
}
