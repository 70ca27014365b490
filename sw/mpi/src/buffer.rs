//! One run of memory that the library did not allocate, or lends to the card.

use crate::payloads::located;
use matchwire_driver::{Address, Payload, Span};
use std::marker::PhantomData;
use std::ops::Range;

/// An array of elements of one width, valid for `'a`.
///
/// Only the `unsafe` functions can make one that names memory which it was not lent: every other
/// gives the same bytes or fewer.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    address: usize,
    count: usize,
    width: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Buffer<'a> {
    /// # Safety
    /// The bytes must be valid for `'a`, for reading if they are sent and for writing if they
    /// are received, and used by nothing else meanwhile. MPI asks just this of its callers.
    pub unsafe fn from_raw(address: usize, bytes: usize) -> Self {
        Self { address, count: bytes, width: 1, memory: PhantomData }
    }

    pub fn of_bytes(bytes: &'a mut [u8]) -> Self {
        // SAFETY: the bytes are borrowed exclusively for `'a`.
        unsafe { Self::from_raw(bytes.as_mut_ptr().expose_provenance(), bytes.len()) }
    }

    pub fn empty() -> Self {
        Self::of_bytes(&mut [])
    }

    /// # Safety
    /// The result must not be used after `'a`.
    pub unsafe fn unbound<'b>(self) -> Buffer<'b> {
        Buffer { address: self.address, count: self.count, width: self.width, memory: PhantomData }
    }

    /// Some of the elements.
    pub fn part(self, elements: Range<usize>) -> Self {
        let is_within = elements.start <= elements.end && elements.end <= self.count;
        assert!(is_within, "a part lies within its buffer");
        Self { address: self.address + elements.start * self.width, count: elements.len(), ..self }
    }

    /// The same memory, as elements of another width.
    pub fn with_width(self, width: usize) -> Self {
        Self { count: self.bytes().checked_div(width).unwrap_or(0), width, ..self }
    }

    pub fn as_bytes(self) -> Self {
        self.with_width(1)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn bytes(&self) -> usize {
        self.count * self.width
    }

    pub fn span(&self) -> Span {
        Span { address: Address(self.address as u64), bytes: self.bytes() }
    }

    pub fn payload(&self) -> Payload<'_> {
        Payload { address: self.span().address, bytes: self.memory() }
    }

    pub fn memory(&self) -> &[u8] {
        // SAFETY: the constructor's caller has vouched for the memory.
        unsafe { &*self.raw(false) }
    }

    pub fn memory_mut(&mut self) -> &mut [u8] {
        // SAFETY: the constructor's caller has vouched for the memory.
        unsafe { &mut *self.raw(true) }
    }

    /// Stores as many of these bytes as fit, and says how many.
    pub fn fill(&mut self, from: &[u8]) -> usize {
        let bytes = self.bytes().min(from.len());
        self.memory_mut()[..bytes].copy_from_slice(&from[..bytes]);
        bytes
    }

    fn raw(&self, is_for_writing: bool) -> *mut [u8] {
        // An empty buffer may be null, which a slice may not.
        let start = match self.bytes() {
            0 => std::ptr::dangling_mut(),
            _ => std::ptr::with_exposed_provenance_mut(located(self.address, is_for_writing)),
        };
        std::ptr::slice_from_raw_parts_mut(start, self.bytes())
    }
}
