//! The network under load, as `matchwire bench congestion` and `traffic` measure it.

use crate::support::{BACKENDS, Run, compile, finish, matchwire};
use crate::targets::{bench, figure, rows};
use serde_json::Value;

const NEITHER: [&str; 2] =
    ["--set=network.routing=static", "--set=network.congestion_control=false"];

fn of(rows: &[Value], traffic: &str, name: &str) -> f64 {
    figure(rows.iter().find(|row| row["traffic"] == traffic).unwrap(), name)
}

#[test]
fn a_permutation_keeps_most_of_its_rate_and_an_incast_leaves_others_alone() {
    let rows = rows("congestion", "rtl");
    for traffic in ["permutation 1", "permutation 2", "permutation 3", "shift 8"] {
        assert!((70.0..95.0).contains(&of(&rows, traffic, "gbit_s")), "{rows:?}");
    }
    assert!((1.0..=1.5).contains(&of(&rows, "pair beside incast", "ratio_to_alone")), "{rows:?}");
    assert!((90.0..95.0).contains(&of(&rows, "incast", "gbit_s")), "{rows:?}");
    assert!(of(&rows, "incast", "ratio_of_last_to_first") <= 1.2, "{rows:?}");
}

#[test]
fn with_static_routes_and_no_control_flows_collide_and_a_jam_spreads() {
    let rows = bench("congestion", "model", &NEITHER);
    assert!(of(&rows, "permutation 1", "gbit_s") < 35.0, "{rows:?}");
    assert!(of(&rows, "pair beside incast", "ratio_to_alone") > 10.0, "{rows:?}");
}

#[test]
fn under_congestion_the_model_is_within_10_percent_of_the_rtl() {
    for (model, rtl) in rows("congestion", "model").iter().zip(rows("congestion", "rtl")) {
        let ratio = figure(model, "time_ns") / figure(&rtl, "time_ns");
        assert!((0.9..=1.1).contains(&ratio), "{model}\n{rtl}");
    }
}

#[test]
fn detours_triple_the_rate_from_each_group_of_a_dragonfly_to_the_next() {
    let slowest = |backend, routing| {
        let run = Run::new(backend, 72, compile("congestion")).args(["shift", "262144", "8"]);
        let run = run.set("network.topology=dragonfly").set(routing).finish().succeeded();
        run.stdout.split(' ').next().unwrap().parse::<f64>().unwrap()
    };
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        ["network.routing=adaptive", "network.routing=static"]
            .map(|routing| slowest(backend, routing))
    });
    assert!(rtl[0] >= 3.0 * rtl[1], "{rtl:?}");
    assert!((0..2).all(|n| (model[n] / rtl[n] - 1.0).abs() <= 0.1), "{model:?} and {rtl:?}");
}

#[test]
fn latency_rises_with_the_offered_load_until_it_saturates() {
    for pattern in ["uniform", "permutation", "shift", "incast"] {
        let options = ["-n8", "--pattern", pattern, "--bytes=32768", "--loads=0.1,0.6,1"];
        let rows =
            bench("traffic", "model", &[&options[..], &["--set=host.pcie_lanes=8"]].concat());
        assert!(rows.iter().map(|row| figure(row, "mean_ns")).is_sorted(), "{rows:?}");
        assert!(
            rows.iter().all(|row| figure(row, "median_ns") <= figure(row, "p99_ns")),
            "{rows:?}"
        );
        assert!((figure(&rows[0], "accepted_load") - 0.1).abs() < 0.005, "{rows:?}");
        // Eight lanes carry 57 Gb/s.
        assert!(rows[0]["saturated"] == false && rows[2]["saturated"] == true, "{rows:?}");
        assert!(figure(&rows[2], "accepted_load") < 0.6, "{rows:?}");
    }
}

#[test]
fn light_traffic_takes_as_long_as_a_ping_pong_on_both_backends() {
    for backend in BACKENDS {
        let light =
            bench("traffic", backend, &["-n4", "--bytes=8", "--loads=0.001", "--messages=20"]);
        let ping_pong = figure(crate::targets::of_size(&rows("latency", backend), 8), "auto_ns");
        assert!((figure(&light[0], "median_ns") / ping_pong - 1.0).abs() < 0.15, "{light:?}");
    }
}

#[test]
fn wrong_options_of_traffic_are_refused() {
    for (options, phrase) in [
        ("traffic --loads 1.5", "share of a link's rate"),
        ("traffic --distance 3", "--pattern shift"),
        ("traffic --pattern shift --distance 32", "less than the 32 nodes"),
        ("traffic --messages 1000000", "lower --messages"),
        ("latency --pattern shift", "only `bench traffic`"),
    ] {
        finish(matchwire().arg("bench").args(options.split(' '))).ended(2, &[phrase]);
    }
}
