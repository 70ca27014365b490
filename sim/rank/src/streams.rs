//! Sees to it that what a rank has printed comes out, in whole lines, however the rank ends.

use crate::pieces::{self, LINE_BYTES};
use libc::{FILE, c_char, c_int, c_void, siginfo_t};
use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const STACK_BYTES: usize = 256 << 10;
const FATAL_SIGNALS: [c_int; 8] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGABRT,
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
];

static IS_BUFFERING: AtomicBool = AtomicBool::new(false);

// SAFETY: the C library defines them so.
unsafe extern "C" {
    static stdout: *mut FILE;
    static stderr: *mut FILE;
    fn __fpending(stream: *mut FILE) -> usize;
    fn __flbf(stream: *mut FILE) -> c_int;
    fn fcloseall() -> c_int;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
}

/// Has each line written as it ends, and in one piece.
pub fn keep_lines_whole(has_neighbours: bool) {
    // Not from the heap, where the kind of file would decide where the program's buffers lie.
    static mut BUFFERS: [[c_char; LINE_BYTES]; 2] = [[0; _]; _];
    /// For the handler, should the program's own stack overflow.
    static mut STACK: [u8; STACK_BYTES] = [0; _];
    extern "C" fn flush() {
        flush_pending(false);
    }
    IS_BUFFERING.store(true, Relaxed);
    // SAFETY: the streams are valid, and each piece of static memory is given away once.
    unsafe {
        for (descriptor, stream) in [(1, stdout), (2, stderr)] {
            // On a terminal, a prompt must show at once.
            let joins = has_neighbours && libc::isatty(descriptor as c_int) == 0;
            if joins {
                pieces::join(descriptor as c_int);
            }
            if joins || stream == stdout {
                libc::fflush(stream);
                let buffer = (&raw mut BUFFERS[descriptor - 1]).cast();
                libc::setvbuf(stream, buffer, libc::_IOLBF, LINE_BYTES);
            }
        }
        libc::pthread_atfork(Some(flush), None, None);
        libc::atexit(pieces::stop);
        let mut stack: libc::stack_t = std::mem::zeroed();
        libc::sigaltstack(std::ptr::null(), &raw mut stack);
        if stack.ss_flags == libc::SS_DISABLE {
            stack =
                libc::stack_t { ss_sp: (&raw mut STACK).cast(), ss_flags: 0, ss_size: STACK_BYTES };
            libc::sigaltstack(&raw const stack, std::ptr::null_mut());
        }
    }
    for signal in FATAL_SIGNALS {
        handle_if_unclaimed(signal, last_words);
    }
}

/// A prompt must be out before its answer is awaited.
#[unsafe(no_mangle)]
extern "C-unwind" fn read(descriptor: c_int, bytes: *mut c_void, count: usize) -> isize {
    if descriptor == 0 {
        flush_pending(false);
    }
    real!(read(descriptor: c_int, bytes: *mut c_void, count: usize) -> isize)
}

#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    flush_pending(true);
    real!(_exit(status: c_int) -> !)
}

/// False if the program handles or ignores the signal.
pub fn handle_if_unclaimed(
    signal: c_int,
    handler: extern "C" fn(c_int, *mut siginfo_t, *mut c_void),
) -> bool {
    // SAFETY: zeroes are a valid action, and the handler has the signature that SA_SIGINFO wants.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        let is_unclaimed = action.sa_sigaction == libc::SIG_DFL;
        (action.sa_sigaction, action.sa_flags) =
            (handler as usize, libc::SA_RESTART | libc::SA_SIGINFO | libc::SA_ONSTACK);
        is_unclaimed && libc::sigaction(signal, &raw const action, std::ptr::null_mut()) == 0
    }
}

extern "C" fn last_words(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    flush_cout();
    flush_pending(true);
    // SAFETY: neither has preconditions.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Writes any line that waits because of us. If it `ends` it, the next rank's will not run on.
fn flush_pending(ends: bool) {
    if !IS_BUFFERING.load(Relaxed) {
        return;
    }
    pieces::flush(if ends { b"\n" } else { b"" });
    // SAFETY: the streams are valid. One that another thread is using is left alone.
    unsafe {
        for stream in [stdout, stderr].into_iter().filter(|&stream| ftrylockfile(stream) == 0) {
            if __fpending(stream) > 0 && __flbf(stream) != 0 {
                if ends {
                    libc::fputc(b'\n'.into(), stream);
                }
                libc::fflush(stream);
            }
            funlockfile(stream);
        }
    }
}

fn find(name: &CStr) -> *mut c_void {
    // SAFETY: the name ends in a null byte.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}

/// Calls a function of one pointer, if the program has it.
unsafe fn call(name: &CStr, argument: *mut c_void) {
    type Function = Option<extern "C" fn(*mut c_void)>;
    // SAFETY: the caller vouches for the signature and the argument.
    if let Some(function) = unsafe { std::mem::transmute::<*mut c_void, Function>(find(name)) } {
        function(argument);
    }
}

/// It has a buffer of its own after `sync_with_stdio(false)`.
fn flush_cout() {
    let cout = find(c"_ZSt4cout");
    // SAFETY: these are `std::cout`, which is zeroes until it is made, and `std::ostream::flush`.
    unsafe {
        if cout.cast::<usize>().as_ref().is_some_and(|&start| start != 0) {
            call(c"_ZNSo5flushEv", cout);
        }
    }
}

/// Ends the process with its files flushed, but without exit handlers, which might call MPI.
pub fn quit(status: i32) -> ! {
    flush_cout();
    flush_pending(true);
    // SAFETY: glibc's `fcloseall` only flushes, and unlike `fflush` waits for no thread that reads.
    // To Fortran's flush, null means every file.
    unsafe {
        fcloseall();
        call(c"_gfortran_flush_i4", std::ptr::null_mut());
    }
    _exit(status)
}
