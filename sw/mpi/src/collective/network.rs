//! Barrier, broadcast and reductions without the hosts: up the stages of a layout, and down again.
//! The ranks here are the nodes' leaders.

use super::Collective;
use super::layout::Stage;
use super::messages::SHORT_VECTOR_BYTES;
use super::schedule::Step;
use super::trees::Trees;
use crate::buffer::Buffer;
use matchwire_spec::{MAX_PAYLOAD_BYTES, SWITCH_PORTS};

/// A tree's credits are spent in this many steps, so that most of them stay in use.
const PIECES_IN_FLIGHT: usize = 4;

/// So many bytes of a tree's traffic, with this member's vector and result if it has them.
pub(super) struct Part<'s> {
    pub bytes: usize,
    pub vector: Option<Buffer<'s>>,
    pub result: Option<Buffer<'s>>,
}

impl<'s> Collective<'_, 's> {
    pub(super) fn broadcast_in_network(&mut self, trees: &Trees, bytes: Buffer<'s>, root: usize) {
        let top = trees.stages.last().expect("a stage joins the nodes");
        if trees.leave_to_cards(bytes) {
            return self.broadcast_by_messages(bytes, root);
        }
        let source = if is_tree_with(top, root) { root } else { top.members[0] };
        self.hand_over(root, bytes, source, bytes);
        self.schedule.then();
        self.descend(trees, top, source, bytes, root);
        self.descend_below_top(trees, bytes, root);
    }

    pub(super) fn reduce_in_network(
        &mut self,
        trees: &Trees,
        vector: Buffer<'s>,
        result: Buffer<'s>,
        root: Option<usize>,
    ) {
        if let Some(accumulator) = trees.accumulator_for(vector) {
            let result = root.is_none_or(|root| root == self.rank).then_some(result);
            return self.accumulate(accumulator, vector, result);
        }
        let (top, below) = trees.stages.split_last().expect("a stage joins the nodes");
        if trees.leave_to_cards(vector) {
            return self.reduce_by_messages(vector, result, root);
        }
        let mut partial = vector;
        for stage in below {
            partial = self.ascend(trees, stage, partial);
        }
        let leader = top.members[0];
        if let Some(tree) = top.tree.filter(|_| root.is_none_or(|root| is_tree_with(top, root))) {
            if top.members.contains(&self.rank) {
                let result = root.is_none_or(|root| root == self.rank).then_some(result);
                self.aggregate(trees.ids[tree], vector, Some(partial), result);
            }
        } else {
            partial = self.ascend(trees, top, partial);
            self.hand_over(leader, partial, root.unwrap_or(leader), result);
            if root.is_none() {
                let held = if self.rank == leader { partial } else { result };
                self.descend(trees, top, leader, held, leader);
                return self.descend_below_top(trees, held, leader);
            }
        }
        if root.is_none() {
            self.descend_below_top(trees, result, leader);
        }
    }

    /// Returns the stage's outcome, which only its first member has.
    fn ascend(&mut self, trees: &Trees, stage: &Stage, own: Buffer<'s>) -> Buffer<'s> {
        match stage.tree {
            _ if !stage.members.contains(&self.rank) => own,
            Some(tree) => {
                let leads = self.rank == stage.members[0];
                let outcome = leads.then(|| self.schedule.scratch_like(own));
                self.aggregate(trees.ids[tree], own, Some(own), outcome);
                outcome.unwrap_or(own)
            }
            None => self.fan_in(&stage.members, SWITCH_PORTS, own),
        }
    }

    fn descend_below_top(&mut self, trees: &Trees, bytes: Buffer<'s>, holder: usize) {
        for stage in trees.stages.iter().rev().skip(1) {
            self.descend(trees, stage, stage.members[0], bytes, holder);
        }
    }

    /// Copies the bytes of `source` to the other members, but for `holder`, who has them.
    fn descend(
        &mut self,
        trees: &Trees,
        stage: &Stage,
        source: usize,
        bytes: Buffer<'s>,
        holder: usize,
    ) {
        match stage.tree {
            _ if !stage.members.contains(&self.rank) => {}
            Some(tree) => {
                let (gives, has) = (self.rank == source, [source, holder].contains(&self.rank));
                // The tree has all its credits once all earlier steps are over.
                self.schedule.then();
                let (vector, result) = (gives.then_some(bytes), (!has).then_some(bytes));
                self.aggregate(trees.ids[tree], bytes, vector, result);
            }
            None => self.fan_out(&stage.members, SWITCH_PORTS, bytes, holder),
        }
    }

    /// Streams a vector of this `shape` through a tree.
    pub(super) fn aggregate(
        &mut self,
        tree: u8,
        shape: Buffer,
        vector: Option<Buffer<'s>>,
        result: Option<Buffer<'s>>,
    ) {
        self.aggregate_parts(tree, &[Part { bytes: shape.bytes(), vector, result }]);
    }

    /// No piece is given before there are credits for it, since it would hold up the card's other
    /// commands until every member came.
    pub(super) fn aggregate_parts(&mut self, tree: u8, parts: &[Part<'s>]) {
        let credits = usize::from(self.card.tree_credits);
        let longest = parts.iter().map(|part| part.bytes.div_ceil(MAX_PAYLOAD_BYTES)).max();
        let piece_packets = longest.unwrap_or(0).clamp(1, credits.div_ceil(PIECES_IN_FLIGHT));
        let piece_bytes = piece_packets * MAX_PAYLOAD_BYTES;
        for &Part { bytes: total, vector, result } in parts {
            for start in (0..total.max(1)).step_by(piece_bytes) {
                let bytes = piece_bytes.min(total - start);
                let piece = |whole: Buffer<'s>| whole.as_bytes().part(start..start + bytes);
                let (vector, result) = (vector.map(piece), result.map(piece));
                self.schedule.at_most_pending(credits / piece_packets - 1);
                self.schedule.push(Step::Aggregate { tree, bytes, vector, result });
            }
        }
        self.schedule.then();
    }
}

impl Trees {
    /// Whether any switch takes part.
    pub(super) fn reduce_in_switches(&self, vector: Buffer) -> bool {
        !self.ids.is_empty()
            && !self.leave_to_cards(vector)
            && self.accumulator_for(vector).is_none()
    }

    /// Unless switches do it all, cards share out a long vector as hosts would. A stand-in would
    /// have to take all of it from each child, over its one link.
    pub(super) fn leave_to_cards(&self, vector: Buffer) -> bool {
        self.has_stand_ins && vector.bytes() > SHORT_VECTOR_BYTES
    }
}

fn is_tree_with(stage: &Stage, rank: usize) -> bool {
    stage.tree.is_some() && stage.members.contains(&rank)
}
