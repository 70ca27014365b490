//! Runs programs on a simulated cluster, and writes their report, trace and waveform.

mod child_run;
mod cluster;
mod demo;
mod log;
mod network_profile;
mod outputs;
mod profile;
mod program;
mod progress;
mod recording;
mod report;
mod request;
mod rtl;
mod run;
mod wave;

pub use child_run::{ChildRun, path_for_child, share_cores, tell_parent};
pub use cluster::{Cluster, ClusterOptions, Task};
pub use demo::demo;
pub use log::end_of_log;
pub use matchwire_recording::Recording;
pub use outputs::OutputPaths;
pub use recording::{Subject, Unsaid};
pub use request::{Request, Section, Variables};
pub use rtl::RtlBackend;
pub use run::run;
