//! `MPI_Send`. One that goes by DMA must wait a trip across PCIe and back for its buffer, so where
//! another is likely to follow, it sends a copy and returns.

use crate::elements::Elements;
use crate::library::Library;
use crate::message::Mode;
use crate::request::Envelope;
use matchwire_driver::Destination;
use matchwire_spec::NetAddress;
use std::collections::BTreeMap;

/// A rank that only sends must still free what the card has read.
const COPIES_BETWEEN_POLLS: usize = 16;
/// A row counts as no longer, so that the short messages of a pipeline keep their latency.
const LONGEST_ROW: usize = 4;
const MOST_REMEMBERED: usize = 1024;

/// A peer, a context and a tag.
type Key = (NetAddress, u16, u32);

#[derive(Default)]
pub struct BlockingSends {
    /// Whether another followed the last with this key, before the rank waited for anything else.
    was_followed: BTreeMap<Key, bool>,
    /// The last, and how many there have been in a row, until the rank does wait.
    row: Option<(Key, usize)>,
    copies: usize,
}

impl BlockingSends {
    /// The rank has ended a request.
    #[inline]
    pub fn end_row(&mut self) {
        if let Some((last, _)) = self.row.take() {
            self.remember(last, false);
        }
    }

    fn remember(&mut self, key: Key, was_followed: bool) {
        if self.was_followed.len() == MOST_REMEMBERED {
            self.was_followed.clear();
        }
        self.was_followed.insert(key, was_followed);
    }
}

impl Library {
    pub fn send_and_wait(&mut self, elements: &Elements, envelope: Envelope) {
        let Some(to @ Destination { peer, context, tag, .. }) =
            envelope.destination(self.job.placement)
        else {
            return;
        };
        let (key, sends) = ((peer, context, tag), &mut self.blocking_sends);
        let before = sends.row.take().map_or(0, |(last, count)| {
            sends.remember(last, true);
            count
        });
        let is_followed = sends.was_followed.get(&key).copied().unwrap_or(before > 0);
        let others = if is_followed { before.min(LONGEST_ROW) } else { 0 };
        if is_followed && self.endpoint.reads_at_once(others, to, elements.bytes()) {
            self.send_copy(elements, envelope, others);
        } else {
            self.burst = 0;
            let memory = self.outgoing(elements, &envelope);
            let cookie = self.start_send(memory, envelope, Mode::Standard);
            self.wait(cookie);
        }
        self.blocking_sends.row = Some((key, before + 1));
    }

    fn send_copy(&mut self, elements: &Elements, envelope: Envelope, others: usize) {
        let held_before = self.endpoint.usage().sends_held;
        self.burst = others;
        let cookie = self.start_send(elements.pack().into(), envelope, Mode::Standard);
        // One that waits for its receiver holds up the call, as it would without the copy.
        if self.requests[cookie].lacked_credit || self.endpoint.usage().sends_held > held_before {
            self.wait(cookie);
            return;
        }
        self.abandon(cookie);
        self.blocking_sends.copies += 1;
        if self.blocking_sends.copies.is_multiple_of(COPIES_BETWEEN_POLLS) {
            self.take_completions();
        }
    }
}
