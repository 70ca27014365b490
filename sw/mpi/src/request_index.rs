//! What is known of the program's long arrays of requests, so that a loop of `MPI_Waitsome` or
//! `MPI_Testall` need not read a whole array in each call.
//!
//! An index only says where to look. The array itself always decides.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::time::Duration;

/// An array is read again after so much of the rank's time for each handle, in case the program has
/// itself copied one there. That is about as long as reading it would take.
const PAUSE_PER_HANDLE: Duration = Duration::from_nanos(4);

#[derive(Default)]
pub struct RequestIndex {
    count: usize,
    /// Where a pending request was last found.
    pub cursor: usize,
    /// The places whose requests have started or completed since they were last looked at.
    pub changed: BTreeSet<usize>,
    due_at: Duration,
}

#[derive(Default)]
pub struct RequestIndexes {
    /// No two overlap.
    by_address: BTreeMap<usize, RequestIndex>,
}

impl RequestIndexes {
    pub fn of(&mut self, array: usize, count: usize) -> &mut RequestIndex {
        if self.by_address.get(&array).is_none_or(|request_index| request_index.count != count) {
            while let Some((&start, other)) = self.by_address.range(..end(array, count)).next_back()
                && end(start, other.count) > array
            {
                self.forget(start);
            }
        }
        self.by_address
            .entry(array)
            .or_insert_with(|| RequestIndex { count, ..RequestIndex::default() })
    }

    /// Whether a call on this array should read it whole.
    pub fn is_due(&mut self, array: usize, count: usize, now: Duration) -> bool {
        let request_index = self.of(array, count);
        let is_due = request_index.due_at <= now;
        if is_due {
            request_index.due_at = now + PAUSE_PER_HANDLE * count as u32;
        }
        is_due
    }

    /// A request has started or completed, and its handle is at this address.
    pub fn note_change(&mut self, address: usize) {
        if let Some((&start, request_index)) = self.by_address.range_mut(..=address).next_back()
            && address < end(start, request_index.count)
        {
            request_index.changed.insert((address - start) / size_of::<c_int>());
        }
    }

    pub fn forget(&mut self, array: usize) {
        self.by_address.remove(&array);
    }
}

/// The address after so many handles.
pub fn end(array: usize, count: usize) -> usize {
    array + count * size_of::<c_int>()
}
