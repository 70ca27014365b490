//! Finding any byte of a datatype's data without a walk through all that come before it.

use super::Datatype;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// A datatype's tree, with the amount of data before each block.
pub struct Index {
    pub size: usize,
    pub extent: isize,
    /// Where the first run of an element starts, and the last run. Both are 0 if it has no data.
    pub first: isize,
    last: Range<isize>,
    /// In an element, no run starts before the one before it does, or before that one ends.
    pub ascends: bool,
    pub is_disjoint: bool,
    /// None if an element is one run.
    blocks: Vec<IndexedBlock>,
    round_bytes: usize,
    stride: isize,
}

struct IndexedBlock {
    displacement: isize,
    /// Its bytes among the data of a round.
    data: Range<usize>,
    of: Rc<Index>,
}

impl Index {
    pub fn of(datatype: &Datatype) -> Rc<Self> {
        Self::shared(datatype, &mut BTreeMap::new())
    }

    /// A type that is used many times is indexed once.
    fn shared(datatype: &Datatype, known: &mut BTreeMap<*const Datatype, Rc<Self>>) -> Rc<Self> {
        if let Some(index) = known.get(&std::ptr::from_ref(datatype)) {
            return index.clone();
        }
        let mut index = Self {
            size: datatype.size,
            extent: datatype.extent(),
            first: datatype.true_bounds.start,
            last: datatype.true_bounds.clone(),
            ascends: true,
            is_disjoint: true,
            blocks: Vec::new(),
            round_bytes: 0,
            stride: datatype.stride,
        };
        if !datatype.is_dense {
            for block in &datatype.blocks {
                index.append(block.displacement, block.count, Self::shared(&block.of, known));
            }
            let round = index.last.clone();
            index.repeat(index.first, round, datatype.rounds, datatype.stride);
        }
        known.entry(datatype).or_insert(Rc::new(index)).clone()
    }

    fn append(&mut self, displacement: isize, count: usize, of: Rc<Self>) {
        let first = displacement + of.first;
        match self.blocks.is_empty() {
            true => self.first = first,
            false => self.check_order(first),
        }
        self.ascends &= of.ascends;
        self.is_disjoint &= of.is_disjoint;
        match of.is_contiguous() {
            true => self.last = first..first + (count * of.size) as isize,
            false => self.repeat(first, shifted(&of.last, displacement), count, of.extent),
        }
        let data = self.round_bytes..self.round_bytes + count * of.size;
        self.round_bytes = data.end;
        self.blocks.push(IndexedBlock { displacement, data, of });
    }

    /// Takes in so many copies, a `step` apart, of data with these first and last runs.
    fn repeat(&mut self, first: isize, last: Range<isize>, copies: usize, step: isize) {
        self.last = last;
        if copies > 1 {
            self.check_order(first + step);
            self.last = shifted(&self.last, (copies as isize - 1) * step);
        }
    }

    /// Any number of elements are one run.
    fn is_contiguous(&self) -> bool {
        self.blocks.is_empty() && self.extent == self.size as isize
    }

    fn check_order(&mut self, next: isize) {
        self.ascends &= next >= self.last.start;
        self.is_disjoint &= next >= self.last.end;
    }

    /// Gives the offset and length of each run of these bytes of the data, where elements follow
    /// one another from `origin` on.
    pub fn for_each_piece(
        &self,
        origin: i128,
        data: Range<usize>,
        visit: &mut impl FnMut(i128, usize),
    ) {
        if self.is_contiguous() && !data.is_empty() {
            return visit(origin + self.first as i128 + data.start as i128, data.len());
        }
        for (element, data) in divided(data, self.size) {
            let origin = origin + element as i128 * self.extent as i128;
            if self.blocks.is_empty() {
                visit(origin + self.first as i128 + data.start as i128, data.len());
                continue;
            }
            for (round, data) in divided(data, self.round_bytes) {
                let origin = origin + round as i128 * self.stride as i128;
                let first = self.blocks.partition_point(|block| block.data.end <= data.start);
                for block in self.blocks[first..].iter().take_while(|at| at.data.start < data.end) {
                    let Range { start, end } = block.data;
                    let within = data.start.max(start) - start..data.end.min(end) - start;
                    block.of.for_each_piece(origin + block.displacement as i128, within, visit);
                }
            }
        }
    }
}

fn shifted(run: &Range<isize>, by: isize) -> Range<isize> {
    run.start + by..run.end + by
}

/// Each unit of this size that the range meets, with the range's part of it.
pub fn divided(range: Range<usize>, size: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let units = if range.is_empty() { 0..0 } else { range.start / size..range.end.div_ceil(size) };
    units.map(move |unit| {
        let start = unit * size;
        (unit, range.start.saturating_sub(start)..(range.end - start).min(size))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datatype::{Block, Type, Types};

    fn repeated(blocks: &[(isize, usize, &Type)], rounds: usize, stride: isize) -> Type {
        let blocks = blocks.iter().map(|&(at, count, of)| Block::new(at, count, of));
        Rc::new(Datatype::repeated(blocks.collect(), rounds, stride).unwrap())
    }

    #[test]
    fn every_range_of_the_data_lies_where_a_whole_walk_finds_it() {
        let byte = Types::new().byte();
        let inner = repeated(&[(1, 2, &byte), (5, 1, &byte)], 2, 7);
        let outer = repeated(&[(3, 2, &inner), (40, 3, &byte)], 2, 50);
        let mut places = Vec::new();
        outer.for_each_piece(2, &mut |at, bytes| places.extend(at..at + bytes as isize));
        let index = Index::of(&outer);
        assert!(index.ascends && index.is_disjoint);
        for start in 0..places.len() {
            for end in start..=places.len() {
                let mut found = Vec::new();
                index.for_each_piece(0, start..end, &mut |at, bytes| {
                    found.extend(at as isize..at as isize + bytes as isize);
                });
                assert_eq!(found, places[start..end]);
            }
        }
    }

    #[test]
    fn overlaps_and_steps_back_are_told_apart() {
        let byte = Types::new().byte();
        for (stride, order) in [(6, (true, true)), (5, (true, false)), (3, (false, false))] {
            let index = Index::of(&repeated(&[(0, 1, &byte), (4, 2, &byte)], 2, stride));
            assert_eq!((index.ascends, index.is_disjoint), order);
        }
    }
}
