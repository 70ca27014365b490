//! What one choice does to a program's time, against another.

use crate::html::{self, paragraph};
use crate::runs::{MATCHING, PROGRAM, RANKS, RECORDING, Run, Runs, SEED, grouped};
use matchwire_report::Choice;
use matchwire_settings::Config;

const MOST_ROWS: usize = 200;
/// They say what was run or how it was simulated, and are nothing to choose between.
const NO_CHOICES: [&str; 7] =
    [PROGRAM, "build", "matchwire", RANKS, SEED, "backend", "host.compute"];
const RANKS_PER_NODE: &str = "host.ranks_per_node";

pub struct Finding {
    pub name: String,
    pub against: String,
    pub ranks: usize,
    /// What the two have in common that other runs have not, the ranks at least.
    pub place: String,
    /// It sets our card against a baseline.
    pub is_of_offload: bool,
    pub change: Change,
}

pub enum Change {
    Repeated(Choice),
    /// In percent, from one run of each that would repeat exactly.
    Exact(f64),
    /// A single run, whose computing was measured, is mostly noise.
    Unknown,
}

impl Change {
    /// Runs are paired by their places, which follow their recordings and seeds.
    fn between(own: &[&Run], other: &[&Run]) -> Self {
        let pairs = own.len().min(other.len());
        let seconds = |runs: &[&Run]| Vec::from_iter(runs[..pairs].iter().map(|run| run.seconds()));
        let (seconds, first) = (seconds(own), seconds(other));
        // The noise of two recordings would pass for a difference, however often they are replayed.
        let are_paired =
            own.iter().zip(other).all(|(a, b)| a.value(RECORDING) == b.value(RECORDING));
        if !are_paired || !first.iter().all(|&seconds| seconds > 0.0) {
            return Self::Unknown;
        }
        match Choice::new(Config::new(), &seconds, &first) {
            Some(choice) => Self::Repeated(choice),
            None if !own[0].is_noisy() && !other[0].is_noisy() => {
                Self::Exact(100.0 * (seconds[0] / first[0] - 1.0))
            }
            None => Self::Unknown,
        }
    }

    /// Beyond any noise.
    pub fn is_saving(&self) -> bool {
        match self {
            Self::Repeated(choice) => choice.high_percent < 0.0,
            _ => self.percent().is_some_and(|percent| percent < 0.0),
        }
    }

    pub fn percent(&self) -> Option<f64> {
        match self {
            Self::Repeated(choice) => Some(choice.change_percent),
            Self::Exact(percent) => Some(*percent),
            Self::Unknown => None,
        }
    }
}

impl Finding {
    /// Of a row of `matchwire compare`, against its first. Each has one of its runs.
    pub fn of_row(choice: &Choice, own: &Run, first: &Run, keys: &[&str]) -> Self {
        Self::new(own, first, keys, &[], Change::Repeated(choice.clone()))
    }

    fn new(own: &Run, other: &Run, keys: &[&str], shared: &[&str], change: Change) -> Self {
        let shared = shared.iter().copied().filter(|&key| key != RANKS);
        Self {
            name: own.label(keys),
            against: other.label(keys),
            ranks: own.ranks,
            place: own.label(&Vec::from_iter([RANKS].into_iter().chain(shared))),
            is_of_offload: own.has_our_card() && !other.has_our_card(),
            change,
        }
    }

    pub fn sentence(&self) -> String {
        let Self { name, against, place, .. } = self;
        let finding = match self.change {
            Change::Repeated(ref choice) => choice.verdict(name, against),
            Change::Exact(0.0) => format!("{name} takes just the time of {against}."),
            Change::Exact(percent) => format!(
                "{name} {} {} of the time of {against} (one run of each, which repeats exactly).",
                if percent < 0.0 { "saves" } else { "adds" },
                self.size()
            ),
            Change::Unknown => format!(
                "these runs cannot tell {name} from {against}, since one run of measured \
                 computing is mostly noise. To find out, run matchwire compare."
            ),
        };
        format!("With {place}, {finding}")
    }

