//! The one way out to the host: every context's payloads and completions, in order.

use super::Card;
use crate::contexts::ContextSet;
use matchwire_fabric::ToHost;
use matchwire_spec::describe::to_bytes;
use matchwire_spec::{
    COUNTER_COOKIES, CompletionEntry, CompletionKind, ContextId, Fault, Queue, RING_REPORT_LINES,
    WRITE_BURST_BYTES,
};
use std::collections::VecDeque;

enum Entry {
    Payload(ToHost),
    Completion(ContextId, CompletionEntry),
    Count(Count),
}

/// A completion of this context that goes to a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub owner: ContextId,
    pub counter: usize,
}

/// What puts these bytes in a context's memory, unless there are none.
pub fn write(owner: ContextId, address: u64, data: Vec<u8>) -> Option<ToHost> {
    let address = owner.dma_address(address);
    match ToHost::bursts(address, data.len(), WRITE_BURST_BYTES) {
        _ if data.is_empty() => None,
        1 => Some(ToHost::Write { address, data }),
        _ => Some(ToHost::LongWrite { address, data }),
    }
}

pub fn faulted(fault: Fault) -> CompletionEntry {
    CompletionEntry { kind: CompletionKind::Faulted, fault, ..CompletionEntry::default() }
}

#[derive(Default)]
pub struct HostWrites {
    /// The completions for counters whose payloads have been taken.
    pub counts: VecDeque<Count>,
    /// The contexts that are due a `LinesFreed`, and those whose `Faulted` has found no room.
    unreported: ContextSet,
    untold: ContextSet,
    waiting: VecDeque<Entry>,
}

impl HostWrites {
    pub fn payload(&mut self, owner: ContextId, address: u64, bytes: Vec<u8>) {
        self.waiting.extend(write(owner, address, bytes).map(Entry::Payload));
    }

    pub fn completion(&mut self, owner: ContextId, completion: CompletionEntry) {
        use CompletionKind::{Matched, RdmaReadDone, Reduced, Sent};
        match (completion.kind, completion.cookie.checked_sub(COUNTER_COOKIES)) {
            (Matched, Some(_)) => {}
            (Sent | RdmaReadDone | Reduced, Some(n)) => {
                self.waiting.push_back(Entry::Count(Count { owner, counter: n as usize }))
            }
            _ => self.waiting.push_back(Entry::Completion(owner, completion)),
        }
    }
}

impl Card {
    /// The next DMA write: payload, or a completion if its queue has room.
    pub fn next_write(&mut self) -> Option<ToHost> {
        let HostWrites { waiting, unreported, untold, .. } = &self.writes;
        let is_idle = waiting.is_empty() && unreported.is_empty() && untold.is_empty();
        let own = if is_idle { None } else { self.next_own_write() };
        own.or_else(|| self.endpoints.writes.pop_front())
            .or_else(|| self.handlers.as_mut()?.writes.pop_front())
    }

    /// A completion waits for room in its queue, and so does all work behind it.
    pub(super) fn is_blocked(&self) -> bool {
        let Some(&Entry::Completion(owner, _)) = self.writes.waiting.front() else { return false };
        !self.shared && self.contexts[owner].completions.is_full()
    }

    /// Follows a move of the head of a context's command ring.
    pub(super) fn note_freed_lines(&mut self, owner: ContextId) {
        let own = &self.contexts[owner];
        let unreported = usize::from(own.command_ring.head().wrapping_sub(own.reported_head));
        self.writes.unreported.set(owner, unreported >= RING_REPORT_LINES);
    }

    fn next_own_write(&mut self) -> Option<ToHost> {
        while !self.is_blocked() {
            match self.writes.waiting.pop_front() {
                Some(Entry::Payload(write)) => return Some(write),
                Some(Entry::Count(count)) => self.writes.counts.push_back(count),
                Some(Entry::Completion(owner, completion)) => {
                    if let Some(write) = self.fill_slot(owner, completion) {
                        return Some(write);
                    }
                    if completion.kind == CompletionKind::Faulted {
                        self.writes.untold.set(owner, true);
                    }
                    self.fault(owner, Fault::Overrun);
                }
                None => {
                    let kind = CompletionKind::LinesFreed;
                    let freed = CompletionEntry { kind, ..CompletionEntry::default() };
                    return self.tell_of_fault().or_else(|| {
                        self.writes
                            .unreported
                            .members()
                            .find_map(|owner| self.fill_slot(owner, freed))
                    });
                }
            }
        }
        None
    }

    fn tell_of_fault(&mut self) -> Option<ToHost> {
        self.writes.untold.members().find_map(|owner| {
            let own = &self.contexts[owner];
            self.writes.untold.set(owner, own.completions.is_full());
            let faulted = faulted(own.first_fault);
            (own.first_fault != Fault::None).then(|| self.fill_slot(owner, faulted))?
        })
    }

    /// Adds the fields that every completion has. `None` if the queue is full.
    fn fill_slot(&mut self, owner: ContextId, completion: CompletionEntry) -> Option<ToHost> {
        let own = &mut self.contexts[owner];
        let (address, phase) = own.completions.take_slot()?;
        own.reported_head = own.command_ring.head();
        self.writes.unreported.set(owner, false);
        let [posted_held, unexpected_held] =
            Queue::BOTH.map(|queue| self.matcher.held(owner, queue).try_into().unwrap_or(u16::MAX));
        let completion = CompletionEntry {
            ring_head: own.reported_head,
            posted_held,
            unexpected_held,
            numbers_out: self.matcher.numbers_out(owner),
            phase,
            ..completion
        };
        let data = to_bytes(completion.encode()).into();
        Some(ToHost::Write { address: owner.dma_address(address), data })
    }
}
