//! Builds the Fortran bindings on first use, since modules suit only the compiler that made them.

use crate::language::Language;
use matchwire_embedded::EmbeddedFiles;
use matchwire_system::{Failure, status};
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

pub const LIBRARY: &str = "mpi_fortran";
/// A program with `mpif.h` gives buffers of many types to one procedure.
pub const FLAG: &str = "-fallow-argument-mismatch";

/// The folder that has `mpif.h`, the modules and the library for this compiler.
pub fn bindings(compiler: &OsStr, embedded: &EmbeddedFiles) -> Result<PathBuf, Failure> {
    let version = Command::new(compiler).arg("--version").env("LC_ALL", "C").output();
    let version = version.map_err(|error| Language::Fortran.cannot_run(compiler, &error))?.stdout;
    if !version.starts_with(b"GNU Fortran") {
        let message =
            format!("{} is not GNU Fortran; name one in MATCHWIRE_FC", compiler.display());
        return Err(Failure::new(status::CANNOT_RUN, message));
    }
    let sources = matchwire_fortran::sources();
    let mut hasher = DefaultHasher::new();
    (version, &sources).hash(&mut hasher);
    let folder = embedded.folder().join(format!("fortran-{:016x}", hasher.finish()));
    if !folder.exists() {
        build(compiler, &sources, embedded.folder(), &folder).map_err(|error| {
            Failure::internal(format!("cannot build the Fortran bindings: {error}"))
        })?;
    }
    Ok(folder)
}

/// The folder appears whole or not at all, so the jobs of a parallel build may race.
fn build(
    compiler: &OsStr,
    sources: &[(&str, String)],
    home: &Path,
    folder: &Path,
) -> io::Result<()> {
    let draft = tempfile::tempdir_in(home)?;
    sources.iter().try_for_each(|(name, text)| fs::write(draft.path().join(name), text))?;
    let units = || {
        sources
            .iter()
            .map(|(name, _)| Path::new(name))
            .filter(|name| name.extension() != Some("h".as_ref()))
    };
    let run = |command: &mut Command| {
        let output = command.current_dir(&draft).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then_some(()).ok_or_else(|| io::Error::other(complaint))
    };
    run(Command::new(compiler).args(["-c", "-fPIC", "-I"]).arg(home).args(units()))?;
    let objects = units().map(|unit| unit.with_extension("o"));
    run(Command::new("ar").args(["rcs", &format!("lib{LIBRARY}.a")]).args(objects))?;
    fs::rename(&draft, folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })
}
