//! When a card does what it does.

use super::agenda::{Agenda, Happening};
use super::delays;
use super::link::{CHANNELS, Flight, Link};
use crate::endpoints::UPDATE_TAG;
use crate::{Card, Packet};
use matchwire_baselines::{Baseline, Lists};
use matchwire_fabric::{Output, PcieLane, Shape, Time, ToCard, ToHost};
use matchwire_spec::{
    Access, Channel, ENDPOINTS, End, MatchTrace, PacketKind, READ_BURST_BYTES, RECORD_BYTES, Verb,
};
use std::collections::VecDeque;

/// What a card's step may touch outside the card.
pub struct Surroundings<'a> {
    pub now: Time,
    pub agenda: &'a mut Agenda,
    pub outputs: &'a mut Vec<Output>,
}

pub struct TimedCard {
    node: usize,
    shape: Shape,
    card: Card,
    /// Prices each search in place of the matcher.
    baseline: Option<(Baseline, Lists)>,
    pub link: Link,
    upstream: PcieLane,
    arrived: [VecDeque<(Packet, Flight)>; CHANNELS],
    /// By channel, since when the card has had a packet to send.
    ready_since: [Option<Time>; CHANNELS],
    /// DMA writes in order, each with the time at which it leaves.
    writes: VecDeque<(Time, ToHost)>,
    write_is_on_agenda: bool,
    /// Completions of steps, each with the time at which its counter shows it.
    counts: VecDeque<(Time, usize)>,
    stores_free_at: Time,
    commands_free_at: Time,
    accesses_free_at: Time,
    reads_free_at: Time,
    receiver_free_at: Time,
    matcher_free_at: Time,
    answered_at: Time,
    writer_free_at: Time,
    /// When the user endpoints' writes will have left.
    fenced_at: Time,
    /// By user endpoint, when its notices will have waited long enough for an interrupt.
    interrupts_at: [Option<Time>; ENDPOINTS],
    /// Wakes that are on the agenda.
    alarms: Vec<Time>,
}

impl TimedCard {
    pub fn new(node: usize, shape: Shape) -> Self {
        Self {
            node,
            shape,
            card: Card::new(shape.preset),
            baseline: None,
            link: Link::new(&shape, End::Card(node)).expect("every card has a link"),
            upstream: PcieLane::new(shape.pcie),
            arrived: Default::default(),
            ready_since: Default::default(),
            writes: VecDeque::new(),
            write_is_on_agenda: false,
            counts: VecDeque::new(),
            stores_free_at: Time::ZERO,
            commands_free_at: Time::ZERO,
            accesses_free_at: Time::ZERO,
            reads_free_at: Time::ZERO,
            receiver_free_at: Time::ZERO,
            matcher_free_at: Time::ZERO,
            answered_at: Time::ZERO,
            writer_free_at: Time::ZERO,
            fenced_at: Time::ZERO,
            interrupts_at: [None; ENDPOINTS],
            alarms: Vec::new(),
        }
    }

    pub fn match_as(&mut self, baseline: Baseline) {
        self.card.never_spill();
        self.baseline = Some((baseline, Lists::default()));
    }

    /// Takes at once a part of a payload that is not its read's last, since only that starts anything.
    pub fn take_early(&mut self, transaction: ToCard) -> Option<ToCard> {
        match transaction {
            ToCard::Completion { tag, last: false, failed: false, .. } if tag != UPDATE_TAG => {
                self.card.accept(transaction);
                None
            }
            _ => Some(transaction),
        }
    }

    /// When a transaction that reaches the card at `at` takes effect.
    pub fn admit(&mut self, at: Time, transaction: &ToCard) -> Time {
        let beat = self.shape.preset.beat_bytes();
        let beats = match transaction {
            ToCard::Completion { tag: UPDATE_TAG, .. } => {
                return at + self.cycles(delays::COMPLETION + delays::UPDATE);
            }
            ToCard::Completion { .. } => return at + self.cycles(delays::COMPLETION),
            ToCard::Load { .. } => 1,
            ToCard::Store { strobes, .. } => {
                let (first, last) =
                    (strobes.trailing_zeros(), strobes.checked_ilog2().unwrap_or(0));
                (last as usize / beat + 1).saturating_sub(first as usize / beat)
            }
        };
        let busy = self.cycles(beats as u64 + delays::STORE_INTERVAL);
        self.stores_free_at = self.stores_free_at.max(at) + busy;
        self.stores_free_at + self.cycles(delays::STORE)
    }

