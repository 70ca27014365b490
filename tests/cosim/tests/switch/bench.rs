//! The far ends of the switch's links. They check the link's rules and `idle` in every cycle.

use matchwire_cosim::{Random, Stalls, run_cycles};
use matchwire_model::Packet;
use matchwire_rtl::{Beat, Switch};
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::{Channel, LINK_CREDITS, Preset, RECORD_BYTES, SWITCH_PORTS};
use rand::{Rng, SeedableRng};
use std::collections::{BTreeMap, VecDeque};
use std::{array, mem};

const CYCLE_LIMIT: u64 = 200_000;

/// A packet that has come out, with the cycles of its first and last beats.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    pub packet: Packet,
    pub first: u64,
    pub last: u64,
}

/// One channel at the far end of a link.
struct Lane {
    to_send: VecDeque<(Vec<u8>, bool)>,
    credits: usize,
    /// Beats received whose credits have not gone back.
    held: usize,
    hoarding: bool,
    refund_stalls: Stalls,
    partial: Vec<u8>,
    partial_since: u64,
}

struct End {
    lanes: [Lane; 4],
    send_stalls: Stalls,
    ready_stalls: Stalls,
    stalled: Option<(u8, bool, Vec<u8>)>,
}

pub struct Bench {
    pub now: u64,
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
            lanes: array::from_fn(|_| Lane {
                to_send: VecDeque::new(),
                credits: LINK_CREDITS,
                held: 0,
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
            arrivals: Default::default(),
            skip_idle: false,
            switch: Switch::new(preset),
            oracle: matchwire_model::Switch::new(SWITCH_PORTS),
            ends,
            beat_bytes: preset.beat_bytes(),
            random: Random::from_rng(random),
        }
    }

    pub fn send(&mut self, port: usize, packet: Packet) {
        let mut bytes = to_bytes(packet.header).to_vec();
        bytes.resize(RECORD_BYTES.next_multiple_of(self.beat_bytes), 0);
        bytes.extend(&packet.payload);
        let beats = packet.beats(self.beat_bytes);
        bytes.resize_with(beats * self.beat_bytes, || self.random.random());
        let lane = &mut self.ends[port].lanes[packet.channel() as usize];
        let numbered = bytes.chunks(self.beat_bytes).zip(1..);
        lane.to_send.extend(numbered.map(|(beat, n)| (beat.to_vec(), n == beats)));
        self.oracle.accept(port, packet);
    }

    /// Has a far end keep the credits of a channel, or give them back again.
    pub fn hoard(&mut self, port: usize, channel: Channel, hoarding: bool) {
        self.ends[port].lanes[channel as usize].hoarding = hoarding;
    }

    /// Runs until the switch is idle and the far ends can do no more.
    pub fn settle(&mut self) {
        run_cycles(CYCLE_LIMIT, |_| {
            self.cycle();
            let can_move = |lane: &Lane| {
                (lane.credits > 0 && !lane.to_send.is_empty()) || (lane.held > 0 && !lane.hoarding)
            };
            self.switch.is_idle() && !self.ends.iter().flat_map(|end| &end.lanes).any(can_move)
        });
    }

