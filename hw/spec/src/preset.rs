//! One size of card and switch, and the rules that a size must keep. `hw/presets` has the files.

use crate::{
    Capabilities, ENDPOINTS, Element, Engine, LINE_BYTES, MAX_CONTEXTS, MAX_HANDLER_CORES,
    MAX_PAYLOAD_BYTES, MAX_TREES, READ_BURST_BYTES, Rates, SCHEDULE_PAGE_BYTES, SEQUENCE_BITS,
};
use std::fmt;
use std::ops::RangeInclusive;

/// The most nodes that any preset has room for.
pub const MAX_NODES: usize = 1024;
/// The fewest entries that the matcher can be built with.
pub const MIN_MATCH_ENTRIES: usize = 4;
/// The most entries that any preset has in each queue. Completions count them in 16 bits.
pub const MAX_MATCH_ENTRIES: usize = 32768;
/// Beats in a sender's usual reorder buffer, and in the RAM for the pages of schedules.
const RAM_BEATS: usize = 256;
/// The most for the sender of replies. With 512 bits its reads then take half of the AXI IDs.
const MOST_REPLY_BEATS: usize = 1024;
/// On a slower link, a frame and its acknowledgement could take `DOWN_CYCLES`.
const MOST_CYCLES_PER_BEAT: usize = 128;

/// What a preset's file says, not yet checked. `docs/presets.md` explains each field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    pub name: String,
    pub engines: Vec<Engine>,
    pub data_path_bits: usize,
    pub match_entries: usize,
    pub nodes: usize,
    pub ranks_per_card: usize,
    pub handler_cores: usize,
    pub trees: usize,
    pub tree_credits: usize,
    pub small_elements: bool,
    pub counters: usize,
    pub endpoint_slots: usize,
    pub endpoint_lines: usize,
    pub reads_in_flight: usize,
    pub radix: usize,
    pub adaptive_routing: bool,
    pub clock_mhz: usize,
    pub link: Link,
}

/// How a link carries its transfers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Link {
    /// A wire for each bit, and a transfer in every cycle.
    #[default]
    Parallel,
    /// Bit by bit, at this rate each way.
    Serial { mbit_s: usize },
}

/// Why a size cannot be built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenRule {
    /// The key of the file to change.
    pub key: &'static str,
    pub rule: String,
}

impl std::error::Error for BrokenRule {}

impl fmt::Display for BrokenRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.key, self.rule)
    }
}

fn rule(key: &'static str, holds: bool, rule: String) -> Result<(), BrokenRule> {
    holds.then_some(()).ok_or(BrokenRule { key, rule })
}

fn within(
    key: &'static str,
    value: usize,
    range: RangeInclusive<usize>,
    why: &str,
) -> Result<(), BrokenRule> {
    let (least, most) = (range.start(), range.end());
    let allowed = if least == most { least.to_string() } else { format!("from {least} to {most}") };
    rule(key, range.contains(&value), format!("must be {allowed}, not {value}{why}"))
}

fn power_of_two(
    key: &'static str,
    value: usize,
    range: RangeInclusive<usize>,
    why: &str,
) -> Result<(), BrokenRule> {
    let (least, most) = (range.start(), range.end());
    let text = format!("must be a power of two from {least} to {most}, not {value}{why}");
    rule(key, value.is_power_of_two() && range.contains(&value), text)
}

impl Description {
    /// As many as the RAM for the pages of schedules holds at this width.
    pub fn most_counters(&self) -> usize {
        (self.data_path_bits / (8 * SCHEDULE_PAGE_BYTES / RAM_BEATS)).min(MAX_TREES)
    }

    /// As many as the RAM of the endpoints' command rings holds at this width.
    pub fn most_endpoint_lines(&self) -> usize {
        (self.data_path_bits / (8 * ENDPOINTS * LINE_BYTES / (2 * RAM_BEATS))).min(64)
    }

    /// Those of three senders of the usual size, a schedule's page and an atomic's element.
    pub const fn usual_reads_in_flight(&self) -> usize {
        3 * self.reads_in(RAM_BEATS) + 2
    }

    /// The same with the largest sender of replies.
    fn most_reads_in_flight(&self) -> usize {
        self.usual_reads_in_flight() + self.reads_in(MOST_REPLY_BEATS - RAM_BEATS)
    }

    const fn reads_in(&self, beats: usize) -> usize {
        self.data_path_bits / (8 * READ_BURST_BYTES / RAM_BEATS) * (beats / RAM_BEATS)
    }

