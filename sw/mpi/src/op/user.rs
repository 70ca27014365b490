//! Operations that the program defines.

use crate::callback::ExtraState;
use crate::face::{Face, Kind};
use std::cell::Cell;
use std::ffi::c_int;

/// `MPI_User_function`. On a little-endian machine a wide count or handle serves for an `int` too.
/// Only Open MPI's C++ library takes the last argument.
pub type UserFunction = unsafe extern "C-unwind" fn(usize, usize, *mut i64, *mut usize, usize);
/// How MPICH 4's C++ library calls such a function.
pub type CxxProxy = unsafe extern "C-unwind" fn(usize, usize, c_int, c_int, UserFunction);
/// `MPIX_User_function_x`, which MPICH 5's libraries give.
pub type ExtendedFunction = unsafe extern "C-unwind" fn(usize, usize, i64, c_int, usize);

pub struct UserOp {
    pub function: Convention,
    pub commutes: bool,
    pub face: &'static Face,
    /// The program's function, if `function` is the one by which that library calls it.
    pub behind_cxx: Cell<usize>,
}

pub enum Convention {
    Plain(UserFunction, Cell<Option<CxxProxy>>),
    Extended(ExtendedFunction, ExtraState),
}

impl UserOp {
    pub fn new(function: Convention, commutes: bool) -> Self {
        Self { function, commutes, face: crate::face::current(), behind_cxx: Cell::new(0) }
    }

    /// # Safety
    /// Both addresses must be of `count` elements of the datatype, and the second writable.
    pub(super) unsafe fn call(&self, left: usize, right: usize, count: usize, datatype: c_int) {
        let (mut count, mut theirs) = (count as i64, self.face.argument(Kind::Datatype, datatype));
        // SAFETY: the standard binds the function to use no more than those elements.
        unsafe {
            match &self.function {
                Convention::Plain(function, proxy) => match proxy.get() {
                    Some(proxy) => proxy(left, right, count as c_int, datatype, *function),
                    None => function(left, right, &mut count, &mut theirs, self.behind_cxx.get()),
                },
                Convention::Extended(function, state) => {
                    function(left, right, count, datatype, state.pointer);
                }
            }
        }
    }
}
