//! Parts of arrays of several dimensions.

use super::derived::fit;
use super::{Block, Datatype, Type};
use crate::error::Result;
use std::ops::Range;
use std::rc::Rc;

/// The indices that are taken along one dimension.
pub struct Slices {
    pub length: usize,
    pub taken: Vec<Range<usize>>,
}

/// How a dimension is dealt out among processes: in turn, so many indices at a time.
pub struct Distribution {
    pub length: usize,
    pub block: usize,
    pub processes: usize,
}

impl Distribution {
    pub fn share_of(&self, process: usize) -> Slices {
        let Self { length, block, processes } = *self;
        let starts = (process * block..length).step_by(block * processes);
        Slices { length, taken: starts.map(|start| start..length.min(start + block)).collect() }
    }
}

impl Datatype {
    /// The dimension whose index runs fastest comes first. The extent is the whole array's.
    pub fn array_part(dimensions: impl Iterator<Item = Slices>, element: &Type) -> Result<Self> {
        let mut part = element.clone();
        for Slices { length, taken } in dimensions {
            let step = part.extent();
            let extent = fit(length as i128 * step as i128)?;
            let block =
                |run: &Range<usize>| Block::new(run.start as isize * step, run.len(), &part);
            part = Rc::new(Self::of_blocks(taken.iter().map(block).collect())?.resized(0, extent)?);
        }
        Ok(Rc::unwrap_or_clone(part))
    }
}
