//! The far ends of the switch's links. They check the link's rules and `idle` in every cycle.

use matchwire_cosim::{Random, Stalls, run_cycles};
use matchwire_fabric::Transfer;
use matchwire_model::{Beat, Packet, Port};
use matchwire_rtl::Switch;
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::{
    CREDIT_LOT, CollectiveHeader, FRAME_BEATS, LINK_CREDITS, MAX_BUFFERS, PacketKind, Preset,
    RECORD_BYTES, SWITCH_PORTS, VirtualChannel, buffer_of, lane_of,
};
use rand::{Rng, SeedableRng};
use std::collections::{BTreeMap, VecDeque};
use std::{array, mem};

const CYCLE_LIMIT: u64 = 200_000;

/// A packet that has come out, with the cycles of its first and last beats.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    pub packet: Packet,
    pub lane: usize,
    pub first: u64,
    pub last: u64,
}

/// One lane of one channel, at the far end of a link.
struct Lane {
    to_send: VecDeque<Beat>,
    hoarding: bool,
    refund_stalls: Stalls,
    partial: Vec<u8>,
    partial_since: u64,
}

struct End {
    port: Port,
    lanes: [Lane; MAX_BUFFERS],
    send_stalls: Stalls,
    ready_stalls: Stalls,
    stalled: Option<Transfer>,
}

impl End {
    fn is_at_rest(&self) -> bool {
        let can_move = |(lane, channel): (&Lane, u8)| {
            (self.port.can_send(channel) && !lane.to_send.is_empty())
                || !(lane.hoarding || self.port.buffer(channel).is_empty())
        };
        self.port.is_settled() && !self.lanes.iter().zip(0..).any(can_move)
    }
}

pub struct Bench {
    pub now: u64,
    pub preset: Preset,
    /// By port.
    pub arrivals: [Vec<Arrival>; SWITCH_PORTS],
    /// Stop the clock while the switch is idle and nothing comes in.
    pub skip_idle: bool,
    switch: Switch,
    oracle: matchwire_model::Switch,
    ends: [End; SWITCH_PORTS],
    beat_bytes: usize,
    random: Random,
}

impl Bench {
    /// Far ends that never hold back.
    pub fn prompt(preset: Preset, random: &mut Random) -> Self {
        Self::new(preset, random, |_| Stalls::never())
    }

    /// Far ends that pause in sending, in taking and in returning credits.
    pub fn stalling(preset: Preset, random: &mut Random) -> Self {
        Self::new(preset, random, Stalls::random)
    }

    fn new(preset: Preset, random: &mut Random, stalls: fn(&mut Random) -> Stalls) -> Self {
        let ends = array::from_fn(|_| End {
            port: Port::new(preset),
            lanes: array::from_fn(|_| Lane {
                to_send: VecDeque::new(),
                hoarding: false,
                refund_stalls: stalls(random),
                partial: Vec::new(),
                partial_since: 0,
            }),
            send_stalls: stalls(random),
            ready_stalls: stalls(random),
            stalled: None,
        });
        Self {
            now: 0,
            preset,
            arrivals: Default::default(),
            skip_idle: false,
            switch: matchwire_cosim::mutants(preset).map_or_else(
                || Switch::new(preset),
                |[_, top]| Switch::named(top, preset, "switch"),
            ),
            oracle: matchwire_model::Switch::new(preset),
            ends,
            beat_bytes: preset.beat_bytes(),
            random: Random::from_rng(random),
        }
    }

    pub fn send(&mut self, port: usize, packet: Packet) {
        self.send_in_lane(port, 0, packet);
    }

