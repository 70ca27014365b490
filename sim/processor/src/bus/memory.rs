//! Memory for the card to reach. The simulator reaches the arena without a system call, and fresh
//! mappings serve once that is full.

use crate::Core;
use matchwire_driver::Address;
use matchwire_mailbox::{ARENA_BYTES, INBOX_OFFSET, Mailbox};
use matchwire_runtime::Regions;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// No kernel's pages are larger.
const PAGE_BYTES: usize = 64 << 10;

/// What has been allocated outside the arena.
static MAPPINGS: Regions = Regions::new();

/// The offsets in the arena that are free, in order.
pub struct Arena(LazyLock<Mutex<Vec<Range<usize>>>>);

impl Default for Arena {
    fn default() -> Self {
        Self(LazyLock::new(|| Vec::from_iter(std::iter::once(0..INBOX_OFFSET)).into()))
    }
}

impl Arena {
    fn gaps(&self) -> MutexGuard<'_, Vec<Range<usize>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// To whole pages, as a kernel's would be. Where in its page a buffer lies changes its DMA's time.
fn rounded(bytes: usize) -> Option<usize> {
    bytes.max(1).checked_next_multiple_of(matchwire_spec::PAGE_BYTES)
}

/// Zeroed, and not resident until it is used.
pub fn allocate(Core { mailbox, arena, home, .. }: &Core, bytes: usize) -> Option<Address> {
    let bytes = rounded(bytes)?;
    if let Some(gap) = arena.gaps().iter_mut().find(|gap| gap.len() >= bytes) {
        gap.start += bytes;
        return Some(Address(mailbox.arena().wrapping_add(gap.start - bytes) as u64));
    }
    let start = Address(home.map(bytes)? as u64);
    // SAFETY: it stays mapped until `release` has removed it.
    unsafe { MAPPINGS.insert(start, bytes) };
    Some(start)
}

/// Where in the arena these bytes start, if they all lie within it.
#[inline]
fn in_arena(mailbox: &Mailbox, Address(start): Address, bytes: usize) -> Option<usize> {
    let offset = (start as usize).wrapping_sub(mailbox.arena().addr());
    (offset <= ARENA_BYTES.checked_sub(bytes)?).then_some(offset)
}

/// Panics unless the bytes are in the arena, which is always mapped, or in a live allocation.
#[inline]
pub fn check(mailbox: &Mailbox, start: Address, bytes: usize) {
    if in_arena(mailbox, start, bytes).is_none() {
        MAPPINGS.with(start, bytes, drop);
    }
}

/// Takes back the whole of one allocation.
pub fn release(Core { mailbox, arena, home, .. }: &Core, start: Address, bytes: usize) {
    let bytes = rounded(bytes).expect("it has been allocated");
    let Some(offset) = in_arena(mailbox, start, bytes) else {
        MAPPINGS.remove(start, bytes);
        // SAFETY: it was one of the mappings, and no bus can reach it any more.
        unsafe { home.unmap(start.0 as *mut u8, bytes) };
        return;
    };
    let start = mailbox.arena().wrapping_add(offset);
    let front = start.align_offset(PAGE_BYTES).min(bytes);
    let pages = (bytes - front) / PAGE_BYTES * PAGE_BYTES;
    // SAFETY: it is all within the arena, to which Rust holds no reference. Pages that are removed
    // read as zeros.
    unsafe {
        start.write_bytes(0, front);
        start.add(front + pages).write_bytes(0, bytes - front - pages);
        if libc::madvise(start.add(front).cast(), pages, libc::MADV_REMOVE) != 0 {
            start.add(front).write_bytes(0, pages);
        }
    }
    let mut gaps = arena.gaps();
    let place = gaps.partition_point(|gap| gap.start <= offset);
    gaps.insert(place, offset..offset + bytes);
    gaps.dedup_by(|next, gap| {
        let touch = gap.end == next.start;
        gap.end = if touch { next.end } else { gap.end };
        touch
    });
}
