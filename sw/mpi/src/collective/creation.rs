//! Making communicators, whose members must learn one another's ids and agree on their trees.

use super::trees::{TreeSet, Trees};
use crate::communicator::{Comm, Communicator, Group, IDS, Occasion};
use crate::elements::Staged;
use crate::error::{Class, Error, Result};
use crate::library::Library;
use crate::op::{AnyOp, Op, Reducer};
use matchwire_driver::Cookie;
use matchwire_runtime::{Job, Rank};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What each rank tells the others.
#[derive(Clone, Copy)]
struct Vote {
    colour: i32,
    key: i32,
    /// The trees of the communicators that it has, and of those that it has freed lately.
    held: TreeSet,
    retiring: TreeSet,
    /// The one that it will use, or `IDS` if it has none left.
    id: u16,
}

type VoteBytes = [[u8; 4]; 3];

impl Vote {
    fn encode(self) -> VoteBytes {
        let [low, high] = self.id.to_le_bytes();
        [self.colour.to_le_bytes(), self.key.to_le_bytes(), [self.held, self.retiring, low, high]]
    }

    fn decode(&[colour, key, [held, retiring, low, high]]: &VoteBytes) -> Self {
        let (colour, key) = (i32::from_le_bytes(colour), i32::from_le_bytes(key));
        Self { colour, key, held, retiring, id: u16::from_le_bytes([low, high]) }
    }
}

impl Library {
    /// Groups the ranks by `colour`, and orders each group by `key` and then by rank. A rank with
    /// a negative colour joins no group.
    pub fn split(&mut self, parent: &Comm, colour: i32, key: i32) -> Result<Option<Comm>> {
        self.divide(parent, colour, key, parent.boundary())
    }

    /// The same groups, with none of what the program has attached.
    pub fn twin(&mut self, parent: &Comm) -> Result<Comm> {
        Ok(self.split(parent, 0, 0)?.expect("every rank has a colour"))
    }

    /// The same without waiting, and so without asking the switches for trees.
    pub fn start_twin(&mut self, parent: &Comm) -> Result<(Comm, Cookie)> {
        let id = self.comms.free_id().ok_or_else(out_of_ids)?;
        let comm = Communicator::new(id, parent.members.clone(), parent.place, parent.boundary());
        let comm = self.adopt(parent, comm);
        if parent.trees.get().is_some() {
            comm.trees.get_or_init(|| self.cards_alone(&comm));
        }
        let mut ids = vec![[!0; 4]; parent.members.len()];
        ids[parent.place] = (id as u32).to_le_bytes();
        let made = comm.clone();
        let request = self.start_agreeing(parent, ids.into_flattened(), true, move |ids| {
            made.ids.replace(ids.chunks(4).map(|id| u16::from_le_bytes([id[0], id[1]])).collect());
        });
        Ok((comm, request))
    }

    /// Makes one group of both: first those who are not `high`.
    pub fn merge(&mut self, parent: &Comm, high: bool) -> Result<Option<Comm>> {
        self.divide(parent, 0, high.into(), None)
    }

    /// Joins this group with another. Only the leader knows the world rank of the other's leader,
    /// and the occasion.
    pub fn bridge(
        &mut self,
        local: &Comm,
        leader: usize,
        other_leader: Option<(Rank, Occasion)>,
    ) -> Result<Option<Comm>> {
        let mut news = Vec::new();
        if let Some((other, occasion)) = other_leader {
            let leaders = vec![local.world_rank().min(other), local.world_rank().max(other)];
            let leaders = local.ad_hoc(leaders, occasion);
            // The high half of each word tells the other members of the occasion.
            let word = |rank: &Rank| i64::from(occasion.0) << 32 | i64::from(rank.0);
            let own: Vec<_> = local.members.iter().map(word).collect();
            news = self.share(&leaders, &own)?.swap_remove(1 - leaders.place);
        }
        let news = self.share(local, &news)?.swap_remove(leader);
        let occasion = Occasion(news.first().map_or(0, |word| (word >> 32) as u32));
        let remote: Group = news.iter().map(|&word| Rank(word as u16)).collect();
        if remote.iter().any(|member| local.members.contains(member)) {
            return Err(Class::Comm.error("the two groups of an intercommunicator overlap"));
        }
        let mut groups = [local.members.clone(), remote];
        groups.sort();
        self.divide(&local.ad_hoc(groups.concat(), occasion), 0, 0, Some(groups[0].len()))
    }

