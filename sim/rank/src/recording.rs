//! The program's own time between the calls of a recording.

use matchwire_fabric::Time;
use matchwire_processor::Core;
use matchwire_recording::Pause;
use matchwire_runtime::Stamp;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Only the processor's holder comes here.
#[derive(Default)]
pub struct Pauses {
    computing_ns: AtomicU64,
    /// Of the time outside calls, what a replay will pass without being told again.
    accounted_ps: AtomicU64,
    /// The same two since the job began.
    totals: [AtomicU64; 2],
    /// From when and until when one thread may wait while others have computed.
    overlap: [AtomicU64; 2],
}

impl Pauses {
    /// The program has computed for so long, or the library has worked for it, which took `time`.
    pub fn note(&self, core: &Core, computing_ns: u64, time: Time) {
        let outside_ps = if core.is_in_call() { 0 } else { time.0 };
        add(&self.computing_ns, computing_ns);
        add(&self.accounted_ps, outside_ps);
        self.add_to_totals(computing_ns, outside_ps);
    }

    pub fn begin_overlap(&self, core: &Core, until: Time) {
        self.overlap[0].store(core.mailbox.clock().0, Relaxed);
        self.overlap[1].store(until.0, Relaxed);
    }

    /// What has passed of it counts as computing.
    pub fn end_overlap(&self, core: &Core) {
        let [from, until] = self.overlap.each_ref().map(|at| at.swap(0, Relaxed));
        if let passed @ 1.. = core.mailbox.clock().0.min(until).saturating_sub(from) {
            self.add_to_totals(core.unscaled(Time(passed)) as u64, passed);
        }
    }

    fn add_to_totals(&self, computing_ns: u64, working_ps: u64) {
        add(&self.totals[0], computing_ns);
        add(&self.totals[1], working_ps);
    }

    pub fn stamp(&self, core: &Core) -> Stamp {
        self.end_overlap(core);
        let [computing_ns, working_ps] = self.totals.each_ref().map(|total| total.load(Relaxed));
        let (clock_ps, began_ps) = (core.mailbox.clock().0, core.start_of_call());
        Stamp { clock_ps, began_ps, computing_ns, working_ps, slept_ps: 0 }
    }

    /// Since the last.
    pub fn take(&self, core: &Core) -> Pause {
        let outside = core.time_outside_calls();
        let idle_ps = outside.saturating_sub(self.accounted_ps.swap(outside, Relaxed));
        Pause { computing_ns: self.computing_ns.swap(0, Relaxed), idle_ps }
    }
}

fn add(sum: &AtomicU64, more: u64) {
    sum.store(sum.load(Relaxed) + more, Relaxed);
}
