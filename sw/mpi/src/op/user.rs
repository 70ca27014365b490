//! Operations that the program defines.

use crate::callback::ExtraState;
use std::cell::Cell;
use std::ffi::c_int;

/// `MPI_User_function`. On a little-endian machine a wide count serves for an `int` too.
pub type UserFunction = unsafe extern "C-unwind" fn(usize, usize, *mut i64, *mut c_int);
/// How MPICH 4's C++ library calls such a function.
pub type CxxProxy = unsafe extern "C-unwind" fn(usize, usize, c_int, c_int, UserFunction);
/// `MPIX_User_function_x`, which MPICH 5's libraries give.
pub type ExtendedFunction = unsafe extern "C-unwind" fn(usize, usize, i64, c_int, usize);

pub struct UserOp {
    pub function: Convention,
    pub commutes: bool,
}

pub enum Convention {
    Plain(UserFunction, Cell<Option<CxxProxy>>),
    Extended(ExtendedFunction, ExtraState),
}

impl UserOp {
    /// # Safety
    /// Both addresses must be of `count` elements of the datatype, and the second writable.
    pub(super) unsafe fn call(&self, left: usize, right: usize, count: usize, mut datatype: c_int) {
        let mut count = count as i64;
        // SAFETY: the standard binds the function to use no more than those elements.
        unsafe {
            match &self.function {
                Convention::Plain(function, proxy) => match proxy.get() {
                    Some(proxy) => proxy(left, right, count as c_int, datatype, *function),
                    None => function(left, right, &mut count, &mut datatype),
                },
                Convention::Extended(function, state) => {
                    function(left, right, count, datatype, state.pointer);
                }
            }
        }
    }
}
