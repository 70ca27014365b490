//! A Verilated port against the model's, across a wire that loses and corrupts.

use matchwire_cosim::designs::{PORT_DATACENTER, PORT_ECP5};
use matchwire_cosim::{Drain, Feed, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_fabric::{Framing, Transfer};
use matchwire_model::{Beat, Port};
use matchwire_rtl::LinkPins;
use matchwire_spec::{
    CREDIT_LOT, DOWN_CYCLES, FRAME_BEATS, LINK_CREDITS, POLL_CYCLES, Preset, ROUTED_CHANNELS,
    VirtualChannel, buffer_of,
};
use rand::{Rng, SeedableRng};
use std::array;
use std::collections::VecDeque;

const CYCLE_LIMIT: u64 = 1_000_000;

/// Says whether a transfer is to be harmed.
type Aim = fn(&Transfer, &mut Random) -> bool;
const NEVER: Aim = |_, _| false;

/// One lane of each channel is in use. Each queue holds what has been given to one end and has yet to leave the other.
struct Lane {
    /// As the link numbers them.
    buffer: u8,
    feed: Feed,
    drain: Drain,
    outward: VecDeque<Vec<u8>>,
    inward: VecDeque<Vec<u8>>,
    to_send: VecDeque<Beat>,
    far_stalls: Stalls,
}

struct Bench {
    preset: Preset,
    model: Model,
    pins: LinkPins,
    far: Port,
    lanes: [Lane; 4],
    ready_stalls: Stalls,
    /// From the Verilated port, and to it. Each has a place for every cycle that it takes.
    wires: [VecDeque<Option<Transfer>>; 2],
    aim: Aim,
    /// What the Verilated port has sent, and when.
    sent: Vec<(u64, Transfer)>,
    replays: u64,
    now: u64,
    random: Random,
}

impl Bench {
    fn new(preset: Preset, delay: usize, stalling: bool, random: &mut Random) -> Self {
        let design =
            if preset == matchwire_presets::ecp5() { &PORT_ECP5 } else { &PORT_DATACENTER };
        let mut model = Model::new(design, "port");
        let in_use = [0; ROUTED_CHANNELS].map(|_| random.random_range(0..preset.lanes()));
        let mut stalls = || if stalling { Stalls::random(random) } else { Stalls::never() };
        let lanes = array::from_fn(|n| {
            let lane = in_use.get(n).copied();
            let buffer = buffer_of(VirtualChannel::ALL[n], lane.unwrap_or(0)) as u8;
            model.set(model.pin(&format!("source_buffers_{n}")), buffer);
            let index =
                lane.map_or(preset.lanes() * ROUTED_CHANNELS, |lane| lane * ROUTED_CHANNELS + n);
            Lane {
                buffer,
                feed: Feed::new(&model, &format!("sources_{n}"), stalls()),
                drain: Drain::new(&model, &format!("channels_{index}"), stalls()),
                outward: VecDeque::new(),
                inward: VecDeque::new(),
                to_send: VecDeque::new(),
                far_stalls: stalls(),
            }
        });
        Self {
            preset,
            pins: LinkPins::find(&model, "rx", "tx")
                .extended(&model, ["rx_extension", "tx_extension"]),
            model,
            far: Port::new(preset),
            lanes,
            ready_stalls: stalls(),
            wires: array::from_fn(|_| vec![None; delay].into()),
            aim: NEVER,
            sent: Vec::new(),
            replays: 0,
            now: 0,
            random: Random::from_rng(random),
        }
    }

    fn any_beat(&mut self, channel: usize) -> Beat {
        let mut data = [0; 64];
        self.random.fill(&mut data[..self.preset.beat_bytes()]);
        Beat { data, last: self.random.random(), channel: self.lanes[channel].buffer }
    }

    fn send_out(&mut self, channel: usize, beats: usize) {
        for _ in 0..beats {
            let bytes = on_pins(self.any_beat(channel), self.preset);
            self.lanes[channel].feed.push(bytes.clone());
            self.lanes[channel].outward.push_back(bytes);
        }
    }

    fn send_in(&mut self, channel: usize, beats: usize) {
        for _ in 0..beats {
            let beat = self.any_beat(channel);
            self.lanes[channel].to_send.push_back(beat);
            self.lanes[channel].inward.push_back(on_pins(beat, self.preset));
        }
    }

    fn cross(&mut self, wire: usize, mut transfer: Option<Transfer>) -> Option<Transfer> {
        if let Some(victim) = &mut transfer
            && (self.aim)(victim, &mut self.random)
        {
            let framing = Framing { preset: self.preset, has_lanes: self.preset.lanes() > 1 };
            victim.corrupt(framing, &mut self.random);
            transfer.take_if(|_| self.random.random());
        }
        self.wires[wire].push_back(transfer);
        self.wires[wire].pop_front().flatten()
    }

    fn cycle(&mut self) {
        let ready = !self.ready_stalls.now();
        self.pins.set_ready(&mut self.model, ready);
        let sent = self.pins.transfer(&self.model).filter(|_| ready);
        self.sent.extend(sent.map(|transfer| (self.now, transfer)));
        self.replays += u64::from(self.pins.starts_replay(&self.model));
        self.cross(0, sent).into_iter().for_each(|transfer| self.far.accept(transfer));
        if self.now.is_multiple_of(POLL_CYCLES as u64) && !self.far.is_settled() {
            self.far.poll();
        }
        let answer = self.far.next_transfer();
        let answer = self.cross(1, answer);
        self.pins.set_transfer(&mut self.model, answer.as_ref());

        for lane in &mut self.lanes {
            let channel = lane.buffer;
            lane.feed.drive(&mut self.model);
            lane.drain.drive(&mut self.model);
            if !lane.far_stalls.now() {
                if let Some(beat) = self.far.receive(channel) {
                    assert_eq!(Some(on_pins(beat, self.preset)), lane.outward.pop_front());
                }
                if let Some(beat) = lane.to_send.pop_front_if(|_| self.far.can_send(channel)) {
                    self.far.send(beat);
                }
            }
        }
        self.model.eval();
        for lane in &mut self.lanes {
            lane.feed.observe(&self.model);
            if let Some(bytes) = lane.drain.observe(&self.model) {
                assert_eq!(Some(bytes), lane.inward.pop_front());
            }
        }
        self.model.tick();
        self.now += 1;
    }

    /// Runs until all has arrived and both ends rest. Each must then have its credits back.
    fn finish(&mut self) {
        run_cycles(CYCLE_LIMIT, |_| {
            self.cycle();
            self.lanes.iter().all(|lane| lane.outward.is_empty() && lane.inward.is_empty())
                && self.wires.iter().flatten().all(Option::is_none)
                && self.far.is_settled()
                && !self.model.is_high(self.model.pin("busy"))
        });
        assert!(
            self.lanes.iter().all(|lane| self.far.credits(lane.buffer) > LINK_CREDITS - CREDIT_LOT)
        );
    }

    fn beats_sent(&self) -> Vec<(u64, Transfer)> {
        self.sent.iter().copied().filter(|(_, transfer)| !transfer.sideband.empty).collect()
    }
}

fn on_pins(beat: Beat, preset: Preset) -> Vec<u8> {
    [&beat.data[..preset.beat_bytes()], &[beat.last.into()]].concat()
}

fn exchange(seeds: u64, aim: Aim, check: impl Fn(&Bench)) {
    for_seeds(seeds, |random| {
        for preset in [matchwire_presets::datacenter(), matchwire_presets::ecp5()] {
            let delay = 1 << random.random_range(0..8);
            let mut bench = Bench::new(preset, delay, true, random);
            bench.aim = aim;
            for _ in 0..6 {
                bench.send_out(random.random_range(0..4), random.random_range(1..400));
                bench.send_in(random.random_range(0..4), random.random_range(1..400));
                if random.random() {
                    bench.finish();
                }
            }
            bench.finish();
            check(&bench);
        }
    });
}

#[test]
fn a_perfect_wire_of_any_length_causes_no_replay() {
    exchange(4, NEVER, |bench| assert_eq!(bench.replays, 0));
}

#[test]
fn beats_arrive_once_and_in_order_whatever_is_lost_or_corrupted() {
    let aims: [Aim; 2] =
        [|_, random| random.random_ratio(1, 50), |_, random| random.random_ratio(1, 4)];
    for aim in aims {
        exchange(2, aim, |bench| assert!(bench.replays > 0));
    }
}

#[test]
fn lost_credits_and_acknowledgements_are_made_good() {
    let aim: Aim = |transfer, random| transfer.sideband.empty && random.random_ratio(4, 5);
    exchange(3, aim, |bench| assert!(bench.sent.iter().any(|(_, sent)| sent.sideband.poll)));
}

#[test]
fn a_stream_has_no_gap_and_its_frames_are_full() {
    for_seeds(1, |random| {
        let mut bench = Bench::new(matchwire_presets::datacenter(), 14, false, random);
        bench.send_out(0, 50 * FRAME_BEATS);
        bench.finish();
        for (n, (cycle, transfer)) in bench.beats_sent().into_iter().enumerate() {
            assert_eq!(cycle, 4 + n as u64);
            assert_eq!(transfer.sideband.closing, (n + 1).is_multiple_of(FRAME_BEATS));
        }
    });
}

#[test]
fn a_dead_wire_takes_the_link_down_until_it_is_mended() {
    for_seeds(1, |random| {
        let mut bench = Bench::new(matchwire_presets::ecp5(), 3, false, random);
        bench.aim = |_, _| true;
        bench.send_out(0, 300);
        let cycles = run_cycles(CYCLE_LIMIT, |_| {
            bench.cycle();
            bench.pins.is_down(&bench.model)
        });
        assert_eq!(cycles, 1 + DOWN_CYCLES as u64);
        bench.aim = NEVER;
        bench.finish();
        assert!(!bench.pins.is_down(&bench.model));
    });
}
