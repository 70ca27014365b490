//! `matchwire run --partitioned`: one of several processes that share a cluster.

use crate::arguments::RunArguments;
use crate::cluster::Cluster;
use crate::report::{Before, Origin};
use crate::{output, run};
use matchwire_engine::Parts;
use matchwire_peers::Peers;
use matchwire_shell::{Failure, Supervisor};
use std::rc::Rc;
use std::time::Duration;

const TIME_TO_LEAVE: Duration = Duration::from_secs(20);

/// Only the first part speaks, and writes the report. All end with the same status.
pub fn run(arguments: RunArguments) -> Result<(), Failure> {
    let supervisor =
        Rc::new(Supervisor::start(Some("the launcher will stop the run's other parts"))?);
    let mut peers = Peers::join().map_err(Failure::usage)?;
    let mut parts = Parts::new(&mut peers);
    let is_first = parts.share().part == 0;
    let own_failure = take_part(arguments, supervisor.clone(), &mut parts).err();
    let (failure, all_have_answered) = parts.part_ways(&supervisor, own_failure);
    // Before leaving, since a launcher may kill the rest as soon as one part exits with a failure.
    if let Some(failure) = failure.as_ref().filter(|_| is_first || !all_have_answered) {
        output::note(&failure.to_string());
    }
    let status = failure.map_or(0, |failure| failure.status()).into();
    if all_have_answered {
        std::thread::spawn(move || exit_if_leaving_hangs(status));
        peers.leave().map_err(Failure::internal)?;
    }
    std::process::exit(status)
}

fn exit_if_leaving_hangs(status: i32) {
    std::thread::sleep(TIME_TO_LEAVE);
    output::note(&format!(
        "the run is over, but the system's MPI has not returned from MPI_Finalize in {} s. Leaving \
         without it, which the launcher may call a failure.",
        TIME_TO_LEAVE.as_secs()
    ));
    // The library's exit handlers might hang too.
    signal_hook::low_level::exit(status)
}

fn take_part(
    mut arguments: RunArguments,
    supervisor: Rc<Supervisor>,
    parts: &mut Parts,
) -> Result<(), Failure> {
    let (share, ranks) = (parts.share(), arguments.ranks);
    if share.parts > ranks {
        return Err(Failure::usage(format!(
            "{} parts are too many for {ranks} ranks; give mpiexec -n {ranks} or fewer",
            share.parts
        )));
    }
    if share.part > 0 {
        (arguments.options.cluster.quiet, arguments.options.report) = (true, None);
    }
    let mut cluster = Cluster::under(supervisor, &arguments.options.cluster)?;
    let applications = run::applications(&arguments.launcher)?;
    let files =
        Vec::from_iter(applications.iter().map(|one| Before::new(&one.program, &[]).origin));
    let builds = Vec::from_iter(files.iter().map(Origin::build));
    let ranks = Vec::from_iter(applications.iter().map(|one| one.ranks.to_string()));
    let own = [
        ("matchwire's build", files[0].simulator()),
        ("the program's build", builds.join(" : ")),
        ("the list of its arguments", format!("{:?}", &arguments.command[1..])),
        ("-n", ranks.join(" : ")),
    ];
    let terms = own.map(|(name, value)| (name.into(), value)).into_iter().chain(cluster.terms());
    let all: Vec<Vec<(String, String)>> = parts.compare(&cluster.supervisor, terms.collect())?;
    for (part, theirs) in all.iter().enumerate() {
        if let Some(((name, first), (_, other))) = all[0].iter().zip(theirs).find(|(a, b)| a != b) {
            return Err(Failure::usage(format!(
                "{name} is {first} in part 0, but {other} in part {part}; give every part the same"
            )));
        }
    }
    run::run_on(&mut cluster, parts, arguments)
}
