//! The points of a sweep: every combination of its rank counts and settings.

use crate::arguments::{Backend, Shard, SweepArguments};
use crate::cluster;
use crate::report::{Conditions, Origin};
use crate::settings::Settings;
use matchwire_shell::Failure;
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
}

pub struct Plan {
    /// The quickest first.
    pub points: Vec<Point>,
    backend: Backend,
    /// The keys that have several values.
    swept: Vec<String>,
}

impl Plan {
    /// Refuses a sweep of which any point could not even start.
    pub fn new(arguments: &SweepArguments) -> Result<Self, Failure> {
        let (base, lists) = Settings::load_lists(&arguments.options.cluster.settings)?;
        let mut rank_counts = arguments.ranks.clone();
        rank_counts.sort_unstable();
        rank_counts.dedup();
        let sizes = lists.iter().map(|(_, values)| values.len());
        let count = sizes.fold(rank_counts.len(), usize::saturating_mul);
        if count > MOST_POINTS {
            return Err(Failure::usage(format!(
                "that makes {count} points, but a sweep may have at most {MOST_POINTS}; split it"
            )));
        }
        let point = |ranks| Point { name: format!("n{ranks}"), ranks, settings: base.clone() };
        let mut points: Vec<_> = rank_counts.into_iter().map(point).collect();
        for (key, values) in &lists {
            let each =
                points.iter().flat_map(|point| values.iter().map(move |v| point.with(key, v)));
            points = each.collect();
        }
        for Point { name, ranks, settings } in &points {
            cluster::topology(settings, *ranks)
                .map_err(|why| Failure::usage(format!("{name}: {why}")))?;
        }
        for point in points.iter_mut().filter(|point| point.name.len() > LONGEST_NAME) {
            point.name = format!("n{},{:016x}", point.ranks, xxh3_64(point.name.as_bytes()));
        }
        let swept = lists.into_iter().map(|(key, _)| key).collect();
        Ok(Self { points, backend: arguments.options.cluster.backend, swept })
    }

    pub fn conditions(&self, point: &Point, origin: &Origin) -> Conditions {
        Conditions::new(
            origin.clone(),
            cluster::backend(self.backend, &point.settings),
            &point.settings,
        )
    }

    /// The first thing by which a stored run is not of this point, whatever its ranks.
    pub fn difference(&self, point: &Point, stored: &Conditions) -> Option<String> {
        let own = self.conditions(point, &stored.origin);
        // These change wall time alone.
        let counts = |key: &String| !key.starts_with("sim.") || self.swept.contains(key);
        let mut settings = own.config.iter().filter(|(key, _)| counts(key));
        if own.preset != stored.preset {
            Some(format!("its preset was {}", stored.preset))
        } else if let Some((key, _)) =
            settings.find(|(key, value)| stored.config.get(*key) != Some(value))
        {
            Some(format!("its {key} was {}", stored.config.get(key).unwrap_or(&Value::Null)))
        } else {
            (own.backend != stored.backend).then(|| format!("its backend was {}", stored.backend))
        }
    }

    /// The same against the point that is most like it. `None` if some point has its settings.
    pub fn least_difference(&self, stored: &Conditions) -> Option<String> {
        let likeness = |point: &&Point| {
            let is_same =
                |key: &&String| point.settings.values.get(*key) == stored.config.get(*key);
            self.swept.iter().filter(is_same).count()
        };
        self.difference(self.points.iter().max_by_key(likeness)?, stored)
    }

    pub fn share(&self, Shard { index, count }: Shard) -> impl Iterator<Item = &Point> {
        self.points.iter().skip((index + count - 1) % count).step_by(count)
    }
}

impl Point {
    fn with(&self, key: &str, value: &Value) -> Self {
        let mut settings = self.settings.clone();
        settings.values[key] = value.clone();
        let name = format!("{},{key}={}", self.name, crate::settings::text_of(value));
        Self { name, ranks: self.ranks, settings }
    }
}
