//! Error handlers, codes and classes.

use super::argument::Arg;
use super::constants::*;
use super::entry;
use super::pointer::Pointer;
use crate::buffer::Buffer;
use crate::callback::{Destructor, ExtraState};
use crate::error::{Class, Error, Result, format_in};
use crate::face;
use crate::handler::{
    ExtendedHandler, Handler, HandlerCall, HandlerFunction, HandlerProxy, UserHandler,
};
use crate::library::Library;
use crate::object::{Family, Object};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What is known of an error code.
struct Code {
    class: c_int,
    /// The program's text, or the account of the library's latest error of this class.
    text: Vec<u8>,
}

static CODES: Mutex<BTreeMap<c_int, Code>> = Mutex::new(BTreeMap::new());

fn codes() -> MutexGuard<'static, BTreeMap<c_int, Code>> {
    CODES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `MPI_LASTUSEDCODE`.
static LAST_CLASS: AtomicI32 = AtomicI32::new(LAST_ERROR_CODE);

pub fn last_used_code(by_address: bool) -> usize {
    if by_address {
        LAST_CLASS.as_ptr().expose_provenance()
    } else {
        LAST_CLASS.load(Relaxed) as usize
    }
}

/// Keeps the account for `MPI_Error_string`, and returns the code.
pub fn remember(call: &str, error: &Error) -> c_int {
    if let Some(class) = Class::from_code(error.code) {
        let text =
            format!("{}: {}; last in {call}: {}", class.name(), class.meaning(), error.message);
        codes().insert(error.code, Code { class: error.code, text: text.into() });
    }
    error.code
}

/// Each family's functions, under the names that follow it, and then all others.
macro_rules! with_families {
    ($($family:ident, $object:ident: $entry:ident $create:ident $set:ident $get:ident $($extended:ident)?;)* + $($rest:tt)*) => {
        functions! {
            $(
                $entry fn $create(mpi, errhandler_fn: Option<HandlerFunction>, errhandler: Pointer<c_int>) {
                    let function = HandlerCall::Plain(errhandler_fn.function()?, None.into());
                    errhandler.set(create(mpi, Family::$family, function))
                }

                $($entry fn $extended(
                    mpi, errhandler_fn: Option<ExtendedHandler>, destructor_fn: Option<Destructor>,
                    extra_state: usize, errhandler: Pointer<c_int>,
                ) {
                    let function = extended(errhandler_fn, destructor_fn, extra_state)?;
                    errhandler.set(create(mpi, Family::$family, function))
                })?

                local fn $set(mpi, $object: c_int, errhandler: c_int) {
                    let object = mpi.object(Family::$family, $object)?;
                    handler_for(mpi, Family::$family, errhandler).map(|new| drop(object.handler.replace(new)))
                }

                local fn $get(mpi, $object: c_int, errhandler: Pointer<c_int>) {
                    let object = mpi.object(Family::$family, $object)?;
                    errhandler.set(match &*object.handler.borrow() {
                        Handler::Fatal => ERRORS_ARE_FATAL,
                        Handler::Abort => ERRORS_ABORT,
                        Handler::Return => ERRORS_RETURN,
                        Handler::Throw => ERRORS_THROW,
                        Handler::User(user) => mpi.handlers.share(user.handle),
                    })
                }
            )*
            $($rest)*
        }
    };
}

