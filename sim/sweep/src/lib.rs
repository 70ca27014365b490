//! `matchwire sweep`: a `matchwire run` for each point, several at once.

#![forbid(unsafe_code)]

mod folder;
mod options;
mod plan;

pub use options::{Shard, SweepOptions};

use folder::SweepFolder;
use matchwire_job::{ChildRun, Subject, end_of_log, share_cores};
use matchwire_report::figures::duration;
use matchwire_report::{Failed, Origin, Stored};
use matchwire_settings::Backend;
use matchwire_system::{Failure, output, status};
use plan::{Plan, Point};
use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

/// Of a failed point. A page shows so much without a cut.
const KEPT_LOG_BYTES: u64 = 990;
const QUOTED_LINES: usize = 3;

struct Sweep<'a> {
    options: &'a SweepOptions,
    subject: Subject,
    plan: &'a Plan,
    folder: SweepFolder<'a>,
    missing: Vec<&'a Point>,
    threads_per_job: Option<NonZeroUsize>,
    /// Counts of the missing points.
    started: AtomicUsize,
    ended: AtomicUsize,
    failed: AtomicUsize,
    must_stop: AtomicBool,
}

pub fn sweep(options: &SweepOptions) -> Result<(), Failure> {
    let SweepOptions { cluster, endings, command, shard, .. } = options;
    if endings.report.is_some() {
        return Err(Failure::usage(
            "a sweep writes a report for each point into -o DIR; leave out --report",
        ));
    }
    if [&endings.trace, &endings.wave].into_iter().flatten().any(|name| ending(name).is_none()) {
        return Err(Failure::usage(
            "in a sweep, --trace and --wave give the ending of each point's file in -o DIR, as in \
             --trace pftrace; it cannot have a folder, or be json, log or failed",
        ));
    }
    let recorded = Subject::recording(command)?.map(Subject::Recording);
    let plan = Plan::new(options, recorded.as_ref())?;
    let lacks_rtl = |point: &Point| point.settings.backend(cluster.backend) != Backend::Rtl;
    if endings.wave.is_some() && plan.points.iter().any(lacks_rtl) {
        return Err(Failure::usage(
            "--wave needs --backend rtl, and at every point a card that has RTL",
        ));
    }
    let subject = recorded.map_or_else(|| Subject::find(command), Ok)?;
    let folder = SweepFolder::open(&options.folder, &plan, subject.origin())?;

    let (done, missing): (Vec<_>, Vec<_>) = plan.shard(*shard).partition(|point| folder.has(point));
    let (jobs, threads_per_job) = share_cores(options.jobs, missing.len());
    let (started, ended, failed, must_stop) = Default::default();
    let plan = &plan;
    let sweep = Sweep {
        options,
        subject,
        plan,
        folder,
        missing,
        threads_per_job,
        started,
        ended,
        failed,
        must_stop,
    };
    let count = sweep.missing.len();
    sweep.say(&format!("points: {} done already, {count} to run, {jobs} at a time", done.len()));
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(|| sweep.work())).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;

    let folder = options.folder.display();
    sweep.say(&format!("to see the results: matchwire report {folder} -o sweep.html"));
    match sweep.failed.into_inner() {
        0 => Ok(()),
        failed => Err(Failure::new(
            status::RANK_FAILED,
            format!(
                "{failed} of {count} points failed; their logs are in {folder}, and the same command tries them again"
            ),
        )),
    }
}

/// What follows a point's name in the file of `--trace` or `--wave`.
fn ending(name: &std::path::Path) -> Option<&str> {
    let is_taken = |name: &&str| {
        ["json", "log", "failed"]
            .contains(&&*name.rsplit('.').next().unwrap_or(name).to_lowercase())
    };
    name.to_str().filter(|name| !name.contains('/') && !is_taken(name))
}

/// The last few lines of a log, to follow the `reason` on a terminal. They do not repeat it.
fn quoted(log_end: &str, reason: &str) -> String {
    let lines = Vec::from_iter(log_end.lines().filter(|line| !line.ends_with(reason)));
    let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
    last.iter().map(|line| format!("\n  | {}", line.replace(char::is_control, " "))).collect()
}

impl Sweep<'_> {
    fn say(&self, text: &str) {
        if !self.options.cluster.quiet {
            output::note(text);
        }
    }

    fn work(&self) -> Result<(), Failure> {
        while !self.must_stop.load(Relaxed)
            && let Some(point) = self.missing.get(self.started.fetch_add(1, Relaxed))
        {
            self.visit(point).inspect_err(|_| self.must_stop.store(true, Relaxed))?;
        }
        Ok(())
    }

    fn visit(&self, point: &Point) -> Result<(), Failure> {
        let (start, mut failed) = (Instant::now(), None);
        if let Some(log) = self.folder.claim(point)? {
            let cannot = |error| Failure::internal(format!("cannot run {}: {error}", point.name));
            if let Some(failure) = self.run(point, &log).map_err(cannot)? {
                // Which of its arguments are output is known only of a run that ends well.
                let origin = Origin { inputs: Default::default(), ..self.folder.origin.clone() };
                let conditions = self.plan.conditions(point, &origin);
                let log_end = end_of_log(&log, KEPT_LOG_BYTES).map_err(cannot)?;
                failed = Some(Failed::new(conditions, point.ranks, &failure, log_end));
            } else {
                self.check_unchanged(point)?;
            }
        }
        self.folder.set_failure(point, failed.as_ref())?;
        let head = format!(
            "[{}/{}] {}",
            self.ended.fetch_add(1, Relaxed) + 1,
            self.missing.len(),
            point.name
        );
        match failed {
            None => self.say(&format!(
                "{head} took {} (wall clock)",
                duration(start.elapsed().as_secs_f64())
            )),
            Some(Failed { status, reason, log_end, .. }) => {
                self.failed.fetch_add(1, Relaxed);
                let end = quoted(&log_end, &reason);
                output::note(&format!("{head} failed with status {status}: {reason}{end}"));
            }
        }
        Ok(())
    }

    fn run(&self, point: &Point, log: &File) -> io::Result<Option<Failure>> {
        let SweepOptions { cluster, endings, command, .. } = self.options;
        let mut settings = point.settings;
        settings.sim.threads = settings.sim.threads.or(self.threads_per_job);
        let (backend, timeout) = (cluster.backend, cluster.timeout);
        let mut child = ChildRun::new(point.ranks, backend, &settings, timeout)?;
        let run = &mut child.command;
        let endings = [("--trace", &endings.trace), ("--wave", &endings.wave)];
        let endings = endings
            .into_iter()
            .filter_map(|(option, name)| Some((option, ending(name.as_ref()?)?)));
        for (option, ending) in endings.chain([("--report", "json")]) {
            run.arg(option).arg(std::path::Path::new(".").join(self.folder.path(point, ending)));
        }
        run.arg("--").args(command).stdout(log.try_clone()?).stderr(log.try_clone()?);
        child.finish()
    }

    /// Takes back a report whose program was rebuilt, or whose input was edited, under the sweep.
    fn check_unchanged(&self, point: &Point) -> Result<(), Failure> {
        let stored = Stored::read(&self.folder.path(point, "json"))?;
        let (origin, now) = (&self.folder.origin, self.subject.origin());
        let Some(change) =
            origin.change(&stored.conditions().origin).or_else(|| origin.change(&now))
        else {
            return Ok(());
        };
        self.folder.discard(point)?;
        Err(Failure::usage(format!(
            "{change} the sweep began, so it stops here. Put that back; or if the program writes \
             that file, remove it before the sweep."
        )))
    }
}
