//! The other shared libraries in this process.
//!
//! A `dlsym` that fails leaves a message on the heap, with this library's path in it. The program's
//! buffers would then move with that path, and their DMA's timing too. So nothing here uses one.

use libc::{c_int, c_void, dl_phdr_info};
use object::{Object, ObjectSymbol};
use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

const OWN_NAME: &str = "libmpi.so.12";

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

/// Whether there is an MPI library with another ABI than ours.
pub fn has_foreign_mpi() -> bool {
    let mut found = false;
    for_each_library(&mut |file, _| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        found |= name.starts_with("libmpi.so.") && !name.starts_with(OWN_NAME);
    });
    found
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
    // SAFETY: the loader has the same file mapped, so nobody may change it anyway.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(file).ok()?) }.ok()?;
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
