//! The C library's sleeps, replaced.

use crate::clocks::Dial;
use crate::pauses::{self, Limit};
use crate::processor::Processor;
use crate::real::{self, SECOND, from_ns, valid_ns};
use crate::threads;
use libc::{c_int, c_uint, clockid_t, timespec, useconds_t};
use matchwire_fabric::Time;
use std::sync::atomic::Ordering::Relaxed;

/// About what the system call takes.
const YIELD: Time = Time::from_ns(200);

#[unsafe(no_mangle)]
extern "C-unwind" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    // SAFETY: the caller passes null or valid times. They may be one, so the first is copied.
    let (mut time, mut left) = unsafe { (time.as_ref().copied(), left.as_mut()) };
    if let (Some(dial), Some(asked)) = (Dial::of(clock), valid_ns(time.as_ref())) {
        let is_deadline = flags & libc::TIMER_ABSTIME != 0;
        match pauses::sleep(if is_deadline { Limit::At(dial, asked) } else { Limit::After(asked) })
        {
            Some((Some(()), rest)) => {
                left.iter_mut().filter(|_| !is_deadline).for_each(|left| **left = from_ns(rest));
                return libc::EINTR;
            }
            Some(_) => return 0,
            None if is_deadline => time = Some(from_ns(dial.to_real(asked))),
            None => {}
        }
    }
    let time = time.as_ref();
    real!(clock_nanosleep(
        clock: clockid_t, flags: c_int, time: Option<&timespec>, left: Option<&mut timespec>
    ) -> c_int)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn nanosleep(span: *const timespec, left: *mut timespec) -> c_int {
    real::with_errno(clock_nanosleep(libc::CLOCK_MONOTONIC, 0, span, left))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn thrd_sleep(span: *const timespec, left: *mut timespec) -> c_int {
    match nanosleep(span, left) {
        -1 if real::errno() != libc::EINTR => -2,
        result => result,
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn sleep(seconds: c_uint) -> c_uint {
    let mut left = from_ns(0);
    nanosleep(&from_ns(i64::from(seconds) * SECOND), &raw mut left);
    left.tv_sec as c_uint
}

#[unsafe(no_mangle)]
extern "C-unwind" fn usleep(microseconds: useconds_t) -> c_int {
    nanosleep(&from_ns(i64::from(microseconds) * 1000), std::ptr::null_mut())
}

/// A loop of these waits for something, which may be a remote write or another rank's file.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    let is_only_thread = |_: &&Processor| threads::is_alone();
    if let Some(processor) = Processor::in_job().filter(is_only_thread)
        && let Some(_hold) = processor.try_hold()
    {
        processor.look(YIELD);
        processor.before_poll();
        return 0;
    }
    if let Some(thread) = threads::own() {
        thread.has_yielded.store(true, Relaxed);
        thread.yielded_at.store(thread.cpu_ns(), Relaxed);
    }
    real!(sched_yield() -> c_int)
}
