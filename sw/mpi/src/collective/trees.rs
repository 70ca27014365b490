//! Claiming the switches' trees for a communicator, and giving them back.

use super::layout::{Entry, Layout, Stage};
use super::nodes::leaders;
use super::schedule::Step;
use crate::communicator::Comm;
use crate::error::{Result, or_abort};
use crate::library::Library;
use crate::request::{Envelope, Request};
use matchwire_driver::Cookie;
use matchwire_runtime::{NodeId, Rank};
use matchwire_spec::{Branch, Element, Engine, Operation, TreeEntry};

/// The tree of every node's first rank, in which they meet at the start and the end of the job.
const FIRST_TREE: u8 = 0;

/// A bit for each tree.
pub type TreeSet = u8;

/// How a communicator's collectives go through the network, as far as this rank must know. Only the
/// nodes' leaders take part, and stages name them by their order.
pub struct Trees {
    /// Those that this rank takes part in, and the last.
    pub(super) stages: Vec<Stage>,
    /// The number of each of the layout's trees. With none, the cards do it all.
    pub(super) ids: Vec<u8>,
    /// Whether a card does a switch's work in any stage, this rank's or not.
    pub(super) has_stand_ins: bool,
    /// That of every leader's card, if there are stand-ins and all had this one free.
    pub(super) accumulator: Option<u8>,
    /// The entries that this rank keeps, and their switches.
    kept: Vec<(usize, TreeEntry)>,
}

impl Trees {
    /// `leads` is as in `Nodes`.
    fn new(Layout { mut stages, entries, .. }: Layout, ids: Vec<u8>, leads: Option<usize>) -> Self {
        let has_stand_ins = stages.iter().any(|stage| stage.tree.is_none());
        let top = stages.pop();
        stages.retain(|stage| leads.is_some_and(|rank| stage.members.contains(&rank)));
        stages.extend(top);
        let kept = entries.into_iter().filter(|entry| Some(entry.keeper) == leads).map(
            |Entry { branch: Branch { switch, children, parent }, tree, .. }| {
                (switch, TreeEntry::new(ids[tree], children, parent))
            },
        );
        Self { stages, kept: kept.collect(), ids, has_stand_ins, accumulator: None }
    }

    pub fn set(&self) -> TreeSet {
        set_of(&self.ids)
    }
}

impl Library {
    /// Takes over the switches of the first tree, whatever an earlier job has left in them.
    pub fn claim_first_trees(&mut self) {
        let (network, nodes) = (self.job.topology, self.job.placement.node_count().into());
        self.has_trees = self.endpoint.capabilities().has(Engine::Collectives)
            && network.spanning_tree(0..nodes, 0).is_some();
        if !self.has_trees {
            self.job.host_collectives = true;
            return;
        }
        let world = self.comms.world.clone();
        let whole = Layout::new(self.job.topology, self.nodes_of(&world.members), 0, |_| true);
        let leads = world.nodes(self.job.placement).leads;
        let first = Trees::new(whole.clone(), vec![FIRST_TREE], leads);
        let all_trees = 0..self.endpoint.capabilities().trees;
        let switches = first.kept.iter().map(|&(switch, _)| switch);
        let mut stores: Vec<_> = switches
            .flat_map(|switch| all_trees.clone().map(move |tree| (switch, freed(tree))))
            .collect();
        stores.extend(&first.kept);

        if !self.job.host_collectives {
            let layout = self.layout(&world.members, 0);
            let mut trees = match self.lowest_trees(layout.trees, 0) {
                _ if layout == whole => first,
                Some(ids) => {
                    let trees = Trees::new(layout, ids, leads);
                    stores.extend(&trees.kept);
                    trees
                }
                None => self.cards_alone(&world),
            };
            // The leaders are the nodes' first ranks, which have the first accumulator.
            if self.needs_accumulator(&trees) {
                self.add_rounds(&world, &mut trees, 0);
            }
            world.trees.get_or_init(|| trees);
        }
        self.store_entries(&world, &stores);
    }

    /// The library's own barrier: within each node, among the nodes' first ranks, and within each
    /// node again. It sends no message, so no card counts it, and no call of the
    /// program gives its operation for its element, so none can be mistaken for it. Only
    /// without the engine for collectives, or the links for a tree, must it send messages after all.
    pub fn internal_barrier(&mut self) {
        let (world, placement) = (self.comms.world.clone(), self.job.placement);
        let meet_node = |mpi: &mut Self| {
            let request = mpi.requests.insert(Request::new(mpi.call, Envelope::of_comm(&world)));
            mpi.endpoint.meet_node(request);
            mpi.wait(request);
        };
        meet_node(self);
        if placement.node_count() == 1 {
            return;
        }
        let (leads, has_trees) = (world.nodes(placement).leads.is_some(), self.has_trees);
        let request = self.start_collective(&world, false, |all| {
            if !has_trees {
                return all.dissemination();
            }
            all.schedule.in_alu = (Operation::Xor, Element::F64);
            let step = Step::Aggregate { tree: FIRST_TREE, bytes: 0, vector: None, result: None };
            all.schedule.steps.extend(leads.then_some((0, step)));
        });
        self.wait(request);
        meet_node(self);
    }

