//! Programs that were built for Open MPI, or for the standard ABI.

use crate::support::{Run, finish, in_repository, matchwire, replay, scratch};
use crate::{CXX, FORTRAN, build};
use matchwire_abi::header;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// Of `tests/programs`, each with its ranks.
const PROGRAMS: &[(&str, usize)] = &[
    ("faces", 2),
    ("caching", 2),
    ("derived_types", 3),
    ("endings", 2),
    ("files", 3),
    ("groups", 4),
    ("modes", 2),
    ("threads", 2),
    ("windows", 3),
];

fn open_mpi(_: &TempDir) -> Command {
    let mut compiler = Command::new("mpicc.openmpi");
    compiler.arg("-DOMPI_OMIT_MPI1_COMPAT_DECLS=0");
    compiler
}

/// `make test` installs the header. The linker is given a library that has only the names.
fn standard(folder: &TempDir) -> Command {
    let (header, library) = (in_repository("target/mpich/include/mpi_abi.h"), "./libmpi_abi.so.1");
    std::fs::copy(header, folder.path().join("mpi.h")).unwrap();
    let functions = header::functions().into_iter().chain(header::extensions());
    let names = functions
        .map(|function| format!("void {0}(void) {{}}\nvoid P{0}(void) {{}}\n", function.name));
    std::fs::write(folder.path().join("names.c"), names.collect::<String>()).unwrap();
    if !folder.path().join(library).exists() {
        let flags = ["-shared", "-Wl,-soname,libmpi_abi.so.1", "names.c", "-o", library];
        finish(Command::new("cc").current_dir(folder).args(flags)).succeeded();
    }
    let mut compiler = Command::new("cc");
    compiler.args(["-I.", "-Wl,--no-as-needed", library]);
    compiler
}

fn built(compiler: fn(&TempDir) -> Command, folder: &TempDir, name: &str) -> PathBuf {
    let source = format!("tests/programs/{name}.c");
    build(folder, compiler(folder).args(["-w", "-pthread"]), &[&source])
}

fn c_programs_pass(compiler: fn(&TempDir) -> Command) {
    let folder = scratch();
    for &(name, ranks) in PROGRAMS {
        let backend = if name == "faces" { "rtl" } else { "model" };
        let run = Run::new(backend, ranks, built(compiler, &folder, name));
        run.args((name == "files").then_some(folder.path())).passes();
    }
}

#[test]
fn c_with_open_mpis_abi() {
    c_programs_pass(open_mpi);
}

#[test]
fn c_with_the_standard_abi() {
    c_programs_pass(standard);
}

#[test]
fn the_test_of_faces_holds_without_one() {
    Run::new("model", 2, crate::support::compile("faces")).passes();
}

#[test]
fn a_recording_made_through_a_face_replays_in_the_same_time() {
    for compiler in [open_mpi, standard] {
        let folder = scratch();
        let (program, file) = (built(compiler, &folder, "faces"), folder.path().join("calls"));
        let ran = Run::new("model", 2, program).recorded_in(&file).report();
        let replayed = replay(&file, &["--backend", "model", "--set", "host.compute=none"]);
        let seconds = |report: &serde_json::Value| report["simulated_seconds"].as_f64().unwrap();
        assert!((seconds(&replayed) / seconds(&ran) - 1.0).abs() < 0.02);
    }
}

#[test]
fn cxx_with_open_mpis_abi() {
    let folder = scratch();
    for source in [CXX, ["tests/languages/exceptions.cpp"], ["tests/languages/classes.cpp"]] {
        let program = build(&folder, &mut Command::new("mpicxx.openmpi"), &source);
        assert_eq!(Run::new("model", 2, program).finish().succeeded().stdout, "ok\n");
    }
}

#[test]
fn all_three_fortran_bindings_with_open_mpis_abi() {
    let folder = scratch();
    for sources in [&FORTRAN[..], &["tests/languages/sentinels.f90"]] {
        let mut compiler = Command::new("mpifort.openmpi");
        let program = build(&folder, compiler.arg("-fallow-argument-mismatch"), sources);
        Run::new("model", 3, program).passes();
    }
}

/// As conda's programs have. It comes before the search path, and so loads Open MPI's own libraries.
#[test]
fn an_rpath_to_open_mpi_changes_nothing() {
    let library =
        finish(Command::new("cc").arg("-print-file-name=libmpi.so.40")).succeeded().stdout;
    let rpath = format!("-Wl,--disable-new-dtags,-rpath,{}", library.rsplit_once('/').unwrap().0);
    let folder = scratch();
    let mut compiler = Command::new("mpifort.openmpi");
    let fortran = build(&folder, compiler.args([&rpath, "-fallow-argument-mismatch"]), &FORTRAN);
    Run::new("model", 3, fortran).passes();
    let c = build(&folder, open_mpi(&folder).arg(&rpath), &["tests/programs/faces.c"]);
    Run::new("model", 2, c).passes();
}

#[test]
fn python_may_load_open_mpis_library_later() {
    let run = Run::new("model", 3, in_repository("target/venv/bin/python"));
    run.env("MPI4PY_MPIABI", "openmpi")
        .args([in_repository("tests/languages/objects.py")])
        .passes();
}

#[test]
fn fortran_with_files_and_threads_through_each_wrapper() {
    let (folder, source) = (scratch(), ["tests/languages/files_and_threads.f90"]);
    let [mut mpich, mut open_mpi] = ["mpifort.mpich", "mpifort.openmpi"].map(Command::new);
    for compiler in [matchwire().arg("fc"), &mut mpich, &mut open_mpi] {
        let run = Run::new("model", 3, build(&folder, compiler.arg("-fopenmp"), &source));
        run.options(["-wdir".as_ref(), folder.path().as_os_str()]).passes();
    }
}

/// Debian's h5py is serial without it.
#[test]
fn a_rank_is_told_its_place_on_its_node() {
    let script = "echo $MATCHWIRE_RANK $MPI_LOCALRANKID $MPI_LOCALNRANKS";
    let run = Run::new("model", 3, "sh").options(["-ppn", "2"]).args(["-c", script]).finish();
    let mut lines = Vec::from_iter(run.stdout.lines());
    lines.sort_unstable();
    assert_eq!(lines, ["0 0 2", "1 1 2", "2 0 1"]);
}
