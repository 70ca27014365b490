//! Lanes, and the choice of a port by load.

use crate::bench::Bench;
use crate::traffic::{ROUTED, any_length};
use matchwire_cosim::Random;
use matchwire_model::Packet;
use matchwire_spec::{
    DataHeader, LANES, MAX_PAYLOAD_BYTES, PacketKind, PortEntry, PortGroup, Preset, Route,
    RouteEntry, SWITCH_PORTS, SwitchRegister, VirtualChannel, port_set,
};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

/// The ports from this one on lead to other switches.
const ONWARD: usize = 8;

fn for_presets(seeds: u64, mut test: impl FnMut(Preset, &mut Random)) {
    crate::for_presets(seeds, |preset, random| {
        if preset.has_adaptive_routing() {
            test(preset, random);
        }
    });
}

/// Address n gets route n, and port n step n.
fn set_up(bench: &mut Bench, routes: &[Route], steps: [usize; SWITCH_PORTS]) {
    let mut store = |register, [value, ..]: [u64; 4]| bench.store(register as u16, value as u32);
    for (port, step) in steps.into_iter().enumerate() {
        let entry = PortEntry { port: port as u8, step: step as u8, has_lanes: port >= ONWARD };
        store(SwitchRegister::Port, entry.encode());
    }
    for (route, address) in routes.iter().zip(0..) {
        store(
            SwitchRegister::Choices,
            PortGroup { ports: route.choices as u16, group: 0 }.encode(),
        );
        store(
            SwitchRegister::Detours,
            PortGroup { ports: route.detours as u16, group: 0 }.encode(),
        );
        store(SwitchRegister::Route, RouteEntry { address, port: route.port as u8 }.encode());
    }
    store(SwitchRegister::Addresses, [routes.len() as u64, 0, 0, 0]);
    bench.settle();
}

/// Its origin names its port and its lane, and so is a flow of its own.
fn packet(random: &mut Random, (port, lane): (usize, usize), header: DataHeader) -> Packet {
    let origin = (port * LANES + lane) as u16;
    let header = DataHeader { origin, position: random.random::<u32>().into(), ..header };
    Packet {
        header: header.encode(),
        payload: (0..header.bytes).map(|_| random.random()).collect(),
    }
}

/// Full packets that may take any path.
fn stream(bench: &mut Bench, random: &mut Random, from: (usize, usize), to: u16, packets: usize) {
    let (kind, bytes) = (PacketKind::Data, MAX_PAYLOAD_BYTES as u16);
    let header = DataHeader { kind, bytes, destination: to, any_path: true, ..Default::default() };
    (0..packets).for_each(|_| bench.send_in_lane(from.0, from.1, packet(random, from, header)));
}

fn counts(bench: &Bench) -> Vec<usize> {
    bench.arrivals[ONWARD..].iter().map(Vec::len).collect()
}

#[test]
fn packets_keep_to_their_lanes_and_their_choices_with_or_without_a_clock() {
    for_presets(2, |preset, random| {
        let [clocked, skipped] = [false, true].map(|skip_idle| {
            let random = &mut random.clone();
            let mut bench = Bench::stalling(preset, random);
            let steps = [0; SWITCH_PORTS].map(|_| random.random_range(0..LANES));
            let routes = [0; 6].map(|_| {
                let [choices, detours] =
                    [0, 1].map(|_| port_set((ONWARD..SWITCH_PORTS).choose_multiple(random, 3)));
                Route { port: random.random_range(0..SWITCH_PORTS), choices, detours }
            });
            set_up(&mut bench, &routes, steps);
            bench.skip_idle = skip_idle;
            for _ in 0..400 {
                let port = random.random_range(0..SWITCH_PORTS);
                let lane = random.random_range(0..LANES - steps[port]);
                let kind = *[&ROUTED[..], &[PacketKind::Data; 3]].concat().choose(random).unwrap();
                let header = DataHeader {
                    kind,
                    bytes: any_length(random) as u16,
                    destination: random.random_range(0..routes.len() as u16),
                    any_path: kind == PacketKind::Data && random.random_ratio(3, 4),
                    ..Default::default()
                };
                bench.send_in_lane(port, lane, packet(random, (port, lane), header));
                if random.random_ratio(1, 40) {
                    (0..random.random_range(0..300)).for_each(|_| bench.cycle());
                }
            }
            bench.finish();
            for (port, arrivals) in bench.arrivals.iter().enumerate() {
                for arrival in arrivals {
                    let origin = usize::from(arrival.packet.head().origin);
                    let lane = origin % LANES + steps[origin / LANES];
                    assert_eq!(arrival.lane, if port >= ONWARD { lane } else { 0 });
                }
            }
            bench.arrivals
        });
        assert!(clocked == skipped);
    });
}

