//! Calling the program's own functions, which may call MPI in turn.

use crate::library::Library;
use std::cell::Cell;
use std::ptr::NonNull;

thread_local! {
    static LENT: Cell<Option<NonNull<Library>>> = const { Cell::new(None) };
}

impl Library {
    /// Lends the library to whatever MPI calls `function` makes.
    pub fn call_back<T>(&mut self, function: impl FnOnce() -> T) -> T {
        let (call, blamed) = (self.call, self.blamed.clone());
        let outer = LENT.replace(Some(NonNull::from(&mut *self)));
        let result = function();
        LENT.set(outer);
        (self.call, self.blamed) = (call, blamed);
        result
    }

    /// Runs `body` if this thread is inside a callback, and otherwise gives it back.
    pub fn if_lent<T, F: FnOnce(&mut Self) -> T>(body: F) -> Result<T, F> {
        let Some(mut library) = LENT.take() else { return Err(body) };
        // SAFETY: `call_back` holds the only other reference, and leaves it alone until the
        // function returns. Taking the pointer keeps it from being used twice at once.
        let result = body(unsafe { library.as_mut() });
        LENT.set(Some(library));
        Ok(result)
    }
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
