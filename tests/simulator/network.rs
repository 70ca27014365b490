//! Whole programs on fat trees and dragonflies, and on bad wires.

use crate::support::{BACKENDS, Run, compile, scratch};
use serde_json::Value;

fn total(report: &Value, figure: &str) -> u64 {
    report["links"].as_array().unwrap().iter().map(|link| link[figure].as_u64().unwrap()).sum()
}

fn link<'a>(report: &'a Value, from: &str) -> &'a Value {
    report["links"].as_array().unwrap().iter().find(|link| link["from"] == from).unwrap()
}

fn on_bad_wires(run: Run) -> Run {
    run.set("network.drop_rate=0.01").set("network.corrupt_rate=0.01")
}

#[test]
fn trees_of_any_shape_carry_every_message() {
    // Ranks, radix and oversubscription, then the links that they make.
    for (ranks, radix, oversubscription, links) in
        [(5, 4, 1, 5 + 6), (9, 4, 1, 9 + 10 + 12), (13, 4, 3, 13 + 5 + 6), (17, 16, 1, 17 + 24)]
    {
        for backend in BACKENDS {
            let report = Run::new(backend, ranks, compile("crossing"))
                .set(&format!("network.radix={radix}"))
                .set(&format!("network.oversubscription={oversubscription}"))
                .report();
            assert_eq!(report["links"].as_array().unwrap().len(), 2 * links);
            assert_eq!(total(&report, "replays"), 0);
        }
    }
}

#[test]
fn more_ranks_run_than_the_usual_limit_on_open_files_allows() {
    let run = Run::new("model", 600, compile("crossing")).args(["1"]).into_command();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -Sn 1024 && exec \"$@\"", "sh"]);
    limited.arg(run.get_program()).args(run.get_args());
    limited.envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert_eq!(crate::support::finish(&mut limited).succeeded().stdout, "ok\n");
}

#[test]
fn one_packet_in_a_hundred_dropped_and_one_corrupted_change_no_result() {
    for backend in BACKENDS {
        for (ranks, program) in [(2, "messages"), (5, "collectives"), (9, "crossing")] {
            let run = Run::new(backend, ranks, compile(program)).set("network.radix=4");
            on_bad_wires(run.set("mpi.eager_limit=4500")).passes();
        }
    }
}

#[test]
fn faults_cost_time_and_replays_and_depend_on_the_seed_alone() {
    for backend in BACKENDS {
        let perfect = || Run::new(backend, 6, compile("crossing")).set("network.radix=4");
        let bad = || on_bad_wires(perfect());
        let first = crate::support::figures(bad().report());
        assert!(["dropped", "corrupted", "replays"].iter().all(|name| total(&first, name) > 0));
        assert!(first["cycles"].as_u64() > perfect().report()["cycles"].as_u64());
        for same in ["sim.skip_idle=false", "sim.threads=1", "sim.threads=3"] {
            assert_eq!(crate::support::figures(bad().set(same).report()), first);
        }
        assert_ne!(bad().set("seed=2").report()["links"], first["links"]);
    }
}

#[test]
fn a_dead_link_ends_the_run_with_its_name() {
    for backend in BACKENDS {
        for rate in ["network.drop_rate=1", "network.corrupt_rate=1"] {
            let run = Run::new(backend, 2, compile("crossing")).set(rate);
            run.finish().ended(124, &["the link from card", " to switch.", "is dead"]);
        }
    }
}

#[test]
fn a_long_wire_is_not_taken_for_a_dead_one() {
    let run = Run::new("rtl", 2, compile("crossing")).args(["1"]).set("network.wire_ns=40000");
    assert_eq!(total(&run.report(), "replays"), 0);
}

