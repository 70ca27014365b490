//! Reduce-scatter and allgather in the switches. Each rank's block takes its turn in the tree, as a
//! reduction that one member keeps or a broadcast that one gives.

use super::Collective;
use super::layout::Stage;
use super::network::Part;
use crate::buffer::Buffer;
use matchwire_spec::{Element, Operation};

/// A tree sends each member its own block too. Among fewer, that costs more than the tree saves.
const LEAST_GATHERING: usize = 8;
/// Up to this mean size, copying blocks in and out of one vector costs less than a command for each.
const MOST_COPIED_BYTES: usize = 128;

impl<'s> Collective<'_, 's> {
    /// The tree that joins all the members, if each has a node to itself and no card stands in.
    pub(super) fn lone_tree(&self) -> Option<u8> {
        let trees = self.comm.trees.get().filter(|_| !self.nodes().are_shared)?;
        let [Stage { tree, .. }] = trees.stages[..] else { return None };
        Some(trees.ids[tree.filter(|_| !trees.has_stand_ins)?])
    }

    /// `result` may be the start of the first block: no byte of it comes before that was read.
    pub(super) fn reduce_scatter_in_tree(
        &mut self,
        tree: u8,
        blocks: &[Buffer<'s>],
        result: Buffer<'s>,
    ) {
        self.offload(None);
        let part = |(rank, &block): (usize, &Buffer<'s>)| Part {
            bytes: block.bytes(),
            vector: Some(block),
            result: (rank == self.rank).then_some(result),
        };
        let parts = blocks.iter().enumerate().map(part).filter(|part| part.bytes > 0);
        self.aggregate_parts(tree, &Vec::from_iter(parts));
    }

    /// Says whether it has planned it.
    pub(super) fn allgather_in_tree(&mut self, mut own: Buffer<'s>, blocks: &[Buffer<'s>]) -> bool {
        let Some(tree) = self.lone_tree().filter(|_| self.size >= LEAST_GATHERING) else {
            return false;
        };
        let total = blocks.iter().map(Buffer::bytes).sum();
        let shares_packets = total <= self.size * MOST_COPIED_BYTES && !self.nonblocking;
        self.schedule.offloaded = !shares_packets && own.bytes() == blocks[self.rank].bytes();
        if own.bytes() != blocks[self.rank].bytes() {
            // The host's copy reports the error, and the others still get a block.
            self.schedule.copy(own, blocks[self.rank]);
            self.schedule.then();
            own = blocks[self.rank];
        }
        if shares_packets {
            self.gather_by_or(tree, own, blocks, total);
            return true;
        }
        let part = |(rank, &block): (usize, &Buffer<'s>)| Part {
            bytes: block.bytes(),
            vector: (rank == self.rank).then_some(own),
            result: (rank != self.rank || block.address() != own.address()).then_some(block),
        };
        let parts = blocks.iter().enumerate().map(part).filter(|part| part.bytes > 0);
        self.aggregate_parts(tree, &Vec::from_iter(parts));
        true
    }

    /// One allreduce, of vectors that are zero but for each member's own block.
    fn gather_by_or(&mut self, tree: u8, own: Buffer<'s>, blocks: &[Buffer<'s>], total: usize) {
        if total == 0 {
            return;
        }
        let (whole, mut end) = (self.schedule.stage(vec![0; total].into()), 0);
        let places = Vec::from_iter(blocks.iter().map(|block| {
            end += block.bytes();
            whole.part(end - block.bytes()..end)
        }));
        self.schedule.in_alu = (Operation::Or, Element::U32);
        self.schedule.copy(own, places[self.rank]);
        self.schedule.then();
        self.aggregate(tree, whole, Some(whole), Some(whole));
        places.into_iter().zip(blocks).for_each(|(place, &block)| self.schedule.copy(place, block));
    }
}
