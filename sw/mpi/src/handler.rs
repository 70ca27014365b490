//! Error handlers.

use crate::callback::ExtraState;
use crate::error::{Class, Error, STATUS_MPI_ERROR, abort};
use crate::library::Library;
use crate::object::{Family, Object};
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

/// `MPI_Comm_errhandler_function`, or the same for a window.
pub type HandlerFunction = unsafe extern "C" fn(*mut c_int, *mut c_int, ...);
/// How MPICH 4's C++ library calls such a function.
pub type HandlerProxy = unsafe extern "C" fn(c_int, *mut c_int, *mut c_int, HandlerFunction);
/// `MPIX_Comm_errhandler_function_x`, which MPICH 5's libraries give.
pub type ExtendedHandler = unsafe extern "C" fn(c_int, c_int, usize);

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

impl UserHandler {
    fn call(&self, mut object: c_int, mut code: c_int) {
        const CXX_COMM: c_int = 0;
        const CXX_WIN: c_int = 2;
        let kind = if self.family == Family::Win { CXX_WIN } else { CXX_COMM };
        // SAFETY: the program gave the function for this, and each takes these arguments.
        unsafe {
            match &self.function {
                HandlerCall::Plain(function, proxy) => match proxy.get() {
                    Some(proxy) => proxy(kind, &mut object, &mut code, *function),
                    None => function(&mut object, &mut code),
                },
                HandlerCall::Extended(function, state) => function(object, code, state.pointer),
            }
        }
    }
}

impl Library {
    /// Gives an error to the handler of the object that the call concerns.
    pub fn raise(&mut self, error: &Error) {
        let object = self.blamed_object();
        let handler = object.handler.borrow().clone();
        match handler {
            Handler::Fatal | Handler::Abort => abort(STATUS_MPI_ERROR, &error.account(self.call)),
            Handler::Return | Handler::Throw => {}
            Handler::User(handler) => self.call_back(|| handler.call(object.handle, error.code)),
        }
        // A program that never looks at the code would take the call for done.
        if error.code == Class::Unsupported as c_int {
            eprintln!("matchwire: {}", error.account(self.call));
        }
    }

    pub fn errors_are_fatal(&self) -> bool {
        matches!(*self.blamed_object().handler.borrow(), Handler::Fatal | Handler::Abort)
    }

    fn blamed_object(&self) -> Rc<Object> {
        self.blamed.clone().unwrap_or_else(|| self.comms.world.object.clone())
    }
}
