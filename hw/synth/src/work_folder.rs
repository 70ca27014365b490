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
pub const RESULTS: [&str; 3] = ["netlist.v", "matchwire.bit", "synthesis.json"];

pub struct WorkFolder {
    folder: PathBuf,
    _lock: File,
}

impl WorkFolder {
    /// Moves an earlier run's results aside, so that none is taken for this one's.
    pub fn start(output: &Path, input: Option<&Path>) -> Result<Self, Failure> {
        let refuse = |cause: String| {
            Failure::usage(format!("cannot write -o {}: {cause}", output.display()))
        };
        let own = RESULTS.into_iter().chain([WORK, EARLIER]).map(|name| output.join(name));
        if let Some(input) = input.and_then(|input| input.canonicalize().ok())
            && own.filter_map(|path| path.canonicalize().ok()).any(|path| input.starts_with(path))
        {
            return Err(refuse(format!(
                "that would overwrite {}; use another folder",
                input.display()
            )));
        }
        if let Some(name) = RESULTS.into_iter().find(|name| output.join(name).is_dir()) {
            return Err(refuse(format!("its {name} is a folder; use another")));
        }
        let folder = output.join(WORK);
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::options().create(true).append(true).open(folder.join(LOCK)))
            .map_err(|error| refuse(error.to_string()))?;
        lock.try_lock().map_err(|_| {
            let output = output.display();
            Failure::usage(format!("another synth is at work in {output}; use another folder"))
        })?;
        let work = Self { folder, _lock: lock };
        set_aside(output)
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
        let _ = self.remove(|name| RESULTS.contains(&name) || (stopped && !name.ends_with(".log")));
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

fn set_aside(output: &Path) -> io::Result<()> {
    let earlier = output.join(EARLIER);
    if RESULTS.iter().all(|name| output.join(name).symlink_metadata().is_err()) {
        return Ok(());
    }
    fs::create_dir_all(&earlier)?;
    for name in RESULTS {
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
