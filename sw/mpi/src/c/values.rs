//! The functions that return a value, and no error code.

use super::listing::Call;
use std::ffi::c_int;

const TICK_SECONDS: f64 = 1e-9;

/// The functions, after the kinds of handle, which are the same number in every language.
macro_rules! values {
    ($($kind:ident)*; $($rest:tt)*) => {
        values! {
            $(
                fn (concat!("MPI_", stringify!($kind), "_c2f"))(handle: c_int) -> c_int { handle }
                fn (concat!("MPI_", stringify!($kind), "_f2c"))(handle: c_int) -> c_int { handle }
                fn (concat!("MPI_", stringify!($kind), "_toint"))(handle: c_int) -> c_int { handle }
                fn (concat!("MPI_", stringify!($kind), "_fromint"))(handle: c_int) -> c_int { handle }
            )*
            $($rest)*
        }
    };
    ($(fn $name:tt $parameters:tt -> $result:ty $body:block)*) => {
        pub const CALLS: &[Call] =
            &[$(Call { name: name!($name), is_offloaded: false, has_large_form: false, replayer: None }),*];
        $(export! { fn $name $parameters -> $result $body })*
    };
}

values! {
    Comm Errhandler Group Info Message Op Request Session Type Win;

    // No file can be opened, so the null handle is the only one.
    fn MPI_File_c2f(_file: usize) -> c_int { 0 }
    fn MPI_File_f2c(_file: c_int) -> usize { 0 }
    fn MPI_File_toint(_file: usize) -> c_int { 0 }
    fn MPI_File_fromint(_file: c_int) -> usize { 0 }

    fn MPI_Aint_add(base: isize, disp: isize) -> isize { base.wrapping_add(disp) }
    fn MPI_Aint_diff(addr1: isize, addr2: isize) -> isize { addr1.wrapping_sub(addr2) }
    fn MPI_Wtime() -> f64 { matchwire_runtime::installed().map_or(0.0, |platform| platform.now()) }
    fn MPI_Wtick() -> f64 { TICK_SECONDS }
}
