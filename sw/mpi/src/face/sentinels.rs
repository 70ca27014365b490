//! The constants of MPICH's ABI that are addresses within the library.

use std::ffi::c_int;
use std::sync::atomic::AtomicI32;

pub static UNWEIGHTED: AtomicI32 = AtomicI32::new(0);
pub static WEIGHTS_EMPTY: AtomicI32 = AtomicI32::new(0);
pub static ALL_HANDLES: AtomicI32 = AtomicI32::new(0);

/// `MPI_COMM_DUP_FN` and its like.
#[unsafe(no_mangle)]
extern "C" fn MPIR_Dup_fn(
    _object: usize,
    _keyval: c_int,
    _extra_state: usize,
    value: usize,
    copy: &mut usize,
    flag: &mut c_int,
) -> c_int {
    (*copy, *flag) = (value, 1);
    0
}

pub(super) fn address_of(name: &str) -> Option<usize> {
    Some(match name {
        "MPI_UNWEIGHTED" => UNWEIGHTED.as_ptr().expose_provenance(),
        "MPI_WEIGHTS_EMPTY" => WEIGHTS_EMPTY.as_ptr().expose_provenance(),
        "MPI_T_PVAR_ALL_HANDLES" => ALL_HANDLES.as_ptr().expose_provenance(),
        "MPI_COMM_DUP_FN" => (MPIR_Dup_fn as *const ()).expose_provenance(),
        _ => return None,
    })
}
