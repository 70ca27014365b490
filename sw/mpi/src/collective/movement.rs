//! Collectives that move a block for each rank. `blocks` has a buffer for each, and a buffer that
//! is `None` is `MPI_IN_PLACE`. Empty blocks are not sent, since both ends know them to be empty.

use super::Collective;
use crate::buffer::Buffer;

/// Messages that a rank has pending at once: enough to hide latency, few enough to keep queues
/// short.
const MESSAGES_AT_ONCE: usize = 8;

type Block = Buffer<'static>;

impl Collective<'_> {
    /// Only the root has `blocks`.
    pub fn gather(&mut self, own: Option<Block>, blocks: &[Block], root: usize) {
        if self.rank != root {
            return own.into_iter().for_each(|own| self.send_block(root, own));
        }
        if let Some(own) = own {
            self.schedule.copy(own, blocks[root]);
        }
        for distance in 1..self.size {
            self.schedule.at_most_pending(MESSAGES_AT_ONCE - 1);
            self.receive_block(self.after(distance), blocks[self.after(distance)]);
        }
    }

    /// Only the root has `blocks`.
    pub fn scatter(&mut self, blocks: &[Block], own: Option<Block>, root: usize) {
        if self.rank != root {
            return own.into_iter().for_each(|own| self.receive_block(root, own));
        }
        for peer in (0..self.size).filter(|&peer| peer != root) {
            self.send_block(peer, blocks[peer]);
        }
        if let Some(own) = own {
            self.schedule.copy(blocks[root], own);
        }
    }

    pub fn allgather(&mut self, own: Option<Block>, blocks: &[Block]) {
        self.shifts(&vec![own.unwrap_or(blocks[self.rank]); self.size], blocks);
    }

    pub fn alltoall(&mut self, outgoing: Option<&[Block]>, incoming: &[Block]) {
        let outgoing: Vec<_> = match outgoing {
            Some(outgoing) => outgoing.into(),
            None => incoming.iter().map(|&block| self.snapshot(block)).collect(),
        };
        if self.job.alltoall_posts_all {
            self.offload_if_nonblocking(incoming);
            (0..self.size).for_each(|peer| self.receive_block(peer, incoming[peer]));
            (0..self.size).for_each(|peer| self.send_block(peer, outgoing[peer]));
        } else {
            self.shifts(&outgoing, incoming);
        }
    }

    /// Exchanges with every rank, in an order in which no two ranks send to the same one.
    fn shifts(&mut self, outgoing: &[Block], incoming: &[Block]) {
        self.offload_if_nonblocking(incoming);
        self.schedule.copy(outgoing[self.rank], incoming[self.rank]);
        for distance in 1..self.size {
            let (from, to) = (self.before(distance), self.after(distance));
            self.schedule.at_most_pending(MESSAGES_AT_ONCE - 2);
            self.receive_block(from, incoming[from]);
            self.send_block(to, outgoing[to]);
        }
    }

    /// A host that only waits does better by itself, since it can send eagerly.
    fn offload_if_nonblocking(&mut self, blocks: &[Block]) {
        self.schedule.offloaded =
            self.nonblocking && self.comm.trees.get().is_some() && !blocks[0].has_gaps();
    }

    fn snapshot(&mut self, block: Block) -> Block {
        let mut copy = self.schedule.scratch_like(block);
        copy.unpack(&block.pack());
        copy
    }

    fn send_block(&mut self, to: usize, block: Block) {
        if block.count > 0 {
            self.schedule.send(to, block);
        }
    }

    fn receive_block(&mut self, from: usize, block: Block) {
        if block.count > 0 {
            self.schedule.receive(from, block);
        }
    }
}
