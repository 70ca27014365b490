//! Collectives in the switches, on the cards and on the hosts, judged by self-checking programs.

use crate::support::{BACKENDS, Run, compile, scratch};

/// Everything in the switches, some cards standing in, cards alone, and hosts alone.
pub const PLACES: [&str; 4] = [
    "network.aggregating_share=1",
    "network.aggregating_share=0.5",
    "network.aggregating_share=0",
    "mpi.collectives=host",
];
const IN_NETWORK: &[&str] = PLACES.split_at(3).0;

/// With the eager limit of `check.h`.
fn run(backend: &str, ranks: usize, program: &str) -> Run {
    Run::new(backend, ranks, compile(program)).set("mpi.eager_limit=4500")
}

/// Three levels from 9 ranks on, so that trees lie above and below cards that stand in.
fn deep(run: Run) -> Run {
    run.set("network.radix=4")
}

fn small(run: Run) -> Run {
    run.options(["--preset", "ecp5"])
}

/// On the model in every place, and on both presets' RTL in the switch and on the cards.
fn holds_everywhere(ranks: usize, program: &str, argument: &str) {
    for place in PLACES {
        run("model", ranks, program).set(place).args([argument]).passes();
    }
    for place in [PLACES[0], PLACES[2]] {
        run("rtl", ranks, program).set(place).args([argument]).passes();
        small(run("rtl", ranks, program)).set(place).args([argument]).passes();
    }
}

pub fn every_collective(run: impl Fn(&str) -> Run) {
    run("collectives").args(["blocking", "nonblocking"]).passes();
    run("nonblocking").args(["overlap", "same-bits", "user-operations"]).passes();
}

/// `MATCHWIRE_EVERY_SIZE=1` runs all of this on the RTL too.
#[test]
fn every_collective_is_right_at_every_size_and_share() {
    let thorough = std::env::var_os("MATCHWIRE_EVERY_SIZE").is_some();
    for (turn, ranks) in [1, 2, 3, 17, 37, 128].into_iter().enumerate() {
        for (index, place) in PLACES.into_iter().enumerate() {
            if thorough || ranks < 128 || index == 1 {
                every_collective(|program| run("model", ranks, program).set(place));
            }
            if thorough || (ranks <= 17 && index == (turn + 2) % 4) {
                every_collective(|program| run("rtl", ranks, program).set(place));
            }
        }
    }
}

#[test]
fn trees_and_cards_stand_above_each_other_in_three_levels() {
    // Accumulators would take the reductions from the stand-ins.
    let folder = scratch();
    let file = folder.path().join("plain.toml");
    std::fs::write(&file, "name = 'plain'\nengines = ['messages', 'collectives']").unwrap();
    for share in ["0.3", "0.4", "0.6", "0.7", "1"] {
        let share = format!("network.aggregating_share={share}");
        let preset = ["--preset".as_ref(), file.as_os_str()];
        every_collective(|program| deep(run("model", 15, program)).set(&share).options(preset));
    }
    every_collective(|program| small(deep(run("rtl", 9, program))).set(PLACES[1]));
}

#[test]
fn nonblocking_collectives_complete_while_the_hosts_compute() {
    for place in IN_NETWORK {
        run("model", 19, "nonblocking").set(place).args(["unattended"]).passes();
        deep(run("rtl", 6, "nonblocking")).set(place).args(["unattended"]).passes();
    }
    let on_hosts = run("model", 4, "nonblocking").set(PLACES[3]).args(["unattended"]);
    on_hosts.finish().ended(3, &["failed: done"]);
}

#[test]
fn a_collective_that_waits_for_a_member_holds_up_no_message() {
    holds_everywhere(3, "nonblocking", "message-first");
}

#[test]
fn bitwise_operations_on_bytes_may_be_cut_anywhere() {
    holds_everywhere(4, "nonblocking", "narrow-bits");
}

#[test]
fn some_switches_are_never_much_worse_than_none() {
    let [some, none] = [PLACES[1], PLACES[2]].map(|place| {
        let run = Run::new("model", 24, compile("collective_times")).set(place);
        run.args(["allreduce", "65536"]).report()["cycles"].as_f64().unwrap()
    });
    assert!(some < 1.05 * none, "{some} and {none}");
}

