//! The C library's clocks, replaced. They are virtual for the thread that called `MPI_Init`.

use crate::processor::Processor;
use libc::{c_int, c_void, clockid_t, time_t, timespec, timeval};
use matchwire_fabric::Time;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

const SECOND: i64 = 1_000_000_000;
const MILLISECOND: i64 = 1_000_000;

thread_local! {
    static JOINED_HERE: Cell<bool> = const { Cell::new(false) };
}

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

    pub fn shows_at(&self, time: Time) -> i64 {
        self.origin.load(Relaxed) + (time.0 / 1000) as i64
    }

    /// How far this thread sees the dial ahead of the real clock, outside the job.
    pub fn lead(&self) -> i64 {
        if JOINED_HERE.get() { self.lead.load(Relaxed) } else { 0 }
    }

    /// Reads `clock`, which is one of this dial's.
    fn read(&self, clock: clockid_t) -> i64 {
        match virtual_processor() {
            Some(processor) => self.shows_at(processor.read_clock()),
            None if JOINED_HERE.get() => real_ns(self.real) + self.lead(),
            None => {
                self.read_before_job.store(true, Relaxed);
                real_ns(clock)
            }
        }
    }
}

/// The processor, if this thread's clocks and sleeps are virtual now.
pub fn virtual_processor() -> Option<&'static Processor> {
    Processor::in_job().filter(|_| JOINED_HERE.get())
}

pub fn become_virtual() {
    JOINED_HERE.set(true);
    // A program that has seen the real time may subtract it from a later reading.
    for dial in [&CALENDAR, &MONOTONIC] {
        if dial.read_before_job.load(Relaxed) {
            dial.origin.store((real_ns(dial.real) / MILLISECOND + 1) * MILLISECOND, Relaxed);
        }
    }
}

/// Lets the clocks run on in real time from where the job's end leaves them.
pub fn resume_real_pace(end: Time) {
    for dial in [&CALENDAR, &MONOTONIC] {
        dial.lead.store(dial.shows_at(end) - real_ns(dial.real), Relaxed);
    }
}

/// `MPI_Wtime`, which is zero until the job starts.
pub fn job_seconds() -> f64 {
    match Processor::in_job() {
        Some(processor) => processor.read_clock().seconds(),
        None if JOINED_HERE.get() => {
            (MONOTONIC.read(MONOTONIC.real) - MONOTONIC.shows_at(Time::ZERO)) as f64 / 1e9
        }
        None => 0.0,
    }
}

pub fn cpu_ns() -> u64 {
    real_ns(libc::CLOCK_THREAD_CPUTIME_ID) as u64
}

pub fn to_ns(time: timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

pub fn from_ns(nanoseconds: i64) -> timespec {
    timespec { tv_sec: nanoseconds / SECOND, tv_nsec: nanoseconds % SECOND }
}

/// Asks the kernel, because looking up the C library's function may allocate, and allocators read
/// clocks.
fn real_ns(clock: clockid_t) -> i64 {
    let mut now = from_ns(0);
    // SAFETY: `now` is a valid place for the answer.
    unsafe { libc::syscall(libc::SYS_clock_gettime, clock, &raw mut now) };
    to_ns(now)
}

#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: clockid_t, now: Option<&mut timespec>) -> c_int {
    match (Dial::of(clock), now) {
        (Some(dial), Some(now)) => {
            *now = from_ns(dial.read(clock));
            0
        }
        // SAFETY: the kernel checks both arguments.
        (_, now) => unsafe { libc::syscall(libc::SYS_clock_gettime, clock, now) as c_int },
    }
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
