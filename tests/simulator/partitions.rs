//! One cluster in several processes, under the system's `mpiexec`.

use crate::support::{BACKENDS, Run, compile, figures, finish, in_repository, mpiexec, scratch};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

#[test]
fn threads_and_partitions_change_no_figure() {
    // One switch, a tree on bad wires, and cards that run schedules on the other preset.
    let tree = ["--set=network.radix=4", "--set=network.drop_rate=0.01"];
    let small = ["--preset=ecp5", "--set=network.aggregating_share=0"];
    for (ranks, program, options) in [
        (4, "timing_sensitive", &[][..]),
        (11, "timing_sensitive", &tree),
        (5, "mixed_traffic", &small),
        (6, "crossing", &["--set=network.topology=dragonfly"]),
    ] {
        for backend in BACKENDS {
            let run = || Run::new(backend, ranks, compile(program)).options(options);
            let whole = figures(run().set("sim.threads=1").report());
            assert_eq!(figures(run().set("sim.threads=2").report()), whole);
            for partitions in [2, 4] {
                let divided = figures(run().in_partitions(partitions).report());
                assert_eq!(divided, whole, "{program} on {backend} in {partitions} partitions");
            }
        }
    }
}

#[test]
fn a_failure_in_any_partition_ends_all_and_is_told_once() {
    for (how, status, message) in [
        ("abort", 42, "rank 1 aborted"),
        ("crash", 139, "rank 1 was killed by signal 11"),
        ("no-init", 1, "rank 1 exited with status 0 without calling MPI_Init"),
        ("fail-late", 5, "rank 1 exited with status 5 after MPI_Finalize"),
        ("deadlock", 124, "comm=MPI_COMM_WORLD)\n  rank 2 waits in MPI_Finalize"),
    ] {
        let run = Run::new("model", 3, compile("misbehave")).args([how]).in_partitions(3);
        assert_eq!(run.finish().ended(status, &[]).stderr.matches(message).count(), 1, "{how}");
    }
}

#[test]
fn a_time_limit_tells_of_the_ranks_of_every_partition() {
    let run =
        Run::new("model", 3, "sleep").args(["1000"]).options(["--timeout=1"]).in_partitions(3);
    let ranks = [0, 1, 2].map(|rank| format!("rank {rank} has not called MPI_Init"));
    run.finish().ended(124, &[&format!("--timeout is up: {}", ranks.join("; "))]);
}

#[test]
fn copies_that_are_not_partitions_say_so() {
    let mut copies = mpiexec(2);
    copies.args([env!("CARGO_BIN_EXE_matchwire"), "run", "--backend=model", "-n", "2", "true"]);
    finish(&mut copies).ended(0, &["each of mpiexec's 2 processes simulates the whole job"]);
}

#[test]
fn a_failure_is_heard_while_another_partition_is_held_up() {
    let script = "[ $MATCHWIRE_RANK = 1 ] && exit 3; [ -z \"$PMI_RANK\" ] && sleep 1000";
    let run = Run::new("model", 2, "sh").args(["-c", script]).in_partitions(2);
    run.finish().ended(3, &["rank 1 exited with status 3"]);
}

#[test]
fn the_same_dead_link_is_named_however_the_cluster_is_divided() {
    let run = || {
        Run::new("model", 8, compile("mixed_traffic")).set("network.drop_rate=0.98").set("seed=4")
    };
    let whole = run().finish().ended(124, &["is dead"]).stderr;
    run().in_partitions(2).finish().ended(124, &[whole.lines().last().unwrap()]);
}

#[test]
fn a_partition_that_is_killed_or_stopped_takes_the_others_with_it() {
    for (signal, message) in [
        (Signal::SIGKILL, "the simulator was killed by signal 9"),
        (Signal::SIGTERM, "stopped by signal 15"),
    ] {
        let script = "[ $MATCHWIRE_RANK = 1 ] && echo $PPID; exec \"$0\" poll-forever";
        let run = Run::new("model", 2, "sh").args(["-c", script]).args([compile("misbehave")]);
        let mut command = run.in_partitions(2).into_command();
        let mut job = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(job.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let simulator = lines.take(2).filter_map(|line| line.parse().ok()).last().unwrap();
        kill(Pid::from_raw(simulator), signal).unwrap();
        let mut stderr = String::new();
        job.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert!(!job.wait().unwrap().success() && stderr.contains(message), "{stderr}");
    }
}

#[test]
fn a_system_mpi_that_hangs_at_the_end_is_left() {
    let folder = scratch();
    let (library, report) = (folder.path().join("libstuck.so"), folder.path().join("run.json"));
    let mut build = Command::new("mpicc.mpich");
    build.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"]).arg(&library);
    finish(build.arg(in_repository("tests/programs/stuck_finalize.c"))).succeeded();
    let run = Run::new("model", 2, compile("counted_by_hand")).in_partitions(2);
    let run = run.env("MATCHWIRE_SYSTEM_MPI", library.to_str().unwrap());
    let stderr = run.options(["--report", report.to_str().unwrap()]).finish().succeeded().stderr;
    assert!(stderr.contains("has not returned from MPI_Finalize") && report.exists(), "{stderr}");
}

#[test]
fn partitions_that_cannot_work_together_are_refused() {
    let run = || Run::new("model", 2, compile("counted_by_hand"));
    run().options(["--partitioned"]).finish().ended(2, &["must be started by the system's MPI"]);
    run().in_partitions(3).finish().ended(2, &["3 partitions are too many for 2 ranks"]);
    run().in_partitions(1).options(["--trace", "t"]).finish().ended(2, &["cannot be used with"]);
    let absent = run().in_partitions(1).env("MATCHWIRE_SYSTEM_MPI", "libnone.so");
    absent.finish().ended(2, &["cannot load the system's MPI library (libnone.so"]);

    for (second, status, message) in [
        ("--set=seed=2 true", 2, "seed is 1 in partition 0, but 2 in partition 1"),
        ("false", 2, "the program's build is "),
        ("true more", 2, "is [] in partition 0, but [\"more\"] in partition 1"),
        ("no-such-program", 127, "no such program"),
    ] {
        let partition = [env!("CARGO_BIN_EXE_matchwire"), "run", "--partitioned", "-n", "2"];
        let mut both = mpiexec(1);
        both.args(partition).args(["true", ":", "-n", "1"]).args(partition).args(second.split(' '));
        finish(&mut both).ended(status, &[message]);
    }
}

#[test]
fn partitions_take_a_presets_file_and_compare_its_sizes() {
    let folder = scratch();
    let [own, other] = [8, 16].map(|entries| {
        let file = folder.path().join(format!("{entries}.toml"));
        std::fs::write(&file, format!("name = 'own'\nmatch_entries = {entries}")).unwrap();
        file
    });
    let run =
        || Run::new("model", 4, compile("demo")).options(["--preset".as_ref(), own.as_os_str()]);
    assert_eq!(figures(run().in_partitions(2).report()), figures(run().report()));

    let run = [
        env!("CARGO_BIN_EXE_matchwire"),
        "run",
        "--partitioned",
        "-n2",
        "--backend=model",
        "--preset",
    ];
    let mut both = mpiexec(1);
    both.args(run).arg(&own).args(["true", ":", "-n", "1"]).args(run).arg(&other).arg("true");
    finish(&mut both).ended(2, &["the preset's match_entries is 8 in partition 0, but 16"]);
}
