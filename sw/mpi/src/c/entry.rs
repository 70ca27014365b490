//! The ways into the library. Each stops panics and applies the error handler.

use super::constants::SUCCESS;
use crate::error::{Class, Error, Result, STATUS_MPI_ERROR, STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use crate::op::in_user_function;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Kept after `MPI_Finalize`, since the card may still write to its ring.
static LIBRARY: OnceLock<Mutex<Library>> = OnceLock::new();
static FINALIZED: AtomicBool = AtomicBool::new(false);

pub fn is_initialized() -> bool {
    LIBRARY.get().is_some()
}

pub fn is_finalized() -> bool {
    FINALIZED.load(Ordering::Acquire)
}

pub fn initialize(call: &'static str) -> Result {
    if is_initialized() {
        return Err(Class::Other.error("MPI is initialized once only; ask MPI_Initialized first"));
    }
    LIBRARY.get_or_init(|| Mutex::new(Library::start(call)));
    Ok(())
}

pub fn finalize(library: &mut Library) {
    library.finish();
    FINALIZED.store(true, Ordering::Release);
}

/// For a call that needs no library, and so works before `MPI_Init` too. The body gets its name.
pub fn anytime(call: &'static str, body: impl FnOnce(&'static str) -> Result) -> c_int {
    guarded(call, || {
        let errors_return = || running().is_ok_and(|library| library.comms.world.errors_return());
        body(call).map_or_else(|error| raise(call, &error, errors_return()), |()| SUCCESS)
    })
}

/// For a call that involves no other rank and takes no time.
pub fn local(call: &'static str, body: impl FnOnce(&mut Library) -> Result) -> c_int {
    guarded(call, || match running() {
        Err(error) => raise(call, &error, false),
        Ok(mut library) => {
            library.call = call;
            library.errors_return = library.comms.world.errors_return();
            let outcome = body(&mut library);
            outcome.map_or_else(|error| raise(call, &error, library.errors_return), |()| SUCCESS)
        }
    })
}

pub fn communicating(call: &'static str, body: impl FnOnce(&mut Library) -> Result) -> c_int {
    local(call, |library| {
        library.platform.enter_call();
        body(library)
    })
}

fn running() -> Result<MutexGuard<'static, Library>> {
    match LIBRARY.get() {
        None => Err(Class::Other.error("called before MPI_Init")),
        Some(_) if is_finalized() => Err(Class::Other.error("called after MPI_Finalize")),
        Some(_) if in_user_function() => {
            Err(Class::Other.error("called inside a user-defined operation; call it beforehand"))
        }
        Some(library) => Ok(library.lock().unwrap_or_else(PoisonError::into_inner)),
    }
}

fn guarded(call: &str, body: impl FnOnce() -> c_int) -> c_int {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        abort(
            STATUS_OWN_FAILURE,
            &format!("{call}: a bug in matchwire's MPI library; please report it"),
        )
    })
}

/// The code to return, unless the error is fatal.
pub fn raise(call: &str, Error { class, message }: &Error, errors_return: bool) -> c_int {
    let account = || format!("{call}: {message} ({})", class.name());
    if !errors_return {
        abort(STATUS_MPI_ERROR, &account());
    }
    // A program that never looks at the code would take the call for done.
    if *class == Class::Unsupported {
        eprintln!("matchwire: {}", account());
    }
    *class as c_int
}
