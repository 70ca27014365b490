//! When a switch combines contributions, and passes results on.

use super::agenda::{Agenda, Happening};
use super::delays;
use super::link::Flight;
use super::switch::Parts;
use crate::{Departure, Packet};
use matchwire_fabric::Time;
use matchwire_spec::{PacketKind, Ports, VirtualChannel, port_set, ports_in};
use std::collections::VecDeque;

const CHANNEL: VirtualChannel = VirtualChannel::Collective;
const BUFFER: usize = CHANNEL as usize;

#[derive(Default)]
struct Input {
    /// The contributions that are coming in, and when each is whole.
    filling: VecDeque<(Time, Packet)>,
    /// One for each result in the switch's queue.
    flights: VecDeque<Flight>,
    free_at: Time,
}

pub struct Trees {
    inputs: Vec<Input>,
    alus_free_at: Time,
    /// The ports that have credit.
    open: Ports,
}

impl Trees {
    pub fn new(Parts { outputs, .. }: &Parts) -> Self {
        Self {
            inputs: outputs.iter().map(|_| Input::default()).collect(),
            alus_free_at: Time::ZERO,
            open: port_set((0..outputs.len()).filter(|&port| outputs[port].is_some())),
        }
    }

    pub fn accept(
        &mut self,
        parts: &mut Parts,
        port: usize,
        packet: Packet,
        flight: Flight,
        agenda: &mut Agenda,
    ) {
        let input = &mut self.inputs[port];
        if packet.kind() == PacketKind::Contribution {
            let whole = input.filling.back().map_or(flight.head, |&(at, _)| at).max(flight.tail);
            input.filling.push_back((whole, packet));
            agenda.add(whole, parts.end(port), Happening::Filled);
        } else {
            input.flights.push_back(flight);
            parts.switch.accept(port, packet);
        }
    }

    /// A contribution always finds room, and counts once it is whole.
    pub fn keep_contribution(
        &mut self,
        parts: &mut Parts,
        now: Time,
        port: usize,
        agenda: &mut Agenda,
    ) {
        let Some((_, packet)) = self.inputs[port].filling.pop_front() else { return };
        parts.free(port, BUFFER, packet.beats(parts.preset.beat_bytes()), now, agenda);
        parts.switch.accept(port, packet);
    }

    /// Sends all that has credit, after something has happened at this port.
    pub fn run(&mut self, parts: &mut Parts, now: Time, port: usize, agenda: &mut Agenda) {
        self.note_credits(parts, port);
        while let Some(departure) = parts.switch.depart(CHANNEL, self.open) {
            self.forward(parts, now, departure, agenda);
        }
        for port in ports_in(parts.switch.wanted(CHANNEL) & !self.open) {
            parts.outputs[port].iter_mut().for_each(|link| link.starve(BUFFER, now));
        }
    }

    fn note_credits(&mut self, parts: &Parts, port: usize) {
        let is_open = parts.outputs[port].as_ref().is_some_and(|link| link.has_credit(BUFFER));
        self.open = self.open & !(1 << port) | Ports::from(is_open) << port;
    }

    fn forward(&mut self, parts: &mut Parts, now: Time, departure: Departure, agenda: &mut Agenda) {
        let Departure { from, to, packet } = departure;
        let beats = packet.beats(parts.preset.beat_bytes());
        let mut supplied = Flight { head: now, tail: now, ..Flight::default() };
        let mut delay = delays::RELAY;
        if from == 0 {
            let head = now.max(self.alus_free_at);
            supplied = Flight { head, tail: head + parts.cycles(beats as u64), ..supplied };
            self.alus_free_at = supplied.tail + parts.cycles(delays::GATHER_INTERVAL);
            delay = delays::AGGREGATE + delays::ALU * u64::from(parts.preset.radix().ilog2());
        }
        for port in ports_in(from) {
            let input = &mut self.inputs[port];
            supplied.head = supplied.head.max(input.free_at);
            let flight = input.flights.pop_front().unwrap_or_default();
            (supplied.tail, supplied.sparse) = (supplied.tail.max(flight.tail), flight.sparse);
        }
        let pipeline = parts.pipeline() + parts.cycles(delay);
        let supplied = supplied.delayed(pipeline);
        let mut left = supplied;
        for (port, packet) in
            ports_in(to).zip(std::iter::repeat_n(packet, to.count_ones() as usize))
        {
            left = parts.send(port, packet, supplied, agenda);
            self.note_credits(parts, port);
        }
        for port in ports_in(from) {
            self.inputs[port].free_at = left.tail - pipeline;
            parts.free(port, BUFFER, beats, left.head, agenda);
        }
    }
}
