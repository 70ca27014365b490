//! A heap for each rank. A DMA's time depends on its address, so the library's buffers must lie in
//! the same places in every replay, whatever the simulator allocates meanwhile.

use crate::memory::Region;
use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ops::Range;
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut};
use talc::base::Talc;
use talc::source::Manual;

type Allocator = Talc<Manual, talc::DefaultBinning>;

thread_local! {
    /// That of the rank that is running, if one is.
    static CURRENT: Cell<*mut Allocator> = const { Cell::new(null_mut()) };
}

#[derive(Clone, Copy)]
pub struct Heap(*mut Allocator);

impl Heap {
    /// # Safety
    /// The memory must start a rank's share, and be for this alone.
    pub unsafe fn new(memory: Range<usize>) -> Self {
        let allocator = with_exposed_provenance_mut::<Allocator>(memory.start);
        // SAFETY: the caller has vouched for it. The allocator lies at its start.
        unsafe {
            allocator.write(Talc::new(Manual));
            (*allocator).claim(allocator.add(1).cast(), memory.len() - size_of::<Allocator>());
        }
        Self(allocator)
    }

    /// All that `work` allocates comes from this heap, and must be freed on this thread.
    pub fn serve<T>(self, work: impl FnOnce() -> T) -> T {
        CURRENT.set(self.0);
        let result = work();
        CURRENT.set(null_mut());
        result
    }
}

/// The global allocator of a process that may replay. All else goes to the one inside.
pub struct WithRankHeaps<Usual>(pub Usual);

// SAFETY: each block goes back to the allocator that gave it, which its address tells. A rank's heap
// is used by one thread only.
unsafe impl<Usual: GlobalAlloc> GlobalAlloc for WithRankHeaps<Usual> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the trait.
        unsafe {
            match CURRENT.get().as_mut() {
                None => self.0.alloc(layout),
                Some(heap) => heap.allocate(layout).map_or(null_mut(), NonNull::as_ptr),
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for the trait.
        unsafe {
            match Region::share_at(block.addr()) {
                None => self.0.dealloc(block, layout),
                Some(heap) => {
                    (*with_exposed_provenance_mut::<Allocator>(heap)).deallocate(block, layout)
                }
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the trait.
        unsafe {
            if CURRENT.get().is_null() {
                return self.0.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as for the trait.
        unsafe {
            if CURRENT.get().is_null() && Region::share_at(block.addr()).is_none() {
                return self.0.realloc(block, layout, bytes);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(bytes));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
