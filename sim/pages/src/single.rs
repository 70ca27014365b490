//! The pictures of one run.

use crate::axis::Axis;
use crate::chart::{Chart, Series};
use crate::figures::{ON_HOST, sum};
use crate::html::{escaped, paragraph, section, side_by_side, table};
use crate::legend::Style;
use crate::words::{TimeUnit, amount, count};
use crate::{heat_map, network};
use matchwire_report::figures::grouped;
use matchwire_report::profile::{CallTotals, Profile, QueueProfile, Receives};
use matchwire_report::summary;
use matchwire_report::{Card, RankTime, Report};
use std::cmp::Reverse;

const MOST_CALLS: usize = 8;
const MOST_COLUMNS: usize = 64;
const MOST_CARDS: usize = 64;
const MOST_LINES: usize = 100;
const QUEUES: [&str; 2] = ["posted", "unexpected"];

pub fn sections(report: &Report) -> String {
    let profile = &report.profile;
    let queues = || QUEUES.into_iter().zip([&profile.posted, &profile.unexpected]);
    let mut pictures = vec![time_by_call(report, profile), time_by_rank(report), kinds(report)];
    pictures.extend(queues().map(|(name, queue)| lengths(name, queue, report)));
    pictures.push(wildcards(&profile.receives));
    pictures.extend(queues().map(|(name, queue)| search_lengths(name, queue)));
    pictures.extend([sizes(profile), heat_map::figure(&profile.traffic, report.ranks.len())]);
    let lines: Vec<_> = summary(report).lines().take(MOST_LINES).map(escaped).collect();
    let words = format!("<pre>{}</pre>\n", lines.join("\n"));
    let cards = if report.shares_cards() { cards(&report.cards) } else { String::new() };
    section("What it asked of the cards", &side_by_side(pictures))
        + &cards
        + &network::sections(report)
        + &section("In words", &words)
}

fn cards(cards: &[Card]) -> String {
    let mut fullest = Vec::from_iter(cards);
    fullest.sort_by_key(|card| Reverse(card.posted.max_length.max(card.unexpected.max_length)));
    let heads = [
        "node",
        "ranks",
        "posted entries",
        "unexpected entries",
        "unexpected bytes",
        "entries spilled",
        "bytes sent",
    ];
    let row = |card: &Card| {
        let figures = [
            card.node.into(),
            card.ranks.len() as u64,
            card.posted.max_length,
            card.unexpected.max_length,
            card.unexpected.max_bytes.unwrap_or(0),
            card.spill.posted.saturating_add(card.spill.unexpected),
            card.link.bytes,
        ];
        figures.map(grouped).into()
    };
    let note = format!(
        "A queue's figure is the most that all the card's ranks had at one instant. The fullest \
         cards come first, up to {MOST_CARDS}."
    );
    let rows = fullest.into_iter().take(MOST_CARDS).map(row);
    section("Each card", &(paragraph(&note) + &table("cards", &heads, rows)))
}

fn times(report: &Report) -> Vec<&RankTime> {
    report.ranks.iter().map(|rank| &rank.time).collect()
}

fn time_by_call(report: &Report, profile: &Profile) -> String {
    let outside = times(report).iter().map(|time| time.end_seconds - time.mpi_seconds).sum::<f64>();
    let (named, others) = profile.calls.split_at(profile.calls.len().min(MOST_CALLS));
    let mut rows = vec![("outside MPI".to_string(), [outside.max(0.0), 0.0, 0.0])];
    let parts = |calls: &[CallTotals]| {
        let waiting = calls.iter().map(|call| call.waiting_seconds).sum::<f64>();
        [0.0, calls.iter().map(|call| call.seconds).sum::<f64>() - waiting, waiting]
    };
    rows.extend(named.chunks(1).map(|call| (call[0].name.clone(), parts(call))));
    rows.extend((!others.is_empty()).then(|| ("other calls".into(), parts(others))));
    let chart = time_chart(Style::Rows, "", rows, 1.0 / report.ranks.len() as f64, report);
    chart.figure(
        "time-by-call",
        "Where time went",
        "The mean over the ranks. Polling counts as work.",
    )
}

fn time_by_rank(report: &Report) -> String {
    let times = times(report);
    let each = times.len().div_ceil(MOST_COLUMNS).max(1);
    let column = |(index, group): (usize, &[&RankTime])| {
        let mean = |part: fn(&RankTime) -> f64| {
            group.iter().map(|time| part(time)).sum::<f64>() / group.len() as f64
        };
        let parts = [
            mean(|t| t.end_seconds - t.mpi_seconds),
            mean(|t| t.mpi_seconds - t.waiting_seconds),
            mean(|t| t.waiting_seconds),
        ];
        ((index * each).to_string(), parts)
    };
    let note = match each {
        1 => "Until the end of its MPI_Finalize.".into(),
        _ => format!("A column is the mean of {each} ranks."),
    };
    let chart = time_chart(
        Style::Columns,
        "rank",
        times.chunks(each).enumerate().map(column).collect(),
        1.0,
        report,
    );
    chart.figure("time-by-rank", "Time by rank", &note)
}

