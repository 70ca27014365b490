//! What one load came to.

use std::ops::Range;

/// A message, with its times in nanoseconds.
pub struct Sample {
    pub sender: usize,
    pub due: f64,
    pub came: f64,
}

pub struct Point {
    /// The messages that came in the window, for each that was due in it.
    pub accepted_share: f64,
    pub is_saturated: bool,
    /// Of those that were due in the window, rising.
    latencies: Vec<f64>,
}

impl Point {
    /// `None` if no message was due in the window.
    pub fn new(samples: &[Sample], senders: usize, window: Range<f64>) -> Option<Self> {
        let latency = |sample: &Sample| sample.came - sample.due;
        let measured = samples.iter().filter(|sample| window.contains(&sample.due));
        let mut latencies = Vec::from_iter(measured.map(latency));
        latencies.sort_by(f64::total_cmp);
        // Arrivals are counted that much later, or a long way would pass for a backlog.
        let least = samples.iter().map(latency).reduce(f64::min)?;
        let mut counts = vec![[0.0; 2]; senders];
        for &Sample { sender, due, came } in samples {
            counts[sender][0] += f64::from(window.contains(&due));
            counts[sender][1] += f64::from(window.contains(&(came - least)));
        }
        let [due, came] = [0, 1].map(|count| counts.iter().map(|both| both[count]).sum::<f64>());
        // A count of n Poisson arrivals varies by its square root, and a stable backlog by less.
        let all_fall_behind = due - came > due.sqrt().max(0.03 * due);
        let one_falls_behind = counts.iter().any(|[due, came]| due - came > 3.0 * due.sqrt());
        let is_saturated = all_fall_behind || one_falls_behind;
        (due > 0.0).then_some(Self { accepted_share: came / due, is_saturated, latencies })
    }

    pub fn mean(&self) -> f64 {
        self.latencies.iter().sum::<f64>() / self.latencies.len() as f64
    }

    /// The least latency that so many in a hundred do not exceed.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.latencies[(percent * self.latencies.len()).div_ceil(100) - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of 50 senders has a message due every nanosecond, of which 100 are measured.
    fn point(came: impl Fn(usize, f64) -> f64) -> Point {
        let all = (0..50).flat_map(|sender| (0..150).map(move |due| (sender, f64::from(due))));
        let samples = all.map(|(sender, due)| Sample { sender, due, came: came(sender, due) });
        Point::new(&Vec::from_iter(samples), 50, 25.0..125.0).unwrap()
    }

    #[test]
    fn a_long_way_is_no_saturation() {
        let point = point(|_, due| due + 1000.0);
        assert_eq!((point.accepted_share, point.is_saturated, point.mean()), (1.0, false, 1000.0));
    }

    #[test]
    fn a_backlog_counts_in_the_latency_and_is_saturation_even_at_one_sender() {
        let all = point(|_, due| 2.0 * due);
        assert_eq!((all.accepted_share, all.is_saturated), (0.5, true));
        assert_eq!((all.mean(), all.percentile(50), all.percentile(99)), (74.5, 74.0, 123.0));
        let one = point(|sender, due| if sender == 7 { 2.0 * due } else { due });
        assert_eq!((one.accepted_share, one.is_saturated), (0.99, true));
    }
}
