//! Pointers from C, and all the library's use of them.
//!
//! Each comes from the caller of an MPI function, whom the standard binds to pass memory that fits
//! the parameter, or from the replay of such a call. That is why their methods are safe.

use super::argument::Arg;
use super::constants::{IN_PLACE, STATUS_IGNORE, UNDEFINED};
use super::record::{note_read, note_write};
use super::status::CStatus;
use crate::buffer::Buffer;
use crate::datatype::Type;
use crate::elements::Elements;
use crate::error::{Class, Result};
use crate::face::Pointee;
use std::borrow::Cow;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;

/// One `T` or an array of them, which an output parameter lets the library change.
#[derive(Clone, Copy)]
pub struct Pointer<T> {
    start: *mut T,
    /// How the items are translated, for a caller of another ABI.
    pointee: Option<Pointee>,
}

impl<T> Pointer<T> {
    pub(super) fn from_caller(address: usize, pointee: Option<Pointee>) -> Self {
        Self { start: std::ptr::with_exposed_provenance_mut(address), pointee }
    }

    /// For a replay, which gives it as much memory as the recorded call used.
    pub(super) fn to(memory: *mut u8) -> Self {
        Self { start: memory.cast(), pointee: None }
    }
}

impl<T: Copy> Arg<Pointer<T>> {
    /// Some of those that the call has read or written, as MPICH's ABI has them.
    pub(super) fn bytes_within<'a>(self, range: Range<usize>) -> Cow<'a, [u8]> {
        let start = self.value.start.cast::<u8>();
        let Some(pointee) = self.value.pointee else {
            // SAFETY: see the module's comment.
            return unsafe { std::slice::from_raw_parts(start.add(range.start), range.len()) }
                .into();
        };
        let mut bytes = vec![0; range.len()];
        for (index, item) in (range.start / size_of::<T>()..).zip(bytes.chunks_mut(size_of::<T>()))
        {
            // SAFETY: see the module's comment.
            unsafe { pointee.load(start.add(index * pointee.bytes()), item) };
        }
        bytes.into()
    }

    pub fn address(self) -> usize {
        self.value.start.addr()
    }

    pub fn get(self) -> Result<T> {
        self.get_at(0)
    }

    #[inline]
    pub fn get_at(self, index: usize) -> Result<T> {
        let start = self.checked(1)?;
        note_read(self.address(), (index + 1) * size_of::<T>(), |range| self.bytes_within(range));
        // SAFETY: see the module's comment. What a face translates is made of integers.
        Ok(unsafe {
            let Some(pointee) = self.value.pointee else {
                return Ok(start.add(index).read_unaligned());
            };
            let mut item: T = std::mem::zeroed();
            let bytes = std::slice::from_raw_parts_mut((&raw mut item).cast(), size_of::<T>());
            pointee.load(start.byte_add(index * pointee.bytes()).cast(), bytes);
            item
        })
    }

    /// The value, under this parameter's name.
    pub fn pointee(self) -> Result<Arg<T>> {
        Ok(self.with(self.get()?))
    }

    pub fn set(self, value: T) -> Result {
        self.set_at(0, value)
    }

    /// For an output that the caller may decline with a null pointer.
    pub fn offer(self, value: T) -> Result {
        if self.value.start.is_null() { Ok(()) } else { self.set(value) }
    }

    pub fn array(self, count: usize) -> Result<Vec<T>> {
        (0..count).map(|index| self.get_at(index)).collect()
    }

    /// Decodes each item of the array.
    pub fn each<U>(self, count: usize, decode: impl FnMut(Arg<T>) -> Result<U>) -> Result<Vec<U>> {
        self.array(count)?.into_iter().map(|item| self.with(item)).map(decode).collect()
    }

    pub fn set_all(self, values: impl IntoIterator<Item = T>) -> Result {
        values.into_iter().enumerate().try_for_each(|(index, value)| self.set_at(index, value))
    }

    pub fn set_at(self, index: usize, value: T) -> Result {
        self.set_start(index, value, size_of::<T>())
    }

    /// Writes only the first so many bytes of an item.
    #[inline]
    pub(super) fn set_start(self, index: usize, value: T, bytes: usize) -> Result {
        let (start, from) = (self.checked(1)?, (&raw const value).cast::<u8>());
        // SAFETY: see the module's comment. What a face translates is made of integers.
        unsafe {
            match self.value.pointee {
                None => start.add(index).cast::<u8>().copy_from_nonoverlapping(from, bytes),
                Some(pointee) => pointee.store(
                    start.byte_add(index * pointee.bytes()).cast(),
                    std::slice::from_raw_parts(from, bytes),
                ),
            }
        }
        note_write(self.address(), (index + 1) * size_of::<T>());
        Ok(())
    }

    /// For refusing a null output before the call has had any effect.
    pub fn require(self) -> Result {
        self.checked(1).map(drop)
    }

    fn checked(self, count: usize) -> Result<*mut T> {
        if self.value.start.is_null() && count > 0 {
            return Err(Class::Arg.error(format!("{} is a null pointer", self.name)));
        }
        Ok(self.value.start)
    }
}

impl Arg<Pointer<c_int>> {
    /// An `MPI_File` is as wide as a pointer in MPICH's ABI too.
    pub fn set_file(self, handle: c_int) -> Result {
        self.set(handle)?;
        if self.value.pointee.is_none() { self.set_at(1, handle >> 31) } else { Ok(()) }
    }

    /// The address by which an index knows an array of requests, as if its handles were ours.
    pub fn indexed_address(self) -> usize {
        self.address()
            / self.value.pointee.map_or(1, |pointee| pointee.bytes() / size_of::<c_int>())
    }
}

