//! The figures that stand for a run, in a table or a comparison.

use crate::words::TimeUnit;
use matchwire_report::figures::weighted_mean;
use matchwire_report::{Card, Queue, Rank, Report};

pub struct Figure {
    /// Its column in the CSV.
    pub name: &'static str,
    pub title: &'static str,
    /// `None` for one that is in the table alone.
    pub plotted_in: Option<Unit>,
    /// `None` if the report lacks what it needs.
    pub of: fn(&Report) -> Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Cycles,
    Percent,
    Messages,
    Entries,
    Bytes,
}

impl Unit {
    /// Its words, and what a figure is multiplied by.
    pub fn on_page(self, time: TimeUnit) -> (String, f64) {
        let label = match self {
            Self::Seconds => return (time.label(), time.per_second),
            Self::Cycles => "cycles, simulated",
            Self::Percent => "%",
            Self::Messages => "messages",
            Self::Entries => "entries",
            Self::Bytes => "bytes",
        };
        (label.into(), 1.0)
    }
}

/// Goes with a count of unexpected messages, where a host did the matching.
pub const ON_HOST: &str = "A host that matches counts fewer as unexpected than a card does. It \
    looks at a message only inside an MPI call, so one that came early but lay unread until its \
    receive was posted counts as expected. A card judges each as it arrives, and learns of a \
    receive only once that has crossed PCIe.";

const fn figure(
    name: &'static str,
    title: &'static str,
    plotted_in: Option<Unit>,
    of: fn(&Report) -> Option<f64>,
) -> Figure {
    Figure { name, title, plotted_in, of }
}

pub const TIME: Figure = figure("simulated_seconds", "Time", Some(Unit::Seconds), |report| {
    Some(report.simulated_seconds)
});
pub const UNEXPECTED_SHARE: Figure = figure(
    "unexpected_percent",
    "Share of messages that were unexpected",
    Some(Unit::Percent),
    |report| {
        let unexpected = sum(report, |rank| rank.messages.unexpected_short)
            + sum(report, |rank| rank.messages.unexpected_long);
        percent(unexpected, sum(report, |rank| rank.posted.searches))
    },
);
pub const POSTED_ENTRIES: Figure = figure(
    "posted_max_length",
    "Longest posted queue on one card",
    Some(Unit::Entries),
    |report| most_on_cards(report, |card| card.posted.max_length),
);
pub const UNEXPECTED_ENTRIES: Figure = figure(
    "unexpected_max_length",
    "Longest unexpected queue on one card",
    Some(Unit::Entries),
    |report| most_on_cards(report, |card| card.unexpected.max_length),
);
pub const UNEXPECTED_BYTES: Figure = figure(
    "unexpected_max_bytes",
    "Most unexpected payload on one node",
    Some(Unit::Bytes),
    |report| most_on_cards(report, |card| card.unexpected.max_bytes.unwrap_or(0)),
);

pub const FIGURES: [Figure; 19] = [
    TIME,
    figure("cycles", "Card cycles, simulated", None, |report| Some(report.cycles as f64)),
    figure("mpi_percent", "Share of time in MPI", Some(Unit::Percent), |report| {
        let times = report.ranks.iter().map(|rank| [rank.time.mpi_seconds, rank.time.end_seconds]);
        let [inside, all] = times.fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d]);
        percent(inside, all)
    }),
    figure("messages", "Messages", Some(Unit::Messages), |report| {
        Some(sum(report, |rank| rank.posted.searches))
    }),
    figure("expected_short", "Expected, short", None, |r| {
        Some(sum(r, |rank| rank.messages.expected_short))
    }),
    figure("expected_long", "Expected, long", None, |r| {
        Some(sum(r, |rank| rank.messages.expected_long))
    }),
    figure("unexpected_short", "Unexpected, short", None, |r| {
        Some(sum(r, |rank| rank.messages.unexpected_short))
    }),
    figure("unexpected_long", "Unexpected, long", None, |r| {
        Some(sum(r, |rank| rank.messages.unexpected_long))
    }),
    UNEXPECTED_SHARE,
    POSTED_ENTRIES,
    figure("posted_max_search", "Longest search of the posted queue", Some(Unit::Entries), |r| {
        most(r, |rank| rank.posted.max_search)
    }),
    figure("posted_mean_search", "Mean search of the posted queue", Some(Unit::Entries), |r| {
        mean_search(r, |rank| &rank.posted)
    }),
    UNEXPECTED_ENTRIES,
    figure(
        "unexpected_max_search",
        "Longest search of the unexpected queue",
        Some(Unit::Entries),
        |r| most(r, |rank| rank.unexpected.max_search),
    ),
    figure(
        "unexpected_mean_search",
        "Mean search of the unexpected queue",
        Some(Unit::Entries),
        |r| mean_search(r, |rank| &rank.unexpected),
    ),
    UNEXPECTED_BYTES,
    figure("spilled_entries", "Entries spilled to the hosts", Some(Unit::Entries), |report| {
        Some(sum(report, |rank| rank.spill.posted) + sum(report, |rank| rank.spill.unexpected))
    }),
    figure("mean_match_cycles", "Mean time of a match", Some(Unit::Cycles), |report| {
        Some(weighted_mean(&report.ranks, |rank| (rank.matcher.mean_cycles, rank.searches())))
    }),
    figure(
        "busiest_link_percent",
        "Utilisation of the busiest link",
        Some(Unit::Percent),
        |report| report.links.iter().map(|link| 100.0 * link.utilisation).reduce(f64::max),
    ),
];

pub fn sum(report: &Report, count: fn(&Rank) -> u64) -> f64 {
    report.ranks.iter().map(|rank| count(rank) as f64).sum()
}

fn most(report: &Report, figure: fn(&Rank) -> u64) -> Option<f64> {
    report.ranks.iter().map(figure).max().map(|most| most as f64)
}

fn most_on_cards(report: &Report, figure: fn(&Card) -> u64) -> Option<f64> {
    report.cards.iter().map(figure).max().map(|most| most as f64)
}

fn mean_search(report: &Report, queue: fn(&Rank) -> &Queue) -> Option<f64> {
    Some(weighted_mean(&report.ranks, |rank| (queue(rank).mean_search, queue(rank).searches)))
}

fn percent(part: f64, whole: f64) -> Option<f64> {
    Some(if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
}
