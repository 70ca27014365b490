//! Clocks the devices. Each runs alone for as long as a wire takes, then they trade what they sent.

use crate::card::HostSide;
use crate::designs::tops;
use crate::device::{Cycle, Device, Jitter};
use crate::tap::Tap;
use crate::wire::{self, LinkEnd, Wire};
use crate::worker_pool::WorkerPool;
use crate::{LinkPins, Switch};
use matchwire_fabric::{
    Crossing, Fabric, Hop, LinkUse, Output, Shape, Time, ToCard, Transfer, earlier,
};
use matchwire_spec::End;
use matchwire_verilated::{Design, Model, Wave};
use rayon::prelude::*;
use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::Path;

/// A Verilated card for each node, and the Verilated switches that join them.
pub struct RtlFabric {
    shape: Shape,
    /// Declared first, so that it is closed while its models still exist.
    wave: Option<Wave>,
    /// Those of this partition: the cards, then the switches.
    pool: WorkerPool,
    /// By device, its `next_work`. Kept here, so that one at rest is not even looked at.
    alarms: Vec<Option<Cycle>>,
    first_node: usize,
    /// The number of the device, and of its link, at each end.
    places: HashMap<End, (usize, usize)>,
    /// By device and link, the place of the far end, unless that is in another partition.
    peers: Vec<Vec<Option<(usize, usize)>>>,
    crossings: Vec<Crossing>,
    hops: Vec<Hop>,
    dead: Option<(Cycle, End)>,
    /// The cards that have outputs, some more than once.
    speakers: Vec<usize>,
    /// The first cycle that has not been run.
    now: Cycle,
}

fn card(design: &'static Design, shape: &Shape, node: usize) -> Device {
    let end = End::Card(node);
    let model = Model::new(design, &shape.topology.name(end));
    let link = LinkEnd::new(end, LinkPins::find(&model, "s_axis", "m_axis"), shape);
    let host = HostSide::new(&model, node, shape);
    Device::new(model, vec![link], Some(host))
}

/// With its routes loaded, as by its own processor at power-on.
fn switch(design: &'static Design, shape: &Shape, number: usize) -> Device {
    let mut switch = Switch::named(design, shape.preset, &shape.topology.switch_name(number));
    for (register, value) in shape.topology.routing_stores(number, shape.preset) {
        switch.store(register, value);
    }
    let links = switch.ports.into_iter().enumerate().filter_map(|(port, pins)| {
        let end = End::Port { switch: number, port };
        let pins = if shape.topology.has_lanes(end) { pins } else { pins.plain() };
        shape.topology.peer(end).map(|_| LinkEnd::new(end, pins, shape))
    });
    Device::new(switch.model, links.collect(), None)
}

/// An end of each device that this partition has.
fn own_devices(Shape { topology, partition, .. }: &Shape) -> Vec<End> {
    let switches = (0..topology.switches()).map(|switch| End::Port { switch, port: 0 });
    let all = (0..topology.nodes()).map(End::Card).chain(switches);
    all.filter(|&end| partition.owns(topology, end)).collect()
}

impl RtlFabric {
    /// The most threads that one of this shape starts, and its bytes of memory.
    pub fn needs(shape: &Shape) -> (usize, u64) {
        // A switch is mostly its trees' buffers, and a card its matcher's tables.
        let buffers = shape.preset.radix() * shape.preset.tree_beats() * shape.preset.beat_bytes();
        let tables = 2 * shape.preset.match_entries() * shape.preset.entry_bytes();
        let bytes = |end| if let End::Card(_) = end { tables } else { buffers };
        let devices = own_devices(shape);
        // Those that build the devices may linger beside those that clock them.
        let threads = 2 * shape.threads.min(devices.len());
        (threads, devices.into_iter().map(bytes).sum::<usize>() as u64)
    }

    /// With `wave`, it writes the signals to that file as VCD until it is dropped.
    pub fn new(shape: Shape, wave: Option<&Path>) -> io::Result<Self> {
        // Only the design as it is exported has a waveform.
        Self::with_designs(shape, tops(shape.preset, shape.skip_idle && wave.is_none()), wave)
    }

