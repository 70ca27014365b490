//! Hosts around either backend, one for each context in use.

use crate::host::Host;
use matchwire_cosim::Random;
use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard, ToHost};
use matchwire_spec::*;
use rand::{Rng, SeedableRng};
use std::collections::VecDeque;

const STEP: Time = Time::from_ns(100);
/// No test takes this many steps to settle.
const STEP_LIMIT: usize = 200_000;

pub struct Cluster {
    /// Node by node.
    pub hosts: Vec<Host>,
    /// All that has left the cards.
    pub history: Vec<Output>,
    pub now: Time,
    pub fabric: Box<dyn Fabric>,
    /// No read is answered while this is set.
    pub holds_reads: bool,
    /// By node, the contexts whose loads have had no answer.
    loading: Vec<VecDeque<ContextId>>,
    preset: Preset,
    random: Random,
}

impl Cluster {
    /// Sets up these contexts of every card, which is `Shared` if they are several. The same seed
    /// gives the same memory.
    pub fn new(fabric: Box<dyn Fabric>, shape: &Shape, contexts: &[ContextId], seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let nodes = (0..shape.topology.nodes()).map(NodeId::from_index);
        let addresses =
            nodes.flat_map(|node| contexts.iter().map(move |&c| NetAddress::new(node, c)));
        let mut cluster = Self {
            hosts: addresses.map(|at| Host::new(at, contexts.len() > 1, &mut random)).collect(),
            history: Vec::new(),
            now: Time::ZERO,
            fabric,
            holds_reads: false,
            loading: vec![VecDeque::new(); shape.topology.nodes()],
            preset: shape.preset,
            random,
        };
        cluster.settle();
        cluster
    }

    /// Runs until nothing more can happen.
    pub fn settle(&mut self) {
        self.run();
        self.hosts.iter_mut().for_each(Host::give_buffers);
        self.run();
    }

    fn run(&mut self) {
        assert!((0..STEP_LIMIT).any(|_| !self.step()), "the cluster has not settled");
    }

    /// Runs for a moment, unless nothing more can happen. Says whether it did.
    pub fn step(&mut self) -> bool {
        let mut waiting = false;
        for host in &mut self.hosts {
            let (node, context) = (host.address.node().index(), host.address.context());
            host.fill_rings(self.preset);
            for mut transaction in host.stores.drain(..) {
                if let ToCard::Store { offset, .. } | ToCard::Load { offset } = &mut transaction {
                    *offset = context.offset(*offset);
                }
                if let ToCard::Load { .. } = transaction {
                    self.loading[node].push_back(context);
                }
                self.fabric.deliver(node, self.now, transaction);
            }
            while !self.holds_reads && !host.reads.is_empty() && self.random.random_ratio(9, 10) {
                let read = self.random.random_range(0..host.reads.len());
                self.fabric.deliver(node, self.now, host.reads[read].pop_front().unwrap());
                host.reads.retain(|parts| !parts.is_empty());
            }
            waiting |= !self.holds_reads && !host.reads.is_empty();
        }
        if !waiting && self.fabric.next_activity().is_none() {
            return false;
        }
        self.now += STEP;
        let mut outputs = Vec::new();
        self.fabric.run_until(self.now, &mut outputs);
        self.history.extend_from_slice(&outputs);
        outputs.into_iter().for_each(|output| self.hand_to_host(output));
        true
    }

    fn hand_to_host(&mut self, output: Output) {
        let (node, context) = match output {
            Output::Match { node, trace, .. } => (node, ContextId(trace.owner)),
            Output::Job { node, trace, .. } => (node, ContextId(trace.owner)),
            Output::Pcie { node, ref transaction, .. } => match *transaction {
                ToHost::Loaded(_) => (node, self.loading[node].pop_front().expect("a load")),
                ToHost::Write { address, .. }
                | ToHost::LongWrite { address, .. }
                | ToHost::Read { address, .. }
                | ToHost::LongRead { address, .. } => (node, ContextId::of_dma_address(address).0),
            },
        };
        let address = NetAddress::new(NodeId::from_index(node), context);
        let host = self.hosts.iter_mut().find(|host| host.address == address);
        let host = host.unwrap_or_else(|| panic!("{address} is not in use: {output:?}"));
        match output {
            Output::Pcie { transaction, .. } => host.serve(transaction, &mut self.random),
            Output::Match { trace, .. } => host.traces.push(trace),
            Output::Job { .. } => {}
        }
    }

    pub fn registers(&mut self, host: usize) -> Vec<(Register, u64)> {
        let loads = Register::ALL.iter().map(|register| ToCard::Load { offset: register.offset() });
        self.hosts[host].stores.extend(loads);
        self.settle();
        Register::ALL.iter().copied().zip(self.hosts[host].loaded.drain(..)).collect()
    }

    pub fn register(&mut self, host: usize, wanted: Register) -> u64 {
        self.registers(host)[wanted as usize].1
    }
}
