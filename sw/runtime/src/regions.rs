//! The memory of this process that a bus may touch.

use matchwire_driver::Address;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

/// An [`Address`] is a number that any safe code can make up. A bus to the process's own memory
/// therefore lists what it has allocated here, and reads nothing else.
#[derive(Default)]
pub struct Regions(RwLock<Vec<Range<u64>>>);

impl Regions {
    pub const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    /// # Safety
    /// The bytes must be valid for reading and writing until they are removed, and Rust must hold
    /// no reference to them.
    pub unsafe fn insert(&self, Address(start): Address, bytes: usize) {
        let mut regions = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let region = start..start.saturating_add(bytes as u64);
        if !regions.contains(&region) {
            regions.push(region);
        }
    }

    /// # Panics
    /// Unless just these bytes were inserted.
    #[track_caller]
    pub fn remove(&self, Address(start): Address, bytes: usize) {
        let region = start..start.saturating_add(bytes as u64);
        let mut regions = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let place = regions.iter().position(|known| *known == region);
        regions.swap_remove(place.unwrap_or_else(|| panic!("{region:#x?} is no allocation")));
    }

    /// Gives `access` a pointer to the bytes, which no thread can remove meanwhile. It must not
    /// wait for another thread.
    ///
    /// # Panics
    /// Unless they all lie within one region.
    #[track_caller]
    pub fn with<T>(
        &self,
        Address(start): Address,
        bytes: usize,
        access: impl FnOnce(*mut u8) -> T,
    ) -> T {
        let regions = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let holds = |region: &Range<u64>| {
            region.start <= start
                && start.checked_add(bytes as u64).is_some_and(|end| end <= region.end)
        };
        assert!(
            regions.iter().any(holds),
            "{bytes} bytes at {start:#x} are not memory of the bus's"
        );
        access(start as *mut u8)
    }

    /// # Panics
    /// As [`with`](Self::with).
    #[track_caller]
    pub fn read(&self, from: Address, into: &mut [u8]) {
        // SAFETY: they are within a region, and so valid.
        self.with(from, into.len(), |from| unsafe {
            into.as_mut_ptr().copy_from(from, into.len())
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::panic::catch_unwind;

    #[test]
    fn only_what_is_inside_a_live_region_can_be_read() {
        let (regions, memory) = (Regions::new(), Box::into_raw(Box::new([1_u8, 2, 3, 4])));
        let start = memory.expose_provenance() as u64;
        // SAFETY: the memory is never freed.
        unsafe { regions.insert(Address(start), 4) };
        let read = |from: u64| {
            let pair = || {
                let mut pair = [0; 2];
                regions.read(Address(from), &mut pair);
                pair
            };
            catch_unwind(pair).ok()
        };
        assert_eq!([start, start + 2].map(read), [Some([1, 2]), Some([3, 4])]);
        assert_eq!([start - 1, start + 3, 0, u64::MAX].map(read), [None; 4]);
        assert!(catch_unwind(|| regions.remove(Address(start), 2)).is_err());
        regions.remove(Address(start), 4);
        assert_eq!(read(start), None);
    }
}
