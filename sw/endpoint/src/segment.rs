//! The memory that an endpoint shares with its card.

use crate::Error;
use crate::progress;
use bytemuck::Pod;
use matchwire_driver::{Address, Bus};
use matchwire_runtime::Launcher;
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// Counts how often it has been closed. A `Segment` is `Copy`, so this is how one knows that its
/// memory has gone. Since it is a `Cell`, a segment also stays in its thread.
type Generation = &'static Cell<u64>;

thread_local! {
    static SPARE_GENERATIONS: RefCell<Vec<Generation>> = const { RefCell::new(Vec::new()) };
}

/// Memory that the card can reach, which goes back when this is dropped.
pub(crate) struct Memory {
    launcher: Launcher,
    pub start: u64,
    bytes: usize,
    generation: Generation,
    is_kept: Cell<bool>,
}

impl Memory {
    /// For a segment of `bytes`, after so many of the library's `own`.
    pub fn new(mut launcher: Launcher, own: usize, bytes: usize) -> Result<Self, Error> {
        let Address(start) = launcher.allocate(own + bytes).ok_or(Error::OutOfMemory(bytes))?;
        let spare = SPARE_GENERATIONS.with_borrow_mut(Vec::pop);
        let generation = spare.unwrap_or_else(|| Box::leak(Box::default()));
        Ok(Self { launcher, start, bytes: own + bytes, generation, is_kept: false.into() })
    }

    /// A segment that lasts as long as this.
    pub fn segment(&self, start: u64, size: usize) -> Segment {
        let Self { launcher, generation, .. } = *self;
        Segment { launcher, start, size, generation, born: generation.get() }
    }

    /// For memory that the card may not have finished with.
    pub fn keep(&self) {
        self.is_kept.set(true);
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.generation.update(|generation| generation + 1);
        // A thread that is ending needs no spares.
        let _ = SPARE_GENERATIONS.try_with(|spares| spares.borrow_mut().push(self.generation));
        if !self.is_kept.get() {
            self.launcher.release(Address(self.start), self.bytes);
        }
    }
}

/// An endpoint's communication segment. The card may change it at any time, so it lends no
/// references; its loads and stores are the program's own, and cost what its computing does.
///
/// Offsets are in bytes. Like a slice, it panics at an access past its end, and so it does at
/// one after its endpoint has closed.
#[derive(Clone, Copy)]
pub struct Segment {
    pub(crate) launcher: Launcher,
    pub(crate) start: u64,
    pub(crate) size: usize,
    generation: Generation,
    born: u64,
}

impl Segment {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Loads a value.
    pub fn get<T: Pod>(&self, offset: usize) -> T {
        progress::serve_now_and_then(self.launcher);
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
        let (mut bus, from) = (self.launcher, self.address(offset, size_of_val(into)));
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
        { self.launcher }
            .write(self.address(offset, size_of_val(values)), bytemuck::cast_slice(values));
    }

    pub(crate) fn holds(&self, bytes: &Range<usize>) -> bool {
        bytes.start <= bytes.end && bytes.end <= self.size
    }

    #[track_caller]
    pub(crate) fn address(&self, offset: usize, bytes: usize) -> Address {
        let is_open = self.generation.get() == self.born;
        assert!(is_open, "a segment is used after its endpoint has closed; keep that open longer");
        let (size, fits) = (self.size, self.holds(&(offset..offset.saturating_add(bytes))));
        assert!(fits, "{bytes} bytes at offset {offset} pass the end of a segment of {size}");
        Address(self.start + offset as u64)
    }
}
