//! The same commands on the Verilated cluster and on the model.

use crate::cluster::{BUFFERS, Cluster, Host};
use crate::forms::Forms;
use matchwire_cosim::Random;
use matchwire_fabric::{Shape, Time};
use matchwire_model::ModelFabric;
use matchwire_spec::describe::Words;
use matchwire_spec::*;
use rand::Rng;

pub fn shape(preset: Preset, nodes: usize) -> Shape {
    let (wire, pcie) = (Time::from_ns(50), Time::from_ns(20));
    Shape::flat(preset, nodes, wire, pcie)
}

pub struct Twins {
    pub rtl: Cluster,
    model: Cluster,
    next_buffer: Vec<u64>,
    next_cookie: u32,
    preset: Preset,
}

impl Twins {
    /// The Verilated one has every port stalled at random.
    pub fn new(shape: Shape, random: &mut Random) -> Self {
        let rtl = Forms::stalled_at_random(shape, random.random());
        let seed = random.random();
        Self {
            rtl: Cluster::new(Box::new(rtl), &shape, seed),
            model: Cluster::new(Box::new(ModelFabric::new(shape)), &shape, seed),
            next_buffer: vec![BUFFERS; shape.topology.nodes()],
            next_cookie: 0,
            preset: shape.preset,
        }
    }

    /// Fresh memory, right after the last, so that neighbours share a beat.
    pub fn buffer(&mut self, node: usize, bytes: u32) -> u64 {
        self.next_buffer[node] += u64::from(bytes);
        self.next_buffer[node] - u64::from(bytes)
    }

    /// Steps through all of a cookie's bits.
    pub fn cookie(&mut self) -> u32 {
        self.next_cookie = (self.next_cookie + 0x9e_3779) & MAX_COOKIE;
        self.next_cookie
    }

    pub fn memory(&self, node: usize, address: u64, bytes: usize) -> Vec<u8> {
        self.model.hosts[node].memory[address as usize..][..bytes].to_vec()
    }

    /// The Verilated one, and the model.
    pub fn clusters(&mut self) -> [&mut Cluster; 2] {
        [&mut self.rtl, &mut self.model]
    }

    pub fn on_both(&mut self, node: usize, act: impl Fn(&mut Host)) {
        act(&mut self.rtl.hosts[node]);
        act(&mut self.model.hosts[node]);
    }

    pub fn command(&mut self, node: usize, record: Words, inline: &[u8]) {
        self.on_both(node, |host| host.command(record, inline));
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
    /// agree. So the commands given must not race. Gives each node's new completions.
    pub fn compare(&mut self) -> Vec<Vec<CompletionEntry>> {
        self.compare_with(Cluster::registers)
    }

    fn compare_with(
        &mut self,
        registers: fn(&mut Cluster, usize) -> Vec<(Register, u64)>,
    ) -> Vec<Vec<CompletionEntry>> {
        self.rtl.settle();
        self.model.settle();
        let compare_node = |node: usize| {
            let [rtl, model] = [&mut self.rtl, &mut self.model].map(|cluster| {
                let registers = registers(cluster, node);
                let host = &mut cluster.hosts[node];
                host.completions.sort_by_key(CompletionEntry::encode);
                let mut traces: Vec<_> = host.traces.drain(..).map(essence).collect();
                traces.sort();
                (std::mem::take(&mut host.completions), traces, registers)
            });
            assert_eq!(rtl, model, "node {node} of {:?}", self.preset);
            let [written, expected] =
                [&self.rtl, &self.model].map(|c| &c.hosts[node].memory[BUFFERS as usize..]);
            assert!(written == expected, "memory of node {node} of {:?}", self.preset);
            rtl.0
        };
        (0..self.next_buffer.len()).map(compare_node).collect()
    }
}

/// What the contract promises of a trace.
fn essence(trace: MatchTrace) -> Words {
    MatchTrace { cycles: 0, ..trace }.encode()
}
