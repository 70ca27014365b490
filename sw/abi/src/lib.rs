//! One description of MPI's functions, and of their constants in each ABI.
//!
//! `mpi.h` and `extensions.h` have the signatures, and `constants.txt` the other ABIs' values. From
//! them come the library's tables, the Fortran bindings, and the libraries that stand in for others.

pub mod constants;
pub mod header;
mod kind;
pub mod stand_ins;

pub use kind::Kind;

/// The names by which programs ask for a library of each ABI.
pub const MPICH_LIBRARIES: [&str; 2] = ["libmpi.so.12", "libmpich.so.12"];
pub const STANDARD_LIBRARY: &str = "libmpi_abi.so.1";
pub const OPEN_MPI_LIBRARY: &str = "libmpi.so.40";
pub const OPEN_MPI_FORTRAN_LIBRARY: &str = "libmpi_mpifh.so.40";

/// Whether a file has the name of an MPI library for C, of any ABI.
pub fn is_mpi_library(name: &str) -> bool {
    ["libmpi.so.", "libmpich.so.", "libmpi_abi.so."].iter().any(|start| name.starts_with(start))
}

/// Which of the names above a library's file goes by, if its ABI is one that we have.
pub fn supported_library(file: &str) -> Option<&'static str> {
    let mut names = MPICH_LIBRARIES.into_iter().chain([STANDARD_LIBRARY, OPEN_MPI_LIBRARY]);
    names.find(|name| {
        file.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}
