//! The report of a run. Fields may be added, but within a format none is removed or changed.

use crate::card::Card;
use crate::origin::Origin;
use crate::profile::Profile;
use matchwire_settings::{Backend, Config, Settings};
use matchwire_spec::Preset;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    #[serde(flatten)]
    pub conditions: Conditions,
    pub cycles: u64,
    pub simulated_seconds: f64,
    pub wall_seconds: f64,
    /// The most memory that the simulator's own process has held.
    pub simulator_bytes: Option<u64>,
    pub ranks: Vec<Rank>,
    /// By node. The first releases did not write it, and `Stored` makes it up from their ranks.
    #[serde(default)]
    pub cards: Vec<Card>,
    pub links: Vec<Link>,
    pub profile: Profile,
    /// Only the report of a replay has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<KeptOutcomes>,
}

/// What depended on timing when it was recorded, and has kept that outcome. Of all ranks together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct KeptOutcomes {
    /// Receives and probes that have one.
    pub wildcards: u64,
    /// Tests, and probes that do not wait.
    pub polls: u64,
    /// Calls of `MPI_Waitany` and `MPI_Waitsome`, and turns at a lock that was held.
    pub choices: u64,
    pub cancels: u64,
    /// One-sided reads of a place that the rank has read since it last synchronised, as in polling.
    pub rereads: u64,
}

/// What was run, and what was in force.
#[derive(Serialize, Deserialize)]
pub struct Conditions {
    #[serde(flatten)]
    pub origin: Origin,
    pub backend: Backend,
    #[serde(flatten, with = "crate::hardware")]
    pub preset: Preset,
    pub matching: String,
    pub config: Config,
}

/// One direction of a link.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Link {
    pub from: String,
    pub to: String,
    pub bytes: u64,
    pub utilisation: f64,
    pub stall_cycles: u64,
    /// The first releases did not write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_buffered_bytes: Option<f64>,
    pub replays: u64,
    pub dropped: u64,
    pub corrupted: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rank {
    #[serde(default)]
    pub node: u16,
    pub posted: Queue,
    pub unexpected: Queue,
    pub messages: Messages,
    pub sends: Sends,
    pub reductions: Reductions,
    pub matcher: Matcher,
    pub spill: Spill,
    pub memory: Memory,
    pub sends_without_credit: u64,
    #[serde(default)]
    pub sends_held: u64,
    #[serde(default)]
    pub receives_from_host: u64,
    /// Zero in every new report.
    pub hurried_seconds: f64,
    pub credit_stall_cycles: u64,
    pub time: RankTime,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handlers: Option<Handlers>,
}

/// The jobs of a rank's packet handlers, each of which is one run for one packet.
#[derive(Default, Serialize, Deserialize)]
pub struct Handlers {
    pub jobs: u64,
    /// Those that were ended by a fault, or not run since their handler was stopped.
    pub failed: u64,
    pub instructions: u64,
    /// For which they had their cores.
    pub cycles: u64,
}

#[derive(Default, Serialize, Deserialize)]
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
    #[serde(default)]
    pub shared_memory: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reductions {
    pub in_network: u64,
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
    #[serde(default)]
    pub parked: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub card_bytes: u64,
    pub host_buffer_bytes: u64,
}

impl Conditions {
    pub fn new(origin: Origin, backend: Backend, settings: &Settings) -> Self {
        let (preset, config) = (settings.preset, settings.to_config());
        Self { origin, backend, preset, matching: settings.nic.matching.label(), config }
    }

    pub fn settings(&self) -> Settings {
        Settings::from_config(self.preset, &self.config)
    }
}

pub fn to_json(stored: &impl Serialize) -> String {
    serde_json::to_string_pretty(stored).expect("every key is a string") + "\n"
}

/// What a link joins.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    CardToSwitch,
    SwitchToCard,
    SwitchToSwitch,
}

impl LinkKind {
    pub const ALL: [Self; 3] = [Self::CardToSwitch, Self::SwitchToCard, Self::SwitchToSwitch];

    pub fn name(self) -> &'static str {
        ["card to switch", "switch to card", "switch to switch"][self as usize]
    }
}

impl Link {
    /// The format has this only in the names of the ends, such as `card 3`.
    pub fn kind(&self) -> LinkKind {
        match [&self.from, &self.to].map(|end| end.starts_with("card")) {
            [true, _] => LinkKind::CardToSwitch,
            [false, true] => LinkKind::SwitchToCard,
            [false, false] => LinkKind::SwitchToSwitch,
        }
    }
}

impl Rank {
    pub fn searches(&self) -> u64 {
        self.posted.searches.saturating_add(self.unexpected.searches)
    }
}
