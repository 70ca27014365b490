//! Process topologies: grids and graphs of a communicator's ranks.

use std::cmp::Reverse;

#[derive(Clone)]
pub enum Topology {
    Grid(Grid),
    /// The neighbours of every rank.
    Graph(Vec<Vec<usize>>),
    /// This rank's edges alone, each with its weight.
    Distributed {
        incoming: Vec<Edge>,
        outgoing: Vec<Edge>,
        is_weighted: bool,
    },
}

pub type Edge = (usize, i32);

/// A neighbourhood's ranks, each with the place of its block. `MPI_PROC_NULL` is left out.
pub struct Neighbours {
    pub blocks: usize,
    pub ranks: Vec<(usize, usize)>,
}

impl Topology {
    /// Whom a rank receives from and sends to, in the order in which their messages pair up.
    pub fn neighbours(&self, rank: usize) -> [Neighbours; 2] {
        let listed = |ranks: Vec<usize>| Neighbours {
            blocks: ranks.len(),
            ranks: ranks.into_iter().zip(0..).collect(),
        };
        match self {
            // In a ring of one or two, what is sent downwards comes to the same rank from above.
            Self::Grid(grid) => [[1, 0], [0, 1]].map(|sides| {
                let blocks = (0..grid.0.len()).flat_map(|axis| sides.map(|side| 2 * axis + side));
                let rank_of = |block: usize| grid.shifted(rank, block / 2, [-1, 1][block % 2]);
                let ranks = blocks.filter_map(|block| Some((rank_of(block)?, block)));
                Neighbours { blocks: 2 * grid.0.len(), ranks: ranks.collect() }
            }),
            Self::Graph(all) => [(); 2].map(|()| listed(all[rank].clone())),
            Self::Distributed { incoming, outgoing, .. } => {
                [incoming, outgoing].map(|edges| listed(edges.iter().map(|edge| edge.0).collect()))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: usize,
    pub is_periodic: bool,
}

/// The last axis runs fastest.
#[derive(Clone)]
pub struct Grid(pub Vec<Axis>);

impl Grid {
    pub fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.length).fold(1, usize::saturating_mul)
    }

    pub fn coordinates(&self, rank: usize) -> Vec<i64> {
        let mut stride = self.size();
        let along = |axis: &Axis| {
            stride /= axis.length;
            (rank / stride % axis.length) as i64
        };
        self.0.iter().map(along).collect()
    }

    /// `None` beyond the end of an axis that does not wrap.
    pub fn rank(&self, coordinates: &[i64]) -> Option<usize> {
        self.0.iter().zip(coordinates).try_fold(0, |rank, (axis, &coordinate)| {
            let wrapped = coordinate.rem_euclid(axis.length as i64);
            (axis.is_periodic || wrapped == coordinate)
                .then(|| rank * axis.length + wrapped as usize)
        })
    }

    pub fn shifted(&self, rank: usize, axis: usize, distance: i64) -> Option<usize> {
        let mut coordinates = self.coordinates(rank);
        coordinates[axis] += distance;
        self.rank(&coordinates)
    }

    /// The grid of the axes that are `kept`, and which of those grids holds this rank.
    pub fn slice(&self, kept: &[bool], rank: usize) -> (Self, usize) {
        let axes = || self.0.iter().zip(self.coordinates(rank)).zip(kept);
        let dropped = axes().filter(|(_, kept)| !**kept);
        let index = dropped.fold(0, |index, ((axis, at), _)| index * axis.length + at as usize);
        (Self(axes().filter(|(_, kept)| **kept).map(|((axis, _), _)| *axis).collect()), index)
    }
}

/// So many factors of `product`, the largest first, that lie as close together as can be.
pub fn balanced_factors(product: usize, count: usize) -> Option<Vec<usize>> {
    let small = (1..=product.isqrt()).filter(|&divisor| product.is_multiple_of(divisor));
    let mut divisors: Vec<_> = small.flat_map(|divisor| [divisor, product / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let mut best = None;
    search(product, count, &divisors, &mut Vec::new(), &mut best);
    best
}

fn search(
    rest: usize,
    count: usize,
    divisors: &[usize],
    chosen: &mut Vec<usize>,
    best: &mut Option<Vec<usize>>,
) {
    let spread = |factors: &[usize]| factors.first().zip(factors.last()).map_or(0, |(a, z)| a - z);
    let left = count - chosen.len();
    if rest == 1 {
        let factors = [chosen.clone(), vec![1; left]].concat();
        // Of two with the same spread, MPICH takes the one whose small factors are larger.
        let rank = |factors: &[usize]| {
            (spread(factors), factors.iter().rev().copied().map(Reverse).collect::<Vec<_>>())
        };
        if best.as_ref().is_none_or(|best| rank(&factors) < rank(best)) {
            *best = Some(factors);
        }
        return;
    }
    for (index, &factor) in divisors.iter().enumerate() {
        if rest.is_multiple_of(factor) && factor.saturating_pow(left as u32) >= rest {
            chosen.push(factor);
            if best.as_ref().is_none_or(|best| spread(chosen) <= spread(best)) {
                search(rest / factor, count, &divisors[..=index], chosen, best);
            }
            chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_are_balanced_even_where_greed_fails() {
        assert_eq!(balanced_factors(72, 2), Some(vec![9, 8]));
        assert_eq!(balanced_factors(360, 3), Some(vec![10, 6, 6]));
        assert_eq!(balanced_factors(5040, 3), Some(vec![21, 16, 15]));
        assert_eq!(balanced_factors(7, 3), Some(vec![7, 1, 1]));
        assert_eq!((balanced_factors(1, 0), balanced_factors(2, 0)), (Some(vec![]), None));
    }
}
