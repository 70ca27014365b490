//! Runs a benchmark's program, and reads what it prints.

use clap::ValueEnum;
use matchwire_engine::{Application, Outcome};
use matchwire_job::{Cluster, Task};
use matchwire_system::Failure;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

/// The name and the help of a value on the command line.
pub fn describe(value: &impl ValueEnum) -> (String, String) {
    let value = value.to_possible_value().unwrap_or_default();
    (value.get_name().into(), value.get_help().map(ToString::to_string).unwrap_or_default())
}

/// Runs an embedded program, or one with a full path, on two ranks. It prints a line of `N` numbers
/// for each point.
pub fn measure<const N: usize>(
    cluster: &mut Cluster,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    measure_on(cluster, 2, program, arguments)
}

pub fn measure_on<const N: usize>(
    cluster: &mut Cluster,
    ranks: usize,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    measure_with(cluster, ranks, program, arguments, None)
}

/// The same with a trace, which gives the outcome its journeys.
pub fn follow<const N: usize>(
    cluster: &mut Cluster,
    ranks: usize,
    program: &str,
    arguments: impl IntoIterator<Item = String>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    let trace = scratch_file(cluster)?;
    measure_with(cluster, ranks, program, arguments, Some(&trace))
}

fn measure_with<const N: usize>(
    cluster: &mut Cluster,
    ranks: usize,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
    trace: Option<&File>,
) -> Result<(Vec<[f64; N]>, Outcome), Failure> {
    let (text, outcome) = text_of_run(cluster, ranks, program, arguments, trace)?;
    let parse = |line: &str| {
        let numbers: Option<Vec<f64>> = line.split(' ').map(|word| word.parse().ok()).collect();
        let point = numbers.and_then(|numbers| numbers.try_into().ok());
        point.ok_or_else(|| Failure::internal(format!("a benchmark printed `{line}`")))
    };
    Ok((text.lines().map(parse).collect::<Result<_, _>>()?, outcome))
}

/// What a program prints, whatever its form.
pub fn text_of_run(
    cluster: &mut Cluster,
    ranks: usize,
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = String>,
    trace: Option<&File>,
) -> Result<(String, Outcome), Failure> {
    let mut capture = scratch_file(cluster)?;
    let application = Application {
        ranks,
        program: cluster.embedded.folder().join(&program),
        arguments: arguments.into_iter().map(Into::into).collect(),
        ..Application::default()
    };
    let outcome = cluster.run(Task {
        applications: vec![application],
        stdout: Some(capture.try_clone().map_err(lost)?),
        log_matches: true,
        trace,
        ..Task::default()
    })?;
    let mut text = String::new();
    capture.rewind().and_then(|()| capture.read_to_string(&mut text)).map_err(lost)?;
    Ok((text, outcome))
}

fn scratch_file(cluster: &Cluster) -> Result<File, Failure> {
    tempfile::tempfile_in(cluster.embedded.folder()).map_err(lost)
}

fn lost(error: io::Error) -> Failure {
    Failure::internal(format!("cannot capture a benchmark's output: {error}"))
}

pub fn rounded(figure: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (figure * scale).round() / scale
}
