//! When a switch does what it does.

use super::agenda::{Agenda, Happening};
use super::delays;
use super::link::{CHANNELS, Flight, Link};
use crate::switch::members;
use crate::{Departure, Packet, Switch};
use matchwire_fabric::{Shape, Time, earlier};
use matchwire_spec::{End, PacketKind, RECORD_BYTES, SWITCH_PORTS, VirtualChannel};
use std::collections::VecDeque;

#[derive(Default)]
struct Input {
    /// One for each packet in the switch's queue.
    flights: VecDeque<Flight>,
    free_at: Time,
}

pub struct TimedSwitch {
    number: usize,
    shape: Shape,
    switch: Switch,
    inputs: [[Input; CHANNELS]; SWITCH_PORTS],
    alus_free_at: Time,
    /// By port, the contributions that are coming in, and when each is whole.
    filling: [VecDeque<(Time, Packet)>; SWITCH_PORTS],
    /// By way out and channel, the way in of the last packet.
    last_served: [[usize; CHANNELS]; SWITCH_PORTS],
    /// By channel, the next `Freed` on the agenda.
    alarms: [Option<Time>; CHANNELS],
    /// By channel, the ports that have credit.
    open: [u16; CHANNELS],
    /// `None` for a port with no cable.
    pub outputs: [Option<Link>; SWITCH_PORTS],
}

impl TimedSwitch {
    pub fn new(number: usize, shape: Shape) -> Self {
        let mut switch = Switch::new(shape.preset, SWITCH_PORTS);
        for (register, value) in shape.topology.routing_stores(number) {
            switch.store(register, value);
        }
        let link = |port| Link::new(&shape, End::Port { switch: number, port });
        let outputs = std::array::from_fn(link);
        let cabled = outputs.iter().rfold(0, |mask, link| mask << 1 | u16::from(link.is_some()));
        Self {
            number,
            shape,
            switch,
            inputs: Default::default(),
            alus_free_at: Time::ZERO,
            filling: Default::default(),
            last_served: Default::default(),
            alarms: Default::default(),
            open: [cabled; CHANNELS],
            outputs,
        }
    }

    pub fn handle(&mut self, now: Time, port: usize, happening: Happening, agenda: &mut Agenda) {
        let channel = match happening {
            Happening::Arrival(packet, flight) if packet.kind() == PacketKind::Contribution => {
                let whole = self.filling[port].back().map_or(now, |&(at, _)| at).max(flight.tail);
                self.filling[port].push_back((whole, packet));
                return agenda.add(
                    whole,
                    End::Port { switch: self.number, port },
                    Happening::Filled,
                );
            }
            Happening::Filled => {
                self.keep_contribution(now, port, agenda);
                VirtualChannel::Collective
            }
            Happening::Arrival(packet, flight) => {
                let channel = packet.channel();
                self.inputs[port][channel as usize].flights.push_back(flight);
                self.switch.accept(port, packet);
                channel
            }
            Happening::Credits(channel, beats) => {
                let channel = VirtualChannel::ALL[usize::from(channel)];
                let was_awaited = self.link(port).refund(channel, beats, now);
                self.note_credits(port, channel);
                // A tree's result waits for credit unseen.
                if !was_awaited && channel != VirtualChannel::Collective {
                    return;
                }
                channel
            }
            Happening::Freed(channel) => {
                self.alarms[usize::from(channel)].take_if(|at| *at <= now);
                VirtualChannel::ALL[usize::from(channel)]
            }
            Happening::FromHost(_) | Happening::Wake => return,
        };
        // A store may have completed a tree whose contributions were waiting.
        let also = (channel == VirtualChannel::Match).then_some(VirtualChannel::Collective);
        for channel in [channel].into_iter().chain(also) {
            while let Some(departure) = self.next_departure(now, channel, agenda) {
                self.forward(now, channel, departure, agenda);
            }
        }
        for port in members(self.switch.wanted(channel) & !self.open[channel as usize]) {
            self.outputs[port].iter_mut().for_each(|link| link.starve(channel, now));
        }
    }

