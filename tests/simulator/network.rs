//! Whole programs on fat trees and on bad wires.

use crate::support::{BACKENDS, Run, compile};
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
fn an_incast_fills_one_link_and_stalls_its_senders() {
    const BYTES: u64 = 256 << 10;
    for backend in BACKENDS {
        let report = Run::new(backend, 5, compile("incast")).args([BYTES.to_string()]).report();
        let (crowded, sender) = (link(&report, "switch.0"), link(&report, "card1"));
        assert_eq!((&crowded["to"], &sender["to"]), (&"card0".into(), &"switch.1".into()));
        // A header takes a beat for each 32 of payload, and a few more packets come and go.
        let beyond_payload = crowded["bytes"].as_u64().unwrap() - 4 * BYTES * 33 / 32;
        assert!(beyond_payload < 4096, "{crowded}");
        assert!((0.8..1.0).contains(&crowded["utilisation"].as_f64().unwrap()), "{crowded}");
        assert!(sender["stall_cycles"].as_u64() > report["cycles"].as_u64().map(|all| all / 2));
        assert_eq!(sender["stall_cycles"], report["ranks"][1]["credit_stall_cycles"]);
    }
}