    pub fn send_in_lane(&mut self, port: usize, lane: usize, packet: Packet) {
        let mut bytes = to_bytes(packet.header).to_vec();
        bytes.resize(packet.kind().payload_offset(packet.payload.len(), self.beat_bytes), 0);
        bytes.extend(&packet.payload);
        let beats = packet.beats(self.beat_bytes);
        bytes.resize_with(beats * self.beat_bytes, || self.random.random());
        let channel = buffer_of(packet.channel(), lane) as u8;
        for (part, n) in bytes.chunks(self.beat_bytes).zip(1..) {
            let mut beat = Beat { data: [0; 64], last: n == beats, channel };
            beat.data[..part.len()].copy_from_slice(part);
            self.ends[port].lanes[usize::from(channel)].to_send.push_back(beat);
        }
        self.oracle.accept(port, packet);
    }

    /// Stores through the `manage` pins. Nothing may be on its way.
    pub fn store(&mut self, register: u16, value: u32) {
        (0..SWITCH_PORTS)
            .for_each(|n| self.switch.ports[n].set_transfer(&mut self.switch.model, None));
        self.switch.store(register, value);
        self.oracle.store(register, value.into());
    }

    /// Has a far end keep the credits of a channel's first lane, or give them back again.
    pub fn hoard(&mut self, port: usize, channel: VirtualChannel, hoarding: bool) {
        self.ends[port].lanes[channel as usize].hoarding = hoarding;
    }

    /// Runs until the switch is idle and the far ends can do no more.
    pub fn settle(&mut self) {
        run_cycles(CYCLE_LIMIT, |_| {
            self.cycle();
            self.switch.is_idle() && self.ends.iter().all(End::is_at_rest)
        });
    }

    /// Settles, then checks that each port got just what the model gives, each flow in its order,
    /// and that every whole lot of credits is back. A packet that has choices may take any of them.
    pub fn finish(&mut self) {
        self.settle();
        let mut expected: [Vec<Packet>; SWITCH_PORTS] = Default::default();
        for &channel in VirtualChannel::ALL {
            while let Some(departure) = self.oracle.depart(channel, !0) {
                for port in (0..SWITCH_PORTS).filter(|port| departure.to >> port & 1 == 1) {
                    expected[port].push(departure.packet.clone());
                }
            }
        }
        let (mut chosen, mut to_choose) = (Vec::new(), Vec::new());
        let has_choices = |packet: &&Packet| {
            packet.channel() == VirtualChannel::Data && self.oracle.route(packet).choices != 0
        };
        for (port, expected) in expected.iter().enumerate() {
            let got = self.arrivals[port].iter().map(|arrival| &arrival.packet);
            let (spread, got): (Vec<_>, Vec<_>) = got.partition(has_choices);
            let (to_spread, expected): (Vec<_>, Vec<_>) = expected.iter().partition(has_choices);
            for route in spread.iter().map(|packet| self.oracle.route(packet)) {
                assert!((route.choices | route.detours) >> port & 1 == 1, "{route:?} at {port}");
            }
            chosen.extend(spread);
            to_choose.extend(to_spread);
            assert_eq!(got.len(), expected.len(), "packets at port {port}");
            for (got, expected) in by_flow(got).zip(by_flow(expected)) {
                assert_eq!(got, expected, "at port {port}");
            }
        }
        for packets in [&mut chosen, &mut to_choose] {
            packets.sort_by_key(|packet| packet.header);
        }
        assert!(chosen == to_choose, "{} of {} that had choices", chosen.len(), to_choose.len());
        for end in &self.ends {
            for (lane, channel) in end.lanes.iter().zip(0..) {
                assert!(lane.to_send.is_empty() && lane.partial.is_empty());
                assert!(end.port.credits(channel) > LINK_CREDITS - CREDIT_LOT);
            }
        }
    }

    pub fn cycle(&mut self) {
        let was_idle = self.switch.is_idle();
        let mut prodded = false;
        for port in 0..SWITCH_PORTS {
            prodded |= self.drive(port);
            let sent = self.observe(port);
            assert!(!(was_idle && sent), "port {port} is active in an idle switch");
        }
        let asleep = was_idle && !prodded;
        if !(asleep && self.skip_idle) {
            self.switch.model.tick();
        }
        assert!(!asleep || self.switch.is_idle(), "an idle switch woke by itself");
        self.now += 1;
    }