    /// Settles, then checks that each port got just what the model gives, each flow in its order,
    /// and that every credit is back.
    pub fn finish(&mut self) {
        self.settle();
        let mut expected: [Vec<Packet>; SWITCH_PORTS] = Default::default();
        for &channel in Channel::ALL {
            while let Some(departure) = self.oracle.depart(channel, !0) {
                for port in (0..SWITCH_PORTS).filter(|port| departure.to >> port & 1 == 1) {
                    expected[port].push(departure.packet.clone());
                }
            }
        }
        for (port, expected) in expected.iter().enumerate() {
            let got = self.arrivals[port].iter().map(|arrival| &arrival.packet);
            assert_eq!(got.len(), expected.len(), "packets at port {port}");
            for (got, expected) in by_flow(got).zip(by_flow(expected)) {
                assert_eq!(got, expected, "at port {port}");
            }
        }
        for lane in self.ends.iter().flat_map(|end| &end.lanes) {
            assert!(lane.to_send.is_empty() && lane.partial.is_empty());
            assert_eq!(lane.credits, LINK_CREDITS);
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

    /// Says whether a beat or a credit goes in.
    fn drive(&mut self, port: usize) -> bool {
        let (end, pins) = (&mut self.ends[port], self.switch.ports[port]);
        let mut credits = 0;
        for (channel, lane) in end.lanes.iter_mut().enumerate() {
            if lane.held > 0 && !lane.hoarding && !lane.refund_stalls.now() {
                lane.held -= 1;
                credits |= 1 << channel;
            }
        }
        pins.set_credits(&mut self.switch.model, credits);

        let first = self.random.random::<u8>() % 4;
        let channel = (first..first + 4).map(|channel| channel % 4).find(|&channel| {
            let lane = &end.lanes[usize::from(channel)];
            lane.credits > 0 && !lane.to_send.is_empty()
        });
        let sent = channel.filter(|_| !end.send_stalls.now()).and_then(|channel| {
            let lane = &mut end.lanes[usize::from(channel)];
            lane.credits -= 1;
            Some((channel, lane.to_send.pop_front()?))
        });
        let beat = sent.as_ref().map(|&(channel, (ref data, last))| Beat { channel, last, data });
        pins.set_beat(&mut self.switch.model, beat);
        credits != 0 || beat.is_some()
    }

    /// Says whether a beat or a credit is coming out.
    fn observe(&mut self, port: usize) -> bool {
        let (end, pins) = (&mut self.ends[port], self.switch.ports[port]);
        let credits = pins.credits(&self.switch.model);
        for (channel, lane) in end.lanes.iter_mut().enumerate() {
            lane.credits += usize::from(credits >> channel & 1);
            assert!(lane.credits <= LINK_CREDITS, "port {port} made a credit up");
        }

        let ready = !end.ready_stalls.now();
        pins.set_ready(&mut self.switch.model, ready);
        let beat = pins.beat(&self.switch.model);
        if let Some((channel, last, ref data)) = end.stalled.take() {
            assert_eq!(beat, Some(Beat { channel, last, data }), "port {port} changed in a stall");
        }
        let Some(Beat { channel, last, data }) = beat else { return credits != 0 };
        if !ready {
            end.stalled = Some((channel, last, data.to_vec()));
            return true;
        }

        let lane = &mut end.lanes[usize::from(channel)];
        lane.held += 1;
        assert!(lane.held <= LINK_CREDITS, "port {port} sent without a credit");
        if lane.partial.is_empty() {
            lane.partial_since = self.now;
        }
        lane.partial.extend(data);
        if last {
            let packet = parse(&mem::take(&mut lane.partial), self.beat_bytes);
            assert_eq!(packet.channel() as u8, channel);
            self.arrivals[port].push(Arrival { packet, first: lane.partial_since, last: self.now });
        }
        true
    }
}

fn parse(bytes: &[u8], beat_bytes: usize) -> Packet {
    let (header, payload) = bytes.split_at(RECORD_BYTES.next_multiple_of(beat_bytes));
    assert!(header[RECORD_BYTES..].iter().all(|&byte| byte == 0), "a header's padding is zeros");
    let mut packet = Packet { header: from_bytes(header.first_chunk().unwrap()), payload: vec![] };
    let length = usize::from(packet.head().bytes);
    assert_eq!(payload.len(), length.next_multiple_of(beat_bytes), "beats of {:?}", packet.head());
    packet.payload = payload[..length].to_vec();
    packet
}

/// Sorts packets by channel and origin, and keeps their order otherwise. A collective has its
/// members in the place of an origin.
fn by_flow<'a>(packets: impl IntoIterator<Item = &'a Packet>) -> impl Iterator<Item = &'a Packet> {
    let mut flows = BTreeMap::<_, Vec<_>>::new();
    for packet in packets {
        flows.entry((packet.channel() as u8, packet.head().origin)).or_default().push(packet);
    }
    flows.into_values().flatten()
}
