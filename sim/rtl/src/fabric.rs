//! Clocks the devices. Each runs alone for as long as a wire takes, then they trade what they sent.

use crate::card::HostSide;
use crate::designs::{NIC_DATACENTER, NIC_ECP5};
use crate::device::{Cycle, Device, Jitter};
use crate::wire::{self, LinkEnd};
use crate::{LinkPins, Switch};
use matchwire_fabric::{Fabric, LinkUse, Output, Shape, Time, ToCard};
use matchwire_spec::{End, Preset};
use matchwire_verilated::{Model, Wave};
use rayon::prelude::*;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// With fewer devices at work, waking another thread costs more than it gains.
const DEVICES_WORTH_THREADS: usize = 5;

/// A Verilated card for each node, and the Verilated switches that join them.
pub struct RtlFabric {
    shape: Shape,
    /// Declared first, so that it is closed while its models still exist.
    wave: Option<Wave>,
    /// The cards, then the switches.
    devices: Vec<Device>,
    /// By device, its `next_work`. Kept here, so that one at rest is not even looked at.
    alarms: Vec<Option<Cycle>>,
    /// By device and link, the same two numbers of the far end.
    peers: Vec<Vec<(usize, usize)>>,
    dead: Option<(Cycle, End)>,
    threads: Arc<rayon::ThreadPool>,
    /// The first cycle that has not been run.
    now: Cycle,
}

fn card(shape: &Shape, node: usize) -> Device {
    let design = match shape.preset {
        Preset::Datacenter => &NIC_DATACENTER,
        Preset::Ecp5 => &NIC_ECP5,
    };
    let end = End::Card(node);
    let model = Model::new(design, &shape.topology.name(end));
    let link = LinkEnd::new(end, LinkPins::find(&model, "s_axis", "m_axis"), shape);
    let host = HostSide::new(&model, node, shape);
    Device::new(model, vec![link], Some(host))
}

/// With its routes loaded, as by its own processor at power-on.
fn switch(shape: &Shape, number: usize) -> Device {
    let mut switch = Switch::named(shape.preset, &shape.topology.switch_name(number));
    for (register, value) in shape.topology.routing_stores(number) {
        switch.store(register, value);
    }
    let links = switch.ports.into_iter().enumerate().filter_map(|(port, pins)| {
        let end = End::Port { switch: number, port };
        shape.topology.peer(end).map(|_| LinkEnd::new(end, pins, shape))
    });
    Device::new(switch.model, links.collect(), None)
}

impl RtlFabric {
    /// With `wave`, it writes the signals to that file as VCD until it is dropped.
    pub fn new(shape: Shape, wave: Option<&Path>) -> io::Result<Self> {
        let (topology, nodes) = (shape.topology, shape.topology.nodes());
        let count = nodes + topology.switches();
        let threads = rayon::ThreadPoolBuilder::new().num_threads(shape.threads.clamp(1, count));
        let threads = Arc::new(threads.build().map_err(io::Error::other)?);
        let build = |n: usize| if n < nodes { card(&shape, n) } else { switch(&shape, n - nodes) };
        let devices: Vec<_> = threads.install(|| (0..count).into_par_iter().map(build).collect());

        let locate = |link: &LinkEnd| {
            let far = topology.peer(link.end)?;
            let device = match far {
                End::Card(node) => node,
                End::Port { switch, .. } => nodes + switch,
            };
            Some((device, devices[device].links.iter().position(|link| link.end == far)?))
        };
        let peers_of = |device: &Device| {
            device.links.iter().map(|link| locate(link).expect("a link has two ends")).collect()
        };
        let wave = wave.map(|path| Wave::create(path, devices.iter().map(|device| &device.model)));
        Ok(Self {
            shape,
            wave: wave.transpose()?,
            peers: devices.iter().map(peers_of).collect(),
            alarms: vec![None; count],
            devices,
            dead: None,
            threads,
            now: 0,
        })
    }

    /// Has every port's neighbour hold back at random, as a test of the design.
    pub fn stall_at_random(&mut self, seed: u64) {
        for (device, number) in self.devices.iter_mut().zip(0_u64..) {
            device.jitter = Jitter(Some(seed.wrapping_mul(0x1_0000_0001) ^ number << 40));
        }
    }

    fn next_work(&self) -> Option<Cycle> {
        self.alarms.iter().flatten().min().map(|&cycle| cycle.max(self.now))
    }

