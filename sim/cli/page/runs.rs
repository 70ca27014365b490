//! Stored runs, and the variables that tell them apart.

use crate::report::{Report, Stored};
use crate::settings::{Settings, text_of};
use matchwire_engine::Failure;
use matchwire_spec::Preset;
use serde_json::{Map, Value};
use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 10_000;
pub const RANKS: &str = "ranks";
/// Runs that differ in these alone are repeats.
const REPEATS: [&str; 2] = ["seed", "file"];

pub struct Run {
    pub stored: Stored,
    /// Its program, ranks, backend, preset and settings, and its file.
    pub variables: Map<String, Value>,
}

pub struct Runs {
    /// In the order of their variables.
    pub all: Vec<Run>,
    /// The variables that differ between runs.
    pub varying: Vec<String>,
    /// The settings that do not, but are not the defaults.
    pub changed: Vec<String>,
}

impl Run {
    fn new(mut stored: Stored) -> Self {
        let (conditions, ranks) = (stored.conditions(), stored.ranks());
        let mut command = conditions.origin.command.clone();
        if let Some(program) = command.first_mut() {
            *program = file_name(program.as_ref());
        }
        let program =
            if command.is_empty() { "an unnamed program".into() } else { command.join(" ") };
        let mut variables = Map::new();
        variables.insert("program".into(), program.into());
        variables.insert("build".into(), conditions.origin.build().into());
        variables.insert("matchwire".into(), conditions.origin.simulator().into());
        variables.insert(RANKS.into(), ranks.into());
        variables.insert("backend".into(), conditions.backend.to_string().into());
        variables.insert("preset".into(), conditions.preset.clone().into());
        // A setting that a report lacks is newer than it, and its default is how things were.
        let mut config = Settings::defaults(preset(&conditions.preset)).values;
        config.extend(conditions.config.clone());
        let is_of_the_run =
            |(key, _): &(String, Value)| key.contains('.') && !key.starts_with("sim.");
        variables.extend(config.clone().into_iter().filter(is_of_the_run));
        variables.insert("seed".into(), config["seed"].clone());
        variables.insert("file".into(), stored.path.to_string_lossy().into());
        if let Ok(report) = &mut stored.outcome {
            report.conditions.matching = in_words("nic.matching", &config["nic.matching"]);
            report.conditions.config = config;
        }
        Self { stored, variables }
    }

    pub fn value(&self, key: &str) -> &Value {
        self.variables.get(key).unwrap_or(&Value::Null)
    }

    pub fn text(&self, key: &str) -> String {
        in_words(key, self.value(key))
    }

    /// Names it by these variables.
    pub fn label(&self, keys: &[&str]) -> String {
        let part = |&key: &&str| match key {
            "program" | "file" | "nic.matching" => self.text(key),
            RANKS => format!("{} ranks", self.text(key)),
            _ => format!("{key}={}", self.text(key)),
        };
        keys.iter().map(part).collect::<Vec<_>>().join(", ")
    }
}

impl Runs {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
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
        // A sweep may have been killed between writing a point's report and forgetting its failure.
        files.retain(|file| {
            file.extension() != Some("failed".as_ref()) || !file.with_extension("json").exists()
        });
        let read = |file: &PathBuf| Stored::read(file).map(Run::new);
        Ok(Self::new(files.iter().map(read).collect::<Result<_, _>>()?))
    }

    fn new(mut all: Vec<Run>) -> Self {
        let mut keys: Vec<_> = all.iter().flat_map(|run| run.variables.keys().cloned()).collect();
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.clone()));
        all.sort_by(|a, b| {
            let keys = keys.iter().filter(|key| !["build", "matchwire"].contains(&key.as_str()));
            keys.map(|key| order(a.value(key), b.value(key)))
                .find(|o| o.is_ne())
                .unwrap_or(Ordering::Equal)
        });
        let Some(first) = all.first() else {
            return Self { all, varying: Vec::new(), changed: Vec::new() };
        };
        let differs = |key: &str| all.iter().any(|run| run.value(key) != first.value(key));
        let known = || all.iter().filter(|run| !run.stored.conditions().origin.inputs.is_empty());
        let count =
            |keys: &[&str]| known().map(|run| run.label(keys)).collect::<HashSet<_>>().len();
        let has_namesakes = count(&["program", "build"]) > count(&["program"]);
        let varies = |key: &String| match key.as_str() {
            "build" => has_namesakes,
            "matchwire" => count(&["matchwire"]) > 1,
            "file" => false,
            _ => differs(key),
        };
        let defaults = Settings::defaults(preset(&first.stored.conditions().preset)).values;
        let is_changed = |key: &&String| {
            defaults.get(*key).is_some_and(|default| default != first.value(key) && !differs(key))
        };
        let changed = keys.iter().filter(is_changed).cloned().collect();
        Self { varying: keys.into_iter().filter(varies).collect(), changed, all }
    }

    pub fn reports(&self) -> impl Iterator<Item = (&Run, &Report)> {
        self.all.iter().filter_map(|run| Some((run, run.stored.outcome.as_ref().ok()?)))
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

    /// The reports in named groups, whose members differ only in `against` or are repeats.
    pub fn series(&self, against: &str) -> Vec<(String, Vec<(&Run, &Report)>)> {
        let keys = self.varying.iter().map(String::as_str);
        let keys: Vec<_> = keys.filter(|key| *key != against && !REPEATS.contains(key)).collect();
        let mut series: Vec<(String, Vec<_>)> = Vec::new();
        for (run, report) in self.reports() {
            let name = run.label(&keys);
            match series.iter_mut().find(|(known, _)| *known == name) {
                Some((_, members)) => members.push((run, report)),
                None => series.push((name, vec![(run, report)])),
            }
        }
        series
    }

    pub fn common(&self, key: &str) -> Option<String> {
        self.all
            .first()
            .filter(|_| !self.varying.iter().any(|varying| varying == key))
            .map(|run| run.text(key))
    }

    /// What all the figures assume.
    pub fn conditions(&self) -> String {
        let backend = match self.common("backend").as_deref() {
            Some("rtl") => "the Verilated hardware",
            Some(_) => "the reference model, whose timing is approximate",
            None => {
                "the Verilated hardware (rtl) or the reference model, whose timing is approximate"
            }
        };
        let computing = match self.common("host.compute").as_deref() {
            Some("none") => " Computing takes no time.",
            Some(_) => " Computing takes the CPU time that was measured.",
            None => "",
        };
        let fixed = ["preset"].into_iter().chain(self.changed.iter().map(String::as_str));
        let fixed = fixed.filter_map(|key| Some(format!("{key}={}", self.common(key)?)));
        let fixed: Vec<_> = fixed.collect();
        let fixed = if fixed.is_empty() { vec!["several presets".into()] } else { fixed };
        format!(
            "All figures are simulated on {backend}, with {} and otherwise the defaults.{computing}",
            fixed.join(", ")
        )
    }
}

pub fn preset(name: &str) -> Preset {
    Preset::ALL.into_iter().find(|preset| preset.name() == name).unwrap_or_default()
}

/// A baseline is never named without saying what it is.
fn in_words(key: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(name) if key == "nic.matching" && name != "hash" => {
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
