//! The command ring: stores in any order in, whole commands out.

use matchwire_spec::describe::Words;
use matchwire_spec::{
    COMMAND_RING_BYTES, CommandHead, Fault, LINE_BYTES, MAX_COMMAND_WORDS, Opcode, RECORD_BYTES,
};

const RING_WORDS: usize = COMMAND_RING_BYTES / 8;
const LINE_WORDS: usize = LINE_BYTES / 8;
const RECORD_WORDS: usize = RECORD_BYTES / 8;

/// A command of which every word has arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub opcode: Opcode,
    pub record: Words,
    /// The words after the record.
    pub inline: Vec<u8>,
}

/// The ring of lines into which the host stores commands.
pub struct CommandRing {
    words: Box<[Option<u64>; RING_WORDS]>,
    head: u16,
    /// The first command of a pair has left.
    is_half_taken: bool,
}

impl Default for CommandRing {
    fn default() -> Self {
        Self { words: Box::new([None; RING_WORDS]), head: 0, is_half_taken: false }
    }
}

impl CommandRing {
    /// Takes the fields of a `ToCard::Store`. Words that are stored only in part are dropped.
    pub fn store(
        &mut self,
        offset: u32,
        data: &[u8; LINE_BYTES],
        strobes: u64,
    ) -> Result<(), Fault> {
        let line = &mut self.words[offset as usize % COMMAND_RING_BYTES / 8..][..LINE_WORDS];
        let mut outcome = Ok(());
        for ((word, bytes), strobes) in
            line.iter_mut().zip(data.as_chunks().0).zip(strobes.to_le_bytes())
        {
            match strobes {
                0x00 => {}
                0xff => *word = Some(u64::from_le_bytes(*bytes)),
                _ => outcome = Err(Fault::BadCommand),
            }
        }
        outcome
    }

    /// Lines freed since reset, modulo 2^16.
    pub fn head(&self) -> u16 {
        self.head
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.word(0).is_some()
    }

    /// That of the oldest command, if its first word is here.
    pub(crate) fn opcode(&self) -> Option<Opcode> {
        let first = if self.is_half_taken { RECORD_WORDS } else { 0 };
        Some(CommandHead::decode([self.word(first)?, 0, 0, 0])?.opcode)
    }

    /// Removes the oldest command, if it is whole. A line that starts no valid command is dropped.
    pub fn take(&mut self) -> Option<Result<Command, Fault>> {
        let head = CommandHead::decode([self.word(0)?, 0, 0, 0])
            .filter(|head| (RECORD_WORDS..=MAX_COMMAND_WORDS).contains(&head.words.into()));
        if self.is_half_taken || head.is_some_and(|head| head.leads_pair()) {
            return self.take_of_pair();
        }
        let whole = self.take_sized(|_| Some(head?.words.into()))?;
        let command = head.zip(whole).map(|(CommandHead { opcode, .. }, (record, inline))| {
            Command { opcode, record, inline }
        });
        Some(command.ok_or(Fault::BadCommand))
    }

    fn take_of_pair(&mut self) -> Option<Result<Command, Fault>> {
        (0..LINE_WORDS).try_for_each(|index| self.word(index).map(drop))?;
        let (opcode, first) = (self.opcode(), usize::from(self.is_half_taken) * RECORD_WORDS);
        let record = std::array::from_fn(|index| self.word(first + index).unwrap_or_default());
        self.free(self.is_half_taken.into());
        self.is_half_taken ^= true;
        let command = opcode.map(|opcode| Command { opcode, record, inline: Vec::new() });
        Some(command.ok_or(Fault::BadCommand))
    }

    /// The same for a record and inline payload of any format, whose first word gives their `size`.
    pub(crate) fn take_sized(
        &mut self,
        size: impl FnOnce(u64) -> Option<usize>,
    ) -> Option<Option<(Words, Vec<u8>)>> {
        let Some(words) = size(self.word(0)?) else {
            self.free(1);
            return Some(None);
        };
        // From the back, where a word is most likely to be missing.
        (0..words).rev().try_for_each(|index| self.word(index).map(drop))?;
        let word = |index| self.word(index).unwrap_or_default();
        let record = std::array::from_fn(word);
        let inline =
            Vec::from_iter((RECORD_WORDS..words).map(|i| word(i).to_le_bytes())).into_flattened();
        self.free(words.div_ceil(LINE_WORDS));
        Some(Some((record, inline)))
    }

    fn word(&self, index: usize) -> Option<u64> {
        self.words[(usize::from(self.head) * LINE_WORDS + index) % RING_WORDS]
    }

    fn free(&mut self, lines: usize) {
        for _ in 0..lines {
            self.words[usize::from(self.head) * LINE_WORDS % RING_WORDS..][..LINE_WORDS].fill(None);
            self.head = self.head.wrapping_add(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_line(words: u16) -> [u8; LINE_BYTES] {
        let mut line = [7; LINE_BYTES];
        let head = CommandHead { opcode: Opcode::SendInline, words }.encode()[0];
        line[..8].copy_from_slice(&head.to_le_bytes());
        line
    }

    #[test]
    fn a_command_leaves_only_when_whole() {
        let mut command_ring = CommandRing::default();
        command_ring.store(64, &[9; LINE_BYTES], 0xff).unwrap();
        command_ring.store(0, &first_line(9), !0xff00).unwrap();
        assert_eq!(command_ring.take(), None);
        command_ring.store(0, &first_line(9), 0xff00).unwrap();
        assert_eq!(command_ring.take().unwrap().unwrap().inline, [&[7; 32][..], &[9; 8]].concat());
        assert_eq!((command_ring.head(), command_ring.take()), (2, None));
    }

    #[test]
    fn part_of_a_word_and_a_wrong_size_are_faults() {
        let mut command_ring = CommandRing::default();
        assert_eq!(command_ring.store(0, &first_line(4), 0x0f), Err(Fault::BadCommand));
        command_ring.store(0, &first_line(3), 0xff).unwrap();
        assert_eq!(command_ring.take(), Some(Err(Fault::BadCommand)));
    }
}
