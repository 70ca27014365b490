//! How a cluster is divided among the processes that simulate it.

use crate::Time;
use matchwire_spec::{End, Network};
use std::ops::Range;

/// One of several partitions. Each has a run of nodes, and some of the switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    pub index: usize,
    /// No more than the nodes.
    pub count: usize,
}

impl Partition {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn nodes(self, topology: &Network) -> Range<usize> {
        let first = |index: usize| (index * topology.nodes()).div_ceil(self.count);
        first(self.index)..first(self.index + 1)
    }

    /// A leaf goes with its first node, so that most cards' links stay within a partition.
    pub fn owner(self, topology: &Network, end: End) -> usize {
        match end {
            End::Card(node) => node * self.count / topology.nodes(),
            End::Port { switch, .. } => match topology.peer(End::Port { switch, port: 0 }) {
                Some(card @ End::Card(_)) => self.owner(topology, card),
                _ => switch % self.count,
            },
        }
    }

    #[inline]
    pub fn owns(self, topology: &Network, end: End) -> bool {
        self.count == 1 || self.owner(topology, end) == self.index
    }
}

/// Carries bytes between the partitions. Neither call waits, and messages between two keep their
/// order.
pub trait Transport {
    fn partition(&self) -> Partition;
    fn send(&mut self, to: usize, message: Vec<u8>) -> Result<(), String>;
    fn receive(&mut self, from: usize) -> Result<Option<Vec<u8>>, String>;
}

/// What is on its way over a link, to an end that another partition owns.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Crossing {
    /// The switch, unless it is for a card, and the number of the port or card.
    to: (Option<usize>, usize),
    pub at: Time,
    /// In the backend's own form.
    pub contents: Vec<u8>,
}

impl Crossing {
    pub fn new(to: End, at: Time, contents: Vec<u8>) -> Self {
        let to = match to {
            End::Card(node) => (None, node),
            End::Port { switch, port } => (Some(switch), port),
        };
        Self { to, at, contents }
    }

    pub fn to(&self) -> End {
        let (switch, number) = self.to;
        switch.map_or(End::Card(number), |switch| End::Port { switch, port: number })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_partition_has_nodes_and_owns_just_their_cards() {
        for (nodes, count) in [(2, 2), (5, 4), (37, 3), (1024, 7)] {
            let topology =
                Network::packed(matchwire_spec::FatTree::new(nodes, 16, 1).unwrap(), true);
            for partition in (0..count).map(|index| Partition { index, count }) {
                let owned = (0..nodes).filter(|&node| partition.owns(&topology, End::Card(node)));
                assert!(
                    owned.eq(partition.nodes(&topology)) && !partition.nodes(&topology).is_empty()
                );
            }
        }
    }
}
