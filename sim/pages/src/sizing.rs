//! How large a card these programs need, and may need on a larger machine.

use crate::figures::{Figure, POSTED_ENTRIES, UNEXPECTED_BYTES, UNEXPECTED_ENTRIES};
use crate::growth::{FEWEST_COUNTS, Growth};
use crate::html::{self, paragraph, table};
use crate::runs::{PROGRAM, RANKS, Run, Runs};
use crate::words::{range, rounded};
use matchwire_spec::{Description, Link, MAX_MATCH_ENTRIES, MIN_MATCH_ENTRIES, Preset};
use std::collections::BTreeMap;

const PROJECTED_NODES: f64 = 10_000.0;
const NEEDS: [Figure; 3] = [POSTED_ENTRIES, UNEXPECTED_ENTRIES, UNEXPECTED_BYTES];
const NEEDS_HEADS: [&str; 3] = ["posted entries", "unexpected entries", "unexpected buffer, bytes"];
const NO_CARD: &str = "no card";

/// The card with which none of some runs would have spilled.
pub struct Advice<'a> {
    neediest: &'a Run,
    /// In the longer of its queues.
    pub needed: f64,
    pub most_ranks: usize,
    pub preset: Preset,
}

impl<'a> Advice<'a> {
    /// `None` if all are of baselines.
    pub fn new(runs: &[&'a Run]) -> Option<Self> {
        let ours = || runs.iter().copied().filter(|run| run.has_our_card());
        let room = |run: &Run| with_guarantees(run, longest_queue(run));
        let neediest = ours().max_by(|a, b| room(a).total_cmp(&room(b)))?;
        let base = neediest.settings.preset;
        let match_entries = (entries_to_build(room(neediest)) as usize).min(MAX_MATCH_ENTRIES);
        // A name has at most 32 letters.
        let name = format!("{:.26}-{match_entries}", base.name());
        let preset = Preset::new(Description { name, match_entries, ..base.description().clone() });
        Some(Self {
            neediest,
            needed: ours().map(longest_queue).fold(0.0, f64::max),
            most_ranks: ours().map(|run| run.ranks).max()?,
            preset: preset.expect("no rule ties the entries to another size"),
        })
    }

    /// Why it is not simply the next power of two, if it is not. It starts with a space.
    pub fn remark(&self) -> &'static str {
        let (run, need) = (self.neediest, longest_queue(self.neediest));
        match with_guarantees(run, need) {
            room if room > MAX_MATCH_ENTRIES as f64 => {
                " No card can be built with more, so the rest would spill."
            }
            room if room > need => " A card that ranks share builds twice its need.",
            _ => "",
        }
    }

    /// The KiB of its matcher's tables, and the blocks of RAM that hold those.
    fn ram(&self) -> [String; 2] {
        let kibibytes = matcher_bytes(self.preset) / 1024.0;
        let block_kibibits = match self.preset.link() {
            Link::Parallel => 18.0,
            Link::Serial { .. } => 36.0,
        };
        let blocks = (8.0 * kibibytes / block_kibibits).ceil();
        [rounded(kibibytes), format!("{} × {block_kibibits} Kibit", rounded(blocks))]
    }

    /// The preset as a file, and the commands that use it.
    fn how_to_build(&self) -> String {
        let Self { neediest, preset, .. } = *self;
        let file = format!("{}.toml", preset.name());
        let per_node = match neediest.settings.host.ranks_per_node {
            1 => String::new(),
            count => format!(" -ppn {count}"),
        };
        let commands = format!(
            "matchwire run --backend model --preset {file} -n {ranks}{per_node} PROGRAM\n\
             make build PRESET={file}\n\
             matchwire run --preset {file} -n {ranks}{per_node} PROGRAM\n\
             matchwire verilog --preset {file} -o rtl\n",
            ranks = neediest.ranks
        );
        [
            paragraph(&format!(
                "To build that size, save this as {file}. It is the preset {} with {} entries in \
                 each queue.{}",
                neediest.settings.preset.name(),
                rounded(preset.match_entries() as f64),
                self.remark()
            )),
            html::preformatted("advised-preset", &matchwire_presets::to_toml(preset)),
            paragraph(
                "The model runs it as it is. For its RTL, build it into the command, in \
                 matchwire's source folder.",
            ),
            html::preformatted("advised-commands", &commands),
        ]
        .concat()
    }
}

/// The RAM of both queues.
pub fn matcher_bytes(preset: Preset) -> f64 {
    (2 * preset.match_entries() * preset.entry_bytes()) as f64
}

pub fn section(runs: &Runs) -> String {
    let mut series = runs.series(&[RANKS]);
    for (name, members) in series.iter_mut().filter(|(name, _)| name.is_empty()) {
        *name = members[0].text(PROGRAM);
    }
    let heads = [&["runs", "entries to build", "ranks, up to"][..], &NEEDS_HEADS];
    let heads = [&heads.concat()[..], &["block RAM, KiB", "block RAMs"]].concat();
    let advice = Advice::new(&Vec::from_iter(runs.finished()));
    let content = [
        paragraph(
            "The most that any card needed for all its ranks at once, in any run. It builds both \
             queues alike, in powers of two, and with fewer entries it spills. A card that ranks \
             share keeps half its entries as their guarantees, so it builds twice the need. A \
             baseline has queues, but no Matchwire card to build.",
        ),
        table("needed", &heads, series.iter().map(|(name, members)| needed(name, members))),
        paragraph(
            "Block RAM is the least that the matcher's tables could fill, calculated from the \
             design, not synthesised. Its blocks are an ECP5's if the links are parallel, as on \
             our board, and otherwise those of a large FPGA. The buffer is the payload that waited \
             in host memory. It is no value for mpi.unexpected_bytes, of which each sender gets \
             only a fixed share.",
        ),
        advice.map_or(String::new(), |advice| advice.how_to_build()),
        projection(&series),
    ];
    html::section("Sizing advice", &content.concat())
}

