//! The ways into the library. Each stops panics and applies the error handler.

use super::constants::SUCCESS;
use super::errors::remember;
use crate::error::{Class, Error, Result, STATUS_MPI_ERROR, STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

struct Whole(Library);

// SAFETY: every `Rc` and pointer of the library's is within it, so they all change threads together.
unsafe impl Send for Whole {}

/// Kept after `MPI_Finalize`, since the card may still write to its ring.
static LIBRARY: OnceLock<Mutex<Whole>> = OnceLock::new();
static FINALIZED: AtomicBool = AtomicBool::new(false);

type Body<'a, T> = &'a mut dyn FnMut(T) -> Result;
type LibraryBody<'a> = &'a mut dyn FnMut(&mut Library) -> Result;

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
    LIBRARY.get_or_init(|| Mutex::new(Whole(Library::start(call))));
    Ok(())
}

pub fn finalize(library: &mut Library) -> Result {
    library.finish()?;
    FINALIZED.store(true, Ordering::Release);
    Ok(())
}

/// For a call that needs no library, and so works before `MPI_Init` too. The body gets its name.
pub fn anytime(call: &'static str, body: Body<&'static str>) -> c_int {
    guarded(call, || match body(call) {
        Ok(()) => SUCCESS,
        Err(error) if is_initialized() && !is_finalized() => {
            local(call, &mut |_| Err(error.clone()))
        }
        Err(error) => fail(call, &error),
    })
}

/// For the tool interface, whose errors go to no handler.
pub fn tool(call: &'static str, body: Body<&'static str>) -> c_int {
    guarded(call, || body(call).map_or_else(|error| remember(call, &error), |()| SUCCESS))
}

/// For a call that involves no other rank and takes no time.
pub fn local(call: &'static str, body: LibraryBody) -> c_int {
    let run = |library: &mut Library| {
        (library.call, library.blamed) = (call, None);
        let Err(error) = body(library) else { return SUCCESS };
        let code = remember(call, &error);
        library.raise(&error);
        code
    };
    guarded(call, || with_library(run).unwrap_or_else(|error| fail(call, &error)))
}

pub fn communicating(call: &'static str, body: LibraryBody) -> c_int {
    local(call, &mut |library| {
        if library.in_user_op {
            return Err(
                Class::Other.error("called inside a user-defined operation; call it beforehand")
            );
        }
        library.platform.enter_call(call);
        let result = body(library);
        library.platform.leave_call();
        result
    })
}

/// The same, for a call that the coverage table shows as the work of cards or switches.
pub use communicating as offloaded;

pub fn with_library<T>(body: impl FnOnce(&mut Library) -> T) -> Result<T> {
    Library::if_lent(body).or_else(|body| match LIBRARY.get() {
        None => Err(Class::Other.error("called before MPI_Init")),
        Some(_) if is_finalized() => Err(Class::Other.error("called after MPI_Finalize")),
        Some(library) => Ok(body(&mut library.lock().unwrap_or_else(PoisonError::into_inner).0)),
    })
}

fn guarded(call: &str, body: impl FnOnce() -> c_int) -> c_int {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        abort(
            STATUS_OWN_FAILURE,
            &format!("{call}: a bug in matchwire's MPI library; please report it"),
        )
    })
}

/// For an error that no handler can take.
pub fn fail(call: &str, error: &Error) -> ! {
    abort(STATUS_MPI_ERROR, &error.account(call))
}