    /// The devices that must be clocked before `end`.
    fn due_before(&self, end: Cycle) -> Vec<usize> {
        let is_due =
            |&n: &usize| !self.shape.skip_idle || self.alarms[n].is_some_and(|at| at < end);
        (0..self.devices.len()).filter(is_due).collect()
    }

    /// Runs every cycle before `end`.
    fn run_stretches(&mut self, end: Cycle, threaded: bool) {
        let skip_idle = self.shape.skip_idle;
        while self.now < end {
            if skip_idle {
                self.now = self.next_work().unwrap_or(end).min(end);
            }
            let stretch = self.now..end.min(self.now + wire::lookahead(&self.shape));
            let due = self.due_before(stretch.end);
            let run = |device: &mut Device| device.run(stretch.clone(), skip_idle);
            if self.wave.is_some() {
                self.record(stretch.clone());
            } else if threaded && due.len() > 1 {
                let numbered = self.devices.iter_mut().enumerate();
                let chosen: Vec<_> =
                    numbered.filter(|(n, _)| due.binary_search(n).is_ok()).collect();
                chosen.into_par_iter().with_max_len(1).for_each(|(_, device)| run(device));
            } else {
                due.iter().for_each(|&n| run(&mut self.devices[n]));
            }
            self.now = stretch.end;
            due.into_iter().for_each(|n| self.collect_from(n));
        }
    }

    /// Moves what a device has sent on to its neighbours, and notes when each must next be clocked.
    fn collect_from(&mut self, device: usize) {
        for (link, &(far_device, far_link)) in self.peers[device].iter().enumerate() {
            let near = &mut self.devices[device].links[link];
            self.dead = self.dead.into_iter().chain(near.died.map(|at| (at, near.end))).min();
            if let Some(&(arrival, _)) = near.outgoing.front() {
                let mut sent = std::mem::take(&mut near.outgoing);
                self.devices[far_device].links[far_link].incoming.append(&mut sent);
                self.devices[device].links[link].outgoing = sent;
                let alarm = &mut self.alarms[far_device];
                *alarm = Some(alarm.map_or(arrival, |earlier| earlier.min(arrival)));
            }
        }
        self.alarms[device] = self.devices[device].next_work(self.now);
    }

    /// Runs the devices in step, and writes each half of each cycle to the waveform.
    fn record(&mut self, cycles: Range<Cycle>) {
        let Some(wave) = &mut self.wave else { return };
        let period = Time::cycle(self.shape.preset).0;
        for cycle in cycles {
            let is_clocked =
                |device: &Device| !self.shape.skip_idle || device.next_work(cycle) == Some(cycle);
            let clocked: Vec<_> =
                (0..self.devices.len()).filter(|&n| is_clocked(&self.devices[n])).collect();
            for &n in &clocked {
                self.devices[n].drive(cycle);
                self.devices[n].model.eval();
            }
            wave.dump(cycle * period, self.devices.iter().map(|device| &device.model));
            for &n in &clocked {
                self.devices[n].model.tick();
            }
            wave.dump(cycle * period + period / 2, self.devices.iter().map(|device| &device.model));
        }
    }
}

impl Fabric for RtlFabric {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        let card = &mut self.devices[node];
        card.host.as_mut().expect("a card has a host").deliver(at, transaction);
        self.alarms[node] = card.next_work(self.now);
    }

    fn next_activity(&self) -> Option<Time> {
        self.next_work().map(|cycle| Time::cycle(self.shape.preset) * cycle)
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        let end = limit.0.div_ceil(Time::cycle(self.shape.preset).0);
        if self.threads.current_num_threads() > 1
            && self.due_before(end).len() >= DEVICES_WORTH_THREADS
        {
            let threads = self.threads.clone();
            threads.install(|| self.run_stretches(end, true));
        } else {
            self.run_stretches(end, false);
        }
        for host in self.devices.iter_mut().filter_map(|device| device.host.as_mut()) {
            outputs.append(&mut host.outputs);
        }
    }

    fn dead_link(&self) -> Option<End> {
        self.dead.map(|(_, end)| end)
    }

    fn links(&self) -> Vec<(End, LinkUse)> {
        let links = self.devices.iter().flat_map(|device| &device.links);
        links.map(|link| (link.end, link.usage)).collect()
    }
}