    /// A packet is given its way out only once it can use it, or it would keep others from there.
    /// The ways in take turns at it.
    fn next_departure(
        &mut self,
        now: Time,
        channel: VirtualChannel,
        agenda: &mut Agenda,
    ) -> Option<Departure> {
        let (pipeline, mut soonest) = (self.pipeline(0), None::<Time>);
        let cycle = Time::cycle(self.shape.preset);
        let turn = |from: usize, to: u16| {
            let outputs = members(to).filter_map(|port| self.outputs[port].as_ref());
            let outputs = outputs.map(|link| link.free_at(channel).max(pipeline) - pipeline);
            let input_free_at = self.inputs[from][channel as usize].free_at;
            let free_at = outputs.fold(input_free_at, Time::max);
            let is_free = channel == VirtualChannel::Collective || free_at <= now + pipeline;
            soonest = earlier(soonest, (!is_free).then_some(free_at));
            let last =
                members(to).next().map_or(0, |port| self.last_served[port][channel as usize]);
            // A way in asks a cycle after its last packet has gone, and so misses a turn given then.
            let missed = if input_free_at + cycle > now { SWITCH_PORTS } else { 0 };
            is_free.then_some(missed + (from + SWITCH_PORTS - 1 - last) % SWITCH_PORTS)
        };
        let departure = self.switch.depart_in_turn(channel, self.open[channel as usize], turn);
        let alarm = &mut self.alarms[channel as usize];
        if let Some(at) =
            soonest.filter(|&at| departure.is_none() && alarm.is_none_or(|set| at < set))
        {
            *alarm = Some(at);
            agenda.add(
                at,
                End::Port { switch: self.number, port: 0 },
                Happening::Freed(channel as u8),
            );
        }
        departure
    }

    fn pipeline(&self, more_cycles: u64) -> Time {
        let header_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        Time::cycle(self.shape.preset) * (header_beats + delays::SWITCH + more_cycles)
    }

    /// A contribution always finds room, and counts once it is whole.
    fn keep_contribution(&mut self, now: Time, port: usize, agenda: &mut Agenda) {
        let Some((_, packet)) = self.filling[port].pop_front() else { return };
        let beats = packet.beats(self.shape.preset.beat_bytes());
        let link = self.link(port);
        agenda.add(
            link.credits_arrive(now),
            link.far,
            Happening::credits(VirtualChannel::Collective, beats),
        );
        self.switch.accept(port, packet);
    }

    fn link(&mut self, port: usize) -> &mut Link {
        self.outputs[port].as_mut().expect("only a port with a cable is used")
    }

    /// Follows a change of a link's credits.
    fn note_credits(&mut self, port: usize, channel: VirtualChannel) {
        let is_open = u16::from(self.link(port).has_credit(channel));
        let open = &mut self.open[channel as usize];
        *open = *open & !(1 << port) | is_open << port;
    }

    fn forward(
        &mut self,
        now: Time,
        channel: VirtualChannel,
        departure: Departure,
        agenda: &mut Agenda,
    ) {
        let Departure { from, to, packet } = departure;
        let preset = self.shape.preset;
        let aggregate = match channel {
            VirtualChannel::Collective if from == 0 => delays::AGGREGATE,
            VirtualChannel::Collective => delays::RELAY,
            _ => 0,
        };
        let pipeline = self.pipeline(aggregate);

        let mut supplied = Flight { head: now, tail: now, sparse: false };
        if from == 0 {
            let streaming = Time::cycle(preset) * packet.beats(preset.beat_bytes()) as u64;
            let head = now.max(self.alus_free_at);
            supplied = Flight { head, tail: head + streaming, ..supplied };
            self.alus_free_at = supplied.tail + Time::cycle(preset) * delays::GATHER_INTERVAL;
        }
        for port in members(from) {
            let input = &mut self.inputs[port][channel as usize];
            supplied.head = supplied.head.max(input.free_at);
            let flight = input.flights.pop_front().unwrap_or_default();
            (supplied.tail, supplied.sparse) = (supplied.tail.max(flight.tail), flight.sparse);
        }
        let supplied = supplied.delayed(pipeline);
        let (mut left, beats) = (supplied, packet.beats(preset.beat_bytes()));
        for (port, packet) in members(to).zip(std::iter::repeat_n(packet, to.count_ones() as usize))
        {
            let link = self.link(port);
            left = link.send(&packet, supplied);
            let flight = link.arrival(&packet, left);
            agenda.add(flight.head, link.far, Happening::Arrival(packet, flight));
            self.note_credits(port, channel);
            self.last_served[port][channel as usize] = members(from).next().unwrap_or(0);
        }
        for port in members(from) {
            self.inputs[port][channel as usize].free_at = left.tail - pipeline;
            let credits = Happening::credits(channel, beats);
            let link = self.link(port);
            agenda.add(link.credits_arrive(left.head), link.far, credits);
        }
    }
}
