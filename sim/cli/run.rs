//! `matchwire run`.

use crate::arguments::RunArguments;
use crate::cluster::{Cluster, Task};
use crate::launcher::{Launcher, Section};
use crate::outputs::Outputs;
use crate::program;
use crate::report::profile::Profile;
use crate::report::{Before, Report, to_json};
use crate::summary::summary;
use matchwire_engine::{Application, Parts};
use matchwire_shell::Failure;
use matchwire_shell::output::Destination;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::time::Instant;

pub fn run(arguments: RunArguments) -> Result<(), Failure> {
    let mut cluster = Cluster::new(&arguments.options.cluster)?;
    if let Some(copies @ 2..) = matchwire_peers::launched_copies() {
        cluster.mention(&format!(
            "warning: each of mpiexec's {copies} processes simulates the whole job. To divide it \
             among them, give --partitioned before the program."
        ));
    }
    run_on(&mut cluster, &mut Parts::alone(), arguments)
}

pub fn run_on(
    cluster: &mut Cluster,
    parts: &mut Parts,
    arguments: RunArguments,
) -> Result<(), Failure> {
    let RunArguments { options, command, launcher, .. } = arguments;
    if !launcher.ignored.is_empty() {
        cluster.mention(&format!(
            "ignoring {}: each rank has a simulated node of its own, and your whole environment",
            launcher.ignored.join(", ")
        ));
    }
    // Also a program that cannot be run must leave no old report.
    let applications = applications(&launcher);
    let programs = applications.iter().flatten().map(|application| &*application.program);
    let outputs = Outputs::claim(
        &options,
        cluster.backend,
        &Vec::from_iter(programs),
        &launcher.named_files(),
    )?;
    let task = Task { applications: applications?, labels: launcher.labels, ..Task::default() };
    run_and_report(cluster, parts, &command, task, outputs).map(drop)
}

pub fn applications(launcher: &Launcher) -> Result<Vec<Application>, Failure> {
    let application = |section: &Section| {
        let enter = |folder: &PathBuf| {
            let refusal =
                |error| Failure::usage(format!("cannot use -wdir {}: {error}", folder.display()));
            folder.join(".").metadata().and_then(|_| folder.canonicalize()).map_err(refusal)
        };
        let folder = section.folder.as_ref().map(enter).transpose()?;
        Ok(Application {
            ranks: section.ranks.unwrap_or(1),
            program: program::find_for(folder.as_deref(), &section.command[0])?,
            arguments: section.command[1..].into(),
            environment: [&*launcher.environment, &section.environment].concat(),
            folder,
        })
    };
    launcher.sections.iter().map(application).collect()
}

/// Runs a task, then writes its files and the summary.
pub fn run_and_report(
    cluster: &mut Cluster,
    parts: &mut Parts,
    command: &[OsString],
    task: Task,
    Outputs { report: report_file, trace, wave }: Outputs,
) -> Result<Report, Failure> {
    let before = report_file.is_some().then(|| Before::new(&task.applications[0].program, command));
    let draft = trace.as_ref().map(Destination::draft).transpose()?;
    let (wave, started) = (wave.as_ref().map(Destination::path), Instant::now());
    let outcome = cluster.run_among(parts, Task { wave, trace: draft.as_ref(), ..task });
    let wall = started.elapsed();
    // The trace of a deadlock or a crash is the one most wanted. One that failed itself is empty.
    let is_sound = |(_, draft): &(_, File)| draft.metadata().is_ok_and(|draft| draft.len() > 0);
    if let Some((trace, draft)) = trace.zip(draft).filter(is_sound) {
        trace.keep(draft)?;
    }
    let outcome = outcome?;
    let origin = before.map(Before::after_run).unwrap_or_default();
    let mut report = Report::new(origin, cluster, &outcome, wall);
    cluster.mention(&match outcome.used_mpi {
        true => summary(&report),
        false => "no rank called MPI_Init, so there was nothing to simulate".into(),
    });
    if let Some(file) = report_file {
        report.profile = Some(Profile::new(&outcome));
        file.write(&to_json(&report))?;
    }
    Ok(report)
}
