//! Turns settings into a simulated cluster, and runs programs on it.

use crate::progress::ProgressPrinter;
use crate::rtl::RtlBackend;
use crate::wave::{self, WaveRelay};
use matchwire_baselines::Baseline;
use matchwire_embedded::EmbeddedFiles;
use matchwire_engine::{
    Application, Job, Launch, Outcome, Partitions, Placement, check_limits, simulate,
};
use matchwire_fabric::Fabric;
use matchwire_model::ModelFabric;
use matchwire_recording::Recording;
use matchwire_replay::Replay;
use matchwire_settings::{Backend, SettingSources, Settings};
use matchwire_system::{Failure, Supervisor, output};
use std::fs::File;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// What the user has said of the cluster.
#[derive(Clone)]
pub struct ClusterOptions {
    pub backend: Backend,
    pub rtl: &'static dyn RtlBackend,
    pub settings: SettingSources,
    /// No summary and no progress.
    pub quiet: bool,
    /// In wall-clock time.
    pub timeout: Option<Duration>,
}

/// One run of one program.
#[derive(Default)]
pub struct Task<'a> {
    pub applications: Vec<Application>,
    pub labels: bool,
    pub stdout: Option<File>,
    pub wave: Option<&'a Path>,
    pub trace: Option<&'a File>,
    pub log_matches: bool,
    /// Where the ranks append their calls.
    pub recording: Option<File>,
    /// In place of the applications' programs.
    pub replayed: Option<&'a Recording>,
}

impl ClusterOptions {
    /// Refuses settings whose preset the command has no RTL for.
    pub fn require_rtl(&self, settings: &Settings) -> Result<(), Failure> {
        self.settings
            .preset
            .require_rtl(settings.preset, Some("give --backend model, which needs no build"))
    }
}

pub struct Cluster {
    pub backend: Backend,
    pub settings: Settings,
    pub(crate) sources: SettingSources,
    pub embedded: EmbeddedFiles,
    pub supervisor: Rc<Supervisor>,
    rtl: &'static dyn RtlBackend,
    deadline: Option<Instant>,
    progress: Option<ProgressPrinter>,
}

impl Cluster {
    /// Call it once, before any thread is started.
    pub fn new(options: &ClusterOptions) -> Result<Self, Failure> {
        Self::under(Supervisor::start(None)?.into(), options)
    }

    /// The same for our own programs, which time communication alone unless the user says otherwise.
    pub fn exact(options: &ClusterOptions) -> Result<Self, Failure> {
        let settings = SettingSources { exact_by_default: true, ..options.settings.clone() };
        Self::new(&ClusterOptions { settings, ..*options })
    }

    pub fn under(supervisor: Rc<Supervisor>, options: &ClusterOptions) -> Result<Self, Failure> {
        let settings = options.settings.load()?;
        let backend = settings.backend(options.backend);
        if backend == Backend::Rtl {
            options.require_rtl(&settings)?;
        }
        let embedded = EmbeddedFiles::unpack()?;
        if let Err(error) = Launch::fix_addresses() {
            output::note(&format!(
                "warning: cannot turn off address randomisation ({error}), so cycle counts may \
                 differ a little from run to run. A container must allow personality(2)."
            ));
        }
        let cluster = Self {
            backend,
            settings,
            sources: options.settings.clone(),
            embedded,
            supervisor,
            rtl: options.rtl,
            deadline: options.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            progress: (!options.quiet).then(ProgressPrinter::new),
        };
        if backend != options.backend {
            let matching = cluster.settings.nic.matching.label();
            cluster.mention(&format!("{matching} has no RTL, so this run uses the model backend"));
        }
        if options.settings.preset.has_namesake(settings.preset) {
            cluster.mention(&format!(
                "warning: this {} has other sizes than the built-in preset; give it a name of its own",
                settings.preset.name()
            ));
        }
        Ok(cluster)
    }

    /// Says it unless `--quiet` was given.
    pub fn mention(&self, text: &str) {
        if self.progress.is_some() {
            output::note(text);
        }
    }

    pub fn run(&mut self, task: Task) -> Result<Outcome, Failure> {
        self.run_among(&mut Partitions::alone(), task)
    }

    pub fn run_among(
        &mut self,
        partitions: &mut Partitions,
        task: Task,
    ) -> Result<Outcome, Failure> {
        let Task { applications, labels, stdout, wave, trace, log_matches, recording, replayed } =
            task;
        let launch =
            Launch { applications, library: self.embedded.library(), stdout, labels, recording };
        let placement = Placement::new(launch.ranks(), self.settings.host.ranks_per_node);
        let ranks = placement.rank_count().into();
        let shape = self.settings.shape(ranks, partitions.own()).map_err(Failure::usage)?;
        let (settings, deadline) = (self.settings, self.deadline);
        let replay = replayed.map(Replay::new).transpose()?;
        let replay = replay.as_ref().map(|replay| replay as _);
        let job = Job { launch, replay, settings, placement, shape, log_matches, trace, deadline };
        let (threads, bytes) = match self.backend {
            Backend::Rtl => self.rtl.needs(&job.shape),
            Backend::Model => (0, 0),
        };
        check_limits(job.own_ranks().count(), replay.is_none(), labels, threads, bytes)?;
        let relay = wave.map(WaveRelay::open).transpose()?;
        wave.map(|wave| wave::write_layout(wave, self.rtl.wave_layout())).transpose()?;
        let inlet = relay.as_ref().map(WaveRelay::inlet);
        let build = || match self.backend {
            Backend::Rtl => self.rtl.build(shape, inlet.as_deref()),
            Backend::Model => Ok(model(&job)),
        };
        let outcome = simulate(&job, build, &self.supervisor, partitions, &mut |progress| {
            if let Some(printer) = &mut self.progress {
                printer.show(progress);
            }
        });
        let written = relay.map_or(Ok(()), WaveRelay::finish);
        outcome.and_then(|outcome| written.map(|()| outcome))
    }
}

fn model(Job { settings, shape, .. }: &Job) -> Box<dyn Fabric> {
    let (mut fabric, matching) = (ModelFabric::new(*shape), settings.nic.matching);
    let baseline = Baseline::new(matching, &settings.host, settings.baseline);
    if let Some(baseline) = baseline.filter(|_| !matching.is_on_host()) {
        fabric.match_as(baseline);
    }
    Box::new(fabric)
}
