//! The switch. `README.md` has the theory.

mod aggregator;
mod crossbar;
mod egress;
mod gather;
mod ingress;
mod multicast;
mod route;
mod top;
mod tree;

pub use top::Switch;

use matchwire_spec::Channel;

const CHANNELS: usize = Channel::ALL.len();
/// The last channel. Those before it go from one port to one other.
const COLLECTIVE: usize = Channel::Collective as usize;
const _: () = assert!(COLLECTIVE == CHANNELS - 1);