    /// Gives a new communicator the lowest trees, outside `taken`, that all its switches grant.
    /// Its members agree on each try, so if the trees run out they fall back together.
    pub(super) fn claim_trees(
        &mut self,
        comm: &Comm,
        choice: usize,
        mut taken: TreeSet,
        may_claim: bool,
    ) -> Result {
        let layout = self.layout(&comm.members, choice);
        let mut trees = loop {
            let Some(ids) = self.lowest_trees(layout.trees, taken) else {
                break self.cards_alone(comm);
            };
            let trees = Trees::new(layout.clone(), ids, comm.nodes(self.job.placement).leads);
            let Some(&lowest) = trees.ids.first() else { break trees };
            let granted = self.store_entries(comm, &trees.kept);
            let mut all_granted = [u8::from(granted.len() == trees.kept.len())];
            self.agree(comm, &mut all_granted)?;
            if all_granted == [1] {
                break trees;
            }
            let returns = granted.iter().map(|&(switch, entry)| (switch, freed(entry.tree)));
            self.store_entries(comm, &returns.collect::<Vec<_>>());
            taken |= 1 << lowest;
        };
        self.claim_accumulator(comm, &mut trees, may_claim)?;
        comm.trees.get_or_init(|| trees);
        Ok(())
    }

    /// `MPI_Comm_free`. It does not wait: the trees go once every member has called it, since
    /// until then a result may still be on its way down.
    pub fn free_comm(&mut self, comm: &Comm) {
        self.comms.free(comm.id);
        let Some(trees) = comm.trees.get().filter(|trees| !trees.ids.is_empty()) else { return };
        let request = self.start_collective(comm, true, |all| {
            all.dissemination();
            for &(switch, TreeEntry { tree, .. }) in &trees.kept {
                all.schedule.push(Step::Release { switch, tree });
            }
        });
        self.comms.retiring.push((comm.clone(), request));
    }

    /// The trees that a communicator of these ranks would try first.
    pub(super) fn likely_trees(&self, members: &[Rank], choice: usize, taken: TreeSet) -> TreeSet {
        self.lowest_trees(self.layout(members, choice).trees, taken).map_or(0, |ids| set_of(&ids))
    }

    pub(super) fn store_entry(&mut self, comm: &Comm, switch: usize, entry: TreeEntry) -> Cookie {
        let cookie = self.begin(Request::new(self.call, Envelope::of_comm(comm)), 0);
        let address = NodeId::from_index(self.job.topology.address(switch));
        or_abort(self.endpoint.store_tree(address, entry, cookie));
        cookie
    }

    /// Returns those that were not refused.
    fn store_entries(
        &mut self,
        comm: &Comm,
        stores: &[(usize, TreeEntry)],
    ) -> Vec<(usize, TreeEntry)> {
        let cookies: Vec<_> =
            stores.iter().map(|&(switch, entry)| self.store_entry(comm, switch, entry)).collect();
        self.wait_all(&cookies);
        let granted = cookies.into_iter().map(|cookie| !self.requests.remove(cookie).refused);
        stores
            .iter()
            .zip(granted)
            .filter_map(|(&store, granted)| granted.then_some(store))
            .collect()
    }

    /// Of the roots from `choice` on, takes the first that needs the fewest stand-ins.
    fn layout(&self, members: &[Rank], choice: usize) -> Layout {
        let share = self.job.aggregating_share;
        // Those that aggregate are spread evenly over the switches' numbers.
        let among = |switches: usize| (switches as f64 * share) as usize;
        let aggregates = |switch| among(switch + 1) > among(switch);
        let roots = if share < 1.0 { self.job.topology.radix() } else { 1 };
        (choice..choice + roots)
            .map(|choice| {
                Layout::new(self.job.topology, self.nodes_of(members), choice, aggregates)
            })
            .min_by_key(|layout| layout.stages.len())
            .expect("at least one root")
    }

    pub(super) fn cards_alone(&self, comm: &Comm) -> Trees {
        Trees::new(
            Layout::new(self.job.topology, self.nodes_of(&comm.members), 0, |_| false),
            Vec::new(),
            comm.nodes(self.job.placement).leads,
        )
    }

    fn nodes_of(&self, members: &[Rank]) -> impl Iterator<Item = NodeId> + Clone {
        let placement = self.job.placement;
        leaders(members, placement).into_iter().map(move |place| placement.node_of(members[place]))
    }

    fn lowest_trees(&self, count: usize, taken: TreeSet) -> Option<Vec<u8>> {
        let built = FIRST_TREE + 1..self.endpoint.capabilities().trees;
        let ids: Vec<_> = built.filter(|id| taken >> id & 1 == 0).take(count).collect();
        (ids.len() == count).then_some(ids)
    }
}

fn set_of(ids: &[u8]) -> TreeSet {
    ids.iter().map(|id| 1 << id).sum()
}

fn freed(tree: u8) -> TreeEntry {
    TreeEntry { tree, ..TreeEntry::default() }
}
