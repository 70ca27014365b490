//! A datatype as it lies in a file whose predefined types have other sizes than in memory.

use super::derived::fit;
use super::{Block, Combiner, Datatype, Type};
use crate::error::Result;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::rc::Rc;

/// An extent in the file, over the same in memory.
type Scale = (isize, isize);

struct Storing<'a> {
    size_of: &'a mut dyn FnMut(&Datatype) -> Result<usize>,
    known: BTreeMap<*const Datatype, Type>,
}

impl Datatype {
    /// `size_of` is asked about predefined types. As the standard says, a displacement that was
    /// given in elements scales with them, one that was given in bytes stays, and nothing is padded.
    pub fn stored(&self, size_of: &mut dyn FnMut(&Self) -> Result<usize>) -> Result<Type> {
        Storing { size_of, known: BTreeMap::new() }.store(self, None)
    }

    /// Visits the arrays of predefined types that one element consists of.
    pub fn for_each_item(&self, visit: &mut impl FnMut(&Self, usize)) {
        let is_item = |datatype: &Self| datatype.is_predefined;
        self.walk(0, 1, is_item, &mut |_, item, count| visit(item, count));
    }

    fn is_made_by(&self, combiners: &[Combiner]) -> bool {
        let combiner = self.recipe.as_ref().map(|recipe| recipe.combiner);
        combiners.iter().any(|&known| combiner == Some(known as c_int))
    }
}

impl Storing<'_> {
    /// An inner dimension of an array has no recipe, and takes the scale of the `whole`.
    fn store(&mut self, native: &Datatype, whole: Option<Scale>) -> Result<Type> {
        if let Some(stored) = self.known.get(&std::ptr::from_ref(native)) {
            return Ok(stored.clone());
        }
        let stored = match native.is_predefined {
            true if native.size == 0 => native.clone(),
            true => {
                let size = (self.size_of)(native)?;
                let bounds = 0..size as isize;
                Datatype { size, true_bounds: bounds.clone(), bounds, ..Datatype::empty() }
            }
            false => self.store_derived(native, whole)?,
        };
        Ok(self.known.entry(native).or_insert(Rc::new(stored)).clone())
    }

    fn store_derived(&mut self, native: &Datatype, whole: Option<Scale>) -> Result<Datatype> {
        use Combiner::*;
        let scale = match &native.recipe {
            Some(_) if native.is_made_by(&[Hvector, Hindexed, HindexedBlock, Struct, Resized]) => {
                None
            }
            Some(recipe) => {
                let element = &recipe.datatypes[0];
                Some((self.store(element, None)?.extent(), element.extent()))
            }
            None => whole,
        };
        let scaled = |bytes: isize| match scale {
            Some((stored, native)) if native != 0 => fit((bytes / native) as i128 * stored as i128),
            _ => Ok(bytes),
        };
        let blocks = native.blocks.iter().map(|Block { displacement, count, of }| {
            Ok(Block::new(scaled(*displacement)?, *count, &self.store(of, scale)?))
        });
        let blocks = blocks.collect::<Result<_>>()?;
        let mut stored = Datatype::repeated(blocks, native.rounds, scaled(native.stride)?)?;
        let sets_bounds =
            native.recipe.is_none() || native.is_made_by(&[Resized, Subarray, Darray]);
        let bounds = [&mut stored.bounds.start, &mut stored.bounds.end];
        for (end, bound) in bounds.into_iter().enumerate() {
            // A marker without data is in no block.
            if native.marked[end] && (sets_bounds || !stored.marked[end]) {
                *bound = scaled([native.bounds.start, native.bounds.end][end])?;
            }
        }
        Ok(Datatype { marked: native.marked, ..stored })
    }
}
