//! The driver's bus, as steps in the rank's log.

pub mod companions;
mod memory;

use crate::processor::Processor;
use matchwire_baselines::Lists;
use matchwire_driver::user::{Registry, Watch};
use matchwire_driver::{Address, Bus, Work};
use matchwire_endpoint::launcher::Watches;
use matchwire_fabric::Time;
use matchwire_mailbox::Step;
use matchwire_spec::LINE_BYTES;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

// MPI and the user endpoints each have a bus, and share this.
static REGISTRY: LazyLock<Arc<Mutex<Registry>>> = LazyLock::new(Arc::default);

/// Its user must hold the processor.
pub struct SimulatedBus {
    processor: &'static Processor,
    /// The write-combined line that has been paid for.
    open_line: Option<u32>,
    /// Prices the searches that the driver makes under a baseline.
    lists: Lists,
    /// The endpoint library gives the turns in its own waits.
    is_mpis: bool,
}

impl SimulatedBus {
    pub fn new(processor: &'static Processor) -> Self {
        Self { processor, open_line: None, lists: Lists::default(), is_mpis: true }
    }

    pub fn for_endpoints(processor: &'static Processor) -> Self {
        Self { is_mpis: false, ..Self::new(processor) }
    }

    fn serve_companions(&self) -> Option<Watches> {
        self.is_mpis.then(companions::serve).flatten()
    }

    /// Returns once the word has changed, or if they have nothing to wait on.
    fn serve_companions_until(&mut self, at: Address, seen: u64) {
        while let Some(theirs) = self.serve_companions() {
            self.watch(&Vec::from_iter(theirs.iter().chain([(at, seen)])), None);
            if word_at(at) != seen {
                return;
            }
        }
    }

    fn watch(&mut self, watches: &[Watch], patience: Option<Duration>) -> Option<Duration> {
        let processor = self.processor;
        let span = |span: Duration| u64::try_from(span.as_nanos() * 1000).unwrap_or(u64::MAX);
        let alarm =
            patience.map(|patience| processor.mailbox.clock().0.saturating_add(span(patience)));
        if let Some((&(at, seen), others)) = watches.split_last()
            && (!processor.is_caught_up() || !has_changed(watches))
        {
            processor.interrupt_polls();
            processor.make_room(watches.len());
            let others = others.iter().map(|&(at, seen)| Step::AlsoWatch { address: at.0, seen });
            others
                .chain(alarm.map(|at| Step::Alarm { at }))
                .for_each(|step| processor.remark(step));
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
        memory::allocate(self.processor.mailbox.arena(), bytes).map(|start| Address(start as u64))
    }

    fn release(&mut self, Address(start): Address, bytes: usize) {
        // SAFETY: the driver gives back only what it allocated, and has finished with.
        unsafe { memory::release(self.processor.mailbox.arena(), start as *mut u8, bytes) }
    }

    fn read(&mut self, from: Address, into: &mut [u8]) {
        // SAFETY: the driver reads only what it allocated, and has not released, and the simulator
        // writes there only while this rank sleeps.
        unsafe { into.as_mut_ptr().copy_from(from.0 as *const u8, into.len()) }
    }

    fn write(&mut self, to: Address, bytes: &[u8]) {
        // The card may have yet to read what was there before.
        self.processor.catch_up();
        // SAFETY: as for `read`.
        unsafe { bytes.as_ptr().copy_to(to.0 as *mut u8, bytes.len()) }
    }

    fn poll(&mut self, at: Address) -> u64 {
        self.serve_companions();
        self.processor.before_poll();
        word_at(at)
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        self.serve_companions_until(at, seen);
        if !self.processor.is_caught_up() || word_at(at) == seen {
            self.processor.ask(Step::Watch { address: at.0, seen });
        }
        word_at(at)
    }

    /// A word that has changed already needs no turn of the simulator's.
    fn await_only_change(&mut self, at: Address, seen: u64) -> u64 {
        self.serve_companions_until(at, seen);
        if word_at(at) == seen {
            self.processor.ask(Step::Watch { address: at.0, seen });
        }
        word_at(at)
    }

    fn await_any(&mut self, watches: &[Watch], mut patience: Option<Duration>) -> Option<Duration> {
        while let Some(theirs) = self.serve_companions() {
            patience = self.watch(&Vec::from_iter(theirs.iter().chain(watches.to_vec())), patience);
            if patience == Some(Duration::ZERO) || has_changed(watches) {
                return patience;
            }
        }
        self.watch(watches, patience)
    }

    fn registry(&mut self) -> Arc<Mutex<Registry>> {
        // Whoever wants it is about to let other nodes write to this process.
        crate::ticks::quicken(self.processor);
        REGISTRY.clone()
    }

    fn note(&mut self, work: Work) {
        let setup = &self.processor.setup;
        self.processor.spend(match work {
            Work::Send(sent) => return self.processor.remark(Step::Send(sent)),
            Work::Spill(queue) => return self.processor.remark(Step::Spill(queue)),
            Work::Lookup => setup.host.lookup,
            Work::Copy(bytes) => setup.host.copy_time(bytes),
            Work::Search(trace) => {
                self.processor.post(Step::Search(trace));
                let priced = setup.baseline().zip(self.lists.record(&trace));
                priced.map_or(Time::ZERO, |(baseline, walk)| baseline.price(walk))
            }
        });
    }
}

fn has_changed(watches: &[Watch]) -> bool {
    watches.iter().any(|&(at, seen)| word_at(at) != seen)
}

fn word_at(at: Address) -> u64 {
    // SAFETY: the driver polls only aligned words that it allocated.
    unsafe { (at.0 as *const u64).read_volatile() }
}
