//! `matchwire run` and `matchwire replay`.

use crate::cluster::{Cluster, Task};
use crate::outputs::Outputs;
use crate::recording::{self, Subject};
use crate::report::{kept_outcomes, report};
use crate::request::Request;
use matchwire_engine::{Application, Partitions};
use matchwire_recording::Recording;
use matchwire_report::{Conditions, InputSnapshot, Report, summary, to_json};
use matchwire_system::output::Destination;
use matchwire_system::{Failure, cannot};
use std::ffi::OsString;
use std::fs::File;
use std::time::Instant;

pub fn run(
    cluster: &mut Cluster,
    partitions: &mut Partitions,
    request: &Request,
) -> Result<(), Failure> {
    if !request.ignored.is_empty() {
        cluster.mention(&format!(
            "ignoring {}: the nodes are simulated, and each rank has your whole environment",
            request.ignored.join(", ")
        ));
    }
    if let Some(recording) = Subject::recording(&request.command)? {
        return replay(cluster, partitions, request, &recording);
    }
    // Also a program that cannot be run must leave no old report.
    let applications = request.applications();
    let programs = applications.iter().flatten().map(|application| &*application.program);
    let outputs = Outputs::claim(
        &request.outputs,
        cluster,
        &Vec::from_iter(programs),
        &request.named_files(),
    )?;
    let task = Task { applications: applications?, labels: request.labels, ..Task::default() };
    run_and_report(cluster, partitions, &request.command, task, outputs).map(drop)
}

fn replay(
    cluster: &mut Cluster,
    partitions: &mut Partitions,
    request: &Request,
    recording: &Recording,
) -> Result<(), Failure> {
    let ranks = recording::ranks_of(recording, request.sections.first().and_then(|own| own.ranks))?;
    recording::check_computing(recording, &cluster.settings)?;
    if request.outputs.record.is_some() {
        return Err(Failure::usage("that is a recording already; leave out --record"));
    }
    let outputs = Outputs::claim(&request.outputs, cluster, &[recording.path()], &[])?;
    let applications = vec![Application { ranks, ..Application::default() }];
    let task = Task { applications, replayed: Some(recording), ..Task::default() };
    run_and_report(cluster, partitions, &request.command, task, outputs).map(drop)
}

/// Runs a task, then writes its files and the summary.
pub fn run_and_report(
    cluster: &mut Cluster,
    partitions: &mut Partitions,
    command: &[OsString],
    task: Task,
    Outputs { report: report_file, trace, wave, record }: Outputs,
) -> Result<Report, Failure> {
    let replayed = task.replayed;
    let before = (report_file.is_some() && replayed.is_none())
        .then(|| InputSnapshot::new(&task.applications[0].program, command));
    let ranks = task.applications.iter().map(|application| application.ranks).sum();
    let start_recording = |record| recording::start(record, cluster, command, ranks);
    let recorded = record.as_ref().map(start_recording).transpose()?;
    let recording = recorded.as_ref().map(File::try_clone).transpose();
    let task = Task { recording: recording.map_err(cannot("start the recording"))?, ..task };
    let draft = trace.as_ref().map(Destination::draft).transpose()?;
    let (wave, started) = (wave.as_ref().map(Destination::path), Instant::now());
    let outcome = cluster.run_among(partitions, Task { wave, trace: draft.as_ref(), ..task });
    let wall = started.elapsed();
    // The trace of a deadlock or a crash is the one most wanted. One that failed itself is empty.
    let is_sound = |(_, draft): &(_, File)| draft.metadata().is_ok_and(|draft| draft.len() > 0);
    if let Some((trace, draft)) = trace.zip(draft).filter(is_sound) {
        trace.keep(draft)?;
    }
    let outcome = outcome?;
    if let Some((record, draft)) = record.zip(recorded) {
        if !outcome.used_mpi {
            return Err(Failure::usage("no rank called MPI_Init, so there is nothing to record"));
        }
        recording::keep(&record, draft)?;
    }
    let origin = before.map(InputSnapshot::after_run);
    let of_recording = || replayed.filter(|_| report_file.is_some()).map(recording::origin_of);
    let origin = origin.or_else(of_recording).unwrap_or_default();
    let conditions = Conditions::new(origin, cluster.backend, &cluster.settings);
    let mut report = report(conditions, &cluster.settings, &outcome, wall);
    report.replay = replayed.map(|_| kept_outcomes(&outcome));
    cluster.mention(&match outcome.used_mpi {
        true => summary(&report),
        false => "no rank called MPI_Init, so there was nothing to simulate".into(),
    });
    if let Some(file) = report_file {
        file.write(&to_json(&report))?;
    }
    Ok(report)
}
