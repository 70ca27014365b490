//! External interfaces: generalized requests.

use super::argument::{Arg, cookie_of};
use super::entry;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result};
use crate::face;
use crate::generalized::{Function, Generalized};
use crate::library::Library;
use crate::request::{Envelope, Request, Status};
use std::ffi::c_int;

functions! {
    local fn MPI_Grequest_start(
        mpi, query_fn: Option<Function>, free_fn: Option<Function>, cancel_fn: Option<Function>,
        extra_state: Choice, request: Pointer<c_int>,
    ) {
        let generalized = Some(Generalized {
            query: query_fn.function()?,
            free: free_fn.function()?,
            cancel: cancel_fn.function()?,
            extra_state: extra_state.address(),
            is_fortran: false,
            face: face::current(),
        });
        let started = Request::new(mpi.call, Envelope::of_comm(&mpi.comms.own));
        mpi.hand_out(request, |mpi| Ok(mpi.requests.insert(Request { generalized, ..started })))
    }

    local fn MPI_Grequest_complete(mpi, request: c_int) {
        let (generalized, cookie) = (*pending(mpi, request)?, cookie_of(request.value));
        mpi.requests[cookie].status = Some(Status::EMPTY);
        let is_freed = mpi.requests[cookie].abandoned;
        mpi.settle(cookie);
        if is_freed { mpi.call_back(|| generalized.free()) } else { Ok(()) }
    }
}

fn pending(mpi: &mut Library, handle: Arg<c_int>) -> Result<&mut Generalized> {
    let cookie = cookie_of(handle.value);
    let request =
        mpi.requests.is_pending(cookie).then(|| mpi.requests[cookie].generalized.as_mut());
    handle.found(request.flatten(), Class::Request, "a pending generalized request")
}

// For the Fortran libraries.
export! {
    fn MPII_Grequest_set_lang_f77(value: c_int) -> c_int {
        entry::local("MPI_Grequest_start", &mut |mpi| {
            pending(mpi, Arg { name: "request", value }).map(|request| request.is_fortran = true)
        })
    }
}
