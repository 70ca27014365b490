//! Barriers and short reductions of a communicator whose switches cannot do it all: by recursive
//! doubling among the accumulators of its leaders' cards. That beats even a single stand-in.

use super::Collective;
use super::messages::{Core, powers_of_two};
use super::schedule::Step;
use super::trees::Trees;
use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::error::{Result, or_abort};
use crate::library::Library;
use crate::request::{Envelope, Request};
use matchwire_driver::Round;
use matchwire_spec::{Engine, MAX_PAYLOAD_BYTES, NetAddress};

/// An accumulator takes a packet at a time, so a longer vector is quicker in parts by messages.
const MOST_BYTES: usize = 4 * MAX_PAYLOAD_BYTES;

impl Trees {
    /// The accumulator that reduces this vector, if one does.
    pub(super) fn accumulator_for(&self, vector: Buffer) -> Option<u8> {
        self.accumulator.filter(|_| vector.bytes() <= MOST_BYTES)
    }
}

impl<'s> Collective<'_, 's> {
    pub(super) fn accumulate(
        &mut self,
        accumulator: u8,
        vector: Buffer<'s>,
        result: Option<Buffer<'s>>,
    ) {
        for start in (0..vector.bytes().max(1)).step_by(MAX_PAYLOAD_BYTES) {
            let end = vector.bytes().min(start + MAX_PAYLOAD_BYTES);
            let piece = |whole: Buffer<'s>| whole.as_bytes().part(start..end);
            let (vector, result) = (piece(vector), result.map(piece));
            self.schedule.push(Step::Accumulate { accumulator, vector, result });
            self.schedule.then();
        }
    }
}

impl Library {
    /// Gives a new communicator the lowest accumulator that every leader has free, if it needs one.
    pub(super) fn claim_accumulator(
        &mut self,
        comm: &Comm,
        trees: &mut Trees,
        may_claim: bool,
    ) -> Result {
        if !self.needs_accumulator(trees) {
            return Ok(());
        }
        // A communicator that is gone has ended its reductions, and so has emptied its slots.
        let placement = self.job.placement;
        let led = self.comms.alive().filter(|other| other.nodes(placement).leads.is_some());
        let held = led.filter_map(|other| other.trees.get()?.accumulator);
        let all = if may_claim { self.endpoint.counters() } else { 0 };
        let own = held.fold(all, |free, held| free & !(1 << held));
        let mut free = [if comm.nodes(placement).leads.is_some() { own } else { !0 }];
        self.agree(comm, &mut free)?;
        if free != [0] {
            self.add_rounds(comm, trees, free[0].trailing_zeros() as u8);
            // No partial may reach a card that has yet to be given its rounds.
            self.agree(comm, &mut free)?;
        }
        Ok(())
    }

    pub(super) fn needs_accumulator(&self, trees: &Trees) -> bool {
        trees.has_stand_ins && self.endpoint.capabilities().has(Engine::Accumulators)
    }

    pub(super) fn add_rounds(&mut self, comm: &Comm, trees: &mut Trees, accumulator: u8) {
        trees.accumulator = Some(accumulator);
        let (placement, nodes) = (self.job.placement, comm.nodes(self.job.placement));
        let Some(own) = nodes.leads else { return };
        let address = |leader: usize| placement.address_of(comm.members[nodes.leaders[leader]]);
        let mut cookies = Vec::new();
        for round in rounds(own, nodes.count(), address) {
            let cookie = self.begin(Request::new(self.call, Envelope::of_comm(comm)), 0);
            or_abort(self.endpoint.add_round(accumulator, round, cookies.is_empty(), cookie));
            cookies.push(cookie);
        }
        cookies.into_iter().for_each(|cookie| _ = self.wait(cookie));
    }
}

/// A rank's rounds in recursive doubling. One that stands for another has one more at each end.
fn rounds(rank: usize, ranks: usize, address: impl Fn(usize) -> NetAddress) -> Vec<Round> {
    let core = Core::of(ranks);
    let (place, listen) = (core.place(rank), Round { receives: true, ..Round::default() });
    if core.rank(place) != rank {
        return vec![Round { sends: Some((address(rank + 1), 0)), replaces: true, ..listen }];
    }
    let stands_in = |place: usize| place < core.pairs;
    let doubling = powers_of_two(core.size).zip(0..).map(|(distance, round)| {
        let peer = place ^ distance;
        let sends = Some((address(core.rank(peer)), round + u8::from(stands_in(peer))));
        Round { sends, ..listen }
    });
    let answer = || Round { sends: Some((address(rank - 1), 0)), ..Round::default() };
    let (first, last) = (stands_in(place).then_some(listen), stands_in(place).then(answer));
    first.into_iter().chain(doubling).chain(last).collect()
}
