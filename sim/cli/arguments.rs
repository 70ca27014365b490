//! The command line.

use crate::launcher::{self, Launcher, rank_count};
use crate::rtl::Verilated;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use matchwire_bench::{Benchmark, RankProgram, TrafficOptions};
use matchwire_job::{ClusterOptions, OutputPaths};
use matchwire_settings::{Backend, PresetChoice, SettingSources};
use matchwire_sweep::Shard;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Runs MPI programs on a simulated open NIC and switch.
#[derive(Parser)]
#[command(name = "matchwire", version, after_help = "New here? Try `matchwire demo`.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

const LAUNCHER_HELP: &str = "\
As with MPICH's and Open MPI's launchers:
  PROGRAM … : -n N PROGRAM …   Several programs in one job; after `--`, `:` is an argument
  -env NAME VALUE              Set a variable for this program; -genv sets it for all
  -x NAME[=VALUE]              The same
  -wdir DIR                    Start this program there
  --map-by ppr:N:node          As -ppn N; so are -perhost and -npernode
  -l, --tag-output             Start each line of output with its rank
  --version
Options for hosts and binding, such as -host and --bind-to, are ignored with a note.";

#[derive(Subcommand)]
pub enum Command {
    /// Run an MPI program on simulated nodes
    #[command(after_help = LAUNCHER_HELP)]
    Run(RunArguments),
    /// Simulate a recording again, without its program; it starts from the recorded settings
    Replay(ReplayArguments),
    /// Say what each choice saves, as in --set nic.matching=host-hash,hash
    Compare(CompareArguments),
    /// Run a program at several rank counts and settings, as in -n 4,16 --set seed=1,2
    #[command(
        after_help = "Each point writes its own report, so there is no --report. --trace and --wave give the ending of its file, as in --trace pftrace."
    )]
    Sweep(SweepArguments),
    /// Draw reports as one page, or write their table
    Report(ReportArguments),
    /// Run a built-in MPI program and explain the result
    Demo(DemoArguments),
    /// Compile and link an MPI program, like mpicc; -show prints the command
    #[command(disable_help_flag = true)]
    Cc(CompilerArguments),
    /// The same for C++, like mpicxx
    #[command(name = "c++", disable_help_flag = true)]
    Cxx(CompilerArguments),
    /// The same for Fortran, like mpifort
    #[command(disable_help_flag = true)]
    Fc(CompilerArguments),
    /// Compile and link a packet handler, to run on the card
    #[command(disable_help_flag = true)]
    HandlerCc(CompilerArguments),
    /// Print a folder whose bin/ has mpicc, mpicxx, mpifort and mpiexec, for CMake's MPI_HOME
    Home,
    /// Run a built-in benchmark, or list them
    Bench(BenchArguments),
    /// Be a rank of a benchmark
    #[command(subcommand, hide = true)]
    BenchRank(RankProgram),
    /// Write the Verilog of the card and the switch, with a file list and a C header
    Verilog(VerilogArguments),
    /// Print every setting with its value, unit and meaning, as TOML
    Config(SettingArguments),
    /// Print a size of the hardware as TOML, to edit and give to --preset; or list them
    Preset {
        /// Its name, or a file to check
        name: Option<PathBuf>,
    },
    /// Make a bitstream of two cards and a switch for an ECP5 board
    Synth(SynthArguments),
    /// Map the card and the switch to a library of standard cells, for their clock and area
    Area(crate::area::AreaArguments),
    /// Check a board that has the bitstream, or a simulation of one
    Selftest(SelftestArguments),
}

#[derive(Args)]
pub struct RunArguments {
    /// The number of ranks; -np works too
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = rank_count)]
    pub ranks: usize,
    /// Divide the cluster among the processes that the system's mpiexec has started
    #[arg(long, conflicts_with_all = ["trace", "wave", "record"])]
    pub partitioned: bool,
    /// Keep each rank's calls and the time between them, for `matchwire replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Write the reason of a failure here too, for the command that has started this one
    #[arg(long, hide = true)]
    pub reason_file: Option<PathBuf>,
    #[command(flatten)]
    pub options: RunOptions,
    /// A program built for MPICH or by `matchwire cc`, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
    #[arg(skip)]
    pub launcher: Launcher,
}

#[derive(Args)]
pub struct ReplayArguments {
    /// The number of ranks, which must be the recording's
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = rank_count)]
    pub ranks: Option<usize>,
    /// Divide the cluster among the processes that the system's mpiexec has started
    #[arg(long, conflicts_with_all = ["trace", "wave"])]
    pub partitioned: bool,
    #[command(flatten)]
    pub options: RunOptions,
    /// What `matchwire run --record` has written
    pub file: PathBuf,
}

