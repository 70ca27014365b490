//! The recordings and the replays, each in a process of its own.

use crate::CompareOptions;
use crate::choices::{Choices, name_of};
use matchwire_job::{ChildRun, Subject, end_of_log, path_for_child, share_cores};
use matchwire_report::{Report, Stored};
use matchwire_settings::{Backend, Settings};
use matchwire_system::{Failure, cannot, output};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::NamedTempFile;

/// Of a failed run's output.
const QUOTED_BYTES: u64 = 4096;

pub struct Runs<'a> {
    pub options: &'a CompareOptions,
    pub subject: &'a Subject,
    pub ranks: usize,
    pub choices: &'a Choices,
}

impl Runs<'_> {
    /// By choice, and then by repeat.
    pub fn all(&self) -> Result<Vec<Vec<Report>>, Failure> {
        let repeats = usize::from(self.options.repeats);
        if self.choices.backend != self.options.cluster.backend {
            self.say("a cost model has no RTL, so all the choices use the model backend");
        }
        let mut reports = Vec::from_iter(self.choices.all.iter().map(|_| Vec::new()));
        let mut own_command = None;
        // One recording at a time, so that no replay disturbs the measured computing.
        for repeat in 0..repeats {
            let step = format!("[{}/{repeats}]", repeat + 1);
            let mut runs = Vec::new();
            if own_command.is_none() {
                self.say(&format!("{step} recording and replaying"));
                runs = self.replays(&self.recording(repeat)?, repeat)?;
            }
            if let Subject::Program { command, .. } = self.subject
                && repeat == 0
                && runs.iter().any(polls_a_window)
            {
                own_command = Some(command);
            }
            if let Some(command) = own_command {
                self.say(&format!("{step} running each choice, since the program polls a window"));
                let run = |choice| self.report("run", choice, repeat, None, command);
                runs = (0..reports.len()).map(run).collect::<Result<_, _>>()?;
            }
            reports.iter_mut().zip(runs).for_each(|(own, report)| own.push(report));
        }
        if reports.iter().flatten().any(polls_a_window) {
            output::note(
                "warning: the program polls a window, and a replay keeps the number of those reads, \
                 so these figures may be far off. Give compare the program itself.",
            );
        }
        Ok(reports)
    }

    fn recording(&self, repeat: usize) -> Result<File, Failure> {
        match self.subject {
            Subject::Recording(recording) => {
                File::open(recording.path()).map_err(cannot("open the recording"))
            }
            Subject::Program { command, .. } => {
                let (choice, settings) = self.choices.for_recording(repeat);
                let what = format!("the run that records {}", self.name(choice));
                self.run(&what, Backend::Model, &settings, "--record", command)
            }
        }
    }

    fn report(
        &self,
        kind: &str,
        choice: usize,
        repeat: usize,
        threads: Option<NonZeroUsize>,
        command: &[OsString],
    ) -> Result<Report, Failure> {
        let mut settings = self.choices.for_replay(choice, repeat);
        settings.sim.threads = settings.sim.threads.or(threads);
        let what = format!("the {kind} of {}", self.name(choice));
        let file = self.run(&what, self.choices.backend, &settings, "--report", command)?;
        let stored = Stored::read(&path_for_child(&file).map_err(cannot("read a report"))?)?;
        stored.outcome.map_err(|_| Failure::internal(format!("{what} has left no report")))
    }

    fn name(&self, choice: usize) -> String {
        name_of(&self.choices.all[choice].varied)
    }

    fn replays(&self, recorded: &File, repeat: usize) -> Result<Vec<Report>, Failure> {
        let command = [path_for_child(recorded).map_err(cannot("name a recording"))?.into()];
        let (count, next) = (self.choices.all.len(), AtomicUsize::new(0));
        let (jobs, threads) = share_cores(self.options.jobs, count);
        let replay =
            |choice| Ok((choice, self.report("replay", choice, repeat, threads, &command)?));
        let work = || {
            let choices = std::iter::from_fn(|| Some(next.fetch_add(1, Relaxed)));
            let done = choices.take_while(|&choice| choice < count).map(replay);
            done.collect::<Result<Vec<_>, Failure>>().inspect_err(|_| next.store(count, Relaxed))
        };
        let done = std::thread::scope(|scope| {
            let workers = Vec::from_iter((0..jobs).map(|_| scope.spawn(work)));
            let done = workers.into_iter().map(|worker| worker.join().expect("none panics"));
            done.collect::<Result<Vec<_>, _>>()
        })?;
        let mut reports = Vec::from_iter(done.into_iter().flatten());
        reports.sort_by_key(|&(choice, _)| choice);
        Ok(reports.into_iter().map(|(_, report)| report).collect())
    }

    /// Gives the file that the run has written for this option. It has no name, so it goes however
    /// this process ends.
    fn run(
        &self,
        what: &str,
        backend: Backend,
        settings: &Settings,
        option: &str,
        command: &[OsString],
    ) -> Result<File, Failure> {
        let run = || -> io::Result<_> {
            let (name, log) = (NamedTempFile::new()?.into_temp_path(), tempfile::tempfile()?);
            let mut child =
                ChildRun::new(self.ranks, backend, settings, self.options.cluster.timeout)?;
            child.command.args(["--quiet", option]).arg(&name).arg("--").args(command);
            child.command.stdout(log.try_clone()?).stderr(log.try_clone()?);
            Ok(match child.finish()? {
                None => Ok(File::open(&name)?),
                Some(failure) => {
                    let account = format!(
                        "{what} has failed. Its output ends:\n{}",
                        end_of_log(&log, QUOTED_BYTES)?
                    );
                    Err(Failure::new(failure.status(), account))
                }
            })
        };
        run().map_err(cannot("make a run to compare; TMPDIR must have room for its recording"))?
    }

    fn say(&self, text: &str) {
        if !self.options.cluster.quiet {
            output::note(text);
        }
    }
}

/// How often such a program reads depends on timing, and a replay cannot tell how.
fn polls_a_window(report: &Report) -> bool {
    report.replay.is_some_and(|kept| kept.rereads > 0)
}
