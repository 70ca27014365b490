//! Stored runs, and the variables that tell them apart.

use crate::figures::{FIGURES, Figure, TIME};
use crate::html::in_full;
use crate::words::{TimeUnit, count};
use matchwire_report::{Comparison, Failed, Report, Stored, differences, hardware_of};
use matchwire_settings::{Backend, Compute, Matching, Settings, changes_wall_time_only, text_of};
use matchwire_spec::Preset;
use matchwire_system::Failure;
use serde_json::{Map, Value};
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

// Together these bound the memory that a page or a table takes.
const MOST_FILES: usize = 10_000;
const MOST_VARIABLES: usize = 200;
const LONGEST_KEY: usize = 100;
const MOST_TEXT_MEBIBYTES: usize = 64;

pub const PROGRAM: &str = "program";
pub const RANKS: &str = "ranks";
/// Only a replay has it.
pub const RECORDING: &str = "recording";
pub const SEED: &str = "seed";
pub const MATCHING: &str = "nic.matching";
/// The one variable of a comparison's replays, which names their row.
pub const CHOICE: &str = "choice";
/// What a page calls `nic.matching=hash`.
const OUR_DESIGN: &str = "Matchwire";
/// A size of the preset is a variable such as `preset.match_entries`.
const SIZE_PREFIX: &str = "preset.";
/// A page spells out so many presets that are not in `hw/presets`.
const MOST_CUSTOM_PRESETS: usize = 16;
/// Runs that differ in these alone are repeats.
const REPEATS: [&str; 3] = [RECORDING, SEED, "file"];

/// What a comparison needs of a run, which is far less than its report.
pub struct Run {
    pub ranks: usize,
    pub backend: Backend,
    pub settings: Settings,
    /// Its program, ranks, backend, preset and settings, and its file.
    variables: Map<String, Value>,
    /// Its report says which files it ran.
    knows_inputs: bool,
    /// It is a replay, in which one-sided reads kept their number.
    pub polls_a_window: bool,
    /// As in `FIGURES`.
    figures: Vec<Option<f64>>,
    pub failure: Option<Ending>,
}

/// Of a run that failed.
pub struct Ending {
    pub status: u8,
    pub reason: String,
    pub log_end: String,
}

pub struct Runs {
    /// In the order of their variables.
    pub all: Vec<Run>,
    /// The report, if just one run ended well.
    pub only: Option<Report>,
    /// The variables that differ between runs.
    pub varying: Vec<String>,
    /// The settings that do not, but are not the defaults.
    pub changed: Vec<String>,
}

impl Run {
    fn new(stored: Stored) -> (Self, Option<Report>) {
        let (conditions, ranks) = (stored.conditions(), stored.ranks());
        let settings = conditions.settings();
        let mut command = conditions.origin.command.clone();
        if let Some(program) = command.first_mut() {
            *program = file_name(program.as_ref());
        }
        let mut variables = Map::new();
        variables.insert(PROGRAM.into(), command.join(" ").into());
        // A replay's input is its recording, and recordings of one program are repeats.
        let replay = stored.outcome.as_ref().ok().and_then(|report| report.replay);
        let files = conditions.origin.build();
        let (build, recording) =
            if replay.is_some() { ("recorded".into(), Some(files)) } else { (files, None) };
        variables.insert("build".into(), build.into());
        variables.insert("matchwire".into(), conditions.origin.simulator().into());
        variables.insert(RANKS.into(), ranks.into());
        variables.insert("backend".into(), conditions.backend.to_string().into());
        variables.insert("preset".into(), conditions.preset.name().into());
        let sizes = hardware_of(conditions.preset).into_iter().filter(|(key, _)| key != "name");
        variables.extend(sizes.map(|(key, value)| (format!("{SIZE_PREFIX}{key}"), flat(&value))));
        // A setting that a report lacks is newer than it, and its default is how things were.
        let mut config = Settings::defaults(settings.preset).to_config();
        config.extend(conditions.config.iter().map(|(key, value)| (key.clone(), flat(value))));
        let is_of_the_run =
            |(key, _): &(String, Value)| key.contains('.') && !changes_wall_time_only(key);
        variables.extend(config.into_iter().filter(is_of_the_run));
        variables.extend(recording.map(|hash| (RECORDING.into(), hash.into())));
        variables.insert(SEED.into(), settings.seed.into());
        variables.insert("file".into(), stored.path.to_string_lossy().into());
        let knows_inputs = !conditions.origin.inputs.is_empty();
        let run = Self {
            ranks,
            backend: conditions.backend,
            settings,
            variables,
            knows_inputs,
            polls_a_window: replay.is_some_and(|kept| kept.rereads > 0),
            figures: Vec::new(),
            failure: None,
        };
        match stored.outcome {
            Ok(report) => {
                let figures = FIGURES.iter().map(|figure| (figure.of)(&report)).collect();
                (Self { figures, ..run }, Some(report))
            }
            Err(Failed { status, reason, log_end, .. }) => {
                (Self { failure: Some(Ending { status, reason, log_end }), ..run }, None)
            }
        }
    }

