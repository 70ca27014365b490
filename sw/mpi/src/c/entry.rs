//! The ways into the library. Each stops panics and applies the error handler.

use super::constants::SUCCESS;
use super::errors::remember;
use crate::callback::{Access, is_in_operation};
use crate::error::{Class, Error, Result, STATUS_MPI_ERROR, STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use matchwire_runtime::{Platform, Threads};
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

struct Whole(UnsafeCell<Library>, &'static dyn Threads);

// SAFETY: every `Rc` and pointer of the library's is within it, and only the thread that has the
// turn uses any.
unsafe impl Send for Whole {}
// SAFETY: as above.
unsafe impl Sync for Whole {}

/// Kept after `MPI_Finalize`, since the card may still write to its ring.
static LIBRARY: OnceLock<Whole> = OnceLock::new();
/// The program has not asked for `MPI_THREAD_MULTIPLE`, and one of its calls has the turn.
static IS_EXCLUSIVE: AtomicBool = AtomicBool::new(false);
/// Whether `MPI_Init` and `MPI_Finalize` have been called. Sessions need neither.
static INITIALIZED: AtomicBool = AtomicBool::new(false);
static FINALIZED: AtomicBool = AtomicBool::new(false);
static HAS_LEFT: AtomicBool = AtomicBool::new(false);

/// Who wants the library.
#[derive(Clone, Copy, PartialEq, Eq)]
enum User {
    /// A call that the program's level of thread support governs.
    Call,
    /// What is safe at any level.
    Other,
}

/// While it lives, this thread may use the library.
struct Turn(&'static Whole);

impl Turn {
    #[inline]
    fn take(whole: &'static Whole, user: User) -> Result<Self> {
        if !whole.1.try_take_turn() {
            if user == User::Call && IS_EXCLUSIVE.load(Ordering::Relaxed) {
                return Err(Class::Other.error(
                    "called while another thread is in an MPI call; ask MPI_Init_thread for \
                     MPI_THREAD_MULTIPLE, or have the threads take turns",
                ));
            }
            whole.1.take_turn();
        }
        let mut turn = Self(whole);
        IS_EXCLUSIVE.store(user == User::Call && !turn.library().allows_threads, Ordering::Relaxed);
        Ok(turn)
    }

    fn library(&mut self) -> &mut Library {
        // SAFETY: any other thread that has a reference stands by, and leaves it alone.
        unsafe { &mut *self.0.0.get() }
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        IS_EXCLUSIVE.store(false, Ordering::Relaxed);
        let successor = self.library().next_to_resume();
        self.0.1.pass_turn(successor);
    }
}

type Body<'a, T> = &'a mut dyn FnMut(T) -> Result;
type LibraryBody<'a> = &'a mut dyn FnMut(&mut Library) -> Result;

pub fn is_initialized() -> bool {
    INITIALIZED.load(Ordering::Acquire)
}

/// Whether the rank has joined the job, and not left it.
pub fn is_running() -> bool {
    LIBRARY.get().is_some() && !has_left()
}

pub fn has_left() -> bool {
    HAS_LEFT.load(Ordering::Acquire)
}

pub fn is_finalized() -> bool {
    FINALIZED.load(Ordering::Acquire)
}

pub fn initialize(call: &'static str, allows_threads: bool) -> Result {
    if is_initialized() {
        return Err(Class::Other.error("MPI is initialized once only; ask MPI_Initialized first"));
    }
    join(call);
    INITIALIZED.store(true, Ordering::Release);
    with_library(|library| library.allows_threads |= allows_threads)
}

fn join(call: &'static str) {
    LIBRARY.get_or_init(|| {
        super::symbols::bind_sentinels();
        let library = Library::start(call);
        let threads = library.threads;
        Whole(library.into(), threads)
    });
}

/// A rank cannot join the job twice. So one that has had a session, and may start another, stays.
pub fn finalize(library: &mut Library) -> Result {
    if !is_initialized() && !library.journal.is_replaying() {
        return Err(Class::Other.error("called before MPI_Init; use MPI_Session_finalize"));
    }
    if is_finalized() && !library.journal.is_replaying() {
        return Err(Class::Other.error("called after MPI_Finalize"));
    }
    HAS_LEFT.store(library.finish(library.open_sessions.is_none())?, Ordering::Release);
    FINALIZED.store(true, Ordering::Release);
    Ok(())
}

/// The process exits with this status. If it has finalized all that it began, it leaves the job.
pub fn leave_at_exit(status: c_int) {
    // After a failure, the other ranks may never get so far.
    let is_done = if is_initialized() { is_finalized() } else { status == 0 };
    let has_closed = |library: &mut Library| library.open_sessions.is_none_or(|open| open == 0);
    if is_done && is_running() && with_library(has_closed).unwrap_or(false) {
        let mut leave = |library: &mut Library| {
            library.finish(true).map(|has_left| HAS_LEFT.store(has_left, Ordering::Release))
        };
        communicating("MPI_Finalize", &mut |library| library.journaled([], &mut leave));
    }
}

/// For a local call that may come before any other, and then joins the job.
pub fn starting(call: &'static str, body: LibraryBody) -> c_int {
    if !Access::is_lent() {
        if has_left() {
            let why = "called after MPI_Finalize has ended this rank's part in the job; start a \
                       session before that, and more can follow at any time";
            fail(call, &Class::Other.error(why));
        }
        guarded(call, || join(call));
    }
    local(call, body)
}

/// For a call that needs no library, and so works before `MPI_Init` and from any thread at any
/// time. The body gets its name.
pub fn anytime(call: &'static str, body: Body<&'static str>) -> c_int {
    match guarded(call, || body(call)) {
        Ok(()) => SUCCESS,
        Err(error) if is_running() => {
            let mut error = Some(error);
            handled(call, User::Other, |_| error.take().map_or(Ok(()), Err))
        }
        Err(error) => fail(call, &error),
    }
}

/// For a question that handlers and watchdogs ask while another call is running. The body is tried
/// without the library, and again with it only if it fails.
pub fn query(call: &'static str, body: &mut dyn FnMut(Option<&mut Library>) -> Result) -> c_int {
    if !has_left() && guarded(call, || body(None)).is_ok() {
        return SUCCESS;
    }
    handled(call, User::Other, |library| body(Some(library)))
}

/// For the tool interface, whose errors go to no handler.
pub fn tool(call: &'static str, body: Body<&'static str>) -> c_int {
    guarded(call, || body(call).map_or_else(|error| remember(call, &error), |()| SUCCESS))
}

/// For a call that involves no other rank and takes no time.
pub fn local(call: &'static str, body: LibraryBody) -> c_int {
    handled(call, User::Call, body)
}

pub fn communicating(call: &'static str, body: LibraryBody) -> c_int {
    /// Leaves the call even if a callback throws.
    struct Entered(&'static dyn Platform);
    impl Drop for Entered {
        fn drop(&mut self) {
            self.0.leave_call();
        }
    }
    handled(call, User::Call, |library| {
        if library.operations > 0 {
            if is_in_operation() {
                let why = "called inside a user-defined operation; call it beforehand";
                return Err(Class::Other.error(why));
            }
            library.await_operations();
        }
        library.is_communicating = true;
        library.platform.enter_call(call);
        let _entered = Entered(library.platform);
        let outcome = body(library);
        library.serve_waiters();
        outcome
    })
}

/// The same, for a call that the coverage table shows as the work of cards or switches.
pub use communicating as offloaded;

#[inline]
fn handled(call: &'static str, user: User, body: impl FnOnce(&mut Library) -> Result) -> c_int {
    let run = |library: &mut Library| {
        (library.call, library.blamed, library.is_communicating) = (call, None, false);
        library.notice_threads();
        body(library).map_err(|error| (library.reaction(), error))
    };
    match guarded(call, || with_turn(user, run)) {
        Ok(Ok(())) => SUCCESS,
        Ok(Err((reaction, error))) => {
            let code = remember(call, &error);
            reaction.raise(call, error);
            code
        }
        Err(error) => fail(call, &error),
    }
}

pub fn with_library<T>(body: impl FnOnce(&mut Library) -> T) -> Result<T> {
    with_turn(User::Other, body)
}

#[inline]
fn with_turn<T>(user: User, body: impl FnOnce(&mut Library) -> T) -> Result<T> {
    let (former, mut turn) = (Access::Inside.assume(), None);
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
        _ if has_left() => return Err(Class::Other.error("called after MPI_Finalize")),
        (_, Some(whole)) => turn.insert(Turn::take(whole, user)?).library(),
    };
    Ok(body(library))
}

impl Library {
    /// Runs `body` outside any MPI call, unless one is under way on this thread or another.
    pub fn if_unused<T>(call: &'static str, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let former = Access::Inside.assume();
        let is_free = matches!(former.0, Access::Outside) && !has_left();
        let mut turn = Turn(LIBRARY.get().filter(|whole| is_free && whole.1.try_take_turn())?);
        let library = Some(turn.library()).filter(|library| library.operations == 0)?;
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