    pub fn handle(&mut self, happening: Happening, world: &mut Surroundings) {
        match happening {
            Happening::FromHost(transaction) => {
                if let Some(answer) = self.card.accept(transaction) {
                    self.send_up(world.now + self.cycles(delays::LOAD), answer, world);
                }
                // A hand-over may have ended the search that asked.
                let done = self.search(world);
                self.collect_writes(|_| done);
            }
            Happening::Arrival(packet, flight) => {
                let flight = flight.delayed(self.cycles(delays::RECEIVE));
                self.arrived[packet.channel() as usize].push_back((packet, flight));
            }
            Happening::Credits(channel, beats) => self.link.refund(channel, beats, world.now),
            Happening::Write => {
                self.write_is_on_agenda = false;
                return self.send_writes(world);
            }
            Happening::Wake => self.alarms.retain(|&at| at > world.now),
        }
        while let Some((_, counter)) = self.counts.pop_front_if(|(at, _)| *at <= world.now) {
            self.card.count(counter);
        }
        while self.run_command(world)
            | self.run_access(world)
            | self.receive(world)
            | self.transmit(world)
        {}
        self.interrupt(world);
        while !self.wait_until(self.reads_free_at, world)
            && let Some(read) = self.card.next_read()
        {
            self.reads_free_at = world.now + self.cycles(delays::READ_INTERVAL);
            self.send_up(world.now + self.cycles(delays::READ), read, world);
        }
        self.collect_writes(|_| world.now);
        self.send_writes(world);
        if let Some(&(at, _)) = self.counts.front() {
            self.wait_until(at, world);
        }
    }

    fn send_writes(&mut self, world: &mut Surroundings) {
        while let Some((_, write)) = self.writes.pop_front_if(|(at, _)| *at <= world.now) {
            self.send_up(world.now, write, world);
        }
        if let Some(&(at, _)) = self.writes.front()
            && !std::mem::replace(&mut self.write_is_on_agenda, true)
        {
            world.agenda.add(at, End::Card(self.node), Happening::Write);
        }
    }

    fn run_command(&mut self, world: &mut Surroundings) -> bool {
        if self.wait_until(self.commands_free_at, world) || !self.card.run_command() {
            return false;
        }
        let done = self.search(world);
        let record_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        // Our matcher takes the next command while it works on this one; a baseline's does not.
        let taken = if self.baseline.is_some() { done } else { world.now };
        self.commands_free_at = taken + self.cycles(record_beats + delays::COMMAND_INTERVAL);
        self.collect_writes(|_| done);
        true
    }

    fn run_access(&mut self, world: &mut Surroundings) -> bool {
        if self.wait_until(self.accesses_free_at, world) || !self.card.run_access() {
            return false;
        }
        let record_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        self.accesses_free_at = world.now + self.cycles(record_beats + delays::ACCESS_INTERVAL);
        self.collect_writes(|_| world.now);
        true
    }

    /// Raises the interrupts whose notices have waited long enough.
    fn interrupt(&mut self, world: &mut Surroundings) {
        for own in 0..ENDPOINTS {
            let Some(patience) = self.card.endpoints.patience().nth(own) else { return };
            let Some(cycles) = patience else {
                self.interrupts_at[own] = None;
                continue;
            };
            let at = world.now + self.cycles(cycles.into());
            let at = *self.interrupts_at[own].get_or_insert(at);
            if !self.wait_until(at, world) {
                self.interrupts_at[own] = None;
                self.card.endpoints.interrupt(own as u8);
            }
        }
    }

    /// Takes the packet that came first, of those that the card has room for.
    fn receive(&mut self, world: &mut Surroundings) -> bool {
        let beat = self.shape.preset.beat_bytes();
        let header_beats = RECORD_BYTES.div_ceil(beat);
        let takeable = self.arrived.iter().enumerate().filter_map(|(channel, queue)| {
            let (packet, flight) = queue.front()?;
            let mut header_at = flight.after(header_beats, packet.beats(beat));
            if reads_memory(packet) {
                header_at = header_at.max(self.fenced_at);
            }
            self.card.make_room(packet).then_some((header_at, channel))
        });
        let Some((header_at, channel)) = takeable.min() else { return false };
        if self.wait_until(header_at.max(self.receiver_free_at), world) {
            return false;
        }
        let Some((packet, flight)) = self.arrived[channel].pop_front() else { return false };
        self.card.receive(&packet);

        let (mut start, beats) = (self.search(world), packet.beats(beat));
        let (cycle, kind) = (self.cycles(1), packet.kind());
        if matches!(kind, PacketKind::Request | PacketKind::Reply) {
            start += self.cycles(delays::JUDGE);
        }
        self.collect_writes(|written| {
            let payload_beats = written.min(packet.payload.len()).div_ceil(beat);
            let arrived = flight.after(header_beats + payload_beats, beats);
            arrived.max(start + cycle * payload_beats as u64)
        });
        self.receiver_free_at = start + self.cycles(beats as u64 + delays::PACKET_INTERVAL);
        let credits = Happening::Credits(packet.channel(), beats);
        world.agenda.add(self.link.credits_arrive(start), self.link.far, credits);
        true
    }

