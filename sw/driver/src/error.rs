//! What can go wrong.

use crate::handlers::HandlerMemory;
use crate::{Address, Span};
use matchwire_spec::{Engine, Fault, IDENTITY, MAX_MESSAGE_BYTES, Refusal};
use std::fmt;

/// After any of these the card has lost work or never had it, so the job cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// What `Identity` read.
    WrongCard(u64),
    /// The card was built without this.
    MissingEngine(Engine),
    /// An earlier job left this many entries in the card's queues.
    CardInUse(u64),
    /// The rule that a [`Setup`](crate::Setup) breaks.
    BadSetup(&'static str),
    /// The bus could not allocate this many bytes.
    OutOfMemory(usize),
    /// The length of a message or vector that the card cannot carry.
    TooLong(usize),
    /// A buffer that the driver would not even show to the card.
    OutsideRegion(Span),
    /// The card gave a `Faulted` completion.
    Faulted(Fault),
    /// The number of a user endpoint that is in use, or is not built.
    EndpointTaken(u8),
    /// A card has refused a put, a get or an atomic.
    Refused(Refusal),
    /// So many are pending that no completion queue could hold what they may give.
    TooManyRequests(u32),
    /// A handler's code or state would end past its context's share.
    HandlerTooLarge { memory: HandlerMemory, needed: usize, room: usize },
    /// The card gave a completion that the contract does not allow.
    BadCompletion,
}

impl Error {
    /// The program named memory that it does not have.
    pub fn is_bad_pointer(&self) -> bool {
        matches!(
            self,
            Self::OutsideRegion(_) | Self::Faulted(Fault::OutsideRegion | Fault::BusError)
        )
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::WrongCard(found) => write!(
                f,
                "the card's identity is {found:#x}, not {IDENTITY:#x}; use the driver that was \
                 built with it"
            ),
            Self::MissingEngine(engine) => write!(
                f,
                "the card has no {0} engine; build it from a preset with \"{0}\" among its engines",
                engine.name()
            ),
            Self::CardInUse(entries) => write!(
                f,
                "an earlier job left {entries} unmatched entries in the card's queues; reset \
                 the card"
            ),
            Self::BadSetup(rule) => write!(f, "cannot set up the card: {rule}"),
            Self::OutOfMemory(bytes) => write!(
                f,
                "no memory that the card can reach is left for {bytes} more bytes; lower \
                 mpi.unexpected_bytes"
            ),
            Self::TooLong(bytes) => write!(
                f,
                "{bytes} bytes are more than the {MAX_MESSAGE_BYTES} of one message; send them \
                 in parts"
            ),
            Self::OutsideRegion(Span { address: Address(address), bytes }) => write!(
                f,
                "bad pointer: {bytes} bytes at {address:#x} lie outside the memory that the card \
                 may use; check the buffer and its count"
            ),
            Self::Faulted(fault) => f.write_str(explanation(fault)),
            Self::EndpointTaken(number) => {
                write!(f, "the card's endpoint {number} is not free; use another")
            }
            Self::Refused(Refusal::Misaligned) => {
                write!(f, "an atomic's element is not aligned; put it at a multiple of its size")
            }
            Self::Refused(refusal) => write!(
                f,
                "a card has refused a remote access ({refusal:?}); let every rank open its remote memory first"
            ),
            Self::TooManyRequests(pending) => write!(
                f,
                "{pending} pending sends and transfers are more than a rank on a shared card can \
                 have; wait for some first"
            ),
            Self::HandlerTooLarge { memory, needed, room } => write!(
                f,
                "the handler's {} takes {needed} bytes, and this rank has room for {room}; make it \
                 smaller, unload another, or put fewer ranks on a node",
                if memory == HandlerMemory::Code { "code" } else { "state" }
            ),
            Self::BadCompletion => {
                write!(f, "the card wrote a completion that its contract does not allow")
            }
        }
    }
}

fn explanation(fault: Fault) -> &'static str {
    match fault {
        Fault::OutsideRegion => {
            "bad pointer: a buffer lies outside the memory that the card may use; check the buffer \
             and its count"
        }
        Fault::BusError => {
            "bad pointer: the host refused the card's access to a buffer; check the buffer and its \
             count, and keep it until its request completes"
        }
        Fault::OverflowTooSmall => {
            "an eager message is longer than an overflow buffer; give every rank the same mpi.eager_limit"
        }
        Fault::BadCommand => {
            "the card refused a malformed command; only the driver may use its command ring"
        }
        Fault::Overrun => {
            "the card has dropped what a peer sent without credit; give every rank the same settings"
        }
        Fault::Handler => {
            "a packet handler has failed, and had no ring of events to say where; check the buffer, \
             count and datatype of each strided message"
        }
        Fault::None => "the card reported a fault without a cause",
    }
}
