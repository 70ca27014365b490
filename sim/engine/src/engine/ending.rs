//! What follows once nothing can happen any more: the job is over, or deadlocked.

use super::Engine;
use crate::node::{Node, State};
use crate::{Counters, Link, Outcome, RankOutcome};
use matchwire_fabric::{LinkUse, Shape};
use matchwire_mailbox::CallCell;
use matchwire_spec::{End, Queue};
use matchwire_system::{Failure, status};

impl Engine<'_, '_> {
    pub(super) fn finish(&mut self) -> Result<Outcome, Failure> {
        self.nodes.change_all(Node::settle)?;
        self.check_all_ranks()?;
        self.check_for_deadlock()?;
        let at_rest = self.fabric_time.max(self.last_delivery);
        let counters = Counters::read_all(self.fabric, &self.job.shape, at_rest)?;

        self.nodes.change_all(Node::release)?;
        self.has_released = true;
        while self.nodes.iter().any(|node| node.state == State::Released) {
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
        let is_stuck = self.nodes.iter().any(|n| !matches!(n.state, State::Left | State::Stopped));
        let line = |node: &Node| format!("\n  rank {} {}", node.rank, node.activity());
        let own = (is_stuck, self.nodes.iter().map(line).collect::<String>());
        let partitions = self.exchange(|_| own.clone())?;
        if partitions.iter().all(|(is_stuck, _)| !is_stuck) {
            return Ok(());
        }
        let lines: String = partitions.into_iter().map(|(_, lines)| lines).collect();
        let message = format!("deadlock: every rank waits, and nothing is on its way{lines}");
        Err(Failure::new(status::STUCK, message))
    }

    fn gather_outcome(&mut self, counters: Vec<Counters>) -> Result<Outcome, Failure> {
        let on_host = self.job.settings.nic.matching.is_on_host();
        let ranks = self.nodes.iter().zip(counters).map(|(node, counters)| RankOutcome {
            counters: if on_host { node.observer.counters } else { counters },
            posted: node.observer.searches[Queue::Posted as usize],
            unexpected: node.observer.searches[Queue::Unexpected as usize],
            unexpected_peak_bytes: node.observer.peak_bytes,
            software: node.mailbox.counters(),
            end: node.mailbox.clock(),
            calls: node.mailbox.calls().iter().map_while(CallCell::read).collect(),
            profile: node.observer.profile.clone(),
        });
        let usages = self.fabric.links().into_iter().map(|(_, usage)| usage);
        let mut own: (Vec<_>, Vec<_>) = (ranks.collect(), usages.collect());
        let for_first =
            |partition| if partition == 0 { std::mem::take(&mut own) } else { Default::default() };
        let (ranks, usages): (Vec<_>, Vec<_>) = self.exchange(for_first)?.into_iter().unzip();

        let ranks: Vec<RankOutcome> = ranks.into_iter().flatten().collect();
        let Shape { topology, partition, .. } = self.job.shape;
        let mut usages: Vec<_> = usages.into_iter().map(Vec::into_iter).collect();
        let link = |end| Some(self.link(end, usages[partition.owner(&topology, end)].next()?));
        Ok(Outcome {
            end: ranks.iter().map(|rank| rank.end).max().unwrap_or_default(),
            used_mpi: self.nodes.any_joined,
            ranks,
            links: topology.ends().filter_map(link).collect(),
            matches: std::mem::take(&mut self.matches),
        })
    }

    pub(super) fn link(&self, from: End, usage: LinkUse) -> Link {
        let topology = self.job.shape.topology;
        let to = topology.peer(from).expect("a link has two ends");
        Link { from: topology.name(from), to: topology.name(to), usage }
    }
}
