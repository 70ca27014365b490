//! Keeps hosts and fabric in step.
//!
//! Nothing crosses PCIe faster than its latency. So from the next event on either side, both can
//! run that far without hearing from each other. That stretch is a *lookahead window*, and starting
//! it at the next event skips idle time. Within one the ranks cannot affect one another either, so
//! their processes run in parallel with each other and with the fabric. Where ranks share a node,
//! their window is also no longer than a cache line takes between cores.
//!
//! A cluster that is divided among several processes has the same windows in all of them. Within
//! the fabric's, they exchange their links' traffic once per wire delay.

mod ending;
mod link_history;
mod node;
mod rank_table;
mod ranks;
mod status;

use crate::observer::Departure;
use crate::process::{Labels, WakeupDescriptors};
use crate::rank::LookaheadWindow;
use crate::tracer::Tracer;
use crate::{Job, Link, Outcome, Partitions, Progress};
use link_history::LinkHistory;
use matchwire_fabric::{Fabric, Output, Shape, Time, earlier};
use matchwire_runtime::Rank;
use matchwire_spec::{DOWN_CYCLES, End};
use matchwire_system::status::STUCK;
use matchwire_system::{Failure, Supervisor, cannot, kill_descendants};
use node::Node;
use rank_table::RankTable;
use serde::Serialize;
use serde::de::DeserializeOwned;
use status::{RankFailure, Status, first_of};
use std::cell::RefCell;
use std::fs::File;
use std::rc::Rc;
use std::time::Instant;

/// Counted for putting a packet on the link, so that time moves even if PCIe has no latency.
const SHORTEST_PACKET: Time = Time::from_ns(1);
/// A fabric that evaluates every cycle gets no more at once, so that signals are still heard.
const LONGEST_BUSY_WINDOW: Time = Time::from_ns(10_000);

/// Runs a job to its end, calling `on_progress` a few times a second. No rank outlives the call.
pub fn simulate(
    job: &Job,
    build_fabric: impl FnOnce() -> Result<Box<dyn Fabric>, Failure>,
    supervisor: &Supervisor,
    partitions: &mut Partitions,
    on_progress: &mut dyn FnMut(&Progress),
) -> Result<Outcome, Failure> {
    let file = job.trace.map(File::try_clone).transpose().map_err(cannot("open the trace"))?;
    let tracer = file.map(|file| Rc::new(Tracer::new(file, job).into()));
    let (wakeup, mut labels) = (WakeupDescriptors::new()?, Labels::default());
    // The ranks come first, since each fork would copy the page tables of a large fabric.
    let started = ranks::start(job, &wakeup, &mut labels, &tracer)
        .and_then(|ranks| Ok((ranks, build_fabric()?)));
    let (ranks, mut fabric) = started.inspect_err(|_| kill_descendants(&[]))?;
    if tracer.is_some() {
        fabric.log_hops();
    }
    let mut engine = Engine {
        tracer,
        job,
        fabric: fabric.as_mut(),
        supervisor,
        on_progress,
        partitions,
        wakeup,
        cores: std::thread::available_parallelism().map_or(1, usize::from),
        ranks,
        nodes: Node::all(job),
        senders: Vec::new(),
        outputs: Vec::new(),
        departures: Vec::new(),
        link_history: LinkHistory::new(),
        fabric_time: Time::ZERO,
        transactions: 0,
        matches: Vec::new(),
        last_tick: Instant::now(),
        give_up_at: None,
        has_preempted: false,
        has_released: false,
        any_left_unjoined: false,
    };
    // Whichever partition's time ran out first, each tells of its own ranks.
    let result = engine.run().map_err(|failure| match failure {
        Failure::TimedOut { .. } => Failure::TimedOut { activity: engine.activities() },
        other => other,
    });
    // Ctrl-C reaches the ranks too, and their deaths are then not the news.
    let result = supervisor.check().and(result);
    engine.dismiss_ranks();
    engine.tracer.map_or(Ok(()), |tracer| tracer.borrow_mut().finish()).and(result)
}

