//! The variables of MPICH's ABI. Programs and its Fortran library bind to them when they load.

use crate::face::sentinels::{ALL_HANDLES, UNWEIGHTED, WEIGHTS_EMPTY};
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicI32, AtomicPtr};

/// Variables whose addresses are all that matters. The loader warns if their sizes are not MPICH's.
macro_rules! markers {
    ($($name:ident: $ints:literal;)*) => {$(
        #[unsafe(no_mangle)]
        static $name: [AtomicI32; $ints] = [const { AtomicI32::new(0) }; _];
    )*};
}

markers! {
    MPIR_F08_MPI_STATUS_IGNORE_OBJ: 5;
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ: 5;
    MPIR_F08_MPI_IN_PLACE: 1;
    MPIR_F08_MPI_BOTTOM: 1;
}

// Atomic, so that they lie in writable memory: the Fortran library sets some of them.
macro_rules! pointers {
    ($($name:ident = $target:expr;)*) => {$(
        #[unsafe(no_mangle)]
        static $name: AtomicPtr<c_int> = AtomicPtr::new($target);
    )*};
}

pointers! {
    MPI_UNWEIGHTED = UNWEIGHTED.as_ptr();
    MPI_WEIGHTS_EMPTY = WEIGHTS_EMPTY.as_ptr();
    MPI_T_PVAR_ALL_HANDLES = ALL_HANDLES.as_ptr();
    MPI_F08_STATUS_IGNORE = MPIR_F08_MPI_STATUS_IGNORE_OBJ[0].as_ptr();
    MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ[0].as_ptr();
    MPI_F_STATUS_IGNORE = std::ptr::null_mut();
    MPI_F_STATUSES_IGNORE = std::ptr::null_mut();
    MPIR_C_MPI_UNWEIGHTED = UNWEIGHTED.as_ptr();
    MPIR_C_MPI_WEIGHTS_EMPTY = WEIGHTS_EMPTY.as_ptr();
}

#[unsafe(export_name = "MPIR_fortran_true")]
static FORTRAN_TRUE: AtomicI32 = AtomicI32::new(1);
#[unsafe(export_name = "MPIR_fortran_false")]
static FORTRAN_FALSE: AtomicI32 = AtomicI32::new(0);

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut *mut c_int;
}

/// MPICH's `mpi_f08` library has copies of its own of two pointers, which hide ours, and counts on
/// `MPI_Init` to set them.
pub fn bind_sentinels() {
    // SAFETY: the names end in null bytes, and a null library means the whole process.
    let find = |name: &std::ffi::CStr| unsafe { dlsym(std::ptr::null_mut(), name.as_ptr()) };
    for (pointer, target) in [
        (c"MPIR_C_MPI_UNWEIGHTED", UNWEIGHTED.as_ptr()),
        (c"MPIR_C_MPI_WEIGHTS_EMPTY", WEIGHTS_EMPTY.as_ptr()),
    ] {
        // SAFETY: whichever library defines one of these defines it as a writable pointer.
        if let Some(pointer) = unsafe { find(pointer).as_mut() } {
            *pointer = target;
        }
    }
}
