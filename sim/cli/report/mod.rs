//! The report of a run. Fields may be added, but within a format none is removed or changed.

mod origin;
pub mod profile;
mod stored;

pub use origin::{Before, Origin, paths_in_argument};
pub use stored::{FAILED_EXTENSION, Failed, Stored, has_extension};

use crate::arguments::Backend;
use crate::cluster::Cluster;
use crate::settings::Settings;
use matchwire_engine::{Call, Outcome, RankOutcome, Searches};
use matchwire_fabric::{LinkUse, Time};
use matchwire_spec::{Preset, RECORD_BYTES};
use nix::sys::resource::{UsageWho, getrusage};
use profile::Profile;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::time::Duration;

const FORMAT: u32 = 1;

/// A field with a default is one that some stored reports lack.
#[derive(Serialize, Deserialize)]
pub struct Report {
    format: u32,
    #[serde(flatten)]
    pub conditions: Conditions,
    pub cycles: u64,
    pub simulated_seconds: f64,
    pub wall_seconds: f64,
    /// The most memory that the simulator's own process has held.
    pub simulator_bytes: Option<u64>,
    pub ranks: Vec<Rank>,
    #[serde(default)]
    pub links: Vec<Link>,
    pub profile: Option<Profile>,
}

/// What was run, and what was in force.
#[derive(Serialize, Deserialize)]
pub struct Conditions {
    #[serde(flatten)]
    pub origin: Origin,
    pub backend: Backend,
    #[serde(default = "default_preset")]
    pub preset: String,
    #[serde(default)]
    pub matching: String,
    pub config: Map<String, Value>,
}

fn default_preset() -> String {
    Preset::default().name().into()
}

/// One direction of a link.
#[derive(Default, Serialize, Deserialize)]
pub struct Link {
    pub from: String,
    pub to: String,
    pub bytes: u64,
    pub utilisation: f64,
    pub stall_cycles: u64,
    pub replays: u64,
    pub dropped: u64,
    pub corrupted: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rank {
    pub posted: Queue,
    pub unexpected: Queue,
    pub messages: Messages,
    pub sends: Sends,
    pub reductions: Reductions,
    #[serde(default)]
    pub matcher: Matcher,
    #[serde(default)]
    pub spill: Spill,
    #[serde(default)]
    pub memory: Memory,
    #[serde(default)]
    pub sends_without_credit: u64,
    /// Zero in every new report.
    #[serde(default)]
    pub hurried_seconds: f64,
    #[serde(default)]
    pub credit_stall_cycles: u64,
    pub time: Option<RankTime>,
}

#[derive(Serialize, Deserialize)]
pub struct RankTime {
    pub end_seconds: f64,
    pub mpi_seconds: f64,
    pub waiting_seconds: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    pub max_length: u64,
    pub searches: u64,
    pub max_search: u64,
    pub mean_search: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Messages {
    pub expected_short: u64,
    pub expected_long: u64,
    pub unexpected_short: u64,
    pub unexpected_long: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Sends {
    pub pio: u64,
    pub wc: u64,
    pub dma: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reductions {
    pub in_network: u64,
    #[serde(default)]
    pub on_cards: u64,
    pub on_host: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Matcher {
    pub mean_cycles: f64,
    pub max_cycles: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Spill {
    pub posted: u64,
    pub unexpected: u64,
    pub max_posted: u64,
    pub max_unexpected: u64,
    pub questions: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub card_bytes: u64,
    pub host_buffer_bytes: u64,
}

impl Conditions {
    pub fn new(origin: Origin, backend: Backend, settings: &Settings) -> Self {
        let (preset, config) = (settings.preset.name().into(), settings.values.clone());
        Self { origin, backend, preset, matching: settings.matching_label(), config }
    }
}

impl Report {
    pub fn new(origin: Origin, cluster: &Cluster, outcome: &Outcome, wall: Duration) -> Self {
        let preset = cluster.settings.preset;
        let link = |link| Link::new(link, outcome.end, Time::cycle(preset));
        let links: Vec<_> = outcome.links.iter().map(link).collect();
        Self {
            format: FORMAT,
            conditions: Conditions::new(origin, cluster.backend, &cluster.settings),
            cycles: outcome.end.0.div_ceil(Time::cycle(preset).0),
            simulated_seconds: outcome.end.seconds(),
            wall_seconds: wall.as_secs_f64(),
            simulator_bytes: getrusage(UsageWho::RUSAGE_SELF)
                .ok()
                .map(|own| own.max_rss() as u64 * 1024),
            ranks: outcome
                .ranks
                .iter()
                .zip(&links)
                .map(|(rank, link)| Rank::new(rank, link, &cluster.settings))
                .collect(),
            links,
            profile: None,
        }
    }
}

pub fn to_json(stored: &impl Serialize) -> String {
    serde_json::to_string_pretty(stored).expect("every key is a string") + "\n"
}

impl Rank {
    pub fn searches(&self) -> u64 {
        self.posted.searches.saturating_add(self.unexpected.searches)
    }

    fn new(outcome: &RankOutcome, link: &Link, settings: &Settings) -> Self {
        let RankOutcome { counters, posted, unexpected, unexpected_peak_bytes, tally, .. } =
            outcome;
        let spent = |part: fn(&Call) -> Time| {
            Time(outcome.calls.iter().map(|call| part(call).0).fold(0, u64::saturating_add))
        };
        let usage = tally.usage;
        let card_bytes = match settings.baseline() {
            None => {
                (counters.posted_held_peak + counters.unexpected_held_peak)
                    * settings.preset.entry_bytes() as u64
            }
            Some(kind) if kind.is_on_host() => 0,
            Some(_) => (counters.posted_peak + counters.unexpected_peak) * RECORD_BYTES as u64,
        };
        let queue = |searches: &Searches, max_length, count, max_bytes| Queue {
            max_length,
            searches: count,
            max_search: searches.longest,
            mean_search: mean(searches.inspected, searches.count),
            max_bytes,
        };
        let held = Some(*unexpected_peak_bytes);
        Self {
            posted: queue(posted, counters.posted_peak, counters.messages(), None),
            unexpected: queue(unexpected, counters.unexpected_peak, counters.receives, held),
            messages: Messages {
                expected_short: counters.expected_short,
                expected_long: counters.expected_long,
                unexpected_short: counters.unexpected_short,
                unexpected_long: counters.unexpected_long,
            },
            sends: Sends { pio: tally.pio_sends, wc: tally.wc_sends, dma: tally.dma_sends },
            reductions: Reductions {
                in_network: tally.reductions_in_network,
                on_cards: tally.reductions_on_cards,
                on_host: tally.reductions_on_host,
            },
            matcher: Matcher {
                mean_cycles: mean(
                    posted.cycles + unexpected.cycles,
                    posted.count + unexpected.count,
                ),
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
            time: Some(RankTime {
                end_seconds: outcome.end.seconds(),
                mpi_seconds: spent(|call| call.time).seconds(),
                waiting_seconds: spent(|call| call.waiting).seconds(),
            }),
        }
    }
}

impl Link {
    fn new(link: &matchwire_engine::Link, end: Time, cycle: Time) -> Self {
        let LinkUse { bytes, busy, stalled, replays, dropped, corrupted } = link.usage;
        Self {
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
}

/// Zero for no samples.
pub fn mean(sum: u64, count: u64) -> f64 {
    sum as f64 / count.max(1) as f64
}
