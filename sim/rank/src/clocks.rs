//! The C library's clocks, replaced. During the job they show the rank's time to all its threads.

use crate::processor::Processor;
use crate::real::{self, MILLISECOND, SECOND, from_ns};
use libc::{c_int, c_void, clockid_t, time_t, timespec, timeval};
use matchwire_fabric::Time;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

static JOB_IS_OVER: AtomicBool = AtomicBool::new(false);

/// Clocks that count from the same instant. All figures are in nanoseconds.
pub struct Dial {
    real: clockid_t,
    /// What it shows at virtual time zero.
    origin: AtomicI64,
    read_before_job: AtomicBool,
    /// How far it is ahead of the real clock, once the job is over.
    lead: AtomicI64,
}

/// Starts on 1 January 2020, so that a program which seeds itself from the date repeats.
static CALENDAR: Dial = Dial::new(libc::CLOCK_REALTIME, 1_577_836_800 * SECOND);
static MONOTONIC: Dial = Dial::new(libc::CLOCK_MONOTONIC, SECOND);

impl Dial {
    const fn new(real: clockid_t, origin: i64) -> Self {
        let (origin, lead) = (AtomicI64::new(origin), AtomicI64::new(0));
        Self { real, origin, read_before_job: AtomicBool::new(false), lead }
    }

    /// `None` for the clocks of CPU time, which stay real.
    pub fn of(clock: clockid_t) -> Option<&'static Self> {
        match clock {
            libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE | libc::CLOCK_TAI => Some(&CALENDAR),
            libc::CLOCK_MONOTONIC
            | libc::CLOCK_MONOTONIC_RAW
            | libc::CLOCK_MONOTONIC_COARSE
            | libc::CLOCK_BOOTTIME => Some(&MONOTONIC),
            _ => None,
        }
    }

    /// A condition variable or a timer does not tell its clock. But only the calendar is past 2001.
    pub fn clock_of(deadline: i64) -> clockid_t {
        if deadline > 1_000_000_000 * SECOND { CALENDAR.real } else { MONOTONIC.real }
    }

    pub fn shows_at(&self, time: Time) -> i64 {
        self.origin.load(Relaxed) + (time.0 / 1000) as i64
    }

    /// The real clock's reading that is as far off as this one of the dial's.
    pub fn to_real(&self, deadline: i64) -> i64 {
        let lead = match Processor::in_job() {
            Some(processor) => self.shows_at(processor.read_clock()) - real::read(self.real),
            None => self.lead.load(Relaxed),
        };
        deadline.saturating_sub(lead).max(1)
    }

    /// Reads `clock`, which is one of this dial's.
    fn read(&self, clock: clockid_t) -> i64 {
        match Processor::in_job() {
            Some(processor) => self.shows_at(processor.read_clock()),
            None if JOB_IS_OVER.load(Relaxed) => real::read(self.real) + self.lead.load(Relaxed),
            None => {
                self.read_before_job.store(true, Relaxed);
                real::read(clock)
            }
        }
    }
}

/// Comes just before the job starts.
pub fn set_origins() {
    // A program that has seen the real time may subtract it from a later reading.
    for dial in [&CALENDAR, &MONOTONIC] {
        if dial.read_before_job.load(Relaxed) {
            dial.origin.store((real::read(dial.real) / MILLISECOND + 1) * MILLISECOND, Relaxed);
        }
    }
}

/// Lets the clocks run on in real time from where the job's end leaves them.
pub fn resume_real_pace(end: Time) {
    for dial in [&CALENDAR, &MONOTONIC] {
        dial.lead.store(dial.shows_at(end) - real::read(dial.real), Relaxed);
    }
    JOB_IS_OVER.store(true, Relaxed);
}

/// `MPI_Wtime`, which is zero until the job starts.
pub fn job_seconds() -> f64 {
    match Processor::in_job() {
        Some(processor) => processor.read_clock().seconds(),
        None if JOB_IS_OVER.load(Relaxed) => {
            (MONOTONIC.read(MONOTONIC.real) - MONOTONIC.shows_at(Time::ZERO)) as f64 / 1e9
        }
        None => 0.0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: clockid_t, now: Option<&mut timespec>) -> c_int {
    match (Dial::of(clock), now) {
        (Some(dial), Some(now)) => {
            *now = from_ns(dial.read(clock));
            0
        }
        (_, now) => real::clock_gettime(clock, now.map_or(std::ptr::null_mut(), |now| now)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn timespec_get(now: &mut timespec, base: c_int) -> c_int {
    const TIME_UTC: c_int = 1;
    if base != TIME_UTC {
        return real!(timespec_get(now: *mut timespec, base: c_int) -> c_int);
    }
    *now = from_ns(CALENDAR.read(CALENDAR.real));
    base
}

#[unsafe(no_mangle)]
extern "C" fn gettimeofday(now: Option<&mut timeval>, zone: *mut c_void) -> c_int {
    if let Some(now) = now {
        let timespec { tv_sec, tv_nsec } = from_ns(CALENDAR.read(CALENDAR.real));
        *now = timeval { tv_sec, tv_usec: tv_nsec / 1000 };
    }
    if zone.is_null() {
        return 0;
    }
    // SAFETY: the kernel checks the pointer.
    unsafe { libc::syscall(libc::SYS_gettimeofday, std::ptr::null::<timeval>(), zone) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn time(copy: Option<&mut time_t>) -> time_t {
    let seconds = CALENDAR.read(CALENDAR.real) / SECOND;
    if let Some(copy) = copy {
        *copy = seconds;
    }
    seconds
}
