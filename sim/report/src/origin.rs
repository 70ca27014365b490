//! What a run was of, well enough to tell later whether that has changed.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

/// A larger file is known by its size and its time of change.
const MOST_HASHED_BYTES: u64 = 256 << 20;
/// The key of the command's own file, and that of the program's.
const SIMULATOR: &str = "matchwire";
const PROGRAM: &str = "program";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The program and its arguments, as they were given.
    pub command: Vec<String>,
    /// A hash of matchwire, the program, and each argument that names a file which the run left alone.
    pub inputs: BTreeMap<String, String>,
}

/// The files of a command, as they were before it ran.
pub struct InputSnapshot {
    pub origin: Origin,
    arguments: Vec<(String, PathBuf, Stamp)>,
}

type Stamp = (u64, i64, i64);

impl InputSnapshot {
    /// `program` is the file that the command's first word stands for.
    pub fn new(program: &Path, command: &[OsString]) -> Self {
        let numbered = command.iter().enumerate().skip(1);
        let arguments: Vec<_> = numbered
            .filter_map(|(n, word)| {
                paths_in_argument(word)
                    .find_map(|path| Some((format!("argument {n}"), path.into(), stamp(path)?)))
            })
            .collect();
        let files = [(SIMULATOR, Path::new("/proc/self/exe")), (PROGRAM, program)].into_iter();
        let files = files.chain(
            arguments.iter().map(|(key, path, _): &(_, PathBuf, _)| (key.as_str(), &**path)),
        );
        let origin = Origin {
            command: command.iter().map(|word| word.to_string_lossy().into()).collect(),
            inputs: files.filter_map(|(key, path)| Some((key.into(), hash(path)?))).collect(),
        };
        Self { origin, arguments }
    }

    /// Forgets the arguments that the run has written, since they are its output.
    pub fn after_run(mut self) -> Origin {
        for (key, path, before) in &self.arguments {
            if stamp(path) != Some(*before) {
                self.origin.inputs.remove(key);
            }
        }
        self.origin
    }
}

impl Origin {
    /// The first thing that this one recorded and that is otherwise `now`.
    pub fn change(&self, now: &Self) -> Option<String> {
        if self.command != now.command {
            return Some(format!("its command was `{}`", self.command.join(" ")));
        }
        let (key, _) = self.inputs.iter().find(|(key, hash)| now.inputs.get(*key) != Some(hash))?;
        let word = key.strip_prefix("argument ").map_or(Some(0), |n| n.parse().ok());
        let name = word.and_then(|n| self.command.get(n)).filter(|_| key != SIMULATOR);
        Some(format!("{} has changed since", name.unwrap_or(key)))
    }

    /// A short name for the matchwire that ran them.
    pub fn simulator(&self) -> String {
        self.inputs.get(SIMULATOR).map_or(String::new(), |hash| hash.chars().take(8).collect())
    }

    /// A short name for the files that were run.
    pub fn build(&self) -> String {
        let mut hasher = Xxh3::new();
        let own = self.inputs.iter().filter(|(key, _)| *key != SIMULATOR);
        own.for_each(|(_, hash)| hasher.update(hash.as_bytes()));
        format!("{:08x}", hasher.digest() as u32)
    }
}

/// The files that it may name: all of it, or what follows `=`.
pub fn paths_in_argument(word: &OsStr) -> impl Iterator<Item = &Path> + Clone {
    let value = word.to_str().and_then(|word| Some(Path::new(word.split_once('=')?.1)));
    [Path::new(word)].into_iter().chain(value)
}

/// `None` unless it is an ordinary file.
fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

fn hash(path: &Path) -> Option<String> {
    let (stamp, mut hasher) = (stamp(path)?, Xxh3::new());
    if stamp.0 > MOST_HASHED_BYTES {
        hasher.update(format!("{stamp:?}").as_bytes());
    } else {
        let (mut file, mut block) = (File::open(path).ok()?.take(stamp.0), vec![0; 1 << 16]);
        while let bytes @ 1.. = file.read(&mut block).ok()? {
            hasher.update(&block[..bytes]);
        }
    }
    Some(format!("{:032x}", hasher.digest128()))
}