#[test]
fn a_lane_without_credit_blocks_no_other() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        set_up(&mut bench, &[Route::by(ONWARD)], [0; SWITCH_PORTS]);
        bench.hoard(ONWARD, VirtualChannel::Data, true);
        (0..LANES).for_each(|lane| stream(&mut bench, random, (9, lane), 0, 6));
        bench.settle();
        let passed = |lane| bench.arrivals[ONWARD].iter().filter(|got| got.lane == lane).count();
        assert!(passed(0) < 6 && passed(1) == 6 && passed(2) == 6);
        bench.hoard(ONWARD, VirtualChannel::Data, false);
        bench.finish();
    });
}

#[test]
fn flows_spread_evenly_and_none_waits() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        let route = Route { port: ONWARD, choices: port_set(ONWARD..SWITCH_PORTS), detours: 0 };
        set_up(&mut bench, &[route], std::array::from_fn(|port| port % LANES));
        let start = bench.now;
        (0..ONWARD).for_each(|port| stream(&mut bench, random, (port, 0), 0, 16));
        bench.finish();
        assert!(
            counts(&bench).iter().all(|count| (14..=18).contains(count)),
            "{:?}",
            counts(&bench)
        );
        let beats = bench.arrivals[ONWARD][0].packet.beats(preset.beat_bytes()) as u64;
        assert!(bench.now - start < 19 * (beats + 2), "{} cycles", bench.now - start);
    });
}

#[test]
fn payloads_keep_away_from_a_port_that_is_short_of_credit() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        set_up(&mut bench, &[Route { port: 8, choices: 0b11 << 8, detours: 0 }], [0; SWITCH_PORTS]);
        bench.hoard(8, VirtualChannel::Data, true);
        stream(&mut bench, random, (0, 0), 0, 20);
        bench.settle();
        assert!(counts(&bench)[0] <= 3 && counts(&bench)[1] >= 17, "{:?}", counts(&bench));
        bench.hoard(8, VirtualChannel::Data, false);
        bench.finish();
    });
}

#[test]
fn only_lane_0_takes_a_detour_and_only_from_a_crowd() {
    for_presets(1, |preset, random| {
        for (flows, lane, takes_one) in [(1, 0, false), (3, 0, true), (3, 1, false)] {
            let mut bench = Bench::prompt(preset, random);
            let route = Route { port: 8, choices: 1 << 8, detours: 1 << 9 };
            set_up(&mut bench, &[route], [0; SWITCH_PORTS]);
            (0..flows).for_each(|flow| stream(&mut bench, random, (10 + flow, lane), 0, 8));
            bench.finish();
            assert_eq!(counts(&bench)[1] > 0, takes_one, "{flows} flows in lane {lane}");
        }
    });
}

#[test]
fn a_packet_that_steps_past_the_last_lane_is_discarded() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        set_up(&mut bench, &[Route::by(ONWARD)], [1; SWITCH_PORTS]);
        (0..LANES).for_each(|lane| stream(&mut bench, random, (9, lane), 0, 5));
        bench.settle();
        assert_eq!(counts(&bench)[0], 5 * (LANES - 1));
    });
}
