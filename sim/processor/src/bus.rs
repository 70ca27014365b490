//! The driver's bus, as steps in the rank's log.

mod memory;
pub mod progress_hooks;

pub use memory::Arena;

use crate::Core;
use matchwire_driver::user::{Registry, Watch};
use matchwire_driver::{Address, Bus};
use matchwire_mailbox::Step;
use matchwire_runtime::abi::Watches;
use matchwire_spec::LINE_BYTES;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Its user must hold the processor.
pub struct SimulatedBus {
    processor: &'static Core,
    /// The write-combined line that has been paid for.
    open_line: Option<u32>,
    user: User,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum User {
    Mpi,
    /// It checks its own addresses, since a segment may be the whole address space. It also runs
    /// the hooks in its own waits.
    EndpointLibrary,
}

impl SimulatedBus {
    pub fn new(processor: &'static Core) -> Self {
        Self { processor, open_line: None, user: User::Mpi }
    }

    /// # Safety
    /// It must be given only addresses of memory that is valid.
    pub unsafe fn for_endpoints(processor: &'static Core) -> Self {
        Self { user: User::EndpointLibrary, ..Self::new(processor) }
    }

    /// A pointer to so many bytes that are valid while the processor is held.
    #[inline]
    fn pointer(&self, at: Address, bytes: usize) -> *mut u8 {
        if self.user == User::Mpi {
            memory::check(&self.processor.mailbox, at, bytes);
        }
        at.0 as *mut u8
    }

    fn word_at(&self, at: Address) -> u64 {
        let word = self.pointer(at, size_of::<u64>()).cast::<u64>();
        assert!(word.is_aligned(), "a word at {word:?} is not aligned");
        // SAFETY: it is valid and aligned.
        unsafe { word.read_volatile() }
    }

    fn has_changed(&self, watches: &[Watch]) -> bool {
        watches.iter().any(|&(at, seen)| self.word_at(at) != seen)
    }

    fn run_hooks(&self) -> Option<Watches> {
        (self.user == User::Mpi).then(progress_hooks::serve).flatten()
    }

    /// Returns once the word has changed, or if they have nothing to wait on.
    fn run_hooks_until(&mut self, at: Address, seen: u64) {
        while let Some(theirs) = self.run_hooks() {
            self.watch(&Vec::from_iter(theirs.iter().chain([(at, seen)])), None);
            if self.word_at(at) != seen {
                return;
            }
        }
    }

    fn watch(&mut self, watches: &[Watch], timeout: Option<Duration>) -> Option<Duration> {
        let processor = self.processor;
        let span = |span: Duration| u64::try_from(span.as_nanos() * 1000).unwrap_or(u64::MAX);
        let alarm =
            timeout.map(|timeout| processor.mailbox.clock().0.saturating_add(span(timeout)));
        if let Some((&(at, seen), others)) = watches.split_last()
            && (!processor.is_caught_up() || !self.has_changed(watches))
        {
            processor.interrupt_polls();
            processor.make_room(watches.len());
            let others = others.iter().map(|&(at, seen)| Step::AlsoWatch { address: at.0, seen });
            others.chain(alarm.map(|at| Step::Alarm { at })).for_each(|step| processor.log(step));
            processor.ask(Step::Watch { address: at.0, seen });
        }
        alarm.map(|at| Duration::from_nanos(at.saturating_sub(processor.mailbox.clock().0) / 1000))
    }
}

impl Bus for SimulatedBus {
    fn load(&mut self, offset: u32) -> u64 {
        self.processor.ask(Step::Load { offset })
    }

    fn store(&mut self, offset: u32, value: u64) {
        self.processor.spend(self.processor.setup.host.store);
        self.processor.post(Step::Store { offset, value });
    }

    fn store_combining(&mut self, offset: u32, words: &[u64]) {
        for (offset, &value) in (offset..).step_by(8).zip(words) {
            let line = offset / LINE_BYTES as u32;
            if self.open_line.replace(line) != Some(line) {
                self.processor.spend(self.processor.setup.host.line);
            }
            self.processor.post(Step::Combine { offset, value });
        }
    }

    fn fence(&mut self) {
        self.open_line = None;
        self.processor.post(Step::Fence);
    }

    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        memory::allocate(self.processor, bytes)
    }

    fn release(&mut self, start: Address, bytes: usize) {
        memory::release(self.processor, start, bytes);
    }

    fn read(&mut self, from: Address, into: &mut [u8]) {
        // SAFETY: the bytes are valid, and the simulator writes there only while this rank sleeps.
        unsafe { into.as_mut_ptr().copy_from(self.pointer(from, into.len()), into.len()) }
    }

    fn write(&mut self, to: Address, bytes: &[u8]) {
        // The card may have yet to read what was there before.
        self.processor.catch_up();
        // SAFETY: as for `read`.
        unsafe { bytes.as_ptr().copy_to(self.pointer(to, bytes.len()), bytes.len()) }
    }

    fn poll(&mut self, at: Address) -> u64 {
        self.run_hooks();
        self.processor.before_poll();
        self.word_at(at)
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        self.run_hooks_until(at, seen);
        if !self.processor.is_caught_up() || self.word_at(at) == seen {
            self.processor.ask(Step::Watch { address: at.0, seen });
        }
        self.word_at(at)
    }

    /// A word that has changed already needs no turn of the simulator's.
    fn await_only_change(&mut self, at: Address, seen: u64) -> u64 {
        self.run_hooks_until(at, seen);
        if self.word_at(at) == seen {
            self.processor.ask(Step::Watch { address: at.0, seen });
        }
        self.word_at(at)
    }

    fn await_any(&mut self, watches: &[Watch], mut timeout: Option<Duration>) -> Option<Duration> {
        while let Some(theirs) = self.run_hooks() {
            timeout = self.watch(&Vec::from_iter(theirs.iter().chain(watches.to_vec())), timeout);
            if timeout == Some(Duration::ZERO) || self.has_changed(watches) {
                return timeout;
            }
        }
        self.watch(watches, timeout)
    }

    fn registry(&mut self) -> Arc<Mutex<Registry>> {
        // Whoever wants it is about to let other nodes write to this process.
        self.processor.expose();
        self.processor.registry.clone()
    }
}
