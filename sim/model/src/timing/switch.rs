//! When a switch does what it does.

use super::agenda::{Agenda, Happening};
use super::crossbar::Crossbars;
use super::delays;
use super::link::{Flight, Link};
use super::trees::Trees;
use crate::{Packet, Switch};
use matchwire_fabric::{Shape, Time};
use matchwire_spec::{End, Preset, RECORD_BYTES, ROUTED_CHANNELS, VirtualChannel, lane_of};

pub struct TimedSwitch {
    parts: Parts,
    /// By channel.
    routed: [Crossbars; ROUTED_CHANNELS],
    trees: Trees,
}

/// What the channels share.
pub struct Parts {
    number: usize,
    pub preset: Preset,
    pub switch: Switch,
    /// `None` for a port with no cable.
    pub outputs: Vec<Option<Link>>,
}

impl Parts {
    pub fn end(&self, port: usize) -> End {
        End::Port { switch: self.number, port }
    }

    pub fn link(&mut self, port: usize) -> &mut Link {
        self.outputs[port].as_mut().expect("only a port with a cable is used")
    }

    pub fn cycles(&self, count: u64) -> Time {
        Time::cycle(self.preset) * count
    }

    /// From a packet's first frame having come to its first beat leaving.
    pub fn pipeline(&self) -> Time {
        self.cycles(RECORD_BYTES.div_ceil(self.preset.beat_bytes()) as u64 + delays::SWITCH)
    }

    /// Says when the packet enters the wire.
    pub fn send(
        &mut self,
        port: usize,
        packet: Packet,
        supplied: Flight,
        agenda: &mut Agenda,
    ) -> Flight {
        let left = self.link(port).send(&packet, supplied);
        self.forward(port, packet, left, agenda);
        left
    }

    /// Has a packet that `left` so arrive at the far end.
    pub fn forward(&mut self, port: usize, packet: Packet, left: Flight, agenda: &mut Agenda) {
        let link = self.link(port);
        let flight = link.arrival(&packet, left);
        agenda.add(flight.head, link.far, Happening::Arrival(packet, flight));
    }

    /// Gives back the credits for beats that start to leave a port's buffer `at` that time.
    pub fn free(
        &mut self,
        port: usize,
        buffer: usize,
        beats: usize,
        at: Time,
        agenda: &mut Agenda,
    ) {
        let link = self.link(port);
        agenda.add(link.credits_arrive(at), link.far, Happening::credits(buffer, beats));
    }
}

impl TimedSwitch {
    pub fn new(number: usize, shape: Shape) -> Self {
        let (preset, ports) = (shape.preset, shape.topology.radix());
        let mut switch = Switch::new(preset);
        for (register, value) in shape.topology.routing_stores(number, preset) {
            switch.store(register, value.into());
        }
        let outputs = (0..ports).map(|port| Link::new(&shape, End::Port { switch: number, port }));
        let parts = Parts { number, preset, switch, outputs: outputs.collect() };
        Self {
            routed: std::array::from_fn(|channel| {
                Crossbars::new(VirtualChannel::ALL[channel], ports, preset)
            }),
            trees: Trees::new(&parts),
            parts,
        }
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.parts.outputs.iter().flatten()
    }

    pub fn handle(&mut self, now: Time, port: usize, happening: Happening, agenda: &mut Agenda) {
        let Self { parts, routed, trees } = self;
        let channel = match happening {
            Happening::Arrival(packet, flight) => {
                let channel = packet.channel();
                match routed.get_mut(channel as usize) {
                    Some(crossbars) => crossbars.accept(parts, port, packet, flight, agenda),
                    None => trees.accept(parts, port, packet, flight, agenda),
                }
                channel
            }
            Happening::Filled => {
                trees.keep_contribution(parts, now, port, agenda);
                VirtualChannel::Collective
            }
            Happening::Credits(buffer, beats) => {
                parts.link(port).refund(buffer.into(), beats, now);
                lane_of(buffer.into()).0
            }
            Happening::Freed(channel) => VirtualChannel::ALL[usize::from(channel)],
            Happening::FromHost(_) | Happening::Wake => return,
        };
        // A store may have completed a tree whose contributions were waiting.
        let crossbars = routed.get_mut(channel as usize);
        if crossbars.is_none_or(|crossbars| crossbars.run(parts, now, agenda)) {
            trees.run(parts, now, port, agenda);
        }
    }
}
