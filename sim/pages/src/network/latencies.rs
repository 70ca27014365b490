//! The distribution of messages' latencies.

use crate::axis::Axis;
use crate::chart::{Chart, Series};
use crate::legend::Style;
use crate::words::{amount, significant};
use matchwire_report::profile::Latencies;

/// Neighbouring bins are joined down to so many, each of which has a readout.
const MOST_BINS: usize = 60;

/// `None` if it has no message.
pub fn figure(id: &str, name: &str, latencies: &Latencies) -> Option<String> {
    let &Latencies { mean_seconds, median_seconds, p99_seconds, max_seconds, .. } = latencies;
    let counts = Vec::from_iter(latencies.counts.0.iter().map(|&count| count as f64));
    let total = Some(counts.iter().sum::<f64>()).filter(|&total| total > 0.0)?;
    let each = counts.len().div_ceil(MOST_BINS);
    // A run's own unit may be a million times too large for these.
    let start_us = |bin: usize| {
        let octaves = bin as f64 / f64::from(latencies.bins_per_octave.max(1));
        (1e6 * latencies.first_bin_seconds * octaves.exp2()).clamp(1e-3, 1e15)
    };
    let treads = counts.chunks(each).enumerate().flat_map(|(index, bins)| {
        let percent = 100.0 * bins.iter().sum::<f64>() / total;
        [index, index + 1].map(|edge| (start_us(edge * each), percent))
    });
    let series = Series::new("", treads);
    let ends = [series.points.first()?.x, series.points.last()?.x];
    let chart = Chart {
        style: Style::Stairs,
        x: Axis::fine_logarithmic("µs of latency, simulated", ends),
        y: Axis::linear("% of messages", series.points.iter().map(|point| point.y)),
        series: vec![series],
    };
    let [mean, median, p99, most] = [mean_seconds, median_seconds, p99_seconds, max_seconds]
        .map(|seconds| format!("{} µs", significant(1e6 * seconds, 3)));
    let note = format!(
        "Of {} between nodes, from the send, or a rendezvous's later receive, until all of it is in \
         the receiver's memory: mean {mean}, median {median}, 99th percentile {p99}, most {most}.",
        amount(total, "messages")
    );
    let mark = (1e6 * p99_seconds, format!("99th percentile: {p99}"));
    Some(chart.marked_figure(id, &format!("Latencies of {name}"), &note, Some(mark)))
}
