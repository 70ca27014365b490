//! Barrier, broadcast and reductions as messages alone. The algorithms, and the sizes that choose
//! among them, are MPICH's: Thakur, Rabenseifner and Gropp, "Optimization of Collective
//! Communication Operations in MPICH".

use super::Collective;
use crate::buffer::Buffer;
use std::ops::Range;

/// A longer vector is reduced in parts.
pub const SHORT_VECTOR_BYTES: usize = 2048;
/// From this size and this many ranks on, a broadcast is a scatter and an allgather.
const SCATTERED_BROADCAST_BYTES: usize = 12_288;
const SCATTERED_BROADCAST_RANKS: usize = 8;
/// From this size on, that allgather goes round a ring even among a power of two.
const RING_BYTES: usize = 512 << 10;
/// A part of that scatter from this size on goes alone. Otherwise whoever asks first is served first,
/// though the largest part has the furthest to go.
const LONE_PART_BYTES: usize = 64 << 10;

/// The ranks among which vectors are exchanged: a power of two of them. Of each of the first
/// `pairs` pairs of ranks, the even one stays out and the odd one stands for both.
#[derive(Clone, Copy)]
pub(super) struct Core {
    pub size: usize,
    pub pairs: usize,
}

impl Core {
    pub fn of(ranks: usize) -> Self {
        let size = 1 << ranks.ilog2();
        Self { size, pairs: ranks - size }
    }

    /// The place of a rank, or of the one that stands for it.
    pub fn place(self, rank: usize) -> usize {
        if rank < 2 * self.pairs { rank / 2 } else { rank - self.pairs }
    }

    pub fn rank(self, place: usize) -> usize {
        if place < self.pairs { 2 * place + 1 } else { place + self.pairs }
    }
}

