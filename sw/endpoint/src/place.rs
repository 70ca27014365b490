//! The arguments of an access: where it goes, and what it carries.

use crate::Error;
use crate::error::at_most;
use matchwire_spec::{
    ADDRESS_BITS, Access, Addressing, Atomic, ENDPOINTS, Element, MAX_KEY, SLOT_REGISTERS,
};
use std::ops::Range;

pub(crate) const LAST_OFFSET: usize = (1 << ADDRESS_BITS) - 1;

/// An endpoint of some node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Peer {
    /// Its rank.
    pub node: u16,
    /// The endpoint's number there.
    pub endpoint: u8,
}

/// Where an access goes in a peer's memory, and whether the peer is told.
///
/// Hybrid Deposit is a place whose address the receiver has a part in. Here each sender appends to
/// a log, without knowing where it ends:
///
/// ```no_run
/// # use matchwire_endpoint::{Endpoint, Error, Peer, Place};
/// # fn append(endpoint: &mut Endpoint, keeper: Peer) -> Result<(), Error> {
/// let end_of_log = Place::new(keeper, 0, 1234, 0).deposit(0, 5).notify(1);
/// let written = endpoint.write(end_of_log, b"entry")?;
/// println!("it went to offset {}", endpoint.wait(written)?);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(crate) peer: Peer,
    pub(crate) slot: u8,
    pub(crate) key: u32,
    pub(crate) offset: usize,
    pub(crate) addressing: Addressing,
    pub(crate) register: u8,
    pub(crate) advance: u32,
    pub(crate) queue: Option<u8>,
    pub(crate) tag: u32,
}

impl Place {
    /// An offset in a slot that the peer has [exposed](crate::Endpoint::expose) with this key.
    pub fn new(peer: Peer, slot: u8, key: u32, offset: usize) -> Self {
        let addressing = Addressing::Absolute;
        Self { peer, slot, key, offset, addressing, register: 0, advance: 0, queue: None, tag: 0 }
    }

    /// The same, at another offset.
    pub fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The peer adds one of the slot's eight registers to the offset. A write is then at most
    /// [`MESSAGE_BYTES`](crate::MESSAGE_BYTES).
    pub fn relative(self, register: u8) -> Self {
        Self { addressing: Addressing::Relative, register, ..self }
    }

    /// For a write: as [`relative`](Self::relative), and the register then advances.
    pub fn deposit(self, register: u8, advance: u32) -> Self {
        Self { addressing: Addressing::Deposit, register, advance, ..self }
    }

    /// For a write: `delta` is added to the register, modulo 2^32, and the peer is notified only if
    /// that gives zero.
    pub fn tally(self, register: u8, delta: u32) -> Self {
        Self { addressing: Addressing::Tally, register, advance: delta, ..self }
    }

    /// The peer gets an [`Arrival`](crate::Arrival) in this queue.
    pub fn notify(self, queue: u8) -> Self {
        Self { queue: Some(queue), ..self }
    }

    /// For a write: the `value` of that arrival.
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// Checks only what would not fit the record. The rest is for the cards to judge.
    pub(crate) fn access(&self, bytes: usize) -> Result<Access, Error> {
        Ok(Access {
            slot: at_most("a slot", self.slot.into(), 31)? as u8,
            key: at_most("a key", self.key as usize, MAX_KEY as usize)? as u32,
            register: at_most("a register", self.register.into(), SLOT_REGISTERS - 1)? as u8,
            offset: at_most("an offset", self.offset, LAST_OFFSET.saturating_sub(bytes))? as u64,
            addressing: self.addressing,
            notify: self.queue.is_some(),
            value: u64::from(self.tag) << 32 | u64::from(self.advance),
            ..self.peer.access(self.queue.unwrap_or(0))?
        })
    }

    /// The same, for an access whose `value` is not free to hold an advance.
    pub(crate) fn fixed_access(&self, bytes: usize) -> Result<Access, Error> {
        if matches!(self.addressing, Addressing::Deposit | Addressing::Tally) {
            return Err(Error::Misuse("only a write can advance a register"));
        }
        self.access(bytes)
    }
}

impl Peer {
    pub(crate) fn access(self, queue: u8) -> Result<Access, Error> {
        Ok(Access {
            destination: self.node,
            endpoint: at_most("an endpoint's number", self.endpoint.into(), ENDPOINTS - 1)? as u8,
            queue: at_most("a queue", queue.into(), 15)? as u8,
            ..Access::default()
        })
    }
}

/// What a write or a message carries. A slice or a range converts to it.
#[derive(Clone, Debug)]
pub enum Data<'a> {
    /// The processor stores these into the card, so they are free again at once.
    Bytes(&'a [u8]),
    /// These go by PIO, write-combining or DMA, whichever is quickest. Leave them alone until the
    /// access is over.
    Segment(Range<usize>),
}

impl Data<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Segment(range) => range.len(),
        }
    }

    pub(crate) fn part(&self, part: Range<usize>) -> Self {
        match self {
            Self::Bytes(bytes) => Self::Bytes(&bytes[part]),
            Self::Segment(range) => Self::Segment(range.start + part.start..range.start + part.end),
        }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Data<'a> {
    fn from(bytes: &'a T) -> Self {
        Self::Bytes(bytes.as_ref())
    }
}

impl From<Range<usize>> for Data<'_> {
    fn from(range: Range<usize>) -> Self {
        Self::Segment(range)
    }
}

/// What an atomic does to its element. Integers wrap.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Update<T> {
    Add(T),
    Min(T),
    Max(T),
    And(T),
    Or(T),
    Xor(T),
    Swap(T),
    /// Stores `new` if the element has the bits of `expected`.
    CompareSwap {
        expected: T,
        new: T,
    },
}

impl<T: Operand> Update<T> {
    /// As the driver has it.
    pub(crate) fn bits(self) -> matchwire_driver::Update {
        let (atomic, operand, expected) = match self {
            Self::Add(operand) => (Atomic::Sum, operand, operand),
            Self::Min(operand) => (Atomic::Min, operand, operand),
            Self::Max(operand) => (Atomic::Max, operand, operand),
            Self::And(operand) => (Atomic::And, operand, operand),
            Self::Or(operand) => (Atomic::Or, operand, operand),
            Self::Xor(operand) => (Atomic::Xor, operand, operand),
            Self::Swap(operand) => (Atomic::Swap, operand, operand),
            Self::CompareSwap { expected, new } => (Atomic::CompareSwap, new, expected),
        };
        let [operand, expected] = [operand, expected].map(|value| word(bytemuck::bytes_of(&value)));
        matchwire_driver::Update { atomic, element: T::ELEMENT, operand, expected }
    }
}

/// Up to 8 bytes, as the low end of a word.
pub(crate) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The types that the card's ALU has: integers and floats of 32 and 64 bits.
pub trait Operand: bytemuck::Pod {
    #[doc(hidden)]
    const ELEMENT: Element;
}

macro_rules! operands {
    ($($type:ty: $element:ident),*) => {$(
        impl Operand for $type {
            const ELEMENT: Element = Element::$element;
        }
    )*};
}
operands!(i32: I32, u32: U32, f32: F32, i64: I64, u64: U64, f64: F64);
