//! The C library's sleeps, replaced. A real sleep may unwind, when its thread is cancelled.

use crate::clocks::{Dial, from_ns, to_ns, virtual_processor};
use libc::{c_int, c_uint, clockid_t, timespec, useconds_t};
use matchwire_fabric::Time;

/// Calls the C library's function of this name.
macro_rules! real {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty) => {{
        type Function = extern "C-unwind" fn($($type),*) -> $result;
        // SAFETY: the C library defines the function, with this signature.
        let function: Function = unsafe {
            std::mem::transmute::<*mut libc::c_void, Function>(
                libc::dlsym(libc::RTLD_NEXT, $name.as_ptr()),
            )
        };
        function($($argument),*)
    }};
}

/// Sleeps in virtual time, or returns false if this thread's time is real.
fn slept(nanoseconds: i64) -> bool {
    let span = Time(nanoseconds.max(0).unsigned_abs().saturating_mul(1000));
    virtual_processor().map(|processor| processor.sleep(span)).is_some()
}

/// `None` for a time that the C library is to refuse.
fn valid_ns(time: Option<&timespec>) -> Option<i64> {
    let valid = |time: &timespec| time.tv_sec >= 0 && (0..1_000_000_000).contains(&time.tv_nsec);
    time.copied().filter(valid).map(to_ns)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn sleep(seconds: c_uint) -> c_uint {
    if slept(i64::from(seconds) * 1_000_000_000) {
        return 0;
    }
    real!(c"sleep"(seconds: c_uint) -> c_uint)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn usleep(microseconds: useconds_t) -> c_int {
    if slept(i64::from(microseconds) * 1000) {
        return 0;
    }
    real!(c"usleep"(microseconds: useconds_t) -> c_int)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn nanosleep(span: *const timespec, left: *mut timespec) -> c_int {
    // SAFETY: the caller passes null or a valid time.
    if valid_ns(unsafe { span.as_ref() }).is_some_and(slept) {
        return 0;
    }
    real!(c"nanosleep"(span: *const timespec, left: *mut timespec) -> c_int)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    mut time: *const timespec,
    left: *mut timespec,
) -> c_int {
    let real_deadline;
    // SAFETY: the caller passes null or a valid time.
    if let (Some(dial), Some(asked)) = (Dial::of(clock), valid_ns(unsafe { time.as_ref() })) {
        let is_deadline = flags & libc::TIMER_ABSTIME != 0;
        let now = virtual_processor().map_or(0, |rank| dial.shows_at(rank.channel.clock()));
        if slept(if is_deadline { asked - now } else { asked }) {
            return 0;
        }
        if is_deadline {
            real_deadline = from_ns(asked.saturating_sub(dial.lead()).max(0));
            time = &real_deadline;
        }
    }
    real!(c"clock_nanosleep"(
        clock: clockid_t, flags: c_int, time: *const timespec, left: *mut timespec
    ) -> c_int)
}
