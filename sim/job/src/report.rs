//! Makes the report of a run from what the engine counted.

use crate::profile::profile;
use matchwire_engine::{Call, CardOutcome, HandlerJobs, Outcome, RankOutcome, Searches};
use matchwire_fabric::{LinkUse, Time};
use matchwire_report::figures::mean;
use matchwire_report::{
    Card, CardQueue, Conditions, FORMAT, Handlers, KeptOutcomes, Link, Matcher, Memory, Messages,
    Queue, Rank, RankTime, Reductions, Report, Sends, Spill,
};
use matchwire_runtime::Kept;
use matchwire_settings::{Matching, Settings};
use matchwire_spec::{NodeId, RECORD_BYTES};
use nix::sys::resource::{UsageWho, getrusage};
use std::time::Duration;

pub fn report(
    conditions: Conditions,
    settings: &Settings,
    outcome: &Outcome,
    wall: Duration,
) -> Report {
    let cycle = settings.nic.cycle();
    let links = Vec::from_iter(outcome.links.iter().map(|one| link(one, outcome.end, settings)));
    let placement = outcome.placement;
    let ranks = Vec::from_iter(placement.ranks().zip(&outcome.ranks).map(|(number, outcome)| {
        let node = placement.node_of(number);
        rank(outcome, node, &links[node.index()], settings)
    }));
    let per_node = usize::from(placement.ranks_per_node());
    let nodes = placement.ranks().step_by(per_node).zip(ranks.chunks(per_node));
    let cards = nodes.zip(&outcome.cards).zip(&links).map(|(((first, ranks), outcome), link)| {
        let CardOutcome { peak, held_peaks } = *outcome;
        let queues = [(0, None), (1, Some(peak.bytes))].map(|(queue, max_bytes)| CardQueue {
            max_length: peak.lengths[queue],
            max_held: held_peaks[queue],
            max_bytes,
        });
        let bytes = card_bytes(settings, peak.lengths, held_peaks);
        Card::new(first.0, ranks, queues, bytes, link.clone())
    });
    let own_usage = getrusage(UsageWho::RUSAGE_SELF).ok();
    Report {
        format: FORMAT,
        conditions,
        cycles: outcome.end.0.div_ceil(cycle.0),
        simulated_seconds: outcome.end.seconds(),
        wall_seconds: wall.as_secs_f64(),
        simulator_bytes: own_usage.map(|usage| usage.max_rss() as u64 * 1024),
        cards: cards.collect(),
        ranks,
        profile: profile(outcome, &links),
        links,
        replay: None,
    }
}

pub fn kept_outcomes(Outcome { ranks, .. }: &Outcome) -> KeptOutcomes {
    let sum = |kind: Kept| ranks.iter().map(|rank| rank.software.kept[kind as usize]).sum();
    KeptOutcomes {
        wildcards: sum(Kept::Wildcard),
        polls: sum(Kept::Poll),
        choices: sum(Kept::Choice),
        cancels: sum(Kept::Cancel),
        rereads: sum(Kept::Reread),
    }
}

/// For the peaks of the two queues, and of what the card itself held of them.
fn card_bytes(settings: &Settings, peaks: [u64; 2], held_peaks: [u64; 2]) -> u64 {
    match settings.nic.matching {
        Matching::Hash => held_peaks.iter().sum::<u64>() * settings.preset.entry_bytes() as u64,
        Matching::Baseline(kind) if kind.is_on_host() => 0,
        Matching::Baseline(_) => peaks.iter().sum::<u64>() * RECORD_BYTES as u64,
    }
}

fn rank(outcome: &RankOutcome, node: NodeId, link: &Link, settings: &Settings) -> Rank {
    let RankOutcome { counters, posted, unexpected, unexpected_peak_bytes, software, .. } = outcome;
    let spent = |part: fn(&Call) -> Time| {
        Time(outcome.calls.iter().map(|call| part(call).0).fold(0, u64::saturating_add))
    };
    let usage = software.usage;
    let peaks = [counters.posted_peak, counters.unexpected_peak];
    let held_peaks = outcome.held_peaks;
    let card_bytes = card_bytes(settings, peaks, held_peaks);
    let queue = |searches: &Searches, max_length, count, max_bytes| Queue {
        max_length,
        searches: count,
        max_search: searches.longest,
        mean_search: mean(searches.inspected, searches.count),
        max_bytes,
    };
    let held = Some(*unexpected_peak_bytes);
    let HandlerJobs { jobs, failed, instructions, cycles } = outcome.handlers;
    Rank {
        node: node.0,
        posted: queue(posted, counters.posted_peak, counters.messages(), None),
        unexpected: queue(unexpected, counters.unexpected_peak, counters.receives, held),
        messages: Messages {
            expected_short: counters.expected_short,
            expected_long: counters.expected_long,
            unexpected_short: counters.unexpected_short,
            unexpected_long: counters.unexpected_long,
        },
        sends: Sends {
            pio: software.pio_sends,
            wc: software.wc_sends,
            dma: software.dma_sends,
            shared_memory: usage.sends_shared,
        },
        reductions: Reductions {
            in_network: software.reductions_in_network,
            on_cards: software.reductions_on_cards,
            on_host: software.reductions_on_host,
        },
        matcher: Matcher {
            mean_cycles: mean(posted.cycles + unexpected.cycles, posted.timed + unexpected.timed),
            max_cycles: posted.slowest.max(unexpected.slowest),
        },
        spill: Spill {
            posted: usage.spilled[0],
            unexpected: usage.spilled[1],
            max_posted: usage.most_spilled[0],
            max_unexpected: usage.most_spilled[1],
            questions: usage.questions,
            parked: usage.parked,
        },
        sends_without_credit: usage.sends_without_credit,
        sends_held: usage.sends_held,
        receives_from_host: usage.receives_from_host,
        memory: Memory { card_bytes, host_buffer_bytes: usage.buffer_bytes },
        hurried_seconds: 0.0,
        credit_stall_cycles: link.stall_cycles,
        time: RankTime {
            end_seconds: outcome.end.seconds(),
            mpi_seconds: spent(|call| call.time).seconds(),
            waiting_seconds: spent(|call| call.waiting).seconds(),
        },
        handlers: (jobs > 0).then_some(Handlers { jobs, failed, instructions, cycles }),
    }
}

fn link(link: &matchwire_engine::Link, end: Time, settings: &Settings) -> Link {
    let LinkUse { bytes, busy, stalled, replays, dropped, corrupted, held } = link.usage;
    let held_beats = held.beat_ps as f64 / end.0.max(1) as f64;
    Link {
        from: link.from.clone(),
        to: link.to.clone(),
        bytes,
        utilisation: mean(busy.0, end.0),
        stall_cycles: stalled.0 / settings.nic.cycle().0,
        mean_buffered_bytes: Some((held_beats * settings.preset.beat_bytes() as f64).round()),
        replays,
        dropped,
        corrupted,
    }
}
