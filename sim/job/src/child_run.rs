//! A `matchwire run` in a process of its own, for the commands that make several.

use matchwire_settings::{Backend, Settings, text_of};
use matchwire_system::{Failure, status};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use std::fs::{self, File};
use std::io;
use std::num::NonZeroUsize;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub struct ChildRun {
    /// The caller adds any more options, and the program.
    pub command: Command,
    reason: MemoryFile,
    /// The child gets the sizes that this process has read, whatever becomes of the user's file.
    _preset: MemoryFile,
}

impl ChildRun {
    /// The run ends if this process does.
    pub fn new(
        ranks: usize,
        backend: Backend,
        settings: &Settings,
        timeout: Option<Duration>,
    ) -> io::Result<Self> {
        let reason = MemoryFile::new("")?;
        let preset = MemoryFile::new(&matchwire_presets::to_toml(settings.preset))?;
        // This very build, even if its file has been replaced.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("matchwire").args(["run", "-n", &ranks.to_string()]).stdin(Stdio::null());
        command.args(["--backend", &backend.to_string(), "--preset"]).arg(&preset.path);
        let config = settings.to_config();
        command.args(config.iter().map(|(key, value)| format!("--set={key}={}", text_of(value))));
        command.args(timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
        command.arg("--reason-file").arg(&reason.path);
        let parent = std::process::id();
        // SAFETY: between fork and exec the closure only makes system calls.
        unsafe {
            command.pre_exec(move || {
                prctl::set_pdeathsig(Signal::SIGTERM)?;
                if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
            })
        };
        Ok(Self { command, reason, _preset: preset })
    }

    /// Runs it. Gives its failure, if it has one.
    pub fn finish(mut self) -> io::Result<Option<Failure>> {
        let exit = self.command.status()?;
        let killed = status::of_signal(exit.signal().unwrap_or(0));
        let reason = fs::read_to_string(&self.reason.path)?;
        let reason = reason.lines().next().unwrap_or("the simulator crashed or was killed");
        let status = exit.code().map_or(killed, |code| code as u8);
        Ok((!exit.success()).then(|| Failure::new(status, reason)))
    }
}

/// The child's side: leaves its failure in the file of `--reason-file`.
pub fn tell_parent(reason_file: &Path, failure: &Failure) {
    // It goes to stderr too, and a parent that has gone needs no reason.
    let _ = fs::write(reason_file, failure.to_string());
}

/// How many of `count` runs go at once, if `jobs` were asked for, and the threads that each gets.
pub fn share_cores(jobs: Option<NonZeroUsize>, count: usize) -> (usize, Option<NonZeroUsize>) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = jobs.map_or(cores, usize::from).min(count).max(1);
    (jobs, NonZeroUsize::new((cores / jobs).max(1)))
}

/// A name by which a child can open one of our files, even one that has no other.
pub fn path_for_child(file: &File) -> io::Result<PathBuf> {
    // /proc may be of another PID namespace, so our own number would not do.
    Ok(fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string()))
}

/// A file that a child can open by name, and that no ending of this process leaves behind.
struct MemoryFile {
    _open: File,
    path: PathBuf,
}

impl MemoryFile {
    fn new(text: &str) -> io::Result<Self> {
        let file = File::from(memfd_create(c"matchwire", MFdFlags::MFD_CLOEXEC)?);
        let path = path_for_child(&file)?;
        fs::write(&path, text)?;
        Ok(Self { _open: file, path })
    }
}
