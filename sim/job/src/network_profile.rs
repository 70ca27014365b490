//! The parts of a report's profile that show congestion.

use matchwire_engine::{Outcome, RankOutcome};
use matchwire_fabric::Time;
use matchwire_report::profile::{Latencies, LinkLoad, LinkSteps, LoadOfKind, Row};
use matchwire_report::{Link, LinkKind};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// So many links have a row of their own, which bounds a report's size.
const BUSIEST: usize = 16;

/// `links` are the report's, in the order of the outcome's.
pub fn link_load(outcome: &Outcome, links: &[Link]) -> LinkLoad {
    let step = outcome.link_step;
    let steps = outcome.end.0.div_ceil(step.0) as usize;
    let percent = |link: &matchwire_engine::Link, index: usize| {
        100.0 * link.busy_by_step.get(index).map_or(0.0, |busy| busy.0 as f64) / step.0 as f64
    };
    let row = |figure: &dyn Fn(usize) -> f64| {
        Row((0..steps).map(|index| (10.0 * figure(index)).round() / 10.0).collect())
    };
    let of_kind = |kind: LinkKind| {
        let own = outcome.links.iter().zip(links).filter(|(_, link)| link.kind() == kind);
        let own = Vec::from_iter(own.map(|(link, _)| link));
        let at = |index| own.iter().map(move |link| percent(link, index));
        (!own.is_empty()).then(|| LoadOfKind {
            kind,
            mean_percent: row(&|index| at(index).sum::<f64>() / own.len() as f64),
            max_percent: row(&|index| at(index).fold(0.0, f64::max)),
        })
    };
    let mut busiest = Vec::from_iter(&outcome.links);
    busiest.sort_by_key(|link| Reverse(link.usage.busy));
    let in_steps = |link: &&matchwire_engine::Link| LinkSteps {
        from: link.from.clone(),
        percent: row(&|index| percent(link, index)),
    };
    LinkLoad {
        step_seconds: step.seconds(),
        kinds: LinkKind::ALL.into_iter().filter_map(of_kind).collect(),
        busiest: busiest.iter().take(BUSIEST).map(in_steps).collect(),
    }
}

/// Of eager messages and of rendezvous, if there were any.
pub fn latencies(ranks: &[RankOutcome]) -> [Option<Latencies>; 2] {
    [0, 1].map(|protocol| summed(&Vec::from_iter(ranks.iter().map(|r| &r.latencies[protocol]))))
}

fn summed(ranks: &[&matchwire_engine::Latencies]) -> Option<Latencies> {
    let mut bins = BTreeMap::<u16, u64>::new();
    for (&bin, count) in ranks.iter().flat_map(|rank| &rank.bins) {
        *bins.entry(bin).or_default() += count;
    }
    let (&first, &last) = (bins.keys().next()?, bins.keys().next_back()?);
    let bins_per_octave = matchwire_engine::Latencies::PER_OCTAVE;
    let start_of = |bin: u16| 1e-9 * (f64::from(bin) / f64::from(bins_per_octave)).exp2();
    let messages: u64 = bins.values().sum();
    let max_seconds = ranks.iter().map(|rank| rank.most).max()?.seconds();
    let percentile = |percent: u64| {
        let mut below = 0;
        let reaches = |(_, count): &(_, &u64)| {
            below += *count;
            100 * below >= percent * messages
        };
        bins.iter().find(reaches).map(|(bin, _)| start_of(bin + 1).min(max_seconds))
    };
    let sum_ps: u128 = ranks.iter().map(|rank| rank.sum_ps).sum();
    Some(Latencies {
        messages,
        mean_seconds: Time((sum_ps / u128::from(messages)) as u64).seconds(),
        median_seconds: percentile(50)?,
        p99_seconds: percentile(99)?,
        max_seconds,
        first_bin_seconds: start_of(first),
        bins_per_octave,
        counts: Row((first..=last).map(|bin| bins.get(&bin).copied().unwrap_or(0)).collect()),
    })
}
