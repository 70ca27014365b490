//! What collectives cost the hosts, and the simulated figures that the cards' are held to.

use crate::support::{Run, compile};

/// What `bench collectives` measures at these points: time, and time in MPI despite computing.
pub fn collective_times(run: impl Fn(&str) -> Run, points: &[&str]) -> Vec<[f64; 2]> {
    let arguments = points.iter().flat_map(|point| point.split(' '));
    let printed = run("collective_times").args(arguments).finish().succeeded().stdout;
    let figures: Vec<f64> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
    assert_eq!(figures.len(), 2 * points.len());
    figures.as_chunks().0.into()
}

#[test]
fn a_host_pays_for_what_it_combines_and_copies() {
    let time = |point, setting| {
        let run = |program: &str| Run::new("model", 2, compile(program)).set(setting);
        collective_times(|program| run(program).set("mpi.collectives=host"), &[point])[0][0]
    };
    // Each of two ranks combines half of a long vector, and copies a short one to its result.
    for (point, slower, bytes) in [
        ("allreduce 1048576", "host.reduce_gbyte_s=5", 524_288.0),
        ("allreduce 2048", "host.copy_gbyte_s=5", 2048.0),
    ] {
        let added = time(point, slower) - time(point, "seed=1");
        assert!((added / (bytes / 10.0) - 1.0).abs() < 0.05, "{point}: {added} ns more");
    }
}

/// Holds the cards alone to the hosts' times on the RTL, and the model to the RTL's.
fn cards_are_no_slower_than_hosts(ranks: usize, points: &[&str]) {
    let times = |backend, place| {
        let run = |program: &str| Run::new(backend, ranks, compile(program)).set(place);
        collective_times(run, points).into_iter().map(|[alone, _]| alone)
    };
    let [model, rtl] =
        ["model", "rtl"].map(|backend| times(backend, "network.aggregating_share=0"));
    let hosts = times("rtl", "mpi.collectives=host");
    for ((point, hosts), (model, rtl)) in points.iter().zip(hosts).zip(model.zip(rtl)) {
        assert!(rtl <= hosts, "{point}: {rtl} ns on the cards, {hosts} on the hosts");
        assert!((model / rtl - 1.0).abs() <= 0.05, "{point}: {model} ns on the model, not {rtl}");
    }
}

#[test]
fn cards_alone_beat_the_hosts_at_short_vectors() {
    cards_are_no_slower_than_hosts(16, &["barrier 0", "allreduce 8", "allreduce 4096"]);
    cards_are_no_slower_than_hosts(128, &["barrier 0", "allreduce 8"]);
}

/// A longer one favours the cards more, but takes a minute.
#[test]
fn cards_alone_beat_the_hosts_at_a_long_vector() {
    cards_are_no_slower_than_hosts(16, &["allreduce 1048576"]);
}

#[test]
fn an_all_to_all_of_small_blocks_keeps_the_links_half_busy() {
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        let run = Run::new(backend, 64, compile("alltoall")).args(["1024"]).finish();
        8.0 * 63.0 * 1024.0 / run.succeeded().stdout.trim().parse::<f64>().unwrap()
    });
    assert!(rtl >= 50.0 && (model / rtl - 1.0).abs() <= 0.1, "{model} and {rtl} Gb/s");
}
