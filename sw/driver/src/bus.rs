//! All that the driver knows of the machine.

use crate::handlers::HandlerMemory;
use crate::user::{Registry, Watch};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A host address, as the card's DMA uses it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

/// Loads, stores and fences: to the card's address space, and to memory that the card can reach.
///
/// An [`Address`] is a plain number, so a bus to the process's own memory must check each one. It
/// panics at any that is outside what it has allocated.
pub trait Bus {
    /// An uncached load from the card.
    fn load(&mut self, offset: u32) -> u64;

    /// An uncached store to the card. These keep their order.
    fn store(&mut self, offset: u32, value: u64);

    /// Write-combining stores of consecutive words. Until the next fence they may reach the card
    /// at any time, in pieces and in any order.
    fn store_combining(&mut self, offset: u32, words: &[u64]);

    /// Puts every earlier store before every later one.
    fn fence(&mut self);

    /// Zeroed memory that the card can reach, aligned to 64 bytes, until it is released.
    /// `None` when there is no more.
    fn allocate(&mut self, bytes: usize) -> Option<Address>;

    /// Gives back the whole of one allocation, which the card has finished with.
    fn release(&mut self, _start: Address, _bytes: usize) {}

    /// Reads allocated memory. What the card wrote there is sure to show only once `poll` or
    /// `await_change` has returned a word that the card wrote after it.
    fn read(&mut self, from: Address, into: &mut [u8]);

    /// Writes allocated memory, before any later store to the card.
    fn write(&mut self, to: Address, bytes: &[u8]);

    /// Loads a word of allocated memory that the card may have written by now.
    fn poll(&mut self, at: Address) -> u64;

    /// Polls until the word differs from `seen`, and returns it.
    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        loop {
            let word = self.poll(at);
            if word != seen {
                return word;
            }
            std::hint::spin_loop();
        }
    }

    /// The same for a word that the card writes only once before the host answers it.
    fn await_only_change(&mut self, at: Address, seen: u64) -> u64 {
        self.await_change(at, seen)
    }

    /// Polls until any of the words has changed, or `timeout` has run out. Gives what is left of
    /// it.
    fn await_any(&mut self, watches: &[Watch], timeout: Option<Duration>) -> Option<Duration> {
        let start = Instant::now();
        loop {
            let left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
            if left == Some(Duration::ZERO)
                || watches.iter().any(|&(at, seen)| self.poll(at) != seen)
            {
                return left;
            }
        }
    }

    /// The record of the card's user endpoints. Buses that lead to one card must share it.
    fn registry(&mut self) -> Arc<Mutex<Registry>> {
        Arc::default()
    }

    /// A place in a `share` for so many bytes of a user endpoint's handler, where no other handler
    /// has any. Fails with the size of the largest gap.
    fn claim_room(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Range<usize>, usize> {
        let registry = self.registry();
        registry.lock().unwrap_or_else(PoisonError::into_inner).rooms.lend(memory, share, bytes)
    }

    fn free_room(&mut self, memory: HandlerMemory, place: Range<usize>) {
        let registry = self.registry();
        registry.lock().unwrap_or_else(PoisonError::into_inner).rooms.take_back(memory, place);
    }
}

impl<B: Bus + ?Sized> Bus for Box<B> {
    fn load(&mut self, offset: u32) -> u64 {
        (**self).load(offset)
    }
    fn store(&mut self, offset: u32, value: u64) {
        (**self).store(offset, value);
    }
    fn store_combining(&mut self, offset: u32, words: &[u64]) {
        (**self).store_combining(offset, words);
    }
    fn fence(&mut self) {
        (**self).fence();
    }
    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        (**self).allocate(bytes)
    }
    fn release(&mut self, start: Address, bytes: usize) {
        (**self).release(start, bytes);
    }
    fn read(&mut self, from: Address, into: &mut [u8]) {
        (**self).read(from, into);
    }
    fn poll(&mut self, at: Address) -> u64 {
        (**self).poll(at)
    }
    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        (**self).await_change(at, seen)
    }
    fn await_only_change(&mut self, at: Address, seen: u64) -> u64 {
        (**self).await_only_change(at, seen)
    }
    fn write(&mut self, to: Address, bytes: &[u8]) {
        (**self).write(to, bytes);
    }
    fn await_any(&mut self, watches: &[Watch], timeout: Option<Duration>) -> Option<Duration> {
        (**self).await_any(watches, timeout)
    }
    fn registry(&mut self) -> Arc<Mutex<Registry>> {
        (**self).registry()
    }
    fn claim_room(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Range<usize>, usize> {
        (**self).claim_room(memory, share, bytes)
    }

    fn free_room(&mut self, memory: HandlerMemory, place: Range<usize>) {
        (**self).free_room(memory, place)
    }
}