#[test]
fn schedules_go_on_when_receives_spill_or_the_host_matches() {
    for setting in ["nic.match_entries=1", "nic.matching=host-hash"] {
        every_collective(|program| run("model", 5, program).set(PLACES[2]).set(setting));
    }
    run("rtl", 5, "nonblocking")
        .set(PLACES[2])
        .set("nic.match_entries=1")
        .args(["overlap"])
        .passes();
}

#[test]
fn lossy_links_change_no_result() {
    let lossy = deep(run("rtl", 7, "nonblocking")).set(PLACES[1]);
    let lossy = lossy.set("network.drop_rate=0.01").set("network.corrupt_rate=0.01");
    lossy.args(["overlap", "same-bits"]).passes();
}

#[test]
fn trees_run_out_for_all_ranks_together_and_return_with_their_communicators() {
    // The world has the first.
    let granted = |run: Run, sums| run.args([sums]).finish().succeeded().stdout;
    for backend in BACKENDS {
        assert_eq!(granted(deep(run(backend, 6, "nonblocking")), "trees"), "7 ok\n");
        assert_eq!(granted(small(run(backend, 3, "nonblocking")), "short-sums"), "1 ok\n");
    }
}

#[test]
fn accumulators_run_out_and_return_in_the_same_way() {
    for (backend, ranks_per_node, granted) in [("rtl", 1, "7 ok\n"), ("model", 3, "2 ok\n")] {
        let run =
            run(backend, 3 * ranks_per_node, "nonblocking").set(PLACES[2]).args(["short-sums"]);
        let run = run.set(&format!("host.ranks_per_node={ranks_per_node}"));
        assert_eq!(run.finish().succeeded().stdout, granted);
    }
}

#[test]
fn communicators_that_compete_for_a_tree_never_share_it() {
    for place in IN_NETWORK {
        deep(run("model", 16, "nonblocking")).set(place).args(["rivals"]).passes();
    }
    deep(run("rtl", 6, "nonblocking")).args(["rivals"]).passes();
}

#[test]
fn a_reduction_in_place_may_have_any_root() {
    holds_everywhere(4, "reductions", "in-place");
}

#[test]
fn a_vector_may_have_fewer_elements_than_there_are_ranks() {
    holds_everywhere(5, "reductions", "few-elements");
}

#[test]
fn no_state_is_left_over_from_the_previous_collective() {
    holds_everywhere(4, "collectives", "pairs");
}

#[test]
fn a_float_sum_is_the_same_in_all_24_orders_of_arrival() {
    holds_everywhere(4, "reductions", "orders");
}

#[test]
fn signed_zero_nan_and_subnormals_follow_one_rule_in_min_and_max() {
    holds_everywhere(5, "reductions", "special-values");
}

#[test]
fn unsigned_types_compare_without_sign_and_integer_sums_wrap() {
    holds_everywhere(4, "reductions", "integers");
}

#[test]
fn a_minloc_tie_goes_to_the_smaller_index_in_padded_pairs() {
    holds_everywhere(4, "reductions", "ties");
}

#[test]
fn small_elements_round_at_each_step_as_the_c_library_does() {
    holds_everywhere(4, "training", "small-elements");
    let report = run("rtl", 4, "training").args(["small-elements"]).report();
    assert_eq!(report["ranks"][0]["reductions"]["on_host"], 0);
}

#[test]
fn reduce_scatter_and_allgather_are_right_and_in_the_switches_send_no_message() {
    holds_everywhere(9, "training", "blocks");
    deep(run("model", 13, "training")).args(["blocks"]).passes();
    run("model", 18, "training").options(["-ppn", "2"]).args(["blocks"]).passes();
    let points = [
        "reduce-scatter",
        "64",
        "reduce-scatter",
        "65536",
        "allgather",
        "64",
        "allgather",
        "65536",
    ];
    let report = run("rtl", 8, "collective_times").args(points).report();
    assert_eq!(report["ranks"][0]["posted"]["searches"], 0);
}
