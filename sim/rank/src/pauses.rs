//! How a sleep or a timed wait passes the rank's time, and how much real time it takes.
//!
//! A pause moves the clock only while no other thread of the rank does anything. Otherwise it waits
//! for them to move it. It takes its length in real time too, if the program may be waiting for
//! something that the simulator does not run.

use crate::clocks::Dial;
use crate::processor::Processor;
use crate::real::{self, MICROSECOND, MILLISECOND, SECOND};
use crate::{threads, turns};
use matchwire_fabric::Time;
use matchwire_mailbox::END_OF_TIME;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// A wait that something may end goes in slices, which grow from the first to the longest.
const FIRST_SLICE: i64 = 20 * MICROSECOND;
const LONGEST_SLICE: i64 = 10 * MILLISECOND;
/// Nobody looks for a debugger or a file more seldom than this.
const LONGEST_NAP: i64 = 600 * SECOND;
/// Other sleeps take this fraction of their length, so that an endless loop of them is not soon
/// out of simulated days.
const SPEED_UP: i64 = 1000;
/// Real sleeps overshoot. So much of that is taken off later ones.
const MOST_CREDIT: i64 = 200 * MICROSECOND;
/// For so long the clock may stand still in a call, while other ranks compute.
const LONGEST_STANDSTILL: i64 = SECOND;

thread_local! {
    /// The count of calls at this thread's last pause, and the wall clock at which that was due to end.
    static LAST: Cell<(u64, i64)> = const { Cell::new((0, 0)) };
    /// The other threads' CPU time, when this one last looked.
    static OTHERS_CPU: Cell<i64> = const { Cell::new(0) };
    static SLEPT: Cell<Time> = const { Cell::new(Time::ZERO) };
}

/// The length of all this thread's pauses that have run to their ends.
pub fn slept() -> Time {
    SLEPT.get()
}

pub type Mask<'a> = Option<&'a libc::sigset_t>;

#[derive(Clone, Copy)]
pub enum Limit {
    /// In nanoseconds.
    After(i64),
    At(&'static Dial, i64),
}

/// What ended a pause before its time, if anything did, and the nanoseconds that were left.
pub type Ended<T> = (Option<T>, i64);

/// A signal handler ends it early. `None` if the C library is to do it: outside the job, or in a
/// handler during a call.
pub fn sleep(limit: Limit) -> Option<Ended<()>> {
    let attempt = |span: i64, mask: Mask| {
        let (none, count, span) = (ptr::null_mut(), 0, &real::from_ns(span));
        let sleep = || real!(ppoll(none: *mut libc::pollfd, count: libc::nfds_t, span: &libc::timespec, mask: Mask) -> libc::c_int);
        (real::keeping_errno(sleep) != 0).then_some(())
    };
    Some(Pause::new(limit, true)?.run_masked(attempt))
}

/// The same for a wait. `attempt` waits for at most so many real nanoseconds, and gives `None` if
/// they ran out.
pub fn wait<T>(limit: Limit, attempt: impl FnMut(i64) -> Option<T>) -> Option<Ended<T>> {
    Some(Pause::new(limit, false)?.run(attempt))
}

/// The same for one that can set a mask of signals while it waits, and so miss none.
pub fn wait_masked<T>(
    limit: Limit,
    attempt: impl FnMut(i64, Mask) -> Option<T>,
) -> Option<Ended<T>> {
    Some(Pause::new(limit, false)?.run_masked(attempt))
}

/// It has nothing to drop, since a handler may jump out of it, and its thread may be cancelled.
struct Pause {
    processor: &'static Processor,
    start: Time,
    end: Time,
    is_sleep: bool,
    /// Whether it takes its length in real time.
    is_paced: bool,
    /// The wall clock at which the time that it has passed so far is up.
    due: i64,
}

impl Pause {
    fn new(limit: Limit, is_sleep: bool) -> Option<Self> {
        let processor = Processor::in_job().filter(|processor| !processor.is_held())?;
        if let Some(_hold) = processor.try_hold().filter(|_| processor.is_caller()) {
            processor.interrupt_polls();
            processor.settle();
        }
        let start = processor.now();
        let length = match limit {
            Limit::After(length) => length,
            Limit::At(dial, deadline) => deadline - dial.shows_at(start),
        };
        let end = Time(start.0.saturating_add(span(length).0)).min(END_OF_TIME);
        let (calls, due) = LAST.get();
        let is_nap = calls == processor.calls() || processor.wakeup.any_threads();
        let is_paced = !is_sleep
            || !processor.is_caller()
            || is_nap && length <= LONGEST_NAP
            || real::keeping_errno(has_child_or_alarm);
        Some(Self { processor, start, end, is_sleep, is_paced, due })
    }

