//! Follows one rank's searches, the card's and the driver's, off the data path, to find what a linear
//! list would have cost.

mod counters;
mod latency;
mod load;
mod merge;
mod profile;

pub use counters::{CardCounters, Counters, HandlerJobs};
pub use latency::{Delivery, Departure, Latencies, completion_in};
pub use load::{CardLoad, Load};
pub use profile::{Histogram, Profile};

use crate::tracer::{Search, Tracer};
use latency::Stopwatch;
use matchwire_baselines::{Lists, Walk};
use matchwire_fabric::Time;
use matchwire_mailbox::Sent;
use matchwire_mailbox::Setup;
use matchwire_runtime::Rank;
use matchwire_spec::{JobTrace, MatchTrace, Queue, Role};
use merge::Merge;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::rc::Rc;

/// The searches of one queue.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Searches {
    pub count: u64,
    /// Entries that a list would have inspected, in all and at most.
    pub inspected: u64,
    pub longest: u64,
    /// Those that the matcher made, or a baseline; and their cycles, in all and at most.
    pub timed: u64,
    pub cycles: u64,
    pub slowest: u64,
}

pub struct Observer {
    setup: Setup,
    cycle: Time,
    lists: Lists,
    /// By `Queue`.
    pub searches: [Searches; 2],
    /// What the card's counters would say, had it seen the driver's searches too, and at once.
    pub counters: Counters,
    pub jobs: HandlerJobs,
    merge: Merge,
    held_bytes: u64,
    pub peak_bytes: u64,
    pub profile: Profile,
    /// What it has sent to other nodes, until the engine tells their stopwatches.
    pub departures: Vec<Departure>,
    pub stopwatch: Stopwatch,
    tracer: Option<Rc<RefCell<Tracer>>>,
}

impl Observer {
    pub fn new(setup: Setup, cycle: Time, tracer: Option<Rc<RefCell<Tracer>>>) -> Self {
        let (lists, searches, counters) = Default::default();
        let profile = Profile::new(setup.placement.rank_count().into());
        Self {
            setup,
            cycle,
            lists,
            searches,
            counters,
            jobs: HandlerJobs::default(),
            merge: Merge::default(),
            held_bytes: 0,
            peak_bytes: 0,
            profile,
            departures: Vec::new(),
            stopwatch: Stopwatch::default(),
            tracer,
        }
    }

    /// Gives `add` the tracer and this rank's number, if the run is traced.
    pub fn trace(&self, add: impl FnOnce(&mut Tracer, Rank)) {
        if let Some(tracer) = &self.tracer {
            add(&mut tracer.borrow_mut(), self.setup.rank);
        }
    }

    pub fn record_send(&mut self, at: Time, sent: Sent) {
        let Setup { placement, rank, .. } = self.setup;
        let to = placement.rank_at(sent.peer);
        if placement.node_of(to) != placement.node_of(rank) {
            self.departures.extend(Departure::new(at, placement.address_of(rank).0, to.0, sent));
        }
        self.profile.count_send(to, sent.length);
        self.trace(|tracer, rank| tracer.send(rank, to, at, sent));
    }

    pub fn record_job(&mut self, end: Time, trace: &JobTrace) {
        self.jobs.count(trace);
        let start = end - end.min(self.cycle * trace.cycles.into());
        self.trace(|tracer, rank| tracer.job(rank, start..end, trace));
    }

    pub fn load(&self) -> Load {
        Load {
            lengths: Queue::BOTH.map(|queue| self.lists.len(queue) as u64),
            bytes: self.held_bytes,
        }
    }

    /// A card tells of a search as it ends, and a driver as it starts.
    fn timed(&self, at: Time, trace: &MatchTrace, walk: Walk) -> Search {
        let modelled = self.setup.baseline().map(|baseline| baseline.price(walk));
        let time = modelled.unwrap_or(self.cycle * trace.cycles.into());
        let on_host = self.setup.nic.matching.is_on_host();
        let span = if on_host { at..at + time } else { at - time.min(at)..at };
        Search { span, on_host, hit: trace.hit }
    }

    /// `None` if the trace contradicts the earlier ones.
    fn record(&mut self, at: Time, trace: &MatchTrace) -> Option<()> {
        // The driver has told of that receive when it happened.
        if trace.role == Role::Retire {
            return trace.hit.then_some(());
        }
        let walk = self.lists.record(trace)?;
        self.stopwatch.see_search(at, trace);
        let lengths = self.load().lengths;
        self.profile.set_lengths(at, lengths);
        self.trace(|tracer, rank| {
            tracer.search(rank, at, trace, walk.inspected as u64);
            tracer.set_lengths(rank, at, lengths);
            if trace.role == Role::Message {
                tracer.follower.search(rank, trace, self.timed(at, trace, walk));
            }
        });
        // An RTS's payload stays with its sender.
        let payload = if trace.rts { 0 } else { u64::from(trace.length) };
        match (trace.role, trace.hit) {
            (Role::Message, false) => self.held_bytes += payload,
            (Role::Receive | Role::Claim, true) => {
                self.held_bytes = self.held_bytes.checked_sub(payload)?;
            }
            (Role::Message | Role::Receive, _) => {}
            // These are neither a message nor a receive, and so count as no search.
            (Role::Probe | Role::Cancel | Role::Claim | Role::Retire, _) => return Some(()),
        }
        self.peak_bytes = self.peak_bytes.max(self.held_bytes);

        let modelled = self.setup.baseline().map(|baseline| baseline.price(walk));
        let cycles = modelled.map_or(trace.cycles.into(), |price| price.0.div_ceil(self.cycle.0));
        let searches = &mut self.searches[trace.role.searches() as usize];
        searches.count += 1;
        searches.inspected += walk.inspected as u64;
        searches.longest = searches.longest.max(walk.inspected as u64);
        searches.timed += u64::from(cycles > 0);
        searches.cycles += cycles;
        searches.slowest = searches.slowest.max(cycles);

        self.profile.count_search(trace, walk.inspected as u64);
        self.counters.count(trace, self.setup.mpi.eager_limit, lengths);
        Some(())
    }
}
