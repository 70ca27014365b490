//! Makes the report of a run from what the engine counted.

use crate::profile::profile;
use matchwire_engine::{Call, Outcome, RankOutcome, Searches};
use matchwire_fabric::{LinkUse, Time};
use matchwire_report::figures::mean;
use matchwire_report::{
    Conditions, FORMAT, Link, Matcher, Memory, Messages, Queue, Rank, RankTime, Reductions, Report,
    Sends, Spill,
};
use matchwire_settings::{Matching, Settings};
use matchwire_spec::RECORD_BYTES;
use nix::sys::resource::{UsageWho, getrusage};
use std::time::Duration;

/// It has no profile yet.
pub fn report(
    conditions: Conditions,
    settings: &Settings,
    outcome: &Outcome,
    wall: Duration,
) -> Report {
    let cycle = Time::cycle(settings.preset);
    let links = Vec::from_iter(outcome.links.iter().map(|one| link(one, outcome.end, cycle)));
    let ranks = outcome.ranks.iter().zip(&links);
    let own_usage = getrusage(UsageWho::RUSAGE_SELF).ok();
    Report {
        format: FORMAT,
        conditions,
        cycles: outcome.end.0.div_ceil(cycle.0),
        simulated_seconds: outcome.end.seconds(),
        wall_seconds: wall.as_secs_f64(),
        simulator_bytes: own_usage.map(|usage| usage.max_rss() as u64 * 1024),
        ranks: ranks.map(|(outcome, link)| rank(outcome, link, settings)).collect(),
        links,
        profile: profile(outcome),
    }
}

fn rank(outcome: &RankOutcome, link: &Link, settings: &Settings) -> Rank {
    let RankOutcome { counters, posted, unexpected, unexpected_peak_bytes, software, .. } = outcome;
    let spent = |part: fn(&Call) -> Time| {
        Time(outcome.calls.iter().map(|call| part(call).0).fold(0, u64::saturating_add))
    };
    let usage = software.usage;
    let card_bytes = match settings.nic.matching {
        Matching::Hash => {
            (counters.posted_held_peak + counters.unexpected_held_peak)
                * settings.preset.entry_bytes() as u64
        }
        Matching::Baseline(kind) if kind.is_on_host() => 0,
        Matching::Baseline(_) => {
            (counters.posted_peak + counters.unexpected_peak) * RECORD_BYTES as u64
        }
    };
    let queue = |searches: &Searches, max_length, count, max_bytes| Queue {
        max_length,
        searches: count,
        max_search: searches.longest,
        mean_search: mean(searches.inspected, searches.count),
        max_bytes,
    };
    let held = Some(*unexpected_peak_bytes);
    Rank {
        posted: queue(posted, counters.posted_peak, counters.messages(), None),
        unexpected: queue(unexpected, counters.unexpected_peak, counters.receives, held),
        messages: Messages {
            expected_short: counters.expected_short,
            expected_long: counters.expected_long,
            unexpected_short: counters.unexpected_short,
            unexpected_long: counters.unexpected_long,
        },
        sends: Sends { pio: software.pio_sends, wc: software.wc_sends, dma: software.dma_sends },
        reductions: Reductions {
            in_network: software.reductions_in_network,
            on_cards: software.reductions_on_cards,
            on_host: software.reductions_on_host,
        },
        matcher: Matcher {
            mean_cycles: mean(posted.cycles + unexpected.cycles, posted.count + unexpected.count),
            max_cycles: posted.slowest.max(unexpected.slowest),
        },
        spill: Spill {
            posted: usage.spilled[0],
            unexpected: usage.spilled[1],
            max_posted: usage.most_spilled[0],
            max_unexpected: usage.most_spilled[1],
            questions: usage.questions,
        },
        sends_without_credit: usage.sends_without_credit,
        memory: Memory { card_bytes, host_buffer_bytes: usage.buffer_bytes },
        hurried_seconds: 0.0,
        credit_stall_cycles: link.stall_cycles,
        time: RankTime {
            end_seconds: outcome.end.seconds(),
            mpi_seconds: spent(|call| call.time).seconds(),
            waiting_seconds: spent(|call| call.waiting).seconds(),
        },
    }
}

fn link(link: &matchwire_engine::Link, end: Time, cycle: Time) -> Link {
    let LinkUse { bytes, busy, stalled, replays, dropped, corrupted } = link.usage;
    Link {
        from: link.from.clone(),
        to: link.to.clone(),
        bytes,
        utilisation: mean(busy.0, end.0),
        stall_cycles: stalled.0 / cycle.0,
        replays,
        dropped,
        corrupted,
    }
}
