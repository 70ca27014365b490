//! MPI with MPICH's ABI, on the driver.
//!
//! The module `c` is the boundary: it decodes handles and checks arguments, a chapter of the
//! standard per file. Everything below it takes checked values.

mod buffer;
mod c;
mod collective;
mod communicator;
mod datatype;
mod error;
mod library;
mod op;
pub mod platform;
mod probe;
mod progress;
mod request;
