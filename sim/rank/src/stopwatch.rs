//! Measures the program's computing, in nanoseconds.
//!
//! The wall clock is quick to read, and right for a span that is too short to have lost its core.
//! Only after a longer one are the threads' CPU times read, which takes a system call for each.
//!
//! Threads run side by side, as if each had a core. So each has a *lead* over the rank's clock: it
//! gets ahead by working during a call, and falls behind while it waits for one of this machine's
//! cores.

use crate::noise::Noise;
use crate::real::{self, MICROSECOND};
use crate::threads::{self, Thread};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// No shorter span has lost its core.
const SHORT: i64 = 3 * MICROSECOND;
/// What a thread pays in CPU time for losing its core and getting it back.
const SWITCH: i64 = 5 * MICROSECOND;
/// A smaller lead or lag is not worth asking the kernel about.
const LEAST_LEAD: i64 = 10 * MICROSECOND;
const LEAST_LAG: i64 = 1000 * MICROSECOND;

pub struct Stopwatch {
    /// The wall clock when it last started or stopped, and when it last read the CPU times.
    mark: i64,
    read_at: i64,
    /// The rank's clock at that reading.
    clock_at_reading: i64,
    /// Who has started and stopped it since.
    user: Option<&'static Thread>,
    pub noise: Noise,
    any_lead: bool,
}

impl Stopwatch {
    /// It stands still.
    pub fn new() -> Self {
        threads::all().for_each(|thread| thread.cpu_seen.store(thread.cpu_ns(), Relaxed));
        let now = real::wall_ns();
        Self {
            mark: now,
            read_at: now,
            clock_at_reading: 0,
            user: threads::own(),
            noise: Noise::default(),
            any_lead: false,
        }
    }

    /// The program gets control back. `clock` is the rank's, at this machine's speed.
    pub fn start(&mut self, clock: impl FnOnce() -> i64) {
        let mut now = real::wall_ns();
        if now - self.mark >= SHORT {
            self.read_threads(now, 0, clock());
            now = real::wall_ns();
            self.read_at = now;
        }
        self.mark = now;
    }

    /// Brings the leads up to date, in the middle of a call.
    pub fn update_leads(&mut self, clock: i64) {
        self.read_threads(real::wall_ns(), 0, clock);
    }

    /// Gives the length of the stretch that has ended at `now` by the wall clock.
    pub fn stop(&mut self, now: i64, clock: impl FnOnce() -> i64) -> i64 {
        let (span, user) = ((now - self.mark).max(0), threads::own());
        self.mark = now;
        let mut length = span;
        if span >= SHORT || user.map(ptr::from_ref) != self.user.map(ptr::from_ref) {
            length = self.read_threads(now, span, clock());
            length -= (span - length).clamp(0, SWITCH);
            self.user = user;
        }
        self.noise.take_from(now - span, length)
    }

    /// Work that threads did while the rank was in a call, and have finished. The program may now
    /// use its results, so the rank's clock must cover it.
    pub fn take_finished_lead(&mut self) -> i64 {
        if !std::mem::take(&mut self.any_lead) {
            return 0;
        }
        // What the caller does next comes after the time that it is about to see.
        self.user.iter().for_each(|own| _ = own.lead.fetch_max(0, Relaxed));
        let is_finished = |thread: &&Thread| {
            let is_pausing = thread.deadline.load(Relaxed) != 0;
            thread.lead.load(Relaxed) >= LEAST_LEAD
                && (self.is_user(thread) || is_pausing || !thread.is_runnable())
        };
        let leads = threads::all().filter(is_finished).map(|thread| thread.lead.swap(0, Relaxed));
        leads.max().unwrap_or(0)
    }

    /// Gives how long the threads have taken over the last `span`, in which the program ran.
    fn read_threads(&mut self, now: i64, span: i64, clock: i64) -> i64 {
        let (earlier, passed) = (now - span - self.read_at, clock - self.clock_at_reading);
        let (mut length, mut longest, mut total) = (0, 0, 0);
        for thread in threads::all() {
            let (has_ended, cpu) = (thread.has_ended(), thread.cpu_ns());
            let mut used = (cpu - thread.cpu_seen.fetch_max(cpu, Relaxed)).max(0);
            if self.is_user(thread) {
                // The rest was in calls, or in short stretches that have been counted.
                used = (used - earlier).clamp(0, span);
            }
            let (lead, in_span) = (thread.lead.load(Relaxed), used.min(span));
            // A thread that yields is waiting for work, and the simulator sets how long for.
            let in_calls = if thread.has_yielded.swap(false, Relaxed) { 0 } else { used - in_span };
            // At the end of a call, one that still wants a core has been working all through it.
            let least = if span == 0 && !self.is_user(thread) { i64::MIN } else { lead.min(0) };
            let lead = (lead + in_calls - passed).max(least) + in_span;
            thread.lead.store(lead, Relaxed);
            length = length.max(lead.min(in_span));
            (longest, total) = (longest.max(in_span), total + in_span);
            if has_ended && lead < LEAST_LEAD {
                thread.free();
            }
        }
        let wants_core =
            |thread: &Thread| thread.deadline.load(Relaxed) == 0 && thread.is_runnable();
        let is_serial = total - longest > longest / 16 + LEAST_LEAD
            && took_turns(total, span)
            && threads::all().filter(|thread| wants_core(thread)).nth(1).is_none();
        length = if is_serial { total } else { length };
        for thread in threads::all() {
            let lead = thread.lead.load(Relaxed) - length;
            let lags = lead <= -LEAST_LAG && !is_serial && wants_core(thread);
            let lead = if lags { lead } else { lead.max(0) };
            thread.lead.store(lead, Relaxed);
            self.any_lead |= lead.abs() >= LEAST_LEAD;
        }
        (self.read_at, self.clock_at_reading) = (now, clock + length);
        length
    }

    fn is_user(&self, thread: &Thread) -> bool {
        self.user.is_some_and(|user| ptr::eq(user, thread))
    }
}

/// Whether threads that used so much CPU time in a span hardly ever wanted cores at once.
fn took_turns(cpu: i64, span: i64) -> bool {
    let (mut ran, mut queued) = (0, 0);
    for thread in threads::all() {
        let Some([running, waiting]) = thread.queueing() else { continue };
        ran += running - thread.queueing_seen[0].swap(running, Relaxed);
        queued += waiting - thread.queueing_seen[1].swap(waiting, Relaxed);
    }
    ran > 0 && cpu as f64 * (1.0 + queued as f64 / ran as f64) < 1.1 * span as f64
}
