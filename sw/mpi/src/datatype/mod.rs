//! Datatypes. A derived one is a tree, which is walked whenever its pieces are wanted.

mod arrays;
mod basic;
mod derived;
mod external;
pub mod handle;
mod index;
mod stored;
mod strides;
mod table;

pub use arrays::{Distribution, Slices};
pub use basic::{Basic, Kind, PREDEFINED, Scalar, size_in_handle};
pub use derived::Block;
pub use index::{Index, divided};
pub use table::Types;

use crate::object::Object;
use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;
use std::rc::Rc;

/// Requests and other datatypes hold a datatype too, so it outlives `MPI_Type_free`.
pub type Type = Rc<Datatype>;

#[derive(Clone)]
pub struct Datatype {
    pub object: Rc<Object>,
    /// Bytes of an element in a message.
    pub size: usize,
    /// The next element starts this range's length further on, which may be negative.
    pub bounds: Range<isize>,
    /// Of the data alone.
    pub true_bounds: Range<isize>,
    /// The predefined type of all its data, if there is just one.
    pub basic: Option<Basic>,
    /// `None` for a type that has a name in the standard.
    pub recipe: Option<Contents>,
    pub committed: Cell<bool>,
    /// The program may not free it.
    pub is_predefined: bool,
    /// Whether each bound was set explicitly, and so carries over into types made from this one.
    marked: [bool; 2],
    alignment: usize,
    /// One element's data is one run, in the order of a message.
    is_dense: bool,
    /// As `MPI_Get_elements` counts them.
    primitives: usize,
    /// An element is these blocks, `rounds` times at this `stride`. A primitive type has none.
    blocks: Vec<Block>,
    rounds: usize,
    stride: isize,
}

/// `MPI_COMBINER_DUP` and so on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combiner {
    Dup = 2,
    Contiguous = 3,
    Vector = 4,
    Hvector = 6,
    Indexed = 7,
    Hindexed = 9,
    IndexedBlock = 10,
    Struct = 12,
    Subarray = 13,
    Darray = 14,
    F90Real = 15,
    F90Complex = 16,
    F90Integer = 17,
    Resized = 18,
    HindexedBlock = 19,
}

/// The arguments that a datatype was made from, as `MPI_Type_get_contents` gives them.
#[derive(Clone, Default)]
pub struct Contents {
    pub combiner: c_int,
    pub integers: Vec<c_int>,
    /// The places of those integers that differ between ABIs.
    pub constants: Vec<(usize, matchwire_abi::Kind)>,
    pub addresses: Vec<isize>,
    pub large_counts: Vec<i64>,
    pub datatypes: Vec<Type>,
}

impl Datatype {
    pub fn extent(&self) -> isize {
        self.bounds.end - self.bounds.start
    }

    pub fn predefined(&self) -> Option<Basic> {
        self.basic.filter(|_| self.is_predefined)
    }

    /// So many elements in memory are just what a message holds.
    pub fn is_contiguous(&self, count: usize) -> bool {
        count * self.size == 0
            || self.is_dense && (count == 1 || self.extent() == self.size as isize)
    }

    /// The offsets between which the data of so many elements lies.
    pub fn reach(&self, count: usize) -> Range<isize> {
        if count == 0 || self.size == 0 {
            return 0..0;
        }
        let last = (count as isize - 1).saturating_mul(self.extent());
        let Range { start, end } = self.true_bounds;
        start.saturating_add(last.min(0))..end.saturating_add(last.max(0))
    }

    /// Gives the offset and length of each run of so many elements, in the order of a message.
    pub fn for_each_piece(&self, count: usize, visit: &mut impl FnMut(isize, usize)) {
        self.walk(0, count, |datatype| datatype.is_dense, &mut |offset, dense, count| {
            let start = offset + dense.true_bounds.start;
            if dense.is_contiguous(count) {
                return visit(start, count * dense.size);
            }
            (0..count as isize).for_each(|index| visit(start + index * dense.extent(), dense.size));
        });
    }

    /// How many primitive values a message of this length holds. `None` if it ends within one.
    pub fn primitives_in(&self, bytes: usize) -> Option<usize> {
        let (whole, mut rest) =
            (bytes.checked_div(self.size).unwrap_or(0), bytes % self.size.max(1));
        let mut primitives = whole * self.primitives;
        self.walk_primitives(usize::from(rest > 0), &mut |primitive, count| {
            let taken = count.min(rest / primitive.size());
            primitives += taken;
            rest -= taken * primitive.size();
            // What is left is too short for the next value, so no later one may have it.
            if taken < count && rest > 0 {
                (primitives, rest) = (usize::MAX, 0);
            }
        });
        (primitives != usize::MAX).then_some(primitives)
    }

    /// The length of a message of so many primitive values.
    pub fn bytes_of(&self, primitives: usize) -> usize {
        let whole = primitives.checked_div(self.primitives).unwrap_or(0);
        let (mut bytes, mut rest) = (whole * self.size, primitives % self.primitives.max(1));
        self.walk_primitives(usize::from(rest > 0), &mut |primitive, count| {
            bytes += count.min(rest) * primitive.size();
            rest = rest.saturating_sub(count);
        });
        bytes
    }

    fn walk_primitives(&self, count: usize, visit: &mut impl FnMut(Basic, usize)) {
        let is_uniform = |datatype: &Self| {
            datatype.basic.is_some_and(|basic| !matches!(basic.kind, Kind::Pair(..)))
        };
        self.walk(0, count, is_uniform, &mut |_, uniform, count| {
            visit(uniform.basic.expect("a leaf is of one type"), count * uniform.primitives);
        });
    }

    /// Visits arrays of the outermost types that are `simple`, as all primitive ones must be.
    fn walk(
        &self,
        offset: isize,
        count: usize,
        simple: impl Fn(&Self) -> bool + Copy,
        visit: &mut impl FnMut(isize, &Self, usize),
    ) {
        if count == 0 || self.size == 0 {
            return;
        }
        if simple(self) {
            return visit(offset, self, count);
        }
        for element in 0..count as isize {
            for round in 0..self.rounds as isize {
                let start = offset + element * self.extent() + round * self.stride;
                for Block { displacement, count, of } in &self.blocks {
                    of.walk(start + displacement, *count, simple, visit);
                }
            }
        }
    }
}
