//! Drives a design that `matchwire-verilate` has compiled.
//!
//! A cycle goes: set the inputs, [`Model::eval`] if an output that depends on them is wanted, read
//! the outputs, [`Model::tick`].

mod model;
mod wave;

pub use model::{Design, Entries, Model, Pin, Port};
pub use wave::Wave;
