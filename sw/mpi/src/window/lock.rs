//! Locks in another rank's memory. They are fair ticket locks for readers and writers:
//! Mellor-Crummey and Scott, "Scalable Reader-Writer Synchronization for Shared-Memory
//! Multiprocessors".

use super::transfer::{Direction, Target};
use super::{Window, Word};
use crate::buffer::Buffer;
use crate::error::or_abort;
use crate::library::Library;
use crate::request::{Envelope, Request};
use matchwire_driver::{Cookie, Update};
use matchwire_runtime::Kept;
use matchwire_spec::{Atomic, Element};
use std::time::Duration;

/// Tries at a lock are this fraction of the wait so far apart, which bounds the overshoot.
const PAUSES_PER_WAIT: u32 = 64;
/// The holder may be busy outside the simulation, which time must not then run away from.
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// The two words of a lock. Each counts writers in its low half and readers in its high half.
#[derive(Clone, Copy)]
pub(super) struct Lock {
    taken: Word,
    returned: Word,
}

pub(super) const EPOCH_LOCK: Lock = Lock { taken: Word::LockTaken, returned: Word::LockReturned };
pub(super) const GUARD: Lock = Lock { taken: Word::GuardTaken, returned: Word::GuardReturned };

pub(super) fn add(operand: u64) -> Update {
    Update { atomic: Atomic::Sum, element: Element::U64, operand, expected: 0 }
}

fn one(exclusive: bool) -> Update {
    add(if exclusive { 1 } else { 1 << 32 })
}

impl Library {
    /// Runs `work` under the first rank's guard, for a window that has no accumulates.
    pub fn under_guard<T>(
        &mut self,
        window: &Window,
        exclusive: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.acquire(window, 0, GUARD, exclusive);
        let result = work(self);
        self.release(window, 0, GUARD, exclusive);
        result
    }

    /// Returns what the first rank's counter held.
    pub fn add_to_counter(&mut self, window: &Window, amount: u64) -> u64 {
        let adding = self.start_atomic(window, 0, window.word_at(0, Word::Counter), add(amount));
        self.old_value(adding)
    }

    /// A writer waits for all who came before it, and a reader for the writers among them.
    pub(super) fn acquire(&mut self, window: &Window, rank: usize, lock: Lock, exclusive: bool) {
        let taking =
            self.start_atomic(window, rank, window.word_at(rank, lock.taken), one(exclusive));
        let mut returned = self.read_word(window, rank, lock.returned);
        let mut before = self.old_value(taking);
        let awaited = if exclusive { u64::MAX } else { u32::MAX.into() };
        // What the program does under its lock may depend on who has held it, so a replay keeps that.
        if matches!(lock.taken, Word::LockTaken) {
            before = self.journal.decide(before as i64) as u64;
            if (returned ^ before) & awaited != 0 {
                self.keep(Kept::Choice);
            }
        }
        // A try takes at least a trip across PCIe at each end.
        let trip = Duration::from_nanos(2 * self.job.costs.dma_read_ns as u64 + 1);
        let mut waited = Duration::ZERO;
        while (returned ^ before) & awaited != 0 {
            let pause = (waited / PAUSES_PER_WAIT).saturating_sub(trip).min(LONGEST_PAUSE);
            self.pause(pause);
            let earlier =
                std::mem::replace(&mut returned, self.read_word(window, rank, lock.returned));
            // Counted from the queue's last move, or each in a long queue would add to the delay.
            waited = if returned == earlier { waited + pause + trip } else { Duration::ZERO };
        }
    }

    /// Does not wait. It takes effect after this rank's earlier puts there.
    pub(super) fn release(&mut self, window: &Window, rank: usize, lock: Lock, exclusive: bool) {
        let at = window.word_at(rank, lock.returned);
        let returning = self.start_atomic(window, rank, at, one(exclusive));
        self.track(window, rank, returning);
        self.abandon(returning);
    }

    pub(super) fn start_atomic(
        &mut self,
        window: &Window,
        rank: usize,
        address: usize,
        update: Update,
    ) -> Cookie {
        let cookie = self.begin(Request::new(self.call, Envelope::of_comm(&window.comm)), 0);
        or_abort(self.endpoint.atomic(
            window.remote(self.job.placement, rank, address),
            update,
            cookie,
        ));
        cookie
    }

    /// Waits for an atomic operation.
    pub(super) fn old_value(&mut self, atomic: Cookie) -> u64 {
        self.wait_all(&[atomic]);
        self.requests.remove(atomic).old_value
    }

    pub(super) fn read_word(&mut self, window: &Window, rank: usize, word: Word) -> u64 {
        let at = window.word_at(rank, word);
        let pieces = std::iter::once(at..at + size_of::<u64>()).collect();
        let target = Target { rank, datatype: self.types.byte(), pieces };
        u64::from_le_bytes(self.fetch(window, &target).try_into().expect("a word"))
    }

    /// A get that waits.
    pub(super) fn fetch(&mut self, window: &Window, target: &Target) -> Vec<u8> {
        let mut bytes = vec![0; target.bytes()];
        // SAFETY: the request is over before the bytes are used or moved.
        let into = unsafe { Buffer::of_bytes(&mut bytes).unbound() };
        let request = self.transfer(window, Direction::Get, into.into(), target);
        self.wait(request);
        bytes
    }
}
