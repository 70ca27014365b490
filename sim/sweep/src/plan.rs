//! The points of a sweep: every combination of its rank counts and settings.

use crate::options::{Shard, SweepOptions};
use matchwire_job::Subject;
use matchwire_report::{Conditions, Origin, differences};
use matchwire_settings::{Backend, Config, SettingList, Settings, changes_wall_time_only, text_of};
use matchwire_system::Failure;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

const MOST_POINTS: usize = 10_000;
/// A file's name may have 255 bytes, and needs room for its ending.
const LONGEST_NAME: usize = 200;

pub struct Point {
    /// Of its files, such as `n16,seed=2`.
    pub name: String,
    pub ranks: usize,
    pub settings: Settings,
    /// Those as its report will have them.
    config: Config,
}

pub struct Plan {
    /// The quickest first.
    pub points: Vec<Point>,
    backend: Backend,
    /// The keys that have several values.
    swept: Vec<&'static str>,
}

impl Plan {
    /// Refuses a sweep of which any point could not even start.
    pub fn new(options: &SweepOptions, recorded: Option<&Subject>) -> Result<Self, Failure> {
        let (base, lists) = options.cluster.settings.load_lists()?;
        let mut rank_counts = options.ranks.clone();
        match recorded {
            Some(recorded) => {
                rank_counts.iter().try_for_each(|&ranks| recorded.ranks(Some(ranks)).map(drop))?;
                rank_counts = vec![recorded.ranks(None)?];
            }
            None if rank_counts.is_empty() => {
                return Err(Failure::usage("give the numbers of ranks, as in -n 4,16"));
            }
            None => {}
        }
        rank_counts.sort_unstable();
        rank_counts.dedup();
        let sizes = lists.iter().map(|list| list.values.len());
        let count = sizes.fold(rank_counts.len(), usize::saturating_mul);
        if count > MOST_POINTS {
            return Err(Failure::usage(format!(
                "that makes {count} points, but a sweep may have at most {MOST_POINTS}; split it"
            )));
        }
        let point = |ranks| Point::new(format!("n{ranks}"), ranks, base);
        let mut points: Vec<_> = rank_counts.into_iter().map(point).collect();
        for SettingList { key, values } in &lists {
            let each =
                points.iter().flat_map(|point| values.iter().map(move |v| point.with(key, v)));
            points = each.collect();
        }
        for Point { name, ranks, settings, .. } in &points {
            settings.topology(*ranks).map_err(|why| Failure::usage(format!("{name}: {why}")))?;
            recorded.iter().try_for_each(|recorded| recorded.check(settings))?;
        }
        let is_on_rtl =
            |point: &Point| point.settings.backend(options.cluster.backend) == Backend::Rtl;
        if points.iter().any(is_on_rtl) {
            options.cluster.require_rtl(&base)?;
        }
        for point in points.iter_mut().filter(|point| point.name.len() > LONGEST_NAME) {
            point.name = format!("n{},{:016x}", point.ranks, xxh3_64(point.name.as_bytes()));
        }
        let swept = lists.into_iter().map(|list| list.key).collect();
        Ok(Self { points, backend: options.cluster.backend, swept })
    }

    pub fn conditions(&self, point: &Point, origin: &Origin) -> Conditions {
        Conditions::new(origin.clone(), point.settings.backend(self.backend), &point.settings)
    }

    /// The first thing by which a stored run is not of this point, whatever its ranks.
    pub fn difference(&self, point: &Point, stored: &Conditions) -> Option<String> {
        let counts =
            |key: &String| !changes_wall_time_only(key) || self.swept.contains(&key.as_str());
        let mut settings = point.config.iter().filter(|(key, _)| counts(key));
        let preset = point.settings.preset;
        if preset.name() != stored.preset.name() {
            Some(format!("its preset was {}", stored.preset.name()))
        } else if preset != stored.preset {
            Some(format!("its preset had {}", differences(stored.preset, preset).join(", ")))
        } else if let Some((key, _)) =
            settings.find(|(key, value)| stored.config.get(*key) != Some(value))
        {
            Some(format!("its {key} was {}", stored.config.get(key).unwrap_or(&Value::Null)))
        } else {
            (point.settings.backend(self.backend) != stored.backend)
                .then(|| format!("its backend was {}", stored.backend))
        }
    }

    /// The same against the point that is most like it. `None` if some point has its settings.
    pub fn least_difference(&self, stored: &Conditions) -> Option<String> {
        let likeness = |point: &&Point| {
            let is_same = |key: &&&str| point.config.get(**key) == stored.config.get(**key);
            self.swept.iter().filter(is_same).count()
        };
        self.difference(self.points.iter().max_by_key(likeness)?, stored)
    }

    pub fn shard(&self, Shard { index, count }: Shard) -> impl Iterator<Item = &Point> {
        self.points.iter().skip((index + count - 1) % count).step_by(count)
    }
}

impl Point {
    fn new(name: String, ranks: usize, settings: Settings) -> Self {
        Self { name, ranks, settings, config: settings.to_config() }
    }

    fn with(&self, key: &str, value: &Value) -> Self {
        let (mut settings, text) = (self.settings, text_of(value));
        settings.set(key, &text).expect("a list has only values that its setting has taken");
        Self::new(format!("{},{key}={text}", self.name), self.ranks, settings)
    }
}
