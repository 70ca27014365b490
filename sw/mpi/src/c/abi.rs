//! The versions of the standard, the library and its ABI.

use super::info::info_handle;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result};
use crate::face::{self, Abi};
use crate::object::Hints;
use std::ffi::c_int;

macro_rules! library_with {
    ($abi:literal) => {
        concat!("matchwire ", env!("CARGO_PKG_VERSION"), ", with ", $abi)
    };
}

/// The types of Fortran's that a library may lack.
const OPTIONAL_TYPES: &str = "logical1 logical2 logical4 logical8 logical16 integer1 integer2 \
    integer4 integer8 integer16 real2 real4 real8 real16 complex4 complex8 complex16 complex32 \
    double_complex";

/// Its `mpi.h` does not name these.
const NOT_IN_OPEN_MPI: [&str; 4] = ["logical16", "integer16", "real2", "complex4"];

fn sizes<const COUNT: usize>(sizes: [(&str, usize); COUNT]) -> Hints {
    sizes.map(|(name, bytes)| (format!("mpi_{name}_size").into(), bytes.to_string().into())).into()
}

fn fortran_is_known() -> Result {
    Err(Class::Abi.error("Fortran's types are those of GNU Fortran, and cannot be changed"))
}

functions! {
    anytime fn MPI_Get_version(_, version: Pointer<c_int>, subversion: Pointer<c_int>) {
        let (major, minor) = match face::current().abi {
            Abi::Mpich => (4, 1),
            Abi::Standard => (5, 0),
            // It has no values for the constants of MPI 4.1.
            Abi::OpenMpi | Abi::OpenMpiFortran => (4, 0),
        };
        version.set(major).and(subversion.set(minor))
    }

    anytime fn MPI_Get_library_version(_, version: Pointer<u8>, resultlen: Pointer<c_int>) {
        let text = match face::current().abi {
            Abi::Mpich => library_with!("MPICH's ABI"),
            Abi::Standard => library_with!("the standard ABI"),
            // PETSc looks for the version that it was built with.
            Abi::OpenMpi | Abi::OpenMpiFortran => library_with!("the ABI of Open MPI v4.1 and v5.0"),
        };
        resultlen.set(version.set_text(text, text.len() + 1)?)
    }

    anytime fn MPI_Abi_get_version(_, abi_major: Pointer<c_int>, abi_minor: Pointer<c_int>) {
        let (major, minor) = if face::current().abi == Abi::Standard { (1, 0) } else { (-1, -1) };
        abi_major.set(major).and(abi_minor.set(minor))
    }

    anytime fn MPI_Abi_get_info(_, info: Pointer<c_int>) {
        info.set(info_handle(sizes([("aint", 8), ("count", 8), ("offset", 8)])))
    }

    anytime fn MPI_Abi_get_fortran_info(_, info: Pointer<c_int>) {
        let mut hints = sizes([("logical", 4), ("integer", 4), ("real", 4), ("double_precision", 8)]);
        let is_open_mpi = matches!(face::current().abi, Abi::OpenMpi | Abi::OpenMpiFortran);
        let supported = |name| {
            let is_supported = !(is_open_mpi && NOT_IN_OPEN_MPI.contains(&name));
            (format!("mpi_{name}_supported").into(), is_supported.to_string().into())
        };
        hints.extend(OPTIONAL_TYPES.split_whitespace().map(supported));
        info.set(info_handle(hints))
    }

    anytime fn MPI_Abi_get_fortran_booleans(
        _, logical_size: c_int, logical_true: Pointer<u8>, logical_false: Pointer<u8>,
        is_set: Pointer<c_int>,
    ) {
        if ![1, 2, 4, 8, 16].contains(&logical_size.value) {
            return Err(logical_size.refuse(Class::Arg, "is not 1, 2, 4, 8 or 16"));
        }
        let bytes = 0..logical_size.value;
        logical_true.set_all(bytes.clone().map(|index| u8::from(index == 0)))?;
        logical_false.set_all(bytes.map(|_| 0))?;
        is_set.set(1)
    }

    anytime fn MPI_Abi_set_fortran_info(_, _info: c_int) { fortran_is_known() }

    anytime fn MPI_Abi_set_fortran_booleans(
        _, _logical_size: c_int, _logical_true: Choice, _logical_false: Choice,
    ) {
        fortran_is_known()
    }
}
