//! Sees to it that no process outlives a job, however it ends.
//!
//! A killed process cannot clean up after itself, so there are two: the one that the user started
//! stays behind as a guard, and its child does the work. Each adopts orphans, and if either dies
//! the other kills whatever is left.

use crate::failure::{Failure, cannot, signal_name, status};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, signal};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getpid, getppid};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

const FORWARDED_SIGNALS: [Signal; 2] = [Signal::SIGUSR1, Signal::SIGUSR2];

/// Under `nohup`, SIGHUP is none of them.
fn stop_signals() -> io::Result<Vec<Signal>> {
    // SAFETY: neither action is a handler.
    let on_hangup = unsafe {
        let before = signal(Signal::SIGHUP, SigHandler::SigIgn)?;
        signal(Signal::SIGHUP, before).map(|_| before)?
    };
    let hangup = (!matches!(on_hangup, SigHandler::SigIgn)).then_some(Signal::SIGHUP);
    Ok([Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT].into_iter().chain(hangup).collect())
}

/// The working process's view of signals.
pub struct Supervisor {
    stop_signal: Arc<AtomicUsize>,
    child_ended: Arc<AtomicBool>,
    /// Whether each of `FORWARDED_SIGNALS` has come.
    to_forward: [Arc<AtomicBool>; 2],
    alarm: UnixStream,
}

impl Supervisor {
    /// Forks, and returns only in the child. Call it once, before any thread is started. If the
    /// child is killed, the guard says so, and then gives the `sequel`.
    pub fn start(sequel: Option<&str>) -> Result<Self, Failure> {
        Self::fork(sequel).map_err(cannot("start the simulator's process"))
    }

    fn fork(sequel: Option<&str>) -> io::Result<Self> {
        let stops = stop_signals()?;
        let signals = stops.iter().chain(&FORWARDED_SIGNALS).chain(&[Signal::SIGCHLD]);
        let signals: SigSet = signals.copied().collect();
        signals.thread_block()?;
        let supervisor = Self::listen(&stops, &signals)?;
        let guard = getpid();
        // A shell may have left us children of its own, such as the `tee` in `2> >(tee log)`.
        let inherited: Vec<Pid> = children().collect();
        prctl::set_child_subreaper(true)?;
        // SAFETY: there is no other thread.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            let status = stand_guard(child, &signals, sequel)?;
            if status == status::INTERNAL {
                kill_descendants(&inherited);
            }
            std::process::exit(status.into());
        }
        prctl::set_child_subreaper(true)?;
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        if getppid() != guard {
            kill(getpid(), Signal::SIGTERM)?;
        }
        signals.thread_unblock()?;
        Ok(supervisor)
    }

    fn listen(stops: &[Signal], all: &SigSet) -> io::Result<Self> {
        let (alarm, trigger) = UnixStream::pair()?;
        alarm.set_nonblocking(true)?;
        let (stop_signal, child_ended, to_forward) = Default::default();
        let this = Self { stop_signal, child_ended, to_forward, alarm };
        for &stop in stops {
            signal_hook::flag::register_usize(
                stop as i32,
                this.stop_signal.clone(),
                stop as usize,
            )?;
        }
        let flags = FORWARDED_SIGNALS.into_iter().zip(&this.to_forward);
        for (signal, flag) in flags.chain([(Signal::SIGCHLD, &this.child_ended)]) {
            signal_hook::flag::register(signal as i32, flag.clone())?;
        }
        for signal in all {
            signal_hook::low_level::pipe::register(signal as i32, trigger.try_clone()?)?;
        }
        Ok(this)
    }

    /// Those that have come since the last call.
    pub fn signals_to_forward(&self) -> impl Iterator<Item = Signal> {
        let has_come = |flag: &AtomicBool| flag.load(Relaxed) && flag.swap(false, Relaxed);
        let flags = FORWARDED_SIGNALS.into_iter().zip(&self.to_forward);
        flags.filter_map(move |(signal, flag)| has_come(flag).then_some(signal))
    }

    /// Readable after a signal, until `clear`.
    pub fn alarm(&self) -> BorrowedFd<'_> {
        self.alarm.as_fd()
    }

    pub fn clear(&self) {
        while matches!((&self.alarm).read(&mut [0; 64]), Ok(1..)) {}
    }

    /// Fails once the user has asked us to stop.
    pub fn check(&self) -> Result<(), Failure> {
        match self.stop_signal.load(Relaxed) as i32 {
            0 => Ok(()),
            signal => Err(Failure::new(
                status::of_signal(signal),
                format!("stopped by {}", signal_name(signal)),
            )),
        }
    }

    /// Whether a child may have ended since the last call.
    pub fn child_ended(&self) -> bool {
        self.child_ended.swap(false, Relaxed)
    }
}

/// Passes signals on to the simulator until it ends, and gives the status to exit with.
fn stand_guard(simulator: Pid, signals: &SigSet, sequel: Option<&str>) -> io::Result<u8> {
    loop {
        match signals.wait()? {
            Signal::SIGCHLD => {}
            other => kill(simulator, other)?,
        }
        match waitpid(simulator, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(_, code) => return Ok(code as u8),
            WaitStatus::Signaled(_, signal, _) => {
                let signal = signal_name(signal as i32);
                let sequel = sequel.map(|sequel| format!("; {sequel}")).unwrap_or_default();
                eprintln!("matchwire: the simulator was killed by {signal}{sequel}");
                return Ok(status::INTERNAL);
            }
            _ => {}
        }
    }
}

/// Collects the children that have ended, and says whether any is left.
pub fn has_children() -> bool {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Err(Errno::ECHILD) => return false,
            _ => {}
        }
    }
}

/// Kills our children, whereupon theirs become ours, until only the `spared` are left.
pub fn kill_descendants(spared: &[Pid]) {
    while has_children() {
        let doomed = children().filter(|child| !spared.contains(child));
        let killed: Vec<Pid> = doomed.filter(|&pid| kill(pid, Signal::SIGKILL).is_ok()).collect();
        if killed.is_empty() {
            return;
        }
        for child in killed {
            while waitpid(child, None) == Err(Errno::EINTR) {}
        }
    }
}

/// By the numbers that they have in our PID namespace, which /proc need not be of.
fn children() -> impl Iterator<Item = Pid> {
    let numbers = |process: &Path, label: &str| -> Option<Vec<i32>> {
        let status = std::fs::read(process.join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let line = status.lines().find_map(|line| line.strip_prefix(label))?;
        line.split_whitespace().map(|number| number.parse().ok()).collect()
    };
    let own = numbers(Path::new("/proc/self"), "NSpid:").unwrap_or(vec![getpid().as_raw()]);
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let listed = entry.file_name().to_str()?.parse().ok()?;
        numbers(&entry.path(), "PPid:").filter(|parent| parent.first() == own.first())?;
        let all = numbers(&entry.path(), "NSpid:").unwrap_or(vec![listed]);
        all.get(own.len() - 1).copied().map(Pid::from_raw)
    })
}
