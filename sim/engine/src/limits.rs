//! Refuses a job that this machine cannot hold, before any of it is started.

use matchwire_mailbox::{DESCRIPTORS, FILE_BYTES};
use matchwire_system::{Failure, cannot};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::getuid;
use std::path::{Path, PathBuf};

/// The least that a rank takes besides its program: the libraries' own pages, page tables, and its
/// host and card in the model.
const RANK_BYTES: u64 = 512 << 10;
/// The simulator's own, with room to spare.
const SPARE_PROCESSES: u64 = 2;
const SPARE_DESCRIPTORS: u64 = 16;

/// For so many ranks, on hardware whose simulation takes so many threads and bytes.
pub fn check_limits(
    ranks: usize,
    has_processes: bool,
    labels: bool,
    threads: usize,
    fabric_bytes: u64,
) -> Result<(), Failure> {
    // Each labelled stream takes a thread and a pipe.
    let (ranks, streams) = (ranks as u64, if labels { 2 * ranks as u64 } else { 0 });
    let launched = if has_processes { ranks } else { 0 };
    let (processes, memory) =
        (launched + streams + threads as u64 + SPARE_PROCESSES, ranks * RANK_BYTES + fabric_bytes);
    let mapped = number(Path::new("/proc/self/status"), "VmSize:").unwrap_or(0) << 10;
    let (memory, addresses) = (memory >> 20, (mapped + memory + ranks * FILE_BYTES as u64) >> 20);
    let descriptors = DESCRIPTORS[2] as u64 + streams + SPARE_DESCRIPTORS;
    let limit = |resource| getrlimit(resource).map_err(cannot("read a limit"));
    let (soft_files, hard_files) = limit(Resource::RLIMIT_NOFILE)?;
    if hard_files < descriptors {
        return Err(Failure::internal(format!(
            "a run needs {descriptors} open files, but `ulimit -Hn` allows only {hard_files}. Raise that."
        )));
    }
    // That limit does not bind root.
    let own_processes = Some(limit(Resource::RLIMIT_NPROC)?.0).filter(|_| !getuid().is_root());
    let in_mib = |bytes: u64| bytes >> 20;
    let free_tasks = left_in_groups("pids.max", |group| number(&group.join("pids.current"), ""));
    let free_memory = left_in_groups("memory.max", |g| number(&g.join("memory.stat"), "anon "));
    let available = number(Path::new("/proc/meminfo"), "MemAvailable:").map(|kib| kib >> 10);
    let limits = [
        (processes, "processes and threads", "`ulimit -u` allows", own_processes),
        (processes, "processes and threads", "the control group's pids.max leaves", free_tasks),
        (memory, "MiB of memory", "this machine has available", available),
        (memory, "MiB of memory", "the control group's memory.max leaves", free_memory.map(in_mib)),
        (
            addresses,
            "MiB of addresses",
            "`ulimit -v` allows",
            Some(in_mib(limit(Resource::RLIMIT_AS)?.0)),
        ),
    ];
    for (needed, unit, limit, allowed) in limits {
        if let Some(allowed) = allowed.filter(|&allowed| allowed < needed) {
            return Err(Failure::internal(format!(
                "{ranks} ranks need at least {needed} {unit}, but {limit} only {allowed}. Raise \
                 that, run fewer ranks, or spread them over machines with --partitioned."
            )));
        }
    }
    setrlimit(Resource::RLIMIT_NOFILE, soft_files.max(descriptors), hard_files)
        .map_err(cannot("raise the limit on open files"))
}

/// The least that a limit leaves in this process's control group, or in any above it.
fn left_in_groups(limit: &str, used: impl Fn(&Path) -> Option<u64>) -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = groups.lines().find_map(|line| line.strip_prefix("0::"))?;
    let left = |group: &Path| Some(number(&group.join(limit), "")?.saturating_sub(used(group)?));
    PathBuf::from(format!("/sys/fs/cgroup{own}")).ancestors().filter_map(left).min()
}

/// The number that follows a label, at the start of a line of a file.
fn number(file: &Path, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
