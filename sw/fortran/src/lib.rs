//! Writes the sources of `mpif.h`, `use mpi` and `use mpi_f08` from `mpi.h`.
//!
//! A handle of `mpi_f08` is an integer in a derived type, and an absent `ierror` is a null pointer.
//! So one C function for each call serves all three, and the modules hold only interfaces. What is
//! not uniform is written out in `parts/`, whose files include the generated ones. The same functions,
//! under other names, stand in for Open MPI's Fortran library.

mod calls;
mod declarations;
mod shims;

use declarations::Style;

macro_rules! part {
    ($name:literal) => {
        ($name, include_str!(concat!("../parts/", $name)).into())
    };
}

/// Files by name. Those that do not end in `.h` are to be compiled, in this order.
pub fn sources() -> Vec<(&'static str, String)> {
    let (constants, calls) = (calls::constants(), calls::calls());
    vec![
        part!("common.h"),
        part!("bindings.h"),
        part!("procedures.h"),
        part!("own_names.h"),
        part!("plain.c"),
        part!("profiled.c"),
        part!("mpi.f90"),
        part!("mpi_f08.f90"),
        ("calls.h", shims::of(calls.iter())),
        ("mpif.h", declarations::include_file(&constants)),
        ("mpi_interfaces.h", declarations::interfaces(&calls, Style::Integers)),
        ("f08_declarations.h", declarations::handles_and_constants(&constants)),
        ("f08_interfaces.h", declarations::interfaces(&calls, Style::Types)),
        ("f08_comparisons.h", declarations::comparisons()),
    ]
}

/// Those of `libmpi_mpifh.so.40`, of which the first is to be compiled.
pub fn open_mpi_sources() -> Vec<(&'static str, String)> {
    let calls = calls::calls();
    let persistent =
        calls.iter().filter(|call| call.is_persistent_collective && call.usual_name().is_none());
    let extensions = persistent
        .map(|call| format!("EXTENSION({})\n", &call.name.to_lowercase()["mpi_".len()..]));
    vec![
        part!("open_mpi.c"),
        part!("bindings.h"),
        part!("procedures.h"),
        ("calls.h", shims::of(calls.iter().filter(|call| call.usual_name().is_none()))),
        ("extensions.h", extensions.collect()),
    ]
}
