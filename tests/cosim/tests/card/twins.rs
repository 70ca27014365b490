//! The same commands on the Verilated cluster and on the model.

use crate::cluster::Cluster;
use crate::forms::Forms;
use crate::host::{BUFFERS, Host, MEMORY_BYTES};
use matchwire_cosim::Random;
use matchwire_fabric::{Fabric, Shape, Time};
use matchwire_model::ModelFabric;
use matchwire_spec::describe::Words;
use matchwire_spec::*;
use rand::Rng;
use rand::seq::IteratorRandom;
use std::fmt::Debug;

pub fn shape(preset: Preset, nodes: usize) -> Shape {
    let (wire, pcie) = (Time::from_ns(50), Time::from_ns(20));
    Shape::flat(preset, nodes, wire, pcie)
}

/// Hosts are numbered node by node, so with one context in use a host's number is its node's.
pub struct Twins {
    pub rtl: Cluster,
    model: Cluster,
    next_buffer: Vec<u64>,
    next_cookie: u32,
    pub preset: Preset,
}

impl Twins {
    /// The Verilated one has every port stalled at random.
    pub fn new(shape: Shape, random: &mut Random) -> Self {
        let rtl = Forms::stalled_at_random(shape, random.random());
        Self::around(Box::new(rtl), shape, &[ContextId(0)], random.random())
    }

    /// Two shared cards, with hosts 0 and 1 on the first and 2 and 3 on the second.
    pub fn shared(preset: Preset, random: &mut Random) -> Self {
        let other = (1..preset.contexts() as u8).choose(random).expect("two contexts");
        let (shape, contexts) = (shape(preset, 2), [0, other].map(ContextId));
        let rtl = Forms::stalled_at_random(shape, random.random());
        Self::around(Box::new(rtl), shape, &contexts, random.random())
    }

    /// The seed also chooses the window, of cards that can pace their reads.
    pub fn around(rtl: Box<dyn Fabric>, shape: Shape, contexts: &[ContextId], seed: u64) -> Self {
        let mut twins = Self {
            rtl: Cluster::new(rtl, &shape, contexts, seed),
            model: Cluster::new(Box::new(ModelFabric::new(shape)), &shape, contexts, seed),
            next_buffer: vec![BUFFERS; shape.topology.nodes() * contexts.len()],
            next_cookie: 0,
            preset: shape.preset,
        };
        let (nodes, any_path) = (shape.topology.nodes(), shape.topology.is_adaptive());
        let window = [30_000, 1, 0][seed as usize % 3];
        let [pacing, ..] = Pacing { window, nodes: nodes as u16, any_path }.encode();
        (0..nodes).for_each(|node| twins.set(node * contexts.len(), Register::Pacing, pacing));
        twins.clusters().into_iter().for_each(Cluster::settle);
        twins
    }

    pub fn address(&self, host: usize) -> u16 {
        self.rtl.hosts[host].address.0
    }

    /// Stores to a register.
    pub fn set(&mut self, host: usize, register: Register, value: u64) {
        self.on_both(host, |host| host.store(register.offset(), value));
    }

    /// Fresh memory, right after the last, so that neighbours share a beat.
    pub fn buffer(&mut self, host: usize, bytes: u32) -> u64 {
        self.next_buffer[host] += u64::from(bytes);
        self.next_buffer[host] - u64::from(bytes)
    }

    /// Steps through all of a cookie's bits.
    pub fn cookie(&mut self) -> u32 {
        self.next_cookie = (self.next_cookie + 0x9e_3779) & MAX_COOKIE;
        self.next_cookie
    }

    pub fn memory(&self, host: usize, address: u64, bytes: usize) -> Vec<u8> {
        self.model.hosts[host].memory[address as usize..][..bytes].to_vec()
    }

    /// The Verilated one, and the model.
    pub fn clusters(&mut self) -> [&mut Cluster; 2] {
        [&mut self.rtl, &mut self.model]
    }

    pub fn on_both(&mut self, host: usize, act: impl Fn(&mut Host)) {
        act(&mut self.rtl.hosts[host]);
        act(&mut self.model.hosts[host]);
    }

    pub fn command(&mut self, host: usize, record: Words, inline: &[u8]) {
        self.on_both(host, |host| host.command(record, inline));
    }

    /// As `compare`, for RTS packets that may come before or after their receives.
    pub fn compare_despite_races(&mut self) -> Vec<Vec<CompletionEntry>> {
        for cluster in [&mut self.rtl, &mut self.model] {
            cluster.settle();
            for host in &mut cluster.hosts {
                host.completions.retain(|completion| completion.kind != CompletionKind::RtsQueued);
                host.traces.clear();
            }
        }
        self.compare_with(|_, _| Vec::new())
    }

    /// Runs both until they rest, and checks that their memory, completions, traces and registers
    /// agree. So the commands given must not race. Gives each host's new completions.
    pub fn compare(&mut self) -> Vec<Vec<CompletionEntry>> {
        self.compare_with(Cluster::registers)
    }

    fn compare_with(
        &mut self,
        registers: fn(&mut Cluster, usize) -> Vec<(Register, u64)>,
    ) -> Vec<Vec<CompletionEntry>> {
        self.rtl.settle();
        self.model.settle();
        (0..self.next_buffer.len()).map(|host| self.compare_host(host, registers)).collect()
    }

    /// For two clusters that are at rest.
    pub fn compare_host(
        &mut self,
        host: usize,
        registers: fn(&mut Cluster, usize) -> Vec<(Register, u64)>,
    ) -> Vec<CompletionEntry> {
        let [rtl, model] = self.clusters().map(|cluster| {
            let registers = registers(cluster, host);
            let host = &mut cluster.hosts[host];
            host.completions.sort_by_key(CompletionEntry::encode);
            let mut traces: Vec<_> = host.traces.drain(..).map(essence).collect();
            traces.sort();
            (std::mem::take(&mut host.completions), traces, registers)
        });
        let place = format!("host {host} of {:?}", self.preset);
        assert_alike(&rtl.0, &model.0, &place);
        assert_alike(&rtl.1, &model.1, &place);
        assert_alike(&rtl.2, &model.2, &place);
        let [written, expected] = [&self.rtl, &self.model]
            .map(|cluster| &cluster.hosts[host].memory[BUFFERS as usize..MEMORY_BYTES as usize]);
        let differs = |&at: &usize| written[at] != expected[at];
        let first = || BUFFERS as usize + (0..written.len()).find(differs).unwrap_or(0);
        assert!(written == expected, "memory of {place}, from {:#x}", first());
        rtl.0
    }
}

#[track_caller]
fn assert_alike<T: PartialEq + Debug>(rtl: &[T], model: &[T], place: &str) {
    let only = |own: &[T], other: &[T]| {
        format!("{:#?}", Vec::from_iter(own.iter().filter(|item| !other.contains(item)).take(3)))
    };
    assert!(
        rtl == model,
        "{place}: only the RTL has {}, and only the model {}",
        only(rtl, model),
        only(model, rtl)
    );
}

/// What the contract promises of a trace.
fn essence(trace: MatchTrace) -> Words {
    MatchTrace { cycles: 0, ..trace }.encode()
}
