//! The operating system's side of a job: starting ranks, and making sure that they end.

mod labels;
mod launch;
mod runner;
mod sleep_watch;
mod wakeup;

pub(crate) use labels::Labels;
pub use launch::{Application, Launch};
pub(crate) use runner::Runner;
pub use runner::{InProcess, InProcessRanks};
pub(crate) use sleep_watch::SleepWatch;
pub(crate) use wakeup::WakeupDescriptors;
