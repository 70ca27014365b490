//! The command as a user meets it: its options, launching, failures, sweeps and reports.

mod compare;
mod failures;
mod launching;
mod options;
mod presets;
mod recordings;
mod report;
mod setup;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
