//! When the packets of one routed channel cross a switch, and by which port.
//!
//! A packet first wins its output's place in its lane, with or without credit, and joins the lane's
//! queue there if it fits. The lanes then take turns at the link, a whole packet each.

use super::agenda::{Agenda, Happening};
use super::delays;
use super::link::{Flight, Link};
use super::switch::Parts;
use crate::Packet;
use matchwire_fabric::{Time, earlier};
use matchwire_spec::{
    CROWDED_BEATS, CROWDED_PACKETS, LANES, OUTPUT_QUEUE_BEATS, Ports, Preset, ROOMY_CREDITS, Route,
    VirtualChannel, buffer_of, port_set, ports_in,
};
use std::collections::VecDeque;

struct Waiting {
    packet: Packet,
    flight: Flight,
    route: Route,
}

#[derive(Default)]
struct Input {
    queue: VecDeque<Waiting>,
    /// When its last packet will have left.
    free_at: Time,
    /// Of its last packet with choices: the port that it took, and that of its route.
    last_choice: Option<usize>,
    last_port: Option<usize>,
}

#[derive(Default)]
struct Output {
    /// The input that it is lent to, or last was, and from when until when.
    owner: Option<usize>,
    lent_at: Time,
    free_at: Time,
    /// How often it has been lent without a free cycle.
    run: usize,
    /// The inputs that ask for it just now.
    askers: Ports,
    /// Packets that have crossed and not started to leave, and their beats.
    queue: VecDeque<Waiting>,
    beats: usize,
    /// When the last one that did start will have left the queue.
    drained_at: Time,
}

/// One lane's crossbar. It has no inputs or outputs until a packet comes.
#[derive(Default)]
struct Lane {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    /// The inputs whose oldest packet has no output.
    asking: Ports,
    /// The outputs whose packet has not crossed, and those with a queue.
    promised: Ports,
    queued: Ports,
}

pub struct Crossbars {
    channel: VirtualChannel,
    /// Zero if its outputs have no queues.
    queue_beats: usize,
    lanes: [Lane; LANES],
    /// By output, the lane of its last packet.
    last_lanes: Vec<usize>,
    /// The next `Freed` on the agenda.
    alarm: Option<Time>,
    has_stored: bool,
}

/// The first of a set after `last`, round and round.
fn next_after(set: Ports, last: Option<usize>) -> Option<usize> {
    let above = last.map_or(0, |last| set & !1 << last);
    ports_in(if above != 0 { above } else { set }).next()
}

