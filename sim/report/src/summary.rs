//! A report in words, for someone who sees one for the first time.

use crate::figures::{duration, grouped, weighted_mean};
use crate::report::{Link, Queue, Rank, Report};
use matchwire_settings::{Backend, Compute, Matching};

pub fn summary(report: &Report) -> String {
    let Report { ranks, conditions, .. } = report;
    let hardware = match conditions.backend {
        Backend::Rtl => "the Verilated hardware",
        Backend::Model => "the reference model, whose timing is approximate",
    };
    let settings = conditions.settings();
    let computing = match settings.host.compute {
        Compute::None => "free",
        Compute::Measured => "as measured",
    };
    let sum = |count: fn(&Rank) -> u64| grouped(ranks.iter().map(count).sum());
    let most = |figure: fn(&Rank) -> u64| grouped(ranks.iter().map(figure).max().unwrap_or(0));
    let is_modelled = settings.nic.matching != Matching::Hash;
    let held = ranks.iter().filter_map(|rank| rank.unexpected.max_bytes).max().unwrap_or(0);
    let mut rows = vec![
        (
            "simulated time",
            format!(
                "{} ({} card cycles), with computation {computing}",
                duration(report.simulated_seconds),
                grouped(report.cycles)
            ),
        ),
        ("wall-clock time", duration(report.wall_seconds)),
        (
            "messages",
            format!(
                "{}, of which {} were long and {} came before their receive (unexpected)",
                sum(|rank| rank.posted.searches),
                sum(|rank| rank.messages.expected_long + rank.messages.unexpected_long),
                sum(|rank| rank.messages.unexpected_short + rank.messages.unexpected_long),
            ),
        ),
        (
            "sent by",
            format!(
                "{} uncached stores (PIO), {} write-combining, {} DMA",
                sum(|rank| rank.sends.pio),
                sum(|rank| rank.sends.wc),
                sum(|rank| rank.sends.dma)
            ),
        ),
        ("posted queue", queue(ranks, |rank| &rank.posted)),
        ("unexpected queue", queue(ranks, |rank| &rank.unexpected)),
        ("unexpected data", format!("at most {} bytes on one node", grouped(held))),
        (
            "memory",
            format!(
                "at most {} bytes of entries on one card, {} of buffer in one host",
                most(|rank| rank.memory.card_bytes),
                most(|rank| rank.memory.host_buffer_bytes)
            ),
        ),
        (
            "one match",
            format!(
                "{:.1} simulated cycles on average, {} at worst{}",
                weighted_mean(ranks, |rank| { (rank.matcher.mean_cycles, rank.searches()) }),
                most(|rank| rank.matcher.max_cycles),
                if is_modelled {
                    format!(", by {}", settings.nic.matching.label())
                } else {
                    String::new()
                }
            ),
        ),
        (
            "reductions",
            format!(
                "{} calls in the network, {} on the hosts",
                sum(|rank| rank.reductions.in_network),
                sum(|rank| rank.reductions.on_host)
            ),
        ),
        ("links", links(&report.links)),
    ];
    if ranks.iter().any(|rank| rank.spill.posted + rank.spill.unexpected > 0) {
        let spilled = format!(
            "{} entries went to host memory, and {} searches waited for the driver",
            sum(|rank| rank.spill.posted + rank.spill.unexpected),
            sum(|rank| rank.spill.questions)
        );
        rows.push(("spill", spilled));
    }
    if ranks.iter().any(|rank| rank.sends_without_credit > 0) {
        let count = sum(|rank| rank.sends_without_credit);
        let text = format!("{count} short messages went by rendezvous; see mpi.unexpected_bytes");
        rows.push(("flow control", text));
    }
    let plural = if ranks.len() == 1 { "" } else { "s" };
    let title = format!(
        "{} rank{plural} finished on {hardware} ({} preset)",
        ranks.len(),
        conditions.preset.name()
    );
    let title = if is_modelled {
        format!("{title}, with matching by {}", settings.nic.matching.label())
    } else {
        title
    };
    rows.iter().fold(title, |text, (name, row)| format!("{text}\n  {name:<18}{row}"))
}

fn links(links: &[Link]) -> String {
    let sum = |count: fn(&Link) -> u64| grouped(links.iter().map(count).sum());
    let busiest = links.iter().rev().max_by(|a, b| a.utilisation.total_cmp(&b.utilisation));
    let Some(Link { from, to, utilisation, .. }) = busiest else { return "not recorded".into() };
    format!(
        "{from} to {to} was the busiest, at {:.1}%; in all {} cycles without credit, {} replays",
        100.0 * utilisation,
        sum(|link| link.stall_cycles),
        sum(|link| link.replays)
    )
}

fn queue(ranks: &[Rank], queue: fn(&Rank) -> &Queue) -> String {
    let most = |figure: fn(&Queue) -> u64| ranks.iter().map(queue).map(figure).max().unwrap_or(0);
    format!(
        "at most {} entries; a list search would inspect {:.1} on average, {} at worst",
        grouped(most(|queue| queue.max_length)),
        weighted_mean(ranks, |rank| (queue(rank).mean_search, queue(rank).searches)),
        grouped(most(|queue| queue.max_search))
    )
}