with_families! {
    Comm, comm: local MPI_Comm_create_errhandler MPI_Comm_set_errhandler MPI_Comm_get_errhandler
        MPIX_Comm_create_errhandler_x;
    Comm, comm: local MPI_Errhandler_create MPI_Errhandler_set MPI_Errhandler_get;
    Win, win: local MPI_Win_create_errhandler MPI_Win_set_errhandler MPI_Win_get_errhandler
        MPIX_Win_create_errhandler_x;
    File, file: local MPI_File_create_errhandler MPI_File_set_errhandler MPI_File_get_errhandler
        MPIX_File_create_errhandler_x;
    Session, session: starting MPI_Session_create_errhandler MPI_Session_set_errhandler
        MPI_Session_get_errhandler MPIX_Session_create_errhandler_x;
    +

    anytime fn MPI_File_call_errhandler(call, fh: c_int, errorcode: c_int) {
        raise(call, Family::File, fh, errorcode)
    }

    anytime fn MPI_Session_call_errhandler(call, session: c_int, errorcode: c_int) {
        raise(call, Family::Session, session, errorcode)
    }

    anytime fn MPI_Comm_call_errhandler(call, comm: c_int, errorcode: c_int) {
        raise(call, Family::Comm, comm, errorcode)
    }

    anytime fn MPI_Win_call_errhandler(call, win: c_int, errorcode: c_int) {
        raise(call, Family::Win, win, errorcode)
    }

    local fn MPI_Errhandler_free(mpi, errhandler: Pointer<c_int>) {
        handler(mpi, errhandler.pointee()?)?;
        mpi.handlers.release(errhandler.get()?);
        errhandler.set(ERRHANDLER_NULL)
    }

    anytime fn MPI_Error_class(_, errorcode: c_int, errorclass: Pointer<c_int>) {
        errorclass.set(class_of(errorcode)?)
    }

    anytime fn MPI_Error_string(
        _, errorcode: c_int, string: Pointer<u8>, resultlen: Pointer<c_int>,
    ) {
        class_of(errorcode)?;
        let room = face::current().limit("MPI_MAX_ERROR_STRING");
        resultlen.set(string.set_text(text_of(errorcode.value, &mut [0; _]), room)?)
    }

    anytime fn MPI_Add_error_class(_, errorclass: Pointer<c_int>) {
        errorclass.set(add(None))
    }

    anytime fn MPI_Add_error_code(_, errorclass: c_int, errorcode: Pointer<c_int>) {
        errorcode.set(add(Some(class_of(errorclass)?)))
    }

    anytime fn MPI_Add_error_string(_, errorcode: c_int, string: Pointer<u8>) {
        set_text(errorcode, string.text()?)
    }

    anytime fn MPI_Remove_error_class(_, errorclass: c_int) { remove_bare(errorclass, true) }
    anytime fn MPI_Remove_error_code(_, errorcode: c_int) { remove_bare(errorcode, false) }
    anytime fn MPI_Remove_error_string(_, errorcode: c_int) { set_text(errorcode, Vec::new()) }
    anytime fn MPIX_Delete_error_class(_, errorclass: c_int) { remove(errorclass) }
    anytime fn MPIX_Delete_error_code(_, errorcode: c_int) { remove(errorcode) }
    anytime fn MPIX_Delete_error_string(_, errorcode: c_int) { set_text(errorcode, Vec::new()) }
}

pub fn create(mpi: &mut Library, family: Family, function: HandlerCall) -> c_int {
    mpi.handlers.insert(|handle| UserHandler { handle, family, function, face: face::current() })
}

fn extended(
    function: Arg<Option<ExtendedHandler>>,
    destructor: Arg<Option<Destructor>>,
    state: Arg<usize>,
) -> Result<HandlerCall> {
    let state = ExtraState { pointer: state.value, destructor: destructor.value };
    Ok(HandlerCall::Extended(function.function()?, state))
}

pub fn handler(mpi: &Library, handle: Arg<c_int>) -> Result<Handler> {
    let handler = match handle.value {
        ERRORS_ARE_FATAL => Some(Handler::Fatal),
        ERRORS_ABORT => Some(Handler::Abort),
        ERRORS_RETURN => Some(Handler::Return),
        ERRORS_THROW => Some(Handler::Throw),
        other => mpi.handlers.get(other).map(Handler::User),
    };
    handle.found(handler, Class::Arg, "an error handler")
}

fn handler_for(mpi: &Library, family: Family, handle: Arg<c_int>) -> Result<Handler> {
    match handler(mpi, handle)? {
        Handler::User(user) if user.family != family => {
            Err(handle.refuse_handle(Class::Arg, "is for another kind of object"))
        }
        handler => Ok(handler),
    }
}

impl Library {
    /// For a call that is given the handler of what it makes. That deals with its errors too, as if
    /// they were on the `null` handle.
    pub fn blame_new(
        &mut self,
        family: Family,
        null: c_int,
        handle: Arg<c_int>,
    ) -> Result<Handler> {
        let handler = handler_for(self, family, handle)?;
        self.blamed.insert(Object::new(family, null, "")).handler.replace(handler.clone());
        Ok(handler)
    }
}

