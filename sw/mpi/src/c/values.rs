//! The functions that return a value, and no error code.

use super::export::profilers_function;
use super::listing::Call;
use crate::face::{self, Kind};
use std::ffi::c_int;
use std::sync::LazyLock;

const TICK_SECONDS: f64 = 1e-9;

/// The functions, after the kinds of handle with their names in functions.
macro_rules! values {
    ($($name:ident: $kind:ident)*; $($rest:tt)*) => {
        values! {
            $(
                fn (concat!("MPI_", stringify!($name), "_c2f"))(handle: c_int) -> c_int { to_integer(Kind::$kind, handle) }
                fn (concat!("MPI_", stringify!($name), "_f2c"))(handle: c_int) -> c_int { from_integer(Kind::$kind, handle) }
                fn (concat!("MPI_", stringify!($name), "_toint"))(handle: c_int) -> c_int { to_integer(Kind::$kind, handle) }
                fn (concat!("MPI_", stringify!($name), "_fromint"))(handle: c_int) -> c_int { from_integer(Kind::$kind, handle) }
            )*
            $($rest)*
        }
    };
    ($(fn $name:tt $parameters:tt -> $result:ty $body:block)* $(seconds $clock:ident $seconds:block)*) => {
        pub const CALLS: &[Call] = &[$(listed(name!($name)),)* $(listed(name!($clock))),*];
        $(export! { fn $name $parameters -> $result $body })*
        // These are the same in every ABI, and their result is no word.
        $(const _: () = {
            #[unsafe(export_name = name!($clock))]
            extern "C" fn plain() -> f64 {
                static PROFILERS: LazyLock<Option<usize>> = LazyLock::new(|| profilers_function(name!($clock)));
                match *PROFILERS {
                    // SAFETY: a profiler's function has the signature of the one that it stands for.
                    Some(address) => unsafe { std::mem::transmute::<usize, extern "C" fn() -> f64>(address)() },
                    None => $seconds,
                }
            }
            #[unsafe(export_name = concat!("P", name!($clock)))]
            extern "C" fn profiled() -> f64 $seconds
        };)*
    };
}

const fn listed(name: &'static str) -> Call {
    Call { name, is_offloaded: false, has_large_form: false, replayer: None }
}

fn to_integer(kind: Kind, handle: c_int) -> c_int {
    face::current().for_integers().outward(kind, handle.into()) as c_int
}

fn from_integer(kind: Kind, integer: c_int) -> c_int {
    face::current().for_integers().inward(kind, integer.into()) as c_int
}

values! {
    Comm: Comm Errhandler: Errhandler File: File Group: Group Info: Info Message: Message Op: Op
    Request: Request Session: Session Type: Datatype Win: Win;

    fn MPI_Aint_add(base: isize, disp: isize) -> isize { base.wrapping_add(disp) }
    fn MPI_Aint_diff(addr1: isize, addr2: isize) -> isize { addr1.wrapping_sub(addr2) }
    // The cards reach no accelerator's memory.
    fn MPIX_Query_cuda_support() -> c_int { 0 }
    fn MPIX_Query_hip_support() -> c_int { 0 }
    fn MPIX_Query_rocm_support() -> c_int { 0 }
    fn MPIX_Query_ze_support() -> c_int { 0 }
    seconds MPI_Wtime { matchwire_runtime::installed().map_or(0.0, |platform| platform.now()) }
    seconds MPI_Wtick { TICK_SECONDS }
}