#[derive(Args)]
pub struct CompareArguments {
    /// The number of ranks; a recording has its own
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = rank_count)]
    pub ranks: Option<usize>,
    /// How many recordings to make, or seeds to try with one that is given
    #[arg(long, value_name = "R", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=100))]
    pub repeats: u16,
    /// Replays to run at once [default: the cores]
    #[arg(short, long, value_name = "J")]
    pub jobs: Option<NonZeroUsize>,
    /// Print JSON instead of sentences
    #[arg(long)]
    pub json: bool,
    /// Draw the findings as a page too
    #[arg(short, long, value_name = "OUT.html")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub cluster: ClusterArguments,
    /// A program and its arguments, or a recording
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct SweepArguments {
    /// The numbers of ranks, with commas between; any --set may have such a list too
    #[arg(short = 'n', long, alias = "np", value_name = "N,N…", value_parser = rank_count)]
    #[arg(value_delimiter = ',')]
    pub ranks: Vec<usize>,
    /// The folder for a report and a log of each point; a second sweep does only what it lacks
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Points to run at once [default: the cores]
    #[arg(short, long, value_name = "J")]
    pub jobs: Option<NonZeroUsize>,
    /// Run only the I-th of N parts, counted from 0 or from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    pub shard: Shard,
    #[command(flatten)]
    pub options: RunOptions,
    /// A program and its arguments, or a recording, which needs no -n
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct ReportArguments {
    /// Reports, or the folders of sweeps
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// A page that needs nothing else, or with .csv the table
    #[arg(short, long, value_name = "OUT.html")]
    pub output: PathBuf,
    /// What several runs are plotted against: ranks, or a setting [default: the first that varies]
    #[arg(long, value_name = "KEY")]
    pub against: Option<String>,
}

#[derive(Args)]
pub struct CompilerArguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct DemoArguments {
    /// The number of ranks
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = rank_count)]
    #[arg(default_value_t = 4)]
    pub ranks: usize,
    #[command(flatten)]
    pub options: RunOptions,
}

#[derive(Args)]
pub struct BenchArguments {
    /// Which one; without it, list them
    pub name: Option<Benchmark>,
    /// Print JSON instead of a table
    #[arg(long, requires = "name")]
    pub json: bool,
    #[command(flatten)]
    pub cluster: ClusterArguments,
    #[command(flatten)]
    pub traffic: TrafficOptions,
}

#[derive(Args)]
pub struct SynthArguments {
    /// A board's name or its .toml file; `list` lists the built-in ones
    #[arg(long, value_name = "B")]
    pub board: String,
    /// The folder for matchwire.bit and synthesis.json
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Starts the placer differently
    #[arg(long, default_value_t = 1)]
    pub seed: u32,
    /// Stop after Yosys, leaving DIR/netlist.v
    #[arg(long)]
    pub netlist_only: bool,
    /// Give the first card a core for handlers, in the place of collectives
    #[arg(long)]
    pub handler_core: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("line").required(true)))]
pub struct SelftestArguments {
    /// The board's serial port, such as /dev/ttyUSB0
    #[arg(long, value_name = "DEVICE", group = "line")]
    pub port: Option<PathBuf>,
    /// Use the Verilated board design, through its UART's pins
    #[arg(long, group = "line")]
    pub simulate: bool,
    /// Simulate the design of `synth --handler-core`
    #[arg(long, conflicts_with = "port")]
    pub handler_core: bool,
}

#[derive(Args)]
pub struct VerilogArguments {
    #[command(flatten)]
    pub preset: PresetArgument,
    /// The folder to write into; it is made if need be
    #[arg(long, short, value_name = "DIR")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub cluster: ClusterArguments,
    /// Write the run's statistics here
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// Write the calls, messages and queues here, for Perfetto
    #[arg(long, value_name = "FILE.pftrace")]
    pub trace: Option<PathBuf>,
    /// Write the hardware's signals here, for GTKWave or Surfer
    #[arg(long, value_name = "FILE.vcd")]
    pub wave: Option<PathBuf>,
}

