//! Interrupts a thread that computes for long, so that the rest of the world can catch up with it.
//!
//! Without that, a loop of plain loads would never see a remote write. The timers count CPU time,
//! so their signal never cuts a system call short.

use crate::processor::Processor;
use crate::real::{self, MILLISECOND, from_ns};
use crate::threads::{self, Thread};
use libc::{c_int, c_void, siginfo_t, sigset_t, ucontext_t};
use matchwire_fabric::Time;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Programs seldom use it, and debuggers pass it on unasked.
const SIGNAL: c_int = libc::SIGURG;

/// The nanoseconds of CPU time between ticks, and the multiples of the rank's time at which it
/// waits for the others. Ranks that wait at the same time go on together, and so use all cores.
const USUAL: (i64, Time) = (20 * MILLISECOND, Time::from_ns(100_000_000));
/// The same once other nodes can write to this process.
const QUICK: (i64, Time) = (MILLISECOND, Time::from_ns(10_000_000));

static ARE_ON: AtomicBool = AtomicBool::new(false);

/// What the ticks since the last call have seen.
struct Stretch {
    calls: u64,
    /// The rank's clock at the first of them.
    first: Time,
    count: usize,
    registers: [u64; 16],
}

static STRETCH: Mutex<Stretch> =
    Mutex::new(Stretch { calls: 0, first: Time::ZERO, count: 0, registers: [0; 16] });

pub fn start() {
    if crate::streams::handle_if_unclaimed(SIGNAL, tick) {
        ARE_ON.store(true, SeqCst);
        threads::all().for_each(start_for);
    }
}

pub fn quicken() {
    threads::all().for_each(start_for);
}

fn pace(processor: &Processor) -> (i64, Time) {
    if processor.is_exposed() { QUICK } else { USUAL }
}

pub fn stop() {
    ARE_ON.store(false, SeqCst);
    threads::all().for_each(stop_for);
}

/// These ask the kernel itself, whose timers are numbers and take nothing from the heap.
pub fn start_for(thread: &Thread) {
    let Some(processor) = Processor::in_job().filter(|_| ARE_ON.load(SeqCst)) else { return };
    let period = from_ns(pace(processor).0);
    let (times, mut timer) = (libc::itimerspec { it_interval: period, it_value: period }, -1);
    // SAFETY: zeroes are a valid event, and each pointer is to a value of the type that is wanted.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
        event.sigev_notify_thread_id = thread.id.load(Relaxed);
        let clock = thread.cpu_clock.load(Relaxed);
        libc::syscall(libc::SYS_timer_create, clock, &raw const event, &raw mut timer);
        libc::syscall(libc::SYS_timer_settime, timer, 0, &raw const times, 0_usize);
    }
    replace_timer(thread, timer);
}

pub fn stop_for(thread: &Thread) {
    replace_timer(thread, -1);
}

fn replace_timer(thread: &Thread, new: c_int) {
    if let old @ 0.. = thread.timer.swap(new, SeqCst) {
        // SAFETY: the timer is ours.
        unsafe { libc::syscall(libc::SYS_timer_delete, old) };
    }
}

extern "C" fn tick(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    real::keeping_errno(|| {
        let Some(processor) = Processor::in_job() else { return };
        let Some(_hold) = processor.try_hold().filter(|_| !processor.is_in_batch()) else { return };
        let Ok(mut stretch) = STRETCH.try_lock() else { return };
        let (calls, clock) = (processor.calls(), processor.mailbox.clock());
        if std::mem::replace(&mut stretch.calls, calls) != calls {
            (stretch.first, stretch.count) = (clock, 0);
        }
        let (period, step) = pace(processor);
        let boundary = Time(clock.0 - clock.0 % step.0);
        // SAFETY: the kernel passes the interrupted thread's context.
        let context = unsafe { &*context.cast() };
        if !processor.is_measuring() {
            // Computing is free, so time may pass only for a loop that is sure to be a wait.
            if processor.is_exposed() && processor.is_caller() && stretch.repeats(context) {
                processor.spend(Time::from_ns(period as u64));
                processor.catch_up();
            }
        } else if processor.is_exposed() && clock < stretch.first + step {
            processor.catch_up();
        } else if boundary > stretch.first {
            processor.catch_up_to(boundary);
        }
    });
}

impl Stretch {
    /// Whether an earlier tick found every register as it is now.
    fn repeats(&mut self, context: &ucontext_t) -> bool {
        let (registers, mut hasher) = (&context.uc_mcontext, DefaultHasher::new());
        let bytes = std::ptr::from_ref(registers).cast();
        // SAFETY: the first part of the record is the integer registers, without padding.
        hasher.write(unsafe { std::slice::from_raw_parts(bytes, INTEGER_REGISTER_BYTES) });
        let (state, most) = (hasher.finish(), self.registers.len());
        let repeats = self.registers[..self.count.min(most)].contains(&state);
        self.registers[self.count % most] = state;
        self.count += 1;
        repeats
    }
}

/// With the program counter and the flags.
const INTEGER_REGISTER_BYTES: usize = 8 * if cfg!(target_arch = "x86_64") { 18 } else { 32 };

/// A program that blocks all signals must not stop the ticks, nor find one with `sigwait`.
#[unsafe(no_mangle)]
extern "C" fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: the caller passes null or a valid set, of which this changes a copy.
    let new = unsafe {
        new.as_ref().copied().map(|mut set| {
            if how != libc::SIG_UNBLOCK {
                libc::sigdelset(&raw mut set, SIGNAL);
            }
            set
        })
    };
    let new = new.as_ref();
    real!(pthread_sigmask(how: c_int, new: Option<&sigset_t>, old: *mut sigset_t) -> c_int)
}

#[unsafe(no_mangle)]
extern "C" fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    real::with_errno(pthread_sigmask(how, new, old))
}
