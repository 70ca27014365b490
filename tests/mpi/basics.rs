//! Messages, communicators, datatypes and windows.

use crate::support::{BACKENDS, Run, compile, finish, in_repository, scratch};
use std::process::Command;

/// As in `check.h`.
const EAGER_LIMIT: &str = "mpi.eager_limit=4500";
const PATHS: [&str; 4] = ["auto", "pio", "wc", "dma"];

/// A backend and a preset.
#[derive(Clone, Copy)]
struct Hardware {
    backend: &'static str,
    preset: &'static str,
    beat_bytes: usize,
}

const MODEL: Hardware = Hardware { backend: "model", preset: "datacenter", beat_bytes: 64 };

fn all_hardware() -> impl Iterator<Item = Hardware> {
    let small = Hardware { preset: "ecp5", beat_bytes: 8, ..MODEL };
    BACKENDS
        .iter()
        .flat_map(move |&backend| [MODEL, small].map(|sizes| Hardware { backend, ..sizes }))
}

impl Hardware {
    fn run(self, ranks: usize, program: &str) -> Run {
        Run::new(self.backend, ranks, compile(program))
            .options(["--preset", self.preset])
            .set(EAGER_LIMIT)
    }

    fn on_every_path(self, ranks: usize, program: &str) -> [Run; 4] {
        PATHS.map(|path| self.run(ranks, program).set(&format!("host.send_path={path}")))
    }
}

#[track_caller]
fn passes(run: Run) {
    run.passes();
}

#[test]
fn messages_of_every_size_and_mode() {
    all_hardware().flat_map(|hardware| hardware.on_every_path(2, "messages")).for_each(passes);
    passes(MODEL.run(2, "messages").set("mpi.collectives=host"));
}

#[test]
fn waits_and_tests() {
    all_hardware().flat_map(|hardware| hardware.on_every_path(2, "requests")).for_each(passes);
}

#[test]
fn buffers_at_any_address() {
    for hardware in all_hardware() {
        let step = if hardware.beat_bytes > 8 { 67 } else { 1 };
        for run in hardware.on_every_path(2, "alignment") {
            passes(run.args([hardware.beat_bytes, step].map(|number| number.to_string())));
        }
    }
    passes(MODEL.run(2, "alignment").set("host.send_path=dma").args(["64", "1"]));
}

#[test]
fn unexpected_payloads_take_as_many_overflow_buffers_as_they_need() {
    passes(MODEL.run(2, "long_queues").args(["unexpected", "600", "4500"]));
    for run in MODEL.on_every_path(2, "long_queues") {
        passes(run.set("mpi.eager_limit=1048576").args(["unexpected", "3", "1048576"]));
    }
}

#[test]
fn collectives_from_every_root() {
    all_hardware().flat_map(|hardware| hardware.on_every_path(3, "collectives")).for_each(passes);
    for ranks in [1, 2, 5, 16] {
        passes(MODEL.run(ranks, "collectives"));
        passes(
            MODEL
                .run(ranks, "collectives")
                .set("mpi.collectives=host")
                .set("mpi.alltoall=post-all"),
        );
    }
}

#[test]
fn every_type_reduces_alike_in_the_switch_on_the_cards_and_on_the_hosts() {
    all_hardware().for_each(|hardware| passes(hardware.run(3, "datatypes")));
    passes(MODEL.run(3, "datatypes").set("network.aggregating_share=0"));
    passes(MODEL.run(3, "datatypes").set("mpi.collectives=host"));
}

#[test]
fn reductions_are_counted_where_they_ran() {
    let first_rank = |setting| MODEL.run(2, "messages").set(setting).report()["ranks"][0].clone();
    let counts = |setting| {
        let reductions = &first_rank(setting)["reductions"];
        ["in_network", "on_cards", "on_host"].map(|place| reductions[place].as_u64().unwrap())
    };
    assert_eq!(counts("mpi.collectives=network"), [1, 0, 1]);
    assert_eq!(counts("network.aggregating_share=0"), [1, 1, 1]);
    assert_eq!(counts("mpi.collectives=host"), [0, 0, 2]);
}

#[test]
fn all_to_all_by_rendezvous_posts_every_receive_only_when_told_to() {
    let peak = |setting| {
        let report = MODEL.run(16, "alltoall").args(["20000"]).set(setting).report();
        (0..16).filter_map(|rank| report["ranks"][rank]["posted"]["max_length"].as_u64()).max()
    };
    assert_eq!(peak("mpi.alltoall=auto"), Some(4));
    assert_eq!(peak("mpi.alltoall=post-all"), Some(16));
}

#[test]
fn communicators_keep_messages_apart() {
    all_hardware().for_each(|hardware| passes(hardware.run(5, "communicators").args(["3"])));
    passes(MODEL.run(5, "communicators").set("mpi.collectives=host").args(["3"]));
}

