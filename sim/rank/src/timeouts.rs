//! The C library's waits with a time limit, replaced so that the limit is in the rank's time.

use crate::clocks::Dial;
use crate::pauses::{self, Limit, Mask};
use crate::real::{self, MICROSECOND, MILLISECOND, from_ns, valid_ns};
use libc::{
    CLOCK_MONOTONIC, CLOCK_REALTIME, EINTR, ETIMEDOUT, c_int, c_long, c_void, clockid_t, fd_set,
    itimerspec, nfds_t, timespec, timeval,
};
use std::ptr::null;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

type Pointer = *mut c_void;
type Timeout<'a> = Option<&'a timespec>;

static HAS_SET_TIMER: AtomicBool = AtomicBool::new(false);

fn failed<T: From<i8>>(error: c_int) -> T {
    real::set_errno(error);
    (-1).into()
}

/// A wait for descriptors, which gives 0 at its limit. Also gives the nanoseconds that were left.
/// With none to watch it is a sleep.
fn for_descriptors(
    timeout: Timeout,
    mask: Mask,
    watches_any: bool,
    mut wait: impl FnMut(Timeout, Mask) -> c_int,
) -> (c_int, Option<i64>) {
    // An event loop waits without a limit for a timer, and then expects its clock to have moved.
    let endless = Some(i64::MAX).filter(|_| timeout.is_none() && HAS_SET_TIMER.load(Relaxed));
    let ended = valid_ns(timeout).filter(|&length| length > 0).or(endless).and_then(|length| {
        let attempt = |span, usual: Mask| {
            Some(wait(Some(&from_ns(span)), mask.or(usual))).filter(|&ready| ready != 0)
        };
        if watches_any || mask.is_some() {
            return pauses::wait_masked(Limit::After(length), attempt);
        }
        pauses::sleep(Limit::After(length))
            .map(|(signal, left)| (signal.map(|()| failed(EINTR)), left))
    });
    match ended {
        Some((ready, left)) => (ready.unwrap_or(0), Some(left)),
        None => (wait(timeout, mask), None),
    }
}

