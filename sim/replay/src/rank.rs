//! One rank as a coroutine, and the platform that the MPI library sees there.

use crate::heaps::Heap;
use crate::memory::{Region, Share};
use crate::threads::RankThreads;
use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};
use matchwire_driver::Usage;
use matchwire_engine::InProcess;
use matchwire_fabric::Time;
use matchwire_mailbox::{Mailbox, Reply, Setup};
use matchwire_processor::{Core, Home};
use matchwire_recording::{Pause, RankReader};
use matchwire_runtime::{Card, Job, Platform, SharedMemory, Threads, Totals};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::time::Duration;

/// A shared window is a payload like any other, so it needs only an address outside the region.
const SHARED_WINDOWS: u64 = 0x6f00_0000_0000;

pub struct Rank {
    pub core: Core,
    pub threads: RankThreads,
    yielder: Cell<*const Yielder<(), ()>>,
    free_pages: Cell<(usize, usize)>,
}

thread_local! {
    static RUNNING: Cell<Option<&'static Rank>> = const { Cell::new(None) };
}

pub fn running() -> &'static Rank {
    RUNNING.get().expect("only a rank runs the library")
}

fn suspend() {
    // SAFETY: it lies on the stack of the coroutine that is running.
    unsafe { &*running().yielder.get() }.suspend(());
}

pub struct OwnStack(pub Range<usize>);

// SAFETY: it is aligned to pages, starts with a guard page, and is never unmapped.
unsafe impl Stack for OwnStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end).expect("it is mapped")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start).expect("it is mapped")
    }
}

pub fn start(region: &Region, setup: Setup, reader: RankReader) -> (InProcess, Mailbox) {
    let Share { heap, pages, stack, mailbox } = region.share(setup.rank.index());
    // SAFETY: those are the parts of this rank's share, which is zeroed and stays.
    let (heap, [own_end, engines_end]) =
        unsafe { (Heap::new(heap), [(); 2].map(|()| Mailbox::at(mailbox as *mut u8))) };
    let rank: &Rank = Box::leak(Box::new(Rank {
        core: Core::new(own_end, setup, &Replayed),
        threads: RankThreads::default(),
        yielder: Cell::default(),
        free_pages: (pages.start, pages.end).into(),
    }));
    let play = move |yielder: &Yielder<(), ()>, ()| {
        rank.yielder.set(yielder);
        // SAFETY: the recording's checksums hold, and the region has been reserved.
        unsafe { matchwire_mpi::replay(reader) };
    };
    // A rank that has not finished is left as it is: its card may still hold its addresses.
    let mut coroutine = ManuallyDrop::new(Coroutine::with_stack(OwnStack(stack), play));
    let resume = move || {
        RUNNING.set(Some(rank));
        heap.serve(|| coroutine.resume(())).as_yield().is_some()
    };
    (InProcess { resume: Box::new(resume), memory: region.shares.clone() }, engines_end)
}

/// As in a rank's process, measured computing includes the library's work in a local call.
fn charge(cost: impl FnOnce(&Core) -> Time) {
    let core = &running().core;
    if core.is_in_call() || core.setup.host.time_per_cpu_time() == 0.0 {
        core.spend(cost(core));
    }
}

pub struct Replayed;

impl Home for Replayed {
    fn end_turn(&self, mailbox: &Mailbox) -> Reply {
        mailbox.end_turn_by(suspend)
    }

    fn map(&self, bytes: usize) -> Option<*mut u8> {
        let (start, end) = running().free_pages.get();
        running().free_pages.set((start.checked_add(bytes).filter(|&next| next <= end)?, end));
        Some(start as *mut u8)
    }

    unsafe fn unmap(&self, start: *mut u8, bytes: usize) {
        // SAFETY: the caller has vouched that nothing uses them.
        unsafe { libc::madvise(start.cast(), bytes, libc::MADV_DONTNEED) };
    }
}

impl Platform for Replayed {
    fn join(&self) -> Result<(Job, Card), String> {
        Ok(running().core.join())
    }

    fn threads(&self) -> &'static dyn Threads {
        &Self
    }

    fn enter_call(&self, name: &'static str) {
        let core = &running().core;
        core.enter_call(name);
        core.look(core.setup.host.call);
    }

    fn leave_call(&self) {
        running().core.leave_call();
    }

    fn waiting_for(&self, what: std::fmt::Arguments) {
        running().core.mailbox.set_waiting_for(what);
    }

    fn copied(&self, bytes: usize) {
        charge(|core| core.setup.host.copy_time(bytes));
    }

    fn combined(&self, bytes: usize) {
        charge(|core| core.setup.host.reduce_time(bytes));
    }

    fn compute(&self, work: &mut dyn FnMut()) {
        work();
    }

    fn share_memory(&self, _: usize, _: Option<u64>) -> std::io::Result<Box<dyn SharedMemory>> {
        Ok(Box::new(Self))
    }

    fn profilers_function(&self, _: &str) -> Option<usize> {
        None
    }

    fn replay(&self, Pause { computing_ns, idle_ps }: Pause) {
        let core = &running().core;
        if idle_ps > 0 {
            core.interrupt_polls();
        }
        core.spend(core.scaled(computing_ns) + Time(idle_ps));
        core.drop_stale_batch();
    }

    fn price_as_wildcards(&self, is_so: bool) {
        running().core.price_as_wildcards(is_so);
    }

    fn now(&self) -> f64 {
        running().core.mailbox.clock().seconds()
    }

    fn elapsed(&self) -> Duration {
        running().core.elapsed()
    }

    fn leave(&self, totals: Totals, usage: Usage) {
        running().core.leave(totals, usage);
    }

    fn abort(&self, status: i32, reason: &str) -> ! {
        running().core.mailbox.set_aborted(status, reason);
        loop {
            suspend();
        }
    }
}

impl SharedMemory for Replayed {
    fn base(&self) -> usize {
        SHARED_WINDOWS as usize
    }

    fn key(&self) -> u64 {
        SHARED_WINDOWS
    }

    fn retire_key(&mut self) {}
}