impl Arg<Pointer<u8>> {
    pub fn text(self) -> Result<Vec<u8>> {
        // SAFETY: see the module's comment.
        let text = unsafe { CStr::from_ptr(self.checked(1)?.cast()) };
        note_read(self.address(), text.count_bytes() + 1, |range| self.bytes_within(range));
        Ok(text.to_bytes().into())
    }

    /// Stores as much as fits in `room` bytes with the null that ends it, and returns that length.
    pub fn set_text(self, text: impl AsRef<[u8]>, room: usize) -> Result<c_int> {
        let Some(longest) = room.checked_sub(1) else { return Ok(0) };
        let text = &text.as_ref()[..text.as_ref().len().min(longest)];
        self.set_all(text.iter().copied().chain([0]))?;
        Ok(text.len() as c_int)
    }

    /// The same where `length` gives the room, and is told what the whole would need.
    pub fn set_sized_text(self, text: impl AsRef<[u8]>, length: Arg<Pointer<c_int>>) -> Result {
        if !self.value.start.is_null() {
            self.set_text(&text, length.pointee()?.size()?)?;
        }
        length.set(text.as_ref().len() as c_int + 1)
    }
}

impl Arg<Pointer<CStatus>> {
    pub fn is_ignored(self) -> bool {
        self.address() == STATUS_IGNORE
    }
}

/// A pointer to `int` that is one to a 64-bit type in the form for large counts.
#[derive(Clone, Copy)]
pub enum Counts {
    Usual(Pointer<c_int>),
    Large(Pointer<i64>),
}

impl Arg<Counts> {
    pub fn items(self, count: usize) -> Result<Vec<Arg<i64>>> {
        match self.value {
            Counts::Usual(ints) => {
                self.with(ints).each(count, |int| Ok(int.with(int.value.into())))
            }
            Counts::Large(longs) => self.with(longs).each(count, Ok),
        }
    }

    pub fn counts(self, count: usize) -> Result<Vec<usize>> {
        self.items(count)?.into_iter().map(Arg::count).collect()
    }

    /// Stores `MPI_UNDEFINED` for none, and for one that does not fit.
    pub fn set(self, count: impl Into<Option<usize>>) -> Result {
        let count = count.into().map_or(UNDEFINED.into(), |count| count as i64);
        match self.value {
            Counts::Usual(int) => self.with(int).set(count.try_into().unwrap_or(UNDEFINED)),
            Counts::Large(long) => self.with(long).set(count),
        }
    }
}

/// What the standard calls a choice argument: the start of a buffer of any type.
#[derive(Clone, Copy)]
pub struct Choice(*mut u8);

impl Choice {
    pub(super) fn from_caller(address: usize) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address))
    }

    /// For a replay, in which `payloads` stands in for the memory.
    pub(super) fn at(address: usize) -> Self {
        Self(std::ptr::without_provenance_mut(address))
    }
}

impl Arg<Choice> {
    pub fn address(self) -> usize {
        self.value.0.expose_provenance()
    }

    /// `None` for `MPI_IN_PLACE`, whose count and type mean nothing.
    pub fn unless_in_place<T>(self, decode: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        (self.address() != IN_PLACE).then(decode).transpose()
    }

    /// The elements that start so many bytes into the buffer.
    pub fn elements_at(self, offset: isize, count: usize, datatype: Type) -> Result<Elements> {
        if count.checked_mul(datatype.size).is_none_or(|bytes| bytes > isize::MAX as usize) {
            return Err(Class::Count.error(format!("{} would hold over 2^63 bytes", self.name)));
        }
        // `MPI_BOTTOM` is null too, but goes with a datatype that holds addresses.
        let reach = datatype.reach(count);
        let address =
            self.checked(!reach.is_empty() && offset + datatype.true_bounds.start == 0)?;
        // SAFETY: see the module's comment. The caller keeps the memory until the request is
        // complete, and the library drops the elements then.
        Ok(unsafe { Elements::from_raw(address.wrapping_add_signed(offset), count, datatype) })
    }

    pub fn bytes(self, count: usize) -> Result<Buffer<'static>> {
        // SAFETY: see the module's comment.
        Ok(unsafe { Buffer::from_raw(self.checked(count > 0)?, count) })
    }

    fn checked(self, needs_memory: bool) -> Result<usize> {
        let refuse = |why| Err(Class::Buffer.error(format!("{} {why}", self.name)));
        match self.address() {
            0 if needs_memory => refuse("is a null pointer"),
            IN_PLACE => refuse("may not be MPI_IN_PLACE here"),
            address => Ok(address),
        }
    }
}

mod system {
    use std::ffi::c_void;

    unsafe extern "C" {
        pub safe fn aligned_alloc(alignment: usize, bytes: usize) -> *mut c_void;
        pub fn free(memory: *mut c_void);
    }
}

/// Aligned to a line, so that DMA starts on a whole beat.
pub fn allocate(size: Arg<isize>, class: Class) -> Result<usize> {
    let bytes = usize::try_from(size.value).map_err(|_| size.refuse(class, "is negative"))?;
    let line = matchwire_spec::LINE_BYTES;
    match system::aligned_alloc(line, bytes.max(1).next_multiple_of(line)).expose_provenance() {
        0 => Err(size.refuse(Class::NoMem, "is more than is free")),
        address => Ok(address),
    }
}

/// # Safety
/// The address must be from `allocate`, and no longer in use.
pub unsafe fn free(address: usize) {
    // SAFETY: the caller has vouched for it.
    unsafe { system::free(std::ptr::with_exposed_provenance_mut::<c_void>(address)) }
}
