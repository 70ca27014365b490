//! Elements in memory that the library did not allocate, or lends to the card.

use crate::datatype::Datatype;
use matchwire_driver::{Address, Payload, Span};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

/// An array of one datatype, valid for `'a`.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    address: usize,
    pub count: usize,
    pub datatype: &'static Datatype,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Buffer<'a> {
    /// # Safety
    /// The elements must be valid for `'a`, for reading if they are sent and for writing if they
    /// are received, and used by nothing else meanwhile. MPI asks just this of its callers.
    pub unsafe fn from_raw(start: *mut u8, count: usize, datatype: &'static Datatype) -> Self {
        Self { address: start.expose_provenance(), count, datatype, memory: PhantomData }
    }

    pub fn of_bytes(bytes: &'a mut [u8]) -> Self {
        // SAFETY: the bytes are borrowed exclusively for `'a`.
        unsafe { Self::from_raw(bytes.as_mut_ptr(), bytes.len(), Datatype::BYTES) }
    }

    pub fn empty() -> Self {
        Self::of_bytes(&mut [])
    }

    /// # Safety
    /// The result must not be used after `'a`.
    pub unsafe fn unbound(self) -> Buffer<'static> {
        Buffer {
            address: self.address,
            count: self.count,
            datatype: self.datatype,
            memory: PhantomData,
        }
    }

    /// Some of the elements.
    pub fn part(self, elements: Range<usize>) -> Self {
        assert!(elements.end <= self.count, "a part lies within its buffer");
        let address = self.address + elements.start * self.datatype.extent();
        Self { address, count: elements.len(), ..self }
    }

    /// The memory as bytes, padding included.
    pub fn image(self) -> Self {
        Self { count: self.span().bytes, datatype: Datatype::BYTES, ..self }
    }

    /// Bytes in a message, which leaves out padding.
    pub fn message_bytes(&self) -> usize {
        self.count * self.datatype.size()
    }

    /// The memory is not the message, so the card needs a packed copy.
    pub fn has_gaps(&self) -> bool {
        self.datatype.size() != self.datatype.extent()
    }

    /// The memory, padding included.
    pub fn span(&self) -> Span {
        Span { address: Address(self.address as u64), bytes: self.count * self.datatype.extent() }
    }

    /// The memory, padding included.
    pub fn payload(&self) -> Payload<'_> {
        // SAFETY: the constructor's caller has vouched for the memory.
        Payload { address: self.span().address, bytes: unsafe { &*self.raw() } }
    }

    /// The memory, padding included.
    pub fn memory_mut(&mut self) -> &mut [u8] {
        // SAFETY: the constructor's caller has vouched for the memory.
        unsafe { &mut *self.raw() }
    }

    /// The message that these elements make.
    pub fn pack(&self) -> Cow<'_, [u8]> {
        let memory = self.payload().bytes;
        if !self.has_gaps() {
            return memory.into();
        }
        let elements = memory.chunks_exact(self.datatype.extent());
        let fields =
            elements.flat_map(|element| self.datatype.fields().map(|field| &element[field]));
        fields.flatten().copied().collect()
    }

    /// Stores as much of a message as fits, and leaves all other bytes alone.
    pub fn unpack(&mut self, message: &[u8]) {
        let (datatype, has_gaps) = (self.datatype, self.has_gaps());
        let memory = self.memory_mut();
        if !has_gaps {
            let bytes = memory.len().min(message.len());
            return memory[..bytes].copy_from_slice(&message[..bytes]);
        }
        let packed_elements = message.chunks(datatype.size());
        for (element, packed) in memory.chunks_exact_mut(datatype.extent()).zip(packed_elements) {
            let places = datatype.fields().into_iter().flatten();
            places.zip(packed).for_each(|(place, &byte)| element[place] = byte);
        }
    }

    fn raw(&self) -> *mut [u8] {
        // An empty buffer may be null, which a slice may not.
        let start = match self.count {
            0 => std::ptr::dangling_mut(),
            _ => std::ptr::with_exposed_provenance_mut(self.address),
        };
        std::ptr::slice_from_raw_parts_mut(start, self.span().bytes)
    }
}
