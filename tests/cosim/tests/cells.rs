//! The queue, the register slice and the arbiter.

use matchwire_cosim::designs::{Arbiter, FIFO, SLICE};
use matchwire_cosim::{Design, Drain, Feed, Model, Random, Stalls, for_seeds, run_cycles};
use rand::Rng;

const VALUES: u64 = 1000;

/// Checks that values cross in order. Gives the cycles taken and the most values ever inside.
fn cross(design: &'static Design, random: &mut Random, stalls: [Stalls; 2]) -> (u64, usize) {
    let mut model = Model::new(design, "cell");
    let [push_stalls, pop_stalls] = stalls;
    let mut feed = Feed::new(&model, "push", push_stalls);
    let mut drain = Drain::new(&model, "pop", pop_stalls);
    for _ in 0..VALUES {
        feed.push(&(random.random::<u128>() >> 63).to_le_bytes()[..9]);
    }
    let mut inside = std::collections::VecDeque::new();
    let mut most = 0;
    let cycles = run_cycles(100 * VALUES, |_| {
        feed.drive(&mut model);
        drain.drive(&mut model);
        model.eval();
        if let Some(value) = drain.observe(&model) {
            assert_eq!(Some(value), inside.pop_front());
        }
        inside.extend(feed.observe(&model));
        most = most.max(inside.len());
        model.tick();
        feed.is_empty() && inside.is_empty()
    });
    (cycles, most)
}

#[test]
fn queues_keep_order_and_fill_to_their_size() {
    for_seeds(10, |random| {
        for (design, size) in [(&FIFO, 4), (&SLICE, 2)] {
            let stalls = [Stalls::random(random), Stalls::random(random)];
            assert_eq!(cross(design, random, stalls).1, size, "{}", design.name());
        }
    });
}

#[test]
fn queues_run_at_full_rate() {
    for_seeds(1, |random| {
        for (design, latency) in [(&FIFO, 2), (&SLICE, 1)] {
            let (cycles, _) = cross(design, random, [Stalls::never(), Stalls::never()]);
            assert_eq!(cycles, VALUES + latency, "{}", design.name());
        }
    });
}

#[test]
fn the_arbiter_grants_in_turn() {
    for_seeds(10, |random| {
        let mut arbiter = Arbiter::new("arbiter");
        let mut first = 0;
        for _ in 0..1000 {
            let (requests, taken) = (random.random_range(0..32), random.random());
            arbiter.set_requests(requests);
            arbiter.set_taken(taken);
            arbiter.eval();
            let winner = (first..first + 5).map(|n| n % 5).find(|n| requests >> n & 1 == 1);
            assert_eq!(arbiter.grant(), winner.map_or(0, |n| 1 << n));
            if let Some(winner) = winner.filter(|_| taken) {
                first = winner + 1;
            }
            arbiter.tick();
        }
    });
}
