//! MPI's errors, and the ways in which the library ends a job.

use std::ffi::c_int;
use std::io::{Cursor, Write};

/// Exit status after an error that MPI's default handler makes fatal.
pub const STATUS_MPI_ERROR: i32 = 1;
/// Exit status when the card or this library has failed.
pub const STATUS_OWN_FAILURE: i32 = 125;
/// Exit status after a bad pointer, as if the rank itself had used it.
pub const STATUS_BAD_POINTER: i32 = 128 + 11;

macro_rules! classes {
    ($($class:ident = $code:literal, $name:literal, $meaning:literal;)*) => {
        /// The error classes that have names. An error's code is its class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class {
            $($class = $code,)*
        }

        impl Class {
            pub fn from_code(code: c_int) -> Option<Self> {
                match code {
                    $($code => Some(Self::$class),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$class => $name,)*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$class => $meaning,)*
                }
            }
        }
    };
}

classes! {
    Buffer = 1, "MPI_ERR_BUFFER", "invalid buffer";
    Count = 2, "MPI_ERR_COUNT", "invalid count";
    Type = 3, "MPI_ERR_TYPE", "invalid datatype";
    Tag = 4, "MPI_ERR_TAG", "invalid tag";
    Comm = 5, "MPI_ERR_COMM", "invalid communicator";
    Rank = 6, "MPI_ERR_RANK", "invalid rank";
    Root = 7, "MPI_ERR_ROOT", "invalid root";
    Group = 8, "MPI_ERR_GROUP", "invalid group";
    Op = 9, "MPI_ERR_OP", "invalid operation";
    Topology = 10, "MPI_ERR_TOPOLOGY", "invalid topology";
    Dims = 11, "MPI_ERR_DIMS", "invalid dimensions";
    Arg = 12, "MPI_ERR_ARG", "invalid argument";
    Unknown = 13, "MPI_ERR_UNKNOWN", "unknown error";
    Truncate = 14, "MPI_ERR_TRUNCATE", "message truncated";
    Other = 15, "MPI_ERR_OTHER", "other error";
    Intern = 16, "MPI_ERR_INTERN", "internal error";
    InStatus = 17, "MPI_ERR_IN_STATUS", "see the error in each status";
    Pending = 18, "MPI_ERR_PENDING", "the request is still pending";
    Request = 19, "MPI_ERR_REQUEST", "invalid request";
    Access = 20, "MPI_ERR_ACCESS", "permission denied";
    Amode = 21, "MPI_ERR_AMODE", "invalid access mode";
    BadFile = 22, "MPI_ERR_BAD_FILE", "invalid file name";
    Conversion = 23, "MPI_ERR_CONVERSION", "a conversion function failed";
    DupDatarep = 24, "MPI_ERR_DUP_DATAREP", "the data representation exists already";
    FileExists = 25, "MPI_ERR_FILE_EXISTS", "the file exists";
    FileInUse = 26, "MPI_ERR_FILE_IN_USE", "the file is in use";
    File = 27, "MPI_ERR_FILE", "invalid file handle";
    Info = 28, "MPI_ERR_INFO", "invalid info object";
    InfoKey = 29, "MPI_ERR_INFO_KEY", "invalid info key";
    InfoValue = 30, "MPI_ERR_INFO_VALUE", "invalid info value";
    InfoNoKey = 31, "MPI_ERR_INFO_NOKEY", "no such info key";
    Io = 32, "MPI_ERR_IO", "input or output failed";
    Name = 33, "MPI_ERR_NAME", "no such service name";
    NoMem = 34, "MPI_ERR_NO_MEM", "out of memory";
    NotSame = 35, "MPI_ERR_NOT_SAME", "an argument differs between ranks";
    NoSpace = 36, "MPI_ERR_NO_SPACE", "no space left";
    NoSuchFile = 37, "MPI_ERR_NO_SUCH_FILE", "no such file";
    Port = 38, "MPI_ERR_PORT", "invalid port";
    Quota = 39, "MPI_ERR_QUOTA", "quota exceeded";
    ReadOnly = 40, "MPI_ERR_READ_ONLY", "the file is read-only";
    Service = 41, "MPI_ERR_SERVICE", "invalid service name";
    Spawn = 42, "MPI_ERR_SPAWN", "the processes could not be spawned";
    Datarep = 43, "MPI_ERR_UNSUPPORTED_DATAREP", "unknown data representation";
    Unsupported = 44, "MPI_ERR_UNSUPPORTED_OPERATION", "the call is not supported";
    Win = 45, "MPI_ERR_WIN", "invalid window";
    Base = 46, "MPI_ERR_BASE", "invalid base address";
    LockType = 47, "MPI_ERR_LOCKTYPE", "invalid type of lock";
    Keyval = 48, "MPI_ERR_KEYVAL", "invalid attribute key";
    RmaConflict = 49, "MPI_ERR_RMA_CONFLICT", "conflicting accesses to a window";
    RmaSync = 50, "MPI_ERR_RMA_SYNC", "wrong synchronisation of one-sided calls";
    Size = 51, "MPI_ERR_SIZE", "invalid size";
    Disp = 52, "MPI_ERR_DISP", "invalid displacement";
    Assert = 53, "MPI_ERR_ASSERT", "invalid assertion";
    RmaRange = 55, "MPI_ERR_RMA_RANGE", "access outside the window";
    RmaAttach = 56, "MPI_ERR_RMA_ATTACH", "the memory cannot be attached";
    RmaShared = 57, "MPI_ERR_RMA_SHARED", "the memory cannot be shared";
    RmaFlavor = 58, "MPI_ERR_RMA_FLAVOR", "wrong kind of window";
    ToolsNotInitialized = 60, "MPI_T_ERR_NOT_INITIALIZED", "the tool interface is not initialized";
    ToolsIndex = 62, "MPI_T_ERR_INVALID_INDEX", "invalid index";
    ToolsHandle = 64, "MPI_T_ERR_INVALID_HANDLE", "invalid handle";
    ToolsSession = 67, "MPI_T_ERR_INVALID_SESSION", "invalid session";
    ToolsNoStartStop = 70, "MPI_T_ERR_PVAR_NO_STARTSTOP", "the variable always runs";
    ToolsNoWrite = 71, "MPI_T_ERR_PVAR_NO_WRITE", "the variable is read-only";
    ToolsName = 73, "MPI_T_ERR_INVALID_NAME", "no such name";
    ToolsInvalid = 74, "MPI_T_ERR_INVALID", "invalid use of the tool interface";
    Session = 75, "MPI_ERR_SESSION", "invalid session";
    ProcAborted = 76, "MPI_ERR_PROC_ABORTED", "another process has aborted";
    ValueTooLarge = 77, "MPI_ERR_VALUE_TOO_LARGE", "the value is too large to store";
    ToolsNotSupported = 78, "MPI_T_ERR_NOT_SUPPORTED", "the tool interface lacks this";
    ToolsNotAccessible = 79, "MPI_T_ERR_NOT_ACCESSIBLE", "the variable is not accessible";
    Errhandler = 80, "MPI_ERR_ERRHANDLER", "invalid error handler";
    Abi = 81, "MPI_ERR_ABI", "the ABI cannot be changed";
}