fn time_chart(
    style: Style,
    x_title: &str,
    bars: Vec<(String, [f64; 3])>,
    scale: f64,
    report: &Report,
) -> Chart {
    let unit = TimeUnit::suiting(report.simulated_seconds);
    let parts = ["computing or asleep", "working in MPI", "waiting in MPI"].into_iter().enumerate();
    let series = parts.map(|(part, name)| {
        Series::counted(name, bars.iter().map(|bar| bar.1[part].max(0.0) * scale * unit.per_second))
    });
    let most_ticks = if style == Style::Rows { bars.len() } else { 8 };
    let x = Axis::named(x_title, bars.iter().map(|bar| bar.0.clone()).collect(), most_ticks);
    Chart::bars(style, x, &unit.label(), series.collect())
}

fn lengths(name: &str, queue: &QueueProfile, report: &Report) -> String {
    let unit = TimeUnit::suiting(report.simulated_seconds);
    let step = report.profile.step_seconds * unit.per_second;
    let longest =
        Series::stairs("longest of any rank", step, queue.max_lengths.0.iter().map(|&n| n as f64));
    let x = Axis::linear(&unit.label(), longest.points.iter().map(|point| point.x));
    let y = Axis::linear("entries", longest.points.iter().map(|point| point.y));
    let series =
        vec![longest, Series::stairs("mean over the ranks", step, queue.mean_lengths.0.clone())];
    let note = format!("Each rank's peak in each step of {}.", amount(step, unit.name));
    Chart { style: Style::Stairs, x, y, series }.figure(
        &format!("{name}-lengths"),
        &format!("The {name} queue over time"),
        &note,
    )
}

/// Element n counts the values of n bits. Those before `first` are left out.
fn histogram(x_title: &str, y_title: &str, counts: &[u64], first: usize) -> Chart {
    let lowest = |bits: usize| match bits {
        0 => "0".into(),
        1..=10 => (1 << (bits - 1)).to_string(),
        _ => format!(
            "{}{}",
            1 << ((bits - 1) % 10),
            ["", "K", "M", "G", "T", "P", "E"][(bits - 1) / 10]
        ),
    };
    let counts: Vec<_> = counts.iter().take(65).enumerate().skip(first).collect();
    let x = Axis::named(x_title, counts.iter().map(|(bits, _)| lowest(*bits)).collect(), 11);
    Chart::bars(
        Style::Columns,
        x,
        y_title,
        vec![Series::counted("", counts.iter().map(|(_, count)| **count as f64))],
    )
}

fn search_lengths(name: &str, queue: &QueueProfile) -> String {
    histogram("entries inspected", "searches", &queue.search_lengths.0, 0).figure(
        &format!("{name}-searches"),
        &format!("Searches of the {name} queue"),
        "As one list would have made them. A column runs from its label to just under twice that.",
    )
}

fn sizes(profile: &Profile) -> String {
    let counts = &profile.message_sizes.0;
    let first = counts.iter().position(|&count| count > 0).unwrap_or(0);
    histogram("bytes", "messages", counts, first).figure(
        "sizes",
        "Message sizes",
        "A column runs from its label to just under twice that. 1K is 1,024.",
    )
}

fn rows(unit: &str, rows: [(&str, f64); 4]) -> Chart {
    let x = Axis::named("", rows.iter().map(|row| row.0.into()).collect(), rows.len());
    Chart::bars(Style::Rows, x, unit, vec![Series::counted("", rows.map(|row| row.1))])
}

fn kinds(report: &Report) -> String {
    let kinds = [
        ("expected, short", sum(report, |rank| rank.messages.expected_short)),
        ("expected, long", sum(report, |rank| rank.messages.expected_long)),
        ("unexpected, short", sum(report, |rank| rank.messages.unexpected_short)),
        ("unexpected, long", sum(report, |rank| rank.messages.unexpected_long)),
    ];
    let settings = report.conditions.settings();
    let note = format!(
        "An unexpected one came before its receive. A long one has over {}. {}",
        count(settings.mpi.eager_limit as usize, "bytes"),
        if settings.nic.matching.is_on_host() { ON_HOST } else { "" }
    );
    rows("messages", kinds).figure("kinds", "The four kinds of message", &note)
}

fn wildcards(&Receives { exact, any_source, any_tag, any_source_and_tag }: &Receives) -> String {
    let kinds = [
        ("exact", exact),
        ("any source", any_source),
        ("any tag", any_tag),
        ("any source and tag", any_source_and_tag),
    ];
    rows("receives", kinds.map(|(name, count)| (name, count as f64))).figure(
        "wildcards",
        "Wildcards",
        "With the receives inside collectives, which are exact.",
    )
}
