//! `MPI_THREAD_MULTIPLE`, judged by `tests/programs/threads.c`.

use crate::support::{Run, compile, passed_on_stock_mpich, scratch};

fn run(ranks: usize, cases: &[&str]) -> Run {
    Run::new("model", ranks, compile("threads")).set("mpi.eager_limit=4500").args(cases)
}

#[test]
fn a_thread_that_blocks_holds_up_no_other() {
    run(3, &[]).passes();
    run(4, &[]).set("host.ranks_per_node=2").set("host.compute=measured").passes();
    run(3, &["collectives", "creation"]).set("network.aggregating_share=0").passes();
    run(2, &["messages", "probes"]).set("nic.matching=host-hash").passes();
    Run::new("rtl", 2, compile("threads")).args(["messages", "creation", "windows"]).passes();
    // MPICH 4.0.2 now and then crashes when threads make communicators at once.
    passed_on_stock_mpich(scratch().path(), "threads", 2, &["messages", "probes"]);
}

#[test]
fn time_passes_as_far_as_the_other_threads_allow() {
    run(2, &["times", "spinning"]).passes();
    run(2, &["measured", "spinning"]).set("host.compute=measured").passes();
}

#[test]
fn a_deadlock_names_the_call_of_each_thread() {
    let calls = [
        "rank 0 waits in MPI_Recv(source=1, tag=7, comm=MPI_COMM_WORLD) on thread 1,",
        "and in MPI_Probe(source=1, tag=8, comm=MPI_COMM_WORLD) on thread 2",
    ];
    run(2, &["deadlock"]).finish().ended(124, &calls);
}

#[test]
fn a_program_that_has_not_asked_is_told_so() {
    let phrases = ["MPI_Recv: called while another thread", "MPI_THREAD_MULTIPLE"];
    run(2, &["unasked"]).finish().ended(1, &phrases);
}

#[test]
fn a_thread_that_is_left_waiting_does_not_hold_up_the_end() {
    ["left", "cancelled"].into_iter().for_each(|case| run(2, &[case]).passes());
}
