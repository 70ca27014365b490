//! Loops of polls.
//!
//! A rank that polls could send at any moment, so several would have to take turns of half a
//! microsecond. One that has polled for long therefore answers a *batch* of polls with "nothing
//! yet", and only then asks whether that was true. If something did come meanwhile, it takes back
//! the time of the polls after that. So it sees the arrival on time, having polled a little more.

use crate::Core;
use matchwire_fabric::Time;
use matchwire_mailbox::{END_OF_TIME, Step};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// So many calls in a row that give the card nothing to do are a loop that waits for something.
const LOOKS_OF_A_LOOP: u64 = 64;
/// Even if calls are set to cost nothing, such a loop must get to what it waits for.
const FREE_LOOK: Time = Time::from_ns(1);
/// A batch is at most this fraction of the polling so far, and within these lengths.
const SHARE: u64 = 128;
const SHORTEST_BATCH: Time = Time::from_ns(1000);
const LONGEST_BATCH: Time = Time::from_ns(300_000);

/// All times are the rank's, in picoseconds.
#[derive(Default)]
pub struct Polls {
    /// Calls and clock reads since the rank last gave its card something to do.
    looks: AtomicU64,
    /// What calls have cost since it last did anything but poll.
    spent: AtomicU64,
    /// When the batch starts and ends, and its latest poll. Without one, the end is zero.
    start: AtomicU64,
    end: AtomicU64,
    latest: AtomicU64,
}

impl Polls {
    /// The program is about to see or use the clock, which can then not be set back.
    pub fn interrupt(&self) {
        self.spent.store(0, Relaxed);
        self.end.store(0, Relaxed);
    }

    pub fn end_loop(&self) {
        self.looks.store(0, Relaxed);
        self.interrupt();
    }
}

impl Core {
    pub fn interrupt_polls(&self) {
        self.polls.interrupt();
    }

    /// The clock, less any time that may yet be taken back.
    pub fn settled_clock(&self) -> Time {
        match self.polls.end.load(Relaxed) {
            0 => self.mailbox.clock(),
            _ => Time(self.polls.start.load(Relaxed)),
        }
    }

    /// A program that has computed for long since its batch has left the loop.
    pub fn drop_stale_batch(&self) {
        if self.mailbox.clock().0 > self.polls.end.load(Relaxed) + LONGEST_BATCH.0 {
            self.polls.end.store(0, Relaxed);
        }
    }

    pub fn is_in_batch(&self) -> bool {
        self.mailbox.clock().0 < self.polls.end.load(Relaxed)
    }

    /// Spends the cost of a call. A loop of nothing but calls may be waiting for a remote write.
    pub fn look(&self, cost: Time) {
        let Polls { looks, spent, .. } = &self.polls;
        looks.store(looks.load(Relaxed) + 1, Relaxed);
        let is_loop = looks.load(Relaxed) >= LOOKS_OF_A_LOOP;
        let cost = if is_loop && cost == Time::ZERO { FREE_LOOK } else { cost };
        spent.store(spent.load(Relaxed) + cost.0, Relaxed);
        self.spend(cost);
        if is_loop && self.is_exposed() || self.mailbox.clock() == END_OF_TIME {
            self.before_poll();
        }
    }

    /// Brings memory up to date, unless the poll is one of a batch.
    pub fn before_poll(&self) {
        let polls = &self.polls;
        if self.is_in_batch() {
            return polls.latest.store(self.mailbox.clock().0, Relaxed);
        }
        if polls.end.load(Relaxed) != 0 {
            polls.end.store(0, Relaxed);
            self.check_batch();
        }
        let now = self.mailbox.clock();
        if !self.is_caught_up() {
            self.ask_at(now, Step::CatchUp);
        }
        let most = (polls.spent.load(Relaxed) / SHARE).min(LONGEST_BATCH.0);
        if most >= SHORTEST_BATCH.0 {
            // Ranks whose batches end together are woken together, and so use all cores.
            polls.end.store((now.0 + 1).next_multiple_of(1 << most.ilog2()), Relaxed);
            polls.start.store(now.0, Relaxed);
            polls.latest.store(now.0, Relaxed);
        }
    }

    fn check_batch(&self) {
        let [start, latest] = [&self.polls.start, &self.polls.latest].map(|at| at.load(Relaxed));
        if latest < self.quiet_until.load(Relaxed) {
            return;
        }
        // A write at the very time of the latest poll must differ from the alarm.
        let written = self.ask_at(Time(start), Step::AwaitWrite { until: latest + 1 }).now;
        if written.0 <= latest {
            self.mailbox.set_clock(self.mailbox.clock() - (Time(latest) - written));
            self.polls.interrupt();
        }
    }
}
