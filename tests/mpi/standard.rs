//! The chapters of MPI beyond plain messages, each judged by a program in `tests/programs`.

use crate::support::{BACKENDS, Run, compile, scratch};

/// As in `check.h`.
const EAGER_LIMIT: &str = "mpi.eager_limit=4500";

/// On both backends, on the small card, with the hosts' collectives, and on stock MPICH, which
/// shows that the program asks only what MPI promises.
fn passes_everywhere(program: &str, ranks: usize) {
    let run = |backend| Run::new(backend, ranks, compile(program)).set(EAGER_LIMIT);
    BACKENDS.iter().for_each(|backend| run(backend).passes());
    run("model").options(["--preset", "ecp5"]).passes();
    run("model").set("mpi.collectives=host").set("host.send_path=dma").passes();

    let folder = scratch();
    let binary = crate::support::passed_on_stock_mpich(folder.path(), program, ranks, &[]);
    Run::new("model", ranks, &binary).passes();
}

#[test]
fn buffered_persistent_and_generalized_requests() {
    passes_everywhere("modes", 2);
}

#[test]
fn partitioned_messages() {
    passes_everywhere("partitioned", 2);
    Run::new("model", 3, compile("partitioned")).set("host.ranks_per_node=2").passes();
}

#[test]
fn sessions_with_and_without_mpi_init() {
    Run::new("model", 3, compile("sessions")).passes();
    Run::new("model", 2, compile("sessions")).args(["world"]).passes();
}

#[test]
fn buffers_statuses_hardware_and_types_of_mpi_4_1() {
    for (ranks, per_node) in [(3, "1"), (4, "2"), (2, "2")] {
        let run = Run::new("model", ranks, compile("mpi_4_1")).set(EAGER_LIMIT).args([per_node]);
        run.set(&format!("host.ranks_per_node={per_node}")).passes();
    }
}

#[test]
fn derived_datatypes() {
    passes_everywhere("derived_types", 3);
}

#[test]
fn groups_intercommunicators_and_topologies() {
    passes_everywhere("groups", 4);
    Run::new("model", 7, compile("groups")).passes();
}

#[test]
fn scans_and_scattered_reductions() {
    passes_everywhere("prefixes", 3);
    for ranks in [1, 4, 7] {
        Run::new("model", ranks, compile("prefixes")).passes();
    }
}

#[test]
fn attributes_infos_handlers_and_tools() {
    passes_everywhere("caching", 2);
}

#[test]
fn windows() {
    passes_everywhere("windows", 3);
    Run::new("model", 6, compile("windows")).set("network.drop_rate=0.01").passes();
}

#[test]
fn what_programs_expect_of_mpich() {
    passes_everywhere("habits", 2);
    Run::new("model", 2, compile("habits")).env("ANY_SEND_PATH", "1").passes();
}

#[test]
fn statuses_long_arrays_cancelled_sends_and_disconnection() {
    passes_everywhere("endings", 2);
    for setting in ["nic.match_entries=4", "nic.matching=host-hash"] {
        Run::new("model", 2, compile("endings")).set(setting).passes();
    }
}

/// For what stock MPICH does not keep to.
fn passes_here(program: &str) {
    let run = |backend| Run::new(backend, 3, compile(program));
    BACKENDS.iter().for_each(|backend| run(backend).passes());
    run("model").options(["--preset", "ecp5"]).set("mpi.collectives=host").passes();
}

#[test]
fn bounds_stick_and_no_byte_outside_a_type_map_is_touched() {
    passes_here("type_maps");
}

#[test]
fn handlers_and_watchdogs_never_wait_for_the_library() {
    let run = |case| Run::new("model", 2, compile("interruptions")).args([case]);
    run("handler").finish().ended(9, &["MPI_Abort"]);
    run("watchdog").finish().ended(9, &["MPI_Abort"]);
    run("finalize").finish().ended(1, &["MPI_Finalize: called from a signal handler"]);
    run("jump").passes();
}

#[test]
fn polling_a_missing_call_ends_the_job() {
    let run = Run::new("model", 2, compile("interruptions")).args(["missing"]);
    run.finish()
        .ended(1, &["MPI_Comm_connect: this call is not", "MPI_Lookup_name: this call is not"]);
}

#[test]
fn a_wait_for_a_lock_overshoots_by_a_small_share_of_itself() {
    for (backend, held_us) in [("rtl", 20), ("rtl", 1_000_000), ("model", 3_000)] {
        let run = Run::new(backend, 2, compile("held_lock")).args([held_us.to_string()]);
        let late_us: f64 = run.finish().succeeded().stdout.trim().parse().unwrap();
        assert!((0.0..5.0 + f64::from(held_us) / 64.0).contains(&late_us), "{held_us}: {late_us}");
    }
}

#[test]
fn an_accumulate_that_changes_nothing_works_on_read_only_memory() {
    passes_here("read_only");
}
