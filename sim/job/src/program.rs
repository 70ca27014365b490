//! Finds the user's program, and tells at once if it cannot use our MPI library.

use matchwire_abi::{is_mpi_library, supported_library};
use matchwire_system::{Failure, status};
use nix::unistd::{AccessFlags, access};
use object::elf::{DT_NEEDED, FileHeader64, PT_INTERP};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, FileKind, Object, ObjectSymbol, ReadCache};
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

const REBUILD: &str =
    "Build it again with `matchwire cc`, or with the mpicc of MPICH, or of Open MPI 4.1 or 5.";

/// For a program that is to start in `folder`: looks from there first, and gives a full path.
pub fn find_for(folder: Option<&Path>, name: &OsStr) -> Result<PathBuf, Failure> {
    let Some(folder) = folder else { return find(name) };
    let there = folder.join(name);
    let program = find(if there.is_file() { there.as_ref() } else { name })?;
    Ok(std::path::absolute(&program).unwrap_or(program))
}

/// Searches `PATH` as a shell does, and then the current folder as `mpiexec` does.
pub fn find(name: &OsStr) -> Result<PathBuf, Failure> {
    let mut places = vec![PathBuf::from(name)];
    if !name.as_encoded_bytes().contains(&b'/') {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).chain([PathBuf::new()]);
        places = folders.map(|folder| Path::new(".").join(folder).join(name)).collect();
    }
    let executable =
        |place: &&PathBuf| place.is_file() && access(*place, AccessFlags::X_OK).is_ok();
    let refuse =
        |status, why: &str| Failure::new(status, format!("cannot run {}: {why}", name.display()));
    match (places.iter().find(executable), places.iter().find(|place| place.exists())) {
        (Some(program), _) => match obstacle(program) {
            Some(why) => Err(refuse(status::CANNOT_RUN, &why)),
            None => Ok(program.clone()),
        },
        (None, Some(place)) if place.is_dir() => Err(refuse(status::CANNOT_RUN, "it is a folder")),
        (None, Some(_)) => Err(refuse(
            status::CANNOT_RUN,
            "it is not executable. Compile a source file with `matchwire cc`; `chmod +x` a script.",
        )),
        (None, None) => Err(refuse(status::NOT_FOUND, "there is no such program")),
    }
}

/// What is wrong with an ELF file. Anything else, such as a script, is for the system to judge.
fn obstacle(program: &Path) -> Option<String> {
    let file = &ReadCache::new(File::open(program).ok()?);
    if FileKind::parse(file).ok()? == FileKind::Elf32 {
        return Some(format!("it is a 32-bit program. {REBUILD}"));
    }
    let header = FileHeader64::<Endianness>::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, file).ok()?;
    if !segments.iter().any(|segment| segment.p_type(endian) == PT_INTERP) {
        return Some(format!(
            "it is linked statically, so it cannot load matchwire's MPI library. {REBUILD}"
        ));
    }

    let sections = header.sections(endian, file).ok()?;
    let (entries, names) = sections.dynamic(endian, file).ok()??;
    let names = sections.strings(endian, file, names).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(DT_NEEDED));
    let mut needed =
        needed.filter_map(|entry| str::from_utf8(names.get(entry.val32(endian)?).ok()?).ok());
    // A name without a version is an MPI library too, of an unknown ABI.
    match needed.find(|name| is_mpi_library(&format!("{name}."))) {
        Some(library) if supported_library(library).is_some() => None,
        Some(library) => Some(format!("it needs {library}, whose ABI matchwire lacks. {REBUILD}")),
        None => {
            let elf = object::File::parse(file).ok()?;
            let has_own_mpi = elf.symbol_by_name("PMPI_Init").is_some_and(|s| s.is_definition());
            has_own_mpi.then(|| format!("it has an MPI library linked statically. {REBUILD}"))
        }
    }
}