    /// Says whether a transfer goes in.
    fn drive(&mut self, port: usize) -> bool {
        let (end, pins) = (&mut self.ends[port], self.switch.ports[port]);
        for (lane, channel) in end.lanes.iter_mut().zip(0..) {
            if !end.port.buffer(channel).is_empty() && !lane.hoarding && !lane.refund_stalls.now() {
                end.port.receive(channel);
            }
        }

        let (first, count) = (self.random.random_range(0..MAX_BUFFERS as u8), MAX_BUFFERS as u8);
        let beat = (first..first + count).map(|channel| channel % count).find_map(|channel| {
            let has_room = end.port.can_send(channel) && end.port.unsent() <= FRAME_BEATS;
            end.lanes[usize::from(channel)].to_send.pop_front_if(|_| has_room)
        });
        beat.into_iter().for_each(|beat| end.port.send(beat));
        let transfer = if end.send_stalls.now() { None } else { end.port.next_transfer() };
        pins.set_transfer(&mut self.switch.model, transfer.as_ref());
        transfer.is_some()
    }

    /// Says whether a transfer is coming out. The wires are perfect, so no beat comes twice.
    fn observe(&mut self, port: usize) -> bool {
        let (end, pins) = (&mut self.ends[port], self.switch.ports[port]);
        let ready = !end.ready_stalls.now();
        pins.set_ready(&mut self.switch.model, ready);
        let transfer = pins.transfer(&self.switch.model);
        if let Some(stalled) = end.stalled.take() {
            assert_eq!(transfer, Some(stalled), "port {port} changed in a stall");
        }
        let Some(transfer @ Transfer { channel, last, data, sideband, .. }) = transfer else {
            return false;
        };
        if !ready {
            end.stalled = Some(transfer);
            return true;
        }
        end.port.accept(transfer);
        if sideband.empty {
            return true;
        }

        let lane = &mut end.lanes[usize::from(channel)];
        if lane.partial.is_empty() {
            lane.partial_since = self.now;
        }
        lane.partial.extend(&data[..self.beat_bytes]);
        if last {
            let packet = parse(&mem::take(&mut lane.partial), self.beat_bytes);
            let (first, (channel, lane)) = (lane.partial_since, lane_of(channel.into()));
            assert_eq!(packet.channel(), channel);
            self.arrivals[port].push(Arrival { packet, lane, first, last: self.now });
        }
        true
    }
}

fn parse(bytes: &[u8], beat_bytes: usize) -> Packet {
    let mut packet = Packet { header: from_bytes(bytes.first_chunk().unwrap()), payload: vec![] };
    let start = packet.kind().payload_offset(packet.head().bytes.into(), beat_bytes);
    let (header, payload) = bytes.split_at(start);
    assert!(header[RECORD_BYTES..].iter().all(|&byte| byte == 0), "a header's padding is zeros");
    let abstains = packet.head().kind == PacketKind::Contribution && payload.is_empty();
    let length = if abstains { 0 } else { usize::from(packet.head().bytes) };
    let whole = (start + length).next_multiple_of(beat_bytes);
    assert_eq!(bytes.len(), whole, "beats of {:?}", packet.head());
    packet.payload = payload[..length].to_vec();
    packet
}

/// Sorts packets by channel and origin, and keeps their order otherwise. A collective has its
/// tree in the place of an origin.
fn by_flow<'a>(packets: impl IntoIterator<Item = &'a Packet>) -> impl Iterator<Item = &'a Packet> {
    let mut flows = BTreeMap::<_, Vec<_>>::new();
    for packet in packets {
        let origin = match packet.channel() {
            VirtualChannel::Collective => {
                CollectiveHeader::decode(packet.header).unwrap().tree.into()
            }
            _ => packet.head().origin,
        };
        flows.entry((packet.channel() as u8, origin)).or_default().push(packet);
    }
    flows.into_values().flatten()
}
