//! What follows once nothing can happen any more: the job is over, or deadlocked.

use super::Engine;
use crate::observer::CardCounters;
use crate::rank::{RankProcess, State};
use crate::{CardOutcome, Link, Outcome, RankOutcome};
use matchwire_fabric::{LinkUse, Shape, Time};
use matchwire_mailbox::CallCell;
use matchwire_spec::{End, Queue};
use matchwire_system::{Failure, status};

impl Engine<'_, '_> {
    pub(super) fn finish(&mut self) -> Result<Outcome, Failure> {
        self.ranks.change_all(RankProcess::settle)?;
        self.check_all_ranks()?;
        self.check_for_deadlock()?;
        let at_rest =
            self.nodes.iter().map(|node| node.last_delivery).fold(self.fabric_time, Ord::max);
        let counters = CardCounters::read_all(self.fabric, self.job, at_rest)?;

        self.ranks.change_all(RankProcess::release)?;
        self.has_released = true;
        while self.ranks.iter().any(|process| process.state == State::Released) {
            self.sleep()?;
            self.attend()?;
        }
        self.check_all_ranks()?;
        self.gather_outcome(counters)
    }

    fn check_all_ranks(&mut self) -> Result<(), Failure> {
        self.agree()?.first_failure.map_or(Ok(()), |first| Err(first.failure))
    }

    fn check_for_deadlock(&mut self) -> Result<(), Failure> {
        let is_stuck = self.ranks.iter().any(|n| !matches!(n.state, State::Left | State::Stopped));
        let line =
            |process: &RankProcess| format!("\n  rank {} {}", process.rank, process.activity());
        let own = (is_stuck, self.ranks.iter().map(line).collect::<String>());
        let partitions = self.exchange(|_| own.clone())?;
        if partitions.iter().all(|(is_stuck, _)| !is_stuck) {
            return Ok(());
        }
        let lines: String = partitions.into_iter().map(|(_, lines)| lines).collect();
        let message = format!("deadlock: every rank waits, and nothing is on its way{lines}");
        Err(Failure::new(status::STUCK, message))
    }

    fn gather_outcome(&mut self, counters: Vec<CardCounters>) -> Result<Outcome, Failure> {
        let on_host = self.job.settings.nic.matching.is_on_host();
        let cards = self.nodes.iter().zip(&counters).map(|(node, counters)| CardOutcome {
            peak: node.load.peak,
            held_peaks: if on_host { [0; 2] } else { counters.held_peaks },
        });
        let counters = counters.iter().flat_map(|card| card.contexts.iter().copied());
        let ranks = self.ranks.iter().zip(counters).map(|(process, held_peaks)| RankOutcome {
            counters: process.observer.counters,
            held_peaks,
            posted: process.observer.searches[Queue::Posted as usize],
            unexpected: process.observer.searches[Queue::Unexpected as usize],
            unexpected_peak_bytes: process.observer.peak_bytes,
            handlers: process.observer.jobs,
            software: process.mailbox.counters(),
            end: process.mailbox.clock(),
            calls: process.mailbox.calls().iter().map_while(CallCell::read).collect(),
            profile: process.observer.profile.clone(),
            latencies: process.observer.stopwatch.latencies.clone(),
        });
        let usages = self.fabric.links().into_iter().enumerate();
        let usages =
            usages.map(|(link, (_, used))| (used, self.link_history.busy(link, used.busy)));
        let mut own: (Vec<_>, Vec<_>, Vec<_>) =
            (ranks.collect(), cards.collect(), usages.collect());
        let for_first =
            |partition| if partition == 0 { std::mem::take(&mut own) } else { Default::default() };
        let (ranks, cards, usages): (Vec<_>, Vec<_>, Vec<_>) =
            self.exchange(for_first)?.into_iter().collect();

        let ranks: Vec<RankOutcome> = ranks.into_iter().flatten().collect();
        let Shape { topology, partition, .. } = self.job.shape;
        let mut usages: Vec<_> = usages.into_iter().map(Vec::into_iter).collect();
        let link = |end| Some(self.link(end, usages[partition.owner(&topology, end)].next()?));
        Ok(Outcome {
            end: ranks.iter().map(|rank| rank.end).max().unwrap_or_default(),
            used_mpi: self.ranks.any_joined,
            placement: self.job.placement,
            ranks,
            cards: cards.into_iter().flatten().collect(),
            links: topology.ends().filter_map(link).collect(),
            link_step: self.link_history.step,
            deliveries: self
                .nodes
                .iter_mut()
                .filter_map(|n| n.deliveries.take())
                .flatten()
                .collect(),
            matches: std::mem::take(&mut self.matches),
            journeys: self
                .tracer
                .iter()
                .flat_map(|to| to.borrow_mut().journeys.take())
                .flatten()
                .collect(),
        })
    }

    pub(super) fn link(&self, from: End, (usage, busy_by_step): (LinkUse, Vec<Time>)) -> Link {
        let topology = self.job.shape.topology;
        let to = topology.peer(from).expect("a link has two ends");
        Link { from: topology.name(from), to: topology.name(to), usage, busy_by_step }
    }
}
