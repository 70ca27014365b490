//! Error handlers.

use crate::callback::ExtraState;
use crate::error::{Error, STATUS_MPI_ERROR, abort};
use crate::library::Library;
use crate::object::Family;
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

/// `MPI_Comm_errhandler_function`, or the same for a window.
pub type HandlerFunction = unsafe extern "C-unwind" fn(*mut c_int, *mut c_int, ...);
/// How MPICH 4's C++ library calls such a function.
pub type HandlerProxy = unsafe extern "C-unwind" fn(c_int, *mut c_int, *mut c_int, HandlerFunction);
/// `MPIX_Comm_errhandler_function_x`, which MPICH 5's libraries give.
pub type ExtendedHandler = unsafe extern "C-unwind" fn(c_int, c_int, usize);

#[derive(Clone)]
pub enum Handler {
    Fatal,
    /// The same as `Fatal`, but for its handle.
    Abort,
    Return,
    /// The same as `Return`: the C++ library does the throwing.
    Throw,
    User(Rc<UserHandler>),
}

pub struct UserHandler {
    pub handle: c_int,
    pub family: Family,
    pub function: HandlerCall,
}

pub enum HandlerCall {
    Plain(HandlerFunction, Cell<Option<HandlerProxy>>),
    Extended(ExtendedHandler, ExtraState),
}

/// A handler with its object. It owns nothing and is called once the library has been left, so
/// the program's function may throw or `longjmp`.
#[derive(Clone, Copy)]
pub enum Reaction {
    Abort,
    Return,
    Plain(HandlerFunction, Option<HandlerProxy>, Family, c_int),
    Extended(ExtendedHandler, usize, c_int),
}

impl Reaction {
    pub fn raise(self, call: &str, error: Error) {
        const CXX_COMM: c_int = 0;
        const CXX_WIN: c_int = 2;
        if let Self::Abort = self {
            abort(STATUS_MPI_ERROR, &error.account(call));
        }
        let mut code = error.code;
        drop(error);
        // SAFETY: the program gave the function for this, and each takes these arguments.
        unsafe {
            match self {
                Self::Abort | Self::Return => {}
                Self::Plain(function, None, _, mut object) => function(&mut object, &mut code),
                Self::Plain(function, Some(proxy), family, mut object) => {
                    let kind = if family == Family::Win { CXX_WIN } else { CXX_COMM };
                    proxy(kind, &mut object, &mut code, function);
                }
                Self::Extended(function, state, object) => function(object, code, state),
            }
        }
    }
}

impl Library {
    /// That of the object which the running call concerns.
    pub fn reaction(&self) -> Reaction {
        let object = self.blamed.as_ref().unwrap_or(&self.comms.world.object);
        match &*object.handler.borrow() {
            Handler::Fatal | Handler::Abort => Reaction::Abort,
            Handler::Return | Handler::Throw => Reaction::Return,
            Handler::User(user) => match &user.function {
                HandlerCall::Plain(function, proxy) => {
                    Reaction::Plain(*function, proxy.get(), user.family, object.handle)
                }
                HandlerCall::Extended(function, state) => {
                    Reaction::Extended(*function, state.pointer, object.handle)
                }
            },
        }
    }
}
