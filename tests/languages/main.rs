//! Programs in C++, Fortran and Python, and the ways in which they are built and started.

#[path = "../support/mod.rs"]
mod support;

mod abis;

use std::path::{Path, PathBuf};
use std::process::Command;
use support::{BACKENDS, Run, compile, finish, in_repository, matchwire, scratch};
use tempfile::TempDir;

const FORTRAN: [&str; 2] = ["tests/languages/bindings.f90", "tests/languages/fixed_form.f"];
const CXX: [&str; 1] = ["tests/languages/sample_sort.cpp"];

/// The compiler runs in the folder, since Fortran's leaves modules there.
fn build(folder: &TempDir, compiler: &mut Command, sources: &[&str]) -> PathBuf {
    let sources = sources.iter().map(|source| in_repository(source));
    finish(compiler.current_dir(folder).args(sources).args(["-o", "program"])).succeeded();
    folder.path().join("program")
}

#[test]
fn cxx_through_our_wrapper_and_mpichs() {
    let folder = scratch();
    let ours = build(&folder, matchwire().args(["c++", "-Wall", "-Wextra", "-Werror"]), &CXX);
    Run::new("rtl", 3, ours).passes();
    Run::new("model", 3, build(&folder, &mut Command::new("mpicxx.mpich"), &CXX)).passes();
}

#[test]
fn all_three_fortran_bindings_through_our_wrapper_and_mpichs() {
    let folder = scratch();
    Run::new("rtl", 3, build(&folder, matchwire().arg("fc"), &FORTRAN)).passes();
    let theirs = build(&folder, &mut Command::new("mpifort.mpich"), &FORTRAN);
    let run = Run::new("model", 3, theirs).options(["--quiet"]).finish().succeeded();
    assert_eq!((&*run.stdout, &*run.stderr), ("ok\n", ""));
}

#[test]
fn exceptions_pass_through_the_library() {
    let (folder, source) = (scratch(), ["tests/languages/exceptions.cpp"]);
    Run::new("model", 2, build(&folder, matchwire().args(["c++", "-pthread"]), &source)).passes();
}

#[test]
fn the_sentinels_of_mpi_f08_through_our_wrapper_and_mpichs() {
    let (folder, source) = (scratch(), ["tests/languages/sentinels.f90"]);
    for compiler in [matchwire().arg("fc"), &mut Command::new("mpifort.mpich")] {
        Run::new("model", 3, build(&folder, compiler, &source)).passes();
    }
}

/// `make test` installs mpi4py there.
#[test]
fn python_through_mpi4py() {
    let script = in_repository("tests/languages/objects.py");
    Run::new("rtl", 3, in_repository("target/venv/bin/python")).args([script]).passes();
}

#[test]
fn cmake_finds_the_wrappers() {
    let (folder, home) = (scratch(), finish(matchwire().arg("home")).succeeded().stdout);
    let in_folder = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    };
    let (cmake, home) = (Path::new("cmake"), Path::new(home.trim_end()));
    let source = in_repository("tests/languages");
    finish(in_folder(cmake).arg(format!("-DMPI_HOME={}", home.display())).arg(source)).succeeded();
    finish(in_folder(cmake).args(["--build", "."])).succeeded();
    for program in ["./sample_sort", "./bindings"] {
        let libraries = finish(in_folder("ldd".as_ref()).arg(program)).succeeded().stdout;
        assert!(libraries.contains(&format!("{}/libmpi.so.12", home.display())), "{libraries}");
        let run = finish(in_folder(&home.join("bin/mpiexec")).args(["-n", "3", program]));
        assert_eq!(run.succeeded().stdout, "ok\n");
    }
}

#[test]
fn a_missing_compiler_is_named_with_the_cure() {
    for (wrapper, variable) in [("c++", "MATCHWIRE_CXX"), ("fc", "MATCHWIRE_FC")] {
        finish(matchwire().args([wrapper, "app"]).env(variable, "no-such-compiler"))
            .ended(127, &["no-such-compiler", variable]);
    }
    finish(matchwire().args(["fc", "app"]).env("MATCHWIRE_FC", "cc"))
        .ended(126, &["is not GNU Fortran"]);
}

#[test]
fn a_rank_may_be_started_by_another_program() {
    for starter in [
        &["env", "A=b"][..],
        &["sh", "-c", "sleep 0.1; \"$0\"; true"],
        &["valgrind", "--quiet", "--tool=none"],
        &["gdb", "-batch-silent", "-nx", "-return-child-result", "-ex", "run", "--args"],
    ] {
        Run::new("model", 2, starter[0]).args(&starter[1..]).args([compile("modes")]).passes();
    }
}

fn outside(folder: &TempDir) -> PathBuf {
    build(folder, matchwire().args(["cc", "-fopenmp", "-pthread"]), &["tests/programs/outside.c"])
}

#[test]
fn ranks_may_have_threads_and_children() {
    let folder = scratch();
    let program = outside(&folder);
    BACKENDS.iter().for_each(|backend| Run::new(backend, 2, &program).passes());
}

#[test]
fn waiting_outside_mpi_is_no_deadlock() {
    let folder = scratch();
    let (program, pipe) = (outside(&folder), folder.path().join("pipe"));
    finish(Command::new("mkfifo").arg(&pipe)).succeeded();
    Run::new("model", 2, program).options(["--timeout", "60"]).args([pipe]).passes();
}

#[test]
fn a_timeout_ends_the_run_and_says_what_the_ranks_did() {
    let run = Run::new("model", 2, "sleep").args(["3600"]);
    run.options(["--timeout", "0.3"]).finish().ended(124, &["--timeout", "not called MPI_Init"]);
    for seconds in ["0", "soon", "nan", "1e400"] {
        let run = Run::new("model", 2, "true").options(["--timeout", seconds]);
        run.finish().ended(2, &["a number of seconds above 0"]);
    }
}
