//! When the switch does what it does.

use super::agenda::{Agenda, Happening, Place};
use super::delays;
use super::link::{CHANNELS, Flight, Link};
use crate::switch::ports;
use crate::{Departure, Switch};
use matchwire_fabric::{Shape, Time};
use matchwire_spec::{Channel, RECORD_BYTES};
use std::collections::VecDeque;

#[derive(Default)]
struct Input {
    /// One for each packet in the switch's queue.
    flights: VecDeque<Flight>,
    free_at: Time,
}

pub struct TimedSwitch {
    shape: Shape,
    switch: Switch,
    inputs: Vec<[Input; CHANNELS]>,
    outputs: Vec<Link>,
}

impl TimedSwitch {
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            switch: Switch::new(shape.nodes),
            inputs: (0..shape.nodes).map(|_| Default::default()).collect(),
            outputs: (0..shape.nodes).map(|_| Link::new(shape.preset)).collect(),
        }
    }

    pub fn handle(&mut self, now: Time, port: usize, happening: Happening, agenda: &mut Agenda) {
        let channel = match happening {
            Happening::Arrival(packet, flight) => {
                let channel = packet.channel();
                self.inputs[port][channel as usize].flights.push_back(flight);
                self.switch.accept(port, packet);
                channel
            }
            Happening::Credits(channel, beats) => {
                self.outputs[port].refund(channel, beats);
                channel
            }
            Happening::FromHost(_) | Happening::Wake => return,
        };
        while let Some(departure) = self.switch.depart(channel, self.open_ports(channel)) {
            self.forward(now, channel, departure, agenda);
        }
    }

    fn open_ports(&self, channel: Channel) -> u16 {
        self.outputs.iter().rfold(0, |mask, link| mask << 1 | u16::from(link.has_credit(channel)))
    }

    fn forward(&mut self, now: Time, channel: Channel, departure: Departure, agenda: &mut Agenda) {
        let Departure { from, to, packet } = departure;
        let Shape { preset, wire, .. } = self.shape;
        let aggregate = if channel == Channel::Collective { delays::AGGREGATE } else { 0 };
        let header_beats = RECORD_BYTES.div_ceil(preset.beat_bytes()) as u64;
        let pipeline = Time::cycle(preset) * (header_beats + delays::SWITCH + aggregate);

        let mut supplied = Flight { head: now, tail: now };
        for port in ports(from) {
            let input = &mut self.inputs[port][channel as usize];
            supplied.head = supplied.head.max(input.free_at);
            supplied.tail = supplied.tail.max(input.flights.pop_front().unwrap_or_default().tail);
        }
        let supplied = supplied.delayed(pipeline);
        let mut left = supplied;
        for port in ports(to) {
            left = self.outputs[port].send(&packet, supplied);
            let arrival = Happening::Arrival(packet.clone(), left.delayed(wire));
            agenda.add(left.head + wire, Place::Card(port), arrival);
        }
        for port in ports(from) {
            self.inputs[port][channel as usize].free_at = left.tail - pipeline;
            let credits = Happening::Credits(channel, packet.beats(preset.beat_bytes()));
            agenda.add(left.head + wire, Place::Card(port), credits);
        }
    }
}
