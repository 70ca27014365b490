//! The files that a run writes, kept apart from each other and from what it reads.

use crate::cluster::Cluster;
use matchwire_report::has_extension;
use matchwire_settings::Backend;
use matchwire_system::Failure;
use matchwire_system::output::{Destination, would_replace};
use std::path::{Path, PathBuf};

/// The files that the user has asked for.
#[derive(Clone, Default)]
pub struct OutputPaths {
    pub report: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub wave: Option<PathBuf>,
    pub record: Option<PathBuf>,
}

pub struct Outputs {
    pub report: Option<Destination>,
    pub trace: Option<Destination>,
    pub wave: Option<Destination>,
    pub record: Option<Destination>,
}

impl Outputs {
    /// Removes what an earlier run left there, so that it cannot pass for this one's.
    pub fn claim(
        paths: &OutputPaths,
        cluster: &Cluster,
        programs: &[&Path],
        named_files: &[PathBuf],
    ) -> Result<Self, Failure> {
        if paths.wave.is_some() && cluster.backend != Backend::Rtl {
            return Err(Failure::usage(
                "--wave needs --backend rtl and a card that has RTL; the model has no signals",
            ));
        }
        if paths.wave.as_ref().is_some_and(|wave| has_extension(wave, "fst")) {
            return Err(Failure::usage("--wave writes VCD, not FST; name a .vcd file"));
        }
        let check = |option, path: &Option<PathBuf>| {
            path.as_ref().map(|path| Destination::check(option, path)).transpose()
        };
        let outputs = Self {
            report: check("--report", &paths.report)?,
            trace: check("--trace", &paths.trace)?,
            wave: check("--wave", &paths.wave)?,
            record: check("--record", &paths.record)?,
        };
        if outputs.record.as_ref().is_some_and(Destination::is_stream) {
            return Err(Failure::usage(
                "--record needs an ordinary file, since all ranks write to it",
            ));
        }
        let named = [
            ("--report", &outputs.report),
            ("--trace", &outputs.trace),
            ("--wave", &outputs.wave),
            ("--record", &outputs.record),
        ];
        let named = Vec::from_iter(
            named.into_iter().filter_map(|(name, file)| Some((name, file.as_ref()?))),
        );

        let own = [("stdin", "/dev/stdin"), ("matchwire", "/proc/self/exe")];
        let inputs = own.into_iter().map(|(name, path)| (name, Path::new(path)));
        let inputs = inputs
            .chain(cluster.sources.files())
            .chain(programs.iter().map(|&program| ("PROGRAM", program)))
            .chain(named_files.iter().map(|path| ("an argument of the program", &**path)));
        for (index, (option, file)) in named.iter().enumerate() {
            let mut others =
                named[index + 1..].iter().filter(|(_, other)| other.path() == file.path());
            let clash = others.next().map(|(name, _)| *name);
            let clash = clash.or_else(|| {
                Some(inputs.clone().find(|(_, input)| would_replace(file.path(), input))?.0)
            });
            if let Some(other) = clash {
                return Err(Failure::usage(format!(
                    "{option} and {other} name the same file; give each its own"
                )));
            }
        }
        named.iter().try_for_each(|(_, file)| file.clear())?;
        Ok(outputs)
    }
}
