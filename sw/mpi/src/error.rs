//! MPI's errors, and the ways in which the library ends a job.

use crate::platform::PLATFORM;
use std::ffi::c_int;

/// Exit status after an error that MPI's default handler makes fatal.
pub const STATUS_MPI_ERROR: i32 = 1;
/// Exit status when the card or this library has failed.
pub const STATUS_OWN_FAILURE: i32 = 125;
/// Exit status after a bad pointer, as if the rank itself had used it.
pub const STATUS_BAD_POINTER: i32 = 128 + 11;

macro_rules! classes {
    ($($class:ident = $code:literal, $name:literal, $meaning:literal;)*) => {
        /// The error classes that this library raises. An error's code is its class.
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
    Op = 9, "MPI_ERR_OP", "invalid operation";
    Arg = 12, "MPI_ERR_ARG", "invalid argument";
    Truncate = 14, "MPI_ERR_TRUNCATE", "message truncated";
    Other = 15, "MPI_ERR_OTHER", "other error";
    InStatus = 17, "MPI_ERR_IN_STATUS", "see the error in each status";
    Request = 19, "MPI_ERR_REQUEST", "invalid request";
    NoMem = 34, "MPI_ERR_NO_MEM", "out of memory";
    Unsupported = 44, "MPI_ERR_UNSUPPORTED_OPERATION", "the call is not supported";
    Keyval = 48, "MPI_ERR_KEYVAL", "invalid attribute key";
}

#[derive(Clone, Debug)]
pub struct Error {
    pub class: Class,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Class {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { class: self, message: message.into() }
    }
}

/// Ends every rank.
pub fn abort(status: i32, reason: &str) -> ! {
    match PLATFORM.get() {
        Some(platform) => platform.abort(status, reason),
        None => {
            eprintln!("matchwire: {reason}");
            std::process::exit(status)
        }
    }
}

/// A card that has dropped work cannot keep MPI's promises, whatever the error handler.
pub fn or_abort<T>(outcome: std::result::Result<T, matchwire_driver::Error>) -> T {
    outcome.unwrap_or_else(|error| {
        let status = if error.is_bad_pointer() { STATUS_BAD_POINTER } else { STATUS_OWN_FAILURE };
        abort(status, &error.to_string())
    })
}
