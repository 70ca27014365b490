//! Tells a process that waits for something from one that computes.

use nix::unistd::Pid;
use std::path::PathBuf;

/// Looks in a row for which it must have slept.
const LOOKS: u32 = 5;

pub struct SleepWatch {
    status: PathBuf,
    /// Its CPU time in user and kernel mode at the last look.
    cpu_time: Vec<String>,
    looks: u32,
}

impl SleepWatch {
    pub fn new(pid: Pid) -> Self {
        Self { status: format!("/proc/{pid}/stat").into(), cpu_time: Vec::new(), looks: 0 }
    }

    pub fn reset(&mut self) {
        self.looks = 0;
    }

    /// Takes another look. One that a debugger has stopped does not count as asleep.
    pub fn sleeps_on(&mut self) -> bool {
        let status = std::fs::read(&self.status).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        // The state is the first field after the name, which may have any characters.
        let mut fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
        let is_asleep = fields.next() == Some("S");
        let cpu_time: Vec<_> = fields.skip(10).take(2).map(String::from).collect();
        self.looks = if is_asleep && cpu_time == self.cpu_time { self.looks + 1 } else { 0 };
        self.cpu_time = cpu_time;
        self.looks >= LOOKS
    }
}
