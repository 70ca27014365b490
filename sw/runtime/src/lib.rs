//! What the MPI and endpoint libraries stand on: joining a job, and its ranks and nodes.
//!
//! Whatever starts a job preloads one library into each process, and [`install`]s a [`Platform`] in
//! it. The MPI library is part of that one, and calls [`join`]. The endpoint library is linked into
//! the program, so it reaches the same job through a [`Launcher`], across the C tables of [`abi`].
//!
//! Programs speak of [`Rank`]s and cards of [`NetAddress`]es. Only a [`Placement`] turns one into the
//! other.

pub mod abi;
mod job;
mod launcher;
mod placement;
mod platform;
mod regions;
mod threads;

pub use job::{Job, StorageCosts};
pub use launcher::{Inside, Launcher, Membership, MpiWatches, NoLauncher};
pub use matchwire_spec::{ContextId, NetAddress, NodeId};
pub use placement::{Placement, Rank};
pub use platform::{Card, Joined, Kept, Platform, SharedMemory, Totals, install, installed, join};
pub use regions::Regions;
pub use threads::{Leeway, Resume, Stamp, ThreadNumber, Threads};
