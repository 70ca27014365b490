//! Operations that the program defines.

use super::Op;
use crate::buffer::Buffer;
use crate::datatype::Datatype;
use matchwire_spec::{Element, Operation};
use std::cell::Cell;
use std::ffi::c_int;

/// `MPI_User_function`.
pub type UserFunction = unsafe extern "C" fn(*mut u8, *mut u8, *mut c_int, *mut c_int);

thread_local! {
    static IN_USER_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

/// This thread is inside such a function, and so already has the library.
pub fn in_user_function() -> bool {
    IN_USER_FUNCTION.get()
}

#[derive(Clone, Copy)]
pub enum AnyOp {
    Predefined(Op),
    User { function: UserFunction, commutes: bool },
}

impl AnyOp {
    pub fn commutes(self) -> bool {
        !matches!(self, Self::User { commutes: false, .. })
    }

    pub fn in_alu(self, datatype: &Datatype, count: usize) -> Option<(Operation, Element)> {
        match self {
            Self::Predefined(op) => op.in_alu(datatype, count),
            Self::User { .. } => None,
        }
    }

    /// `right` becomes this operation of `left` and `right`.
    pub fn combine(self, left: Buffer, mut right: Buffer) {
        let (datatype, left) = (left.datatype, left.payload().bytes);
        match self {
            Self::Predefined(op) => op.combine(datatype, right.memory_mut(), left),
            Self::User { function, .. } => {
                let (mut count, mut handle) = (right.count as c_int, datatype.handle());
                let (left, right) = (left.as_ptr().cast_mut(), right.memory_mut().as_mut_ptr());
                IN_USER_FUNCTION.set(true);
                // SAFETY: the standard binds the function to read `count` elements of the first
                // buffer and to change only those of the second.
                unsafe { function(left, right, &mut count, &mut handle) };
                IN_USER_FUNCTION.set(false);
            }
        }
    }
}
