//! When a card does what it does.

mod accumulators;
mod endpoints;
mod handlers;
mod loopback;
mod matching;

use super::agenda::{Agenda, Happening};
use super::delays;
use super::link::{CHANNELS, Flight, Link};
use crate::contexts::ByContext;
use crate::endpoints::UPDATE_TAG;
use crate::{Card, Count, Packet};
use endpoints::reads_memory;
use loopback::LOOPED;
use matchwire_baselines::{Baseline, Lists};
use matchwire_fabric::{Output, PcieLane, Shape, Time, ToCard, ToHost};
use matchwire_spec::{
    ContextId, End, MAX_PAYLOAD_BYTES, PacketKind, READ_BURST_BYTES, RECORD_BYTES, UNMATCHED_BEATS,
    VirtualChannel,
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
    baseline: Option<(Baseline, ByContext<Lists>)>,
    pub link: Link,
    upstream: PcieLane,
    /// By channel from the link, and then from `LOOPED` on by channel from the card itself.
    arrived: [VecDeque<(Packet, Flight)>; 2 * CHANNELS],
    /// By channel, from when the next packet is ready. For a reply that may be still to come.
    ready_since: [Option<Time>; CHANNELS],
    /// Completions of steps, each with the time at which its counter shows it.
    counts: VecDeque<(Time, Count)>,
    /// By channel, when its sender can follow its last full packet with another.
    senders_free_at: [Time; CHANNELS],
    stores_free_at: Time,
    intake_free_at: Time,
    commands_free_at: Time,
    accesses_free_at: Time,
    accumulators_free_at: Time,
    reads_free_at: Time,
    receiver_free_at: Time,
    matcher_free_at: Time,
    /// Of its last eager packet.
    has_sent_from_memory: bool,
    answered_at: Time,
    writer_free_at: Time,
    completed_at: Time,
    /// When the user endpoints' writes will have left.
    fenced_at: Time,
    /// When all its writes will have reached the host.
    written_at: Time,
    loop_free_at: Time,
    /// The user endpoints whose completion entries wait for an interrupt, and until when.
    interrupts_at: Vec<((ContextId, u8), Time)>,
    /// The matcher's latest wait for a driver, and when it ends.
    parks_at: Option<(u32, Time)>,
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
            upstream: PcieLane::new(&shape),
            arrived: Default::default(),
            ready_since: Default::default(),
            counts: VecDeque::new(),
            senders_free_at: [Time::ZERO; CHANNELS],
            stores_free_at: Time::ZERO,
            intake_free_at: Time::ZERO,
            commands_free_at: Time::ZERO,
            accesses_free_at: Time::ZERO,
            accumulators_free_at: Time::ZERO,
            reads_free_at: Time::ZERO,
            receiver_free_at: Time::ZERO,
            matcher_free_at: Time::ZERO,
            has_sent_from_memory: false,
            answered_at: Time::ZERO,
            writer_free_at: Time::ZERO,
            completed_at: Time::ZERO,
            fenced_at: Time::ZERO,
            written_at: Time::ZERO,
            loop_free_at: Time::ZERO,
            interrupts_at: Vec::new(),
            parks_at: None,
            alarms: Vec::new(),
        }
    }

    pub fn match_as(&mut self, baseline: Baseline) {
        self.card.never_spill();
        self.baseline = Some((baseline, ByContext::default()));
    }

    /// When a transaction that reaches the card at `at` takes effect.
    pub fn admit(&mut self, at: Time, transaction: &ToCard) -> Time {
        let beat = self.shape.preset.beat_bytes();
        let beats = match transaction {
            ToCard::Completion { tag: UPDATE_TAG, .. } => {
                return at + self.cycles(delays::COMPLETION + delays::UPDATE);
            }
            ToCard::Completion { data, .. } => {
                let start = self.intake_free_at.max(at);
                self.intake_free_at = start + self.cycles(data.len().div_ceil(beat) as u64);
                return start + self.cycles(delays::COMPLETION);
            }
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
                let is_store = matches!(transaction, ToCard::Store { .. });
                if let Some(answer) = self.card.accept(transaction) {
                    let leaves = world.now + self.cycles(delays::LOAD);
                    let at = self.upstream.send(leaves, answer.wire_bytes());
                    self.send_up(at, answer, world);
                }
                // A hand-over may have ended the search that asked.
                let done = self.search(world);
                // What one evicts leaves an entry at a time, and a pause's wait starts after that.
                let evicts = is_store && self.card.patience().is_some();
                let each = self.cycles(if evicts { delays::MATCH } else { 0 });
                self.collect_writes(world, |bytes| {
                    done + each * (bytes / RECORD_BYTES).saturating_sub(1) as u64
                });
            }
            Happening::Arrival(packet, flight) => {
                let flight = flight.delayed(self.cycles(delays::RECEIVE));
                let header_at = self.header_at(&packet, flight);
                let queue = &mut self.arrived[packet.channel() as usize];
                queue.push_back((packet, flight));
                if queue.len() == 1 {
                    self.wait_until(header_at.max(self.receiver_free_at), world);
                }
                return;
            }
            Happening::Credits(buffer, beats) => {
                if !self.link.refund(buffer.into(), beats, world.now) {
                    return;
                }
            }
            Happening::Wake => self.alarms.retain(|&at| at > world.now),
            Happening::Freed(_) | Happening::Filled => return,
        }
        while let Some((_, count)) = self.counts.pop_front_if(|(at, _)| *at <= world.now) {
            self.card.count(count);
        }
        while self.run_handlers(world)
            | self.run_command(world)
            | self.run_access(world)
            | self.receive(world)
            | self.accumulate(world)
            | self.transmit(world)
            | self.read(world)
            | self.park(world)
        {}
        self.await_handlers(world);
        self.interrupt(world);
        let now = world.now;
        self.collect_writes(world, |_| now);
        if let Some(&(at, _)) = self.counts.front() {
            self.wait_until(at, world);
        }
    }

    fn run_command(&mut self, world: &mut Surroundings) -> bool {
        if !self.card.may_run_command()
            || self.wait_until(self.commands_free_at, world)
            || !self.card.run_command()
        {
            return false;
        }
        let earlier = self.matcher_free_at;
        let done = self.search(world);
        if self.matcher_free_at != earlier {
            self.commands_free_at = self.commands_free_at.max(self.line_free_at());
        }
        let record_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        // Our matcher takes the next command while it works on this one; a baseline's does not.
        let taken = if self.baseline.is_some() { done } else { world.now };
        self.commands_free_at =
            self.commands_free_at.max(taken + self.cycles(record_beats + delays::COMMAND_INTERVAL));
        // More than a completion is the ALU's outcome, which comes as quickly as its second operand.
        let (cycle, beat) = (self.cycles(1), self.shape.preset.beat_bytes());
        self.collect_writes(world, |bytes| {
            done + cycle * (bytes.saturating_sub(RECORD_BYTES) / beat) as u64
        });
        true
    }

    /// An inline payload that has waited behind a DMA read, and `holds_up` the commands, does so until
    /// it has `left`.
    fn resume_commands(&mut self, packet: &Packet, from_memory: bool, holds_up: bool, left: Time) {
        if packet.kind() == PacketKind::Eager
            && std::mem::replace(&mut self.has_sent_from_memory, from_memory)
            && !from_memory
            && holds_up
        {
            self.commands_free_at = self.commands_free_at.max(left + self.cycles(delays::RESUME));
        }
    }

    /// Asks for all that the senders have room for, at the pace at which the reads can leave.
    fn read(&mut self, world: &mut Surroundings) -> bool {
        let mut asked = false;
        while let Some(read) = self.card.next_read() {
            let start = self.reads_free_at.max(world.now);
            self.reads_free_at =
                start + self.cycles(delays::READ_INTERVAL * read.requests() as u64);
            let at = self.upstream.interject(start + self.cycles(delays::READ), read.wire_bytes());
            self.send_up(at, read, world);
            asked = true;
        }
        asked
    }

    /// When the receiver can look at a packet.
    fn header_at(&self, packet: &Packet, flight: Flight) -> Time {
        let beat = self.shape.preset.beat_bytes();
        let whole = flight.after(RECORD_BYTES.div_ceil(beat), packet.beats(beat));
        if reads_memory(packet) { whole.max(self.fenced_at) } else { whole }
    }

    /// Takes the packet that came first, of those that the card has room for.
    fn receive(&mut self, world: &mut Surroundings) -> bool {
        let beat = self.shape.preset.beat_bytes();
        let header_beats = RECORD_BYTES.div_ceil(beat);
        let takeable = (0..self.arrived.len()).filter_map(|queue| {
            let (packet, flight) = self.arrived[queue].front()?;
            let header_at = self.header_at(packet, *flight);
            self.card.make_room(packet).then_some((header_at, queue))
        });
        let Some((header_at, queue)) = takeable.min() else { return false };
        if self.wait_until(header_at.max(self.receiver_free_at), world) {
            return false;
        }
        let Some((packet, flight)) = self.arrived[queue].pop_front() else { return false };
        let (kind, beats, bytes) = (packet.kind(), packet.beats(beat), packet.payload.len());
        let is_searched =
            kind == PacketKind::Rts || kind == PacketKind::Eager && packet.head().position == 0;
        let had_data = self.card.has_packet(VirtualChannel::Data);
        self.card.receive(packet);

        let (mut start, cycle) = (self.search(world), self.cycles(1));
        let mut interval =
            if is_searched { delays::MESSAGE_INTERVAL } else { delays::PACKET_INTERVAL };
        if queue >= LOOPED && bytes > beat {
            interval += delays::SENDER_GAP;
        }
        if matches!(kind, PacketKind::Request | PacketKind::Reply) {
            start += self.cycles(delays::ACCESS_CHECK);
            interval += self.occupy_engine(start, flight, beats, had_data);
            if self.time_job(world.now, flight.tail, delays::DIVERT) {
                interval += delays::DIVERT_INTERVAL;
            }
        } else if kind == PacketKind::Partial {
            self.await_partial(flight, beats);
        } else {
            self.time_job(world.now, flight.tail, delays::TO_HANDLERS);
        }
        self.collect_writes(world, |written| {
            // A result is not over until all of it has passed, even if it is discarded.
            let passed = if kind == PacketKind::Result { bytes } else { written.min(bytes) };
            let payload_beats = passed.div_ceil(beat);
            let arrived = flight.after(beats.min(header_beats + payload_beats), beats);
            arrived.max(start + cycle * payload_beats as u64)
        });
        self.receiver_free_at = start + self.cycles(beats as u64 + interval);
        if is_searched {
            // Its payload waits aside, as far as there is room, while the next header is taken.
            let passed = match beats.saturating_sub(header_beats + UNMATCHED_BEATS) {
                0 => world.now + self.cycles(beats as u64),
                rest => start + self.cycles((header_beats + rest) as u64),
            };
            self.receiver_free_at = (passed + self.cycles(interval)).max(self.line_free_at());
        }
        if queue < LOOPED {
            let credits = Happening::credits(kind.channel() as usize, beats);
            world.agenda.add(self.link.credits_arrive(start), self.link.far, credits);
        }
        true
    }

    fn transmit(&mut self, world: &mut Surroundings) -> bool {
        // A header is whole before its first beat leaves.
        let header_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        let pipeline = self.cycles(header_beats + delays::TRANSMIT);
        let mut sent = false;
        for &channel in VirtualChannel::ALL {
            if !self.card.has_packet(channel) {
                continue;
            }
            let ready = *self.ready_since[channel as usize].get_or_insert(world.now);
            if self.wait_until(ready, world) {
                continue;
            }
            if self.card.loops_back(channel) {
                sent |= self.loop_back(channel, ready, world);
                continue;
            }
            if !self.link.has_credit(channel as usize) {
                self.link.starve(channel as usize, world.now);
                continue;
            }
            let is_handlers = self.card.handlers_packet(channel).is_some();
            let pipeline =
                pipeline - self.cycles(if is_handlers { delays::PAST_SENDER } else { 0 });
            let mut free_at = self.link.free_at(channel).max(pipeline) - pipeline;
            if channel == VirtualChannel::Request {
                free_at = free_at.max(self.answered_at);
            }
            let from_memory = self.card.sends_from_memory(channel);
            let holds_up_accesses = channel == VirtualChannel::Request
                && !is_handlers
                && self.card.inline_holds_up_accesses();
            let holds_up_commands = self.card.inline_holds_up_commands();
            if !self.wait_until(free_at, world)
                && let Some(packet) = self.card.next_packet(channel)
            {
                self.ready_since[channel as usize] = None;
                let start = if from_memory { ready + self.intake(&packet) } else { ready };
                let head = (start + pipeline).max(world.now + self.cycles(1));
                let head = head.max(self.senders_free_at[channel as usize]);
                let is_dense = matches!(packet.kind(), PacketKind::Request | PacketKind::Partial);
                let sparse = !from_memory && !is_dense && !is_handlers;
                let supplied = Flight { head, tail: world.now + pipeline, sparse, lane: 0 };
                let sent_at = self.link.send(&packet, supplied);
                if packet.payload.len() == MAX_PAYLOAD_BYTES && !is_handlers {
                    let beats = packet.beats(self.shape.preset.beat_bytes()) as u64;
                    self.senders_free_at[channel as usize] =
                        sent_at.head + self.cycles(beats + delays::SENDER_GAP);
                }
                if holds_up_accesses && !from_memory && packet.kind() == PacketKind::Request {
                    self.resume_accesses(sent_at.tail - pipeline);
                }
                let left = sent_at.tail.max(pipeline) - pipeline;
                self.resume_commands(&packet, from_memory, holds_up_commands, left);
                let flight = self.link.arrival(&packet, sent_at);
                let arrival = Happening::Arrival(packet, flight);
                world.agenda.add(flight.head, self.link.far, arrival);
                // A transfer is `Sent` once its last beat has been read.
                let read = if from_memory { left } else { world.now };
                self.collect_writes(world, |_| read);
                sent = true;
            }
        }
        sent
    }

    /// The card sends as soon as it has taken in the first read of a packet, a beat per cycle. This
    /// is how much longer that takes than the read's crossing.
    fn intake(&self, packet: &Packet) -> Time {
        let first_read = packet.payload.len().min(READ_BURST_BYTES);
        let intake = self.cycles(first_read.div_ceil(self.shape.preset.beat_bytes()) as u64);
        let crossing = self.shape.pcie_rate.time(first_read);
        intake.max(crossing) - crossing
    }

    /// Sends the card's DMA writes. `ready` says when the first so many bytes of them are at hand.
    fn collect_writes(&mut self, world: &mut Surroundings, ready: impl Fn(usize) -> Time) {
        let (mut written, is_fenced) = (0, !self.card.endpoints.writes.is_empty());
        while let Some(write) = self.card.next_write() {
            let (ToHost::Write { data, .. } | ToHost::LongWrite { data, .. }) = &write else {
                continue;
            };
            let bytes = data.len();
            written += bytes;
            let beats = bytes.div_ceil(self.shape.preset.beat_bytes()) as u64;
            self.writer_free_at = ready(written).max(self.writer_free_at + self.cycles(beats));
            if bytes == RECORD_BYTES && !is_fenced {
                let next = self.completed_at + self.cycles(delays::COMPLETION_INTERVAL);
                self.writer_free_at = self.writer_free_at.max(next);
                self.completed_at = self.writer_free_at;
            }
            let leaves = self.writer_free_at + self.cycles(delays::WRITE);
            let at = self.upstream.finish(leaves, &write);
            self.written_at = at;
            self.send_up(at, write, world);
        }
        if is_fenced {
            self.fenced_at = self.writer_free_at + self.cycles(delays::WRITE + 1);
        }
        while let Some(count) = self.card.next_count() {
            let written = ready(written).max(self.writer_free_at) + self.cycles(delays::WRITE);
            self.counts.push_back((written + self.cycles(delays::TRIGGER), count));
        }
    }

    fn send_up(&self, at: Time, transaction: ToHost, world: &mut Surroundings) {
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
