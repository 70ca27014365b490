//! The `matchwire` command.

mod area;
mod arguments;
mod launcher;
mod preset;
mod recorded;
mod rtl;
mod selftest;
mod synth;
mod verilog;

use arguments::{
    BenchArguments, Command, DemoArguments, OTHER_NAMES, ReportArguments, RunArguments,
};
use matchwire_compilers::Language;
use matchwire_job::{ClusterOptions, OutputPaths, Request};
use matchwire_replay::WithRankHeaps;
use matchwire_settings::SettingSources;
use matchwire_system::{Failure, output, status};
use std::process::ExitCode;

/// The simulator allocates for every transaction, and the C library's allocator is slower.
#[global_allocator]
static ALLOCATOR: WithRankHeaps<mimalloc::MiMalloc> = WithRankHeaps(mimalloc::MiMalloc);

fn main() -> ExitCode {
    match std::panic::catch_unwind(|| carry_out(arguments::parse())) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(failure)) => {
            output::note(&failure.to_string());
            failure.status().into()
        }
        Err(_) => {
            output::note("the panic above is a bug in matchwire, not in your program");
            status::INTERNAL.into()
        }
    }
}

fn carry_out(command: Command) -> Result<(), Failure> {
    match command {
        Command::Run(arguments) => run(arguments),
        Command::Replay(arguments) => {
            let is_partitioned = arguments.partitioned;
            let (cluster, request) = recorded::replay(arguments)?;
            simulate(is_partitioned, cluster, request)
        }
        Command::Compare(arguments) => matchwire_compare::compare(&recorded::compare(arguments)?),
        Command::Sweep(arguments) => matchwire_sweep::sweep(&recorded::sweep(arguments)?),
        Command::Report(ReportArguments { files, output, against }) => {
            matchwire_pages::write(&files, &output, against.as_deref())
        }
        Command::Demo(DemoArguments { ranks, options }) => {
            let outputs = options.outputs();
            matchwire_job::demo(ranks, &options.cluster.into(), &outputs)
        }
        Command::Cc(given) => matchwire_compilers::wrap(Language::C, given.arguments),
        Command::Cxx(given) => matchwire_compilers::wrap(Language::Cxx, given.arguments),
        Command::Fc(given) => matchwire_compilers::wrap(Language::Fortran, given.arguments),
        Command::HandlerCc(given) => matchwire_compilers::wrap_for_handler(given.arguments),
        Command::Home => matchwire_compilers::home(&OTHER_NAMES.map(|(name, _)| name)),
        Command::Bench(BenchArguments { name, json, cluster, traffic }) => match name {
            Some(benchmark) => matchwire_bench::run(benchmark, &cluster.into(), &traffic, json),
            None => output::print(&matchwire_bench::list()),
        },
        Command::BenchRank(program) => matchwire_bench::play(program),
        Command::Synth(arguments) => synth::synth(arguments),
        Command::Area(arguments) => area::area(arguments),
        Command::Selftest(arguments) => selftest::selftest(arguments),
        Command::Verilog(arguments) => verilog::verilog(arguments),
        Command::Preset { name } => preset::preset(name),
        Command::Config(given) => output::print(&SettingSources::from(given).load()?.to_toml()),
    }
}

fn run(arguments: RunArguments) -> Result<(), Failure> {
    let RunArguments { partitioned, record, reason_file, options, command, launcher, .. } =
        arguments;
    let request = launcher.into_request(command, OutputPaths { record, ..options.outputs() });
    let outcome = recorded::run(options, &request)
        .and_then(|cluster| simulate(partitioned, cluster, request));
    if let (Some(file), Err(failure)) = (reason_file, &outcome) {
        matchwire_job::tell_parent(&file, failure);
    }
    outcome
}

fn simulate(
    is_partitioned: bool,
    cluster: ClusterOptions,
    request: Request,
) -> Result<(), Failure> {
    match is_partitioned {
        true => matchwire_partitions::run_partition(cluster, request),
        false => matchwire_partitions::run_whole(&cluster, &request),
    }
}
