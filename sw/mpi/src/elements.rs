//! The program's elements of any datatype, and the one run of bytes that a message makes of them.

use crate::buffer::Buffer;
use crate::datatype::Type;
use std::ops::Range;

/// What a call's buffer, count and datatype name.
#[derive(Clone)]
pub struct Elements {
    address: usize,
    count: usize,
    datatype: Type,
}

/// What a reduction does with a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
    Both,
}

impl Elements {
    /// # Safety
    /// As for [`Buffer::from_raw`], of every byte that the datatype names, for as long as the
    /// result or anything made from it is used.
    pub unsafe fn from_raw(address: usize, count: usize, datatype: Type) -> Self {
        Self { address, count, datatype }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn datatype(&self) -> &Type {
        &self.datatype
    }

    /// Bytes in a message, which leaves out the gaps.
    pub fn bytes(&self) -> usize {
        self.count * self.datatype.size
    }

    /// Some of the elements.
    pub fn part(&self, elements: Range<usize>) -> Self {
        assert!(elements.end <= self.count, "a part lies within its buffer");
        let offset = elements.start as isize * self.datatype.extent();
        Self { address: self.at(offset), count: elements.len(), ..self.clone() }
    }

    /// Visits each run of the data, in the order of a message.
    pub fn for_each_piece(&self, mut visit: impl FnMut(Buffer<'static>)) {
        // SAFETY: the datatype names each piece.
        let mut visit = |offset, bytes| visit(unsafe { self.run(offset, bytes) });
        self.datatype.for_each_piece(self.count, &mut visit);
    }

    /// The memory, if it is just what a message holds.
    pub fn contiguous(&self) -> Option<Buffer<'static>> {
        // SAFETY: with no gaps, that run is the elements.
        let whole = || unsafe { self.run(self.datatype.true_bounds.start, self.bytes()) };
        self.datatype.is_contiguous(self.count).then(whole)
    }

    /// As a reducer wants them: as they lie in memory if the type is predefined, and otherwise as in
    /// a message. A pair's padding is not the call's to touch, so pairs that have any are copied.
    pub fn vector(&self, usage: Usage) -> Staged {
        let size = self.datatype.size;
        let width = self.datatype.predefined().map_or(size, |basic| basic.extent());
        let mut staged = match usage {
            _ if width != size => self.padded(width, usage),
            Usage::Read => self.outgoing(),
            Usage::Write => self.incoming(),
            Usage::Both => self.in_place(),
        };
        staged.buffer = staged.buffer.with_width(width);
        staged
    }

    fn padded(&self, width: usize, usage: Usage) -> Staged {
        let (home, mut copy) = (self.clone(), vec![0; self.count * width]);
        if usage != Usage::Write {
            note_copy(self.bytes());
            self.for_each_piece(|piece| {
                Buffer::of_bytes(&mut copy[piece.address() - self.address..]).fill(piece.memory());
            });
        }
        if usage == Usage::Read {
            return copy.into();
        }
        Staged::bound_for(copy, move |copy| {
            note_copy(home.bytes());
            home.for_each_piece(|mut piece| {
                _ = piece.fill(&copy[piece.address() - home.address..])
            });
        })
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut message = Vec::with_capacity(self.bytes());
        self.for_each_piece(|piece| message.extend_from_slice(piece.memory()));
        note_copy(message.len());
        message
    }

    /// Stores as much of a message as fits, and leaves all other bytes alone.
    pub fn unpack(&self, mut message: &[u8]) {
        note_copy(message.len().min(self.bytes()));
        self.for_each_piece(|mut piece| message = &message[piece.fill(message)..]);
    }

    /// For the card to read.
    pub fn outgoing(&self) -> Staged {
        self.contiguous().map_or_else(|| self.pack().into(), Staged::from)
    }

    /// For the card to write.
    pub fn incoming(&self) -> Staged {
        let by_copy =
            || Staged { elements: Some(self.clone()), ..self.by_way_of(vec![0; self.bytes()]) };
        self.contiguous().map_or_else(by_copy, Staged::from)
    }

    /// For the card to read and write.
    fn in_place(&self) -> Staged {
        self.contiguous().map_or_else(|| self.by_way_of(self.pack()), Staged::from)
    }

    fn by_way_of(&self, copy: Vec<u8>) -> Staged {
        let home = self.clone();
        Staged::bound_for(copy, move |received| home.unpack(received))
    }

    fn at(&self, offset: isize) -> usize {
        self.address.wrapping_add_signed(offset)
    }

    /// # Safety
    /// The bytes must be part of the elements.
    unsafe fn run(&self, offset: isize, bytes: usize) -> Buffer<'static> {
        // SAFETY: the maker of the elements has vouched for them.
        unsafe { Buffer::from_raw(self.at(offset), bytes) }
    }
}

/// A message's bytes, where the program has them or in a copy.
pub struct Staged {
    /// It may be of `copy`, so it leaves here only with a shorter lifetime.
    buffer: Buffer<'static>,
    copy: Vec<u8>,
    /// Takes the copy to where it belongs, once it has been received.
    home: Option<Delivery>,
    /// What the card may gather or scatter in place of any copy.
    elements: Option<Elements>,
}

type Delivery = Box<dyn FnOnce(&[u8])>;

impl Staged {
    pub fn bound_for(copy: Vec<u8>, home: impl FnOnce(&[u8]) + 'static) -> Self {
        Self { home: Some(Box::new(home)), ..copy.into() }
    }

    /// For a send. It has no bytes.
    pub fn unpacked(elements: Elements) -> Self {
        Self { elements: Some(elements), ..Buffer::empty().into() }
    }

    pub fn elements(&self) -> Option<&Elements> {
        self.elements.as_ref()
    }

    pub fn buffer(&self) -> Buffer<'_> {
        self.buffer
    }

    pub fn bytes(&self) -> &[u8] {
        self.buffer.memory()
    }

    /// The first `bytes` have come.
    pub fn deliver(self, bytes: usize) {
        if let Some(home) = self.home {
            home(&self.copy[..bytes.min(self.copy.len())]);
        }
    }
}

impl From<Buffer<'static>> for Staged {
    fn from(buffer: Buffer<'static>) -> Self {
        Self { buffer, copy: Vec::new(), home: None, elements: None }
    }
}

impl From<Vec<u8>> for Staged {
    fn from(mut copy: Vec<u8>) -> Self {
        // SAFETY: the bytes stay where they are for as long as `copy` is kept.
        let buffer = unsafe { Buffer::of_bytes(&mut copy).unbound() };
        Self { buffer, copy, home: None, elements: None }
    }
}

pub fn note_copy(bytes: usize) {
    if let Some(platform) = matchwire_runtime::installed() {
        platform.copied(bytes);
    }
}
