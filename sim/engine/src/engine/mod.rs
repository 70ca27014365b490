//! Keeps hosts and fabric in step.
//!
//! Nothing crosses PCIe faster than its latency. So the fabric can run that far past the hosts'
//! next event without missing anything, and then the hosts that far past the fabric's. The two
//! leapfrog each other, and each leap starts at the next event, which skips idle time. Within a
//! leap the nodes cannot affect one another, so their processes run in parallel.

mod ranks;

use crate::failure::{Failure, cannot, status};
use crate::node::{Node, State};
use crate::tracer::Tracer;
use crate::{Counters, Job, Link, Outcome, Progress, RankOutcome, Supervisor};
use matchwire_channel::CallCell;
use matchwire_fabric::{Fabric, LinkUse, Output, Time};
use matchwire_spec::{DOWN_CYCLES, End, Queue};
use std::cell::RefCell;
use std::fs::File;
use std::rc::Rc;
use std::time::Instant;

/// No packet takes less to put on the link, so time moves even if PCIe has no latency.
const SHORTEST_PACKET: Time = Time::from_ns(1);
/// A fabric that evaluates every cycle gets no more at once, so that signals are still heard.
const LONGEST_BUSY_LEAP: Time = Time::from_ns(10_000);

/// Runs a job to its end, calling `on_progress` a few times a second. No rank outlives the call.
pub fn simulate(
    job: &Job,
    fabric: &mut dyn Fabric,
    supervisor: &Supervisor,
    on_progress: &mut dyn FnMut(&Progress),
) -> Result<Outcome, Failure> {
    let file = job.trace.map(File::try_clone).transpose().map_err(cannot("open the trace"))?;
    let mut engine = Engine {
        tracer: file.map(|file| Rc::new(Tracer::new(file, job.setup.size).into())),
        job,
        fabric,
        supervisor,
        on_progress,
        nodes: Vec::new(),
        fabric_time: Time::ZERO,
        last_delivery: Time::ZERO,
        transactions: 0,
        matches: Vec::new(),
        last_tick: Instant::now(),
        give_up_at: None,
        has_detained: false,
    };
    let result = engine.run();
    // Ctrl-C reaches the ranks too, and their deaths are then not the news.
    let result = supervisor.check().and(result);
    engine.dismiss_ranks();
    engine.tracer.map_or(Ok(()), |tracer| tracer.borrow_mut().finish()).and(result)
}

struct Engine<'a> {
    job: &'a Job<'a>,
    fabric: &'a mut dyn Fabric,
    supervisor: &'a Supervisor,
    on_progress: &'a mut dyn FnMut(&Progress),
    nodes: Vec<Node>,
    tracer: Option<Rc<RefCell<Tracer>>>,
    /// The fabric has done all that happens before this.
    fabric_time: Time,
    last_delivery: Time,
    transactions: u64,
    matches: Vec<(Time, u16)>,
    last_tick: Instant,
    give_up_at: Option<Instant>,
    has_detained: bool,
}