    /// The same, of another form of the preset's card and switch.
    pub fn with_designs(
        shape: Shape,
        [nic, hub]: [&'static Design; 2],
        wave: Option<&Path>,
    ) -> io::Result<Self> {
        let (ends, topology) = (own_devices(&shape), shape.topology);
        let count = ends.len();
        let threads = shape.threads.clamp(1, count);
        let builders = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let build = |end| match end {
            End::Card(node) => card(nic, &shape, node),
            End::Port { switch: number, .. } => switch(hub, &shape, number),
        };
        let builders = builders.map_err(io::Error::other)?;
        let devices: Vec<_> = builders.install(|| ends.into_par_iter().map(build).collect());

        let places = devices.iter().enumerate().flat_map(|(number, device)| {
            device.links.iter().enumerate().map(move |(link, near)| (near.end, (number, link)))
        });
        let places: HashMap<_, _> = places.collect();
        let locate = |link: &LinkEnd| places.get(&topology.peer(link.end)?).copied();
        let peers =
            devices.iter().map(|device| device.links.iter().map(locate).collect()).collect();
        let wave = wave.map(|path| Wave::create(path, devices.iter().map(|device| &device.model)));
        Ok(Self {
            shape,
            wave: wave.transpose()?,
            first_node: shape.partition.nodes(&topology).start,
            places,
            peers,
            crossings: Vec::new(),
            hops: Vec::new(),
            alarms: vec![None; count],
            pool: WorkerPool::new(devices, threads, shape.skip_idle)?,
            dead: None,
            speakers: Vec::new(),
            now: 0,
        })
    }

    /// Has every port's neighbour hold back at random, as a test of the design.
    pub fn stall_at_random(&mut self, seed: u64) {
        for (mut device, number) in self.pool.devices().zip(0_u64..) {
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
        (0..self.alarms.len()).filter(is_due).collect()
    }

    /// Runs every cycle before `end`.
    fn run_stretches(&mut self, end: Cycle) {
        let skip_idle = self.shape.skip_idle;
        while self.now < end {
            if skip_idle {
                self.now = self.next_work().unwrap_or(end).min(end);
            }
            let stretch = self.now..end.min(self.now + wire::lookahead(&self.shape));
            let due = self.due_before(stretch.end);
            match self.wave {
                Some(_) => self.record(stretch.clone()),
                None => self.pool.run(&due, stretch.clone()),
            }
            self.now = stretch.end;
            due.into_iter().for_each(|n| self.collect_from(n));
        }
    }

    /// Moves what a device has sent on to its neighbours, and notes when each must next be clocked.
    fn collect_from(&mut self, number: usize) {
        let mut device = self.pool.device(number);
        for (near, far) in device.links.iter_mut().zip(&self.peers[number]) {
            if let Some(at) = near.died {
                self.dead = earlier(self.dead, Some((at, near.end)));
            }
            if let Some(tap) = &mut near.tap {
                self.hops.append(&mut tap.hops);
            }
            match *far {
                _ if near.outgoing.is_empty() => {}
                Some(place) => pass_on(&mut near.outgoing, place, &self.pool, &mut self.alarms),
                None => {
                    let to = self.shape.topology.peer(near.end).expect("a link has two ends");
                    let period = Time::cycle(self.shape.preset);
                    self.crossings.extend(near.outgoing.drain(..).map(|(arrival, transfer)| {
                        Crossing::new(to, period * arrival, transfer.encode())
                    }));
                }
            }
        }
        self.speakers
            .extend(device.host.iter().filter(|host| !host.outputs.is_empty()).map(|_| number));
        self.alarms[number] = device.next_work(self.now);
    }

    /// Runs the devices in step, and writes each half of each cycle to the waveform.
    fn record(&mut self, cycles: Range<Cycle>) {
        let Some(wave) = &mut self.wave else { return };
        let period = Time::cycle(self.shape.preset).0;
        let mut devices: Vec<_> = self.pool.devices().collect();
        for cycle in cycles {
            let is_clocked =
                |device: &Device| !self.shape.skip_idle || device.next_work(cycle) == Some(cycle);
            let clocked: Vec<_> = (0..devices.len()).filter(|&n| is_clocked(&devices[n])).collect();
            for &n in &clocked {
                devices[n].drive(cycle);
                devices[n].model.eval();
            }
            wave.dump(cycle * period, devices.iter().map(|device| &device.model));
            for &n in &clocked {
                devices[n].model.tick();
            }
            wave.dump(cycle * period + period / 2, devices.iter().map(|device| &device.model));
        }
    }
}

fn pass_on(
    sent: &mut Wire,
    (device, link): (usize, usize),
    pool: &WorkerPool,
    alarms: &mut [Option<Cycle>],
) {
    let first = sent.front().map(|&(arrival, _)| arrival);
    alarms[device] = earlier(alarms[device], first);
    pool.device(device).links[link].incoming.append(sent);
}

impl Fabric for RtlFabric {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        let number = node - self.first_node;
        let mut card = self.pool.device(number);
        card.host.as_mut().expect("a card has a host").deliver(at, transaction);
        self.alarms[number] = card.next_work(self.now);
    }

    fn next_activity(&self) -> Option<Time> {
        self.next_work().map(|cycle| Time::cycle(self.shape.preset) * cycle)
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        let end = limit.0.div_ceil(Time::cycle(self.shape.preset).0);
        self.run_stretches(end);
        self.speakers.sort_unstable();
        for number in self.speakers.drain(..) {
            self.pool
                .device(number)
                .host
                .iter_mut()
                .for_each(|host| outputs.append(&mut host.outputs));
        }
    }

    fn dead_link(&self) -> Option<(Time, End)> {
        self.dead.map(|(cycle, end)| (Time::cycle(self.shape.preset) * cycle, end))
    }

    fn links(&self) -> Vec<(End, LinkUse)> {
        let usage = |device: &Device| Vec::from_iter(device.links.iter().map(|l| (l.end, l.usage)));
        self.pool.devices().flat_map(|device| usage(&device)).collect()
    }

    fn lookahead(&self) -> Time {
        Time::cycle(self.shape.preset) * wire::lookahead(&self.shape)
    }

    fn log_hops(&mut self) {
        for mut device in self.pool.devices() {
            for link in &mut device.links {
                link.tap = self.shape.topology.peer(link.end).map(|to| Box::new(Tap::new(to)));
            }
        }
    }

    fn take_hops(&mut self) -> Vec<Hop> {
        std::mem::take(&mut self.hops)
    }

    fn take_crossings(&mut self) -> Vec<Crossing> {
        std::mem::take(&mut self.crossings)
    }

    fn accept_crossing(&mut self, crossing: Crossing) {
        let transfer = Transfer::decode(&crossing.contents).expect("another partition encoded it");
        let arrival = crossing.at.0 / Time::cycle(self.shape.preset).0;
        let place = self.places[&crossing.to()];
        pass_on(&mut Wire::from([(arrival, transfer)]), place, &self.pool, &mut self.alarms);
    }
}
