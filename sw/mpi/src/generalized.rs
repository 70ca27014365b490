//! Requests whose work the program does itself.

use crate::error::{Error, Result};
use crate::face::{Abi, Face, Kind, Pointee, StatusWords, TheirStatus};
use std::ffi::c_int;

/// C's functions return their error code, and Fortran's store it through a last argument.
pub type Function = unsafe extern "C-unwind" fn();

#[derive(Clone, Copy)]
pub struct Generalized {
    pub query: Function,
    pub free: Function,
    pub cancel: Function,
    pub extra_state: usize,
    pub is_fortran: bool,
    pub face: &'static Face,
}

/// Calls a function in either language's way, with the state and one more argument or none.
macro_rules! call {
    ($request:ident.$function:ident($($in_c:expr, $in_fortran:expr)?)) => {{
        type State = usize;
        let (function, state, mut code) = ($request.$function, $request.extra_state, 0);
        // SAFETY: the standard sets these signatures, and the program gave the function for this.
        unsafe {
            if $request.is_fortran {
                type Fortran = unsafe extern "C-unwind" fn(State, $(call!(@usize $in_c),)? *mut c_int);
                std::mem::transmute::<Function, Fortran>(function)(state, $($in_fortran,)? &mut code);
            } else {
                type C = unsafe extern "C-unwind" fn(State, $(call!(@usize $in_c))?) -> c_int;
                code = std::mem::transmute::<Function, C>(function)(state, $($in_c)?);
            }
        }
        Error::check($request.face.error_code(code), concat!("the request's ", stringify!($function), " function"))
    }};
    (@usize $argument:expr) => { usize };
}

impl Generalized {
    /// Has the program fill in an `MPI_Status`.
    pub fn query(self, status: &mut StatusWords) -> Result {
        let ask = |address: usize| call!(self.query(address, address));
        if self.face.abi == Abi::Mpich {
            return ask(status.as_mut_ptr().expose_provenance());
        }
        let (pointee, mut room) =
            (Pointee { face: self.face, kind: Kind::Status }, TheirStatus::default());
        let (theirs, mut ours) = (room.as_mut_ptr().cast::<u8>(), status.map(c_int::to_le_bytes));
        // SAFETY: there is room for any ABI's status.
        unsafe { pointee.store(theirs, ours.as_flattened()) };
        let outcome = ask(theirs.expose_provenance());
        // SAFETY: the same.
        unsafe { pointee.load(theirs, ours.as_flattened_mut()) };
        *status = ours.map(c_int::from_le_bytes);
        outcome
    }

    pub fn free(self) -> Result {
        call!(self.free())
    }

    pub fn cancel(self, is_complete: bool) -> Result {
        let flag = c_int::from(is_complete);
        call!(self.cancel(flag as usize, (&raw const flag).expose_provenance()))
    }
}
