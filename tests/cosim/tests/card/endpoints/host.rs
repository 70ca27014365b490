//! A host's side of its user endpoints, and where it keeps them.

use matchwire_fabric::ToCard;
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::*;
use std::collections::VecDeque;

// Below the memory that twins compare, since a status may be written sooner or later.
pub const STATUS_WORDS: u64 = 0x100;
pub const INTERRUPT_WORDS: u64 = 0x120;

/// Segments have gaps between them.
pub const SEGMENT_BYTES: u64 = 0x3_0000;
pub const fn segment(endpoint: u8) -> u64 {
    0x10_0000 + endpoint as u64 * (SEGMENT_BYTES + 0x1040)
}

/// One endpoint's commands, and the lines of them that have been stored.
#[derive(Default)]
pub struct UserRing {
    commands: VecDeque<Vec<u8>>,
    tail: u8,
}

impl UserRing {
    pub fn command(&mut self, record: Words, payload: &[u8]) {
        let mut bytes = [&to_bytes(record), payload].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        self.commands.push_back(bytes);
    }

    /// The stores of as many commands as have room among so many `lines`.
    pub fn stores(&mut self, own: u8, lines: usize, memory: &[u8]) -> Vec<ToCard> {
        let head = status(memory, STATUS_WORDS, own).head;
        let mut stores = Vec::new();
        while let Some(command) = self.commands.pop_front_if(|command| {
            usize::from(self.tail.wrapping_sub(head)) + command.len().div_ceil(LINE_BYTES) <= lines
        }) {
            for line in command.chunks(LINE_BYTES) {
                let place = usize::from(self.tail) * LINE_BYTES % COMMAND_RING_BYTES;
                stores.push(line_store(endpoint_page(own) + place as u32, line));
                self.tail = self.tail.wrapping_add(1);
            }
        }
        stores
    }
}

/// A store of the front of a line.
pub fn line_store(offset: u32, bytes: &[u8]) -> ToCard {
    let mut data = [0; LINE_BYTES];
    data[..bytes.len()].copy_from_slice(bytes);
    ToCard::Store { offset, data, strobes: u64::MAX >> (64 - bytes.len()) }
}

pub fn status(memory: &[u8], words: u64, own: u8) -> Status {
    let word = memory[words as usize..].as_chunks().0[usize::from(own)];
    Status::decode([u64::from_le_bytes(word), 0, 0, 0]).unwrap()
}

/// The completion entry in an entry, unless it is still all zeros.
pub fn completion(entry: &[u8]) -> Option<EndpointCompletion> {
    let half = entry[SHORT_MESSAGE_BYTES..QUEUE_ENTRY_BYTES].try_into().unwrap();
    EndpointCompletion::decode(from_bytes(half))
        .filter(|completion| *completion != EndpointCompletion::default())
}
