//! Error handlers.

use crate::callback::ExtraState;
use crate::error::{Error, STATUS_MPI_ERROR, abort};
use crate::face::{self, Face, Kind};
use crate::library::Library;
use crate::object::Family;
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::OnceLock;

/// `MPI_Comm_errhandler_function`, or the same for another object. On a little-endian machine a
/// wide handle serves for an `int` too.
pub type HandlerFunction = unsafe extern "C-unwind" fn(*mut usize, *mut c_int, ...);
/// How MPICH 4's C++ library calls such a function.
pub type HandlerProxy = unsafe extern "C-unwind" fn(c_int, *mut usize, *mut c_int, HandlerFunction);
/// `MPIX_Comm_errhandler_function_x`, which MPICH 5's libraries give. A file's handle is wide.
pub type ExtendedHandler = unsafe extern "C-unwind" fn(isize, c_int, usize);

/// The function by which Open MPI's C++ library throws.
pub static THROWER: OnceLock<HandlerFunction> = OnceLock::new();

#[derive(Clone)]
pub enum Handler {
    Fatal,
    /// The same as `Fatal`, but for its handle.
    Abort,
    Return,
    /// The C++ library does the throwing. MPICH's does so once the call has returned.
    Throw,
    User(Rc<UserHandler>),
}

pub struct UserHandler {
    pub handle: c_int,
    pub family: Family,
    pub function: HandlerCall,
    pub face: &'static Face,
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
    Plain(HandlerFunction, Option<HandlerProxy>, Family, c_int, &'static Face),
    Extended(ExtendedHandler, usize, c_int),
}

impl Reaction {
    pub fn raise(self, call: &str, error: Error) {
        const CXX_COMM: c_int = 0;
        const CXX_FILE: c_int = 1;
        const CXX_WIN: c_int = 2;
        if let Self::Abort = self {
            abort(STATUS_MPI_ERROR, &error.account(call));
        }
        let code = error.code;
        drop(error);
        // SAFETY: the program gave the function for this, and each takes these arguments.
        unsafe {
            match self {
                Self::Abort | Self::Return => {}
                Self::Plain(function, proxy, family, object, face) => {
                    let mut object = face.argument(family.kind(), object);
                    let mut code = face.argument(Kind::Error, code) as c_int;
                    let kind = match family {
                        Family::File => CXX_FILE,
                        Family::Win => CXX_WIN,
                        _ => CXX_COMM,
                    };
                    match proxy {
                        Some(proxy) => proxy(kind, &mut object, &mut code, function),
                        None => function(&mut object, &mut code),
                    }
                }
                Self::Extended(function, state, object) => function(object as isize, code, state),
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
            Handler::Return => Reaction::Return,
            Handler::Throw => THROWER.get().map_or(Reaction::Return, |&function| {
                Reaction::Plain(function, None, object.family, object.handle, face::of_c())
            }),
            Handler::User(user) => match &user.function {
                HandlerCall::Plain(function, proxy) => {
                    Reaction::Plain(*function, proxy.get(), user.family, object.handle, user.face)
                }
                HandlerCall::Extended(function, state) => {
                    Reaction::Extended(*function, state.pointer, object.handle)
                }
            },
        }
    }
}
