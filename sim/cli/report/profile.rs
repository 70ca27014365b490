//! The part of a report that is for pictures. Its size is bounded, however long or large the run.

use matchwire_engine::{Call, Histogram, Outcome, RankOutcome};
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct Profile {
    /// Summed over the ranks, with the costliest first.
    pub calls: Vec<CallTotals>,
    pub step_seconds: f64,
    pub posted: QueueProfile,
    pub unexpected: QueueProfile,
    pub message_sizes: Row<u64>,
    pub receives: Receives,
    pub traffic: Traffic,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CallTotals {
    pub name: String,
    pub count: u64,
    pub seconds: f64,
    pub waiting_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct QueueProfile {
    /// Of the ranks' peaks in each step of time.
    pub max_lengths: Row<u64>,
    pub mean_lengths: Row<f64>,
    pub search_lengths: Row<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Receives {
    pub exact: u64,
    pub any_source: u64,
    pub any_tag: u64,
    pub any_source_and_tag: u64,
}

/// By sender, then by receiver.
#[derive(Serialize, Deserialize)]
pub struct Traffic {
    pub ranks_per_cell: u16,
    pub messages: Vec<Row<u64>>,
    pub bytes: Vec<Row<u64>>,
}

/// Numbers that are written on one line.
#[derive(Deserialize)]
pub struct Row<T>(pub Vec<T>);

impl<T: Serialize> Serialize for Row<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let line = serde_json::value::to_raw_value(&self.0).map_err(serde::ser::Error::custom)?;
        line.serialize(serializer)
    }
}

impl Profile {
    pub fn new(Outcome { ranks, end, .. }: &Outcome) -> Self {
        let timelines = ranks.iter().flat_map(|rank| &rank.profile.lengths);
        let end = timelines.map(|timeline| timeline.last_step()).fold(*end, Ord::max);
        let queue = |queue: usize| {
            let peaks: Vec<_> =
                ranks.iter().map(|r| r.profile.lengths[queue].until(end).1).collect();
            let at = |step: usize| peaks.iter().map(move |peaks| u64::from(peaks[step]));
            let mean = |step| (1e3 * super::mean(at(step).sum(), ranks.len() as u64)).round() / 1e3;
            QueueProfile {
                max_lengths: Row((0..peaks[0].len()).filter_map(|step| at(step).max()).collect()),
                mean_lengths: Row((0..peaks[0].len()).map(mean).collect()),
                search_lengths: summed(ranks, |rank| &rank.profile.search_lengths[queue]),
            }
        };
        let [exact, any_source, any_tag, any_source_and_tag] =
            [0, 1, 2, 3].map(|kind| ranks.iter().map(|rank| rank.profile.receives[kind]).sum());
        Self {
            calls: call_totals(ranks),
            step_seconds: ranks[0].profile.lengths[0].until(end).0.seconds(),
            posted: queue(0),
            unexpected: queue(1),
            message_sizes: summed(ranks, |rank| &rank.profile.sizes),
            receives: Receives { exact, any_source, any_tag, any_source_and_tag },
            traffic: Traffic::new(ranks),
        }
    }
}

impl Traffic {
    fn new(ranks: &[RankOutcome]) -> Self {
        let (ranks_per_cell, cells) =
            (ranks[0].profile.ranks_per_cell, ranks[0].profile.traffic.len());
        let [messages, bytes] = [0, 1].map(|figure| {
            let row = |senders: &[RankOutcome]| {
                let cell = |to: usize| senders.iter().map(|s| s.profile.traffic[to][figure]).sum();
                Row((0..cells).map(cell).collect())
            };
            ranks.chunks(ranks_per_cell).map(row).collect()
        });
        Self { ranks_per_cell: ranks_per_cell as u16, messages, bytes }
    }
}

fn summed(ranks: &[RankOutcome], histogram: impl Fn(&RankOutcome) -> &Histogram) -> Row<u64> {
    let all = || ranks.iter().map(|rank| &histogram(rank).0);
    let bins = all().map(Vec::len).max().unwrap_or(0);
    Row((0..bins).map(|bin| all().filter_map(|counts| counts.get(bin)).sum()).collect())
}

fn call_totals(ranks: &[RankOutcome]) -> Vec<CallTotals> {
    let mut by_name = BTreeMap::<_, CallTotals>::new();
    for Call { name, count, time, waiting } in ranks.iter().flat_map(|rank| &rank.calls) {
        let totals = by_name.entry(name.clone()).or_default();
        totals.count += count;
        totals.seconds += time.seconds();
        totals.waiting_seconds += waiting.seconds();
    }
    let mut calls: Vec<_> =
        by_name.into_iter().map(|(name, sum)| CallTotals { name, ..sum }).collect();
    calls.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    calls
}