    /// Keeps the program's signals for the attempts, unless the pause is soon over anyway.
    fn run_masked<T>(self, mut attempt: impl FnMut(i64, Mask) -> Option<T>) -> Ended<T> {
        if !self.is_paced || self.left() <= MILLISECOND {
            return self.run(|span| attempt(span, None));
        }
        // SAFETY: zeroes are a valid set, and each pointer is null or to a set.
        unsafe {
            let [mut blocked, mut usual]: [libc::sigset_t; 2] = std::mem::zeroed();
            libc::sigfillset(&raw mut blocked);
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut usual);
            let ended = self.run(|span| attempt(span, Some(&usual)));
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const usual, ptr::null_mut());
            ended
        }
    }

    fn run<T>(mut self, attempt: impl FnMut(i64) -> Option<T>) -> Ended<T> {
        let Some(thread) = threads::own() else { return self.pass(attempt) };
        let outer = thread.deadline.swap(self.end.0.max(1), Relaxed);
        let ended = thread.excusing(|| self.pass(attempt));
        thread.deadline.store(outer, Relaxed);
        if self.left() == 0 {
            SLEPT.set(SLEPT.get() + Time(self.end.0.saturating_sub(self.start.0)));
        }
        LAST.set((self.processor.calls(), self.due));
        ended
    }

    fn pass<T>(&mut self, mut attempt: impl FnMut(i64) -> Option<T>) -> Ended<T> {
        if let Some(result) = (!self.is_sleep).then(|| attempt(0)).flatten() {
            return (Some(result), self.left());
        }
        let began = real::wall_ns();
        self.due = self.due.clamp(began - MOST_CREDIT, began);
        let mut standstill = None;
        while Processor::in_job().is_some() && self.left() > 0 {
            // A watchdog must not fire because the thread that it watches has blocked for a moment.
            self.is_paced |= !self.processor.is_caller();
            let passed = self.advance(self.slice());
            let wall = real::wall_ns();
            self.due = match passed {
                Some(passed) if self.is_paced => self.due + passed,
                Some(passed) => self.due + (passed / SPEED_UP).min(LONGEST_SLICE),
                None => wall + ((wall - began) / 8).clamp(FIRST_SLICE, LONGEST_SLICE),
            };
            let is_due = self.is_sleep && self.due <= wall && self.left() == 0;
            if let Some(result) = (!is_due).then(|| attempt((self.due - wall).max(0))).flatten() {
                return (Some(result), self.left());
            }
            if self.has_stood_still(&mut standstill) {
                return (None, 0);
            }
        }
        // If the job has ended meanwhile, time is real again.
        ((self.left() > 0).then(|| attempt(self.left())).flatten(), 0)
    }

    fn left(&self) -> i64 {
        self.end.0.saturating_sub(self.processor.now().0).div_ceil(1000) as i64
    }

    fn slice(&self) -> i64 {
        let so_far = ((self.processor.now() - self.start).0 / 1000) as i64;
        match (self.is_paced, self.is_sleep) {
            (false, _) => self.left(),
            (true, true) => LONGEST_SLICE,
            // So that a wait overshoots what ends it by little of its length.
            (true, false) => (so_far / 8).clamp(FIRST_SLICE, LONGEST_SLICE),
        }
    }

    /// Whether the pause must end though the clock has not got there. `since` has the clock, the
    /// wall clock and the other threads' CPU time from when the first last moved.
    fn has_stood_still(&self, since: &mut Option<(Time, i64, i64)>) -> bool {
        let now = (self.processor.now(), real::wall_ns(), OTHERS_CPU.get());
        since.take_if(|since| since.0 != now.0);
        let (_, wall, cpu) = *since.get_or_insert(now);
        // Computing may be free, or the other ranks may be waiting for this very thread.
        !self.processor.is_measuring() && now.2 - cpu > self.left()
            || now.1 - wall > self.left().saturating_add(LONGEST_STANDSTILL)
    }

    /// Moves the clock by up to a slice, and says how far. `None` if that is for another thread to do.
    fn advance(&self, slice: i64) -> Option<i64> {
        let processor = self.processor;
        let _hold = processor.try_hold()?;
        let now = processor.mailbox.clock();
        let then = (now + span(slice)).min(self.end).min(others_rest_until()?);
        processor.interrupt_polls();
        (then > now).then(|| {
            processor.spend(then - now);
            // The other ranks get their turns, in case this one is waiting for a file of theirs.
            processor.catch_up();
            ((then - now).0 / 1000) as i64
        })
    }
}

fn span(nanoseconds: i64) -> Time {
    Time(nanoseconds.max(0).unsigned_abs().saturating_mul(1000)).min(END_OF_TIME)
}

/// When the first of the other threads' pauses ends. `None` if any is busy, or has been lately.
fn others_rest_until() -> Option<Time> {
    if threads::is_alone() {
        return Some(END_OF_TIME);
    }
    // That one moves the clock, since it must stop at whatever comes for it.
    if turns::any_waits() {
        return None;
    }
    let (mut until, mut cpu, mut is_busy) = (END_OF_TIME, 0, threads::any_starting());
    for thread in threads::all().filter(|thread| !thread.is_own() && !thread.has_ended()) {
        match thread.deadline.load(Relaxed) {
            0 => {
                cpu += thread.cpu_ns();
                is_busy = is_busy || thread.is_runnable();
            }
            deadline => until = until.min(Time(deadline)),
        }
    }
    (OTHERS_CPU.replace(cpu) == cpu && !is_busy).then_some(until)
}

fn has_child_or_alarm() -> bool {
    // SAFETY: zeroes are valid for both answers, and neither call changes anything else.
    unsafe {
        let (mut child, mut alarm): (_, libc::itimerval) = std::mem::zeroed();
        libc::syscall(libc::SYS_getitimer, libc::ITIMER_REAL, &raw mut alarm);
        let only_look = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        (alarm.it_value.tv_sec, alarm.it_value.tv_usec) != (0, 0)
            || libc::waitid(libc::P_ALL, 0, &raw mut child, only_look) == 0
    }
}
