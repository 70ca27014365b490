//! Joins the pieces of a line that Fortran and Python write one by one, past C's streams.

use libc::{c_int, c_void, iovec};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A longer line is written in pieces.
pub const LINE_BYTES: usize = 64 << 10;

struct Line {
    is_joined: AtomicBool,
    /// Only ever tried, since a signal handler may write too.
    start: Mutex<([u8; LINE_BYTES], usize)>,
}

/// Of stdout and stderr.
static LINES: [Line; 2] =
    [const { Line { is_joined: AtomicBool::new(false), start: Mutex::new(([0; _], 0)) } }; _];

fn line_of(descriptor: c_int) -> Option<&'static Line> {
    LINES.get(usize::try_from(descriptor).ok()?.checked_sub(1)?)
}

pub fn join(descriptor: c_int) {
    line_of(descriptor).inspect(|line| line.is_joined.store(true, Relaxed));
}

pub extern "C" fn stop() {
    flush(b"");
    LINES.iter().for_each(|line| line.is_joined.store(false, Relaxed));
}

/// Writes what waits, followed by `end`.
pub fn flush(end: &[u8]) {
    for (descriptor, line) in (1..).zip(&LINES).filter(|(_, line)| line.is_joined.load(Relaxed)) {
        if let Ok((bytes, length @ 1..)) = line.start.try_lock().as_deref_mut() {
            write_both(descriptor, [&bytes[..std::mem::take(length)], end]);
        }
    }
}

/// In one piece, unless the file takes less at once. False if that failed.
fn write_both(descriptor: c_int, mut parts: [&[u8]; 2]) -> bool {
    while parts.iter().any(|part| !part.is_empty()) {
        let vectors = parts.map(|part| iovec { iov_base: part.as_ptr() as _, iov_len: part.len() });
        // SAFETY: the vectors are those of two slices.
        let Ok(written) = usize::try_from(unsafe { libc::writev(descriptor, vectors.as_ptr(), 2) })
        else {
            if crate::real::errno() == libc::EINTR {
                continue;
            }
            return false;
        };
        let first = written.min(parts[0].len());
        parts = [&parts[0][first..], &parts[1][written - first..]];
    }
    true
}

#[unsafe(no_mangle)]
extern "C-unwind" fn write(descriptor: c_int, from: *const c_void, count: usize) -> isize {
    let line = line_of(descriptor).filter(|line| line.is_joined.load(Relaxed));
    if let Some(Ok(mut start)) = line.filter(|_| !from.is_null()).map(|line| line.start.try_lock())
    {
        // SAFETY: the caller passes so many bytes.
        let text = unsafe { std::slice::from_raw_parts(from.cast::<u8>(), count) };
        let (bytes, length) = &mut *start;
        let is_piece = count <= LINE_BYTES - *length
            && !text.iter().any(|byte| b"\n\0".contains(byte))
            && str::from_utf8(text).is_ok();
        if is_piece {
            bytes[*length..][..count].copy_from_slice(text);
            *length += count;
            return count as isize;
        }
        if *length > 0 {
            let is_written = write_both(descriptor, [&bytes[..std::mem::take(length)], text]);
            return if is_written { count as isize } else { -1 };
        }
    }
    real!(write(descriptor: c_int, from: *const c_void, count: usize) -> isize)
}