    fn transmit(&mut self, world: &mut Surroundings) -> bool {
        // A header is whole before its first beat leaves.
        let header_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        let pipeline = self.cycles(header_beats + delays::TRANSMIT);
        let mut sent = false;
        for &channel in Channel::ALL {
            if !self.card.has_packet(channel) {
                continue;
            }
            let ready = *self.ready_since[channel as usize].get_or_insert(world.now);
            if !self.link.has_credit(channel) {
                self.link.starve(channel, world.now);
                continue;
            }
            let mut free_at = self.link.free_at(channel).max(pipeline) - pipeline;
            if channel == Channel::Fetch {
                free_at = free_at.max(self.answered_at);
            }
            let from_memory = self.card.sends_from_memory(channel);
            if !self.wait_until(free_at, world)
                && let Some(packet) = self.card.next_packet(channel)
            {
                self.ready_since[channel as usize] = None;
                let start = if from_memory { self.cut_through(ready, &packet) } else { ready };
                // No packet can reach the switch in the past.
                let head = (start + pipeline).max(world.now.max(self.shape.wire) - self.shape.wire);
                let supplied = Flight { head, tail: world.now + pipeline, sparse: !from_memory };
                let sent_at = self.link.send(&packet, supplied);
                let flight = self.link.arrival(&packet, sent_at);
                let arrival = Happening::Arrival(packet, flight);
                world.agenda.add(flight.head, self.link.far, arrival);
                sent = true;
            }
        }
        sent
    }

    /// When a packet read by DMA could start, given that the last of its payload came at `whole`.
    /// The card sends as soon as it has taken in the first read, a beat per cycle.
    fn cut_through(&self, whole: Time, packet: &Packet) -> Time {
        let first_read = packet.payload.len().min(READ_BURST_BYTES);
        let intake = self.cycles(first_read.div_ceil(self.shape.preset.beat_bytes()) as u64);
        let on_pcie = |bytes| PcieLane::new(Time::ZERO).send(Time::ZERO, bytes);
        whole + intake.max(on_pcie(first_read)) - on_pcie(packet.payload.len())
    }

    /// Charges the search that the card has just made, if any. Says when the card can go on.
    fn search(&mut self, world: &mut Surroundings) -> Time {
        let Some(trace) = self.card.next_trace() else { return world.now };
        let priced = self
            .baseline
            .as_mut()
            .and_then(|(baseline, lists)| Some(baseline.price(lists.record(&trace)?)));
        let start = self.matcher_free_at.max(world.now);
        self.matcher_free_at = start + priced.unwrap_or(self.cycles(delays::MATCH_INTERVAL));
        let at = start + priced.unwrap_or(self.cycles(delays::MATCH));
        self.answered_at = at;
        let trace = MatchTrace { cycles: delays::MATCH as u16, ..trace };
        world.outputs.push(Output::Match { node: self.node, at, trace });
        at
    }

    /// Queues the card's DMA writes. `ready` says when the first so many bytes of them are at hand.
    fn collect_writes(&mut self, ready: impl Fn(usize) -> Time) {
        let (mut written, is_fenced) = (0, !self.card.endpoints.writes.is_empty());
        while let Some(write) = self.card.next_write() {
            let bytes = if let ToHost::Write { data, .. } = &write { data.len() } else { 0 };
            written += bytes;
            let beats = bytes.div_ceil(self.shape.preset.beat_bytes()) as u64;
            self.writer_free_at = ready(written).max(self.writer_free_at + self.cycles(beats));
            self.writes.push_back((self.writer_free_at + self.cycles(delays::WRITE), write));
        }
        if is_fenced {
            self.fenced_at = self.writer_free_at + self.cycles(delays::WRITE + 1);
        }
        while let Some(counter) = self.card.next_count() {
            let written = ready(written).max(self.writer_free_at) + self.cycles(delays::WRITE);
            self.counts.push_back((written + self.cycles(delays::TRIGGER), counter));
        }
    }

    fn send_up(&mut self, leaves: Time, transaction: ToHost, world: &mut Surroundings) {
        let at = self.upstream.send(leaves, transaction.wire_bytes());
        world.outputs.push(Output::Pcie { node: self.node, at, transaction });
    }

    /// Says whether `at` is still to come, and if so makes sure that the card is woken then.
    fn wait_until(&mut self, at: Time, world: &mut Surroundings) -> bool {
        if at > world.now && !self.alarms.contains(&at) {
            self.alarms.push(at);
            world.agenda.add(at, End::Card(self.node), Happening::Wake);
        }
        at > world.now
    }

    fn cycles(&self, count: u64) -> Time {
        Time::cycle(self.shape.preset) * count
    }
}

/// Whether it is a request that must not pass earlier writes.
fn reads_memory(packet: &Packet) -> bool {
    packet.kind() == PacketKind::Request
        && Access::decode(packet.header)
            .is_some_and(|access| matches!(access.verb, Verb::Read | Verb::Atomic))
}
