//! Calling the program's own functions, which may call MPI in turn.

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
}

/// The access that a thread had, and has again once this is dropped.
pub struct Former(pub Access);

impl Access {
    pub fn assume(self) -> Former {
        Former(ACCESS.replace(self))
    }
}

impl Drop for Former {
    fn drop(&mut self) {
        ACCESS.set(self.0);
    }
}

/// A call that a callback has interrupted. It is restored even if the callback throws.
struct Suspended<'a> {
    library: &'a mut Library,
    call: &'static str,
    blamed: Option<Rc<Object>>,
    in_user_op: bool,
    is_communicating: bool,
}

impl Drop for Suspended<'_> {
    fn drop(&mut self) {
        let library = &mut *self.library;
        (library.call, library.blamed) = (self.call, self.blamed.take());
        (library.in_user_op, library.is_communicating) = (self.in_user_op, self.is_communicating);
    }
}

impl Library {
    /// Lends the library to whatever MPI calls `function` makes.
    pub fn call_back<T>(&mut self, function: impl FnOnce() -> T) -> T {
        self.lend(self.in_user_op, function)
    }

    /// The same for a user-defined operation, which may not communicate.
    pub fn call_operation(&mut self, function: impl FnOnce()) {
        self.lend(true, function);
    }

    /// Does work that counts as the program's computing, as all does in a call that is local.
    pub fn compute<T>(&self, work: impl FnOnce() -> T) -> T {
        compute(self.is_communicating.then_some(self.platform), work)
    }

    fn lend<T>(&mut self, in_user_op: bool, function: impl FnOnce() -> T) -> T {
        let outer = Suspended {
            call: self.call,
            blamed: self.blamed.clone(),
            in_user_op: std::mem::replace(&mut self.in_user_op, in_user_op),
            is_communicating: std::mem::take(&mut self.is_communicating),
            library: self,
        };
        let platform = outer.is_communicating.then_some(outer.library.platform);
        let _former = Access::Lent(NonNull::from(&mut *outer.library)).assume();
        compute(platform, function)
    }
}

fn compute<T>(platform: Option<&dyn Platform>, work: impl FnOnce() -> T) -> T {
    let Some(platform) = platform else { return work() };
    let (mut work, mut result) = (Some(work), None);
    platform.compute(&mut || result = work.take().map(|work| work()));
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
