//! The processor's write-combining buffers, as disorderly as the rules allow.

use matchwire_fabric::ToCard;
use matchwire_spec::LINE_BYTES;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

/// The chance that a store pushes out some words of some buffer.
const SPILL_CHANCE: f64 = 1.0 / 64.0;
/// The chance that a full line leaves at once, instead of lingering.
const PROMPT_CHANCE: f64 = 0.75;

/// Words on their way to one line of the card.
pub struct Line {
    offset: u32,
    data: [u8; LINE_BYTES],
    /// Bit n marks word n.
    words: u8,
}

impl Line {
    pub fn with_word(offset: u32, value: u64) -> Self {
        let mut line = Self { offset: line_of(offset), data: [0; LINE_BYTES], words: 0 };
        line.put(offset, value);
        line
    }

    fn put(&mut self, offset: u32, value: u64) {
        let word = offset as usize % LINE_BYTES / 8;
        self.data.as_chunks_mut().0[word] = value.to_le_bytes();
        self.words |= 1 << word;
    }

    /// Moves the chosen words out into a line of their own.
    fn split_off(&mut self, chosen: u8) -> Self {
        let part = Self { words: self.words & chosen, ..*self };
        self.words &= !chosen;
        part
    }

    pub fn into_store(self) -> ToCard {
        let strobes =
            std::array::from_fn(|word| if self.words >> word & 1 == 1 { 0xff } else { 0 });
        ToCard::Store { offset: self.offset, data: self.data, strobes: u64::from_le_bytes(strobes) }
    }
}

fn line_of(offset: u32) -> u32 {
    offset - offset % LINE_BYTES as u32
}

pub struct CombiningBuffers {
    lines: Vec<Line>,
    capacity: usize,
    random: SmallRng,
}

impl CombiningBuffers {
    pub fn new(seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        Self { lines: Vec::new(), capacity: random.random_range(10..=12), random }
    }

    /// Takes one word, and hands to `flush` whatever leaves because of it.
    pub fn store(&mut self, offset: u32, value: u64, mut flush: impl FnMut(Line)) {
        match self.lines.iter().position(|line| line.offset == line_of(offset)) {
            Some(index) => {
                self.lines[index].put(offset, value);
                if self.lines[index].words == u8::MAX && self.random.random_bool(PROMPT_CHANCE) {
                    flush(self.lines.swap_remove(index));
                }
            }
            None => {
                if self.lines.len() == self.capacity {
                    flush(self.lines.swap_remove(self.random.random_range(0..self.capacity)));
                }
                self.lines.push(Line::with_word(offset, value));
            }
        }
        if !self.lines.is_empty() && self.random.random_bool(SPILL_CHANCE) {
            let victim = self.random.random_range(0..self.lines.len());
            let part = self.lines[victim].split_off(self.random.random());
            if part.words != 0 {
                flush(part);
            }
            self.lines.retain(|line| line.words != 0);
        }
    }

    /// Empties every buffer, in any order.
    pub fn fence(&mut self, flush: impl FnMut(Line)) {
        self.lines.shuffle(&mut self.random);
        self.lines.drain(..).for_each(flush);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_leaves_once_though_early_in_part_and_out_of_order() {
        let mut buffers = CombiningBuffers::new(1);
        let mut flushed = Vec::new();
        for word in 0..512 {
            buffers.store(8 * word, word.into(), |line| flushed.push(line));
            assert!(buffers.lines.len() <= 12);
        }
        assert!(!flushed.is_empty(), "some lines leave before the fence");
        buffers.fence(|line| flushed.push(line));
        assert!(flushed.iter().any(|line| line.words != u8::MAX), "some leave in part");

        let mut words = Vec::new();
        for line in flushed {
            for word in (0..8).filter(|word| line.words >> word & 1 == 1) {
                let value = u64::from_le_bytes(line.data.as_chunks().0[word]);
                assert_eq!(value, u64::from(line.offset) / 8 + word as u64);
                words.push(value);
            }
        }
        assert!(!words.is_sorted());
        words.sort_unstable();
        assert!(words.into_iter().eq(0..512));
    }
}
