//! Writes the sources of `mpif.h`, `use mpi` and `use mpi_f08` from `mpi.h`.
//!
//! A handle of `mpi_f08` is an integer in a derived type, and an absent `ierror` is a null pointer.
//! So one C function for each call serves all three, and the modules hold only interfaces. What is
//! not uniform is written out in `parts/`, whose files include the generated ones.

mod declarations;
mod header;
mod shims;

use declarations::Style;

macro_rules! part {
    ($name:literal) => {
        ($name, include_str!(concat!("../parts/", $name)).into())
    };
}

/// Files by name. Those that do not end in `.h` are to be compiled, in this order.
pub fn sources() -> Vec<(&'static str, String)> {
    let (constants, calls) = (header::constants(), header::calls());
    vec![
        part!("common.h"),
        part!("bindings.h"),
        part!("plain.c"),
        part!("profiled.c"),
        part!("mpi.f90"),
        part!("mpi_f08.f90"),
        ("calls.h", shims::of(&calls)),
        ("mpif.h", declarations::include_file(&constants)),
        ("mpi_interfaces.h", declarations::interfaces(&calls, Style::Integers)),
        ("f08_declarations.h", declarations::handles_and_constants(&constants)),
        ("f08_interfaces.h", declarations::interfaces(&calls, Style::Types)),
        ("f08_comparisons.h", declarations::comparisons()),
    ]
}
