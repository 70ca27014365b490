//! The `matchwire` command.

mod arguments;
mod bench;
mod carried;
mod child_run;
mod cluster;
mod compiler;
mod demo;
mod fortran;
mod launcher;
mod outputs;
mod page;
mod partitioned;
mod program;
mod progress;
mod report;
mod run;
mod selftest;
mod settings;
mod summary;
mod sweep;
mod synth;
mod verilog;
mod wave;

use arguments::Command;
use compiler::Language;
use matchwire_shell::{Failure, output, status};
use std::process::ExitCode;

/// The simulator allocates for every transaction, and the C library's allocator is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
        Command::Run(arguments) if arguments.partitioned => partitioned::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Sweep(arguments) => sweep::sweep(&arguments),
        Command::Report(arguments) => page::report(&arguments),
        Command::Demo(arguments) => demo::demo(arguments),
        Command::Cc(given) => compiler::wrap(Language::C, given.arguments),
        Command::Cxx(given) => compiler::wrap(Language::Cxx, given.arguments),
        Command::Fc(given) => compiler::wrap(Language::Fortran, given.arguments),
        Command::Home => compiler::home(),
        Command::Bench(arguments) => bench::bench(arguments),
        Command::BenchRank(program) => bench::play(program),
        Command::Synth(arguments) => synth::synth(arguments),
        Command::Selftest(arguments) => selftest::selftest(arguments),
        Command::Verilog(arguments) => verilog::verilog(arguments),
        Command::Config(choices) => output::print(&settings::Settings::load(&choices)?.to_toml()),
    }
}
