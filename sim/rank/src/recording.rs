//! The program's own time between the calls of a recording.

use matchwire_fabric::Time;
use matchwire_processor::Core;
use matchwire_recording::Pause;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Only the processor's holder comes here.
#[derive(Default)]
pub struct Pauses {
    computing_ns: AtomicU64,
    /// Of the time outside calls, what a replay will pass without being told again.
    accounted_ps: AtomicU64,
}

impl Pauses {
    /// The program has computed for so long, or the library has worked for it, which took `time`.
    pub fn note(&self, core: &Core, computing_ns: u64, time: Time) {
        let add = |sum: &AtomicU64, more| sum.store(sum.load(Relaxed) + more, Relaxed);
        add(&self.computing_ns, computing_ns);
        add(&self.accounted_ps, if core.is_in_call() { 0 } else { time.0 });
    }

    /// Since the last.
    pub fn take(&self, core: &Core) -> Pause {
        let outside = core.time_outside_calls();
        let idle_ps = outside.saturating_sub(self.accounted_ps.swap(outside, Relaxed));
        Pause { computing_ns: self.computing_ns.swap(0, Relaxed), idle_ps }
    }
}
