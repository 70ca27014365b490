//! The address of a card.

use std::fmt;

/// A node's number, by which packets are routed to its card. It is no rank: the runtime's
/// `Placement` says which ranks a node has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct NodeId(pub u16);

impl NodeId {
    /// The node at this place in a topology, or in any table that has a row for each.
    pub const fn from_index(index: usize) -> Self {
        assert!(index <= u16::MAX as usize, "a node's number has 16 bits");
        Self(index as u16)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