    /// Every member's words, by place.
    pub fn share(&mut self, comm: &Comm, own: &[i64]) -> Result<Vec<Vec<i64>>> {
        let mut pool = |own: &[i64], start: usize, total: usize| {
            let mut all = vec![!0; total];
            all[start..][..own.len()].copy_from_slice(own);
            let mut bytes: Vec<_> = all.into_iter().flat_map(i64::to_le_bytes).collect();
            self.agree(comm, &mut bytes)?;
            Ok(bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect::<Vec<_>>())
        };
        let lengths = pool(&[own.len() as i64], comm.place, comm.members.len())?;
        let before = |place: usize| lengths[..place].iter().sum::<i64>() as usize;
        let mut words = pool(own, before(comm.place), before(lengths.len()))?.into_iter();
        Ok(lengths.iter().map(|&length| words.by_ref().take(length as usize).collect()).collect())
    }

    /// With a `boundary` each group is an intercommunicator, between the places before and after.
    fn divide(
        &mut self,
        parent: &Comm,
        colour: i32,
        key: i32,
        boundary: Option<usize>,
    ) -> Result<Option<Comm>> {
        // Two threads would choose the same trees and accumulator, so the later goes without.
        let may_claim = !std::mem::replace(&mut self.comms.is_claiming, true);
        let made = self.divide_and_claim(parent, colour, key, boundary, may_claim);
        self.comms.is_claiming &= !may_claim;
        made
    }

    fn divide_and_claim(
        &mut self,
        parent: &Comm,
        colour: i32,
        key: i32,
        boundary: Option<usize>,
        may_claim: bool,
    ) -> Result<Option<Comm>> {
        let mut votes = self.ballot(parent, colour, key, may_claim)?;
        if votes.iter().any(|vote| vote.retiring != 0) {
            if may_claim {
                self.await_retirements(parent, &votes);
            }
            votes = self.ballot(parent, colour, key, may_claim)?;
        }
        let mut places: Vec<_> = (0..votes.len()).filter(|&at| votes[at].colour >= 0).collect();
        let highest_id = places.iter().map(|&at| usize::from(votes[at].id)).max().unwrap_or(0);
        if highest_id == IDS {
            return Err(out_of_ids());
        }
        let is_second = |place: usize| boundary.is_some_and(|boundary| place >= boundary);
        places.sort_by_key(|&at| (votes[at].colour, is_second(at), votes[at].key));

        // The switches decide who gets a tree. This only keeps the groups from racing for one.
        let Job { topology, placement, .. } = self.job;
        let leaf = |rank: Rank| topology.leaf(placement.node_of(rank).index()).0;
        let mut taken_at_leaf = BTreeMap::<usize, TreeSet>::new();
        for (&member, vote) in parent.members.iter().zip(&votes) {
            *taken_at_leaf.entry(leaf(member)).or_default() |= vote.held;
        }
        for (index, group) in
            places.chunk_by(|&a, &b| votes[a].colour == votes[b].colour).enumerate()
        {
            let members: Group = group.iter().map(|&at| parent.members[at]).collect();
            let taken =
                members.iter().fold(0, |taken, &member| taken | taken_at_leaf[&leaf(member)]);
            let choice = highest_id + index;
            if let Some(own) = group.iter().position(|&at| at == parent.place) {
                let boundary = boundary.map(|_| group.partition_point(|&at| !is_second(at)));
                if boundary.is_some_and(|boundary| [0, group.len()].contains(&boundary)) {
                    break;
                }
                let comm = Communicator::new(votes[parent.place].id.into(), members, own, boundary);
                comm.ids.replace(group.iter().map(|&at| votes[at].id).collect());
                let comm = self.adopt(parent, comm);
                if !self.job.host_collectives && boundary.is_none() {
                    self.claim_trees(&comm, choice, taken, may_claim)?;
                }
                return Ok(Some(comm));
            }
            let likely = self.likely_trees(&members, choice, taken);
            for member in members {
                *taken_at_leaf.entry(leaf(member)).or_default() |= likely;
            }
        }
        Ok(None)
    }

