//! Which node each rank runs on.

use matchwire_spec::NodeId;
use std::fmt;
use std::ops::Range;

/// A process of the job, by its rank in `MPI_COMM_WORLD`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Rank(pub u16);

impl Rank {
    /// Its place in any table that has a row for each.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// As its number, so that a group prints as a user would write it.
impl fmt::Debug for Rank {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The job's ranks, and the nodes that they run on. Each rank has a node to itself, and the code
/// that depends on that calls [`sole_rank_on`](Self::sole_rank_on).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Placement {
    ranks: u16,
}

impl Placement {
    pub const fn one_per_node(ranks: u16) -> Self {
        Self { ranks }
    }

    pub const fn rank_count(self) -> u16 {
        self.ranks
    }

    pub const fn node_count(self) -> u16 {
        self.ranks
    }

    pub fn ranks(self) -> impl ExactSizeIterator<Item = Rank> {
        (0..self.ranks).map(Rank)
    }

    pub const fn node_of(self, rank: Rank) -> NodeId {
        NodeId(rank.0)
    }

    /// Consecutive ranks are on consecutive nodes.
    pub const fn nodes_of(self, ranks: Range<Rank>) -> Range<NodeId> {
        self.node_of(ranks.start)..self.node_of(ranks.end)
    }

    pub const fn sole_rank_on(self, node: NodeId) -> Rank {
        Rank(node.0)
    }
}