impl Crossbars {
    pub fn new(channel: VirtualChannel, ports: usize, preset: Preset) -> Self {
        let has_queues = channel == VirtualChannel::Data && preset.has_adaptive_routing();
        Self {
            channel,
            queue_beats: if has_queues { OUTPUT_QUEUE_BEATS } else { 0 },
            lanes: Default::default(),
            last_lanes: vec![0; ports],
            alarm: None,
            has_stored: false,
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
        let route = parts.switch.route(&packet);
        let has_way = route.port == parts.preset.radix()
            || parts.outputs.get(route.port).is_some_and(Option::is_some);
        let lane = usize::from(flight.lane + parts.switch.port(port).step);
        let Some(lane) = self.lanes.get_mut(lane).filter(|_| has_way) else {
            let (buffer, beats) = (
                buffer_of(self.channel, flight.lane.into()),
                packet.beats(parts.preset.beat_bytes()),
            );
            return parts.free(port, buffer, beats, flight.head, agenda);
        };
        lane.inputs.resize_with(parts.outputs.len(), Input::default);
        lane.outputs.resize_with(parts.outputs.len(), Output::default);
        let queue = &mut lane.inputs[port].queue;
        lane.asking |= Ports::from(queue.is_empty()) << port;
        queue.push_back(Waiting { packet, flight, route });
    }

    /// Moves all that can move now. Says whether any of it was a store to the switch.
    pub fn run(&mut self, parts: &mut Parts, now: Time, agenda: &mut Agenda) -> bool {
        self.alarm.take_if(|at| *at <= now);
        let mut soonest = None;
        for lane in 0..LANES {
            while self.lend(parts, lane, now, &mut soonest) {}
        }
        for port in ports_in(self.awaited()) {
            self.start(parts, port, now, agenda, &mut soonest);
            (0..LANES).for_each(|lane| self.enqueue(parts, lane, port, now, agenda, &mut soonest));
        }
        if let Some(at) = soonest.filter(|&at| self.alarm.is_none_or(|set| at < set)) {
            self.alarm = Some(at);
            agenda.add(at, parts.end(0), Happening::Freed(self.channel as u8));
        }
        std::mem::take(&mut self.has_stored)
    }

    /// The outputs for which some packet waits.
    fn awaited(&self) -> Ports {
        self.lanes.iter().fold(0, |all, lane| all | lane.promised | lane.queued)
    }

    /// Lends each free output of a lane to the next of the inputs that ask for it. Says whether one
    /// that lost may choose another.
    fn lend(
        &mut self,
        parts: &Parts,
        number: usize,
        now: Time,
        soonest: &mut Option<Time>,
    ) -> bool {
        let (mut asked, mut choosers): (Ports, Ports) = (0, 0);
        for from in ports_in(self.lanes[number].asking) {
            let lane = &self.lanes[number];
            let Input { queue, free_at, last_choice, last_port } = &lane.inputs[from];
            if *free_at > now {
                *soonest = earlier(*soonest, Some(*free_at));
                continue;
            }
            let Route { port, choices, detours } = queue[0].route;
            let mut best = self.best(parts, number, now, choices, detours);
            if best != 0 && *last_port != Some(port) && best >> port & 1 == 1 {
                best = 1 << port;
            }
            let (to, awaited) = match next_after(best, *last_choice) {
                Some(choice) => (choice, choices | detours),
                None if port == parts.preset.radix() => (from, 1 << from),
                None => (port, 1 << port),
            };
            if lane.is_lent(to, now) {
                let ends = ports_in(awaited).map(|port| lane.outputs[port].free_at);
                *soonest = earlier(*soonest, ends.filter(|&at| at > now).min());
                continue;
            }
            self.lanes[number].outputs[to].askers |= 1 << from;
            asked |= 1 << to;
            choosers |= Ports::from(choices != 0) << from;
        }
        let lane = &mut self.lanes[number];
        for to in ports_in(asked) {
            let output = &mut lane.outputs[to];
            let Some(from) = next_after(std::mem::take(&mut output.askers), output.owner) else {
                continue;
            };
            // A packet that has choices asks a cycle after the one before it has gone.
            let has_choices = choosers >> from & 1 == 1;
            let follows = output.free_at == now && !(has_choices && output.owner == Some(from));
            output.run = if follows { output.run + 1 } else { 1 };
            (output.owner, output.lent_at) = (Some(from), now);
            lane.asking &= !(1 << from);
            if has_choices {
                let input = &mut lane.inputs[from];
                (input.last_choice, input.last_port) = (Some(to), Some(input.queue[0].route.port));
            }
        }
        lane.promised |= asked;
        choosers & lane.asking != 0
    }

    /// As the registers `Choices` and `Detours` say.
    fn best(
        &self,
        parts: &Parts,
        number: usize,
        now: Time,
        choices: Ports,
        detours: Ports,
    ) -> Ports {
        if choices == 0 {
            return 0;
        }
        let lane = &self.lanes[number];
        let those =
            |ports, test: &dyn Fn(usize, &Link) -> bool| {
                port_set(ports_in(ports).filter(|&port| {
                    parts.outputs[port].as_ref().is_some_and(|link| test(port, link))
                }))
            };
        // The credits of a packet are spent at its start, and come back at the start of its next hop.
        let is_roomy = |_, link: &Link| {
            link.credits(buffer_of(self.channel, number)) >= ROOMY_CREDITS as isize
        };
        let is_calm = |port, link: &Link| {
            let Output { beats, drained_at, free_at, run, .. } = lane.outputs[port];
            let backlog = drained_at.max(now) + link.time_for(beats);
            is_roomy(port, link)
                && lane.promised >> port & 1 == 0
                && (run < CROWDED_PACKETS || free_at <= now)
                && backlog < free_at.max(now) + link.time_for(CROWDED_BEATS)
        };
        let narrow = |ports, test: &dyn Fn(usize, &Link) -> bool| match those(ports, test) {
            0 => ports,
            better => better,
        };
        let detours = if number == 0 { those(detours, &is_calm) } else { 0 };
        let best = if detours != 0 && those(choices, &is_calm) == 0 { detours } else { choices };
        let best = narrow(narrow(best, &is_roomy), &|port, _| !lane.is_lent(port, now));
        let (awaited, leaves) = (self.awaited(), now + self.delay(parts, choices));
        narrow(best, &|port, link| awaited >> port & 1 == 0 && link.idle_at() <= leaves)
    }

    /// From the front of an input to the wire, for a packet with these choices.
    fn delay(&self, parts: &Parts, choices: Ports) -> Time {
        let queue = if self.queue_beats > 0 { delays::OUTPUT_QUEUE } else { 0 };
        parts.pipeline() + parts.cycles(queue + if choices != 0 { delays::SELECT } else { 0 })
    }

    /// Moves the packet that a lane's output is lent to into its queue, if it fits.
    fn enqueue(
        &mut self,
        parts: &mut Parts,
        number: usize,
        to: usize,
        now: Time,
        agenda: &mut Agenda,
        soonest: &mut Option<Time>,
    ) {
        let lane = &self.lanes[number];
        let Some(Waiting { packet, .. }) = lane.promised_to(to) else { return };
        let Output { beats, drained_at, .. } = lane.outputs[to];
        let beats = beats + packet.beats(parts.preset.beat_bytes());
        let Some(spare) = self.queue_beats.checked_sub(beats) else { return };
        let spare = parts.link(to).time_for(spare) + parts.cycles(delays::RUN_AHEAD);
        let waiting = self.take(parts, number, to, now, agenda);
        let lane = &mut self.lanes[number];
        let has_room_at = drained_at.max(spare) - spare;
        *soonest = earlier(*soonest, lane.release(parts, to, &waiting, has_room_at.max(now)));
        lane.outputs[to].beats = beats;
        lane.outputs[to].queue.push_back(waiting);
        lane.queued |= 1 << to;
    }

    /// Takes the packet that a lane's output is lent to from its input.
    fn take(
        &mut self,
        parts: &mut Parts,
        number: usize,
        to: usize,
        now: Time,
        agenda: &mut Agenda,
    ) -> Waiting {
        let lane = &mut self.lanes[number];
        let from = lane.outputs[to].owner.expect("it is lent");
        let waiting = lane.inputs[from].queue.pop_front().expect("to an input with a packet");
        let buffer = buffer_of(self.channel, waiting.flight.lane.into());
        let beats = waiting.packet.beats(parts.preset.beat_bytes());
        parts.free(from, buffer, beats, now + parts.pipeline(), agenda);
        waiting
    }

    /// Starts the next lane's packet at an output, if the link is free.
    fn start(
        &mut self,
        parts: &mut Parts,
        to: usize,
        now: Time,
        agenda: &mut Agenda,
        soonest: &mut Option<Time>,
    ) {
        let (channel, has_lanes) = (self.channel, parts.switch.port(to).has_lanes);
        let far_lane = |lane| if has_lanes { lane } else { 0 };
        let ready = |lanes: &[Lane; LANES]| {
            port_set((0..LANES).filter(|&n| (lanes[n].promised | lanes[n].queued) >> to & 1 == 1))
        };
        let least_delay = self.delay(parts, 0);
        let next_start = |link: &Link| link.free_at(channel).max(least_delay) - least_delay;
        let link = parts.link(to);
        if next_start(link) > now + least_delay {
            return *soonest = earlier(*soonest, Some(next_start(link)));
        }
        let buffers = ports_in(ready(&self.lanes)).map(|n| (n, buffer_of(channel, far_lane(n))));
        let solvent = port_set(buffers.clone().filter(|it| link.has_credit(it.1)).map(|it| it.0));
        let Some(number) = next_after(solvent, Some(self.last_lanes[to])) else {
            return buffers.for_each(|(_, buffer)| link.starve(buffer, now));
        };
        self.last_lanes[to] = number;

        let queued = self.lanes[number].outputs[to].queue.pop_front();
        let has_crossed = queued.is_some();
        let mut waiting = queued.unwrap_or_else(|| self.take(parts, number, to, now, agenda));
        if waiting.route.port == parts.preset.radix() {
            (waiting.packet, self.has_stored) = (parts.switch.answer(&waiting.packet), true);
        }
        // A packet that has waited has made its choice meanwhile.
        let is_prompt = !has_crossed && self.lanes[number].outputs[to].lent_at == now;
        let delay = if is_prompt { self.delay(parts, waiting.route.choices) } else { least_delay };
        let (tail, far_lane) = (waiting.flight.tail.max(now), far_lane(number) as u8);
        let supplied = Flight { head: now, tail, lane: far_lane, ..waiting.flight }.delayed(delay);
        let left = parts.link(to).send(&waiting.packet, supplied);

        let lane = &mut self.lanes[number];
        let output = &mut lane.outputs[to];
        output.drained_at = left.tail - delay;
        if has_crossed {
            output.beats -= waiting.packet.beats(parts.preset.beat_bytes());
            lane.queued &= !(Ports::from(output.queue.is_empty()) << to);
        } else {
            let ahead = parts.link(to).time_for(self.queue_beats) + parts.cycles(delays::RUN_AHEAD);
            let has_room_at = output.drained_at.max(ahead) - ahead;
            *soonest = earlier(*soonest, lane.release(parts, to, &waiting, has_room_at.max(now)));
        }
        parts.forward(to, waiting.packet, left, agenda);
        if ready(&self.lanes) != 0 {
            *soonest = earlier(*soonest, Some(next_start(parts.link(to))));
        }
    }
}

impl Lane {
    fn promised_to(&self, output: usize) -> Option<&Waiting> {
        let from = (self.promised >> output & 1 == 1).then(|| self.outputs[output].owner)??;
        self.inputs[from].queue.front()
    }

    /// Frees an output and its input once the packet has crossed, which is no sooner than its last
    /// beat has room. Says when that is, if any packet waits for it.
    fn release(&mut self, parts: &Parts, to: usize, waiting: &Waiting, room: Time) -> Option<Time> {
        let output = &mut self.outputs[to];
        // Each packet waits a cycle for its connection.
        let cycles = waiting.packet.beats(parts.preset.beat_bytes()) as u64 + 1;
        output.free_at = (output.lent_at + parts.cycles(cycles)).max(waiting.flight.tail).max(room);
        let from = output.owner?;
        self.inputs[from].free_at = output.free_at;
        self.promised &= !(1 << to);
        self.asking |= Ports::from(!self.inputs[from].queue.is_empty()) << from;
        (self.asking != 0).then_some(output.free_at)
    }

    fn is_lent(&self, output: usize, now: Time) -> bool {
        self.promised >> output & 1 == 1 || self.outputs[output].free_at > now
    }
}
