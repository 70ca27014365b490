//! The driver's bus, as steps in the rank's log.

use crate::processor::Processor;
use matchwire_baselines::Lists;
use matchwire_channel::{ARENA_BYTES, Step};
use matchwire_driver::{Address, Bus, Work};
use matchwire_fabric::Time;
use matchwire_spec::LINE_BYTES;
use std::alloc::{Layout, alloc_zeroed};

pub struct SimulatedBus {
    processor: &'static Processor,
    arena_used: usize,
    /// The write-combined line that has been paid for.
    open_line: Option<u32>,
    /// Where the last poll looked, and what it saw.
    last_poll: Option<(Address, u64)>,
    /// Prices the searches that the driver makes under a baseline.
    lists: Lists,
}

impl SimulatedBus {
    pub fn new(processor: &'static Processor) -> Self {
        Self { processor, arena_used: 0, open_line: None, last_poll: None, lists: Lists::default() }
    }
}

impl Bus for SimulatedBus {
    fn load(&mut self, offset: u32) -> u64 {
        self.processor.end_idling();
        self.processor.ask(Step::Load { offset })
    }

    fn store(&mut self, offset: u32, value: u64) {
        self.processor.spend(self.processor.setup.store);
        self.processor.post(Step::Store { offset, value });
        self.processor.restart_stopwatch();
    }

    fn store_combining(&mut self, offset: u32, words: &[u64]) {
        for (offset, &value) in (offset..).step_by(8).zip(words) {
            let line = offset / LINE_BYTES as u32;
            if self.open_line.replace(line) != Some(line) {
                self.processor.spend(self.processor.setup.line);
            }
            self.processor.post(Step::Combine { offset, value });
        }
    }

    fn fence(&mut self) {
        self.open_line = None;
        self.processor.post(Step::Fence);
        self.processor.restart_stopwatch();
    }

    /// The simulator reaches the arena without a system call. The heap serves once that is full.
    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let layout = Layout::from_size_align(bytes.max(1), LINE_BYTES).ok()?.pad_to_align();
        let start = if layout.size() <= ARENA_BYTES - self.arena_used {
            let start = self.processor.channel.arena().wrapping_add(self.arena_used);
            self.arena_used += layout.size();
            start
        } else {
            // SAFETY: the size is not zero.
            unsafe { alloc_zeroed(layout) }
        };
        (!start.is_null()).then_some(Address(start as u64))
    }

    fn read(&mut self, from: Address, into: &mut [u8]) {
        // SAFETY: the driver reads only what it allocated, which is never freed, and the simulator
        // writes there only while this rank sleeps.
        unsafe { into.as_mut_ptr().copy_from(from.0 as *const u8, into.len()) }
    }

    fn poll(&mut self, at: Address) -> u64 {
        self.processor.catch_up();
        let word = word_at(at);
        if self.last_poll.replace((at, word)) == Some((at, word)) {
            self.processor.idle();
        } else {
            self.processor.end_idling();
        }
        word
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        self.processor.end_idling();
        if !self.processor.is_caught_up() || word_at(at) == seen {
            self.processor.ask(Step::Watch { address: at.0, seen });
        }
        word_at(at)
    }

    fn note(&mut self, work: Work) {
        let setup = &self.processor.setup;
        self.processor.spend(match work {
            Work::Lookup => setup.costs.lookup,
            Work::Copy(bytes) => Time((bytes as f64 * setup.copy_ps) as u64),
            Work::Search(trace) => {
                self.processor.post(Step::Search(trace));
                let priced = setup.baseline().zip(self.lists.record(&trace));
                priced.map_or(Time::ZERO, |(baseline, walk)| baseline.price(walk))
            }
        });
        self.processor.restart_stopwatch();
    }
}

fn word_at(at: Address) -> u64 {
    // SAFETY: the driver polls only aligned words that it allocated.
    unsafe { (at.0 as *const u64).read_volatile() }
}
