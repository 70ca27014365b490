//! The options of `bench traffic`, and their limits.

use super::pattern::Pattern;
use super::plan::LENGTH_IN_WINDOWS;
use clap::{Args, value_parser};
use matchwire_report::figures::grouped;
use matchwire_settings::Settings;
use matchwire_system::Failure;

/// At each load. Each takes about 100 bytes of memory.
const MOST_MESSAGES: u64 = 10_000_000;
const LEAST_LOAD: f64 = 0.001;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Options of traffic")]
pub struct TrafficOptions {
    /// Who sends to whom [default: uniform]
    #[arg(long, ignore_case = true)]
    pattern: Option<Pattern>,
    /// The number of ranks [default: those of 32 nodes]
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = value_parser!(u16).range(2..))]
    ranks: Option<u16>,
    /// The size of a message [default: 4096]
    #[arg(long, value_name = "B", value_parser = value_parser!(u32).range(1..=1 << 24))]
    bytes: Option<u32>,
    /// The payload to offer, as shares of a link's rate [default: 0.1,0.2 and so on to 1]
    #[arg(long, value_name = "L,L…", value_delimiter = ',', value_parser = load)]
    #[arg(allow_negative_numbers = true)]
    loads: Vec<f64>,
    /// How many of each sender's messages are measured, on average [default: 100]
    #[arg(long, value_name = "M", value_parser = value_parser!(u32).range(20..))]
    messages: Option<u32>,
    /// For a shift, in nodes [default: half of them]
    #[arg(long, value_name = "D", value_parser = value_parser!(u16).range(1..))]
    distance: Option<u16>,
}

/// The options, checked and with their defaults.
pub struct Traffic {
    pub pattern: Pattern,
    pub nodes: usize,
    pub ranks_per_node: usize,
    pub bytes: u32,
    /// Rising.
    pub loads: Vec<f64>,
    pub messages: u32,
    pub distance: usize,
}

impl TrafficOptions {
    pub(super) fn check(&self, settings: &Settings) -> Result<Traffic, Failure> {
        let refuse = |why: String| Err(Failure::usage(why));
        let ranks_per_node = usize::from(settings.host.ranks_per_node);
        let ranks = self.ranks.map_or(32 * ranks_per_node, usize::from);
        let (nodes, pattern) = (ranks / ranks_per_node, self.pattern.unwrap_or(Pattern::Uniform));
        if nodes < 2 || nodes * ranks_per_node != ranks {
            return refuse(format!(
                "traffic needs two full nodes or more, so give -n a multiple of {ranks_per_node} \
                 from {} up, or lower -ppn",
                2 * ranks_per_node
            ));
        }
        let distance = self.distance.map_or(nodes / 2, usize::from);
        if self.distance.is_some() && pattern != Pattern::Shift {
            return refuse("--distance is for a shift; give --pattern shift too".into());
        } else if distance >= nodes {
            return refuse(format!("--distance must be less than the {nodes} nodes"));
        }
        let messages = self.messages.unwrap_or(100);
        let total = (LENGTH_IN_WINDOWS * f64::from(messages) * ranks as f64) as u64;
        if total > MOST_MESSAGES {
            return refuse(format!(
                "that is {} messages at each load, and at most {} fit; lower --messages or -n",
                grouped(total),
                grouped(MOST_MESSAGES)
            ));
        }
        let mut loads = match self.loads.is_empty() {
            true => Vec::from_iter((1..=10).map(|tenths| f64::from(tenths) / 10.0)),
            false => self.loads.clone(),
        };
        loads.sort_by(f64::total_cmp);
        loads.dedup();
        let bytes = self.bytes.unwrap_or(4096);
        Ok(Traffic { pattern, nodes, ranks_per_node, bytes, loads, messages, distance })
    }
}

fn load(text: &str) -> Result<f64, String> {
    let load = text.trim().parse().ok().filter(|load| (LEAST_LOAD..=1.0).contains(load));
    load.ok_or_else(|| {
        format!("a load is a share of a link's rate from {LEAST_LOAD} to 1, as in 0.5")
    })
}
