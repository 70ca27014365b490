//! A rank's simulated processor: its clock, and its driver's way to the card.
//!
//! A rank's process and a replay both run the MPI library on it, each with a [`Home`] of its own.

mod bus;
mod calls;
mod core;
mod inboxes;
mod job;
mod meter;
mod polls;

pub use crate::core::{Core, Home};
pub use bus::{SimulatedBus, progress_hooks};
pub use calls::SuspendedCall;
pub use job::job;