#[derive(Clone, Debug)]
pub struct Error {
    /// A class, unless one of the program's own functions gave it.
    pub code: c_int,
    pub message: String,
}

impl Error {
    /// What one of the program's functions has returned.
    pub fn check(code: c_int, function: &str) -> Result {
        if code == 0 { Ok(()) } else { Err(Self { code, message: format!("{function} failed") }) }
    }

    pub fn account(&self, call: &str) -> String {
        match Class::from_code(self.code) {
            Some(class) => format!("{call}: {} ({})", self.message, class.name()),
            None => format!("{call}: {} (error code {})", self.message, self.code),
        }
    }
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Class {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self as c_int, message: message.into() }
    }
}

/// Formats without allocating, for the calls that a signal handler may make.
pub fn format_in<'a>(room: &'a mut [u8], text: std::fmt::Arguments) -> &'a str {
    let mut cursor = Cursor::new(&mut *room);
    // What does not fit is left out.
    _ = cursor.write_fmt(text);
    let length = cursor.position() as usize;
    room[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// Ends every rank.
pub fn abort(status: i32, reason: &str) -> ! {
    match matchwire_runtime::installed() {
        Some(platform) => platform.abort(status, reason),
        None => {
            eprintln!("matchwire: {reason}");
            std::process::exit(status)
        }
    }
}

/// A card that has dropped work cannot keep MPI's promises, whatever the error handler.
#[inline]
pub fn or_abort<T>(outcome: std::result::Result<T, matchwire_driver::Error>) -> T {
    #[cold]
    fn fail(error: matchwire_driver::Error) -> ! {
        let status = if error.is_bad_pointer() { STATUS_BAD_POINTER } else { STATUS_OWN_FAILURE };
        abort(status, &error.to_string())
    }
    outcome.unwrap_or_else(|error| fail(error))
}
