//! Times the rank's MPI calls. It allocates nothing, so that the program's buffers stay where they
//! are. Only the processor's holder comes here, so the atomics need no order.

use crate::Core;
use matchwire_mailbox::{CallCell, MOST_CALLS, Step};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

pub struct Calls {
    /// A callback may make calls of its own, which count as part of the outermost.
    depth: AtomicUsize,
    /// That one's cell, and the clock and the time spent waiting at its start.
    cell: AtomicUsize,
    clock: AtomicU64,
    waited: AtomicU64,
    /// The same clock, but a call that other threads have interrupted keeps its first.
    began: AtomicU64,
    /// The time of all that have returned.
    total: AtomicU64,
    /// In the order of their cells.
    names: [OnceLock<&'static str>; MOST_CALLS],
}

impl Calls {
    pub fn new() -> Self {
        let (depth, cell, clock, waited, began, total) = Default::default();
        Self { depth, cell, clock, waited, began, total, names: [const { OnceLock::new() }; _] }
    }
}

/// A call whose thread has made way for others. Each moment counts for one call only.
pub struct SuspendedCall {
    depth: usize,
    cell: usize,
    began: u64,
}

impl Core {
    pub fn enter_call(&self, name: &'static str) {
        let Calls { depth, cell, began, names, .. } = &self.timer;
        let outer = depth.load(Relaxed);
        depth.store(outer + 1, Relaxed);
        if outer > 0 {
            return;
        }
        if names[cell.load(Relaxed)].get().is_none_or(|&last| !std::ptr::eq(last, name)) {
            let is_its = |(known, cell): (&OnceLock<_>, &CallCell)| {
                name == *known.get_or_init(|| {
                    cell.set_name(name);
                    name
                })
            };
            let place = names.iter().zip(self.mailbox.calls()).position(is_its);
            cell.store(place.expect("there are more cells than functions"), Relaxed);
        }
        began.store(self.mailbox.clock().0, Relaxed);
        self.start_timing();
    }

    pub fn leave_call(&self) {
        let own = self.timer.depth.load(Relaxed);
        self.timer.depth.store(own.saturating_sub(1), Relaxed);
        if own == 1 {
            self.stop_timing(1);
        }
    }

    pub fn suspend_call(&self) -> SuspendedCall {
        let Calls { depth, cell, began, .. } = &self.timer;
        let depth = depth.swap(0, Relaxed);
        if depth > 0 {
            self.stop_timing(0);
        }
        SuspendedCall { depth, cell: cell.load(Relaxed), began: began.load(Relaxed) }
    }

    pub fn resume_call(&self, call: &SuspendedCall) {
        self.timer.depth.store(call.depth, Relaxed);
        if call.depth > 0 {
            self.timer.cell.store(call.cell, Relaxed);
            self.timer.began.store(call.began, Relaxed);
            self.start_timing();
        }
    }

    #[inline]
    fn start_timing(&self) {
        let Calls { cell, clock, waited, .. } = &self.timer;
        clock.store(self.mailbox.clock().0, Relaxed);
        waited.store(self.waited().0, Relaxed);
        if self.setup.is_traced {
            self.log(Step::Enter { cell: cell.load(Relaxed) as u16 });
        }
    }

    #[inline]
    fn stop_timing(&self, calls: i64) {
        let Calls { cell, clock, waited, total, .. } = &self.timer;
        let time = self.mailbox.clock().0 as i64 - clock.load(Relaxed) as i64;
        let waiting = self.waited().0 as i64 - waited.load(Relaxed) as i64;
        self.mailbox.calls()[cell.load(Relaxed)].add(calls, time, waiting);
        total.store(total.load(Relaxed).wrapping_add_signed(time), Relaxed);
        if self.setup.is_traced {
            self.log(Step::Return);
        }
    }

    /// In picoseconds. Outside any call it is the present.
    pub fn start_of_call(&self) -> u64 {
        if self.is_in_call() { self.timer.began.load(Relaxed) } else { self.mailbox.clock().0 }
    }

    pub fn is_in_call(&self) -> bool {
        self.timer.depth.load(Relaxed) > 0
    }

    /// All the rank's time that has passed between calls, in picoseconds.
    pub fn time_outside_calls(&self) -> u64 {
        let Calls { clock, total, .. } = &self.timer;
        let until = if self.is_in_call() { clock.load(Relaxed) } else { self.mailbox.clock().0 };
        until.saturating_sub(total.load(Relaxed))
    }
}
