//! The commands that take a recording: each starts from what was in force when that was made.

use crate::arguments::RunOptions;
use crate::arguments::{ClusterArguments, CompareArguments, ReplayArguments, SweepArguments};
use matchwire_compare::CompareOptions;
use matchwire_job::{ClusterOptions, Recording, Request, Section, Subject, Unsaid};
use matchwire_sweep::SweepOptions;
use matchwire_system::Failure;

fn cluster(
    given: ClusterArguments,
    recording: Option<&Recording>,
) -> Result<ClusterOptions, Failure> {
    let preset = given.settings.preset.preset.is_none();
    let unsaid = Unsaid { backend: given.backend.is_none(), preset };
    let mut cluster = ClusterOptions::from(given);
    recording.map(|recording| cluster.start_from(recording, unsaid)).transpose()?;
    Ok(cluster)
}

pub fn replay(arguments: ReplayArguments) -> Result<(ClusterOptions, Request), Failure> {
    let ReplayArguments { ranks, options, file, .. } = arguments;
    let recording = Recording::open(&file).map_err(Failure::usage)?;
    let ranks = ranks.or(Some(recording.header.ranks.into()));
    let outputs = options.outputs();
    let request = Request {
        command: vec![file.clone().into()],
        sections: vec![Section { ranks, command: vec![file.into()], ..Section::default() }],
        outputs,
        ..Request::default()
    };
    Ok((cluster(options.cluster, Some(&recording))?, request))
}

/// For `run`, whose program may be a recording too.
pub fn run(options: RunOptions, request: &Request) -> Result<ClusterOptions, Failure> {
    cluster(options.cluster, Subject::recording(&request.command)?.as_ref())
}

pub fn sweep(arguments: SweepArguments) -> Result<SweepOptions, Failure> {
    let SweepArguments { ranks, output, jobs, shard, options, command } = arguments;
    let endings = options.outputs();
    let cluster = cluster(options.cluster, Subject::recording(&command)?.as_ref())?;
    Ok(SweepOptions { ranks, cluster, command, folder: output, endings, jobs, shard })
}

pub fn compare(arguments: CompareArguments) -> Result<CompareOptions, Failure> {
    let CompareArguments { ranks, repeats, jobs, json, output, cluster: given, command } =
        arguments;
    let cluster = cluster(given, Subject::recording(&command)?.as_ref())?;
    Ok(CompareOptions { ranks, cluster, command, repeats, jobs, json, page: output })
}
