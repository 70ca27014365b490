//! The MPI library, judged by the self-checking programs in `tests/programs`.

mod basics;
mod collectives;
mod files;
mod handlers;
mod matching;
mod shared_nodes;
mod standard;
#[path = "../support/mod.rs"]
mod support;
mod threads;