#[test]
fn an_incast_fills_one_link_and_without_control_stalls_its_senders() {
    const BYTES: u64 = 256 << 10;
    for backend in BACKENDS {
        let run = || Run::new(backend, 5, compile("incast")).args([BYTES.to_string()]);
        let [paced, unpaced] =
            [run(), run().set("network.congestion_control=false")].map(Run::report);
        for report in [&paced, &unpaced] {
            let (crowded, sender) = (link(report, "switch.0"), link(report, "card1"));
            assert_eq!((&crowded["to"], &sender["to"]), (&"card0".into(), &"switch.1".into()));
            // A header takes a beat for each 32 of payload, and a few more packets come and go.
            let beyond_payload = crowded["bytes"].as_u64().unwrap() - 4 * BYTES * 33 / 32;
            assert!(beyond_payload < 4096, "{crowded}");
            assert!((0.8..1.0).contains(&crowded["utilisation"].as_f64().unwrap()), "{crowded}");
            assert_eq!(sender["stall_cycles"], report["ranks"][1]["credit_stall_cycles"]);
            assert_eq!(report["profile"]["rendezvous_latencies"]["messages"], 4);
        }
        let of_sender = |report, name: &str| link(report, "card1")[name].as_f64().unwrap();
        let cycles = unpaced["cycles"].as_f64().unwrap();
        assert!(of_sender(&unpaced, "stall_cycles") > cycles / 2.0);
        assert!(of_sender(&paced, "stall_cycles") < cycles / 10.0);
        assert!(of_sender(&unpaced, "mean_buffered_bytes") > 6000.0);
        assert!(of_sender(&paced, "mean_buffered_bytes") < 4000.0);
    }
}

#[test]
fn messages_and_collectives_go_round_links_that_are_down() {
    for (topology, down) in [
        ("fat-tree", ["leaf0.3", "leaf1.4"]),
        ("dragonfly", ["group0-switch0.2", "group1-switch1.5"]),
    ] {
        for backend in BACKENDS {
            let run = |program| {
                Run::new(backend, 17, compile(program))
                    .set(&format!("network.topology={topology}"))
                    .set("network.radix=7")
                    .set(&format!("network.down_links={}", down.join(" ")))
                    .set("network.placement=random")
                    .set("mpi.eager_limit=4500")
            };
            run("collectives").args(["blocking"]).passes();
            let report = on_bad_wires(run("crossing")).args(["3"]).report();
            let links = report["links"].as_array().unwrap();
            assert!(
                links
                    .iter()
                    .all(|link| down.iter().all(|end| link["from"] != *end && link["to"] != *end))
            );
        }
    }
}

#[test]
fn nodes_are_where_the_placement_puts_them() {
    let folder = scratch();
    let file = folder.path().join("My Places.txt");
    std::fs::write(&file, "\u{feff}# rack 2\r\n5, 0\r\n7 2 4\r\n").unwrap();
    for (placement, ends) in [
        ("packed", ["leaf0.0", "leaf0.1", "leaf1.0"]),
        ("spread", ["leaf0.0", "leaf1.0", "leaf2.0"]),
        ("6\n1\t3 2 0", ["leaf3.0", "leaf0.1", "leaf1.1"]),
        (file.to_str().unwrap(), ["leaf2.1", "leaf0.0", "leaf3.1"]),
    ] {
        let run = Run::new("model", 5, compile("crossing")).set("network.radix=4");
        let report = run.set(&format!("network.placement={placement}")).report();
        assert_eq!(["card0", "card1", "card2"].map(|card| link(&report, card)["to"].clone()), ends);
    }
}

#[test]
fn a_network_that_cannot_be_built_is_refused() {
    for (setting, phrase) in [
        ("network.placement=0 1 1", "give each its own"),
        ("network.placement=0 1", "places for 2 nodes, not 5"),
        ("network.placement=0,8\n1,16\n2,24", "give only their places"),
        ("network.placement=0 1 2 3 -4", "not `-4`"),
        ("network.placement=0 1 2 3 99", "lower places"),
        ("network.placement=no-such-file", "As a file"),
        ("network.down_links=leaf0.0", "as in leaf0.2"),
        ("network.down_links=leaf0.2 leaf0.3", "Mark fewer links as down"),
        ("network.radix=17", "from 4 to 16"),
    ] {
        let run = Run::new("model", 5, compile("crossing")).set("network.radix=4");
        run.set(setting).finish().ended(2, &[phrase]);
    }
    let small = Run::new("model", 5, compile("crossing")).options(["--preset", "ecp5"]);
    small.set("network.topology=dragonfly").finish().ended(2, &["adaptive_routing = false"]);
}

#[test]
fn a_preset_may_have_64_ports() {
    let folder = scratch();
    let file = folder.path().join("wide.toml");
    std::fs::write(&file, "name = 'wide'\nradix = 64").unwrap();
    for (ranks, links) in [(64, 64), (70, 70 + 3 * 32)] {
        let run = |program| {
            let run = Run::new("model", ranks, compile(program)).set("mpi.eager_limit=4500");
            run.options(["--preset".as_ref(), file.as_os_str()])
        };
        assert_eq!(
            run("crossing").args(["2"]).report()["links"].as_array().unwrap().len(),
            2 * links
        );
        run("nonblocking").args(["same-bits"]).passes();
    }
}
