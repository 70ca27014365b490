//! What can go wrong.

use crate::{HandlerFault, Refusal};
use matchwire_handler::NotAHandler;
use std::fmt;
use std::io::Write;

/// After any of these the endpoint can go on.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The program was not started by `matchwire run`.
    NotLaunched,
    /// The number of an endpoint that is open already.
    EndpointTaken(u8),
    /// No memory is left for a segment of this size.
    OutOfMemory(usize),
    /// An argument is beyond what the card can be told.
    TooLarge {
        /// Its name.
        what: &'static str,
        /// Its value.
        given: usize,
        /// The largest that it may be.
        most: usize,
    },
    /// A call that makes no sense, and its cure.
    Misuse(&'static str),
    /// A card has refused an access.
    Refused(Refusal),
    /// Something has overwritten a queue.
    BadNotice,
    /// An IP packet could not be sent, for this reason.
    Undeliverable(&'static str),
    /// A job of a handler's has failed.
    Handler(HandlerFault),
    /// A peer's card has refused an access that a handler made.
    HandlerRefused(Refusal),
    /// So many of a handler's completions or pieces of text have found no room.
    EventsLost(u16),
}

impl From<NotAHandler> for Error {
    fn from(NotAHandler(cure): NotAHandler) -> Self {
        Self::Misuse(cure)
    }
}

/// Tells of a loss that no call can. It is one write, since all ranks share the stream.
pub(crate) fn warn(loss: fmt::Arguments) {
    let _ = std::io::stderr().write_all(format!("matchwire: warning: {loss}\n").as_bytes());
}

/// Passes `given` on, if it is at most `most`.
pub(crate) fn at_most(what: &'static str, given: usize, most: usize) -> Result<usize, Error> {
    if given <= most { Ok(given) } else { Err(Error::TooLarge { what, given, most }) }
}

impl std::error::Error for Error {}

/// As `Display`, since this is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::NotLaunched => f.write_str("this program runs on simulated hardware; start it with `matchwire run -n 2 PROGRAM`"),
            Self::EndpointTaken(number) => write!(f, "endpoint {number} is open already; close it, or use another"),
            Self::OutOfMemory(bytes) => write!(f, "no memory is left for a segment of {bytes} bytes; ask for less"),
            Self::TooLarge { what, given, most } => write!(f, "{what} is {given}, but may be at most {most}"),
            Self::Misuse(cure) => f.write_str(cure),
            Self::Refused(refusal) => write!(f, "the access was refused ({refusal:?}): {}", cure(refusal)),
            Self::Undeliverable(cause) => write!(f, "a packet was not sent, since {cause}"),
            Self::Handler(fault) => f.write_str(&matchwire_handler::explain(fault)),
            Self::HandlerRefused(refusal) => write!(f, "a handler's access was refused ({refusal:?}): {}", cure(refusal)),
            Self::EventsLost(count) => write!(f, "{count} of a handler's completions or pieces of text found no room; wait or poll more often, or have it tell less"),
            Self::BadNotice => f.write_str("a queue holds what no card wrote; expose no slot over it"),
        }
    }
}

fn cure(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::ClosedChannel => {
            "both endpoints must be open and connected; put a barrier after the set-up, and one before closing"
        }
        Refusal::WrongKey => "the slot is not exposed with this key and these rights",
        Refusal::OutOfBounds => {
            "it reaches past the end of the slot, or of this endpoint's segment"
        }
        Refusal::Misaligned => "put an atomic's element at a multiple of its size",
        Refusal::QueueFull => {
            "the queue is full or not open, or the card holds all the free buffers that it can"
        }
        Refusal::NoBuffer => "the receiver has no free buffer; have it give one, and send again",
        Refusal::Malformed => {
            "it names a slot or queue that this preset lacks, or its sizes disagree"
        }
        Refusal::None | Refusal::WrongToken | Refusal::BrokenWindow => {
            "something else has stored into this endpoint's command ring; open it afresh"
        }
    }
}
