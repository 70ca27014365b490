//! Which process is a rank, as the kernel says.
//!
//! A process's own number means nothing outside its PID namespace. So each rank locks one byte of
//! the wake-up file, and the kernel names the lock's holder in the simulator's terms.

use matchwire_runtime::Rank;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{F_UNLCK, F_WRLCK, SEEK_SET, flock};
use nix::unistd::Pid;
use std::fs::File;

fn lock_of(rank: Rank) -> flock {
    let (l_type, l_whence) = (F_WRLCK as i16, SEEK_SET as i16);
    flock { l_type, l_whence, l_start: rank.0.into(), l_len: 1, l_pid: 0 }
}

/// The claim lasts while this process keeps the file open.
pub fn claim_rank(wakeup_file: &File, rank: Rank) -> nix::Result<()> {
    fcntl(wakeup_file, FcntlArg::F_SETLK(&lock_of(rank))).map(drop)
}

/// `None` if it has ended, or has closed the file.
pub fn process_of_rank(wakeup_file: &File, rank: Rank) -> Option<Pid> {
    let mut lock = lock_of(rank);
    fcntl(wakeup_file, FcntlArg::F_GETLK(&mut lock)).ok()?;
    (lock.l_type != F_UNLCK as i16 && lock.l_pid > 0).then(|| Pid::from_raw(lock.l_pid))
}
