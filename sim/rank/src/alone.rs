//! A program that is started without `matchwire run` starts again under it, as a job of one rank.

use matchwire_mailbox::{COMMAND_LINK, DESCRIPTORS, LAUNCHERS_PREFIXES, RANK_VARIABLE};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Comes before `main`. If it returns in a process that is no rank, `MPI_Init` says what to do.
pub fn become_job() {
    // SAFETY: it only asks whether the descriptor is open.
    let is_rank = unsafe { libc::fcntl(DESCRIPTORS[0], libc::F_GETFD) } >= 0;
    if is_rank || std::env::var_os(RANK_VARIABLE).is_some() || is_foreign_rank() {
        return;
    }
    let Some((library, program)) = linked_library().zip(std::env::current_exe().ok()) else {
        return;
    };
    // It would be so in the command too, which would then start itself without end.
    let is_preloaded = |list: std::ffi::OsString| list.to_string_lossy().contains("libmpi.so");
    if std::env::var_os("LD_PRELOAD").is_some_and(is_preloaded) {
        return;
    }
    for command in [&library.with_file_name(COMMAND_LINK), Path::new("matchwire")] {
        let mut run = Command::new(command);
        run.args(["run", "--quiet", "-n", "1", "--"]).arg(&program);
        // It returns only if there is no such command.
        let _ = run.args(std::env::args_os().skip(1)).exec();
    }
}

/// Each process of another MPI's launcher would take itself for the whole job.
fn is_foreign_rank() -> bool {
    let names_rank = |name: &str| {
        LAUNCHERS_PREFIXES.iter().any(|start| name.strip_prefix(start) == Some("RANK"))
    };
    std::env::vars_os().any(|(name, _)| names_rank(&name.to_string_lossy()))
}

/// `None` if `dlopen` is loading it, since the program may then have done things already.
fn linked_library() -> Option<PathBuf> {
    // SAFETY: zeroes are a valid answer, and the name that `dladdr` gives lasts as its library does.
    unsafe {
        let program = libc::dlopen(std::ptr::null(), libc::RTLD_LAZY);
        let function = libc::dlsym(program, c"PMPI_Init".as_ptr());
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(function, &raw mut found) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}