#[derive(Args)]
pub struct ClusterArguments {
    /// What simulates the cards and the switch [default: rtl]
    #[arg(long, value_parser = backend(), ignore_case = true)]
    pub backend: Option<Backend>,
    #[command(flatten)]
    pub settings: SettingArguments,
    /// Print no summary and no progress
    #[arg(long, short)]
    pub quiet: bool,
    /// Give up after so many seconds of wall-clock time, with status 124
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub struct SettingArguments {
    #[command(flatten)]
    pub preset: PresetArgument,
    /// Start from the settings of a real machine: csd3
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    /// Read settings from this file; `matchwire config` prints one
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
    /// Change a setting; repeatable, and wins over the file
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Ranks on each node, which share its card; -ppn works too. It sets host.ranks_per_node
    #[arg(short = 'N', long, aliases = ["perhost", "npernode"], value_name = "N")]
    #[arg(overrides_with = "ppn", allow_negative_numbers = true)]
    pub ppn: Option<String>,
}

#[derive(Args)]
pub struct PresetArgument {
    /// The size of the hardware: a name that `matchwire preset` lists, or a .toml file [default: datacenter]
    #[arg(long, value_name = "P")]
    pub preset: Option<PathBuf>,
}

impl From<PresetArgument> for PresetChoice {
    fn from(PresetArgument { preset }: PresetArgument) -> Self {
        let usual = Self::default();
        Self { given: preset.unwrap_or(usual.given), built: matchwire_rtl::presets(), ..usual }
    }
}

impl RunOptions {
    pub fn outputs(&self) -> OutputPaths {
        let [report, trace, wave] = [&self.report, &self.trace, &self.wave].map(Clone::clone);
        OutputPaths { report, trace, wave, record: None }
    }
}

impl From<ClusterArguments> for ClusterOptions {
    fn from(ClusterArguments { backend, settings, quiet, timeout }: ClusterArguments) -> Self {
        let backend = backend.unwrap_or(Backend::Rtl);
        Self { backend, rtl: &Verilated, settings: settings.into(), quiet, timeout }
    }
}

impl From<SettingArguments> for SettingSources {
    fn from(SettingArguments { preset, machine, config, mut set, ppn }: SettingArguments) -> Self {
        set.extend(ppn.map(|count| format!("host.ranks_per_node={count}")));
        Self { preset: preset.into(), machine, file: config, assignments: set, ..Self::default() }
    }
}

/// The names under which the command stands for one of its subcommands.
pub const OTHER_NAMES: [(&str, &str); 8] = [
    ("mpicc", "cc"),
    ("mpicxx", "c++"),
    ("mpic++", "c++"),
    ("mpifort", "fc"),
    ("mpif90", "fc"),
    ("mpif77", "fc"),
    ("mpiexec", "run"),
    ("mpirun", "run"),
];

/// Exits with status 2 if the command line is wrong.
pub fn parse() -> Command {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let called = words.first().and_then(|path| Path::new(path).file_name());
    let other_name = OTHER_NAMES.iter().find(|(name, _)| called == Some(name.as_ref()));
    if let Some((_, command)) = other_name {
        words.splice(..1, ["matchwire".into(), command.into()]);
    }
    let mut all = CommandLine::command();
    all.build();
    let takes_options = |name: &&OsString| {
        ["run", "replay", "compare", "sweep", "demo", "bench", "config"]
            .iter()
            .any(|one| *name == *one)
    };
    let Some(ours) = words.get(1).filter(takes_options).and_then(|name| all.find_subcommand(name))
    else {
        return CommandLine::parse_from(words).command;
    };
    let refusal = |why: String| ours.clone().error(ErrorKind::UnknownArgument, why);
    let given = words.split_off(2);
    if ours.get_name() != "run" {
        words.extend(launcher::normalise(&given, ours).unwrap_or_else(|why| refusal(why).exit()));
        return CommandLine::parse_from(words).command;
    }
    let (launcher, options) =
        Launcher::read(&given, ours).unwrap_or_else(|why| refusal(why).exit());
    if launcher.wants_version {
        CommandLine::parse_from(["matchwire", "--version"]);
    }
    let ranks = launcher.ranks(other_name.is_some()).unwrap_or_else(|why| refusal(why).exit());
    words.extend(ranks.map(|ranks| format!("-n={ranks}").into()));
    match CommandLine::parse_from(words.into_iter().chain(options)).command {
        Command::Run(arguments) => Command::Run(RunArguments { launcher, ..arguments }),
        other => other,
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    let span = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.ok_or("give a number of seconds above 0, such as 90 or 0.5")
}

fn backend() -> impl TypedValueParser<Value = Backend> {
    let rtl = PossibleValue::new("rtl").help("The Verilated design, cycle by cycle");
    let model = PossibleValue::new("model")
        .help("The reference model, packet by packet: quicker, with approximate timing");
    PossibleValuesParser::new([rtl, model]).try_map(|name| {
        let named = |backend: &Backend| backend.to_string().eq_ignore_ascii_case(&name);
        Backend::ALL.iter().copied().find(named).ok_or("no such backend")
    })
}
