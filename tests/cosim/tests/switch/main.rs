//! The switch against the packet-level model, in both presets.

mod aggregation;
mod bench;
mod lanes;
mod management;
mod routing;
mod traffic;

use bench::Bench;
use matchwire_cosim::{Random, for_seeds};
use matchwire_spec::{Preset, TreeEntry};
use rand::Rng;

fn for_presets(seeds: u64, mut test: impl FnMut(Preset, &mut Random)) {
    for_seeds(seeds, |random| {
        matchwire_cosim::whole_cards().for_each(|preset| test(preset, random))
    });
}

fn send_mixture(bench: &mut Bench, random: &mut Random, trees: &[TreeEntry], packets: usize) {
    for _ in 0..packets {
        if random.random_ratio(1, 8) {
            traffic::send_any_collective(bench, random, trees);
        } else {
            traffic::send_any(bench, random);
        }
    }
}

#[test]
fn mixed_traffic_under_stalls_agrees_with_the_model() {
    for_presets(3, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        let trees = traffic::plant_any(&mut bench, random, preset);
        send_mixture(&mut bench, random, &trees, 600);
        bench.finish();
    });
}

#[test]
fn stopping_the_clock_while_idle_changes_nothing() {
    for_presets(2, |preset, random| {
        let [clocked, skipped] = [false, true].map(|skip_idle| {
            let random = &mut random.clone();
            let mut bench = Bench::stalling(preset, random);
            bench.skip_idle = skip_idle;
            let trees = traffic::plant_any(&mut bench, random, preset);
            for _ in 0..100 {
                send_mixture(&mut bench, random, &trees, 2);
                (0..random.random_range(0..150)).for_each(|_| bench.cycle());
            }
            bench.finish();
            bench.arrivals
        });
        assert!(clocked == skipped);
    });
}
