//! How far a thread that waits in MPI may move the rank's clock, given what the others are doing.
//!
//! It must not pass the time at which another could call. It holds the processor meanwhile, so the
//! stopwatch keeps their computing as leads, and it may wait for as long as the least of those.

use crate::processor::Processor;
use crate::real::{self, MICROSECOND, MILLISECOND, SECOND};
use crate::threads::{self, Place, Thread};
use crate::turns;
use matchwire_fabric::Time;
use matchwire_mailbox::END_OF_TIME;
use matchwire_runtime::Leeway;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Beside threads that rest, most waits are over within this. The rest go on in growing slices, at
/// the pace of real time, if one of those threads may be waiting for something outside the job.
const FIRST_SLICE: i64 = 100 * MICROSECOND;
const LONGEST_SLICE: i64 = 10 * MILLISECOND;
/// Beside threads that work, the clock follows in steps that grow between these.
const FIRST_STEP: i64 = 10 * MICROSECOND;
const LONGEST_STEP: i64 = MILLISECOND;
/// A thread that has yielded within so much of its CPU time is waiting.
const YIELDING: i64 = 20 * MICROSECOND;
/// Where computing is free, so is one that has computed for this long without a call or a rest.
const SPINNING: i64 = 100 * MILLISECOND;
/// Whatever the others seem to do, the clock stands still for no longer.
const LONGEST_STANDSTILL: i64 = SECOND;

/// A wait since it last made way for another thread.
#[derive(Clone, Copy)]
struct Lull {
    clock: Time,
    wall: i64,
    /// The others are known to rest until then.
    rest_until: Time,
}

thread_local! {
    static LULL: Cell<Lull> =
        const { Cell::new(Lull { clock: Time::ZERO, wall: 0, rest_until: Time::ZERO }) };
}

enum Others {
    /// With the least of their leads, in nanoseconds of this machine.
    Working(i64),
    /// Until the first of their pauses ends, or something outside wakes one.
    Resting(Time),
    /// Each waits for another thread.
    Blocked,
}

pub fn find(processor: &Processor, is_new: bool) -> Leeway {
    let now = processor.mailbox.clock();
    processor.pauses.end_overlap(processor);
    if is_new {
        LULL.set(Lull { clock: now, wall: real::wall_ns(), rest_until: Time::ZERO });
    }
    let lull = LULL.get();
    let (so_far, began) = ((now.0.saturating_sub(lull.clock.0) / 1000) as i64, real::wall_ns());
    let until = |end: Time| Leeway::Within(Duration::from_nanos((end - now).0.div_ceil(1000)));
    loop {
        let is_wanted = turns::is_wanted() || processor.is_wanted();
        if !is_wanted && now < lull.rest_until {
            return until(lull.rest_until);
        }
        if is_wanted && !processor.is_measuring() {
            return Leeway::None;
        }
        let wall = real::wall_ns();
        let step = ((wall - lull.wall) / 16).clamp(FIRST_STEP, LONGEST_STEP);
        let others = match survey(processor, so_far >= FIRST_SLICE) {
            Others::Working(lead) if lead >= if is_wanted { FIRST_STEP } else { step } => {
                let end = now + processor.scaled(lead as u64).max(Time::from_ns(1));
                processor.pauses.begin_overlap(processor, end);
                return until(end);
            }
            _ if is_wanted => return Leeway::None,
            Others::Working(_) if wall - began > LONGEST_STANDSTILL => END_OF_TIME,
            Others::Working(_) => {
                turns::nap(step);
                continue;
            }
            Others::Resting(end) => end,
            Others::Blocked => return Leeway::Unlimited,
        };
        let ahead = so_far - FIRST_SLICE - (wall - lull.wall);
        if ahead > 0 {
            turns::nap(ahead.min(LONGEST_SLICE));
            continue;
        }
        let slice = (so_far / 8).clamp(FIRST_SLICE, LONGEST_SLICE);
        let rest_until = others.min(now + Time::from_ns(slice as u64)).max(now + Time(1));
        LULL.set(Lull { rest_until, ..lull });
        return until(rest_until);
    }
}

/// Only if it `is_thorough` does it ask what those that sleep are waiting for.
fn survey(processor: &Processor, is_thorough: bool) -> Others {
    let others = || {
        let is_other = |thread: &&Thread| !thread.is_own() && !thread.has_ended();
        threads::all().filter(is_other).filter(|thread| thread.place() != Place::StandingBy)
    };
    // One thread might wake another that has been looked at, and then go to sleep itself.
    let cpu = || others().map(Thread::cpu_ns).sum::<i64>();
    let (before, now) = (cpu(), processor.mailbox.clock());
    if threads::any_exiting() || threads::any_starting() {
        return Others::Working(0);
    }
    processor.update_leads();
    let (mut lead, mut until, mut are_blocked) = (None::<i64>, END_OF_TIME, true);
    let mut any_spins = false;
    for thread in others() {
        let deadline = Time(thread.deadline.load(Relaxed));
        let is_pausing = deadline != Time::ZERO;
        let is_due = thread.place() == Place::Queued || is_pausing && deadline <= now;
        if !is_due && !thread.is_busy() {
            thread.working_since.store(0, Relaxed);
            until = if is_pausing { until.min(deadline) } else { until };
            are_blocked = are_blocked && is_thorough && !is_pausing && thread.awaits_another();
        } else if !is_due && !is_pausing && spins(processor, thread) {
            (any_spins, are_blocked) = (true, false);
        } else {
            let own = thread.lead.load(Relaxed);
            lead = Some(lead.map_or(own, |least| least.min(own)));
        }
    }
    match lead {
        Some(lead) => Others::Working(lead),
        None if !any_spins && cpu() != before => Others::Working(0),
        None if are_blocked => Others::Blocked,
        None => Others::Resting(until),
    }
}

/// Whether a thread that wants a core is really waiting, perhaps for the one that is in MPI.
fn spins(processor: &Processor, thread: &Thread) -> bool {
    let (cpu, yielded_at) = (thread.cpu_ns().max(1), thread.yielded_at.load(Relaxed));
    let since = thread.working_since.compare_exchange(0, cpu, Relaxed, Relaxed);
    yielded_at != 0 && cpu - yielded_at < YIELDING
        || !processor.is_measuring() && since.is_err_and(|since| cpu - since > SPINNING)
}
