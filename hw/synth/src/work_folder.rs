//! The folder in which the tools work, within the user's. Results leave it only when whole.

use matchwire_system::Failure;
use matchwire_system::output;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const WORK: &str = "matchwire-work";
/// Where the last results that a run has displaced are kept.
const EARLIER: &str = "matchwire-earlier";
const LOCK: &str = "lock";
const SCRATCH: &str = "scratch";

pub struct WorkFolder {
    folder: PathBuf,
    results: &'static [&'static str],
    _lock: File,
}

/// A folder for a tool's temporary files, which goes when this is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    /// Within the work folder.
    pub fn name(&self) -> &'static str {
        SCRATCH
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl WorkFolder {
    /// Moves an earlier run's results aside, so that none is taken for this one's.
    pub fn start(
        output: &Path,
        results: &'static [&'static str],
        inputs: &[PathBuf],
    ) -> Result<Self, Failure> {
        let refuse = |cause: String| {
            Failure::usage(format!("cannot write -o {}: {cause}", output.display()))
        };
        let own = results.iter().chain(&[WORK, EARLIER]);
        let own = Vec::from_iter(own.filter_map(|name| output.join(name).canonicalize().ok()));
        let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
        if let Some(input) = inputs.find(|input| own.iter().any(|path| input.starts_with(path))) {
            return Err(refuse(format!(
                "that would overwrite {}; use another folder",
                input.display()
            )));
        }
        if let Some(name) = results.iter().find(|name| output.join(name).is_dir()) {
            return Err(refuse(format!("its {name} is a folder; use another")));
        }
        let folder = output.join(WORK);
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::options().create(true).append(true).open(folder.join(LOCK)))
            .map_err(|error| refuse(error.to_string()))?;
        lock.try_lock().map_err(|_| {
            let output = output.display();
            Failure::usage(format!("another synthesis is at work in {output}; use another folder"))
        })?;
        let work = Self { folder, results, _lock: lock };
        set_aside(output, results)
            .and_then(|()| work.remove(|_| true))
            .map_err(|error| refuse(error.to_string()))?;
        Ok(work)
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Failure> {
        let file = self.file(name);
        fs::write(&file, text).map_err(|error| cannot_write(&file, &error))
    }

    pub fn rename(&self, name: &str, new_name: &str) -> Result<(), Failure> {
        let file = self.file(new_name);
        fs::rename(self.file(name), &file).map_err(|error| cannot_write(&file, &error))
    }

    /// Unlike the files beside it, it is still there in the next run.
    pub fn make_folder(&self, name: &str) -> Result<(), Failure> {
        let folder = self.file(name);
        fs::create_dir_all(&folder).map_err(|error| cannot_write(&folder, &error))
    }

    pub fn scratch(&self) -> Result<Scratch, Failure> {
        self.make_folder(SCRATCH).map(|()| Scratch(self.file(SCRATCH)))
    }

    pub fn publish(&self, names: &[&str]) -> Result<(), Failure> {
        if let Some(name) = names.iter().find(|name| !self.file(name).is_file()) {
            let folder = self.folder.display();
            return Err(Failure::internal(format!(
                "the tools left no {name}; see the logs in {folder}"
            )));
        }
        names.iter().try_for_each(|name| {
            let published = self.folder.with_file_name(name);
            fs::rename(self.file(name), &published)
                .map_err(|error| cannot_write(&published, &error))?;
            output::note(&format!("wrote {}", published.display()));
            Ok(())
        })
    }

    /// After a failure: removes what could pass for a result. If the tools were `stopped`, any file
    /// may be half written, and only their logs stay.
    pub fn abandon(&self, stopped: bool) {
        // The failure itself is what the user must hear of.
        let _ = self
            .remove(|name| self.results.contains(&name) || (stopped && !name.ends_with(".log")));
    }

    fn remove(&self, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
        fs::read_dir(&self.folder)?.try_for_each(|entry| {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let stays = name == LOCK || entry.file_type()?.is_dir() || !is_unwanted(&name);
            if stays { Ok(()) } else { fs::remove_file(entry.path()) }
        })
    }
}

fn set_aside(output: &Path, results: &[&str]) -> io::Result<()> {
    let earlier = output.join(EARLIER);
    if results.iter().all(|name| output.join(name).symlink_metadata().is_err()) {
        return Ok(());
    }
    fs::create_dir_all(&earlier)?;
    for name in results {
        // Results of two runs must not mix there either.
        let moved = fs::rename(output.join(name), earlier.join(name));
        match moved.or_else(|error| {
            if is_absent(&error) { fs::remove_file(earlier.join(name)) } else { Err(error) }
        }) {
            Err(error) if !is_absent(&error) => return Err(error),
            _ => {}
        }
    }
    output::note(&format!("moved the earlier results to {}", earlier.display()));
    Ok(())
}

fn is_absent(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

fn cannot_write(file: &Path, error: &io::Error) -> Failure {
    Failure::internal(format!("cannot write {}: {error}", file.display()))
}
