//! The memory that an endpoint shares with its card.

use crate::launcher::Machine;
use bytemuck::Pod;
use matchwire_driver::{Address, Bus};
use std::marker::PhantomData;
use std::ops::Range;

/// An endpoint's communication segment. The card may change it at any time, so it lends no
/// references; its loads and stores are the program's own, and cost what its computing does.
///
/// Offsets are in bytes. Like a slice, it panics at an access past its end.
#[derive(Clone, Copy)]
pub struct Segment {
    pub(crate) machine: Machine,
    pub(crate) start: u64,
    pub(crate) size: usize,
    /// Its loads and stores are not atomic, so it stays in its thread.
    in_one_thread: PhantomData<*const u8>,
}

impl Segment {
    pub(crate) fn new(machine: Machine, start: u64, size: usize) -> Self {
        Self { machine, start, size, in_one_thread: PhantomData }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Loads a value.
    pub fn get<T: Pod>(&self, offset: usize) -> T {
        let mut value = T::zeroed();
        self.read(offset, std::slice::from_mut(&mut value));
        value
    }

    /// Stores a value.
    pub fn set<T: Pod>(&self, offset: usize, value: T) {
        self.write(offset, &[value]);
    }

    /// Loads consecutive values.
    pub fn read<T: Pod>(&self, offset: usize, into: &mut [T]) {
        let (mut bus, from) = (self.machine, self.address(offset, size_of_val(into)));
        if size_of_val(into) > 0 {
            bus.poll(Address(from.0 & !7)); // So that a loop of loads sees what comes.
            bus.read(from, bytemuck::cast_slice_mut(into));
        }
    }

    /// Loads the values that fill a range of bytes.
    pub fn to_vec<T: Pod>(&self, bytes: Range<usize>) -> Vec<T> {
        let mut values = vec![T::zeroed(); bytes.len() / size_of::<T>()];
        self.read(bytes.start, &mut values);
        values
    }

    /// Stores consecutive values.
    pub fn write<T: Pod>(&self, offset: usize, values: &[T]) {
        { self.machine }
            .write(self.address(offset, size_of_val(values)), bytemuck::cast_slice(values));
    }

    pub(crate) fn holds(&self, bytes: &Range<usize>) -> bool {
        bytes.start <= bytes.end && bytes.end <= self.size
    }

    #[track_caller]
    pub(crate) fn address(&self, offset: usize, bytes: usize) -> Address {
        let (size, fits) = (self.size, self.holds(&(offset..offset.saturating_add(bytes))));
        assert!(fits, "{bytes} bytes at offset {offset} pass the end of a segment of {size}");
        Address(self.start + offset as u64)
    }
}
