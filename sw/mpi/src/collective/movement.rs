//! Collectives that only move data. `blocks` has a buffer for each rank, and a buffer that is
//! `None` is `MPI_IN_PLACE`.

use super::{Collective, Transfer};
use crate::buffer::Buffer;

/// Peers that a rank deals with at once: enough to hide latency, few enough to keep queues short.
const PEERS_AT_ONCE: usize = 4;

impl Collective<'_> {
    pub fn broadcast(&mut self, buffer: Buffer, root: usize) {
        let (parent, children) = self.binomial_tree(root);
        let sends: Vec<_> = children.into_iter().rev().map(|child| (child, buffer)).collect();
        self.round_of_data(parent.map(|parent| (parent, buffer)), None);
        self.round_of_data(None, sends);
    }

    /// Only the root has `blocks`.
    pub fn gather(&mut self, own: Option<Buffer>, blocks: &[Buffer], root: usize) {
        if self.rank != root {
            return self.round_of_data(None, own.map(|own| (root, own)));
        }
        if let Some(own) = own {
            self.copy(own, blocks[root]);
        }
        for distances in self.batches() {
            let peers: Vec<_> = distances.map(|distance| self.after(distance)).collect();
            self.round_of_data(transfers(peers, blocks), None);
        }
    }

    /// Only the root has `blocks`.
    pub fn scatter(&mut self, blocks: &[Buffer], own: Option<Buffer>, root: usize) {
        if self.rank != root {
            return self.round_of_data(own.map(|own| (root, own)), None);
        }
        self.round_of_data(None, transfers((0..self.size).filter(|&peer| peer != root), blocks));
        if let Some(own) = own {
            self.copy(blocks[root], own);
        }
    }

    pub fn allgather(&mut self, own: Option<Buffer>, blocks: &[Buffer]) {
        if let Some(own) = own {
            self.copy(own, blocks[self.rank]);
        }
        self.pairwise(&vec![blocks[self.rank]; self.size], blocks);
    }

    pub fn alltoall(&mut self, outgoing: Option<&[Buffer]>, incoming: &[Buffer]) {
        let Some(outgoing) = outgoing else {
            let mut copies: Vec<_> =
                incoming.iter().map(|block| block.pack().into_owned()).collect();
            let outgoing: Vec<_> = copies.iter_mut().map(|copy| Buffer::of_bytes(copy)).collect();
            return self.alltoall(Some(&outgoing), incoming);
        };
        if self.library.job.alltoall_posts_all {
            self.round_of_data(
                transfers(0..self.size, incoming),
                transfers(0..self.size, outgoing),
            );
        } else {
            self.copy(outgoing[self.rank], incoming[self.rank]);
            self.pairwise(outgoing, incoming);
        }
    }

    /// Exchanges with every other rank, in an order in which no two ranks send to the same one.
    fn pairwise(&mut self, outgoing: &[Buffer], incoming: &[Buffer]) {
        for distances in self.batches() {
            let sources: Vec<_> = distances.clone().map(|distance| self.before(distance)).collect();
            let targets: Vec<_> = distances.map(|distance| self.after(distance)).collect();
            self.round_of_data(transfers(sources, incoming), transfers(targets, outgoing));
        }
    }

    /// The distances to all other ranks, a few at a time.
    fn batches(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (size, batch) = (self.size, PEERS_AT_ONCE);
        (1..size).step_by(batch).map(move |first| first..size.min(first + batch))
    }

    /// A round without its empty messages, which both ends know to be empty.
    fn round_of_data<'a>(
        &mut self,
        receives: impl IntoIterator<Item = Transfer<'a>>,
        sends: impl IntoIterator<Item = Transfer<'a>>,
    ) {
        let has_data = |(_, buffer): &Transfer| buffer.count > 0;
        let receives: Vec<_> = receives.into_iter().filter(has_data).collect();
        self.round(&receives, &sends.into_iter().filter(has_data).collect::<Vec<_>>());
    }
}

fn transfers<'a>(
    peers: impl IntoIterator<Item = usize>,
    blocks: &[Buffer<'a>],
) -> impl Iterator<Item = Transfer<'a>> {
    peers.into_iter().map(|peer| (peer, blocks[peer]))
}