    /// What its words would take of a page.
    fn text_bytes(&self) -> usize {
        let variables = self.variables.keys().flat_map(|key| [key.clone(), self.text(key)]);
        let reason = self.failure.iter().flat_map(|end| [end.reason.clone(), end.log_end.clone()]);
        variables.chain(reason).map(|text| in_full(&text).len()).sum()
    }

    pub fn figure(&self, figure: &Figure) -> Option<f64> {
        *FIGURES.iter().zip(&self.figures).find(|(known, _)| known.name == figure.name)?.1
    }

    pub fn seconds(&self) -> f64 {
        self.figure(&TIME).unwrap_or(0.0)
    }

    /// As against a baseline.
    pub fn has_our_card(&self) -> bool {
        self.settings.nic.matching == Matching::Hash
    }

    /// Another run like it would take another time.
    pub fn is_noisy(&self) -> bool {
        self.settings.host.compute == Compute::Measured && self.value(RECORDING).is_null()
    }

    pub fn has_default(&self, key: &str) -> bool {
        Settings::defaults(self.settings.preset).to_config().get(key) == Some(self.value(key))
    }

    pub fn value(&self, key: &str) -> &Value {
        self.variables.get(key).unwrap_or(&Value::Null)
    }

    pub fn text(&self, key: &str) -> String {
        in_words(key, self.value(key))
    }

    /// As `text`, but for a reader and not a script.
    pub fn words(&self, key: &str) -> String {
        match key {
            MATCHING if self.value(key) == &Matching::Hash.to_string() => OUR_DESIGN.into(),
            _ => self.text(key),
        }
    }

