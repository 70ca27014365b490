//! How memory answers DMA reads: in pieces, and with tags out of order.

use matchwire_fabric::Time;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A completion always ends at a multiple of this.
const MAX_COMPLETION_BYTES: u64 = 256;
/// It may also end at a multiple of this, by chance.
const BOUNDARY_BYTES: u64 = 64;
const SPLIT_CHANCE: f64 = 1.0 / 8.0;
/// Each piece comes up to this much later than the one before, which lets other tags overtake it.
const JITTER: Time = Time::from_ns(12);

/// One completion, ordered by when it is ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    pub ready: Time,
    pub tag: u8,
    pub address: u64,
    pub bytes: usize,
    pub last: bool,
    /// If it is the whole of a long read, the bytes that the card will ask for next.
    pub following: Option<usize>,
}

pub struct PendingReads {
    pieces: BinaryHeap<Reverse<Piece>>,
    tag_in_use: [bool; 256],
    random: SmallRng,
}

impl PendingReads {
    pub fn new(seed: u64) -> Self {
        let random = SmallRng::seed_from_u64(seed);
        Self { pieces: BinaryHeap::new(), tag_in_use: [false; 256], random }
    }

    pub fn is_in_use(&self, tag: u8) -> bool {
        self.tag_in_use[usize::from(tag)]
    }

    /// Plans the answer to a read whose data is at hand from `ready`.
    pub fn begin(&mut self, mut ready: Time, tag: u8, mut address: u64, bytes: usize) {
        self.tag_in_use[usize::from(tag)] = true;
        let end = address + bytes as u64;
        while address < end {
            let mut cut = (address + 1).next_multiple_of(BOUNDARY_BYTES);
            while !cut.is_multiple_of(MAX_COMPLETION_BYTES)
                && !self.random.random_bool(SPLIT_CHANCE)
            {
                cut += BOUNDARY_BYTES;
            }
            let cut = cut.min(end);
            let bytes = (cut - address) as usize;
            let (last, following) = (cut == end, None);
            self.pieces.push(Reverse(Piece { ready, tag, address, bytes, last, following }));
            ready += Time(self.random.random_range(0..=JITTER.0));
            address = cut;
        }
    }

    /// Plans one piece for a whole long read.
    pub fn begin_long(
        &mut self,
        ready: Time,
        tag: u8,
        address: u64,
        bytes: usize,
        following: usize,
    ) {
        let (last, following) = (true, Some(following));
        self.pieces.push(Reverse(Piece { ready, tag, address, bytes, last, following }));
    }

    pub fn next_ready(&self) -> Option<Time> {
        self.pieces.peek().map(|Reverse(piece)| piece.ready)
    }

    /// For a time that is no later than `next_ready`.
    pub fn bytes_ready_at(&self, time: Time) -> usize {
        if self.next_ready() != Some(time) {
            return 0;
        }
        let pieces = self.pieces.iter().filter(|Reverse(piece)| piece.ready == time);
        pieces.map(|Reverse(piece)| piece.bytes).sum()
    }

    pub fn pop(&mut self) -> Option<Piece> {
        let Reverse(piece) = self.pieces.pop()?;
        self.tag_in_use[usize::from(piece.tag)] = !piece.last;
        Some(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_keep_their_order_within_a_tag_but_not_between_tags() {
        let mut reads = PendingReads::new(1);
        let mut next: Vec<u64> = (0..32).map(|tag| 512 * tag + 8).collect();
        for tag in 0..32 {
            reads.begin(Time::from_ns(4 * u64::from(tag)), tag, next[usize::from(tag)], 496);
        }
        let pieces: Vec<Piece> = std::iter::from_fn(|| reads.pop()).collect();
        for piece in &pieces {
            let next = &mut next[usize::from(piece.tag)];
            assert_eq!(piece.address, *next);
            *next += piece.bytes as u64;
            assert!(piece.bytes <= 256);
            assert_eq!(*next % 512 == 504, piece.last);
            assert!(piece.last || next.is_multiple_of(64));
        }
        assert!(next.iter().all(|end| end % 512 == 504));
        assert!(pieces.len() > 64, "some reads are split more than they must be");
        assert!(!pieces.iter().filter(|piece| piece.last).is_sorted_by_key(|piece| piece.tag));
    }
}