    fn check(&self) -> Result<(), BrokenRule> {
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-');
        let is_name = (1..=32).contains(&self.name.len())
            && self.name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && self.name.chars().all(is_plain);
        let text = "must be 1 to 32 letters, digits, `-` or `_`, and start with a letter or digit";
        rule("name", is_name, format!("{text}, not {:?}", self.name))?;
        rule("engines", !self.engines.is_empty(), "must name at least one engine".into())?;

        power_of_two("data_path_bits", self.data_path_bits, 64..=512, "")?;
        let entries = MIN_MATCH_ENTRIES..=MAX_MATCH_ENTRIES;
        power_of_two("match_entries", self.match_entries, entries, "")?;
        power_of_two("nodes", self.nodes, 2..=MAX_NODES, "")?;
        power_of_two("ranks_per_card", self.ranks_per_card, 1..=MAX_CONTEXTS, "")?;
        let has_handlers = self.engines.contains(&Engine::Handlers);
        if has_handlers {
            power_of_two("handler_cores", self.handler_cores, 1..=MAX_HANDLER_CORES, "")?;
        } else {
            within("handler_cores", self.handler_cores, 0..=0, ": engines lacks \"handlers\"")?;
        }
        power_of_two("trees", self.trees, 2..=MAX_TREES, "")?;
        let why = format!(": {} trees share 128 places", self.trees);
        power_of_two("tree_credits", self.tree_credits, 2..=128 / self.trees, &why)?;

        let (bits, most) = (self.data_path_bits, self.most_counters());
        let why = format!(": a card of {bits} bits holds the pages of {most} schedules");
        within("counters", self.counters, 1..=most, &why)?;
        power_of_two("endpoint_slots", self.endpoint_slots, 4..=16, "")?;
        let most = self.most_endpoint_lines();
        let why = format!(": a card of {bits} bits holds {most} lines for each endpoint");
        power_of_two("endpoint_lines", self.endpoint_lines, 16..=most, &why)?;

        let most = self.most_reads_in_flight();
        let why = format!(": a card of {bits} bits has room for the data of {most}");
        within("reads_in_flight", self.reads_in_flight, 1..=most, &why)?;
        if has_handlers {
            let why = ": the handlers' reads take the IDs that more would need";
            within("reads_in_flight", self.reads_in_flight, 1..=self.usual_reads_in_flight(), why)?;
        }

        power_of_two("radix", self.radix, crate::RADICES, "")?;
        within("clock_mhz", self.clock_mhz, 10..=2000, "")?;
        let Link::Serial { mbit_s } = self.link else { return Ok(()) };
        rule("link_gbit_s", (1000..=1_600_000).contains(&mbit_s), "must be from 1 to 1600".into())?;
        let least = (self.clock_mhz * bits).div_ceil(MOST_CYCLES_PER_BEAT);
        let why = "with this clock and width, or the card takes the wait for a dead link";
        rule(
            "link_gbit_s",
            mbit_s >= least,
            format!("must be at least {} {why}", least as f64 / 1e3),
        )
    }
}

/// A size of card and switch that can be built. It is cheap to copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Preset(&'static Description);

impl fmt::Debug for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Preset {
    /// The description stays in memory until the process ends.
    pub fn new(mut description: Description) -> Result<Self, BrokenRule> {
        description.check()?;
        description.engines.sort_by_key(|engine| engine.bit());
        description.engines.dedup();
        Ok(Self(Box::leak(Box::new(description))))
    }