    /// Names it by these variables.
    pub fn label(&self, keys: &[&str]) -> String {
        let part = |&key: &&str| match key {
            PROGRAM | "file" | MATCHING | CHOICE => self.words(key),
            RANKS => count(self.ranks, "ranks"),
            _ => format!("{key}={}", self.text(key)),
        };
        keys.iter()
            .filter(|&&key| self.variables.contains_key(key))
            .map(part)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Runs {
    /// The files that these paths stand for.
    pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::new();
        for path in paths {
            let found = if path.is_dir() { Stored::paths_in(path)? } else { vec![path.clone()] };
            if found.is_empty() {
                let folder = path.display();
                return Err(Failure::usage(format!(
                    "{folder} has no reports; `matchwire sweep -o {folder}` makes some"
                )));
            }
            files.extend(found);
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
        if files.len() > MOST_FILES {
            return Err(Failure::usage(format!(
                "those are {} reports, but at most {MOST_FILES} can be read at once",
                files.len()
            )));
        }
        Ok(files)
    }

    pub fn read(files: &[PathBuf]) -> Result<Self, Failure> {
        // A sweep may have been killed between writing a point's report and forgetting its failure.
        let stands = |file: &&PathBuf| {
            file.extension() != Some("failed".as_ref()) || !file.with_extension("json").exists()
        };
        let (mut all, mut keys) = (Vec::new(), Vec::new());
        let (mut only, mut reports, mut text_bytes) = (None, 0, 0);
        for file in files.iter().filter(stands) {
            let refuse = |why| Err(Failure::usage(format!("{}: {why}", file.display())));
            let (run, report) = Run::new(Stored::read(file)?);
            for key in run.variables.keys() {
                keys.extend((!keys.contains(key)).then(|| key.clone()));
                if keys.len() > MOST_VARIABLES || key.len() > LONGEST_KEY {
                    return refuse(format!(
                        "its `config` is not matchwire's, since the runs may have at most \
                         {MOST_VARIABLES} variables, with names of up to {LONGEST_KEY} bytes"
                    ));
                }
            }
            text_bytes += run.text_bytes();
            if text_bytes > MOST_TEXT_MEBIBYTES << 20 {
                return refuse(format!(
                    "with it the runs' commands, settings and failures come to over \
                     {MOST_TEXT_MEBIBYTES} MiB of text; give fewer files"
                ));
            }
            all.push(run);
            if report.is_some() {
                reports += 1;
                only = report.filter(|_| reports == 1);
            }
        }
        Ok(Self::new(all, only, keys))
    }

    /// The replays of each of its rows, in their order. They vary in `CHOICE` alone.
    pub fn of_replays(comparison: &Comparison, reports: Vec<Vec<Report>>) -> Self {
        let (mut all, mut names) = (Vec::new(), HashSet::new());
        for (number, (row, replays)) in (1..).zip(comparison.rows.iter().zip(reports)) {
            let stored = |report| Stored { path: PathBuf::new(), outcome: Ok(report) };
            let mut runs = Vec::from_iter(replays.into_iter().map(|one| Run::new(stored(one)).0));
            let mut name = runs[0].label(&Vec::from_iter(row.settings.keys().map(String::as_str)));
            // A choice may be set against itself.
            if name.is_empty() || !names.insert(name.clone()) {
                name = format!("{name} (choice {number})").trim_start().into();
            }
            for run in &mut runs {
                run.variables.insert(CHOICE.into(), name.clone().into());
            }
            all.extend(runs);
        }
        let keys = Vec::from_iter(all[0].variables.keys().cloned());
        Self { changed: changed(&all, &keys), varying: vec![CHOICE.into()], all, only: None }
    }

    fn new(mut all: Vec<Run>, only: Option<Report>, keys: Vec<String>) -> Self {
        all.sort_by(|a, b| {
            let keys = keys.iter().filter(|key| !["build", "matchwire"].contains(&key.as_str()));
            keys.map(|key| order(a.value(key), b.value(key)))
                .find(|o| o.is_ne())
                .unwrap_or(Ordering::Equal)
        });
        let Some(first) = all.first() else {
            return Self { all, only, varying: Vec::new(), changed: Vec::new() };
        };
        let differs = |key: &str| all.iter().any(|run| run.value(key) != first.value(key));
        let known = || all.iter().filter(|run| run.knows_inputs);
        let count =
            |keys: &[&str]| known().map(|run| run.label(keys)).collect::<HashSet<_>>().len();
        let has_namesakes = count(&[PROGRAM, "build"]) > count(&[PROGRAM]);
        let presets = HashSet::<_>::from_iter(all.iter().map(|run| run.settings.preset));
        let has_namesake_presets =
            presets.len() > HashSet::<_>::from_iter(presets.iter().map(|one| one.name())).len();
        let varies = |key: &String| match key.as_str() {
            "build" => has_namesakes,
            "matchwire" => count(&["matchwire"]) > 1,
            "file" => false,
            // Unless they are set, these only repeat the preset's.
            "nic.clock_mhz" | "network.link_gbit_s" => {
                differs(key)
                    && all.iter().any(|run| run.settings.hardware() != Ok(run.settings.preset))
            }
            // Where each name is of one preset, the name says it all.
            _ if key.starts_with(SIZE_PREFIX) => has_namesake_presets && differs(key),
            _ => differs(key),
        };
        let changed = changed(&all, &keys);
        Self { varying: keys.into_iter().filter(varies).collect(), changed, all, only }
    }

    /// Those that ended well.
    pub fn finished(&self) -> impl Iterator<Item = &Run> {
        self.all.iter().filter(|run| run.failure.is_none())
    }

    /// What to plot against: the user's choice, or else the first of ranks, a setting and a program.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&str, Failure> {
        let varying = || self.varying.iter().map(String::as_str);
        let Some(wanted) = wanted else {
            let is_setting = |key: &&str| key.contains('.');
            let best = varying().find(|&key| key == RANKS).or(varying().find(is_setting));
            return Ok(best.or(varying().next()).unwrap_or("file"));
        };
        varying().find(|key| key.eq_ignore_ascii_case(wanted.trim())).ok_or_else(|| {
            let those =
                if self.varying.is_empty() { "nothing".into() } else { self.varying.join(", ") };
            Failure::usage(format!(
                "--against {wanted}: these runs do not differ in that, but in {those}"
            ))
        })
    }

    /// The variables that vary, except these and those of repeats.
    pub fn varying_but(&self, but: &[&str]) -> Vec<&str> {
        let keys = self.varying.iter().map(String::as_str);
        keys.filter(|key| !but.contains(key) && !REPEATS.contains(key)).collect()
    }

    /// The variables that name a run.
    pub fn naming(&self) -> Vec<&str> {
        let ranks = (!self.varying.iter().any(|key| key == RANKS)).then_some(RANKS);
        self.varying.iter().map(String::as_str).chain(ranks).collect()
    }

    /// The finished runs in named groups, whose members are repeats or differ only in `but`. Our
    /// card's come first.
    pub fn series(&self, but: &[&str]) -> Vec<(String, Vec<&Run>)> {
        let mut series = grouped(self.finished(), &self.varying_but(but));
        series.sort_by_key(|(_, members)| !members.iter().any(|run| run.has_our_card()));
        series
    }

    /// That which suits the middle run.
    pub fn time_unit(&self) -> TimeUnit {
        let mut seconds = Vec::from_iter(self.finished().map(Run::seconds));
        seconds.sort_by(f64::total_cmp);
        TimeUnit::suiting(seconds.get(seconds.len() / 2).copied().unwrap_or(0.0))
    }

    pub fn common(&self, key: &str) -> Option<String> {
        self.all
            .first()
            .filter(|_| !self.varying.iter().any(|varying| varying == key))
            .map(|run| run.text(key))
    }

    /// `None` unless it is the same of every run.
    fn shared<T: PartialEq>(&self, of: impl Fn(&Run) -> T) -> Option<T> {
        self.all.first().map(&of).filter(|first| self.all.iter().all(|run| of(run) == *first))
    }

    /// What all the figures assume.
    pub fn conditions(&self) -> String {
        let backend = match self.shared(|run| run.backend) {
            Some(Backend::Rtl) => "the Verilated hardware",
            Some(Backend::Model) => "the reference model, whose timing is approximate",
            None => {
                "the Verilated hardware (rtl) or the reference model, whose timing is approximate"
            }
        };
        let computing = match self.shared(|run| run.settings.host.compute) {
            Some(Compute::None) => " Computing takes no time.",
            Some(Compute::Measured) => " Computing takes the CPU time that was measured.",
            None => "",
        };
        let fixed = ["preset"].into_iter().chain(self.changed.iter().map(String::as_str));
        let fixed = fixed.filter_map(|key| Some(format!("{key}={}", self.common(key)?)));
        let fixed: Vec<_> = fixed.collect();
        let fixed = if fixed.is_empty() { vec!["several presets".into()] } else { fixed };
        format!(
            "All figures are simulated on {backend}, with {} and otherwise the defaults.{computing}{}",
            fixed.join(", "),
            self.custom_presets()
        )
    }

    /// A sentence on each preset that its name does not explain.
    fn custom_presets(&self) -> String {
        let (usual, mut seen) = (matchwire_presets::datacenter(), HashSet::new());
        let presets = self.all.iter().map(|run| run.settings.preset);
        let custom = presets.filter(|one| !matchwire_presets::built_in().contains(one));
        let sentence = |preset: Preset| match &differences(preset, usual)[..] {
            [] => format!(" {} has the sizes of {}.", preset.name(), usual.name()),
            sizes => format!(" {} is {} with {}.", preset.name(), usual.name(), sizes.join(", ")),
        };
        custom.filter(|&one| seen.insert(one)).take(MOST_CUSTOM_PRESETS).map(sentence).collect()
    }
}

/// Those of the settings that all runs share, and that are not the defaults.
fn changed(all: &[Run], keys: &[String]) -> Vec<String> {
    let (first, defaults) = (&all[0], Settings::defaults(all[0].settings.preset).to_config());
    let is_changed = |key: &&String| {
        defaults.get(*key).is_some_and(|default| default != first.value(key))
            && all.iter().all(|run| run.value(key) == first.value(key))
    };
    keys.iter().filter(is_changed).cloned().collect()
}

/// By their labels, in the order in which those first come.
pub fn grouped<'a>(
    runs: impl IntoIterator<Item = &'a Run>,
    keys: &[&str],
) -> Vec<(String, Vec<&'a Run>)> {
    let (mut groups, mut places) = (Vec::<(String, Vec<_>)>::new(), HashMap::new());
    for run in runs {
        let place = *places.entry(run.label(keys)).or_insert_with_key(|name| {
            groups.push((name.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(run);
    }
    groups
}

/// A baseline is never named without saying what it is.
fn in_words(key: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(name) if key == MATCHING && name != "hash" => {
            format!("{name} (cost model)")
        }
        _ => text_of(value),
    }
}

/// Numbers by size, and then all else by its text.
pub fn order(a: &Value, b: &Value) -> Ordering {
    let number = |value: &Value| value.as_f64().unwrap_or(f64::INFINITY);
    number(a).total_cmp(&number(b)).then_with(|| text_of(a).cmp(&text_of(b)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

fn flat(value: &Value) -> Value {
    match value {
        Value::Array(_) | Value::Object(_) => value.to_string().into(),
        _ => value.clone(),
    }
}
