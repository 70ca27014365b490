//! Compiles C programs, runs `matchwire` on them and reads what it says.

#![allow(dead_code, reason = "each test file uses its own part")]

use serde_json::Value;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};
use tempfile::{NamedTempFile, TempDir};

pub const BACKENDS: &[&str] = &["model", "rtl"];

/// The command under test, with a cache of its own.
pub fn matchwire() -> Command {
    with_own_cache(Command::new(env!("CARGO_BIN_EXE_matchwire")))
}

/// The system's, to which the caller adds what it is to start.
pub fn mpiexec(processes: usize) -> Command {
    let mut command = with_own_cache(Command::new("mpiexec.mpich"));
    command.args(["-n", &processes.to_string()]);
    command
}

fn with_own_cache(mut command: Command) -> Command {
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).stdin(Stdio::null());
    command
}

/// A folder that goes away with the value.
pub fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// Another process writes it, since it could not be run while a fork of ours had it open.
pub fn write_script(path: &Path, text: &str) {
    let write = r#"printf %s "$1" >"$0" && chmod +x "$0""#;
    finish(Command::new("sh").args(["-c", write]).arg(path).arg(text)).succeeded();
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Builds `NAME.c` of the tests, examples or benchmarks with `matchwire cc`, once per test binary.
pub fn compile(name: &str) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let sources = [
            "tests/programs",
            "examples",
            "examples/c",
            "examples/handlers",
            "sim/embedded/programs",
        ]
        .map(|dir| in_repository(&format!("{dir}/{name}.c")));
        let source = sources.iter().find(|source| source.exists()).expect("the source exists");
        let folder = scratch();
        let draft = folder.path().join(name);
        let flags = ["cc", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o"];
        finish(matchwire().args(flags).args([&draft, source]).arg("-lm")).succeeded();
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.mpi"));
        std::fs::rename(draft, &program).unwrap();
        program
    };
    built.entry(name.into()).or_insert_with(build).clone()
}

/// Builds a self-checking program with stock MPICH into `folder`, and requires its "ok" there.
pub fn passed_on_stock_mpich(
    folder: &Path,
    name: &str,
    ranks: usize,
    arguments: &[&str],
) -> PathBuf {
    let (source, binary) = (in_repository(&format!("tests/programs/{name}.c")), folder.join(name));
    finish(Command::new("mpicc.mpich").arg(source).arg("-o").arg(&binary)).succeeded();
    let stdout = finish(mpiexec(ranks).arg(&binary).args(arguments)).succeeded().stdout;
    assert!(stdout.contains("ok\n"), "{name}: {stdout}");
    binary
}

/// All of a report that was simulated.
pub fn figures(report: Value) -> Value {
    let fields = ["cycles", "simulated_seconds", "ranks", "cards", "links", "profile"];
    fields.into_iter().map(|field| (field, report[field].clone())).collect()
}

/// A `matchwire run` in the making.
pub struct Run {
    command: Command,
    program: Vec<std::ffi::OsString>,
}

impl Run {
    /// With computation free, so that its cycles are exact.
    pub fn new(backend: &str, ranks: usize, program: impl AsRef<OsStr>) -> Self {
        Self::with_defaults(backend, ranks, program).set("host.compute=none")
    }

    pub fn with_defaults(backend: &str, ranks: usize, program: impl AsRef<OsStr>) -> Self {
        let mut command = matchwire();
        command.args(["run", "--backend", backend, "-n", &ranks.to_string()]);
        Self { command, program: vec![program.as_ref().into()] }
    }

    /// Adds options of `run`, such as `["--preset", "ecp5"]`.
    pub fn options(mut self, options: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(options);
        self
    }

    /// Adds `--set KEY=VALUE`.
    pub fn set(self, assignment: &str) -> Self {
        self.options(["--set", assignment])
    }

    pub fn recorded_in(self, file: &Path) -> Self {
        self.options(["--record".as_ref(), file.as_os_str()])
    }

    /// Has the system's `mpiexec` start it with `--partitioned`. It must come before any `env`.
    pub fn in_partitions(self, partitions: usize) -> Self {
        let mut command = mpiexec(partitions);
        command.arg(self.command.get_program()).args(self.command.get_args()).arg("--partitioned");
        Self { command, ..self }
    }

    /// Adds arguments of the program.
    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.program.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn into_command(mut self) -> Command {
        self.command.args(self.program);
        self.command
    }

    pub fn finish(self) -> Finished {
        finish(&mut self.into_command())
    }

    /// Runs a self-checking program, and requires its "ok".
    #[track_caller]
    pub fn passes(self) {
        let finished = self.finish().succeeded();
        assert_eq!(finished.stdout, "ok\n", "{}", finished.command);
    }

    /// Runs it, requires success and returns the report.
    #[track_caller]
    pub fn report(self) -> Value {
        let file = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        self.options(["--report".as_ref(), file.path().as_os_str()]).finish().succeeded();
        serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap()
    }
}

/// What a command left behind.
#[derive(Debug)]
pub struct Finished {
    pub command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    Finished {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.ended(0, &[])
    }

    /// Requires this exit status, and each of these phrases on stderr.
    #[track_caller]
    pub fn ended(self, status: i32, phrases: &[&str]) -> Self {
        let Self { command, stdout, stderr, .. } = &self;
        assert_eq!(self.status, Some(status), "{command}\n{stdout}{stderr}");
        for phrase in phrases {
            assert!(stderr.contains(phrase), "no `{phrase}` from {command}\n{stderr}");
        }
        self
    }
}

/// `matchwire replay` with these options. It requires success, and returns the report.
#[track_caller]
pub fn replay(recording: &Path, options: &[&str]) -> Value {
    let file = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut command = matchwire();
    command.args(["replay", "--report"]).arg(file.path()).args(options).arg(recording);
    finish(&mut command).succeeded();
    serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap()
}
