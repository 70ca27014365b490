//! Calling the program's own functions, which may call MPI in turn.

use crate::journal::CallNotes;
use crate::library::Library;
use crate::object::Object;
use matchwire_runtime::Platform;
use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;

/// What a thread has of the library.
#[derive(Clone, Copy)]
pub enum Access {
    Outside,
    /// It is within an MPI call, which only a signal handler can interrupt.
    Inside,
    /// It is within a callback, whose calls may use the library.
    Lent(NonNull<Library>),
}

thread_local! {
    static ACCESS: Cell<Access> = const { Cell::new(Access::Outside) };
    static IS_IN_OPERATION: Cell<bool> = const { Cell::new(false) };
}

/// The access that a thread had, and has again once this is dropped.
pub struct Former(pub Access);

impl Access {
    pub fn is_lent() -> bool {
        matches!(ACCESS.get(), Self::Lent(_))
    }

    pub fn assume(self) -> Former {
        Former(ACCESS.replace(self))
    }
}

impl Drop for Former {
    fn drop(&mut self) {
        ACCESS.set(self.0);
    }
}

/// A call that a callback or another thread has interrupted. It is restored even if a callback throws.
pub struct Suspended<'a> {
    pub library: &'a mut Library,
    call: &'static str,
    blamed: Option<Rc<Object>>,
    is_communicating: bool,
    notes: Option<CallNotes>,
}

impl Drop for Suspended<'_> {
    fn drop(&mut self) {
        let library = &mut *self.library;
        (library.call, library.blamed) = (self.call, self.blamed.take());
        library.is_communicating = self.is_communicating;
        if let Some(notes) = self.notes.take() {
            library.journal.swap_notes(notes);
        }
        library.notice_threads();
    }
}

/// Whether this thread is within one of the program's operations.
pub fn is_in_operation() -> bool {
    IS_IN_OPERATION.get()
}

impl Library {
    /// Lets `function` make MPI calls. So may other threads meanwhile, if the program has asked for
    /// that, since one of them may hold a lock that the function needs.
    pub fn call_back<T>(&mut self, function: impl FnOnce() -> T) -> T {
        let steps_out = self.waiters.may_overlap && !self.journal.is_replaying();
        let outer = self.suspend(steps_out);
        if steps_out {
            let (threads, successor) = (outer.library.threads, outer.library.next_to_resume());
            let outside = || {
                let _former = Access::Outside.assume();
                function()
            };
            let result = once(outside, |outside| threads.step_out(successor, outside));
            // Another thread may have begun an operation of its own meanwhile.
            if outer.is_communicating && !is_in_operation() {
                outer.library.await_operations();
            }
            return result;
        }
        let platform = outer.is_communicating.then_some(outer.library.platform);
        let _former = Access::Lent(NonNull::from(&mut *outer.library)).assume();
        compute(platform, function)
    }

    /// The same for a user-defined operation, which may not communicate.
    pub fn call_operation(&mut self, function: impl FnOnce()) {
        struct Running<'a>(&'a mut Library, bool);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.operations -= 1;
                IS_IN_OPERATION.set(self.1);
            }
        }
        self.operations += 1;
        Running(self, IS_IN_OPERATION.replace(true)).0.call_back(function);
    }

    /// Does work that counts as the program's computing, as all does in a call that is local.
    pub fn compute<T>(&self, work: impl FnOnce() -> T) -> T {
        compute(self.is_communicating.then_some(self.platform), work)
    }

    /// Unless it is `for_threads`, the calls that follow end before this one goes on.
    pub fn suspend(&mut self, for_threads: bool) -> Suspended<'_> {
        Suspended {
            call: self.call,
            blamed: self.blamed.clone(),
            is_communicating: std::mem::take(&mut self.is_communicating),
            notes: for_threads.then(|| self.journal.swap_notes(CallNotes::default())),
            library: self,
        }
    }
}

fn compute<T>(platform: Option<&dyn Platform>, work: impl FnOnce() -> T) -> T {
    let Some(platform) = platform else { return work() };
    once(work, |work| platform.compute(work))
}

/// Hands `work` to one of the platform's functions, which knows nothing of its result.
fn once<T>(work: impl FnOnce() -> T, run: impl FnOnce(&mut dyn FnMut())) -> T {
    let (mut work, mut result) = (Some(work), None);
    run(&mut || result = work.take().map(|work| work()));
    result.expect("the platform does the work once")
}

/// `MPIX_Destructor_function`.
pub type Destructor = unsafe extern "C" fn(usize);

/// What MPICH's language bindings attach to a function of theirs.
pub struct ExtraState {
    pub pointer: usize,
    pub destructor: Option<Destructor>,
}

impl Drop for ExtraState {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            // SAFETY: the two were given together, for just this.
            unsafe { destructor(self.pointer) };
        }
    }
}
