use crate::bench::Bench;
use crate::for_presets;
use crate::traffic::{ROUTED, contribute, plant, root, send, sum};
use matchwire_spec::{
    LINK_CREDITS, MAX_PAYLOAD_BYTES, PacketKind, Preset, SWITCH_PORTS, VirtualChannel,
};
use rand::seq::SliceRandom;

/// The cycles that a beat of `Data` spends in its output's queue.
fn queued(preset: Preset) -> u64 {
    if preset.has_adaptive_routing() { 2 } else { 0 }
}

#[test]
fn a_beat_crosses_in_eight_cycles_and_idle_follows() {
    for_presets(1, |preset, random| {
        for (kind, to) in ROUTED.into_iter().zip([0, 3, 15]) {
            let mut bench = Bench::prompt(preset, random);
            bench.skip_idle = true;
            send(&mut bench, random, kind, (3, to), 8);
            bench.finish();
            let arrival = &bench.arrivals[to][0];
            // A port starts on the `Match` channel, and takes a cycle to change.
            assert_eq!(arrival.first, [8, 9, 9 + queued(preset)][kind.channel() as usize]);
            assert!(bench.now <= arrival.last + 6 + 2 * queued(preset));
        }
    });
}

#[test]
fn a_permutation_runs_at_full_rate_with_one_cycle_between_packets() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        let mut targets: Vec<_> = (0..SWITCH_PORTS).collect();
        targets.shuffle(random);
        for route in targets.into_iter().enumerate() {
            (0..8)
                .for_each(|_| send(&mut bench, random, PacketKind::Data, route, MAX_PAYLOAD_BYTES));
        }
        bench.finish();
        for arrivals in &bench.arrivals {
            let beats = arrivals[0].packet.beats(preset.beat_bytes()) as u64;
            for (n, arrival) in (0..).zip(arrivals) {
                // The cycle for which the first packet waits in a queue makes good the next one's gap.
                let first = 9 + n * (beats + 1) + queued(preset).saturating_sub(n.min(1));
                assert_eq!((arrival.first, arrival.last), (first, first + beats - 1));
            }
        }
    });
}

#[test]
fn inputs_take_turns_at_a_crowded_output() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        let origins: Vec<_> = (0..4 * SWITCH_PORTS).map(|n| n % SWITCH_PORTS).collect();
        origins
            .iter()
            .for_each(|&from| send(&mut bench, random, PacketKind::Eager, (from, 5), 100));
        bench.finish();
        let served = bench.arrivals[5].iter().map(|a| usize::from(a.packet.head().origin));
        assert_eq!(served.collect::<Vec<_>>(), origins);
    });
}

#[test]
fn channels_share_a_link_beat_by_beat() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        // Just after reset the first channel would have two turns.
        send(&mut bench, random, ROUTED[0], (0, 9), 8);
        bench.settle();
        let start = bench.now;
        for (from, kind) in ROUTED.into_iter().enumerate() {
            send(&mut bench, random, kind, (from, 9), MAX_PAYLOAD_BYTES);
        }
        bench.finish();
        let beats = bench.arrivals[9][1].packet.beats(preset.beat_bytes()) as u64;
        for (first, arrival) in (start + 8..).zip(&bench.arrivals[9][1..]) {
            let last = first + 3 * (beats - 1);
            assert!(arrival.first.abs_diff(first) <= queued(preset), "{}", arrival.first);
            assert!(arrival.last.abs_diff(last) <= queued(preset), "{}", arrival.last);
        }
    });
}

#[test]
fn a_channel_without_credit_waits_idle_and_blocks_no_other() {
    const PACKETS: usize = 2 * LINK_CREDITS;
    for_presets(1, |preset, random| {
        for &blocked in VirtualChannel::ALL {
            let mut bench = Bench::stalling(preset, random);
            plant(&mut bench, root(0, 0b110));
            bench.hoard(2, blocked, true);
            for _ in 0..PACKETS {
                ROUTED.into_iter().for_each(|kind| send(&mut bench, random, kind, (1, 2), 0));
                contribute(&mut bench, random, sum(0, 0), 0b110);
            }
            bench.settle();
            let allowed = LINK_CREDITS / bench.arrivals[2][0].packet.beats(preset.beat_bytes());
            for &channel in VirtualChannel::ALL {
                let count = bench.arrivals[2].iter().filter(|a| a.packet.channel() == channel);
                assert_eq!(count.count(), if channel == blocked { allowed } else { PACKETS });
            }
            bench.hoard(2, blocked, false);
            bench.finish();
        }
    });
}

#[test]
fn a_packet_for_no_port_is_discarded_whole() {
    for_presets(2, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        for (to, bytes) in
            [(SWITCH_PORTS, 0), (1, 8), (0x101, MAX_PAYLOAD_BYTES), (0xffff, 8), (1, 0)]
        {
            send(&mut bench, random, PacketKind::Data, (0, to), bytes);
        }
        bench.finish();
        assert_eq!(bench.arrivals.each_ref().map(Vec::len).iter().sum::<usize>(), 2);
    });
}
