//! Sees to it that what a rank has printed comes out, in whole lines, however the rank ends.

use libc::{FILE, c_char, c_int, c_void, siginfo_t};
use std::ffi::CStr;

/// A longer line is written in pieces.
const LINE_BYTES: usize = 64 << 10;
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

// SAFETY: the C library defines them so.
unsafe extern "C" {
    static stdout: *mut FILE;
    static stderr: *mut FILE;
    fn __fpending(stream: *mut FILE) -> usize;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
}

/// Has each line written as it ends, and in one piece.
pub fn keep_lines_whole() {
    // Not from the heap, where the kind of file would decide where the program's buffers lie.
    static mut BUFFERS: [[c_char; LINE_BYTES]; 2] = [[0; _]; _];
    // SAFETY: the streams are valid, and each gets a buffer of its own, once.
    unsafe {
        // On a terminal, a prompt must show at once.
        let streams = [Some(stdout), Some(stderr).filter(|_| libc::isatty(2) == 0)];
        for (index, stream) in streams.into_iter().flatten().enumerate() {
            libc::fflush(stream);
            libc::setvbuf(stream, (&raw mut BUFFERS[index]).cast(), libc::_IOLBF, LINE_BYTES);
        }
    }
    for signal in FATAL_SIGNALS {
        handle_if_unclaimed(signal, last_words);
    }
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
        (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_RESTART | libc::SA_SIGINFO);
        is_unclaimed && libc::sigaction(signal, &raw const action, std::ptr::null_mut()) == 0
    }
}

extern "C" fn last_words(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    end_lines();
    // SAFETY: neither has preconditions.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Writes any line that is unfinished, so that the next rank's does not run on from it.
fn end_lines() {
    // SAFETY: the streams are valid. One that another thread is using is left alone.
    unsafe {
        for stream in [stdout, stderr] {
            if ftrylockfile(stream) == 0 {
                if __fpending(stream) > 0 {
                    libc::fputc(b'\n'.into(), stream);
                    libc::fflush(stream);
                }
                funlockfile(stream);
            }
        }
    }
}

/// Ends the process with its files flushed, but without exit handlers, which might call MPI.
pub fn quit(status: i32) -> ! {
    end_lines();
    // SAFETY: each name is that of a function of one pointer, or of what it takes. To both kinds of
    // flush, null means every file.
    unsafe {
        let find = |name: &CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let flush = |name| {
            std::mem::transmute::<*mut c_void, Option<extern "C" fn(*mut c_void)>>(find(name))
        };
        libc::fflush(std::ptr::null_mut());
        flush(c"_gfortran_flush_i4").iter().for_each(|flush| flush(std::ptr::null_mut()));
        // std::cout has a buffer of its own after sync_with_stdio(false), and zeroes if it is unused.
        if let (Some(flush), Some(cout)) =
            (flush(c"_ZNSo5flushEv"), find(c"_ZSt4cout").cast::<*mut c_void>().as_mut())
            && !cout.is_null()
        {
            flush(std::ptr::from_mut(cout).cast());
        }
        libc::_exit(status)
    }
}
