//! Environmental management: start and end, clocks, memory and error handling.

use super::argument::Arg;
use super::constants::*;
use super::entry;
use super::pointer::{Choice, Pointer, allocate};
use crate::error::{Class, Result, abort};
use crate::platform::PLATFORM;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::thread::{self, ThreadId};

const VERSION: (c_int, c_int) = (3, 1);
const TICK_SECONDS: f64 = 1e-9;

/// The level of thread support that was granted, and the thread that asked.
static THREADING: OnceLock<(c_int, ThreadId)> = OnceLock::new();

fn initialize(call: &'static str, level: c_int) -> Result {
    THREADING.get_or_init(|| (level, thread::current().id()));
    entry::initialize(call)
}

functions! {
    anytime fn MPI_Init(call, _argc: Choice, _argv: Choice) {
        initialize(call, THREAD_SINGLE)
    }

    anytime fn MPI_Init_thread(
        call, _argc: Choice, _argv: Choice, required: c_int, provided: Pointer<c_int>,
    ) {
        if !(THREAD_SINGLE..=THREAD_MULTIPLE).contains(&required.value) {
            return Err(required.refuse(Class::Arg, "is not a level of thread support"));
        }
        let level = required.value.min(THREAD_SERIALIZED);
        provided.set(level)?;
        initialize(call, level)
    }

    local fn MPI_Query_thread(_, provided: Pointer<c_int>) {
        provided.set(THREADING.get().map_or(THREAD_SINGLE, |&(level, _)| level))
    }

    local fn MPI_Is_thread_main(_, flag: Pointer<c_int>) {
        flag.set(THREADING.get().is_some_and(|&(_, main)| main == thread::current().id()).into())
    }

    communicating fn MPI_Finalize(mpi) {
        entry::finalize(mpi);
        Ok(())
    }

    anytime fn MPI_Initialized(_, flag: Pointer<c_int>) {
        flag.set(entry::is_initialized().into())
    }

    anytime fn MPI_Finalized(_, flag: Pointer<c_int>) {
        flag.set(entry::is_finalized().into())
    }

    anytime fn MPI_Abort(_, _comm: c_int, errorcode: c_int) {
        abort(errorcode.value, &format!("called MPI_Abort with code {}", errorcode.value))
    }

    anytime fn MPI_Get_version(_, version: Pointer<c_int>, subversion: Pointer<c_int>) {
        version.set(VERSION.0)?;
        subversion.set(VERSION.1)
    }

    anytime fn MPI_Get_library_version(_, version: Pointer<u8>, resultlen: Pointer<c_int>) {
        let text = concat!("matchwire ", env!("CARGO_PKG_VERSION"), ", with MPICH's ABI");
        version.set_text(text, resultlen)
    }

    local fn MPI_Get_processor_name(mpi, name: Pointer<u8>, resultlen: Pointer<c_int>) {
        name.set_text(&format!("node{}", mpi.job.rank), resultlen)
    }

    anytime fn MPI_Alloc_mem(_, size: isize, _info: c_int, baseptr: Pointer<*mut c_void>) {
        let refuse = |class: Class, why| class.error(format!("size={} {why}", size.value));
        let bytes = usize::try_from(size.value).map_err(|_| refuse(Class::Arg, "is negative"))?;
        baseptr.require()?;
        baseptr.set(allocate(bytes).ok_or_else(|| refuse(Class::NoMem, "is more than is free"))?)
    }

    anytime fn MPI_Free_mem(_, base: Choice) {
        base.free();
        Ok(())
    }

    local fn MPI_Comm_set_errhandler(mpi, comm: c_int, errhandler: c_int) {
        mpi.comm(comm)?.set_errors_return(errors_return(errhandler)?);
        Ok(())
    }

    local fn MPI_Comm_get_errhandler(mpi, comm: c_int, errhandler: Pointer<c_int>) {
        let errors_return = mpi.comm(comm)?.errors_return();
        errhandler.set(if errors_return { ERRORS_RETURN } else { ERRORS_ARE_FATAL })
    }

    anytime fn MPI_Errhandler_free(_, errhandler: Pointer<c_int>) {
        errors_return(Arg { name: errhandler.name, value: errhandler.get()? })?;
        errhandler.set(ERRHANDLER_NULL)
    }

    anytime fn MPI_Error_class(_, errorcode: c_int, errorclass: Pointer<c_int>) {
        errorclass.set(error_class(errorcode)?)
    }

    anytime fn MPI_Error_string(
        _, errorcode: c_int, string: Pointer<u8>, resultlen: Pointer<c_int>,
    ) {
        let code = error_class(errorcode)?;
        let text = match Class::from_code(code) {
            Some(class) => format!("{}: {}", class.name(), class.meaning()),
            None if code == SUCCESS => "MPI_SUCCESS: no error".to_owned(),
            None => format!("error class {code}"),
        };
        string.set_text(&text, resultlen)
    }

    // The standard has the library itself do nothing here: the call is for profilers.
    anytime fn MPI_Pcontrol(_, _level: c_int) {
        Ok(())
    }
}

export! { fn MPI_Wtime() -> f64 { PLATFORM.get().map_or(0.0, |platform| platform.now()) } }
export! { fn MPI_Wtick() -> f64 { TICK_SECONDS } }

fn errors_return(errhandler: Arg<c_int>) -> Result<bool> {
    match errhandler.value {
        ERRORS_RETURN => Ok(true),
        ERRORS_ARE_FATAL | ERRORS_ABORT => Ok(false),
        _ => Err(errhandler.refuse_handle(Class::Arg, "is not a predefined error handler")),
    }
}

fn error_class(code: Arg<c_int>) -> Result<c_int> {
    match code.value {
        SUCCESS..=LAST_ERROR_CLASS => Ok(code.value),
        _ => Err(code.refuse(Class::Arg, "is not an error code")),
    }
}
