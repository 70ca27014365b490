//! Turns settings into a simulated cluster, and runs programs on it.

use crate::arguments::{Backend, ClusterOptions};
use crate::carried::Carried;
use crate::progress::ProgressPrinter;
use crate::settings::Settings;
use crate::wave::WaveRelay;
use matchwire_baselines::Costs;
use matchwire_engine::{
    Application, HostModel, Job, Launch, Outcome, Parts, Setup, check_limits, simulate,
};
use matchwire_fabric::{Fabric, Faults, Shape, Share};
use matchwire_model::ModelFabric;
use matchwire_rtl::RtlFabric;
use matchwire_shell::output;
use matchwire_shell::{Failure, Supervisor};
use matchwire_spec::{Topology, Unbuildable};
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

/// One run of one program.
#[derive(Default)]
pub struct Task<'a> {
    pub applications: Vec<Application>,
    pub labels: bool,
    pub stdout: Option<File>,
    pub wave: Option<&'a Path>,
    pub trace: Option<&'a File>,
    pub log_matches: bool,
}

pub struct Cluster {
    pub backend: Backend,
    pub settings: Settings,
    pub carried: Carried,
    pub supervisor: Rc<Supervisor>,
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
        let mut cluster = Self::new(options)?;
        if !cluster.settings.was_given("host.compute") {
            cluster.settings.values["host.compute"] = "none".into();
        }
        Ok(cluster)
    }

    pub fn under(supervisor: Rc<Supervisor>, options: &ClusterOptions) -> Result<Self, Failure> {
        let settings = Settings::load(&options.settings)?;
        let carried = Carried::unpack()?;
        if let Err(error) = Launch::fix_addresses() {
            output::note(&format!(
                "warning: cannot turn off address randomisation ({error}), so cycle counts may \
                 differ a little from run to run. A container must allow personality(2)."
            ));
        }
        let backend = backend(options.backend, &settings);
        let cluster = Self {
            backend,
            settings,
            carried,
            supervisor,
            deadline: options.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            progress: (!options.quiet).then(ProgressPrinter::new),
        };
        if backend != options.backend {
            let matching = cluster.settings.matching_label();
            cluster.mention(&format!("{matching} has no RTL, so this run uses the model backend"));
        }
        Ok(cluster)
    }

    /// Says it unless `--quiet` was given.
    pub fn mention(&self, text: &str) {
        if self.progress.is_some() {
            output::note(text);
        }
    }

    /// By name, all that decides how the hardware behaves.
    pub fn terms(&self) -> Vec<(String, String)> {
        let fixed = [
            ("--backend", self.backend.to_string()),
            ("--preset", self.settings.preset.name().into()),
        ];
        let settings = self.settings.values.iter().filter(|(key, _)| *key != "sim.threads");
        let settings = settings.map(|(key, value)| (key.to_string(), value.to_string()));
        fixed.map(|(name, value)| (name.into(), value)).into_iter().chain(settings).collect()
    }

    pub fn run(&mut self, task: Task) -> Result<Outcome, Failure> {
        self.run_among(&mut Parts::alone(), task)
    }

    pub fn run_among(&mut self, parts: &mut Parts, task: Task) -> Result<Outcome, Failure> {
        let Task { applications, labels, stdout, wave, trace, log_matches } = task;
        let ranks = applications.iter().map(|application| application.ranks).sum();
        let job = Job {
            launch: Launch { applications, library: self.carried.library(), stdout, labels },
            shape: shape(&self.settings, ranks, parts.share())?,
            host: host(&self.settings),
            setup: setup(&self.settings, ranks),
            seed: self.settings.integer("seed"),
            log_matches,
            trace,
            deadline: self.deadline,
        };
        let (threads, bytes) = match self.backend {
            Backend::Rtl => RtlFabric::needs(&job.shape),
            Backend::Model => (0, 0),
        };
        check_limits(job.shape.share.nodes(&job.shape.topology).len(), labels, threads, bytes)?;
        let relay = wave.map(WaveRelay::open).transpose()?;
        let inlet = relay.as_ref().map(WaveRelay::inlet);
        let build = || fabric(self.backend, &job, inlet.as_deref());
        let outcome = simulate(&job, build, &self.supervisor, parts, &mut |progress| {
            if let Some(printer) = &mut self.progress {
                printer.show(progress);
            }
        });
        let written = relay.map_or(Ok(()), WaveRelay::finish);
        outcome.and_then(|outcome| written.map(|()| outcome))
    }
}

/// No Verilog exists for a card that walks lists.
pub fn backend(wanted: Backend, settings: &Settings) -> Backend {
    if settings.baseline().is_some_and(|kind| !kind.is_on_host()) { Backend::Model } else { wanted }
}

