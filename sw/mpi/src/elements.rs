//! The program's elements of any datatype, and the one run of bytes that a message makes of them.

use crate::buffer::Buffer;
use crate::datatype::Type;
use crate::platform::PLATFORM;
use std::ops::Range;

/// What a call's buffer, count and datatype name.
#[derive(Clone)]
pub struct Elements {
    address: usize,
    pub count: usize,
    pub datatype: Type,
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
        self.datatype
            .for_each_piece(self.count, &mut |offset, bytes| visit(self.run(offset, bytes)));
    }

    /// The memory, if it is just what a message holds.
    pub fn contiguous(&self) -> Option<Buffer<'static>> {
        let whole = || self.run(self.datatype.true_bounds.start, self.bytes());
        self.datatype.is_contiguous(self.count).then(whole)
    }

    /// The memory of a predefined type, padding included.
    pub fn image(&self) -> Option<Buffer<'static>> {
        let width = self.datatype.predefined()?.extent();
        Some(self.run(0, self.count * width).with_width(width))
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
        self.contiguous().map_or_else(|| self.by_way_of(vec![0; self.bytes()]), Staged::from)
    }

    /// For the card to read and write.
    pub fn in_place(&self) -> Staged {
        self.contiguous().map_or_else(|| self.by_way_of(self.pack()), Staged::from)
    }

    fn by_way_of(&self, copy: Vec<u8>) -> Staged {
        let home = self.clone();
        Staged::bound_for(copy, move |received| home.unpack(received))
    }

    fn at(&self, offset: isize) -> usize {
        self.address.wrapping_add_signed(offset)
    }

    fn run(&self, offset: isize, bytes: usize) -> Buffer<'static> {
        // SAFETY: each caller names part of the elements, for which ours has vouched.
        unsafe { Buffer::from_raw(self.at(offset), bytes) }
    }
}

/// A message's bytes, where the program has them or in a copy.
pub struct Staged {
    /// Must not be used once this value is gone.
    pub buffer: Buffer<'static>,
    copy: Vec<u8>,
    /// Takes the copy to where it belongs, once it has been received.
    home: Option<Delivery>,
}

type Delivery = Box<dyn FnOnce(&[u8])>;

impl Staged {
    pub fn bound_for(copy: Vec<u8>, home: impl FnOnce(&[u8]) + 'static) -> Self {
        Self { home: Some(Box::new(home)), ..copy.into() }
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
        Self { buffer, copy: Vec::new(), home: None }
    }
}

impl From<Vec<u8>> for Staged {
    fn from(mut copy: Vec<u8>) -> Self {
        // SAFETY: the bytes stay where they are for as long as `copy` is kept.
        Self { buffer: unsafe { Buffer::of_bytes(&mut copy).unbound() }, copy, home: None }
    }
}

pub fn note_copy(bytes: usize) {
    if let Some(platform) = PLATFORM.get() {
        platform.copied(bytes);
    }
}