impl Engine<'_> {
    fn run(&mut self) -> Result<Outcome, Failure> {
        self.start_ranks()?;
        self.run_hosts(Time::ZERO)?;
        self.run_until_rest()?;
        // That is no deadlock: the rank may yet come back and send.
        while self.any(State::Away) {
            self.check_ranks()?;
            self.sleep()?;
            self.attend()?;
            self.run_until_rest()?;
        }
        self.finish()
    }

    fn run_until_rest(&mut self) -> Result<(), Failure> {
        let up = self.job.shape.pcie;
        let down = up + SHORTEST_PACKET;
        while let Some(limit) = self.earliest(down, up + down) {
            self.run_fabric(limit)?;
            if let Some(horizon) = self.earliest(down + up, up) {
                self.run_hosts(horizon)?;
            }
            self.attend()?;
            if let Some((failed_at, failure)) = self.first_failure()
                && self.earliest(Time::ZERO, Time::ZERO).is_none_or(|next| next > *failed_at)
            {
                return Err(failure.clone());
            }
        }
        Ok(())
    }

    /// The hosts' next event or the fabric's, each put off by its delay, whichever comes first.
    fn earliest(&self, host_delay: Time, fabric_delay: Time) -> Option<Time> {
        let hosts = self.nodes.iter().filter_map(Node::next_event).map(|at| at + host_delay);
        let fabric = self.fabric.next_activity().map(|at| at.max(self.fabric_time) + fabric_delay);
        hosts.chain(fabric).min()
    }

    fn run_fabric(&mut self, mut limit: Time) -> Result<(), Failure> {
        if !self.job.shape.skip_idle {
            limit = limit.min(self.fabric_time + LONGEST_BUSY_LEAP);
        }
        let mut outputs = Vec::new();
        self.fabric.run_until(limit, &mut outputs);
        self.fabric_time = limit;
        if let Some(end) = self.fabric.dead_link() {
            let Link { from, to, .. } = self.link(end, LinkUse::default());
            let message = format!(
                "the link from {from} to {to} is dead: nothing has got across and been \
                 acknowledged for {DOWN_CYCLES} cycles. Lower network.drop_rate or \
                 network.corrupt_rate."
            );
            return Err(Failure::new(status::STUCK, message));
        }
        let broken = |node, what| Failure::internal(format!("card {node} gave {what}"));
        for output in outputs {
            match output {
                Output::Pcie { node, at, transaction } => {
                    self.transactions += 1;
                    self.nodes[node].observer.trace(|to, rank| to.dma(rank, at, &transaction));
                    self.nodes[node].host.accept(at, transaction).map_err(|w| broken(node, w))?;
                }
                // The card then only hands each message to the driver, which does the search.
                Output::Match { .. } if self.job.setup.host_baseline().is_some() => {}
                Output::Match { node, at, trace } => {
                    let recorded = self.nodes[node].observer.record(at, &trace);
                    recorded.ok_or_else(|| broken(node, format!("an impossible {trace:?}")))?;
                    self.matches.extend(self.job.log_matches.then_some((at, trace.cycles)));
                }
            }
        }
        Ok(())
    }

    fn run_hosts(&mut self, horizon: Time) -> Result<(), Failure> {
        loop {
            for node in &mut self.nodes {
                node.advance(horizon);
                for (at, transaction) in node.host.take_sent() {
                    self.last_delivery = self.last_delivery.max(at);
                    self.fabric.deliver(node.rank, at, transaction);
                }
            }
            if !self.any(State::Running) {
                return Ok(());
            }
            self.sleep()?;
            self.attend()?;
        }
    }

    /// Nothing can happen any more: the job is over, or deadlocked.
    fn finish(&mut self) -> Result<Outcome, Failure> {
        self.nodes.iter_mut().for_each(Node::settle);
        self.check_ranks()?;
        if self.nodes.iter().any(|node| !matches!(node.state, State::Left | State::Stopped)) {
            return Err(self.deadlock());
        }
        let end = self.nodes.iter().map(|node| node.channel.clock()).max().unwrap_or_default();
        let at_rest = self.fabric_time.max(self.last_delivery);
        let counters = Counters::read_all(self.fabric, &self.job.shape, at_rest)?;

        for node in self.nodes.iter_mut().filter(|node| node.state == State::Left) {
            node.release()?;
        }
        // A rank may have results to write, so it is waited for even if another has failed.
        while self.any(State::Released) {
            self.sleep()?;
            self.look_around()?;
        }
        self.check_ranks()?;

        let on_host = self.job.setup.host_baseline().is_some();
        let ranks = self.nodes.iter().zip(counters).map(|(node, counters)| RankOutcome {
            counters: if on_host { node.observer.counters } else { counters },
            posted: node.observer.searches[Queue::Posted as usize],
            unexpected: node.observer.searches[Queue::Unexpected as usize],
            unexpected_peak_bytes: node.observer.peak_bytes,
            tally: node.channel.tally(),
            end: node.channel.clock(),
            calls: (node.channel.calls().iter().map(CallCell::read))
                .take_while(|call| !call.name.is_empty())
                .collect(),
            profile: node.observer.profile.clone(),
        });
        Ok(Outcome {
            end,
            used_mpi: self.nodes.iter().any(Node::has_joined),
            ranks: ranks.collect(),
            links: self
                .fabric
                .links()
                .into_iter()
                .map(|(end, usage)| self.link(end, usage))
                .collect(),
            matches: std::mem::take(&mut self.matches),
        })
    }

    fn link(&self, from: End, usage: LinkUse) -> Link {
        let topology = self.job.shape.topology;
        let to = topology.peer(from).expect("a link has two ends");
        Link { from: topology.name(from), to: topology.name(to), usage }
    }

    fn deadlock(&self) -> Failure {
        let mut message = String::from("deadlock: every rank waits, and nothing is on its way");
        for node in &self.nodes {
            message += &format!("\n  rank {} {}", node.rank, node.activity());
        }
        Failure::new(status::STUCK, message)
    }

    fn any(&self, state: State) -> bool {
        self.nodes.iter().any(|node| node.state == state)
    }

    fn first_failure(&self) -> Option<&(Time, Failure)> {
        self.nodes.iter().filter_map(|node| node.failure.as_ref()).min_by_key(|(at, _)| *at)
    }

    fn check_ranks(&self) -> Result<(), Failure> {
        self.first_failure().map_or(Ok(()), |(_, failure)| Err(failure.clone()))
    }
}
