//! Open MPI's own Fortran library looks into its objects, so a rank must load ours in its place.
//!
//! The search path sees to that, unless the program has an `RPATH`, as conda's programs have.

use crate::loaded;
use matchwire_abi::OPEN_MPI_FORTRAN_LIBRARY;
use matchwire_mailbox::RANK_VARIABLE;
use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Comes before `main`. Starts the program again with ours preloaded, if it has loaded another, or
/// is installed beside one and may load that later.
pub fn ensure_ours() -> Option<()> {
    env::var_os(RANK_VARIABLE)?;
    let ((ours, loaded), program) = (loaded::open_mpi_fortran()?, env::current_exe().ok()?);
    let beside = program.parent()?.with_file_name("lib").join(OPEN_MPI_FORTRAN_LIBRARY);
    let mut preloaded = env::var_os("LD_PRELOAD")?;
    if !loaded.map_or_else(|| beside.exists(), |loaded| loaded != ours)
        || env::split_paths(&preloaded).any(|library| library == ours)
    {
        return None;
    }
    preloaded.extend([":".as_ref(), ours.as_os_str()]);
    let mut words = env::args_os();
    // If this fails, `MPI_Init` says what to do.
    let _ =
        Command::new(program).arg0(words.next()?).args(words).env("LD_PRELOAD", preloaded).exec();
    None
}
