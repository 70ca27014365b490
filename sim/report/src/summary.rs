//! A report in words, for someone who sees one for the first time.

use crate::card::{Card, CardQueue};
use crate::figures::{duration, grouped, weighted_mean};
use crate::report::{Handlers, KeptOutcomes, Link, Queue, Rank, Report};
use matchwire_settings::{Backend, Compute, Limit, Matching};

pub fn summary(report: &Report) -> String {
    let Report { ranks, cards, conditions, .. } = report;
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
    let on_cards = |figure: fn(&Card) -> u64| grouped(cards.iter().map(figure).max().unwrap_or(0));
    let held = on_cards(|card| card.unexpected.max_bytes.unwrap_or(0));
    let shared = match ranks.iter().any(|rank| rank.sends.shared_memory > 0) {
        true => format!(", {} shared memory", sum(|rank| rank.sends.shared_memory)),
        false => String::new(),
    };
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
                "{} uncached stores (PIO), {} write-combining, {} DMA{shared}",
                sum(|rank| rank.sends.pio),
                sum(|rank| rank.sends.wc),
                sum(|rank| rank.sends.dma)
            ),
        ),
        (
            "receives",
            format!(
                "{}, of which {} ended from host memory, with no trip to the card",
                sum(|rank| rank.unexpected.searches),
                sum(|rank| rank.receives_from_host)
            ),
        ),
        ("posted queue", queue(report, |card| &card.posted, |rank| &rank.posted)),
        ("unexpected queue", queue(report, |card| &card.unexpected, |rank| &rank.unexpected)),
        ("unexpected data", format!("at most {held} bytes on one node")),
        (
            "memory",
            format!(
                "at most {} bytes of entries on one card, {} of buffer in one host",
                on_cards(|card| card.memory.card_bytes),
                on_cards(|card| card.memory.host_buffer_bytes)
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
        ("bandwidth limit", limits(&settings.limits())),
    ];
    if let Some(KeptOutcomes { wildcards, polls, choices, cancels, rereads }) = report.replay {
        let counts = [wildcards, polls, choices, cancels, rereads].map(grouped);
        let kinds = ["wildcards", "polls", "choices", "cancels", "rereads of a window"];
        let parts = counts.iter().zip(kinds).map(|(count, kind)| format!("{count} {kind}"));
        rows.push(("as recorded", Vec::from_iter(parts).join(", ")));
    }
    if ranks.iter().any(|rank| rank.spill.posted + rank.spill.unexpected > 0) {
        let spilled = format!(
            "{} entries went to host memory, and {} searches waited for the driver",
            sum(|rank| rank.spill.posted + rank.spill.unexpected),
            sum(|rank| rank.spill.questions)
        );
        rows.push(("spill", spilled));
    }
    if ranks.iter().any(|rank| rank.spill.parked > 0) {
        let count = sum(|rank| rank.spill.parked);
        rows.push((
            "parked",
            format!("{count} searches were settled by the driver, since the card could not wait"),
        ));
    }
    if ranks.iter().any(|rank| rank.sends_held > 0) {
        let count = sum(|rank| rank.sends_held);
        rows.push((
            "held",
            format!("{count} sends waited in their drivers for a receiver that was behind"),
        ));
    }
    if ranks.iter().any(|rank| rank.sends_without_credit > 0) {
        let count = sum(|rank| rank.sends_without_credit);
        let text = format!("{count} short messages went by rendezvous; see mpi.unexpected_bytes");
        rows.push(("flow control", text));
    }
    let handlers = Vec::from_iter(ranks.iter().filter_map(|rank| rank.handlers.as_ref()));
    if !handlers.is_empty() {
        let sum = |count: fn(&Handlers) -> u64| grouped(handlers.iter().copied().map(count).sum());
        let text = format!(
            "{} jobs, of which {} failed; {} instructions in {} cycles of the cards' cores",
            sum(|own| own.jobs),
            sum(|own| own.failed),
            sum(|own| own.instructions),
            sum(|own| own.cycles)
        );
        rows.push(("handlers", text));
    }
    let plural = if ranks.len() == 1 { "" } else { "s" };
    let nodes = match cards.len() {
        _ if !report.shares_cards() => String::new(),
        1 => " on one node".into(),
        count => format!(" on {count} nodes"),
    };
    let title = format!(
        "{} rank{plural}{nodes} finished on {hardware} ({} preset)",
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

fn limits(limits: &[Limit]) -> String {
    let figure = |limit: &Limit| format!("{:.*}", usize::from(limit.gbit_s < 20.0), limit.gbit_s);
    let others = limits[1..].iter().map(|limit| format!("{} {}", limit.part, figure(limit)));
    let (first, others) = (&limits[0], Vec::from_iter(others).join(", "));
    format!("{}, at {} Gb/s; then {others}", first.part, figure(first))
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

fn queue(report: &Report, of_card: fn(&Card) -> &CardQueue, queue: fn(&Rank) -> &Queue) -> String {
    let Report { ranks, cards, .. } = report;
    let most = |figure: fn(&Queue) -> u64| ranks.iter().map(queue).map(figure).max().unwrap_or(0);
    let longest = grouped(cards.iter().map(|card| of_card(card).max_length).max().unwrap_or(0));
    let whose = match report.shares_cards() {
        true => format!(" on one card, {} of one rank", grouped(most(|queue| queue.max_length))),
        false => String::new(),
    };
    format!(
        "at most {longest} entries{whose}; a list search would inspect {:.1} on average, {} at worst",
        weighted_mean(ranks, |rank| (queue(rank).mean_search, queue(rank).searches)),
        grouped(most(|queue| queue.max_search))
    )
}
