//! The host's side of the completion queue.

use crate::user::Watch;
use crate::{Address, Bus, Error};
use matchwire_spec::describe::from_bytes;
use matchwire_spec::{CompletionEntry, Doorbell, RECORD_BYTES};

const LAST_WORD: u64 = RECORD_BYTES as u64 - 8;

pub(crate) struct CompletionQueue {
    base: Address,
    /// What the last word of each slot held when it was taken. Its phase makes the next differ.
    stale: Vec<u64>,
    taken: u16,
    reported: u16,
}

impl CompletionQueue {
    pub fn new(base: Address, slots: u16) -> Self {
        Self { base, stale: vec![0; slots.into()], taken: 0, reported: 0 }
    }

    #[inline]
    pub fn poll(&mut self, bus: &mut impl Bus) -> Result<Option<CompletionEntry>, Error> {
        let (at, stale) = self.watch();
        if bus.poll(at) == stale {
            return Ok(None);
        }
        self.take(bus).map(Some)
    }

    pub fn wait(&mut self, bus: &mut dyn Bus) -> Result<CompletionEntry, Error> {
        let (at, stale) = self.watch();
        bus.await_only_change(at, stale);
        self.take(bus)
    }

    /// What changes with the next completion.
    pub fn watch(&self) -> Watch {
        let (slot, at) = self.next_slot();
        (Address(at + LAST_WORD), self.stale[slot])
    }

    /// Rings early, at a moment when the host has nothing better to do.
    pub fn report_while_idle(&mut self, bus: &mut dyn Bus) {
        self.report(bus, self.stale.len() / 4);
    }

    fn take(&mut self, bus: &mut dyn Bus) -> Result<CompletionEntry, Error> {
        let (slot, at) = self.next_slot();
        let mut bytes = [0; RECORD_BYTES];
        bus.read(Address(at), &mut bytes);
        let words @ [.., last] = from_bytes(&bytes);
        self.stale[slot] = last;
        self.taken = self.taken.wrapping_add(1);
        self.report(bus, self.stale.len() / 2);
        CompletionEntry::decode(words).ok_or(Error::BadCompletion)
    }

    fn report(&mut self, bus: &mut dyn Bus, threshold: usize) {
        if usize::from(self.taken.wrapping_sub(self.reported)) >= threshold.max(1) {
            bus.store(Doorbell::CompletionsTaken.offset(), self.taken.into());
            self.reported = self.taken;
        }
    }

    fn next_slot(&self) -> (usize, u64) {
        let slot = usize::from(self.taken % self.stale.len() as u16);
        (slot, self.base.0 + (slot * RECORD_BYTES) as u64)
    }
}
