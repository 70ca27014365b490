//! The values of MPICH's ABI that the library itself needs. `mpi.h` has them all.

use std::ffi::c_int;

pub const SUCCESS: c_int = 0;
pub const UNDEFINED: c_int = -32766;
pub const PROC_NULL: c_int = -1;
pub const ANY_SOURCE: c_int = -2;
pub const ROOT: c_int = -3;
pub const ANY_TAG: c_int = -1;

pub const IN_PLACE: usize = usize::MAX;
pub const BUFFER_AUTOMATIC: usize = usize::MAX - 1;
pub const STATUS_IGNORE: usize = 1;

/// The bits of a handle that say what it is a handle to.
pub const HANDLE_KIND: c_int = 0x3c00_0000;
pub const COMM_NULL: c_int = 0x0400_0000;
pub const GROUP_NULL: c_int = 0x0800_0000;
pub const GROUP_EMPTY: c_int = 0x4800_0000;
pub const DATATYPE_NULL: c_int = 0x0c00_0000;
pub const WIN_NULL: c_int = 0x2000_0000;
pub const SESSION_NULL: c_int = 0x3800_0000;
pub const KEYVAL_INVALID: c_int = 0x2400_0000;

pub const INFO_NULL: c_int = 0x1c00_0000;
pub const INFO_ENV: c_int = 0x5c00_0001;
/// Plus its place, the handle of any other info object.
pub const INFO_BASE: c_int = 0x9c00_0000_u32 as c_int;

pub const REQUEST_NULL: c_int = 0x2c00_0000;
/// Plus its cookie, the handle of a request.
pub const REQUEST_BASE: c_int = 0xac00_0000_u32 as c_int;

pub const MESSAGE_NULL: c_int = 0x2c00_0000;
pub const MESSAGE_NO_PROC: c_int = 0x6c00_0000;

/// The first predefined operation.
pub const OP_BASE: c_int = 0x5800_0001;
pub const REPLACE: c_int = 0x5800_000d;
pub const NO_OP: c_int = 0x5800_000e;
pub const OP_NULL: c_int = 0x1800_0000;

pub const ERRHANDLER_NULL: c_int = 0x1400_0000;
pub const ERRORS_ARE_FATAL: c_int = 0x5400_0000;
pub const ERRORS_RETURN: c_int = 0x5400_0001;
/// What `MPI::ERRORS_THROW_EXCEPTIONS` is to C, which leaves the throwing to C++.
pub const ERRORS_THROW: c_int = 0x5400_0002;
pub const ERRORS_ABORT: c_int = 0x5400_0003;

pub const IDENT: c_int = 0;
pub const CONGRUENT: c_int = 1;
pub const SIMILAR: c_int = 2;
pub const UNEQUAL: c_int = 3;

pub const THREAD_SINGLE: c_int = 0;
pub const THREAD_MULTIPLE: c_int = 3;

pub const LAST_ERROR_CLASS: c_int = 81;
pub const LAST_ERROR_CODE: c_int = 0x3fff_ffff;

pub const MAX_ERROR_STRING: usize = 512;
pub const MAX_PROCESSOR_NAME: usize = 128;
