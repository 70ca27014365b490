//! Gathers processes into clusters, each of which runs whole or not at all, and orders them.

use super::netlist::{Kind, Netlist, Place};
use super::refusal::{Reason, Refusal};
use std::collections::{BTreeMap, BTreeSet};

/// The parts of a cycle, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The logic that the output pins depend on. It runs again after the edge.
    Outputs,
    Wires,
    Clocked,
}

pub struct Cluster {
    pub stage: Stage,
    pub family: Option<usize>,
    /// In order.
    pub processes: Vec<usize>,
}

pub struct Schedule {
    /// In order.
    pub clusters: Vec<Cluster>,
    /// By process. `None` for one that nothing depends on.
    pub cluster_of: Vec<Option<usize>>,
    /// By signal, the processes that read it, and the copy that each names.
    readers: Vec<Vec<(usize, Option<usize>)>>,
}

impl Schedule {
    pub fn new(netlist: &Netlist) -> Result<Self, Refusal> {
        let mut readers = vec![Vec::new(); netlist.signals.len()];
        for (number, process) in netlist.processes.iter().enumerate() {
            process.reads().into_iter().for_each(|(s, copy)| readers[s].push((number, copy)));
        }
        let mut schedule = Self { clusters: Vec::new(), cluster_of: Vec::new(), readers };
        let graph = Graph::new(netlist, &schedule)?;
        let order = graph.order();
        let heads = graph.heads(&order);
        let mut numbers = BTreeMap::new();
        for &process in order.iter().filter(|&&process| heads[process] == Some(process)) {
            numbers.insert(process, schedule.clusters.len());
            let (stage, family) = graph.places[process];
            schedule.clusters.push(Cluster { stage, family, processes: Vec::new() });
        }
        schedule.cluster_of = heads.iter().map(|head| Some(numbers[&(*head)?])).collect();
        for process in order {
            if let Some(cluster) = schedule.cluster_of[process] {
                schedule.clusters[cluster].processes.push(process);
            }
        }
        Ok(schedule)
    }

    /// The processes that may read a place, and the copy that each names.
    pub fn readers(&self, (signal, copy): Place) -> impl Iterator<Item = (usize, Option<usize>)> {
        let may_meet = move |other: Option<usize>| copy.zip(other).is_none_or(|(a, b)| a == b);
        self.readers[signal].iter().copied().filter(move |&(_, other)| may_meet(other))
    }
}

/// All are by process.
struct Graph {
    /// The others that must wait for it within a cycle.
    followers: Vec<BTreeSet<usize>>,
    /// It is clocked or drives a pin, and so is needed for its own sake.
    is_end: Vec<bool>,
    places: Vec<(Stage, Option<usize>)>,
}

impl Graph {
    fn new(netlist: &Netlist, schedule: &Schedule) -> Result<Self, Refusal> {
        let mut graph = Self { followers: Vec::new(), is_end: Vec::new(), places: Vec::new() };
        for (number, process) in netlist.processes.iter().enumerate() {
            let writes = if process.clocked { BTreeSet::new() } else { process.writes() };
            let readers = writes.iter().flat_map(|&place| schedule.readers(place));
            let stage = match writes.iter().any(|&(s, _)| netlist.signals[s].kind == Kind::Output) {
                true => Stage::Outputs,
                false if process.clocked => Stage::Clocked,
                false => Stage::Wires,
            };
            graph.followers.push(readers.map(|(p, _)| p).filter(|&p| p != number).collect());
            graph.is_end.push(stage != Stage::Wires);
            graph.places.push((stage, process.family));
        }
        let order = graph.order();
        if order.len() < netlist.processes.len() {
            let in_loop = graph.find_loop(&BTreeSet::from_iter(order));
            let wires = in_loop.iter().filter_map(|&n| netlist.processes[n].writes().pop_last());
            let names = Vec::from_iter(wires.map(|(signal, _)| &*netlist.signals[signal].name));
            return Err(Reason::Loop.at(&names.join(" reads ")));
        }
        for process in order.into_iter().rev() {
            if graph.followers[process].iter().any(|&p| graph.places[p].0 == Stage::Outputs) {
                graph.places[process].0 = Stage::Outputs;
            }
        }
        Ok(graph)
    }

    /// Each process that could not be `ordered` waits for another such, so going back leads round.
    fn find_loop(&self, ordered: &BTreeSet<usize>) -> Vec<usize> {
        let stuck = || (0..self.places.len()).filter(|process| !ordered.contains(process));
        let mut way = Vec::from_iter(stuck().take(1));
        while let Some(before) = stuck().find(|&p| self.followers[p].contains(&way[way.len() - 1]))
        {
            if let Some(start) = way.iter().position(|&process| process == before) {
                return way.split_off(start);
            }
            way.push(before);
        }
        way
    }

    /// Stays with one family as long as it can, since each visit is a loop over the copies. Within
    /// that it keeps the order of the text, so that a block's flags lie together. It leaves out
    /// what is in or after a loop.
    fn order(&self) -> Vec<usize> {
        let mut awaited = vec![0; self.places.len()];
        self.followers.iter().flatten().for_each(|&process| awaited[process] += 1);
        let key = |process: usize| (self.places[process], process);
        let mut ready: BTreeSet<_> =
            (0..awaited.len()).filter(|&process| awaited[process] == 0).map(key).collect();
        let (mut order, mut place) = (Vec::new(), (Stage::Outputs, None));
        while let Some(&first) = ready.first() {
            let near = ready.range((place, 0)..(place, usize::MAX)).next();
            let process;
            (place, process) = *near.filter(|_| first.0.0 == place.0).unwrap_or(&first);
            ready.remove(&(place, process));
            order.push(process);
            for &follower in &self.followers[process] {
                awaited[follower] -= 1;
                ready.extend((awaited[follower] == 0).then(|| key(follower)));
            }
        }
        order
    }

    /// For each process, the last of its cluster. One that feeds a single cluster joins it, and so
    /// need not be watched for changes.
    fn heads(&self, order: &[usize]) -> Vec<Option<usize>> {
        let mut heads = vec![None; order.len()];
        for &process in order.iter().rev() {
            let fed: BTreeSet<usize> =
                self.followers[process].iter().filter_map(|&follower| heads[follower]).collect();
            heads[process] = match (fed.first(), fed.len()) {
                _ if self.is_end[process] => Some(process),
                (None, _) => None,
                (Some(&head), 1) if self.places[head].1 == self.places[process].1 => Some(head),
                _ => Some(process),
            };
        }
        heads
    }
}
