//! The host's side of the command ring.

use crate::{Bus, SendPath};
use matchwire_spec::describe::Words;
use matchwire_spec::{COMMAND_RING_BYTES, COMMAND_RING_PAGE, LINE_BYTES};

const LINES: usize = COMMAND_RING_BYTES / LINE_BYTES;
const LINE_WORDS: usize = LINE_BYTES / 8;

/// Replaces `command` with a record and its payload, padded to whole words.
pub(crate) fn command_words(command: &mut Vec<u64>, record: Words, inline: &[u8]) {
    command.clear();
    command.extend(record);
    command.extend(inline.chunks(8).map(|bytes| {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_le_bytes(word)
    }));
}

/// The card counts lines modulo 2^16.
pub(crate) struct CommandRing {
    /// The newest that the card has reported.
    head: u64,
    tail: u64,
}

impl CommandRing {
    pub fn starting_at(head: u16) -> Self {
        Self { head: head.into(), tail: head.into() }
    }

    pub fn head(&self) -> u64 {
        self.head
    }

    pub fn tail(&self) -> u64 {
        self.tail
    }

    pub fn free_lines(&self) -> usize {
        LINES - (self.tail - self.head) as usize
    }

    /// Ignores a head older than the one it has, which a completion held over from another job
    /// brings.
    pub fn advance(&mut self, head: u16) {
        let head = self.head + u64::from(head.wrapping_sub(self.head as u16));
        if head <= self.tail {
            self.head = head;
        }
    }

    /// Stores as many lines as fit before the head or the command ring's end, and returns the rest.
    pub fn store<'a>(&mut self, bus: &mut dyn Bus, path: SendPath, words: &'a [u64]) -> &'a [u64] {
        let line = self.tail as usize % LINES;
        let room = self.free_lines().min(LINES - line) * LINE_WORDS;
        let (words, rest) = words.split_at(room.min(words.len()));
        path.store(bus, COMMAND_RING_PAGE + (line * LINE_BYTES) as u32, words);
        self.tail += words.len().div_ceil(LINE_WORDS) as u64;
        rest
    }
}
