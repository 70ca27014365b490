//! The values of MPICH's ABI that the library itself needs. `mpi.h` has them all.

use std::ffi::c_int;

pub const SUCCESS: c_int = 0;
pub const UNDEFINED: c_int = -32766;
pub const PROC_NULL: c_int = -1;
pub const ANY_SOURCE: c_int = -2;
pub const ANY_TAG: c_int = -1;

pub const IN_PLACE: usize = usize::MAX;
pub const STATUS_IGNORE: usize = 1;

pub const COMM_NULL: c_int = 0x0400_0000;
pub const COMM_WORLD: c_int = 0x4400_0000;
pub const COMM_SELF: c_int = 0x4400_0001;
/// Plus its id, the handle of any other communicator.
pub const COMM_BASE: c_int = 0x8400_0000_u32 as c_int;

pub const REQUEST_NULL: c_int = 0x2c00_0000;
/// Plus its cookie, the handle of a request.
pub const REQUEST_BASE: c_int = 0xac00_0000_u32 as c_int;

pub const MESSAGE_NULL: c_int = 0x2c00_0000;
pub const MESSAGE_NO_PROC: c_int = 0x6c00_0000;

/// The first predefined operation.
pub const OP_BASE: c_int = 0x5800_0001;
pub const OP_NULL: c_int = 0x1800_0000;
/// Plus its place, the handle of an operation that the program has defined.
pub const USER_OP_BASE: c_int = 0x9800_0000_u32 as c_int;

pub const ERRHANDLER_NULL: c_int = 0x1400_0000;
pub const ERRORS_ARE_FATAL: c_int = 0x5400_0000;
pub const ERRORS_RETURN: c_int = 0x5400_0001;
pub const ERRORS_ABORT: c_int = 0x5400_0003;

pub const IDENT: c_int = 0;
pub const CONGRUENT: c_int = 1;
pub const SIMILAR: c_int = 2;
pub const UNEQUAL: c_int = 3;

pub const TAG_UB: c_int = 0x6440_0001;
pub const HOST: c_int = 0x6440_0003;
pub const IO: c_int = 0x6440_0005;
pub const WTIME_IS_GLOBAL: c_int = 0x6440_0007;
pub const UNIVERSE_SIZE: c_int = 0x6440_0009;
pub const LASTUSEDCODE: c_int = 0x6440_000b;
pub const APPNUM: c_int = 0x6440_000d;

pub const THREAD_SINGLE: c_int = 0;
pub const THREAD_SERIALIZED: c_int = 2;
pub const THREAD_MULTIPLE: c_int = 3;

pub const LAST_ERROR_CLASS: c_int = 78;
pub const LAST_ERROR_CODE: c_int = 0x3fff_ffff;
