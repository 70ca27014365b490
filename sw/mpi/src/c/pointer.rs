//! Pointers from C, and all the library's use of them.
//!
//! Rust cannot make these types, so each comes from the caller of an MPI function, and the standard
//! binds that caller to pass memory that fits the parameter. That is why their methods are safe.

use super::argument::Arg;
use super::constants::{IN_PLACE, STATUS_IGNORE};
use super::status::CStatus;
use crate::buffer::Buffer;
use crate::datatype::Datatype;
use crate::error::{Class, Result};
use matchwire_spec::MAX_MESSAGE_BYTES;
use std::ffi::{c_int, c_void};

/// One `T` or an array of them, which an output parameter lets the library change.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pointer<T>(*mut T);

impl<T: Copy> Arg<Pointer<T>> {
    pub fn get(self) -> Result<T> {
        Ok(self.array(1)?[0])
    }

    pub fn set(self, value: T) -> Result {
        self.set_all(&[value])
    }

    pub fn array(self, count: usize) -> Result<Vec<T>> {
        let start = self.checked(count)?;
        // SAFETY: see the module's comment.
        Ok((0..count).map(|index| unsafe { start.add(index).read_unaligned() }).collect())
    }

    pub fn set_all(self, values: &[T]) -> Result {
        values.iter().enumerate().try_for_each(|(index, &value)| self.set_at(index, value))
    }

    pub fn set_at(self, index: usize, value: T) -> Result {
        // SAFETY: see the module's comment.
        unsafe { self.checked(1)?.add(index).write_unaligned(value) };
        Ok(())
    }

    /// For refusing a null output before the call has had any effect.
    pub fn require(self) -> Result {
        self.checked(1).map(drop)
    }

    fn checked(self, count: usize) -> Result<*mut T> {
        if self.value.0.is_null() && count > 0 {
            return Err(Class::Arg.error(format!("{} is a null pointer", self.name)));
        }
        Ok(self.value.0)
    }
}

impl Arg<Pointer<u8>> {
    /// The text must be shorter than the `MPI_MAX_` constant for this parameter.
    pub fn set_text(self, text: &str, length: Arg<Pointer<c_int>>) -> Result {
        self.set_all(&[text.as_bytes(), &[0]].concat())?;
        length.set(text.len() as c_int)
    }
}

impl Arg<Pointer<CStatus>> {
    /// Changes a status of the array, unless it is `MPI_STATUS_IGNORE`.
    pub fn update(self, index: usize, change: impl FnOnce(&mut CStatus)) -> Result {
        if !self.is_ignored() {
            // SAFETY: see the module's comment.
            change(unsafe { &mut *self.checked(1)?.add(index) });
        }
        Ok(())
    }

    pub fn is_ignored(self) -> bool {
        self.value.0.addr() == STATUS_IGNORE
    }
}

/// What the standard calls a choice argument: the start of a buffer of any type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Choice(*mut u8);

impl Arg<Choice> {
    pub fn address(self) -> usize {
        self.value.0.addr()
    }

    pub fn elements(self, count: Arg<c_int>, datatype: Arg<c_int>) -> Result<Buffer<'static>> {
        self.block(0, count, datatype.datatype()?)
    }

    /// `None` for `MPI_IN_PLACE`, whose count and type mean nothing.
    pub fn unless_in_place<T>(self, decode: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        (self.address() != IN_PLACE).then(|| decode(self)).transpose()
    }

    /// A block for each of `ranks`, one after another.
    pub fn blocks(
        self,
        ranks: usize,
        count: Arg<c_int>,
        datatype: Arg<c_int>,
    ) -> Result<Vec<Buffer<'static>>> {
        let (datatype, stride) = (datatype.datatype()?, count.value as isize);
        (0..ranks as isize).map(|rank| self.block(rank * stride, count, datatype)).collect()
    }

    /// A block for each of `ranks`, with a size and a place of its own.
    pub fn varying_blocks(
        self,
        ranks: usize,
        counts: Arg<Pointer<c_int>>,
        displacements: Arg<Pointer<c_int>>,
        datatype: Arg<c_int>,
    ) -> Result<Vec<Buffer<'static>>> {
        let datatype = datatype.datatype()?;
        let block = |(value, first): (c_int, c_int)| {
            self.block(first as isize, Arg { name: counts.name, value }, datatype)
        };
        counts.array(ranks)?.into_iter().zip(displacements.array(ranks)?).map(block).collect()
    }

    fn block(
        self,
        first: isize,
        count: Arg<c_int>,
        datatype: &'static Datatype,
    ) -> Result<Buffer<'static>> {
        let (name, elements) = (self.name, count.count()?);
        let bytes = elements * datatype.extent();
        if bytes > MAX_MESSAGE_BYTES {
            let why = format!(
                "makes {bytes} bytes, but a message holds at most {MAX_MESSAGE_BYTES}; send it in \
                 parts"
            );
            return Err(count.refuse(Class::Count, why));
        }
        match self.address() {
            0 if elements > 0 => Err(Class::Buffer.error(format!("{name} is a null pointer"))),
            IN_PLACE => Err(Class::Buffer.error(format!("{name} may not be MPI_IN_PLACE here"))),
            _ => {
                let start = self.value.0.wrapping_offset(first * datatype.extent() as isize);
                // SAFETY: see the module's comment. The caller keeps the memory until the request
                // is complete, and the library drops the buffer then.
                Ok(unsafe { Buffer::from_raw(start, elements, datatype) })
            }
        }
    }

    /// For `MPI_Free_mem`.
    pub fn free(self) {
        // SAFETY: the standard allows only what `allocate` returned.
        unsafe { free(self.value.0.cast()) }
    }
}

unsafe extern "C" {
    safe fn aligned_alloc(alignment: usize, bytes: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

/// For `MPI_Alloc_mem`. Aligned to a line, so that DMA starts on a whole beat.
pub fn allocate(bytes: usize) -> Option<*mut c_void> {
    let line = matchwire_spec::LINE_BYTES;
    Some(aligned_alloc(line, bytes.max(1).next_multiple_of(line))).filter(|start| !start.is_null())
}