    /// Of the change, without its sign.
    pub fn size(&self) -> String {
        self.percent(self.change.percent().unwrap_or(0.0)).replace(['+', '-'], "")
    }

    fn percent(&self, value: f64) -> String {
        let digits = match &self.change {
            Change::Repeated(choice) => choice.digits(),
            _ => 2,
        };
        format!("{value:+.digits$}%")
    }
}

/// Of a comparison's choices, which differ in these keys: our card against each baseline that is
/// alike in all else.
pub fn of_offload(choices: &[(String, Vec<&Run>)], keys: &[&str]) -> Vec<Finding> {
    let shared = Vec::from_iter(keys.iter().copied().filter(|&key| key != MATCHING));
    let with_card = |has| {
        choices.iter().map(|(_, runs)| runs).filter(move |runs| runs[0].has_our_card() == has)
    };
    let pairs = with_card(true).flat_map(|own| with_card(false).map(move |other| (own, other)));
    pairs
        .filter(|(own, other)| shared.iter().all(|key| own[0].value(key) == other[0].value(key)))
        .map(|(own, other)| {
            Finding::new(own[0], other[0], &[MATCHING], &shared, Change::between(own, other))
        })
        .collect()
}

/// Of one program's runs. Our card is set against each baseline; failing those, each value of a
/// setting is set against its default or its first.
pub fn of_sweep(runs: &Runs, members: &[&Run], against: &str) -> Vec<Finding> {
    let differs = |key: &&str| members.iter().any(|run| run.value(key) != members[0].value(key));
    let varying = Vec::from_iter(runs.varying_but(&[]).into_iter().filter(differs));
    let choices = varying.iter().copied().filter(|key| !NO_CHOICES.contains(key));
    let rank = |&key: &&str| (key != MATCHING, key != against, key == RANKS_PER_NODE);
    let Some(key) = choices.min_by_key(rank) else { return Vec::new() };

    // A preset brings its defaults along, and some baselines their backend.
    let values = grouped(members.iter().copied(), &[key]);
    let comes_along = |other: &&str| {
        let is_fixed =
            |runs: &[&Run]| runs.iter().all(|run| run.value(other) == runs[0].value(other));
        *other != RANKS && values.iter().all(|(_, runs)| is_fixed(runs))
    };
    let (keys, shared): (Vec<_>, Vec<_>) = varying.into_iter().partition(comes_along);
    let mut findings = Vec::new();
    for (_, place) in grouped(members.iter().copied(), &shared) {
        let mut choices = grouped(place, &keys);
        let usual = choices.iter().position(|(_, runs)| runs[0].has_default(key));
        let (_, first) = choices.remove(usual.unwrap_or(0));
        findings.extend(choices.iter().map(|(_, other)| {
            let is_ours = key == MATCHING && first[0].has_our_card();
            let (own, other) = if is_ours { (&first, other) } else { (other, &first) };
            Finding::new(own[0], other[0], &keys, &shared, Change::between(own, other))
        }));
    }
    findings
}

/// Those that are known. Nothing if none is.
pub fn table(id: &str, findings: &[Finding]) -> String {
    let row = |finding: &Finding| {
        let interval = match &finding.change {
            Change::Repeated(Choice { low_percent: low, high_percent: high, .. }) => {
                format!("{} to {}", finding.percent(*low), finding.percent(*high))
            }
            _ => "none: one run".into(),
        };
        let Finding { name, against, place, change, .. } = finding;
        let change = finding.percent(change.percent()?);
        Some(vec![format!("{name} against {against}, {place}"), change, interval])
    };
    let rows = Vec::from_iter(findings.iter().filter_map(row).take(MOST_ROWS));
    if rows.is_empty() {
        return String::new();
    }
    html::table(id, &["choices", "change in simulated time", "95% interval"], rows)
        + &paragraph("A negative change is time saved.")
}
