//! The host's side of one of a user endpoint's queues.

use super::{QueueEntry, Watch};
use crate::{Address, Bus, Error};
use matchwire_spec::describe::from_bytes;
use matchwire_spec::{EndpointCompletion, QUEUE_ENTRY_BYTES};

pub(super) struct Queue {
    start: u64,
    entries: u16,
    taken: u16,
    reported: u16,
}

impl Queue {
    pub fn new(start: u64, entries: u16) -> Self {
        Self { start, entries, taken: 0, reported: 0 }
    }

    /// A completion entry's last word is its phase alone, so the last pass through the ring has
    /// left the other.
    pub fn watch(&self) -> Watch {
        let stale = EndpointCompletion {
            phase: self.taken & self.entries != 0,
            ..EndpointCompletion::default()
        };
        (Address(self.next_entry() + QUEUE_ENTRY_BYTES as u64 - 8), stale.encode()[3])
    }

    pub fn take(&mut self, bus: &mut dyn Bus) -> Result<Option<QueueEntry>, Error> {
        let (at, stale) = self.watch();
        if bus.poll(at) == stale {
            return Ok(None);
        }
        let mut halves = [[0; QUEUE_ENTRY_BYTES / 2]; 2];
        bus.read(Address(self.next_entry()), halves.as_flattened_mut());
        self.taken = self.taken.wrapping_add(1);
        let completion =
            EndpointCompletion::decode(from_bytes(&halves[1])).ok_or(Error::BadCompletion)?;
        Ok(Some(QueueEntry { short_message: halves[0], completion }))
    }

    /// The count to tell the card, once for each quarter of the ring.
    pub fn report(&mut self) -> Option<u16> {
        (self.taken.wrapping_sub(self.reported) >= (self.entries / 4).max(1)).then(|| {
            self.reported = self.taken;
            self.taken
        })
    }

    fn next_entry(&self) -> u64 {
        self.start + u64::from(self.taken % self.entries) * QUEUE_ENTRY_BYTES as u64
    }
}