    fn adopt(&mut self, parent: &Comm, mut comm: Communicator) -> Comm {
        comm.session = parent.session.clone();
        comm.object.handler.replace(parent.object.handler.borrow().clone());
        self.comms.insert(Rc::new(comm))
    }

    /// Leaves the bitwise AND of every member's bytes. So each can tell the others something, in
    /// a place where they have put ones.
    pub fn agree(&mut self, comm: &Comm, bytes: &mut [u8]) -> Result {
        let agreed = Rc::new(Cell::new(Vec::new()));
        let keeper = agreed.clone();
        let request =
            self.start_agreeing(comm, bytes.into(), false, move |all| keeper.set(all.into()));
        self.wait(request).outcome()?;
        bytes.copy_from_slice(&agreed.take());
        Ok(())
    }

    fn start_agreeing(
        &mut self,
        comm: &Comm,
        bytes: Vec<u8>,
        nonblocking: bool,
        then: impl FnOnce(&[u8]) + 'static,
    ) -> Cookie {
        let reducer = Reducer { op: AnyOp::Predefined(Op::BitAnd), datatype: self.types.byte() };
        self.start_pooling(comm, reducer, Staged::bound_for(bytes, then), nonblocking)
    }

    /// An allreduce in place of the library's own, which the report does not count.
    pub fn start_pooling(
        &mut self,
        comm: &Comm,
        reducer: Reducer,
        memory: Staged,
        nonblocking: bool,
    ) -> Cookie {
        self.start_collective(comm, nonblocking, |all| {
            let bytes = all.schedule.stage(memory).with_width(reducer.datatype.size);
            all.schedule.reducer = Some(reducer);
            all.reduce_among_all(bytes, bytes, None);
        })
    }

    fn ballot(
        &mut self,
        parent: &Comm,
        colour: i32,
        key: i32,
        may_claim: bool,
    ) -> Result<Vec<Vote>> {
        let id = self.comms.free_id().unwrap_or(IDS) as u16;
        let held = if may_claim { trees_of(self.comms.named()) } else { !0 };
        let retiring = trees_of(self.comms.retiring.iter().map(|(comm, _)| comm));
        let mut votes: Vec<VoteBytes> = vec![[[!0; 4]; 3]; parent.members.len()];
        votes[parent.place] = Vote { colour, key, held, retiring, id }.encode();
        self.comms.promised.push(id.into());
        let agreed = self.agree(parent, votes.as_flattened_mut().as_flattened_mut());
        self.comms.promised.retain(|&other| other != usize::from(id));
        agreed.map(|()| votes.iter().map(Vote::decode).collect())
    }

    /// Lets the trees go of each communicator that all its members are now known to have freed.
    fn await_retirements(&mut self, parent: &Comm, votes: &[Vote]) {
        for (comm, request) in std::mem::take(&mut self.comms.retiring) {
            let trees = trees_of([&comm]);
            let has_freed = |member: &Rank| {
                let place = parent.members.iter().position(|other| other == member);
                place.is_some_and(|place| votes[place].held & trees == 0)
            };
            if !self.requests.is_pending(request) || comm.members.iter().all(has_freed) {
                self.wait(request);
            } else {
                self.comms.retiring.push((comm, request));
            }
        }
    }
}

fn out_of_ids() -> Error {
    Class::Other
        .error(format!("all {IDS} communicator ids are in use; free some with MPI_Comm_free"))
}

fn trees_of<'a>(comms: impl IntoIterator<Item = &'a Comm>) -> TreeSet {
    let sets = comms.into_iter().filter_map(|comm| comm.trees.get()).map(Trees::set);
    sets.fold(0, |all, set| all | set)
}
