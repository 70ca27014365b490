//! Collectives that move a block for each rank. `blocks` has one for each rank of the remote group,
//! and one that is `None` is `MPI_IN_PLACE`. Empty blocks are not sent, since both ends know them
//! to be empty.

use super::Collective;
use crate::buffer::Buffer;
use crate::elements::{Elements, Staged};
use crate::topology::Neighbours;
use matchwire_spec::MAX_MESSAGE_BYTES;

/// Messages that a rank has pending at once: enough to hide latency, few enough to keep queues
/// short.
const MESSAGES_AT_ONCE: usize = 8;

/// The card takes sends of so much in all before the first block can have come.
const SMALL_EXCHANGE_BYTES: usize = 32 << 10;

/// How the sends and receives of an exchange take turns.
struct Pace {
    /// Sends before the first receive.
    lead: usize,
    /// Receives that are posted together, and so can share lines.
    group: usize,
    /// The most messages that may be pending when the next send begins.
    pending: usize,
}

impl Pace {
    /// The receivers' reads set the order on the links, so only a narrow window keeps ranks in step.
    const RENDEZVOUS: Self = Self { lead: 0, group: 1, pending: MESSAGES_AT_ONCE - 2 };
    /// Blocks leave in the order of their commands. The first keep the link busy during the posting.
    const EAGER: Self = Self { lead: 2, group: 16, pending: 128 };
    /// Only latency counts, so no send waits for a receive to be posted.
    const SMALL: Self = Self { lead: 16, ..Self::EAGER };
}

type Block<'s> = Buffer<'s>;

