//! Memory for the card to reach. The simulator reaches the arena without a system call, and fresh
//! mappings serve once that is full.

use matchwire_mailbox::ARENA_BYTES;
use matchwire_spec::LINE_BYTES;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// No kernel's pages are larger.
const PAGE_BYTES: usize = 64 << 10;

/// The offsets in the arena that are free, in order. MPI and the user endpoints share it.
fn gaps() -> MutexGuard<'static, Vec<Range<usize>>> {
    static GAPS: LazyLock<Mutex<Vec<Range<usize>>>> =
        LazyLock::new(|| Vec::from_iter(std::iter::once(0..ARENA_BYTES)).into());
    GAPS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn rounded(bytes: usize) -> Option<usize> {
    bytes.max(1).checked_next_multiple_of(LINE_BYTES)
}

/// Zeroed, and not resident until it is used.
pub fn allocate(arena: *mut u8, bytes: usize) -> Option<*mut u8> {
    let bytes = rounded(bytes)?;
    if let Some(gap) = gaps().iter_mut().find(|gap| gap.len() >= bytes) {
        gap.start += bytes;
        return Some(arena.wrapping_add(gap.start - bytes));
    }
    let (rights, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping, at an address of the kernel's choice.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, rights, kind, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start.cast())
}

/// # Safety
/// It is the whole of one allocation, which nothing uses any more.
pub unsafe fn release(arena: *mut u8, start: *mut u8, bytes: usize) {
    let (offset, Some(bytes)) = (start.addr().wrapping_sub(arena.addr()), rounded(bytes)) else {
        return;
    };
    if offset >= ARENA_BYTES {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(start.cast(), bytes) };
        return;
    }
    let front = start.align_offset(PAGE_BYTES).min(bytes);
    let pages = (bytes - front) / PAGE_BYTES * PAGE_BYTES;
    // SAFETY: as the caller promises. Pages that are removed read as zeros.
    unsafe {
        start.write_bytes(0, front);
        start.add(front + pages).write_bytes(0, bytes - front - pages);
        if libc::madvise(start.add(front).cast(), pages, libc::MADV_REMOVE) != 0 {
            start.add(front).write_bytes(0, pages);
        }
    }
    let mut gaps = gaps();
    let place = gaps.partition_point(|gap| gap.start <= offset);
    gaps.insert(place, offset..offset + bytes);
    gaps.dedup_by(|next, gap| {
        let touch = gap.end == next.start;
        gap.end = if touch { next.end } else { gap.end };
        touch
    });
}
