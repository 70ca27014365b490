//! Clocks the devices. Each runs alone for as long as a wire takes, then they trade what they sent.

use crate::card::HostSide;
use crate::designs::{NIC_DATACENTER, NIC_ECP5};
use crate::device::{Cycle, Device, Jitter};
use crate::wire::{self, LinkEnd};
use crate::{LinkPins, Switch};
use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard};
use matchwire_spec::{Preset, SWITCH_PORTS};
use matchwire_verilated::{Model, Wave};
use rayon::prelude::*;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// With fewer devices at work, waking another thread costs more than it gains.
const DEVICES_WORTH_THREADS: usize = 5;

/// A Verilated card for each node, each on its port of one Verilated switch.
pub struct RtlFabric {
    shape: Shape,
    /// Declared first, so that it is closed while its models still exist.
    wave: Option<Wave>,
    /// The switch, then the cards.
    devices: Vec<Device>,
    threads: Arc<rayon::ThreadPool>,
    /// The first cycle that has not been run.
    now: Cycle,
}

impl RtlFabric {
    /// With `wave`, it writes the signals to that file as VCD until it is dropped.
    pub fn new(shape: Shape, wave: Option<&Path>) -> io::Result<Self> {
        assert!(shape.nodes <= SWITCH_PORTS, "one switch has {SWITCH_PORTS} ports");
        let card = match shape.preset {
            Preset::Datacenter => &NIC_DATACENTER,
            Preset::Ecp5 => &NIC_ECP5,
        };
        let make_card = |node| {
            let model = Model::new(card, &format!("card{node}"));
            let link = LinkEnd::new(LinkPins::find(&model, "s_axis", "m_axis"), &shape);
            let host = HostSide::new(&model, node, &shape);
            Device::new(model, vec![link], Some(host))
        };
        let switch = Switch::new(shape.preset);
        let ports =
            switch.ports[..shape.nodes].iter().map(|&pins| LinkEnd::new(pins, &shape)).collect();

        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(shape.threads.clamp(1, shape.nodes + 1));
        let threads = Arc::new(threads.build().map_err(io::Error::other)?);
        let mut devices = vec![Device::new(switch.model, ports, None)];
        threads.install(|| devices.par_extend((0..shape.nodes).into_par_iter().map(make_card)));
        let wave = wave.map(|path| Wave::create(path, devices.iter().map(|device| &device.model)));
        Ok(Self { shape, wave: wave.transpose()?, devices, threads, now: 0 })
    }

    /// Has every port's neighbour hold back at random, as a test of the design.
    pub fn stall_at_random(&mut self, seed: u64) {
        for (device, number) in self.devices.iter_mut().zip(0_u64..) {
            device.jitter = Jitter(Some(seed.wrapping_mul(0x1_0000_0001) ^ number << 48));
        }
    }

    fn next_work(&self) -> Option<Cycle> {
        self.devices.iter().filter_map(|device| device.next_work(self.now)).min()
    }

    /// Runs every cycle before `end`.
    fn run_stretches(&mut self, end: Cycle, threaded: bool) {
        let skip_idle = self.shape.skip_idle;
        while self.now < end {
            if skip_idle {
                self.now = self.next_work().unwrap_or(end).min(end);
            }
            let stretch = self.now..end.min(self.now + wire::lookahead(&self.shape));
            if self.wave.is_some() {
                self.record(stretch.clone());
            } else if threaded {
                self.devices
                    .par_iter_mut()
                    .with_max_len(1)
                    .for_each(|device| device.run(stretch.clone(), skip_idle));
            } else {
                self.devices.iter_mut().for_each(|device| device.run(stretch.clone(), skip_idle));
            }
            self.now = stretch.end;
            let (switch, cards) = self.devices.split_first_mut().expect("there is a switch");
            for (port, card) in switch.links.iter_mut().zip(cards) {
                wire::exchange(port, &mut card.links[0]);
            }
        }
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
        let host = self.devices[1 + node].host.as_mut().expect("a card has a host");
        host.deliver(at, transaction);
    }

    fn next_activity(&self) -> Option<Time> {
        self.next_work().map(|cycle| Time::cycle(self.shape.preset) * cycle)
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        let end = limit.0.div_ceil(Time::cycle(self.shape.preset).0);
        let has_work = |device: &&Device| {
            !self.shape.skip_idle || device.next_work(self.now).is_some_and(|cycle| cycle < end)
        };
        if self.threads.current_num_threads() > 1
            && self.devices.iter().filter(has_work).count() >= DEVICES_WORTH_THREADS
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
}
