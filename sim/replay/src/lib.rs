//! Plays a recording's ranks within the simulator's own thread.
//!
//! Each is a coroutine that runs the MPI library and the driver on a simulated processor, as a
//! rank's process does. Where that would sleep, it hands the thread back to the engine.

mod heaps;
mod memory;
mod rank;
mod threads;

pub use heaps::WithRankHeaps;

use matchwire_engine::{InProcess, InProcessRanks};
use matchwire_mailbox::{Mailbox, Setup};
use matchwire_recording::Recording;
use matchwire_system::Failure;
use memory::Region;

pub struct Replay<'a> {
    recording: &'a Recording,
    region: &'static Region,
}

impl<'a> Replay<'a> {
    /// A process can make only one, and its global allocator must be [`WithRankHeaps`].
    pub fn new(recording: &'a Recording) -> Result<Self, Failure> {
        let region = Region::reserve(recording.header.ranks)?;
        matchwire_runtime::install(&rank::Replayed);
        Ok(Self { recording, region })
    }
}

impl InProcessRanks for Replay<'_> {
    fn start(&self, setup: Setup) -> Result<(InProcess, Mailbox), Failure> {
        let reader = self.recording.reader(setup.rank.0).map_err(Failure::usage)?;
        Ok(rank::start(self.region, setup, reader))
    }
}