impl<'s> Collective<'_, 's> {
    /// A barrier: after each round a rank has heard from twice as many.
    pub(super) fn dissemination(&mut self) {
        for distance in powers_of_two(self.size) {
            self.schedule.receive(self.before(distance), Buffer::empty());
            self.schedule.send(self.after(distance), Buffer::empty());
            self.schedule.then();
        }
    }

    pub(super) fn broadcast_by_messages(&mut self, buffer: Buffer<'s>, root: usize) {
        if buffer.bytes() < SCATTERED_BROADCAST_BYTES || self.size < SCATTERED_BROADCAST_RANKS {
            self.fan_out(&self.ranks_from(root), 2, buffer, root);
        } else {
            self.scatter_and_allgather(buffer, root);
        }
    }

    pub(super) fn reduce_by_messages(
        &mut self,
        vector: Buffer<'s>,
        result: Buffer<'s>,
        root: Option<usize>,
    ) {
        let in_parts = vector.bytes() > SHORT_VECTOR_BYTES
            && vector.count() >= Core::of(self.size).size
            && self.schedule.reducer().is_predefined();
        match root {
            _ if vector.count() == 0 => {}
            Some(root) if !in_parts => {
                // A binomial tree, whose order is that of the ranks only if it starts from 0.
                let top = if self.schedule.reducer().commutes() { root } else { 0 };
                let total = self.fan_in(&self.ranks_from(top), 2, vector);
                self.hand_over(top, total, root, result);
            }
            _ => self.reduce_in_core(vector, result, root, in_parts),
        }
    }

    fn reduce_in_core(
        &mut self,
        vector: Buffer<'s>,
        result: Buffer<'s>,
        root: Option<usize>,
        in_parts: bool,
    ) {
        let core = Core::of(self.size);
        let stand_in = core.rank(core.place(self.rank));
        let mut work = vector;
        if stand_in != self.rank {
            self.schedule.send(stand_in, vector);
        } else {
            work = if result.count() > 0 { result } else { self.schedule.scratch_like(vector) };
            let other = self.schedule.scratch_like(vector);
            let is_paired = self.rank < 2 * core.pairs;
            let mut own = vector;
            // The first halving can read the vector where it is.
            if is_paired || !in_parts || self.size == 1 {
                self.schedule.copy(vector, work);
                own = work;
            }
            if is_paired {
                self.schedule.receive(self.rank - 1, other);
                self.schedule.then();
                self.schedule.combine(other, work);
            }
            self.schedule.then();
            if in_parts {
                self.halve_and_double(core, own, [work, other], root);
            } else {
                self.recursive_doubling(core, work, other);
            }
        }
        self.schedule.then();
        let even = self.rank & !1;
        if self.rank < 2 * core.pairs && root.is_none_or(|root| root == even) {
            self.hand_over(even + 1, work, even, result);
        }
    }

    fn recursive_doubling(&mut self, core: Core, work: Buffer<'s>, other: Buffer<'s>) {
        for distance in powers_of_two(core.size) {
            let peer = core.rank(core.place(self.rank) ^ distance);
            self.schedule.receive(peer, other);
            self.schedule.send(peer, work);
            self.schedule.then();
            // Both must compute the very same thing, and only a predefined operation is sure to
            // give the same bits either way round.
            if peer < self.rank || self.schedule.reducer().is_predefined() {
                self.schedule.combine(other, work);
            } else {
                self.schedule.combine(work, other);
                self.schedule.then();
                self.schedule.copy(other, work);
            }
            self.schedule.then();
        }
    }

    /// Rabenseifner's: a reduce-scatter by halving, then the same way back to all or to the root.
    fn halve_and_double(
        &mut self,
        core: Core,
        mut vector: Buffer<'s>,
        [work, other]: [Buffer<'s>; 2],
        root: Option<usize>,
    ) {
        let place = core.place(self.rank);
        let mut own = 0..work.count();
        let mut splits = Vec::new();
        for distance in powers_of_two(core.size) {
            let middle = own.start.midpoint(own.end);
            let (low, high) = (own.start..middle, middle..own.end);
            let given;
            (own, given) = if place & distance == 0 { (low, high) } else { (high, low) };
            let (peer, kept) = (core.rank(place ^ distance), work.part(own.clone()));
            let (arriving, addend) = match vector.span() == work.span() {
                true => (other.part(own.clone()), other.part(own.clone())),
                false => (kept, vector.part(own.clone())),
            };
            self.schedule.exchange_and_combine(
                peer,
                [vector.part(given.clone()), arriving],
                [addend, kept],
            );
            splits.push((distance, peer, kept, work.part(given)));
            vector = work;
        }
        for (distance, peer, kept, given) in splits.into_iter().rev() {
            let on_roots_side = root.map(|root| (core.place(root) ^ place) & distance == 0);
            if on_roots_side != Some(false) {
                self.schedule.receive(peer, given);
            }
            if on_roots_side != Some(true) {
                self.schedule.send(peer, kept);
            }
            self.schedule.then();
            if on_roots_side == Some(false) {
                return;
            }
        }
    }

    /// A broadcast of bytes. Places count from the root, which has everything and is sent nothing.
    fn scatter_and_allgather(&mut self, bytes: Buffer<'s>, root: usize) {
        let (size, place) = (self.size, self.before(root));
        let blocks = |Range { start, end }: Range<usize>| {
            bytes.part(start * bytes.count() / size..end.min(size) * bytes.count() / size)
        };
        let reach = if place == 0 { size } else { 1 << place.trailing_zeros() };
        if place != 0 {
            self.schedule.receive(self.before(reach), blocks(place..place + reach));
            self.schedule.then();
        }
        let children: Vec<_> = powers_of_two(reach.min(size - place)).collect();
        for distance in children.into_iter().rev() {
            let part = blocks(place + distance..place + 2 * distance);
            self.schedule.send(self.after(distance), part);
            if part.bytes() >= LONE_PART_BYTES {
                self.schedule.then();
            }
        }
        self.schedule.then();

        let mut exchange = |from: usize, wanted, to: usize, held| {
            if place != 0 {
                self.schedule.receive((root + from) % size, blocks(wanted));
            }
            if to != 0 {
                self.schedule.send((root + to) % size, blocks(held));
            }
            self.schedule.then();
        };
        if size.is_power_of_two() && bytes.count() < RING_BYTES {
            for distance in powers_of_two(size) {
                let run = |place: usize| place & !(distance - 1)..(place | (distance - 1)) + 1;
                let peer = place ^ distance;
                exchange(peer, run(peer), peer, run(place));
            }
        } else {
            let back = |steps: usize| (place + size - steps) % size;
            for turn in 1..size {
                let (wanted, held) = (back(turn), back(turn - 1));
                exchange(back(1), wanted..wanted + 1, (place + 1) % size, held..held + 1);
            }
        }
    }

    pub(super) fn ranks_from(&self, first: usize) -> Vec<usize> {
        (first..self.size).chain(0..first).collect()
    }
}

pub(super) fn powers_of_two(below: usize) -> impl Iterator<Item = usize> {
    (0..).map(|exponent| 1 << exponent).take_while(move |&power| power < below)
}
