//! What each MPI function has cost a rank.

use matchwire_fabric::Time;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

/// More than MPI has functions.
pub const MOST_CALLS: usize = 512;

/// One function's totals, in shared memory. Its name is empty until it is first called.
#[repr(C)]
pub struct CallCell {
    name: [AtomicU8; 40],
    totals: [AtomicU64; 3],
}

/// One function's totals.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Call {
    pub name: String,
    pub count: u64,
    pub time: Time,
    /// The part of that for which the rank waited for its card.
    pub waiting: Time,
}

impl CallCell {
    pub fn set_name(&self, name: &str) {
        self.name.iter().zip(name.bytes()).for_each(|(cell, byte)| cell.store(byte, Relaxed));
    }

    /// Counts calls, with their picoseconds. A poll may take back those of earlier ones.
    pub fn add(&self, calls: i64, time: i64, waiting: i64) {
        for (total, more) in self.totals.iter().zip([calls, time, waiting]) {
            total.store(total.load(Relaxed).saturating_add_signed(more), Relaxed);
        }
    }

    /// `None` until the cell has been given to a function.
    pub fn read(&self) -> Option<Call> {
        let is_taken = self.name[0].load(Relaxed) != 0;
        let bytes = self.name.iter().map(|cell| cell.load(Relaxed));
        let name = bytes.take_while(|&byte| byte != 0).map(char::from).collect();
        let [count, time, waiting] = self.totals.each_ref().map(|total| total.load(Relaxed));
        is_taken.then_some(Call { name, count, time: Time(time), waiting: Time(waiting) })
    }
}
