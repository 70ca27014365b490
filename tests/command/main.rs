//! The command as a user meets it: its options, launching, failures, sweeps and reports.

mod failures;
mod launching;
mod options;
mod presets;
mod report;
mod setup;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
