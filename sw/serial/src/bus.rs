//! A bus for each card, on one line.

use crate::{Bridge, Error, Place};
use matchwire_driver::{Address, Bus, BusCosts};
use matchwire_spec::LINE_BYTES;
use matchwire_spec::bridge::{BAUD, MEMORY_BYTES, NODES};
use std::cell::{Cell, RefCell};
use std::io::{Read, Write};

/// What a failed line reads as, like a PCIe card that has been pulled out. No completion is all
/// ones, so the driver ends whatever it is doing with an error.
const DEAD: u64 = u64::MAX;
/// One thread has the whole board, so a word that the cards leave alone for this many polls, which
/// is at least 2 ms, will never change.
const MOST_POLLS: usize = 24;

/// A board whose cards have just been reset.
///
/// A bus cannot return errors, so the first is kept here and ends all traffic. Ask for
/// [`failure`](Self::failure) before believing anything that a bus or its driver has said.
pub struct Board<L> {
    bridge: RefCell<Bridge<L>>,
    failure: Cell<Option<Error>>,
    /// Bytes given out, in each memory.
    allocated: [Cell<usize>; NODES],
}

impl<L: Read + Write> Board<L> {
    pub fn connect(line: L) -> Result<Self, Error> {
        let bridge = RefCell::new(Bridge::connect(line)?);
        Ok(Self { bridge, failure: Cell::new(None), allocated: Default::default() })
    }

    /// The way to each node.
    pub fn buses(&self) -> [SerialBus<'_, L>; NODES] {
        std::array::from_fn(|node| SerialBus { board: self, node: node as u8 })
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.get()
    }

    fn attempt<T>(&self, request: impl FnOnce(&mut Bridge<L>) -> Result<T, Error>) -> Option<T> {
        if self.failure().is_some() {
            return None;
        }
        let outcome = request(&mut self.bridge.borrow_mut());
        outcome.inspect_err(|&error| self.failure.set(Some(error))).ok()
    }
}

/// One card and its memory. Every store has taken effect by the time that it returns.
pub struct SerialBus<'a, L> {
    board: &'a Board<L>,
    node: u8,
}

impl<L> Clone for SerialBus<'_, L> {
    fn clone(&self) -> Self {
        Self { board: self.board, node: self.node }
    }
}

impl<L: Read + Write> SerialBus<'_, L> {
    /// The time on the line, for the driver's choice of a send path.
    pub fn costs(&self) -> BusCosts {
        /// Of a request and its reply, besides their words.
        const OVERHEAD_BYTES: usize = 19;
        let store_ns = |bytes| (OVERHEAD_BYTES + bytes) as f64 * 10e9 / f64::from(BAUD);
        BusCosts {
            store_ns: store_ns(8),
            line_ns: store_ns(LINE_BYTES),
            dma_read_ns: 100.0,
            staging_ns: 0.0,
        }
    }

    /// Sets memory to one byte, from a multiple of 8 to the end of a word.
    pub fn fill(&mut self, to: Address, bytes: usize, value: u8) {
        let word = u64::from_le_bytes([value; 8]);
        self.board.attempt(|bridge| bridge.fill(self.in_memory(to), bytes.div_ceil(8), word));
    }

    fn words(&self, from: Place, count: usize) -> Vec<u64> {
        self.board.attempt(|bridge| bridge.read(from, count)).unwrap_or_else(|| vec![DEAD; count])
    }

    fn in_card(&self, offset: u32) -> Place {
        Place { node: self.node, memory: false, offset: offset.into() }
    }

    fn in_memory(&self, Address(offset): Address) -> Place {
        Place { node: self.node, memory: true, offset }
    }
}

impl<L: Read + Write> Bus for SerialBus<'_, L> {
    fn load(&mut self, offset: u32) -> u64 {
        self.words(self.in_card(offset), 1)[0]
    }

    fn store(&mut self, offset: u32, value: u64) {
        self.store_combining(offset, &[value]);
    }

    fn store_combining(&mut self, offset: u32, words: &[u64]) {
        self.board.attempt(|bridge| bridge.write(self.in_card(offset), words));
    }

    fn fence(&mut self) {}

    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let allocated = &self.board.allocated[usize::from(self.node)];
        let start = allocated.get();
        let end = start.checked_add(bytes).filter(|&end| end <= MEMORY_BYTES)?;
        allocated.set(end.next_multiple_of(LINE_BYTES));
        self.fill(Address(start as u64), bytes, 0);
        Some(Address(start as u64))
    }

    fn read(&mut self, Address(from): Address, into: &mut [u8]) {
        let skipped = from as usize % 8;
        let words =
            self.words(self.in_memory(Address(from & !7)), (skipped + into.len()).div_ceil(8));
        let bytes = words.into_iter().flat_map(u64::to_le_bytes).skip(skipped);
        into.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
    }

    /// Only from a multiple of 8, padding the last word with zeros.
    fn write(&mut self, to: Address, bytes: &[u8]) {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let words: Vec<_> = bytes.chunks(8).map(word).collect();
        self.board.attempt(|bridge| bridge.write(self.in_memory(to), &words));
    }

    fn poll(&mut self, at: Address) -> u64 {
        self.words(self.in_memory(at), 1)[0]
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        let changed = self.board.attempt(|bridge| {
            for _ in 0..MOST_POLLS {
                let word = bridge.read(self.in_memory(at), 1)?[0];
                if word != seen {
                    return Ok(word);
                }
            }
            Err(Error::NoCompletion(self.node))
        });
        changed.unwrap_or(!seen)
    }
}
