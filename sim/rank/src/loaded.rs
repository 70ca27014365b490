//! The other shared libraries in this process.
//!
//! A `dlsym` that fails leaves a message on the heap, with this library's path in it. The program's
//! buffers would then move with that path, and their DMA's timing too. So only a program of Open MPI's
//! ABI, whose objects must be found, makes one.

use libc::{c_int, c_void, dl_phdr_info};
use matchwire_abi::{MPICH_LIBRARIES, OPEN_MPI_FORTRAN_LIBRARY, is_mpi_library, supported_library};
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const OWN_NAME: &str = MPICH_LIBRARIES[0];

/// Takes a library's file, and what the loader has added to its addresses.
type Visitor<'a> = &'a mut dyn FnMut(&Path, usize);

/// In the order in which the loader searches them.
fn for_each_library(mut visit: Visitor) {
    extern "C" fn each(library: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and the argument that it was given below.
        let (name, base, visit) = unsafe {
            let visit = &mut *visit.cast::<Visitor>();
            (CStr::from_ptr((*library).dlpi_name), (*library).dlpi_addr, visit)
        };
        visit(Path::new(OsStr::from_bytes(name.to_bytes())), base as usize);
        0
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
}

/// The first library whose file has such a name.
pub fn find(is_wanted: impl Fn(&str) -> bool) -> Option<PathBuf> {
    let mut found = None;
    for_each_library(&mut |file, _| {
        if found.is_none() && file.file_name().and_then(OsStr::to_str).is_some_and(&is_wanted) {
            found = Some(file.into());
        }
    });
    found
}

pub fn open_mpi_fortran() -> Option<PathBuf> {
    find(|name| name.starts_with(OPEN_MPI_FORTRAN_LIBRARY))
}

/// Its path would move the heap, so this is only for a program that may need it.
pub fn our_open_mpi_fortran() -> Option<PathBuf> {
    Some(find(|name| name == OWN_NAME)?.with_file_name(OPEN_MPI_FORTRAN_LIBRARY))
}

pub fn check_mpi_libraries() -> Result<(), String> {
    if let Some(file) = find(|name| is_mpi_library(name) && supported_library(name).is_none()) {
        let cure = "build it with `matchwire cc`, MPICH, or Open MPI 4.1 or 5";
        return Err(format!("this program needs {}, whose ABI we lack; {cure}", file.display()));
    }
    match open_mpi_fortran().and_then(|loaded| Some((our_open_mpi_fortran()?, loaded))) {
        Some((ours, loaded)) if loaded != ours => Err(format!(
            "this program has loaded {}, which works only with Open MPI itself; set LD_PRELOAD={}",
            loaded.display(),
            ours.display()
        )),
        _ => Ok(()),
    }
}

/// That of another ABI than ours, unless the program itself names ours and so would call it.
pub fn mpi_library() -> Option<&'static str> {
    let other = |name: &str| supported_library(name).filter(|name| !MPICH_LIBRARIES.contains(name));
    let name = other(find(|name| other(name).is_some())?.file_name()?.to_str()?);
    name.filter(|_| names_ours(Path::new("/proc/self/exe")) != Some(true))
}

fn names_ours(program: &Path) -> Option<bool> {
    let bytes = mapped(program)?;
    let program = object::read::elf::ElfFile64::<object::NativeEndian>::parse(&*bytes).ok()?;
    let names = program.section_by_name(".dynstr")?.data().ok()?.split(|&byte| byte == 0);
    Some(names.into_iter().any(|name| MPICH_LIBRARIES.iter().any(|ours| ours.as_bytes() == name)))
}

/// A program has its own copy of each object that it names. A library that Python has loaded is
/// outside the program's scope.
pub fn symbol(library: &str, name: &str) -> Option<usize> {
    let (library, name) = (CString::new(library).ok()?, CString::new(name).ok()?);
    // SAFETY: both names end in null bytes, and no library is loaded that was not before.
    let address = unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let addresses = [libc::RTLD_DEFAULT, library].into_iter();
        addresses.map(|scope| libc::dlsym(scope, name.as_ptr())).find(|found| !found.is_null())
    };
    address.map(<*mut c_void>::expose_provenance)
}

fn mapped(file: &Path) -> Option<memmap2::Mmap> {
    // SAFETY: the loader has the same file mapped, so nobody may change it anyway.
    unsafe { memmap2::Mmap::map(&File::open(file).ok()?) }.ok()
}

/// The address of a linked profiler's function of this name. Being preloaded, this library comes
/// before such a profiler, and so must pass its calls on.
pub fn profilers_function(name: &str) -> Option<usize> {
    static FUNCTIONS: LazyLock<BTreeMap<String, usize>> = LazyLock::new(|| {
        let (mut functions, mut is_after_ours) = (BTreeMap::new(), false);
        for_each_library(&mut |file, base| {
            if is_after_ours {
                add_if_profiler(file, base, &mut functions);
            }
            is_after_ours |= file.ends_with(OWN_NAME);
        });
        functions
    });
    FUNCTIONS.get(name).copied()
}

/// A profiler calls `PMPI_` functions, and unlike an MPI library has no `PMPI_Init`.
fn add_if_profiler(
    file: &Path,
    base: usize,
    functions: &mut BTreeMap<String, usize>,
) -> Option<()> {
    let bytes = mapped(file)?;
    let library = object::File::parse(&*bytes).ok()?;
    let named = |start: &'static [u8]| {
        library
            .dynamic_symbols()
            .filter(move |symbol| symbol.name_bytes().is_ok_and(|name| name.starts_with(start)))
    };
    let has_own =
        |symbol: object::Symbol| symbol.is_definition() && symbol.name() == Ok("PMPI_Init");
    if named(b"PMPI_").all(|symbol| symbol.is_definition()) || named(b"PMPI_").any(has_own) {
        return None;
    }
    // Fortran's names are in one case.
    let is_of_c = |name: &&str| name.contains(|letter: char| letter.is_ascii_lowercase());
    for symbol in named(b"MPI").filter(ObjectSymbol::is_definition) {
        if let Some(name) = symbol.name().ok().filter(is_of_c) {
            functions.entry(name.into()).or_insert(base + symbol.address() as usize);
        }
    }
    Some(())
}
