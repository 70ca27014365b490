//! A `matchwire run` in a process of its own, for the commands that make several.

use matchwire_settings::{Backend, Settings, text_of};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use std::io;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, Stdio};
use std::time::Duration;

/// The caller adds any more options, and the program. The run ends if this process does.
pub fn command(
    ranks: usize,
    backend: Backend,
    settings: &Settings,
    timeout: Option<Duration>,
) -> Command {
    // This very build, even if its file has been replaced.
    let mut run = Command::new("/proc/self/exe");
    run.arg0("matchwire").args(["run", "-n", &ranks.to_string()]).stdin(Stdio::null());
    run.args(["--backend", &backend.to_string(), "--preset", settings.preset.name()]);
    run.args(
        settings.to_config().iter().map(|(key, value)| format!("--set={key}={}", text_of(value))),
    );
    run.args(timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
    let parent = std::process::id();
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe {
        run.pre_exec(move || {
            prctl::set_pdeathsig(Signal::SIGTERM)?;
            if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        })
    };
    run
}
