//! Collectives in two levels: within each node, and among one member of each, its leader.

use super::Collective;
use super::messages::SHORT_VECTOR_BYTES;
use crate::buffer::Buffer;
use matchwire_runtime::{Placement, Rank};
use std::rc::Rc;

/// A short message costs a rank far less to take than it takes to come, so trees are wide.
const NODE_RADIX: usize = 8;

/// Some places of a communicator, which work as if they were all of it.
pub type Team = Rc<[usize]>;

/// How a communicator's members lie on the nodes.
pub struct Nodes {
    /// The first place on each node, in order.
    pub(super) leaders: Team,
    /// The places on this rank's node, in order.
    own: Team,
    /// Which of the leaders this rank is.
    pub(super) leads: Option<usize>,
    /// Some node has several members.
    pub(super) are_shared: bool,
    /// Each node's members follow one another, so combining by nodes keeps the order of the ranks.
    pub(super) keep_order: bool,
}

impl Nodes {
    pub fn new(members: &[Rank], place: usize, placement: Placement) -> Self {
        let node = |place: usize| placement.node_of(members[place]);
        let leaders: Team = leaders(members, placement).into();
        let runs = members.chunk_by(|&a, &b| placement.node_of(a) == placement.node_of(b));
        Self {
            own: (0..members.len()).filter(|&other| node(other) == node(place)).collect(),
            leads: leaders.binary_search(&place).ok(),
            are_shared: leaders.len() < members.len(),
            keep_order: runs.count() == leaders.len(),
            leaders,
        }
    }

    pub fn count(&self) -> usize {
        self.leaders.len()
    }

    pub(super) fn have_two_levels(&self) -> bool {
        self.are_shared && self.count() > 1
    }
}

/// The first place on each node, in order.
pub(super) fn leaders(members: &[Rank], placement: Placement) -> Vec<usize> {
    let mut is_led = vec![false; placement.node_count().into()];
    let mut is_first =
        |rank| !std::mem::replace(&mut is_led[placement.node_of(rank).index()], true);
    (0..members.len()).filter(|&place| is_first(members[place])).collect()
}

impl<'s> Collective<'_, 's> {
    /// `across` is the broadcast among the leaders, from the one that it is given.
    pub(super) fn broadcast_by_nodes(
        &mut self,
        bytes: Buffer<'s>,
        root: usize,
        across: impl FnOnce(&mut Self, usize),
    ) {
        let nodes = self.nodes();
        if !nodes.have_two_levels() {
            return across(self, root);
        }
        let top = self.leader_of(root);
        self.hand_over(root, bytes, nodes.leaders[top], bytes);
        self.schedule.then();
        self.among(&nodes.leaders, |leaders| across(leaders, top));
        self.schedule.then();
        // The root serves the rest of its own node, while its leader serves the others.
        let source = if nodes.own.contains(&root) { root } else { nodes.own[0] };
        let others = nodes.own[1..].iter().copied().filter(|&place| place != source);
        self.spread(&std::iter::once(source).chain(others).collect(), bytes);
    }

    /// `across` is the reduction among the leaders, and takes a vector, a result and a root too.
    pub(super) fn reduce_by_nodes(
        &mut self,
        vector: Buffer<'s>,
        result: Buffer<'s>,
        root: Option<usize>,
        across: impl FnOnce(&mut Self, Buffer<'s>, Buffer<'s>, Option<usize>),
    ) {
        let nodes = self.nodes();
        let may_regroup = nodes.keep_order || self.schedule.may_reorder();
        if !(nodes.have_two_levels() && may_regroup) {
            return across(self, vector, result, root);
        }
        let partial = self.collect(&nodes.own, vector, result);
        self.schedule.then();
        let top = root.map(|root| self.leader_of(root));
        // A leader whose node has the root has other members, so its `partial` is scratch.
        let relays = root.is_some_and(|root| root != self.rank && nodes.own.contains(&root));
        let total = if relays { partial } else { result };
        self.among(&nodes.leaders, |leaders| across(leaders, partial, total, top));
        self.schedule.then();
        match root.zip(top) {
            Some((root, top)) => self.hand_over(nodes.leaders[top], total, root, result),
            None => self.spread(&nodes.own, result.as_bytes()),
        }
    }

    /// Combines the team's vectors in order. Returns the outcome, which only the first member has.
    /// Those who have a `result` may work in it.
    fn collect(&mut self, team: &Team, vector: Buffer<'s>, result: Buffer<'s>) -> Buffer<'s> {
        if vector.bytes() <= SHORT_VECTOR_BYTES || team.len() == 1 {
            return self.fan_in(team, NODE_RADIX, vector);
        }
        let lacks_room = self.rank == team[0] && result.count() == 0;
        let outcome = if lacks_room { self.schedule.scratch_like(vector) } else { result };
        self.among(team, |team| team.reduce_by_messages(vector, outcome, Some(0)));
        outcome
    }

    /// Copies the first member's bytes to the rest of the team.
    fn spread(&mut self, team: &Team, bytes: Buffer<'s>) {
        self.among(team, |team| match bytes.count() {
            ..=SHORT_VECTOR_BYTES => team.fan_out(&team.ranks_from(0), NODE_RADIX, bytes, 0),
            _ => team.broadcast_by_messages(bytes, 0),
        });
    }

    /// If this rank is in the team, plans with ranks that are places in that.
    fn among(&mut self, team: &Team, plan: impl FnOnce(&mut Self)) {
        let Some(rank) = team.iter().position(|&place| place == self.rank) else { return };
        let whole = (self.rank, self.size);
        (self.rank, self.size, self.schedule.team) = (rank, team.len(), Some(team.clone()));
        plan(self);
        ((self.rank, self.size), self.schedule.team) = (whole, None);
    }

    /// Which of the leaders is on the node of this place.
    fn leader_of(&self, place: usize) -> usize {
        let node = |place: usize| self.job.placement.node_of(self.comm.members[place]);
        let mut leaders = self.nodes().leaders.iter();
        leaders.position(|&leader| node(leader) == node(place)).expect("each node has a leader")
    }
}
