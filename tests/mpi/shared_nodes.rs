//! Several ranks on each node, and ranks that stay away from MPI, judged by whole programs.

use crate::collectives::{PLACES, every_collective};
use crate::support::{BACKENDS, Run, compile, passed_on_stock_mpich, scratch};

/// So many ranks in all, and on each node.
type Shape = (usize, usize);

/// With the eager limit of `check.h`.
fn run(backend: &str, (ranks, per_node): Shape, program: &str) -> Run {
    Run::new(backend, ranks, compile(program))
        .set(&format!("host.ranks_per_node={per_node}"))
        .set("mpi.eager_limit=4500")
}

fn scenarios(backend: &str, shape: Shape, names: &[&str]) -> Run {
    run(backend, shape, "shared_nodes").args([shape.1.to_string()]).args(names)
}

fn small(run: Run) -> Run {
    run.options(["--preset", "ecp5"])
}

#[test]
fn splits_names_and_shared_windows_tell_the_truth() {
    let names = ["names", "windows", "spinning"];
    for backend in BACKENDS {
        scenarios(backend, (5, 3), &names).passes();
    }
    scenarios("model", (2, 1), &names).passes();
    passed_on_stock_mpich(scratch().path(), "shared_nodes", 3, &["3", "names", "windows"]);
}

#[test]
fn collectives_are_right_however_their_members_lie_on_the_nodes() {
    for place in PLACES {
        for shape in [(7, 3), (23, 10)] {
            scenarios("model", shape, &["collectives"]).set(place).passes();
        }
        every_collective(|program| run("model", (11, 2), program).set(place));
    }
    scenarios("rtl", (7, 3), &["collectives"]).passes();
    small(scenarios("rtl", (5, 2), &["collectives"])).set(PLACES[2]).passes();
    every_collective(|program| run("rtl", (7, 4), program));
}

#[test]
fn a_rank_with_a_counter_leaves_its_nonblocking_collectives_to_the_card() {
    for backend in BACKENDS {
        run(backend, (5, 2), "nonblocking").args(["unattended", "message-first"]).passes();
    }
}

#[test]
fn messages_and_windows_work_within_a_node_and_beyond() {
    for (program, ranks) in [
        ("messages", 2),
        ("requests", 2),
        ("modes", 2),
        ("endings", 2),
        ("groups", 5),
        ("windows", 3),
    ] {
        for backend in BACKENDS {
            run(backend, (ranks, 2), program).passes();
        }
    }
    small(run("rtl", (3, 2), "windows")).passes();
}

/// Each last node is part empty. `MATCHWIRE_EVERY_SIZE=1` runs the whole grid on both backends, and
/// `MATCHWIRE_SEEDS` more seeds.
#[test]
fn random_programs_agree_with_plain_lists_while_ranks_share_cards_and_sleep() {
    let thorough = std::env::var_os("MATCHWIRE_EVERY_SIZE").is_some();
    let seeds = std::env::var("MATCHWIRE_SEEDS").map_or(1, |count| count.parse().unwrap());
    let shapes = [((4, 1), 1), ((7, 2), 2), ((12, 5), 4), ((40, 32), 10)];
    for (row, (shape, receivers)) in shapes.into_iter().enumerate() {
        for (column, (entries, steps)) in [(1, 300), (7, 400), (4096, 8000)].into_iter().enumerate()
        {
            // Together the receivers need more entries than the card has.
            let (steps, longest) = (300.max(steps / receivers), 8 + entries * 3 / 2 / receivers);
            let is_sampled = |backend| thorough || backend == "model" || (row + column) % 3 == 0;
            for backend in BACKENDS.iter().filter(|&&backend| is_sampled(backend)) {
                for seed in 1..=seeds {
                    run(backend, shape, "random_matching")
                        .set(&format!("nic.match_entries={entries}"))
                        .args([seed, steps, longest, receivers].map(|number| number.to_string()))
                        .passes();
                }
            }
        }
    }
}

/// `MATCHWIRE_SEEDS` runs more seeds.
#[test]
fn order_holds_while_neighbours_and_the_network_race_with_the_drivers_own_decisions() {
    let seeds = std::env::var("MATCHWIRE_SEEDS").map_or(2, |count| count.parse().unwrap());
    for (backend, per_node) in BACKENDS.iter().flat_map(|backend| [(backend, 1), (backend, 5)]) {
        for (seed, entries) in (1..=seeds).flat_map(|seed| [(seed, 2), (seed, 4096)]) {
            let report = run(backend, (8, per_node), "racing_senders")
                .set(&format!("nic.match_entries={entries}"))
                .args([seed, 100].map(|number| number.to_string()))
                .report();
            let first = &report["ranks"][0];
            let [from_host, all] = [&first["receives_from_host"], &first["posted"]["searches"]];
            assert!((1..700).contains(&from_host.as_u64().unwrap()) && all == 700, "{first}");
        }
    }
    passed_on_stock_mpich(scratch().path(), "racing_senders", 2, &["1", "100"]);
}

#[test]
fn a_flooded_sleeper_holds_up_neither_its_sender_nor_bystanders() {
    // More payload than the card has buffers for, and more completions than a queue starts with.
    for (backend, per_node) in BACKENDS.iter().flat_map(|backend| [(backend, 1), (backend, 2)]) {
        for flood in [["400", "4096"], ["5000", "8"]] {
            run(backend, (5, per_node), "sleeper").args(flood).passes();
        }
    }
}

#[test]
fn a_search_that_waits_on_a_sleepers_spilled_entries_holds_up_nobody_else() {
    for (backend, per_node) in BACKENDS.iter().flat_map(|backend| [(backend, 1), (backend, 4)]) {
        let sleeper = run(backend, (5, per_node), "sleeper").set("nic.match_entries=16");
        sleeper.args(["600", "512", "100"]).passes();
    }
}

#[test]
fn what_piles_up_for_ranks_that_are_away_is_all_there_when_they_are_back() {
    let backlog = |backend, per_node| run(backend, (4, per_node), "backlog");
    for (backend, per_node) in [("model", 1), ("rtl", 2)] {
        let spilling = || backlog(backend, per_node).set("nic.match_entries=2");
        let report = spilling().args(["parked"]).report();
        assert!(report["ranks"][0]["spill"]["parked"].as_u64() > Some(0));
        spilling().args(["scheduled", "repeated"]).passes();
        backlog(backend, per_node).args(["pending", "cancelled"]).passes();
    }
}

#[test]
fn a_schedule_too_large_for_the_card_runs_from_the_host() {
    for per_node in [1, 2] {
        run("model", (3, per_node), "backlog").args(["edges"]).passes();
    }
}

#[test]
fn a_busy_receiver_does_not_wait_for_senders_that_have_left_mpi() {
    run("model", (96, 8), "backlog").args(["incast"]).passes();
}

#[test]
fn ranks_that_spill_on_one_card_do_not_undo_each_others_hand_overs() {
    let report = run("model", (4, 2), "backlog").args(["drained"]).report();
    let spilled = report["cards"][0]["spill"]["unexpected"].as_u64().unwrap();
    assert!((1..3 * 6000).contains(&spilled), "{spilled} spills of 6,000 messages");
}

#[test]
fn a_neighbour_gets_nothing_of_a_cancelled_send() {
    for backend in ["model", "rtl"] {
        run(backend, (3, 2), "cancelled_buffer").passes();
    }
}
