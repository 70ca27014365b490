//! Tools that a distribution ships too old or broken are refused with a cure, by stand-ins for them.

use crate::support::{Finished, Run, compile, finish, in_repository, scratch, write_script};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

/// Runs `need.sh` with only these scripts, and the plainest tools, on its path.
fn need(tool: &str, scripts: &[(&str, &str)]) -> Finished {
    let folder = scratch();
    for name in ["cat", "cut", "env", "grep", "mktemp", "rm", "sed"] {
        symlink(Path::new("/usr/bin").join(name), folder.path().join(name)).unwrap();
    }
    for (name, text) in scripts {
        write_script(&folder.path().join(name), &format!("#!/bin/sh\n{text}\n"));
    }
    finish(Command::new(in_repository("sim/need.sh")).arg(tool).env("PATH", folder.path()))
}

#[test]
fn an_old_verilator_and_an_mpi_whose_ranks_are_alone_are_refused() {
    need("verilator", &[("verilator", "echo Verilator 5.020 2024-01-01")]).succeeded();
    need("verilator", &[("verilator", "echo Verilator 4.038 2020-07-11")])
        .ended(1, &["is 4.038", "conda-forge"]);
    let jammy =
        [("id", "echo 0"), ("apt-get", "echo $1"), ("apt-cache", "echo ' Candidate: 4.038-1'")];
    let refused = need("verilator", &jammy).ended(1, &["package is 4.038-1", "conda-forge"]);
    assert_eq!(refused.stdout, "update\n");

    let mpich = |sizes| need("mpicc.mpich", &[("mpicc.mpich", ""), ("mpiexec.mpich", sizes)]);
    mpich("echo size 2; echo size 2").succeeded();
    mpich("echo size 1; echo size 1").ended(1, &["every process rank 0", "4.2.0-5.1"]);

    // Without the launcher's socket, each process is a job of its own.
    let run = Run::new("model", 2, compile("modes")).options(["--partitioned"]);
    let run = run.env("PMI_SIZE", "2").env("PMI_RANK", "0").finish();
    assert_eq!(run.ended(2, &["tells each that it is alone"]).stdout, "");
}