struct Engine<'a, 'p> {
    job: &'a Job<'a>,
    fabric: &'a mut dyn Fabric,
    supervisor: &'a Supervisor,
    on_progress: &'a mut dyn FnMut(&Progress),
    partitions: &'a mut Partitions<'p>,
    wakeup: WakeupDescriptors,
    cores: usize,
    ranks: RankTable,
    /// Those of this partition, and the places of those whose ranks have sent in this window.
    nodes: Vec<Node>,
    senders: Vec<usize>,
    /// Empty between windows, and kept for its capacity.
    outputs: Vec<Output>,
    /// What the ranks have sent in this window. None of it can arrive before the next.
    departures: Vec<Departure>,
    link_history: LinkHistory,
    tracer: Option<Rc<RefCell<Tracer>>>,
    /// The fabric has done all that happens before this.
    fabric_time: Time,
    transactions: u64,
    matches: Vec<(Time, u16)>,
    last_tick: Instant,
    give_up_at: Option<Instant>,
    has_preempted: bool,
    /// The ranks have been let out of `MPI_Finalize`.
    has_released: bool,
    /// Some rank has ended without `MPI_Init`, which is a failure once another has called it.
    any_left_unjoined: bool,
}

impl Engine<'_, '_> {
    fn run(&mut self) -> Result<Outcome, Failure> {
        self.run_hosts(LookaheadWindow::default())?;
        // So that every partition knows whether any rank has joined.
        self.agree()?;
        self.attend()?;
        // That is no deadlock: the rank may yet come back and send.
        while self.run_until_rest()?.any_blocked {
            self.sleep()?;
            self.attend()?;
        }
        self.finish()
    }

    fn run_until_rest(&mut self) -> Result<Status, Failure> {
        let up = self.job.shape.pcie;
        let down = up + SHORTEST_PACKET.min(self.job.shape.pcie_rate.shortest_packet());
        let is_shared = self.job.placement.ranks_per_node() > 1;
        let across = is_shared.then(|| self.job.settings.host.between_cores());
        loop {
            let status = self.agree()?;
            if let Some(RankFailure { at: failed_at, failure, .. }) = &status.first_failure
                && status.earliest(Time::ZERO, Time::ZERO).is_none_or(|next| next > *failed_at)
            {
                return Err(failure.clone());
            }
            let Some((limit, window)) =
                status.earliest(down, down).zip(status.window(down, up, across))
            else {
                return Ok(status);
            };
            self.wakeup.event.set_present(limit - down);
            let longest =
                (!self.job.shape.skip_idle).then(|| self.fabric_time + LONGEST_BUSY_WINDOW);
            let limit = longest.map_or(limit, |longest| limit.min(longest));
            self.play_hosts(window);
            self.run_fabric(status.fabric, limit)?;
            self.run_hosts(window)?;
            self.attend()?;
        }
    }

    /// That of the whole cluster.
    fn agree(&mut self) -> Result<Status, Failure> {
        let hosts = self.ranks.next_event();
        let fabric = self.fabric.next_activity().map(|at| at.max(self.fabric_time));
        // Only while the fabric rests is it worth knowing better.
        let is_resting = earlier(hosts, fabric) != fabric;
        let own = Status {
            hosts,
            fabric,
            other_hosts: if is_resting { self.ranks.second_event() } else { hosts },
            first_failure: first_of(self.ranks.first_failure.clone(), self.dead_link()),
            any_blocked: self.ranks.any_blocked(),
            any_joined: self.ranks.any_joined,
        };
        if self.job.shape.partition.count == 1 {
            self.start_stopwatches();
            return Ok(own);
        }
        let (Shape { topology, partition, .. }, placement) = (self.job.shape, self.job.placement);
        let mut by_partition = vec![Vec::new(); partition.count];
        for message in self.departures.drain(..) {
            let card = End::Card(placement.node_of(Rank(message.to)).index());
            by_partition[partition.owner(&topology, card)].push(message);
        }
        let all = self.exchange(|to| (own.clone(), std::mem::take(&mut by_partition[to])))?;
        let (all, departures): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        self.departures = departures.concat();
        self.start_stopwatches();
        let whole = all.into_iter().fold(own, Status::merged);
        self.ranks.any_joined = whole.any_joined;
        Ok(whole)
    }

    /// The departures must all be for this partition's ranks.
    fn start_stopwatches(&mut self) {
        for message in self.departures.drain(..) {
            let place = usize::from(message.to) - self.ranks[0].rank.index();
            self.ranks.change(place, |process| process.observer.stopwatch.start(message));
        }
    }

    /// One round with the other partitions. One of those may be held up for good, so signals, time
    /// limits and this partition's own failures are attended to meanwhile.
    fn exchange<T: Serialize + DeserializeOwned>(
        &mut self,
        message_for: impl FnMut(usize) -> T,
    ) -> Result<Vec<T>, Failure> {
        let mut round = self.partitions.start_round(message_for)?;
        while self.partitions.is_waiting(&mut round)? {
            self.attend()?;
        }
        self.partitions.end_round(round)
    }

