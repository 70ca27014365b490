//! What can go wrong on an open line.

use matchwire_spec::bridge::{BAUD, MEMORY_BYTES, VERSION};
use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// No byte came in answer to a request.
    Silent,
    /// A request or its reply was damaged or cut.
    Noisy,
    /// The request came back as it was sent.
    Echo,
    /// The line itself failed.
    Lost(io::ErrorKind),
    /// The version that the board speaks.
    WrongVersion(u8),
    /// A request named words that the board has not.
    OutOfRange,
    /// This node's card did not answer a load or store.
    Unanswered(u8),
    /// This node's card never wrote a word that the driver waited for.
    NoCompletion(u8),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock => Self::Silent,
            kind => Self::Lost(kind),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const RELOAD: &str = "load a bitstream from this version's `matchwire synth`";
        match *self {
            Self::Silent => write!(
                f,
                "the board does not answer; check that this is its port, that matchwire.bit is \
                 loaded, and that its reset button is not held"
            ),
            Self::Noisy => write!(
                f,
                "the line is noisy, or something else is talking on it; check the cable, that \
                 matchwire.bit is loaded, and that the adapter can do {BAUD} baud"
            ),
            Self::Echo => write!(
                f,
                "the line only echoes what is sent; check that this is the board's port, and that \
                 matchwire.bit is loaded"
            ),
            Self::Lost(std::io::ErrorKind::Other) => {
                write!(f, "the line was lost; plug the board in again")
            }
            Self::Lost(cause) => write!(f, "the line was lost ({cause}); plug the board in again"),
            Self::WrongVersion(found) => {
                write!(f, "the board speaks protocol version {found}, not {VERSION}; {RELOAD}")
            }
            Self::OutOfRange => write!(
                f,
                "the board has no such node or address; use whole words, in a memory below \
                 {MEMORY_BYTES:#x}"
            ),
            Self::Unanswered(node) => {
                write!(f, "card {node} does not answer on its register port; {RELOAD}")
            }
            Self::NoCompletion(node) => {
                write!(f, "card {node} never gave the completion that was due; {RELOAD}")
            }
        }
    }
}