    pub const fn description(self) -> &'static Description {
        self.0
    }

    pub fn name(self) -> &'static str {
        &self.0.name
    }

    pub fn has(self, engine: Engine) -> bool {
        self.0.engines.contains(&engine)
    }

    /// Width of the data path.
    pub const fn beat_bytes(self) -> usize {
        self.0.data_path_bits / 8
    }

    /// Entries built for each of the two queues.
    pub fn match_entries(self) -> usize {
        if self.has(Engine::Messages) { self.0.match_entries } else { 0 }
    }

    /// Rows of the card's tables of peers, and so the most nodes in a cluster.
    pub const fn most_nodes(self) -> usize {
        self.0.nodes
    }

    /// Contexts of the card, and so the most ranks on a node.
    pub const fn contexts(self) -> usize {
        self.0.ranks_per_card
    }

    /// The cores that run handlers.
    pub const fn handler_cores(self) -> usize {
        self.0.handler_cores
    }

    /// The matcher's RAM for each entry that is built, rounded up.
    pub const fn entry_bytes(self) -> usize {
        const ENTRY_BITS: usize = 188;
        const KEY_BITS_IN_ALL_CLASSES: usize = 60 + 44 + 32 + 16;
        let pointer = self.0.match_entries.ilog2() as usize + 2;
        // In each class: two links for the entry and two for a list, and four for its directory.
        let class = 8 * pointer + 2 * (SEQUENCE_BITS + 1);
        let owners = 4 * self.contexts().ilog2() as usize;
        (ENTRY_BITS + KEY_BITS_IN_ALL_CLASSES + owners + 3 * pointer + 4 * class).div_ceil(8)
    }

    /// The most DMA reads that the whole card keeps in flight.
    pub const fn reads_in_flight(self) -> usize {
        self.0.reads_in_flight
    }

    /// Replies that each context of a shared card can have waiting for their turn.
    pub const fn waiting_replies(self) -> usize {
        2 * self.read_tags()
    }

    /// DMA reads for which a sender has room, unless it is that of replies.
    pub const fn read_tags(self) -> usize {
        self.0.reads_in(RAM_BEATS)
    }

    /// The same for the sender of replies. It carries the long messages, so it gets all reads in
    /// flight beyond the usual.
    pub const fn reply_tags(self) -> usize {
        let more = self.reads_in_flight().saturating_sub(self.0.usual_reads_in_flight());
        (self.read_tags() + more).next_power_of_two()
    }

    /// The same for the handlers. A strided block seldom lies within one burst, so they get twice
    /// the usual.
    pub const fn handler_tags(self) -> usize {
        2 * self.read_tags()
    }

    /// Ports of the switch.
    pub const fn radix(self) -> usize {
        self.0.radix
    }

    /// Whether the switch has lanes and chooses among paths, and the card paces its reads.
    pub const fn has_adaptive_routing(self) -> bool {
        self.0.adaptive_routing
    }

    /// Of each routed channel of the switch.
    pub const fn lanes(self) -> usize {
        if self.0.adaptive_routing { crate::LANES } else { 1 }
    }

    /// Aggregation trees that can pass through one switch or card.
    pub const fn trees(self) -> usize {
        self.0.trees
    }

    /// Packets that a card may have given to one tree without their results.
    pub const fn tree_credits(self) -> usize {
        self.0.tree_credits
    }

    /// Beats that each port of a switch keeps for its trees: a packet for each credit.
    pub const fn tree_beats(self) -> usize {
        self.trees() * self.tree_credits() * MAX_PAYLOAD_BYTES / self.beat_bytes()
    }

    /// Whether the ALUs take elements of 8 and 16 bits.
    pub const fn has_small_elements(self) -> bool {
        self.0.small_elements
    }

    /// Whether they take this one.
    pub const fn reduces(self, element: Element) -> bool {
        self.has_small_elements() || !element.is_small()
    }

    /// Counters of the card, and so the schedules that it can have at once.
    pub const fn counters(self) -> usize {
        self.0.counters
    }

    /// Slots that each user endpoint has. It has as many queues, and holds as many free buffers.
    pub const fn slots(self) -> usize {
        self.0.endpoint_slots
    }

    /// Lines that are built of each user endpoint's command ring. Its page repeats them.
    pub const fn endpoint_lines(self) -> usize {
        self.0.endpoint_lines
    }

    /// The most payload that can follow a user endpoint's command.
    pub fn most_inline_bytes(self) -> usize {
        self.capabilities().most_inline_bytes()
    }

    /// The clock that simulation assumes.
    pub const fn clock_mhz(self) -> u64 {
        self.0.clock_mhz as u64
    }

    pub const fn link(self) -> Link {
        self.0.link
    }

    /// The rate of a link each way, or of the data path if that is less.
    pub fn link_mbit_s(self) -> u64 {
        let data_path = self.0.clock_mhz * self.0.data_path_bits;
        match self.0.link {
            Link::Parallel => data_path as u64,
            Link::Serial { mbit_s } => mbit_s.min(data_path) as u64,
        }
    }

    /// What the register `Capabilities` reads.
    pub fn capabilities(self) -> Capabilities {
        let built = |engine, size: usize| if self.has(engine) { size as u8 } else { 0 };
        Capabilities {
            engines: self.0.engines.iter().map(|engine| engine.bit()).sum(),
            small_elements: self.has_small_elements(),
            nodes: self.0.nodes as u16,
            trees: built(Engine::Collectives, self.0.trees),
            tree_credits: built(Engine::Collectives, self.0.tree_credits),
            counters: built(Engine::Collectives, self.0.counters),
            endpoint_slots: built(Engine::Endpoints, self.0.endpoint_slots),
            endpoint_lines: built(Engine::Endpoints, self.0.endpoint_lines),
        }
    }

    /// What the register `Rates` reads.
    pub fn rates(self) -> Rates {
        Rates { clock_mhz: self.0.clock_mhz as u32, link_mbit_s: self.link_mbit_s() as u32 }
    }
}