#[test]
fn context_ids_are_reused() {
    passes(MODEL.run(4, "communicators").args(["2100"]));
}

#[test]
fn queries_clocks_and_returned_errors() {
    all_hardware().for_each(|hardware| passes(hardware.run(2, "environment")));
}

#[test]
fn both_clocks_follow_the_link_rate() {
    for hardware in all_hardware() {
        let printed = hardware.run(2, "timed_transfer").finish().succeeded().stdout;
        let link_bit_s = if hardware.preset == "ecp5" { 3.84e9 } else { 100e9 };
        let on_the_link = 2.0 * 65_536.0 * 8.0 / link_bit_s;
        let times: Vec<f64> =
            printed.split_whitespace().map(|time| time.parse().unwrap()).collect();
        assert_eq!(times.len(), 2);
        for time in times {
            assert!((on_the_link..on_the_link * 1.1 + 6e-6).contains(&time), "{printed}");
        }
    }
}

#[test]
fn the_model_keeps_time_with_the_hardware() {
    for preset in ["datacenter", "ecp5"] {
        for (program, ranks) in [("timed_transfer", 2), ("datatypes", 2), ("collectives", 4)] {
            let [model, rtl] = ["model", "rtl"].map(|backend| {
                let report = Hardware { backend, preset, ..MODEL }.run(ranks, program).report();
                report["cycles"].as_f64().unwrap()
            });
            assert!((model / rtl - 1.0).abs() < 0.05, "{program} on {preset}: {model} and {rtl}");
        }
    }
}

#[test]
fn a_mistake_is_named() {
    for (mistake, status, phrase) in [
        ("rank", 1, "MPI_Send: dest=2 is not a rank of MPI_COMM_WORLD"),
        ("tag", 1, "MPI_Send: tag=2147483647 is not between 0 and MPI_TAG_UB"),
        ("length", 1, "a message holds at most 4294967295"),
        ("op", 1, "MPI_Allreduce: op=MPI_BAND does not apply to MPI_FLOAT"),
        ("truncate", 1, "MPI_ERR_TRUNCATE"),
        ("unsupported", 1, "MPI_Comm_join: this call is not supported"),
        ("contexts", 1, "all 2048 communicator ids are in use"),
        ("late", 1, "MPI_Barrier: called after MPI_Finalize"),
        ("address", 139, "bad pointer"),
        ("waitall", 124, "(source=MPI_ANY_SOURCE, tag=7, comm=MPI_COMM_WORLD), MPI_Issend(dest=1"),
        ("collective", 124, "MPI_Bcast(comm=MPI_COMM_WORLD)"),
    ] {
        MODEL.run(2, "misuse").args([mistake]).finish().ended(status, &[phrase]);
    }
}

/// Shows that the programs ask only what MPI promises, and that one binary serves both libraries.
#[test]
fn the_programs_pass_on_stock_mpich_and_its_binaries_pass_here() {
    let folder = scratch();
    for (program, ranks, arguments) in [
        ("messages", 2, &[][..]),
        ("requests", 2, &[]),
        ("alignment", 2, &["8", "1"]),
        ("long_stream", 2, &["100"]),
        ("long_queues", 2, &["unexpected", "10", "10"]),
        ("collectives", 2, &[]),
        ("datatypes", 2, &[]),
        ("reductions", 4, &[]),
        ("nonblocking", 4, &["overlap", "message-first", "user-operations", "rivals"]),
        ("communicators", 4, &["1"]),
    ] {
        let binary =
            crate::support::passed_on_stock_mpich(folder.path(), program, ranks, arguments);
        passes(Run::new("model", ranks, &binary).args(arguments));
    }
}

#[test]
fn every_symbol_of_stock_mpich_exists() {
    let symbols = |binary: &std::path::Path| -> std::collections::BTreeSet<String> {
        let loaded = finish(Command::new("ldd").arg(binary)).succeeded().stdout;
        let library = loaded.split_whitespace().find(|word| word.contains("/libmpi")).unwrap();
        let listed =
            finish(Command::new("nm").args(["-Dj", "--defined-only", library])).succeeded();
        let is_public = |name: &&str| name.starts_with("MPI_") || name.starts_with("PMPI_");
        listed.stdout.lines().filter(is_public).map(String::from).collect()
    };
    let folder = scratch();
    let (source, stock) =
        (in_repository("tests/programs/timed_transfer.c"), folder.path().join("stock"));
    finish(Command::new("mpicc.mpich").arg(source).arg("-o").arg(&stock)).succeeded();
    let (theirs, ours) = (symbols(&stock), symbols(&compile("timed_transfer")));
    assert!(theirs.len() > 1000);
    assert_eq!(theirs.difference(&ours).next(), None);
}
