//! `matchwire run`.

use crate::arguments::{Backend, RunArguments, RunOptions};
use crate::cluster::{Cluster, Task};
use crate::output::{self, Destination};
use crate::program;
use crate::report::Report;
use crate::summary::summary;
use matchwire_engine::Failure;
use std::time::Instant;

pub fn run(RunArguments { ranks, options, mut command }: RunArguments) -> Result<(), Failure> {
    let mut cluster = Cluster::new(&options.cluster)?;
    let program = program::find(&command.remove(0))?;
    let task = Task { ranks, program, arguments: command, ..Task::default() };
    run_and_report(&mut cluster, task, &options).map(drop)
}

/// Runs a task, then writes the report and the summary as the options ask.
pub fn run_and_report(
    cluster: &mut Cluster,
    task: Task,
    options: &RunOptions,
) -> Result<Report, Failure> {
    if options.wave.is_some() && cluster.backend != Backend::Rtl {
        return Err(Failure::usage(
            "--wave needs --backend rtl and a card that has RTL; the model has no signals",
        ));
    }
    let check = |option, path: &Option<_>| {
        path.as_ref().map(|path: &std::path::PathBuf| Destination::check(option, path)).transpose()
    };
    let (report_file, wave) =
        (check("--report", &options.report)?, check("--wave", &options.wave)?);

    if let Some(wave) = &wave {
        if report_file.as_ref().is_some_and(|report| report.path() == wave.path()) {
            return Err(Failure::usage(
                "--report and --wave name the same file; give each its own",
            ));
        }
        if wave.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("fst")) {
            return Err(Failure::usage("--wave writes VCD, not FST; name a .vcd file"));
        }
    }

    let started = Instant::now();
    let outcome = cluster.run(Task { wave: wave.as_ref().map(Destination::path), ..task })?;
    let report = Report::new(cluster, &outcome, started.elapsed());
    match (options.cluster.quiet, outcome.used_mpi) {
        (true, _) => {}
        (false, true) => output::note(&summary(&report)),
        (false, false) => output::note("no rank called MPI_Init, so there was nothing to simulate"),
    }
    if let Some(file) = report_file {
        file.write(&report.to_json())?;
    }
    Ok(report)
}
