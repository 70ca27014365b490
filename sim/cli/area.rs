//! `matchwire area`: gives the standard-cell flow a preset's card and switch.

use crate::arguments::PresetArgument;
use clap::Args;
use matchwire_rtl::{nic_verilog, switch_verilog};
use matchwire_settings::PresetChoice;
use matchwire_synth::AreaRequest;
use matchwire_system::Failure;
use std::path::PathBuf;

#[derive(Args)]
pub struct AreaArguments {
    #[command(flatten)]
    preset: PresetArgument,
    /// The files of one corner of a library of standard cells, plain or gzipped
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    liberty: Vec<PathBuf>,
    /// The folder for area.json; a later run there maps only the blocks that have changed
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Take one module in place of card and switch, such as nic or nic_matcher
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Cells to leave out, by names with * and ?
    #[arg(long, value_name = "PATTERN,…", value_delimiter = ',')]
    dont_use: Vec<String>,
    /// From a RAM's clock to its data
    #[arg(long, value_name = "NS", default_value_t = 0.4, value_parser = amount)]
    ram_delay_ns: f64,
    /// How long before its clock a RAM needs its inputs
    #[arg(long, value_name = "NS", default_value_t = 0.05, value_parser = amount)]
    ram_setup_ns: f64,
    /// The density of RAMs [default: five bits in the area of the library's smallest flip-flop]
    #[arg(long, value_name = "DENSITY", value_parser = density)]
    ram_mbit_per_mm2: Option<f64>,
    /// The load of the wire to each input of a cell, in femtofarads
    #[arg(long, value_name = "FF", default_value_t = 0.0, value_parser = amount)]
    wire_ff: f64,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|n| (0.0..=1e3).contains(n)).ok_or("give a number from 0 to 1000")
}

fn density(text: &str) -> Result<f64, &'static str> {
    amount(text).ok().filter(|n| *n >= 1e-3).ok_or("give a number from 0.001 to 1000")
}

pub fn area(arguments: AreaArguments) -> Result<(), Failure> {
    let choice = PresetChoice::from(arguments.preset);
    let preset = choice.load()?;
    choice.require_rtl(preset, None)?;
    matchwire_synth::measure_area(&AreaRequest {
        preset: preset.name(),
        match_entries: preset.match_entries() as u64,
        modules: &[nic_verilog(preset), switch_verilog(preset)].concat(),
        only: arguments.module.as_deref(),
        liberty: &arguments.liberty,
        dont_use: &arguments.dont_use,
        ram_delay_ns: arguments.ram_delay_ns,
        ram_setup_ns: arguments.ram_setup_ns,
        ram_mbit_per_mm2: arguments.ram_mbit_per_mm2,
        wire_ff: arguments.wire_ff,
        folder: &arguments.output,
    })
}
