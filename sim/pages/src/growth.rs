//! How a need goes on as the ranks grow, if the runs can tell.

use crate::words::{count, significant};

pub const FEWEST_COUNTS: usize = 4;
/// The last two counts' needs are a plateau if they are within this share of each other.
const PLATEAU: f64 = 0.1;
/// A law that misses any run by more than this share is not believed. One that is believed may
/// miss by as much again, so its projection is widened by this.
const WORST_MISS: f64 = 0.15;

/// A rank count, and the most that was needed with it.
pub type Need = (f64, f64);

pub enum Growth {
    TooFewCounts,
    /// It has a plateau, falls, or follows a law.
    Steady {
        shape: String,
        low: f64,
        high: f64,
    },
    Unsteady,
}

/// A straight line, once the ranks and the need have gone through these.
struct Law {
    name: &'static str,
    of_ranks: fn(f64) -> f64,
    of_need: fn(f64) -> f64,
    to_need: fn(f64) -> f64,
}

const SAME: fn(f64) -> f64 = |value| value;
const LAWS: [Law; 3] = [
    Law { name: "in step with the ranks", of_ranks: SAME, of_need: SAME, to_need: SAME },
    Law { name: "with the ranks' logarithm", of_ranks: f64::ln, of_need: SAME, to_need: SAME },
    Law { name: "as a power of the ranks", of_ranks: f64::ln, of_need: f64::ln, to_need: f64::exp },
];

impl Growth {
    /// `needs` have rising rank counts, and the projection is to `ranks`.
    pub fn new(needs: &[Need], ranks: f64) -> Self {
        let needs = spaced(needs);
        let Some(recent @ &[_, (_, earlier), (_, before), (_, last)]) =
            needs.last_chunk::<FEWEST_COUNTS>()
        else {
            return Self::TooFewCounts;
        };
        if recent.is_sorted_by(|a, b| a.1 < b.1)
            && let Some(growth) = Self::by_law(recent, ranks)
        {
            return growth;
        }
        let is_level = |need: f64| (need - last).abs() <= PLATEAU * need.max(last);
        if is_level(before) {
            let plateau = || needs.iter().rev().take_while(|need| is_level(need.1));
            let from = plateau().last().map_or(0.0, |need| need.0);
            let low = plateau().map(|need| need.1).fold(last, f64::min);
            let most = plateau().map(|need| need.1).fold(last, f64::max);
            // One that wavers may not have shown its greatest.
            let (shape, high) =
                (format!("level from {}", count(from as usize, "ranks")), 2.0 * most - low);
            Self::Steady { shape, low, high }
        } else if earlier > before && before > last {
            Self::Steady { shape: "falling".into(), low: 0.0, high: last }
        } else {
            Self::Unsteady
        }
    }

    /// The range covers every law that fits about as well as the best.
    fn by_law(needs: &[Need], ranks: f64) -> Option<Self> {
        let mut fits = Vec::from_iter(LAWS.iter().filter_map(|law| law.fit(needs, ranks)));
        fits.sort_by(|a, b| a.miss.total_cmp(&b.miss));
        let (best, last) = (fits.first()?, needs[needs.len() - 1].1);
        let rivals = || fits.iter().filter(|fit| fit.miss <= 2.0 * best.miss + 0.01);
        let least = rivals().map(|fit| fit.projected).fold(f64::MAX, f64::min);
        let most = rivals().map(|fit| fit.projected).fold(last, f64::max);
        // More figures than two would claim more than is known.
        let rough = |value: f64| significant(value, 2).parse().unwrap_or(value).round().max(last);
        Some(Self::Steady {
            shape: format!("growing {}", best.law.name),
            low: rough(least * (1.0 - WORST_MISS)),
            high: rough(most * (1.0 + WORST_MISS)),
        })
    }

    pub fn range(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Steady { low, high, .. } => Some((low, high)),
            _ => None,
        }
    }
}

/// Counts within a fifth of each other say nothing of growth, so they count as one: the largest,
/// with the greatest need.
fn spaced(needs: &[Need]) -> Vec<Need> {
    let mut kept = Vec::<Need>::new();
    for &(ranks, need) in needs.iter().rev() {
        match kept.last_mut() {
            Some(larger) if ranks > 0.8 * larger.0 => larger.1 = larger.1.max(need),
            _ => kept.push((ranks, need)),
        }
    }
    kept.reverse();
    kept
}

struct Fit<'a> {
    law: &'a Law,
    /// The worst, as a share of the need.
    miss: f64,
    projected: f64,
}

impl Law {
    /// By least squares.
    fn fit(&self, needs: &[Need], ranks: f64) -> Option<Fit<'_>> {
        let points = || needs.iter().map(|&(x, y)| ((self.of_ranks)(x), (self.of_need)(y)));
        let mean = |of: &dyn Fn(Need) -> f64| points().map(of).sum::<f64>() / needs.len() as f64;
        let (x0, y0) = (mean(&|(x, _)| x), mean(&|(_, y)| y));
        let slope = mean(&|(x, y)| (x - x0) * (y - y0)) / mean(&|(x, _)| (x - x0).powi(2));
        let at = |ranks: f64| (self.to_need)(y0 + slope * ((self.of_ranks)(ranks) - x0));
        let misses = needs.iter().map(|&(ranks, need)| (at(ranks) - need).abs() / need.max(1.0));
        let (miss, projected) = (misses.fold(0.0, f64::max), at(ranks));
        (projected.is_finite() && miss <= WORST_MISS).then_some(Fit { law: self, miss, projected })
    }
}