/// For each rank count, the most of a figure.
fn needs(members: &[&Run], figure: &Figure) -> Vec<(f64, f64)> {
    let mut by_ranks = BTreeMap::<usize, f64>::new();
    for run in members {
        let most = by_ranks.entry(run.ranks).or_default();
        *most = most.max(run.figure(figure).unwrap_or(0.0));
    }
    by_ranks.into_iter().map(|(ranks, most)| (ranks as f64, most)).collect()
}

fn most(members: &[&Run], figure: &Figure) -> f64 {
    members.iter().filter_map(|run| run.figure(figure)).fold(0.0, f64::max)
}

fn needed(name: &str, members: &[&Run]) -> Vec<String> {
    let (entries, ram) = match Advice::new(members) {
        Some(advice) => (rounded(advice.preset.match_entries() as f64), advice.ram()),
        None => (NO_CARD.into(), Default::default()),
    };
    let ranks = rounded(members.iter().map(|run| run.ranks).max().unwrap_or(0) as f64);
    let needs = NEEDS.map(|figure| rounded(most(members, &figure)));
    [name.into(), entries, ranks].into_iter().chain(needs).chain(ram).collect()
}

fn projection(series: &[(String, Vec<&Run>)]) -> String {
    let rows = Vec::from_iter(series.iter().filter_map(|(name, runs)| projected(name, runs)));
    let too_few = format!(
        "Nothing is projected from fewer than {FEWEST_COUNTS} rank counts, each at least a quarter \
         more than the last. Sweep over more, as with -n 8,16,32,64."
    );
    if rows.is_empty() {
        return "<h3>No projection to a larger machine</h3>\n".to_string() + &paragraph(&too_few);
    }
    let heads = [&["runs", "entries to build"][..], &NEEDS_HEADS, &["buffer at worst, bytes"]];
    [
        "<h3>A projection to 10,000 nodes, not a measurement</h3>\n".into(),
        paragraph(
            "A need that has levelled off is taken to stay so. One that grows is carried on by \
             each simple law that fits the four largest rank counts. A range is no confidence \
             interval: it assumes that the program keeps its pattern. The last column is the \
             buffer if every unexpected entry held a message as long as the eager limit.",
        ),
        if rows.len() < series.len() { paragraph(&too_few) } else { String::new() },
        table("projected", &heads.concat(), rows),
    ]
    .concat()
}

/// `None` for too few rank counts.
fn projected(name: &str, members: &[&Run]) -> Option<Vec<String>> {
    const UNKNOWN: &str = "cannot tell";
    let run = members.iter().max_by_key(|run| run.ranks)?;
    let ranks = PROJECTED_NODES * f64::from(run.settings.host.ranks_per_node);
    let growths = NEEDS.map(|figure| Growth::new(&needs(members, &figure), ranks));
    let [posted, unexpected, _] = growths.each_ref().map(Growth::range);
    let entries = match posted.zip(unexpected) {
        _ if !run.has_our_card() => NO_CARD.into(),
        Some((a, b)) => {
            let needs = [a.0.max(b.0), a.1.max(b.1)];
            let [low, high] = needs.map(|need| entries_to_build(with_guarantees(run, need)));
            let limit = if high > MAX_MATCH_ENTRIES as f64 { "; no card is so large" } else { "" };
            format!("{} (for {}{limit})", range(low, high), range(needs[0], needs[1]))
        }
        None => UNKNOWN.into(),
    };
    let mut row = vec![name.into(), entries];
    for growth in growths {
        row.push(match growth {
            Growth::TooFewCounts => return None,
            Growth::Steady { shape, low, high } => format!("{} ({shape})", range(low, high)),
            Growth::Unsteady => format!("{UNKNOWN} (no steady pattern)"),
        });
    }
    let longest = f64::from(run.settings.mpi.eager_limit);
    row.push(unexpected.map_or(UNKNOWN.into(), |(low, high)| range(low * longest, high * longest)));
    Some(row)
}

fn longest_queue(run: &Run) -> f64 {
    most(&[run], &POSTED_ENTRIES).max(most(&[run], &UNEXPECTED_ENTRIES))
}

/// The entries with which a card has room for `needed`, however they fall among its ranks. Only
/// half of a shared card's go to whichever rank needs them.
fn with_guarantees(run: &Run, needed: f64) -> f64 {
    let is_shared = run.ranks > 1 && run.settings.host.ranks_per_node > 1;
    if is_shared { 2.0 * needed } else { needed }
}

fn entries_to_build(needed: f64) -> f64 {
    needed.max(MIN_MATCH_ENTRIES as f64).log2().ceil().exp2()
}