    /// A dead link, as a failure that comes after those of the ranks at the same time.
    fn dead_link(&self) -> Option<RankFailure> {
        let (topology, (at, end)) = (self.job.shape.topology, self.fabric.dead_link()?);
        let Link { from, to, .. } = self.link(end, Default::default());
        let message = format!(
            "the link from {from} to {to} is dead: nothing has got across and been acknowledged \
             for {DOWN_CYCLES} cycles. Lower network.drop_rate or network.corrupt_rate."
        );
        let order = usize::from(self.job.placement.rank_count())
            + topology.ends().position(|other| other == end)?;
        Some(RankFailure { at, order, failure: Failure::new(STUCK, message) })
    }

    /// `next` is the first activity in any partition.
    fn run_fabric(&mut self, mut next: Option<Time>, limit: Time) -> Result<(), Failure> {
        while let Some(start) = next.filter(|&at| at < limit && self.job.shape.partition.count > 1)
        {
            let end = limit.min(start + self.fabric.lookahead());
            self.link_history.run_until(self.fabric, end, &mut self.outputs);
            next = self.exchange_crossings()?;
        }
        self.link_history.run_until(self.fabric, limit, &mut self.outputs);
        self.fabric_time = limit;
        if let Some(tracer) = &self.tracer {
            let mut hops = self.fabric.take_hops();
            hops.sort_by_key(|hop| hop.left);
            hops.into_iter().for_each(|hop| tracer.borrow_mut().follower.hop(hop));
        }
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.drain(..).try_for_each(|output| self.take_output(output))?;
        self.outputs = outputs;
        Ok(())
    }

    /// Gives the next activity in any partition.
    fn exchange_crossings(&mut self) -> Result<Option<Time>, Failure> {
        let Shape { topology, partition, .. } = self.job.shape;
        let (mut next, mut by_partition) =
            (self.fabric.next_activity(), vec![Vec::new(); partition.count]);
        for crossing in self.fabric.take_crossings() {
            next = earlier(next, Some(crossing.at));
            by_partition[partition.owner(&topology, crossing.to())].push(crossing);
        }
        let message = |partition: usize| (next, std::mem::take(&mut by_partition[partition]));
        for (theirs, crossings) in self.exchange(message)? {
            next = earlier(next, theirs);
            crossings.into_iter().for_each(|crossing| self.fabric.accept_crossing(crossing));
        }
        Ok(next)
    }

    fn take_output(&mut self, output: Output) -> Result<(), Failure> {
        let (Output::Pcie { node: card, .. }
        | Output::Match { node: card, .. }
        | Output::Job { node: card, .. }) = output;
        let first = self.job.placement.node_of(self.ranks[0].rank);
        let node = &mut self.nodes[card - first.index()];
        let taken = match output {
            Output::Pcie { at, transaction, .. } => {
                self.transactions += 1;
                node.accept(&mut self.ranks, at, transaction)
            }
            // The card then only hands each message to the driver, which does the search.
            Output::Match { .. } if self.job.settings.nic.matching.is_on_host() => Ok(()),
            Output::Match { at, trace, .. } => {
                self.matches.extend(self.job.log_matches.then_some((at, trace.cycles)));
                node.observe(&mut self.ranks, at, &trace)
            }
            Output::Job { at, trace, .. } => node.observe_job(&mut self.ranks, at, &trace),
        };
        taken.map_err(|what| Failure::internal(format!("card {card} gave {what}")))
    }

    /// Plays the hosts through a window, waiting for the ranks that this wakes.
    fn run_hosts(&mut self, window: LookaheadWindow) -> Result<(), Failure> {
        while self.ranks.running() > 0 {
            self.sleep()?;
            self.attend()?;
            self.play_hosts(window);
        }
        for place in self.senders.drain(..) {
            self.nodes[place].send_all(&mut self.ranks, self.fabric);
        }
        Ok(())
    }

    /// The same without waiting, so each stops where its rank is woken.
    fn play_hosts(&mut self, window: LookaheadWindow) {
        let (per_node, mut from) = (usize::from(self.job.placement.ranks_per_node()), 0);
        while let Some(number) = self.ranks.next_due(from, window.horizon) {
            self.ranks.change(number, |process| {
                process.advance(window);
                self.departures.append(&mut process.observer.departures);
                let (node, host) = (&mut self.nodes[number / per_node], &mut process.host);
                if node.outgoing.is_empty() && !host.outgoing.is_empty() {
                    self.senders.push(number / per_node);
                }
                let context = host.context;
                node.outgoing.extend(host.take_outgoing().map(|(at, what)| (at, context, what)));
            });
            from = number + 1;
        }
    }
}
