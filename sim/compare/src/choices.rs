//! The settings that are compared: every combination of the lists.

use matchwire_job::{ClusterOptions, Subject};
use matchwire_settings::{Backend, Compute, Config, SettingList, Settings, text_of};
use matchwire_system::Failure;

const MOST_CHOICES: usize = 40;

#[derive(Clone)]
pub struct Candidate {
    pub settings: Settings,
    /// Those that have a list.
    pub varied: Config,
}

pub struct Choices {
    pub all: Vec<Candidate>,
    /// One for all, or the model's error would pass for a difference.
    pub backend: Backend,
}

impl Choices {
    /// Refuses them if any could not even start.
    pub fn new(cluster: &ClusterOptions, subject: &Subject, ranks: usize) -> Result<Self, Failure> {
        let (settings, lists) = cluster.settings.load_choices()?;
        let count = lists.iter().map(|list| list.values.len()).fold(1, usize::saturating_mul);
        if !(2..=MOST_CHOICES).contains(&count) {
            return Err(Failure::usage(format!(
                "give from 2 to {MOST_CHOICES} choices to compare, not {count}, as in \
                 --set nic.matching=host-hash,hash"
            )));
        }
        let mut all = vec![Candidate { settings, varied: Config::new() }];
        for SettingList { key, values } in &lists {
            let with = |mut choice: Candidate, value: &serde_json::Value| {
                choice.settings.set(key, &text_of(value)).expect("it has taken that before");
                choice.varied.insert((*key).into(), value.clone());
                choice
            };
            let each =
                all.iter().flat_map(|one| values.iter().map(|value| with(one.clone(), value)));
            all = each.collect();
        }
        for Candidate { settings, .. } in &all {
            settings.topology(ranks).map_err(Failure::usage)?;
            subject.check(settings)?;
        }
        let has_it =
            |choice: &Candidate| choice.settings.backend(cluster.backend) == cluster.backend;
        let backend = if all.iter().all(has_it) { cluster.backend } else { Backend::Model };
        if backend == Backend::Rtl {
            cluster.require_rtl(&settings)?;
        }
        Ok(Self { all, backend })
    }

    /// Each repeat has a seed of its own.
    pub fn for_replay(&self, choice: usize, repeat: usize) -> Settings {
        let settings = self.all[choice].settings;
        // A seed is written as one of TOML's integers.
        let seed = settings.seed.wrapping_add(repeat as u64) % (1 << 63);
        Settings { seed, ..settings }
    }

    /// The choices take turns, so that what timing decides is not all of one's making.
    pub fn for_recording(&self, repeat: usize) -> (usize, Settings) {
        let choice = repeat % self.all.len();
        let mut settings = self.for_replay(choice, repeat);
        let computes = |choice: &Candidate| choice.settings.host.time_per_cpu_time() > 0.0;
        if settings.host.time_per_cpu_time() == 0.0 && self.all.iter().any(computes) {
            (settings.host.compute, settings.host.compute_scale) = (Compute::Measured, 1.0);
        }
        (choice, settings)
    }
}

pub fn name_of(varied: &Config) -> String {
    let settings = varied.iter().map(|(key, value)| format!("{key}={}", text_of(value)));
    Vec::from_iter(settings).join(" with ")
}
