//! Reductions: who does them, and those that are built from others. A `vector` that is `None` is
//! `MPI_IN_PLACE`.

use super::Collective;
use super::messages::{SHORT_VECTOR_BYTES, powers_of_two};
use super::schedule::Place;
use crate::buffer::Buffer;
use crate::elements::{Elements, Usage};
use crate::op::Reducer;
use matchwire_spec::MAX_PAYLOAD_BYTES;

type Vector<'s> = Buffer<'s>;

impl<'s> Collective<'_, 's> {
    /// With no `root` every rank gets the result. The root of an intercommunicator gives no vector.
    pub fn reduce(
        &mut self,
        reducer: &Reducer,
        vector: Option<&Elements>,
        result: Option<&Elements>,
        root: Option<usize>,
    ) {
        let (vector, result) = self.vectors(reducer, vector, result);
        self.schedule.counts_as = Some(match self.comm.is_inter() {
            true => self.reduce_across(vector, result, root),
            false => self.reduce_among_all(vector, result, root),
        });
    }

    /// `counts` has the share of each rank of this group.
    pub fn reduce_scatter(
        &mut self,
        reducer: &Reducer,
        vector: &Elements,
        result: &Elements,
        counts: &[usize],
    ) {
        let (vector, result) = self.vectors(reducer, Some(vector), Some(result));
        if vector.count() == 0 {
            return;
        }
        let shares = |whole: Vector<'s>| {
            let mut end = 0;
            Vec::from_iter(counts.iter().map(|count| {
                end += count;
                whole.part(end - count..end)
            }))
        };
        let how = self.schedule.reducer().in_alu(vector, self.card);
        let tree = how.filter(|_| !self.comm.is_inter()).and_then(|_| self.lone_tree());
        let is_short = match tree {
            // Blocks that fill less than a packet each had better share.
            Some(_) => vector.bytes() < self.size * MAX_PAYLOAD_BYTES,
            None => vector.bytes() <= SHORT_VECTOR_BYTES,
        };
        let (place, own) = if self.comm.is_inter() || is_short {
            let total = self.schedule.scratch_like(vector);
            let place = match self.comm.is_inter() {
                true => self.reduce_across(vector, total, None),
                false => self.reduce_among_all(vector, total, None),
            };
            // A host that only waits copies sooner than its card would.
            self.schedule.offloaded &= self.nonblocking || tree.is_none();
            (place, shares(total)[self.comm.rank()])
        } else if let Some((tree, how)) = tree.zip(how) {
            self.schedule.in_alu = how;
            self.reduce_scatter_in_tree(tree, &shares(vector), result);
            (Place::Switches, result)
        } else {
            let parts: Vec<_> =
                (0..self.size).map(|_| self.schedule.scratch_like(result)).collect();
            self.exchange(&shares(vector), &parts, false);
            self.schedule.then();
            (Place::Hosts, self.schedule.combine_in_pairs(parts))
        };
        self.schedule.counts_as = Some(place);
        self.schedule.then();
        self.schedule.copy(own, result);
    }

    /// A prefix that is `exclusive` leaves out the rank's own vector, and rank 0 has none.
    pub fn scan(
        &mut self,
        reducer: &Reducer,
        vector: Option<&Elements>,
        result: &Elements,
        exclusive: bool,
    ) {
        let first = usize::from(exclusive);
        let has_result = self.rank >= first;
        let vector = vector.or((!has_result).then_some(result));
        let (vector, result) = self.vectors(reducer, vector, has_result.then_some(result));
        if vector.count() == 0 {
            return;
        }
        let other = self.schedule.scratch_like(vector);
        if exclusive {
            self.shift(0, 1, vector, other);
        }
        if !has_result {
            return;
        }
        self.schedule.copy(if exclusive { other } else { vector }, result);
        self.schedule.then();
        for distance in powers_of_two(self.size - first) {
            if self.shift(first, distance, result, other) {
                self.schedule.combine(other, result);
                self.schedule.then();
            }
        }
    }

    /// Of the ranks from `first` on, each sends to the one so many places further. Says whether
    /// this one receives.
    fn shift(&mut self, first: usize, distance: usize, from: Vector<'s>, into: Vector<'s>) -> bool {
        let receives = self.rank >= first + distance;
        if receives {
            self.schedule.receive(self.rank - distance, into);
        }
        if self.rank + distance < self.size {
            self.schedule.send(self.rank + distance, from);
        }
        self.schedule.then();
        receives
    }

    /// Among every place, whatever its group. A rank that gets no result gives an empty one, and
    /// the two buffers may be the same.
    pub(super) fn reduce_among_all(
        &mut self,
        vector: Vector<'s>,
        result: Vector<'s>,
        root: Option<usize>,
    ) -> Place {
        let how = self.schedule.reducer().in_alu(vector, self.card);
        let trees = how.and_then(|_| self.offload(Some(vector)));
        self.reduce_by_nodes(vector, result, root, |all, vector, result, root| match trees {
            Some(trees) => all.reduce_in_network(trees, vector, result, root),
            None => all.reduce_by_messages(vector, result, root),
        });
        let place = match trees {
            Some(trees) if trees.reduce_in_switches(vector) => Place::Switches,
            Some(_) => Place::Cards,
            None if self.schedule.offloaded => Place::Cards,
            None => return Place::Hosts,
        };
        self.schedule.in_alu = how.unwrap_or_default();
        self.schedule.summary = Some((vector.bytes(), root));
        place
    }

    /// Each group's total goes to the other: to its `root`, or to all of it.
    fn reduce_across(
        &mut self,
        vector: Vector<'s>,
        result: Vector<'s>,
        root: Option<usize>,
    ) -> Place {
        let own_group: Vec<_> = self.comm.local.clone().collect();
        let (leader, other_leader) = (own_group[0], self.comm.remote.start);
        if root == Some(self.rank) {
            self.schedule.receive(other_leader, result);
            return Place::Hosts;
        }
        let total = self.fan_in(&own_group, 2, vector);
        if self.rank == leader {
            self.schedule.send(root.unwrap_or(other_leader), total);
        }
        if root.is_none() {
            if self.rank == leader {
                self.schedule.receive(other_leader, result);
                self.schedule.then();
            }
            self.fan_out(&own_group, 2, result, leader);
        }
        Place::Hosts
    }

    /// The program's buffers as the reducer wants them.
    fn vectors(
        &mut self,
        reducer: &Reducer,
        vector: Option<&Elements>,
        result: Option<&Elements>,
    ) -> (Vector<'s>, Vector<'s>) {
        self.schedule.reducer = Some(reducer.clone());
        let mut stage = |elements: &Elements, usage| self.schedule.stage(elements.vector(usage));
        let usage = if vector.is_some() { Usage::Write } else { Usage::Both };
        let result = result.map_or(Buffer::empty(), |result| stage(result, usage));
        (vector.map_or(result, |vector| stage(vector, Usage::Read)), result)
    }
}