impl<'s> Collective<'_, 's> {
    /// Only the root has `blocks`.
    pub fn gather(&mut self, own: Option<&Elements>, blocks: &[Elements], root: usize) {
        self.offload_if_nonblocking();
        let own = own.map(|own| self.read(own));
        if self.rank != root {
            return own.into_iter().for_each(|own| self.send_block(root, own));
        }
        if let Some(own) = own {
            let into = self.write(&blocks[root]);
            self.schedule.copy(own, into);
        }
        let first = self.comm.remote.start;
        for peer in (root + 1..self.size).chain(0..root) {
            if self.comm.remote.contains(&peer) {
                self.schedule.at_most_pending(MESSAGES_AT_ONCE - 1);
                let block = self.write(&blocks[peer - first]);
                self.receive_block(peer, block);
            }
        }
    }

    /// Only the root has `blocks`.
    pub fn scatter(&mut self, blocks: &[Elements], own: Option<&Elements>, root: usize) {
        self.offload_if_nonblocking();
        let own = own.map(|own| self.write(own));
        if self.rank != root {
            return own.into_iter().for_each(|own| self.receive_block(root, own));
        }
        for (peer, block) in self.comm.remote.clone().zip(blocks).filter(|&(peer, _)| peer != root)
        {
            let block = self.read(block);
            self.send_block(peer, block);
        }
        if let Some(own) = own {
            let from = self.read(&blocks[root]);
            self.schedule.copy(from, own);
        }
    }

    pub fn allgather(&mut self, own: Option<&Elements>, blocks: &[Elements]) {
        let outgoing = self.read(own.unwrap_or_else(|| &blocks[self.rank]));
        let mut incoming = Vec::new();
        for (peer, block) in blocks.iter().enumerate() {
            let stays = own.is_none() && peer == self.rank;
            incoming.push(if stays { outgoing } else { self.write(block) });
        }
        if self.comm.is_inter() || !self.allgather_in_tree(outgoing, &incoming) {
            self.exchange(&vec![outgoing; blocks.len()], &incoming, self.comm.is_inter());
        }
    }

    pub fn alltoall(&mut self, outgoing: Option<&[Elements]>, incoming: &[Elements]) {
        let outgoing: Vec<_> = match outgoing {
            Some(outgoing) => outgoing.iter().map(|block| self.read(block)).collect(),
            None => incoming.iter().map(|block| self.schedule.stage(block.pack().into())).collect(),
        };
        let incoming: Vec<_> = incoming.iter().map(|block| self.write(block)).collect();
        self.exchange(&outgoing, &incoming, self.comm.is_inter() || self.job.alltoall_posts_all);
    }

    /// An all-to-all of the library's own. Each side has its blocks end to end, with these lengths.
    pub fn exchange_bytes(&mut self, sides: [(Staged, &[usize]); 2]) {
        let [outgoing, incoming] = sides.map(|(memory, lengths)| {
            let (whole, mut end) = (self.schedule.stage(memory), 0);
            Vec::from_iter(lengths.iter().map(|length| {
                end += length;
                whole.part(end - length..end)
            }))
        });
        let longest = outgoing.iter().chain(&incoming).map(Buffer::bytes).max().unwrap_or(0);
        for start in (0..longest).step_by(MAX_MESSAGE_BYTES) {
            let message = |block: &Block<'s>| {
                block.part(start.min(block.bytes())..block.bytes().min(start + MAX_MESSAGE_BYTES))
            };
            let [outgoing, incoming] =
                [&outgoing, &incoming].map(|blocks| Vec::from_iter(blocks.iter().map(message)));
            self.exchange(&outgoing, &incoming, false);
        }
    }

    /// A neighbourhood collective. With one `outgoing` block, every neighbour is sent that.
    pub fn with_neighbours(
        &mut self,
        [sources, destinations]: &[Neighbours; 2],
        outgoing: &[Elements],
        incoming: &[Elements],
    ) {
        self.offload_if_nonblocking();
        for &(source, block) in &sources.ranks {
            let block = self.write(&incoming[block]);
            self.receive_block(source, block);
        }
        let outgoing: Vec<_> = outgoing.iter().map(|block| self.read(block)).collect();
        for &(destination, block) in &destinations.ranks {
            self.send_block(destination, outgoing[block % outgoing.len()]);
        }
    }

    /// Exchanges a block with every rank: all at once, or in an order in which no two ranks send
    /// to the same one.
    pub(super) fn exchange(
        &mut self,
        outgoing: &[Block<'s>],
        incoming: &[Block<'s>],
        at_once: bool,
    ) {
        self.offload_if_nonblocking();
        if at_once {
            let peers = self.comm.remote.clone();
            peers.clone().zip(incoming).for_each(|(peer, &block)| self.receive_block(peer, block));
            return peers.zip(outgoing).for_each(|(peer, &block)| self.send_block(peer, block));
        }
        let Pace { lead, group, pending } = self.pace(outgoing);
        let mut unposted = 1..self.size;
        for distance in 1..self.size {
            self.schedule.at_most_pending(pending);
            if distance > lead && unposted.start <= distance {
                unposted.by_ref().take(group).for_each(|back| self.receive_from(back, incoming));
            }
            self.send_block(self.after(distance), outgoing[self.after(distance)]);
        }
        unposted.for_each(|back| self.receive_from(back, incoming));
        // Last, so that the link is busy meanwhile.
        self.schedule.copy(outgoing[self.rank], incoming[self.rank]);
    }

    fn pace(&self, outgoing: &[Block]) -> Pace {
        let sizes = outgoing.iter().map(Buffer::bytes);
        if self.schedule.offloaded || sizes.clone().any(|size| size > self.job.eager_limit as usize)
        {
            Pace::RENDEZVOUS
        } else if self.size <= Pace::SMALL.lead && sizes.sum::<usize>() <= SMALL_EXCHANGE_BYTES {
            Pace::SMALL
        } else {
            Pace::EAGER
        }
    }

    fn receive_from(&mut self, distance: usize, incoming: &[Block<'s>]) {
        self.receive_block(self.before(distance), incoming[self.before(distance)]);
    }

    /// A host that only waits does better by itself, since it can send eagerly. A card cannot
    /// combine for every operation.
    fn offload_if_nonblocking(&mut self) {
        self.schedule.offloaded =
            self.nonblocking && self.comm.trees.get().is_some() && self.schedule.reducer.is_none();
    }

    fn read(&mut self, block: &Elements) -> Block<'s> {
        self.schedule.stage(block.outgoing())
    }

    fn write(&mut self, block: &Elements) -> Block<'s> {
        self.schedule.stage(block.incoming())
    }

    fn send_block(&mut self, to: usize, block: Block<'s>) {
        if block.count() > 0 {
            self.schedule.send(to, block);
        }
    }

    fn receive_block(&mut self, from: usize, block: Block<'s>) {
        if block.count() > 0 {
            self.schedule.receive(from, block);
        }
    }
}
