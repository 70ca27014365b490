//! The C library's own functions, which this library hides from the program, and real time.

use libc::{c_int, c_long, clockid_t, timespec};
use std::sync::atomic::AtomicU32;

pub const SECOND: i64 = 1_000_000_000;
pub const MILLISECOND: i64 = 1_000_000;
pub const MICROSECOND: i64 = 1_000;

/// Calls the next function of this name. A wait may unwind, when its thread is cancelled.
macro_rules! real {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        real!($name, |name| libc::dlsym(libc::RTLD_NEXT, name), ($($argument: $type),*) -> $result)
    };
    ($name:ident, $find:expr, ($($argument:ident: $type:ty),*) -> $result:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        type Function = extern "C-unwind" fn($($type),*) -> $result;
        // Not a `OnceLock`, for which a signal handler might wait for ever.
        static FOUND: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());
        // SAFETY: the name ends in a null byte, and the C library defines it with this signature.
        let function = unsafe {
            if FOUND.load(Relaxed).is_null() {
                FOUND.store($find(concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
            }
            std::mem::transmute::<*mut libc::c_void, Function>(FOUND.load(Relaxed))
        };
        function($($argument),*)
    }};
}

pub fn clock_gettime(clock: clockid_t, now: *mut timespec) -> c_int {
    real!(clock_gettime(clock: clockid_t, now: *mut timespec) -> c_int)
}

/// Zero for the clock of a thread that has ended.
pub fn read(clock: clockid_t) -> i64 {
    let mut now = from_ns(0);
    clock_gettime(clock, &raw mut now);
    to_ns(now)
}

pub fn wall_ns() -> i64 {
    read(libc::CLOCK_MONOTONIC)
}

/// False if a signal handler has cut it short.
pub fn sleep(nanoseconds: i64) -> bool {
    let (span, left) = (&from_ns(nanoseconds), std::ptr::null_mut());
    real!(nanosleep(span: *const timespec, left: *mut timespec) -> c_int) == 0
}

/// Sleeps while the word is `seen`, until a `wake` has one of these bits or the nanoseconds are up.
pub fn await_wake(word: &AtomicU32, seen: u32, bits: u32, nanoseconds: Option<i64>) {
    let end = nanoseconds.map(|span| from_ns(wall_ns() + span));
    futex(word, libc::FUTEX_WAIT_BITSET, seen, end.as_ref(), bits);
}

pub fn wake(word: &AtomicU32, most: i32, bits: u32) {
    futex(word, libc::FUTEX_WAKE_BITSET, most as u32, None, bits);
}

fn futex(word: &AtomicU32, operation: c_int, value: u32, end: Option<&timespec>, bits: u32) {
    let (number, operation, none) = (libc::SYS_futex, operation | libc::FUTEX_PRIVATE_FLAG, 0);
    let (value, bits) = (value as usize, bits as usize);
    keeping_errno(|| {
        real!(syscall(
            number: c_long, word: &AtomicU32, operation: c_int, value: usize,
            end: Option<&timespec>, none: usize, bits: usize
        ) -> c_long)
    });
}

pub fn to_ns(time: timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

pub fn from_ns(nanoseconds: i64) -> timespec {
    timespec { tv_sec: nanoseconds / SECOND, tv_nsec: nanoseconds % SECOND }
}

/// `None` for a time that the C library is to refuse, or to take as "for ever".
pub fn valid_ns(time: Option<&timespec>) -> Option<i64> {
    let valid = |time: &timespec| time.tv_sec >= 0 && (0..SECOND).contains(&time.tv_nsec);
    time.copied().filter(valid).map(to_ns)
}

pub fn errno() -> c_int {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

pub fn set_errno(code: c_int) {
    // SAFETY: the place is this thread's own.
    unsafe { *libc::__errno_location() = code }
}

/// Turns a function's own error code into -1 and `errno`.
pub fn with_errno(code: c_int) -> c_int {
    if code != 0 {
        set_errno(code);
    }
    -c_int::from(code != 0)
}

/// Does work of the simulator's that the program must not notice.
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let (code, result) = (errno(), work());
    set_errno(code);
    result
}
