//! Several ranks on a node: their card's figures, their shared memory, and their failures.

use crate::support::{BACKENDS, Run, compile, figures, finish, matchwire, scratch};
use serde_json::{Value, json};

const ON_HOST: &str = "nic.matching=host-list";

fn run(backend: &str, [ranks, per_node]: [usize; 2], program: &str) -> Run {
    Run::new(backend, ranks, compile(program)).options(["-ppn", &per_node.to_string()])
}

fn of_each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|one| one.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn a_cards_peaks_are_of_all_its_ranks_at_one_instant() {
    let hash = "nic.matching=hash";
    for (backend, matching) in [("model", hash), ("rtl", hash), ("model", ON_HOST)] {
        let report = run(backend, [3, 2], "neighbours").args(["peaks"]).set(matching).report();
        let (ranks, cards) = (&report["ranks"], &report["cards"]);
        assert_eq!(of_each(ranks, "/node"), json!([0, 0, 1]));
        assert_eq!(of_each(ranks, "/posted/max_length"), json!([5, 4, 0]));
        assert_eq!(of_each(cards, "/ranks"), json!([[0, 1], [2]]));
        assert_eq!(of_each(cards, "/link/from"), json!(["card0", "card1"]));
        let held = |entries| if matching == hash { entries } else { 0 };
        assert_eq!(cards[0]["posted"], json!({ "max_length": 6, "max_held": held(6) }));
        assert_eq!(
            cards[0]["unexpected"],
            json!({ "max_length": 3, "max_held": held(3), "max_bytes": 300 })
        );
        // The library's own meetings are no messages.
        assert_eq!(of_each(cards, "/messages/expected_short"), json!([15, 0]));
        assert_eq!(of_each(cards, "/messages/unexpected_short"), json!([3, 0]));
    }
}

#[test]
fn threads_idle_skipping_and_partitions_change_no_figure() {
    for (backend, matching) in [("model", "hash"), ("rtl", "hash"), ("model", "host-hash")] {
        let matching = format!("nic.matching={matching}");
        let run = || run(backend, [8, 3], "timing_sensitive").set(&matching);
        let whole = figures(run().set("sim.threads=1").report());
        for other in
            [run().set("sim.skip_idle=false"), run().in_partitions(2), run().in_partitions(3)]
        {
            assert_eq!(figures(other.report()), whole, "{matching} on {backend}");
        }
    }
    let too_many = run("model", [8, 3], "timing_sensitive").in_partitions(4);
    too_many.finish().ended(2, &["each has whole nodes; give mpiexec at most -n 3"]);
}

#[test]
fn the_host_baselines_keep_mpis_rules_through_shared_memory() {
    let on_host = |ranks, program| run("model", [ranks, 2], program).set(ON_HOST);
    for program in ["messages", "modes", "requests"] {
        on_host(2, program).set("mpi.eager_limit=4500").passes();
    }
    on_host(5, "collectives").set("mpi.collectives=host").passes();
    for limit in ["mpi.eager_limit=100000", "mpi.unexpected_bytes=40000"] {
        on_host(3, "random_matching").args(["1", "2000", "100"]).set(limit).passes();
        on_host(2, "neighbours").args(["full-ring"]).set(limit).passes();
    }
}

#[test]
fn shared_memory_sends_no_packet_and_keeps_to_its_bound() {
    let report = |bound: u64| {
        let run = run("model", [2, 2], "neighbours").args(["full-ring"]).set(ON_HOST);
        run.set(&format!("mpi.unexpected_bytes={bound}")).report()
    };
    let [roomy, tight] = [64 << 20, 100_000].map(report);
    for ranks in [&roomy["ranks"], &tight["ranks"]] {
        assert_eq!(ranks[1]["sends"], json!({ "pio": 0, "wc": 0, "dma": 0, "shared_memory": 201 }));
        assert_eq!(ranks[0]["posted"]["searches"], 201);
    }
    assert_eq!(roomy["ranks"][1]["sends_without_credit"], 0);
    assert!(tight["ranks"][1]["sends_without_credit"].as_u64() > Some(100));
    assert!(tight["ranks"][0]["memory"]["host_buffer_bytes"].as_u64() <= Some(100_000));
    let idle = run("model", [2, 2], "introduce").set(ON_HOST).report();
    assert_eq!(roomy["cards"][0]["link"]["bytes"], idle["cards"][0]["link"]["bytes"]);
}

#[test]
fn a_message_within_a_node_pays_for_one_cache_line() {
    let one_way_ns = |line_ns: u64| {
        let run = run("model", [2, 2], "pingpong").args(["8"]).set(ON_HOST);
        let run = run.set(&format!("host.cache_line_ns={line_ns}"));
        run.finish().succeeded().stdout.trim().parse::<f64>().unwrap()
    };
    let [usual, slow] = [100, 1000].map(one_way_ns);
    assert!((slow - usual - 900.0).abs() < 1.0, "{usual} and {slow} ns");
    assert!(one_way_ns(0) < usual);
}

#[test]
fn a_failure_names_the_right_rank_of_a_node() {
    let misbehave = |backend, how| run(backend, [3, 3], "misbehave").args([how]);
    for how in ["bad-send", "bad-receive"] {
        for backend in BACKENDS {
            misbehave(backend, how).finish().ended(139, &["rank 1 gave ", " a bad pointer"]);
        }
    }
    let waits = ["rank 1 waits in MPI_Recv(source=0, tag=9", "rank 2 waits in MPI_Finalize"];
    misbehave("model", "deadlock").finish().ended(124, &waits);
    misbehave("model", "deadlock").set(ON_HOST).finish().ended(124, &waits);
}

#[test]
fn a_sweep_takes_a_list_of_ranks_per_node_and_its_traces_name_the_nodes() {
    let folder = scratch();
    let mut sweep = matchwire();
    sweep.args("sweep -n 4 -ppn 1,3 --backend model --trace pftrace -o".split(' '));
    finish(sweep.arg(folder.path()).arg(compile("timing_sensitive"))).succeeded();
    let read = |ending: &str| {
        std::fs::read(folder.path().join(format!("n4,host.ranks_per_node={ending}"))).unwrap()
    };
    let nodes = ["1.json", "3.json"].map(|ending| {
        of_each(&serde_json::from_slice::<Value>(&read(ending)).unwrap()["ranks"], "/node")
    });
    assert_eq!(nodes, [json!([0, 1, 2, 3]), json!([0, 0, 0, 1])]);
    assert!(String::from_utf8_lossy(&read("3.pftrace")).contains("rank 3 on node 1"));
}

#[test]
fn more_ranks_than_a_card_knows_nodes_run_on_shared_cards() {
    let report = run("model", [257, 2], "introduce").options(["--preset=ecp5"]).report();
    assert_eq!(report["cards"][128]["ranks"], json!([256]));
}