fn fabric(backend: Backend, job: &Job, wave: Option<&Path>) -> Result<Box<dyn Fabric>, Failure> {
    match backend {
        Backend::Model => {
            let mut fabric = ModelFabric::new(job.shape);
            if let Some(baseline) = job.setup.baseline().filter(|b| !b.kind.is_on_host()) {
                fabric.match_as(baseline);
            }
            Ok(Box::new(fabric))
        }
        Backend::Rtl => match RtlFabric::new(job.shape, wave) {
            Ok(fabric) => Ok(Box::new(fabric)),
            Err(error) => Err(Failure::internal(format!("cannot start the rtl backend: {error}"))),
        },
    }
}

pub fn topology(settings: &Settings, ranks: usize) -> Result<Topology, String> {
    let (preset, most) = (settings.preset.name(), settings.preset.most_nodes());
    if ranks > most {
        return Err(format!(
            "a card of the {preset} preset knows at most {most} nodes, not {ranks}"
        ));
    }
    let radix = settings.integer("network.radix") as usize;
    let oversubscription = settings.integer("network.oversubscription") as usize;
    Topology::new(ranks, radix, oversubscription).map_err(|why| match why {
        Unbuildable::Nodes { most } => format!(
            "three levels of switches hold at most {most} ranks, not {ranks}, at this radix and \
             oversubscription. Raise network.radix."
        ),
        Unbuildable::Radix | Unbuildable::Oversubscription => format!(
            "network.oversubscription must be less than network.radix ({radix}), so that a leaf \
             switch has an uplink"
        ),
    })
}

fn shape(settings: &Settings, ranks: usize, share: Share) -> Result<Shape, Failure> {
    Ok(Shape {
        preset: settings.preset,
        topology: topology(settings, ranks).map_err(Failure::usage)?,
        faults: Faults {
            drop_rate: settings.real("network.drop_rate"),
            corrupt_rate: settings.real("network.corrupt_rate"),
            seed: settings.integer("seed"),
            until: None,
        },
        wire: settings.time("network.wire_ns"),
        pcie: settings.time("host.pcie_ns"),
        skip_idle: settings.is("sim.skip_idle", true),
        threads: settings.integer("sim.threads") as usize,
        share,
    })
}

fn host(settings: &Settings) -> HostModel {
    let entries = settings.integer("host.translation_entries") as usize;
    HostModel {
        memory: settings.time("host.memory_ns"),
        translation_entries: NonZeroUsize::new(entries).expect("its range starts at 1"),
        translation_miss: settings.time("host.translation_miss_ns"),
    }
}

fn setup(settings: &Settings, ranks: usize) -> Setup {
    let flags = [
        ("mpi.collectives", "host", Setup::HOST_COLLECTIVES),
        ("mpi.alltoall", "post-all", Setup::ALLTOALL_POSTS_ALL),
        ("host.send_path", "pio", Setup::FORCE_PIO),
        ("host.send_path", "wc", Setup::FORCE_WRITE_COMBINING),
        ("host.send_path", "dma", Setup::FORCE_DMA),
    ];
    let is_measured = settings.is("host.compute", "measured");
    let chosen = flags.into_iter().filter(|&(key, value, _)| settings.is(key, value));
    Setup {
        rank: 0,
        application: 0,
        size: ranks as u16,
        radix: settings.integer("network.radix") as u16,
        oversubscription: settings.integer("network.oversubscription") as u16,
        aggregating_share: settings.real("network.aggregating_share"),
        match_entries: settings.integer("nic.match_entries") as u32,
        sequence_numbers: settings.integer("nic.sequence_numbers") as u32,
        unexpected_bytes: settings.integer("mpi.unexpected_bytes"),
        eager_limit: settings.integer("mpi.eager_limit") as u32,
        flags: chosen.map(|(.., flag)| flag).sum(),
        call: settings.time("host.call_ns"),
        endpoint_call: settings.time("host.endpoint_call_ns"),
        interrupt: settings.time("host.interrupt_ns"),
        store: settings.time("host.store_ns"),
        line: settings.time("host.line_ns"),
        round_trip: settings.time("host.pcie_ns") * 2,
        dma_read: settings.time("host.pcie_ns") * 2 + settings.time("host.memory_ns"),
        copy_ps: 1e3 / settings.real("host.copy_gbyte_s"),
        compute_scale: if is_measured { settings.real("host.compute_scale") } else { 0.0 },
        baseline: settings.baseline().map_or(Setup::NO_BASELINE, |kind| kind as usize),
        costs: Costs {
            lookup: settings.time("host.lookup_ns"),
            search: settings.time("baseline.search_ns"),
            entry: settings.time("baseline.entry_ns"),
            buckets: settings.integer("baseline.buckets") as u32,
            alpu_entries: settings.integer("baseline.alpu_entries") as u32,
            alpu: settings.time("baseline.alpu_ns"),
            nic_slowdown: settings.real("baseline.nic_slowdown"),
        },
    }
}