/// For MPICH 4's C++ library.
#[unsafe(no_mangle)]
extern "C" fn MPII_Errhandler_set_cxx(value: c_int, proxy: Option<HandlerProxy>) {
    entry::local("MPI_Comm_create_errhandler", &mut |mpi| {
        if let Handler::User(user) = handler(mpi, Arg { name: "errhandler", value })?
            && let HandlerCall::Plain(_, way) = &user.function
        {
            way.set(proxy);
        }
        Ok(())
    });
}

/// The call itself succeeds if the handler returns.
fn raise(call: &str, family: Family, object: Arg<c_int>, code: Arg<c_int>) -> Result {
    let reaction = entry::with_library(|mpi| mpi.object(family, object).map(|_| mpi.reaction()))??;
    let message = format!(
        "the program raised `{}`",
        String::from_utf8_lossy(text_of(code.value, &mut [0; _]))
    );
    reaction.raise(call, Error { code: code.value, message });
    Ok(())
}

fn class_of(code: Arg<c_int>) -> Result<c_int> {
    let class = match code.value {
        SUCCESS..=LAST_ERROR_CLASS | LAST_ERROR_CODE => Some(code.value),
        other => codes().get(&other).map(|code| code.class),
    };
    class.ok_or_else(|| code.refuse(Class::Arg, "is not an error code"))
}

/// Neither waits nor allocates, since a signal handler may ask.
fn text_of(code: c_int, room: &mut [u8; MAX_ERROR_STRING]) -> &[u8] {
    let codes = CODES.try_lock().ok();
    match (codes.as_ref().and_then(|codes| codes.get(&code)), Class::from_code(code)) {
        (Some(known), _) => {
            let length = Buffer::of_bytes(room).fill(&known.text);
            &room[..length]
        }
        (_, Some(class)) => {
            format_in(room, format_args!("{}: {}", class.name(), class.meaning())).as_bytes()
        }
        _ if code == SUCCESS => b"MPI_SUCCESS: no error",
        _ => format_in(room, format_args!("error class {code}")).as_bytes(),
    }
}

/// A code of this class, or a new class.
fn add(class: Option<c_int>) -> c_int {
    let mut codes = codes();
    let code = codes.keys().next_back().map_or(0, |&last| last).max(LAST_ERROR_CODE) + 1;
    codes.insert(code, Code { class: class.unwrap_or(code), text: Vec::new() });
    if class.is_none() {
        LAST_CLASS.store(code, Relaxed);
    }
    code
}

fn added<T>(code: Arg<c_int>, found: Option<T>) -> Result<T> {
    let found = found.filter(|_| code.value > LAST_ERROR_CODE);
    found.ok_or_else(|| code.refuse(Class::Arg, "is not one that the program has added"))
}

fn set_text(code: Arg<c_int>, text: Vec<u8>) -> Result {
    added(code, codes().get_mut(&code.value)).map(|code| code.text = text)
}

/// The standard has the program first remove the string, and the codes of a class.
fn remove_bare(code: Arg<c_int>, is_class: bool) -> Result {
    let codes = codes();
    let own = added(code, codes.get(&code.value))?;
    let has_codes =
        codes.iter().any(|(&other, known)| known.class == code.value && other != code.value);
    let why = match own.class == code.value {
        true if !is_class => "is a class; call MPI_Remove_error_class",
        false if is_class => "is no class; call MPI_Remove_error_code",
        _ if has_codes => "still has codes; remove them first",
        _ if !own.text.is_empty() => "still has a string; call MPI_Remove_error_string first",
        _ => {
            drop(codes);
            return remove(code);
        }
    };
    Err(code.refuse(Class::Arg, why))
}

fn remove(code: Arg<c_int>) -> Result {
    let mut codes = codes();
    added(code, codes.remove(&code.value))?;
    let last = codes.iter().rfind(|&(&code, known)| known.class == code).map(|(&code, _)| code);
    LAST_CLASS.store(last.unwrap_or(0).max(LAST_ERROR_CODE), Relaxed);
    Ok(())
}
