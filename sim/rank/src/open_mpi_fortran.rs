//! Open MPI's own Fortran library looks into its objects, so a rank must load ours in its place.
//!
//! The search path sees to that, unless the program has an `RPATH`, as conda's programs have.

use crate::loaded;
use matchwire_abi::OPEN_MPI_FORTRAN_LIBRARY;
use matchwire_mailbox::RANK_VARIABLE;
use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Comes before `main`. Starts the program again with ours preloaded, if it has loaded another, or
/// is installed beside one and may load that later.
pub fn ensure_ours() -> Option<()> {
    let loaded = loaded::open_mpi_fortran();
    if loaded.is_none() && is_installed_beside_one() != Some(true) {
        return None;
    }
    env::var_os(RANK_VARIABLE)?;
    let (ours, program) = (loaded::our_open_mpi_fortran()?, env::current_exe().ok()?);
    let mut preloaded = env::var_os("LD_PRELOAD")?;
    if loaded.as_ref() == Some(&ours) || env::split_paths(&preloaded).any(|file| file == ours) {
        return None;
    }
    preloaded.extend([":".as_ref(), ours.as_os_str()]);
    let mut words = env::args_os();
    // If this fails, `MPI_Init` says what to do.
    let _ =
        Command::new(program).arg0(words.next()?).args(words).env("LD_PRELOAD", preloaded).exec();
    None
}

/// Allocates nothing, or the program's buffers would move with the length of its path.
fn is_installed_beside_one() -> Option<bool> {
    let mut path = [0_u8; libc::PATH_MAX as usize];
    // SAFETY: it writes no more than the length that it is given.
    let length =
        unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr().cast(), path.len()) };
    let folder = path.get(..length.try_into().ok()?)?.iter().rposition(|&byte| byte == b'/')?;
    write!(&mut path[folder..], "/../lib/{OPEN_MPI_FORTRAN_LIBRARY}\0").ok()?;
    // SAFETY: the path ends in the null byte that has just been written.
    Some(unsafe { libc::access(path.as_ptr().cast(), libc::F_OK) } == 0)
}
