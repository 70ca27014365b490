//! Room in host memory for unexpected eager payloads.

use matchwire_spec::{
    CompletionEntry, CompletionKind, OVERFLOW_GRAIN_BYTES, SPARE_OVERFLOW_BUFFERS,
};
use std::collections::VecDeque;

#[derive(Default)]
pub struct OverflowBuffers {
    pub size: u32,
    /// The first is being filled.
    held: VecDeque<u64>,
    used: u32,
}

impl OverflowBuffers {
    pub fn restart(&mut self, size: u32) {
        *self = Self { size, ..Self::default() };
    }

    pub fn give(&mut self, address: u64) {
        if self.held.len() <= SPARE_OVERFLOW_BUFFERS {
            self.held.push_back(address);
        }
    }

    pub fn could_hold(&self, length: u32) -> bool {
        footprint(length) <= self.size.into()
    }

    /// Leaves the current overflow buffer if the payload would not fit in what is left of it.
    pub fn close_if_short(&mut self, length: u32) -> Option<CompletionEntry> {
        if u64::from(self.used) + footprint(length) <= self.size.into() {
            return None;
        }
        let address = self.held.pop_front()?;
        let length = std::mem::take(&mut self.used);
        Some(CompletionEntry {
            kind: CompletionKind::OverflowClosed,
            address,
            length,
            ..CompletionEntry::default()
        })
    }

    /// Where the next payload would go.
    pub fn next_address(&self) -> Option<u64> {
        Some(self.held.front()? + u64::from(self.used))
    }

    pub fn consume(&mut self, length: u32) {
        self.used += footprint(length) as u32;
    }
}

fn footprint(length: u32) -> u64 {
    u64::from(length.max(1)).next_multiple_of(OVERFLOW_GRAIN_BYTES as u64)
}
