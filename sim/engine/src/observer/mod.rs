//! Follows a card's trace port, off the data path, to find what a linear list would have cost.
//!
//! Search lengths are those of Brightwell and Underwood, "An Analysis of NIC Resource Usage for
//! Offloading MPI".

mod counters;
mod list;

pub use counters::Counters;

use list::OrderedList;
use matchwire_spec::MatchTrace;

/// The searches of one queue.
#[derive(Clone, Copy, Debug, Default)]
pub struct Searches {
    pub count: u64,
    /// Entries that a list would have inspected, in all and at most.
    pub inspected: u64,
    pub longest: u64,
    /// Cycles that the matcher took, in all and at most.
    pub cycles: u64,
    pub slowest: u64,
}

#[derive(Default)]
pub struct Queue {
    list: OrderedList,
    pub searches: Searches,
}

#[derive(Default)]
pub struct Observer {
    pub posted: Queue,
    pub unexpected: Queue,
    held_bytes: u64,
    pub peak_bytes: u64,
}

impl Observer {
    /// `None` if the trace contradicts the earlier ones.
    pub fn record(&mut self, trace: &MatchTrace) -> Option<()> {
        let (searched, other) = if trace.posting {
            (&mut self.unexpected, &mut self.posted)
        } else {
            (&mut self.posted, &mut self.unexpected)
        };
        let inspected = if trace.hit {
            searched.list.remove(trace.slot)?
        } else {
            other.list.push(trace.slot)?;
            searched.list.len()
        };
        let searches = &mut searched.searches;
        searches.count += 1;
        searches.inspected += inspected as u64;
        searches.longest = searches.longest.max(inspected as u64);
        searches.cycles += u64::from(trace.cycles);
        searches.slowest = searches.slowest.max(trace.cycles.into());

        // An offer's payload stays with its sender.
        let payload = if trace.offer { 0 } else { u64::from(trace.length) };
        match (trace.posting, trace.hit) {
            (false, false) => self.held_bytes += payload,
            (true, true) => self.held_bytes = self.held_bytes.checked_sub(payload)?,
            _ => {}
        }
        self.peak_bytes = self.peak_bytes.max(self.held_bytes);
        Some(())
    }
}
