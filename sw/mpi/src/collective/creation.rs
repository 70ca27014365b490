//! Making communicators, whose members must agree on an id that is free on all of them, and on
//! their trees.

use super::trees::{TreeSet, Trees};
use crate::buffer::Buffer;
use crate::communicator::{Comm, FreeIds, IDS};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::op::{AnyOp, Op};
use std::collections::BTreeMap;

/// What each rank tells the others.
#[derive(Clone, Copy)]
struct Vote {
    colour: i32,
    key: i32,
    /// The trees of the communicators that it has, and of those that it has freed lately.
    held: TreeSet,
    retiring: TreeSet,
}

type VoteBytes = [[u8; 4]; 3];

impl Vote {
    fn encode(self) -> VoteBytes {
        [self.colour.to_le_bytes(), self.key.to_le_bytes(), [self.held, self.retiring, 0, 0]]
    }

    fn decode(&[colour, key, [held, retiring, ..]]: &VoteBytes) -> Self {
        Self { colour: i32::from_le_bytes(colour), key: i32::from_le_bytes(key), held, retiring }
    }
}

impl Library {
    /// Groups the ranks by `colour`, and orders each group by `key` and then by rank. A rank with
    /// a negative colour joins no group.
    pub fn split(&mut self, parent: &Comm, colour: i32, key: i32) -> Result<Option<Comm>> {
        let (mut free, mut votes) = self.ballot(parent, colour, key)?;
        if votes.iter().any(|vote| vote.retiring != 0) {
            self.await_retirements(parent, &votes);
            (free, votes) = self.ballot(parent, colour, key)?;
        }
        let id = (0..IDS).find(|id| free[id / 8] >> (id % 8) & 1 == 1).ok_or_else(|| {
            Class::Other.error(format!(
                "all {IDS} communicator ids are in use; free some with MPI_Comm_free"
            ))
        })?;

        let mut ranks: Vec<_> =
            (0..parent.size()).filter(|&rank| votes[rank].colour >= 0).collect();
        ranks.sort_by_key(|&rank| (votes[rank].colour, votes[rank].key));
        // The switches decide who gets a tree. This only keeps the groups from racing for one.
        let leaf = |node: u16| self.job.topology.leaf(node.into()).0;
        let mut taken_at_leaf = BTreeMap::<usize, TreeSet>::new();
        for (&node, vote) in parent.nodes.iter().zip(&votes) {
            *taken_at_leaf.entry(leaf(node)).or_default() |= vote.held;
        }
        for (index, group) in
            ranks.chunk_by(|&a, &b| votes[a].colour == votes[b].colour).enumerate()
        {
            let nodes: Vec<_> = group.iter().map(|&rank| parent.nodes[rank]).collect();
            let taken = nodes.iter().fold(0, |taken, &node| taken | taken_at_leaf[&leaf(node)]);
            let choice = id + index;
            if let Some(own) = group.iter().position(|&rank| rank == parent.rank) {
                let comm = self.comms.create(id, nodes, own);
                comm.set_errors_return(parent.errors_return());
                if !self.job.host_collectives {
                    self.claim_trees(&comm, choice, taken)?;
                }
                return Ok(Some(comm));
            }
            let likely = self.likely_trees(&nodes, choice, taken);
            for node in nodes {
                *taken_at_leaf.entry(leaf(node)).or_default() |= likely;
            }
        }
        Ok(None)
    }

    /// Leaves the bitwise AND of every member's bytes.
    pub(super) fn agree(&mut self, comm: &Comm, bytes: &mut [u8]) -> Result {
        // SAFETY: the collective is over before this function returns.
        let bytes = unsafe { Buffer::of_bytes(bytes).unbound() };
        self.collective(comm, |all| {
            all.reduce(AnyOp::Predefined(Op::BitAnd), bytes, bytes, None);
        })
    }

    /// One bitwise AND does it all: it leaves the ids that are free everywhere, and each rank's
    /// vote in a place where the others have put ones.
    fn ballot(&mut self, parent: &Comm, colour: i32, key: i32) -> Result<(Vec<u8>, Vec<Vote>)> {
        let free = if colour < 0 { [!0; _] } else { self.comms.free_ids() };
        let held = trees_of(self.comms.named());
        let retiring = trees_of(self.comms.retiring.iter().map(|(comm, _)| comm));
        let mut votes: Vec<VoteBytes> = vec![[[!0; 4]; 3]; parent.size()];
        votes[parent.rank] = Vote { colour, key, held, retiring }.encode();
        let mut ballot = [&free, votes.as_flattened().as_flattened()].concat();
        self.agree(parent, &mut ballot)?;
        let votes = ballot.split_off(size_of::<FreeIds>());
        Ok((ballot, votes.as_chunks().0.as_chunks().0.iter().map(Vote::decode).collect()))
    }

    /// Lets the trees go of each communicator that all its members are now known to have freed.
    fn await_retirements(&mut self, parent: &Comm, votes: &[Vote]) {
        for (comm, request) in std::mem::take(&mut self.comms.retiring) {
            let trees = trees_of([&comm]);
            let has_freed = |node: &u16| {
                let rank = parent.nodes.iter().position(|other| other == node);
                rank.is_some_and(|rank| votes[rank].held & trees == 0)
            };
            if !self.requests.is_pending(request) || comm.nodes.iter().all(has_freed) {
                self.wait(request);
            } else {
                self.comms.retiring.push((comm, request));
            }
        }
    }
}

fn trees_of<'a>(comms: impl IntoIterator<Item = &'a Comm>) -> TreeSet {
    let sets = comms.into_iter().filter_map(|comm| comm.trees.get()).map(Trees::set);
    sets.fold(0, |all, set| all | set)
}
