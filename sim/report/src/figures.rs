//! Means, and figures in words.

use crate::report::Rank;

/// Zero for no samples.
pub fn mean(sum: u64, count: u64) -> f64 {
    sum as f64 / count.max(1) as f64
}

pub fn weighted_mean(ranks: &[Rank], mean_and_weight: impl Fn(&Rank) -> (f64, u64)) -> f64 {
    let parts = ranks.iter().map(mean_and_weight);
    let (sum, weights) = parts.fold((0.0, 0.0), |(sum, weights), (mean, weight)| {
        (sum + mean * weight as f64, weights + weight as f64)
    });
    sum / weights.max(1.0)
}

/// In the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    match units.into_iter().find(|(size, _)| seconds >= *size) {
        Some((size, unit)) => format!("{:.2} {unit}", seconds / size),
        None => format!("{:.0} ns", seconds * 1e9),
    }
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
