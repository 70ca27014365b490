//! The simulator's own speed and memory. Each figure comes from a run in a process of its own.

use crate::measure::rounded;
use matchwire_job::{ChildRun, Cluster, ClusterOptions};
use matchwire_report::{Report, Stored};
use matchwire_settings::Backend;
use matchwire_system::Failure;
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::process::Stdio;

/// An embedded program, and arguments that are repeated to make it longer.
struct Workload {
    name: &'static str,
    ranks: usize,
    program: &'static str,
    arguments: &'static [&'static str],
    repeats: usize,
}

const STREAM: Workload = Workload {
    name: "stream",
    ranks: 2,
    program: "stream",
    arguments: &["1048576", "16"],
    repeats: 1,
};
const SMALL: Workload = Workload {
    name: "small-messages",
    ranks: 2,
    program: "pingpong",
    arguments: &["8"],
    repeats: 50,
};
const ALLTOALL: Workload = Workload {
    name: "alltoall",
    ranks: 64,
    program: "alltoall",
    arguments: &["16384"],
    repeats: 1,
};
const TENFOLD: Workload =
    Workload { name: "small-messages-x10", repeats: 10 * SMALL.repeats, ..SMALL };

/// A backend, whether it skips what is idle, and its threads.
type Variant = (Backend, bool, usize);

pub fn simulator(options: &ClusterOptions, cluster: &Cluster) -> Result<Vec<Value>, Failure> {
    let settings = &cluster.settings;
    if !settings.nic.matching.has_rtl() {
        let matching = settings.nic.matching.label();
        return Err(Failure::usage(format!("{matching} has no RTL, and this benchmark needs it")));
    }
    options.settings.preset.require_rtl(settings.preset, None)?;
    settings.topology(ALLTOALL.ranks).map_err(Failure::usage)?;
    let bench = Bench { options, cluster };
    let (plain, model) = ((Backend::Rtl, false, 1), (Backend::Model, true, 1));
    let (alone, threaded) =
        ((Backend::Rtl, true, 1), (Backend::Rtl, true, settings.sim.thread_count()));
    let mut rows = Vec::new();
    for workload in [STREAM, SMALL, ALLTOALL] {
        let (of_plain, of_alone) = (bench.run(&workload, plain)?, bench.run(&workload, alone)?);
        let (of_threaded, of_model) =
            (bench.run(&workload, threaded)?, bench.run(&workload, model)?);
        rows.extend([
            row(&workload, plain, &of_plain, ("itself", &of_plain)),
            row(&workload, alone, &of_alone, ("plain Verilator", &of_plain)),
            row(&workload, threaded, &of_threaded, ("one thread", &of_alone)),
            row(&workload, model, &of_model, ("rtl", &of_threaded)),
        ]);
        if workload.name == SMALL.name {
            for (variant, tenth) in [(threaded, &of_threaded), (model, &of_model)] {
                rows.push(row(
                    &TENFOLD,
                    variant,
                    &bench.run(&TENFOLD, variant)?,
                    ("a tenth", tenth),
                ));
            }
        }
    }
    Ok(rows)
}

fn row(
    workload: &Workload,
    variant: Variant,
    report: &Report,
    (name, baseline): (&str, &Report),
) -> Value {
    let (backend, skip_idle, threads) = variant;
    let speed = |report: &Report| report.cycles as f64 / report.wall_seconds;
    json!({
        "workload": workload.name,
        "ranks": workload.ranks,
        "backend": backend,
        "skip_idle": skip_idle,
        "threads": threads,
        "cycles": report.cycles,
        "wall_ms": rounded(1e3 * report.wall_seconds, 1),
        "cycles_per_s": speed(report) as u64,
        "peak_mib": report.simulator_bytes.map(|bytes| bytes >> 20),
        "baseline": name,
        "ratio_of_speed": rounded(speed(report) / speed(baseline), 3),
    })
}

struct Bench<'a> {
    options: &'a ClusterOptions,
    cluster: &'a Cluster,
}

impl Bench<'_> {
    fn run(
        &self,
        workload: &Workload,
        (backend, skip_idle, threads): Variant,
    ) -> Result<Report, Failure> {
        self.cluster.supervisor.check()?;
        let how = if skip_idle { "" } else { ", evaluating everything" };
        self.cluster.mention(&format!("timing {} on {backend}{how}", workload.name));
        let mut settings = self.cluster.settings;
        settings.sim.skip_idle = skip_idle;
        settings.sim.threads = NonZeroUsize::new(threads);
        let lost = |error| Failure::internal(format!("cannot run a workload: {error}"));
        let folder = tempfile::tempdir_in(self.cluster.embedded.folder()).map_err(lost)?;
        let file = folder.path().join("report.json");
        let child = ChildRun::new(workload.ranks, backend, &settings, self.options.timeout);
        let mut child = child.map_err(lost)?;
        let run = &mut child.command;
        run.args(["--quiet", "--report"])
            .arg(&file)
            .arg(self.cluster.embedded.program(workload.program));
        run.args(workload.arguments.repeat(workload.repeats)).stdout(Stdio::null());
        let failed = |status| {
            Failure::new(status, format!("{} failed, for the reason above", workload.name))
        };
        if let Some(failure) = child.finish().map_err(lost)? {
            return Err(failed(failure.status()));
        }
        Stored::read(&file)?.outcome.map_err(|stored| failed(stored.status))
    }
}
