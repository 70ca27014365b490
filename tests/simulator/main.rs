//! The simulator, through whole programs: its clocks, networks, partitions and figures.

mod collectives;
mod network;
mod nodes;
mod partitions;
mod rates;
mod rendezvous;
mod repeatability;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod time;
