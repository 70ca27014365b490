//! The switch. `README.md` has the theory.

mod crossbar;
mod manager;
mod routes;
mod top;

pub use top::Switch;

use crate::link::CHANNELS;
use matchwire_spec::VirtualChannel;

/// The last channel. Those before it go from one port to one other.
const COLLECTIVE: usize = VirtualChannel::Collective as usize;
const _: () = assert!(COLLECTIVE == CHANNELS - 1);
