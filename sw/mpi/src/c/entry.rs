//! The ways into the library. Each stops panics and applies the error handler.

use super::constants::SUCCESS;
use super::errors::remember;
use crate::callback::Access;
use crate::error::{Class, Error, Result, STATUS_MPI_ERROR, STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use matchwire_runtime::Platform;
use std::ffi::c_int;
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

/// For a call that needs no library, and so works before `MPI_Init` and from any thread at any
/// time. The body gets its name.
pub fn anytime(call: &'static str, body: Body<&'static str>) -> c_int {
    match guarded(call, || body(call)) {
        Ok(()) => SUCCESS,
        Err(error) if is_initialized() && !is_finalized() => {
            let mut error = Some(error);
            local(call, &mut |_| error.take().map_or(Ok(()), Err))
        }
        Err(error) => fail(call, &error),
    }
}

/// For a question that handlers and watchdogs ask while another call is running. The body is tried
/// without the library, and again with it only if it fails.
pub fn query(call: &'static str, body: &mut dyn FnMut(Option<&mut Library>) -> Result) -> c_int {
    if !is_finalized() && guarded(call, || body(None)).is_ok() {
        return SUCCESS;
    }
    local(call, &mut |library| body(Some(library)))
}

/// For the tool interface, whose errors go to no handler.
pub fn tool(call: &'static str, body: Body<&'static str>) -> c_int {
    guarded(call, || body(call).map_or_else(|error| remember(call, &error), |()| SUCCESS))
}

/// For a call that involves no other rank and takes no time.
pub fn local(call: &'static str, body: LibraryBody) -> c_int {
    handled(call, body)
}

pub fn communicating(call: &'static str, body: LibraryBody) -> c_int {
    /// Leaves the call even if a callback throws.
    struct Entered(&'static dyn Platform);
    impl Drop for Entered {
        fn drop(&mut self) {
            self.0.leave_call();
        }
    }
    handled(call, |library| {
        if library.in_user_op {
            return Err(
                Class::Other.error("called inside a user-defined operation; call it beforehand")
            );
        }
        library.is_communicating = true;
        library.platform.enter_call(call);
        let _entered = Entered(library.platform);
        body(library)
    })
}

/// The same, for a call that the coverage table shows as the work of cards or switches.
pub use communicating as offloaded;

#[inline]
fn handled(call: &'static str, body: impl FnOnce(&mut Library) -> Result) -> c_int {
    let run = |library: &mut Library| {
        (library.call, library.blamed, library.is_communicating) = (call, None, false);
        body(library).map_err(|error| (library.reaction(), error))
    };
    match guarded(call, || with_library(run)) {
        Ok(Ok(())) => SUCCESS,
        Ok(Err((reaction, error))) => {
            let code = remember(call, &error);
            reaction.raise(call, error);
            code
        }
        Err(error) => fail(call, &error),
    }
}

#[inline]
pub fn with_library<T>(body: impl FnOnce(&mut Library) -> T) -> Result<T> {
    let (former, mut locked) = (Access::Inside.assume(), None);
    let library = match (former.0, LIBRARY.get()) {
        // SAFETY: the lender holds the only other reference, and leaves it alone until the
        // callback returns. The thread is `Inside` meanwhile, so this is not used twice at once.
        (Access::Lent(mut library), _) => unsafe { library.as_mut() },
        (Access::Inside, _) => {
            return Err(Class::Other.error(
                "called from a signal handler while another MPI call is running; call MPI_Abort \
                 there, or set a flag and act on it once that call has returned",
            ));
        }
        (_, None) => return Err(Class::Other.error("called before MPI_Init")),
        _ if is_finalized() => return Err(Class::Other.error("called after MPI_Finalize")),
        (_, Some(library)) => {
            &mut locked.insert(library.lock().unwrap_or_else(PoisonError::into_inner)).0
        }
    };
    Ok(body(library))
}

impl Library {
    /// Runs `body` outside any MPI call, unless one is under way on this thread or another.
    pub fn if_unused<T>(call: &'static str, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let former = Access::Inside.assume();
        let is_free = matches!(former.0, Access::Outside) && !is_finalized();
        let library = &mut LIBRARY.get().filter(|_| is_free)?.try_lock().ok()?.0;
        (library.call, library.blamed, library.is_communicating) = (call, None, true);
        Some(guarded(call, || body(library)))
    }
}

/// Ends the job at a panic, but lets the program's own exceptions through.
#[inline]
fn guarded<T>(call: &str, body: impl FnOnce() -> T) -> T {
    struct Unwinding<'a>(&'a str);
    impl Drop for Unwinding<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                let reason =
                    format!("{}: a bug in matchwire's MPI library; please report it", self.0);
                abort(STATUS_OWN_FAILURE, &reason);
            }
        }
    }
    let unwinding = Unwinding(call);
    let result = body();
    std::mem::forget(unwinding);
    result
}

/// For an error that no handler can take.
pub fn fail(call: &str, error: &Error) -> ! {
    abort(STATUS_MPI_ERROR, &error.account(call))
}
