//! Why a command did not end well.

use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The exit statuses that are matchwire's own.
pub mod status {
    /// A rank broke MPI's rules, but gave no status to say so.
    pub const RANK_FAILED: u8 = 1;
    pub const USAGE: u8 = 2;
    pub const STUCK: u8 = 124;
    pub const INTERNAL: u8 = 125;
    pub const CANNOT_RUN: u8 = 126;
    pub const NOT_FOUND: u8 = 127;
    pub const SEGFAULT: u8 = of_signal(super::Signal::SIGSEGV as i32);

    pub const fn of_signal(signal: i32) -> u8 {
        128 + signal as u8
    }
}

/// It displays as its cause and cure, for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    Error {
        status: u8,
        message: String,
    },
    /// The time of `--timeout` ran out during this activity.
    TimedOut {
        activity: String,
    },
}

impl Failure {
    pub fn new(status: u8, message: impl Into<String>) -> Self {
        Self::Error { status, message: message.into() }
    }

    /// Bad arguments or settings.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(status::USAGE, message)
    }

    /// Matchwire itself failed.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(status::INTERNAL, message)
    }

    /// What the command exits with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Error { status, .. } => *status,
            Self::TimedOut { .. } => status::STUCK,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error { message, .. } => out.write_str(message),
            Self::TimedOut { activity } => write!(out, "the time of --timeout is up: {activity}"),
        }
    }
}

pub fn signal_name(signal: i32) -> String {
    match Signal::try_from(signal) {
        Ok(known) => format!("signal {signal} ({known})"),
        Err(_) => format!("signal {signal}"),
    }
}

/// For `map_err`: a system call that matchwire needs has failed.
pub fn cannot<E: Into<std::io::Error>>(action: &str) -> impl Fn(E) -> Failure {
    move |error| Failure::internal(format!("cannot {action}: {}", error.into()))
}
