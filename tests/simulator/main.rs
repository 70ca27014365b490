//! The simulator, through whole programs: its clocks, networks, partitions and figures.

mod breakdown;
mod collectives;
mod congestion;
mod machines;
mod network;
mod nodes;
mod partitions;
mod rates;
mod rendezvous;
mod repeatability;
mod replay;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod time;