fn of_milliseconds(count: c_int) -> Option<timespec> {
    (count >= 0).then(|| from_ns(i64::from(count) * MILLISECOND))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn ppoll(all: Pointer, count: nfds_t, timeout: Timeout, mask: Mask) -> c_int {
    let wait = |timeout: Timeout, mask: Mask| real!(ppoll(all: Pointer, count: nfds_t, timeout: Timeout, mask: Mask) -> c_int);
    for_descriptors(timeout, mask, count > 0, wait).0
}

#[unsafe(no_mangle)]
extern "C-unwind" fn poll(all: Pointer, count: nfds_t, milliseconds: c_int) -> c_int {
    ppoll(all, count, of_milliseconds(milliseconds).as_ref(), None)
}

/// What `_FORTIFY_SOURCE` makes of those two.
#[unsafe(no_mangle)]
extern "C-unwind" fn __ppoll_chk(all: Pointer, count: nfds_t, time: Timeout, mask: Mask) -> c_int {
    ppoll(all, count, time, mask)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __poll_chk(all: Pointer, count: nfds_t, milliseconds: c_int) -> c_int {
    poll(all, count, milliseconds)
}

fn select_in(
    count: c_int,
    sets @ [reads, writes, errors]: [Pointer; 3],
    timeout: Timeout,
    mask: Mask,
) -> (c_int, Option<i64>) {
    let wait = |timeout: Timeout, mask: Mask| {
        real!(pselect(
            count: c_int, reads: Pointer, writes: Pointer, errors: Pointer, timeout: Timeout,
            mask: Mask
        ) -> c_int)
    };
    let bytes = usize::try_from(count).unwrap_or(usize::MAX).div_ceil(64).saturating_mul(8);
    if bytes > size_of::<fd_set>() {
        return (wait(timeout, mask), None);
    }
    // Each attempt that runs out clears the sets.
    let mut wanted = [[0_u8; size_of::<fd_set>()]; 3];
    let given = || sets.into_iter().enumerate().filter(|(_, set)| !set.is_null());
    // SAFETY: each set that is given has so many bytes.
    given().for_each(|(n, set)| unsafe { set.copy_to(wanted[n].as_mut_ptr().cast(), bytes) });
    let watches_any = wanted.as_flattened().iter().any(|&byte| byte != 0);
    for_descriptors(timeout, mask, watches_any, |timeout, mask| {
        // SAFETY: as above.
        given().for_each(|(n, set)| unsafe { set.copy_from(wanted[n].as_ptr().cast(), bytes) });
        wait(timeout, mask)
    })
}

#[unsafe(no_mangle)]
extern "C-unwind" fn pselect(
    count: c_int,
    reads: Pointer,
    writes: Pointer,
    errors: Pointer,
    timeout: Timeout,
    mask: Mask,
) -> c_int {
    select_in(count, [reads, writes, errors], timeout, mask).0
}

#[unsafe(no_mangle)]
extern "C-unwind" fn select(
    count: c_int,
    reads: Pointer,
    writes: Pointer,
    errors: Pointer,
    timeout: Option<&mut timeval>,
) -> c_int {
    let in_ns = |time: &timeval| {
        let whole = real::to_ns(timespec { tv_sec: time.tv_sec, tv_nsec: 0 });
        whole.saturating_add(time.tv_usec.saturating_mul(MICROSECOND))
    };
    let (length, began) = (timeout.as_deref().map(in_ns), real::wall_ns());
    let limit = length.map(from_ns);
    let (ready, left) = select_in(count, [reads, writes, errors], limit.as_ref(), None);
    // Linux tells how much was left.
    if let (Some(timeout), Some(length @ 0..)) = (timeout, length) {
        let left = from_ns(left.unwrap_or_else(|| (length - (real::wall_ns() - began)).max(0)));
        *timeout = timeval { tv_sec: left.tv_sec, tv_usec: left.tv_nsec / MICROSECOND };
    }
    ready
}

#[unsafe(no_mangle)]
extern "C-unwind" fn epoll_pwait(
    set: c_int,
    events: Pointer,
    most: c_int,
    milliseconds: c_int,
    mask: Mask,
) -> c_int {
    let wait = |timeout: Timeout, mask: Mask| {
        let round_up = |span: i64| {
            span.unsigned_abs().div_ceil(MILLISECOND as u64).min(c_int::MAX as u64) as c_int
        };
        let limit = valid_ns(timeout).map_or(-1, round_up);
        real!(epoll_pwait(
            set: c_int, events: Pointer, most: c_int, limit: c_int, mask: Mask
        ) -> c_int)
    };
    for_descriptors(of_milliseconds(milliseconds).as_ref(), mask, true, wait).0
}

#[unsafe(no_mangle)]
extern "C-unwind" fn epoll_pwait2(
    set: c_int,
    events: Pointer,
    most: c_int,
    timeout: Timeout,
    mask: Mask,
) -> c_int {
    let wait = |timeout: Timeout, mask: Mask| {
        real!(epoll_pwait2(
            set: c_int, events: Pointer, most: c_int, timeout: Timeout, mask: Mask
        ) -> c_int)
    };
    for_descriptors(timeout, mask, true, wait).0
}

#[unsafe(no_mangle)]
extern "C-unwind" fn epoll_wait(set: c_int, events: Pointer, most: c_int, limit: c_int) -> c_int {
    epoll_pwait(set, events, most, limit, None)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn sigtimedwait(set: Pointer, info: Pointer, timeout: Timeout) -> c_int {
    for_span(timeout, libc::EAGAIN, |timeout| {
        real!(sigtimedwait(set: Pointer, info: Pointer, timeout: Timeout) -> c_int).into()
    }) as c_int
}

/// A wait of a given length, which fails with the error `ran_out` at its end.
fn for_span(timeout: Timeout, ran_out: c_int, mut wait: impl FnMut(Timeout) -> c_long) -> c_long {
    let attempt = |span| {
        Some(wait(Some(&from_ns(span)))).filter(|&result| (result, real::errno()) != (-1, ran_out))
    };
    match valid_ns(timeout).and_then(|length| pauses::wait(Limit::After(length), attempt)) {
        Some((result, _)) => result.unwrap_or_else(|| failed(ran_out)),
        None => wait(timeout),
    }
}

/// A wait until a deadline on `clock`. `wait` takes one in real time, and gives `None` if it came.
fn until<T>(
    clock: clockid_t,
    deadline: Timeout,
    mut wait: impl FnMut(Timeout) -> Option<T>,
) -> Option<T> {
    let Some((dial, deadline)) = Dial::of(clock).zip(valid_ns(deadline)) else {
        return wait(deadline);
    };
    let attempt = |span: i64| wait(Some(&from_ns(real::read(clock).saturating_add(span))));
    match pauses::wait(Limit::At(dial, deadline), attempt) {
        Some((result, _)) => result,
        None => wait(Some(&from_ns(dial.to_real(deadline)))),
    }
}

/// For a function that returns its error.
fn until_code(
    clock: clockid_t,
    deadline: Timeout,
    mut wait: impl FnMut(Timeout) -> c_int,
) -> c_int {
    until(clock, deadline, |real| Some(wait(real)).filter(|&code| code != ETIMEDOUT))
        .unwrap_or(ETIMEDOUT)
}

/// For one that returns -1 and sets `errno`.
fn until_errno(
    clock: clockid_t,
    deadline: Timeout,
    mut wait: impl FnMut(Timeout) -> c_long,
) -> c_long {
    let attempt = |real: Timeout| {
        Some(wait(real)).filter(|&result| (result, real::errno()) != (-1, ETIMEDOUT))
    };
    until(clock, deadline, attempt).unwrap_or_else(|| failed(ETIMEDOUT))
}

/// Functions that come in two forms: with a clock, and with the calendar.
macro_rules! with_deadlines {
    ($($until:ident: $by_clock:ident, $by_calendar:ident($($argument:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C-unwind" fn $by_clock($($argument: Pointer,)* clock: clockid_t, end: Timeout) -> c_int {
            let wait = |end: Timeout| {
                real!($by_clock($($argument: Pointer,)* clock: clockid_t, end: Timeout) -> c_int).into()
            };
            $until(clock, end, wait) as c_int
        }

        #[unsafe(no_mangle)]
        extern "C-unwind" fn $by_calendar($($argument: Pointer,)* end: Timeout) -> c_int {
            $by_clock($($argument,)* CLOCK_REALTIME, end)
        }
    )*};
}

with_deadlines! {
    until_code: pthread_mutex_clocklock, pthread_mutex_timedlock(mutex);
    until_code: pthread_rwlock_clockrdlock, pthread_rwlock_timedrdlock(lock);
    until_code: pthread_rwlock_clockwrlock, pthread_rwlock_timedwrlock(lock);
    until_code: pthread_clockjoin_np, pthread_timedjoin_np(thread, result);
    until_errno: sem_clockwait, sem_timedwait(semaphore);
}

/// Counts the signals of condition variables, since one may come between two slices of a wait.
fn signals_of(condition: Pointer) -> &'static AtomicU32 {
    static COUNTS: [AtomicU32; 1021] = [const { AtomicU32::new(0) }; _];
    &COUNTS[condition as usize % COUNTS.len()]
}

macro_rules! signalling {
    ($($name:ident, $in_c11:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(condition: Pointer) -> c_int {
            signals_of(condition).fetch_add(1, SeqCst);
            real!($name, find_current, (condition: Pointer) -> c_int)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $in_c11(condition: Pointer) -> c_int {
            in_c11($name(condition))
        }
    )*};
}

signalling! {
    pthread_cond_signal, cnd_signal;
    pthread_cond_broadcast, cnd_broadcast;
}

/// Before glibc 2.36, `dlsym` finds x86's condition variables of 2002.
unsafe fn find_current(name: *const libc::c_char) -> Pointer {
    // SAFETY: the caller passes a name that ends in a null byte.
    unsafe {
        let first = libc::dlsym(libc::RTLD_NEXT, name);
        let version =
            |version: &std::ffi::CStr| libc::dlvsym(libc::RTLD_NEXT, name, version.as_ptr());
        let is_old = cfg!(target_arch = "x86_64") && first == version(c"GLIBC_2.2.5");
        if is_old { version(c"GLIBC_2.3.2") } else { first }
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn pthread_cond_clockwait(
    condition: Pointer,
    mutex: Pointer,
    clock: clockid_t,
    deadline: Timeout,
) -> c_int {
    let signals = signals_of(condition).load(SeqCst);
    until_code(clock, deadline, |end| {
        if signals_of(condition).load(SeqCst) != signals {
            return 0;
        }
        real!(pthread_cond_clockwait(
            condition: Pointer, mutex: Pointer, clock: clockid_t, end: Timeout
        ) -> c_int)
    })
}

#[unsafe(no_mangle)]
extern "C-unwind" fn pthread_cond_timedwait(
    condition: Pointer,
    mutex: Pointer,
    end: Timeout,
) -> c_int {
    pthread_cond_clockwait(condition, mutex, Dial::clock_of(valid_ns(end).unwrap_or(0)), end)
}

fn in_c11(code: c_int) -> c_int {
    const THRD_ERROR: c_int = 2;
    const THRD_TIMEDOUT: c_int = 4;
    match code {
        0 => 0,
        ETIMEDOUT => THRD_TIMEDOUT,
        _ => THRD_ERROR,
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn cnd_timedwait(condition: Pointer, mutex: Pointer, end: Timeout) -> c_int {
    in_c11(pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, end))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn mtx_timedlock(mutex: Pointer, end: Timeout) -> c_int {
    in_c11(pthread_mutex_timedlock(mutex, end))
}

/// Message queues, whose functions differ only in what the fourth argument means.
macro_rules! queueing {
    ($($name:ident -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C-unwind" fn $name(queue: c_int, text: Pointer, bytes: usize, priority: usize, end: Timeout) -> $result {
            until_errno(CLOCK_REALTIME, end, |end| {
                real!($name(
                    queue: c_int, text: Pointer, bytes: usize, priority: usize, end: Timeout
                ) -> $result) as c_long
            }) as $result
        }
    )*};
}

queueing! {
    mq_timedsend -> c_int;
    mq_timedreceive -> isize;
}

/// Timers run in real time, so a deadline is moved to as far off in that.
macro_rules! timers {
    ($($name:ident($timer:ty);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(timer: $timer, flags: c_int, new: Option<&itimerspec>, old: Pointer) -> c_int {
            HAS_SET_TIMER.store(true, Relaxed);
            let new = new.map(|&new| if flags & libc::TIMER_ABSTIME == 0 { new } else { in_real_time(new) });
            let new = new.as_ref();
            real!($name(timer: $timer, flags: c_int, new: Option<&itimerspec>, old: Pointer) -> c_int)
        }
    )*};
}

timers! {
    timerfd_settime(c_int);
    timer_settime(Pointer);
}

fn in_real_time(times: itimerspec) -> itimerspec {
    let deadline = valid_ns(Some(&times.it_value)).filter(|&deadline| deadline > 0);
    let real = deadline.and_then(|at| Some(Dial::of(Dial::clock_of(at))?.to_real(at)));
    itimerspec { it_value: real.map_or(times.it_value, from_ns), ..times }
}

/// The libraries of Rust and C++ wait on futexes through this. Its arguments are all in registers
/// but the last, just as if their number were fixed.
#[unsafe(no_mangle)]
extern "C-unwind" fn syscall(
    number: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: *const timespec,
    e: usize,
    f: usize,
) -> c_long {
    let call = |d: *const timespec| {
        real!(syscall(
            number: c_long, a: usize, b: usize, c: usize, d: *const timespec, e: usize, f: usize
        ) -> c_long)
    };
    let (operation, flags) = (b as c_int & libc::FUTEX_CMD_MASK, b as c_int);
    let waits = [libc::FUTEX_WAIT, libc::FUTEX_WAIT_BITSET].contains(&operation);
    if number != libc::SYS_futex || !waits || d.is_null() {
        return call(d);
    }
    // SAFETY: for these operations the fourth argument is a time.
    let limit = unsafe { d.as_ref() };
    let wait = |limit: Timeout| call(limit.map_or(null(), |limit| limit));
    match (operation, flags & libc::FUTEX_CLOCK_REALTIME) {
        (libc::FUTEX_WAIT, _) => for_span(limit, ETIMEDOUT, wait),
        (_, 0) => until_errno(CLOCK_MONOTONIC, limit, wait),
        _ => until_errno(CLOCK_REALTIME, limit, wait),
    }
}
