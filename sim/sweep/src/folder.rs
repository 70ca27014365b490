//! A sweep's folder. It has no index: each file says for itself what it is of.

use crate::plan::{Plan, Point};
use matchwire_report::{FAILED_EXTENSION, Failed, Origin, Stored};
use matchwire_system::Failure;
use matchwire_system::output::Destination;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub struct SweepFolder<'a> {
    folder: &'a Path,
    /// The names of the points that had a report at the start.
    done: HashSet<&'a str>,
    plan: &'a Plan,
    /// What every report must be of. It lacks the files that are known to be output.
    pub origin: Origin,
}

impl<'a> SweepFolder<'a> {
    /// Makes the folder if need be. Refuses one with results of anything else.
    pub fn open(folder: &'a Path, plan: &'a Plan, mut origin: Origin) -> Result<Self, Failure> {
        fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(
            |error| {
                let folder = folder.display();
                Failure::usage(format!(
                    "cannot write into {folder}: {error}. Name another folder with -o."
                ))
            },
        )?;
        let (mut done, mut outputs) = (HashSet::new(), HashSet::new());
        for path in Stored::paths_in(folder)? {
            let stored = match Stored::read(&path) {
                Ok(stored) => stored,
                // Another shard has just dealt with it.
                Err(_) if !path.exists() => continue,
                Err(why) => {
                    return Err(Failure::usage(format!(
                        "{why}\nRemove it, or name another folder with -o."
                    )));
                }
            };
            let conditions = stored.conditions();
            let change =
                conditions.origin.change(&origin).or_else(|| plan.least_difference(conditions));
            let is_it = |point: &&Point| {
                point.ranks == stored.ranks() && plan.difference(point, conditions).is_none()
            };
            let point = plan.points.iter().find(is_it);
            match (change, &stored.outcome) {
                (None, Ok(_)) => {
                    done.extend(point.map(|point| point.name.as_str()));
                    let files = origin.inputs.keys().cloned();
                    outputs
                        .extend(files.filter(|file| !conditions.origin.inputs.contains_key(file)));
                }
                (Some(change), Ok(_)) => return Err(of_another_sweep(&path, &change)),
                // A failure holds no result. It stays only until its point is tried again.
                (None, Err(_))
                    if point.is_none_or(|point| path.file_stem() == Some(point.name.as_ref())) => {}
                (_, Err(_)) => remove(&path)?,
            }
        }
        origin.inputs.retain(|file, _| !outputs.contains(file));
        Ok(Self { folder, done, plan, origin })
    }

    pub fn path(&self, point: &Point, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", point.name))
    }

    pub fn has(&self, point: &Point) -> bool {
        self.done.contains(point.name.as_str())
    }

    /// The point's log, emptied, once no other process is at that point. `None` if one has done it.
    pub fn claim(&self, point: &Point) -> Result<Option<File>, Failure> {
        let [path, report] = ["log", "json"].map(|ending| self.path(point, ending));
        let claim = || {
            let log = File::options().read(true).append(true).create(true).open(&path)?;
            // Some network file systems have no locks, and then two may do the same work.
            log.lock().ok();
            if report.exists() { Ok(None) } else { log.set_len(0).map(|()| Some(log)) }
        };
        let log = claim().map_err(|error| cannot_write(&path, &error))?;
        if log.is_none() {
            let stored = Stored::read(&report)?;
            let conditions = stored.conditions();
            let change = self
                .origin
                .change(&conditions.origin)
                .map(|_| "its program or input was another".into());
            if let Some(change) = change.or_else(|| self.plan.difference(point, conditions)) {
                return Err(of_another_sweep(&report, &change));
            }
        }
        Ok(log)
    }

    pub fn set_failure(&self, point: &Point, failed: Option<&Failed>) -> Result<(), Failure> {
        let path = self.path(point, FAILED_EXTENSION);
        match failed {
            Some(failed) => {
                Destination::check("-o", &path)?.write(&matchwire_report::to_json(failed))
            }
            None => remove(&path),
        }
    }

    pub fn discard(&self, point: &Point) -> Result<(), Failure> {
        remove(&self.path(point, "json"))
    }
}

fn of_another_sweep(report: &Path, change: &str) -> Failure {
    let report = report.display();
    Failure::usage(format!(
        "{report} is of another sweep: {change}. Name another folder with -o, or remove this one."
    ))
}

fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::internal(format!("cannot write {}: {error}", path.display()))
}
