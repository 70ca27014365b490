//! What the user has asked to run.

use crate::outputs::OutputPaths;
use crate::program;
use matchwire_engine::Application;
use matchwire_recording::Recording;
use matchwire_report::paths_in_argument;
use matchwire_system::Failure;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub type Variables = Vec<(OsString, OsString)>;

/// One program of a job: what stands between two colons of `mpiexec`'s command line.
#[derive(Clone, Default)]
pub struct Section {
    pub ranks: Option<usize>,
    pub environment: Variables,
    pub folder: Option<PathBuf>,
    /// The program and its arguments.
    pub command: Vec<OsString>,
}

#[derive(Default)]
pub struct Request {
    /// All the words from the first program on, for the report.
    pub command: Vec<OsString>,
    pub sections: Vec<Section>,
    /// For every section, which may override it.
    pub environment: Variables,
    /// Each line of output starts with its rank.
    pub labels: bool,
    /// Options of other launchers that mean nothing here.
    pub ignored: Vec<String>,
    /// The words of the launcher's options, some of which may name files.
    pub option_words: Vec<OsString>,
    pub outputs: OutputPaths,
}

impl Request {
    /// Finds each section's program and folder.
    pub fn applications(&self) -> Result<Vec<Application>, Failure> {
        let application = |section: &Section| {
            let enter = |folder: &PathBuf| {
                let refusal = |error| {
                    Failure::usage(format!("cannot use -wdir {}: {error}", folder.display()))
                };
                folder.join(".").metadata().and_then(|_| folder.canonicalize()).map_err(refusal)
            };
            let folder = section.folder.as_ref().map(enter).transpose()?;
            let program = match Path::new(&section.command[0]) {
                recording if self.command.len() == 1 && Recording::is_one(recording) => {
                    recording.into()
                }
                _ => program::find_for(folder.as_deref(), &section.command[0])?,
            };
            Ok(Application {
                ranks: section.ranks.unwrap_or(1),
                program,
                arguments: section.command[1..].into(),
                environment: [&*self.environment, &section.environment].concat(),
                folder,
            })
        };
        self.sections.iter().map(application).collect()
    }

    /// The files that the command line may name as input, from wherever a program starts.
    pub(crate) fn named_files(&self) -> Vec<PathBuf> {
        let named = |section: &Section| {
            let paths = section
                .command
                .iter()
                .chain(&self.option_words)
                .flat_map(|word| paths_in_argument(word));
            let folder = section.folder.as_deref().unwrap_or(Path::new("."));
            Vec::from_iter(paths.flat_map(|path| [path.into(), folder.join(path)]))
        };
        self.sections.iter().flat_map(named).collect()
    }
}
