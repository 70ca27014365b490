//! The C library's ways to start a thread, replaced so that the rank knows all its threads.

use crate::processor::Processor;
use crate::threads::{self, Thread};
use crate::ticks;
use libc::{c_int, c_void, pthread_attr_t, pthread_t};

type Routine = extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type Start = (&'static Thread, Routine, *mut c_void);

/// Dropped however its thread ends.
struct ExitGuard;

thread_local! {
    static EXIT_GUARD: ExitGuard = const { ExitGuard };
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        let Some(thread) = threads::own() else { return };
        ticks::stop_for(thread);
        let measuring = Processor::in_job().filter(|processor| processor.is_measuring());
        measuring.into_iter().for_each(Processor::take_reading);
        thread.end();
        if measuring.is_none() {
            thread.free();
        }
    }
}

extern "C-unwind" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` has given up this box.
    let (thread, routine, argument) = *unsafe { Box::<Start>::from_raw(start.cast()) };
    thread.begin();
    EXIT_GUARD.with(|_| ticks::start_for(thread));
    routine(argument)
}

#[unsafe(no_mangle)]
extern "C" fn pthread_create(
    handle: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    if let Some(processor) = Processor::in_job() {
        processor.wakeup.announce_threads();
        // What came before does not run beside the new thread.
        processor.take_reading();
    }
    let thread = Thread::reserve();
    let start: *mut Start = Box::into_raw(Box::new((thread, routine, argument)));
    let error = real!(pthread_create(
        handle: *mut pthread_t, attributes: *const pthread_attr_t, run: Routine, start: *mut Start
    ) -> c_int);
    if error != 0 {
        // SAFETY: no thread has taken the box.
        drop(unsafe { Box::from_raw(start) });
        thread.end();
        thread.free();
    }
    error
}

/// C11's routine returns an `int`, and `thrd_join` takes that from the pointer's register.
#[unsafe(no_mangle)]
extern "C" fn thrd_create(
    handle: *mut pthread_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    const THRD_ERROR: c_int = 2;
    if pthread_create(handle, std::ptr::null(), routine, argument) == 0 { 0 } else { THRD_ERROR }
}
