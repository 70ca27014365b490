//! The format of a recording: each rank's MPI calls, and the time between them.
//!
//! After its signature and format, a file is a row of compressed chunks. The first has the
//! [`Header`] and the last marks the end. Ranks append the others as they fill, so nothing grows in
//! memory. Items are in `postcard`'s encoding, so any change to one makes a new format. The second
//! has only added the calls of threads.

#![forbid(unsafe_code)]

mod chunk;
mod items;
mod read;
mod write;

pub use items::{Argument, Call, Event, Header, Match, Pause, ThreadCall};
pub use read::{RankReader, Recording};
pub use write::{RankWriter, write_end, write_header};

pub const FORMAT: u32 = 2;
const SIGNATURE: &[u8] = b"matchwire recording\n";
