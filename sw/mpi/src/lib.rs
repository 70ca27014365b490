//! MPI with MPICH's ABI, on the driver.
//!
//! The module `c` is the boundary: it decodes handles and checks arguments, a chapter of the
//! standard per file. Everything below it takes checked values.

mod attribute;
mod blocking_send;
mod buffer;
mod buffered;
mod c;
mod callback;
mod collective;
mod communicator;
mod datatype;
mod elements;
mod error;
mod face;
mod file;
mod generalized;
mod handler;
mod handles;
mod journal;
mod library;
mod message;
mod object;
mod op;
mod packet_handler;
mod partitioned;
pub mod payloads;
mod probe;
mod progress;
mod regroup;
mod request;
mod request_index;
mod strided;
mod timer;
mod topology;
mod wait_reason;
mod waiters;
mod window;

pub use c::{coverage, leave_at_exit, replay};
pub use progress::progress_aside;
