//! Sums the ranks' profiles into that of a report.

use crate::network_profile::{latencies, link_load};
use matchwire_engine::{Call, Histogram, Outcome, RankOutcome};
use matchwire_report::Link;
use matchwire_report::figures::mean;
use matchwire_report::profile::{CallTotals, Profile, QueueProfile, Receives, Row, Traffic};
use std::collections::BTreeMap;

pub fn profile(outcome @ Outcome { ranks, end, .. }: &Outcome, links: &[Link]) -> Profile {
    // Only the first partition has them.
    if ranks.is_empty() {
        return Profile::default();
    }
    let timelines = ranks.iter().flat_map(|rank| &rank.profile.lengths);
    let end = timelines.map(|timeline| timeline.last_step()).fold(*end, Ord::max);
    let queue = |queue: usize| {
        let peaks: Vec<_> = ranks.iter().map(|r| r.profile.lengths[queue].until(end).1).collect();
        let at = |step: usize| peaks.iter().map(move |peaks| u64::from(peaks[step]));
        let mean = |step| (1e3 * mean(at(step).sum(), ranks.len() as u64)).round() / 1e3;
        QueueProfile {
            max_lengths: Row((0..peaks[0].len()).filter_map(|step| at(step).max()).collect()),
            mean_lengths: Row((0..peaks[0].len()).map(mean).collect()),
            search_lengths: summed(ranks, |rank| &rank.profile.search_lengths[queue]),
        }
    };
    let counted =
        [0, 1, 2, 3].map(|kind| ranks.iter().map(|rank| rank.profile.receives[kind]).sum());
    // A replay's matchers see narrower receives than the program's.
    let narrowed =
        [0, 1, 2].map(|kind| ranks.iter().map(|rank| rank.software.narrowed[kind]).sum());
    let [_, wild @ ..] = counted;
    let wild: [u64; 3] = if narrowed == [0; 3] { wild } else { narrowed };
    let exact = counted.iter().sum::<u64>().saturating_sub(wild.iter().sum());
    let [any_source, any_tag, any_source_and_tag] = wild;
    let [eager_latencies, rendezvous_latencies] = latencies(ranks);
    Profile {
        calls: call_totals(ranks),
        step_seconds: ranks[0].profile.lengths[0].until(end).0.seconds(),
        posted: queue(0),
        unexpected: queue(1),
        message_sizes: summed(ranks, |rank| &rank.profile.sizes),
        receives: Receives { exact, any_source, any_tag, any_source_and_tag },
        traffic: traffic(ranks),
        link_load: Some(link_load(outcome, links)),
        eager_latencies,
        rendezvous_latencies,
    }
}

fn traffic(ranks: &[RankOutcome]) -> Traffic {
    let (ranks_per_cell, cells) = (ranks[0].profile.ranks_per_cell, ranks[0].profile.traffic.len());
    let [messages, bytes] = [0, 1].map(|figure| {
        let row = |senders: &[RankOutcome]| {
            let cell = |to: usize| senders.iter().map(|s| s.profile.traffic[to][figure]).sum();
            Row((0..cells).map(cell).collect())
        };
        ranks.chunks(ranks_per_cell).map(row).collect()
    });
    Traffic { ranks_per_cell: ranks_per_cell as u16, messages, bytes }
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
