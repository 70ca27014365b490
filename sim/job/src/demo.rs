//! `matchwire demo`: runs examples/demo.c and explains what happened.

use crate::cluster::{Cluster, ClusterOptions, Task};
use crate::outputs::{OutputPaths, Outputs};
use crate::run::run_and_report;
use matchwire_engine::{Application, Partitions};
use matchwire_system::Failure;
use matchwire_system::output;

pub fn demo(ranks: usize, options: &ClusterOptions, paths: &OutputPaths) -> Result<(), Failure> {
    if ranks < 2 {
        return Err(Failure::usage("the demo needs at least 2 ranks"));
    }
    let mut cluster = Cluster::exact(options)?;
    let (program, command) = (cluster.embedded.program("demo"), ["demo".into()]);
    let outputs = Outputs::claim(paths, &cluster, &[&program], &[])?;
    let task = Task {
        applications: vec![Application { ranks, program, ..Application::default() }],
        ..Task::default()
    };
    let report = run_and_report(&mut cluster, &mut Partitions::alone(), &command, task, outputs)?;
    if options.quiet {
        return Ok(());
    }
    let first = &report.ranks[0];
    output::print(&format!(
        "
That was an ordinary MPI program, examples/demo.c. Each rank was a process with a simulated
network card, and the cards were joined by a simulated switch.

Every message must be matched with its receive. Walking a list, rank 0 would have inspected up to
{} receives for one message. Its card hashes instead, and no match took more than {} cycles.

Next:
  matchwire cc -o app app.c     build your own program (one built for MPICH runs as it is)
  matchwire run -n 4 ./app      run it
  matchwire bench               list the benchmarks
  matchwire config              list what you can change
",
        first.posted.max_search, first.matcher.max_cycles
    ))
}
