//! Collectives. Each is described once, as a schedule of steps, which the card or the host runs.

mod accumulators;
mod blocks;
mod creation;
mod layout;
mod messages;
mod movement;
mod network;
mod nodes;
mod reductions;
mod running;
mod schedule;
mod trees;

pub use nodes::Nodes;
pub use running::Runs;
pub use trees::Trees;

use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::elements::Elements;
use matchwire_runtime::Job;
use matchwire_spec::Capabilities;
use schedule::Schedule;

/// Plans one rank's part in one collective.
///
/// The buffers that its schedule lends are valid for `'s`. A plan must suit any `'s`, so it cannot
/// keep one anywhere but in the schedule's own steps.
pub struct Collective<'a, 's> {
    comm: &'a Comm,
    job: Job,
    card: Capabilities,
    /// The rank's place, and the number of places: both groups' in an intercommunicator. While a
    /// team works alone, they are that team's.
    rank: usize,
    size: usize,
    /// The call returns before the collective is over.
    nonblocking: bool,
    schedule: Schedule<'s>,
}

impl<'a, 's> Collective<'a, 's> {
    pub fn barrier(&mut self) {
        let nothing = Buffer::empty();
        let trees = self.offload(Some(nothing));
        self.reduce_by_nodes(nothing, nothing, None, |all, _, _, _| match trees {
            Some(trees) => all.reduce_in_network(trees, nothing, nothing, None),
            None => all.dissemination(),
        });
    }

    /// In an intercommunicator, the rest of the root's group takes no part.
    pub fn broadcast(&mut self, elements: &Elements, root: usize) {
        let is_root = self.rank == root;
        let bytes =
            self.schedule.stage(if is_root { elements.outgoing() } else { elements.incoming() });
        if bytes.count() == 0 {
            return;
        }
        if self.comm.is_inter() {
            let others = if is_root { &self.comm.remote } else { &self.comm.local };
            let members: Vec<_> = std::iter::once(root).chain(others.clone()).collect();
            return self.fan_out(&members, 2, bytes, root);
        }
        let trees = self.offload(None);
        self.broadcast_by_nodes(bytes, root, |all, root| match trees {
            Some(trees) => all.broadcast_in_network(trees, bytes, root),
            None => all.broadcast_by_messages(bytes, root),
        });
    }

    fn nodes(&self) -> &'a Nodes {
        self.comm.nodes(self.job.placement)
    }

    /// Decides whether cards may run the schedule. Returns the trees that join the nodes, if any.
    fn offload(&mut self, reduced: Option<Buffer>) -> Option<&'a Trees> {
        let (trees, nodes) = (self.comm.trees.get()?, self.nodes());
        let accumulator = reduced.and_then(|vector| trees.accumulator_for(vector));
        let sends_across = trees.has_stand_ins && accumulator.is_none();
        // Within a node, hosts that only wait do better by themselves, since they can send eagerly.
        self.schedule.offloaded = self.nonblocking || sends_across || !nodes.are_shared;
        (nodes.count() > 1).then_some(trees)
    }

    /// The rank so many places after this one, around the ring of all.
    fn after(&self, distance: usize) -> usize {
        (self.rank + distance) % self.size
    }

    fn before(&self, distance: usize) -> usize {
        (self.rank + self.size - distance) % self.size
    }

    /// Combines the vectors of `members` in their order, up a tree in which the first of every
    /// `radix` collects from the others. Returns the result, which only the first member has.
    fn fan_in(&mut self, members: &[usize], radix: usize, mut partial: Buffer<'s>) -> Buffer<'s> {
        let (parent, levels) = relatives(members, self.rank, radix);
        for children in levels {
            let mut parts = vec![partial];
            for child in children {
                let part = self.schedule.scratch_like(partial);
                self.schedule.receive(child, part);
                parts.push(part);
            }
            self.schedule.then();
            partial = self.schedule.combine_in_pairs(parts);
        }
        if let Some(parent) = parent {
            self.schedule.send(parent, partial);
            self.schedule.then();
        }
        partial
    }

    /// Copies the first member's buffer down the same tree, to all but `holder`, who has it.
    fn fan_out(&mut self, members: &[usize], radix: usize, buffer: Buffer<'s>, holder: usize) {
        let (parent, levels) = relatives(members, self.rank, radix);
        if let Some(parent) = parent.filter(|_| self.rank != holder) {
            self.schedule.receive(parent, buffer);
            self.schedule.then();
        }
        for child in levels.into_iter().rev().flatten().filter(|&child| child != holder) {
            self.schedule.send(child, buffer);
        }
    }

    /// Brings what rank `from` has in `held` to the `into` of rank `to`.
    fn hand_over(&mut self, from: usize, held: Buffer<'s>, to: usize, into: Buffer<'s>) {
        match (self.rank == from, self.rank == to) {
            (true, true) => self.schedule.copy(held, into),
            (true, false) => self.schedule.send(to, held),
            (false, true) => self.schedule.receive(from, into),
            (false, false) => {}
        }
    }
}

/// A member's parent, and its children level by level from the nearest, in a k-nomial tree.
fn relatives(members: &[usize], rank: usize, radix: usize) -> (Option<usize>, Vec<Vec<usize>>) {
    let place = members.iter().position(|&member| member == rank).expect("a member");
    let mut levels = Vec::new();
    let mut stride = 1;
    while stride < members.len() {
        let group = stride * radix;
        if !place.is_multiple_of(group) {
            return (Some(members[place - place % group]), levels);
        }
        let children = (place + stride..members.len().min(place + group)).step_by(stride);
        levels.push(children.map(|child| members[child]).collect());
        stride = group;
    }
    (None, levels)
}
