//! Making datatypes out of others.

use super::{Basic, Datatype, Kind, Type, basic};
use crate::error::{Class, Result};
use crate::object::{Family, Object};
use std::ops::Range;
use std::rc::Rc;

/// An array of one datatype, within an element of another.
#[derive(Clone)]
pub struct Block {
    pub displacement: isize,
    pub count: usize,
    pub of: Type,
}

impl Block {
    pub fn new(displacement: isize, count: usize, of: &Type) -> Self {
        Self { displacement, count, of: of.clone() }
    }
}

/// A block with the least and the greatest displacement of any of its elements.
type Placed<'a> = (&'a Datatype, i128, i128);

impl Datatype {
    /// Has no data and no bounds.
    pub(super) fn empty() -> Self {
        Self {
            object: Object::new(Family::Type, 0, ""),
            size: 0,
            bounds: 0..0,
            true_bounds: 0..0,
            basic: None,
            recipe: None,
            committed: false.into(),
            is_predefined: false,
            marked: [false; 2],
            alignment: 1,
            is_dense: true,
            primitives: 0,
            blocks: Vec::new(),
            rounds: 1,
            stride: 0,
        }
    }

    pub(super) fn of_basic(basic: Basic) -> Self {
        let [first, second] = basic.fields();
        let shape = match basic.kind {
            Kind::Pair(value, index) => {
                let member = |scalar, at: usize| {
                    let kind = Kind::number(scalar);
                    Block::new(at as isize, 1, &Rc::new(Self::of_basic(basic::named("", 0, kind))))
                };
                Self::structure(vec![member(value, 0), member(index, second.start)])
                    .expect("a pair is small")
            }
            _ => {
                let (size, bounds) = (basic.size(), 0..basic.size() as isize);
                let (true_bounds, alignment) = (bounds.clone(), first.len());
                Self { size, bounds, true_bounds, alignment, primitives: 1, ..Self::empty() }
            }
        };
        Self { basic: Some(basic), ..shape }
    }

    /// `MPI_LB` or `MPI_UB`.
    pub(super) fn marker(is_upper: bool) -> Self {
        Self { marked: [!is_upper, is_upper], ..Self::empty() }
    }

    pub fn of_blocks(blocks: Vec<Block>) -> Result<Self> {
        Self::repeated(blocks, 1, 0)
    }

    /// The same, but padded as C pads a struct.
    pub fn structure(blocks: Vec<Block>) -> Result<Self> {
        let mut datatype = Self::of_blocks(blocks)?;
        if datatype.marked == [false; 2] {
            datatype.bounds.end += (-datatype.extent()).rem_euclid(datatype.alignment as isize);
        }
        Ok(datatype)
    }

    /// These bounds are markers, which override those of the data in every type made from this.
    pub fn resized(self, lower_bound: isize, extent: isize) -> Result<Self> {
        let bounds = lower_bound..fit(lower_bound as i128 + extent as i128)?;
        Ok(Self { bounds, marked: [true; 2], ..self })
    }

    pub fn repeated(mut blocks: Vec<Block>, rounds: usize, stride: isize) -> Result<Self> {
        blocks.retain(|block| rounds > 0 && block.count > 0);
        let last_round = (rounds as i128 - 1) * stride as i128;
        let placed = blocks.iter().map(|Block { displacement, count, of }| {
            let (first, last) = (*displacement as i128, (*count as i128 - 1) * of.extent() as i128);
            (
                &**of,
                first + last.min(0) + last_round.min(0),
                first + last.max(0) + last_round.max(0),
            )
        });
        let placed: Vec<Placed> = placed.collect();
        let marked = [0, 1].map(|end| blocks.iter().any(|block| block.of.marked[end]));
        // As in MPICH, a lone `MPI_LB` or `MPI_UB` has no say in the other bound.
        let is_marker_of =
            |of: &Self, end: usize| of.size == 0 && of.marked[end] && !of.marked[1 - end];
        let bounds = hull(&placed, |of, end| {
            (of.marked[end] == marked[end] && !is_marker_of(of, 1 - end)).then_some(&of.bounds)
        })?;
        let true_bounds = hull(&placed, |of, _| (of.size > 0).then_some(&of.true_bounds))?;

        blocks.retain(|block| block.of.size > 0);
        let total = |each: fn(&Self) -> usize| {
            let round = blocks.iter().map(|block| block.count as i128 * each(&block.of) as i128);
            fit(round.fold(0, i128::saturating_add).saturating_mul(rounds as i128))
        };
        let (size, primitives) = (total(|of| of.size)?, total(|of| of.primitives)?);
        let start = |block: &Block| block.displacement + block.of.true_bounds.start;
        let is_dense = blocks.iter().all(|block| block.of.is_contiguous(block.count))
            && blocks.is_sorted_by(|a, b| start(a) + (a.count * a.of.size) as isize == start(b))
            && (rounds <= 1 || stride == size / rounds as isize);
        let basic = blocks.first().and_then(|block| block.of.basic);
        Ok(Self {
            size: size as usize,
            bounds,
            true_bounds,
            basic: basic.filter(|_| blocks.iter().all(|block| block.of.basic == basic)),
            marked,
            alignment: blocks.iter().map(|block| block.of.alignment).max().unwrap_or(1),
            is_dense,
            primitives: primitives as usize,
            blocks,
            rounds,
            stride,
            ..Self::empty()
        })
    }
}

/// From the lowest start (end 0) to the highest end (end 1) of the ranges that count for each.
fn hull(
    placed: &[Placed],
    range: impl Fn(&Datatype, usize) -> Option<&Range<isize>>,
) -> Result<Range<isize>> {
    let starts = placed.iter().filter_map(|&(of, low, _)| Some(low + range(of, 0)?.start as i128));
    let ends = placed.iter().filter_map(|&(of, _, high)| Some(high + range(of, 1)?.end as i128));
    let (start, end) = (starts.min().unwrap_or(0), ends.max().unwrap_or(0));
    fit(end - start)?;
    Ok(fit(start)?..fit(end)?)
}

pub(super) fn fit(bytes: i128) -> Result<isize> {
    isize::try_from(bytes)
        .map_err(|_| Class::Count.error("the datatype would span over 2^63 bytes"))
}
