//! The one way out to the host: payloads and completions, in order.

use matchwire_fabric::ToHost;
use matchwire_spec::describe::to_bytes;
use matchwire_spec::{
    COUNTER_COOKIES, CompletionEntry, CompletionKind, RECORD_BYTES, RING_REPORT_LINES,
    WRITE_BURST_BYTES,
};
use std::collections::VecDeque;

enum Entry {
    Payload(ToHost),
    CompletionEntry(CompletionEntry),
    Count(usize),
}

/// What puts these bytes in memory, unless there are none.
pub fn write(address: u64, data: Vec<u8>) -> Option<ToHost> {
    match ToHost::bursts(address, data.len(), WRITE_BURST_BYTES) {
        _ if data.is_empty() => None,
        1 => Some(ToHost::Write { address, data }),
        _ => Some(ToHost::LongWrite { address, data }),
    }
}

#[derive(Default)]
pub struct HostWrites {
    pub ring: u64,
    pub slots: u16,
    pub taken: u16,
    /// The counters of completions whose payloads have been taken.
    pub counts: VecDeque<usize>,
    written: u16,
    reported_head: u16,
    waiting: VecDeque<Entry>,
}

impl HostWrites {
    pub fn restart(&mut self, ring: u64) {
        (self.ring, self.taken, self.written) = (ring, 0, 0);
    }

    pub fn payload(&mut self, address: u64, bytes: Vec<u8>) {
        self.waiting.extend(write(address, bytes).map(Entry::Payload));
    }

    pub fn completion(&mut self, completion: CompletionEntry) {
        use CompletionKind::{Matched, RdmaReadDone, Reduced, Sent};
        match (completion.kind, completion.cookie.checked_sub(COUNTER_COOKIES)) {
            (Matched, Some(_)) => {}
            (Sent | RdmaReadDone | Reduced, Some(n)) => {
                self.waiting.push_back(Entry::Count(n as usize))
            }
            _ => self.waiting.push_back(Entry::CompletionEntry(completion)),
        }
    }

    /// A completion waits for room in its queue, and so does all work behind it.
    pub fn is_blocked(&self) -> bool {
        self.ring_is_full() && matches!(self.waiting.front(), Some(Entry::CompletionEntry(_)))
    }

    /// Whether `next` is sure to give nothing.
    pub fn is_idle(&self, ring_head: u16) -> bool {
        let unreported = usize::from(ring_head.wrapping_sub(self.reported_head));
        self.waiting.is_empty() && (unreported < RING_REPORT_LINES || self.ring_is_full())
    }

    /// `card_status` has the fields that every completion has.
    pub fn next(&mut self, card_status: CompletionEntry) -> Option<ToHost> {
        let CompletionEntry { ring_head, posted_held, unexpected_held, numbers_out, .. } =
            card_status;
        if self.is_blocked() || self.is_idle(ring_head) {
            return None;
        }
        let completion = match self.waiting.pop_front() {
            Some(Entry::Payload(write)) => return Some(write),
            Some(Entry::CompletionEntry(completion)) => completion,
            Some(Entry::Count(counter)) => {
                self.counts.push_back(counter);
                return self.next(card_status);
            }
            None => {
                CompletionEntry { kind: CompletionKind::LinesFreed, ..CompletionEntry::default() }
            }
        };
        let address = self.ring + u64::from(self.written % self.slots) * RECORD_BYTES as u64;
        let phase = self.written & self.slots == 0;
        self.written = self.written.wrapping_add(1);
        self.reported_head = ring_head;
        let completion = CompletionEntry {
            ring_head,
            posted_held,
            unexpected_held,
            numbers_out,
            phase,
            ..completion
        };
        let data = to_bytes(completion.encode()).into();
        Some(ToHost::Write { address, data })
    }

    fn ring_is_full(&self) -> bool {
        self.written.wrapping_sub(self.taken) >= self.slots
    }
}
