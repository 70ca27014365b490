//! Starting and ending a recording, and taking one in a program's place.

use crate::cluster::{Cluster, ClusterOptions};
use crate::program;
use matchwire_recording::{Header, Recording, write_end, write_header};
use matchwire_report::{InputSnapshot, Origin};
use matchwire_settings::{Backend, Settings, changes_wall_time_only, text_of};
use matchwire_system::output::Destination;
use matchwire_system::{Failure, cannot};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

/// The file that the ranks append to. It has no name until it is kept.
pub fn start(
    destination: &Destination,
    cluster: &Cluster,
    command: &[OsString],
    ranks: usize,
) -> Result<File, Failure> {
    let Settings { preset, .. } = cluster.settings;
    let defaults = Settings::defaults(preset).to_config();
    let settings = cluster.settings.to_config().into_iter();
    let settings =
        settings.filter(|(key, value)| defaults[key] != *value && !changes_wall_time_only(key));
    let header = Header {
        command: command.iter().map(|word| word.to_string_lossy().into()).collect(),
        ranks: ranks as u16,
        backend: cluster.backend.to_string(),
        preset: preset.name().into(),
        sizes: (matchwire_presets::named(preset.name()) != Some(preset))
            .then(|| matchwire_presets::to_toml(preset)),
        settings: settings.map(|(key, value)| format!("{key}={}", text_of(&value))).collect(),
    };
    let draft = destination.draft()?;
    fcntl(&draft, FcntlArg::F_SETFL(OFlag::O_APPEND)).map_err(cannot("start the recording"))?;
    write_header(&draft, &header).map_err(cannot("start the recording"))?;
    Ok(draft)
}

pub fn keep(destination: &Destination, draft: File) -> Result<(), Failure> {
    write_end(&draft).map_err(cannot("end the recording"))?;
    destination.keep(draft)
}

/// What a command line names to be run.
pub enum Subject {
    Program { file: PathBuf, command: Vec<OsString> },
    Recording(Recording),
}

impl Subject {
    pub fn find(command: &[OsString]) -> Result<Self, Failure> {
        Ok(match Self::recording(command)? {
            Some(recording) => Self::Recording(recording),
            None => Self::Program { file: program::find(&command[0])?, command: command.into() },
        })
    }

    /// `None` if the command's first word is anything else.
    pub fn recording(command: &[OsString]) -> Result<Option<Recording>, Failure> {
        match command {
            [] => Ok(None),
            [first, ..] if !Recording::is_one(first.as_ref()) => Ok(None),
            [only] => Recording::open(only.as_ref()).map(Some).map_err(Failure::usage),
            _ => Err(Failure::usage("a recording takes no arguments; put any options before it")),
        }
    }

    /// As a report of it will have it.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Program { file, command } => InputSnapshot::new(file, command).origin,
            Self::Recording(recording) => origin_of(recording),
        }
    }

    /// Those that were `asked` for, which a recording has already.
    pub fn ranks(&self, asked: Option<usize>) -> Result<usize, Failure> {
        match self {
            Self::Recording(recording) => ranks_of(recording, asked),
            Self::Program { .. } => {
                asked.ok_or_else(|| Failure::usage("give the number of ranks, as in -n 4"))
            }
        }
    }

    /// Refuses settings under which it would give a misleading time.
    pub fn check(&self, settings: &Settings) -> Result<(), Failure> {
        let Self::Recording(recording) = self else { return Ok(()) };
        check_computing(recording, settings)
    }
}

pub fn origin_of(recording: &Recording) -> Origin {
    let command = recording.header.command.clone();
    Origin { command, ..InputSnapshot::new(recording.path(), &[]).origin }
}

pub fn ranks_of(recording: &Recording, asked: Option<usize>) -> Result<usize, Failure> {
    let (ranks, path) = (usize::from(recording.header.ranks), recording.path().display());
    match asked.filter(|&asked| asked != ranks) {
        None => Ok(ranks),
        Some(asked) => Err(Failure::usage(format!(
            "{path} was recorded with -n {ranks}; leave out -n, or record again with -n {asked}"
        ))),
    }
}

pub fn check_computing(recording: &Recording, settings: &Settings) -> Result<(), Failure> {
    let lacks_it =
        |setting: &String| ["host.compute=none", "host.compute_scale=0.0"].contains(&&**setting);
    let is_wanted = settings.host.time_per_cpu_time() > 0.0;
    match recording.header.settings.iter().find(|setting| is_wanted && lacks_it(setting)) {
        None => Ok(()),
        Some(setting) => Err(Failure::usage(format!(
            "{} was recorded with {setting}, so it has no computing; record it again without that",
            recording.path().display()
        ))),
    }
}

/// Which of the cluster's options the user has left open.
#[derive(Clone, Copy)]
pub struct Unsaid {
    pub backend: bool,
    pub preset: bool,
}

impl ClusterOptions {
    /// Takes from a recording whatever the user has not said.
    pub fn start_from(&mut self, recording: &Recording, unsaid: Unsaid) -> Result<(), Failure> {
        let Header { backend, preset, sizes, settings, .. } = &recording.header;
        let recorded = Backend::ALL.iter().find(|known| known.to_string() == *backend);
        self.backend = recorded.copied().filter(|_| unsaid.backend).unwrap_or(self.backend);
        if unsaid.preset {
            let sizes = sizes.as_ref().map(|sizes| matchwire_presets::parse(sizes.as_bytes()));
            self.settings.preset.given = preset.into();
            self.settings.preset.recorded = sizes.transpose().map_err(Failure::usage)?;
        }
        self.settings.recorded.clone_from(settings);
        Ok(())
    }
}
