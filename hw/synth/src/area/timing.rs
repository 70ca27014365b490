//! Times a whole design with OpenSTA, through the borders of its blocks.

use super::mapping::{CELLS, netlist};
use super::memo;
use crate::tools::{Runner, text_of};
use crate::work_folder::WorkFolder;
use matchwire_system::Failure;
use serde::Serialize;
use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

pub const RAMS: &str = "rams.lib";
/// Starts the heading of the last part of the report, which has a line for each path.
const SUMMARY: &str = "\nStartpoint ";
/// Any will do, since a path takes the period less its slack.
const PERIOD_PS: f64 = 1000.0;

/// The slowest path into one register, RAM port or output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TimedPath {
    pub from: String,
    pub to: String,
    /// From the clock's edge, and with the setup time at its end.
    pub ns: f64,
}

/// One for each register, the slowest first.
pub fn time(
    work: &WorkFolder,
    runner: &Runner,
    sta: &Path,
    top: &str,
    blocks: &[&str],
) -> Result<Vec<TimedPath>, Failure> {
    let reads: String = blocks.iter().map(|b| format!("read_verilog {}\n", netlist(b))).collect();
    let (ends, details) = (format!("{top}-ends.txt"), format!("{top}-paths.txt"));
    let log = work.file(&format!("{top}-timing.log"));
    // OpenSTA goes on after an error, and ends with status 0.
    let script = format!(
        "if {{[catch {{
read_liberty {CELLS}
read_liberty {RAMS}
{reads}if {{![link_design {top}]}} {{ error {{the netlists do not link}} }}
set clock [get_ports -quiet clock]
create_clock -name clock -period {PERIOD_PS} $clock
foreach port [all_inputs] {{
    if {{[get_full_name $port] != {{clock}}}} {{ set_input_delay 0 -clock clock $port }}
}}
set_output_delay 0 -clock clock [all_outputs]
report_checks -group_count 20 -fields {{capacitance slew}} -digits 1 > {details}
report_checks -group_count 100000000 -format summary -digits 1 -no_line_splits > {ends}
}} cause]}} {{ puts \"ERROR: $cause\"; exit 1 }}
"
    );
    let failed = |cause: &str| {
        Failure::internal(format!("OpenSTA could not time {top}: {cause}; see {}", log.display()))
    };
    let inputs = blocks.iter().map(|block| netlist(block)).chain([CELLS.into(), RAMS.into()]);
    let inputs: String = inputs.map(|name| text_of(&work.file(&name))).collect();
    let from = (memo::stamp(sta, &script), &*inputs);
    let report = memo::remember(work, &format!("{top}.txt"), from, || {
        work.write("timing.tcl", &script)?;
        let mut command = Command::new(sta);
        command.args(["-no_init", "-no_splash", "-exit", "timing.tcl"]).current_dir(work.path());
        runner.run(&format!("timing {top}"), &mut command, &log)?;
        // Paths through a cell that it cannot link would be missing, and the clock too good.
        let is_fault = |line: &&str| line.starts_with("Error") || line.contains("black box");
        match text_of(&log).lines().find(is_fault) {
            Some(fault) => Err(failed(fault)),
            None => Ok(text_of(&work.file(&details)) + &text_of(&work.file(&ends))),
        }
    })?;
    let paths = slowest(report.rsplit_once(SUMMARY).map_or("", |(_, summary)| summary));
    if paths.is_empty() { Err(failed("it found no path")) } else { Ok(paths) }
}

/// From lines of `START (CELL) END (CELL) SLACK`.
fn slowest(summary: &str) -> Vec<TimedPath> {
    let read = |line: &str| match *Vec::from_iter(line.split_whitespace()) {
        [from, _, to, _, slack] => {
            let ns = (PERIOD_PS - slack.parse::<f64>().ok()?).round() / 1e3;
            Some(TimedPath { from: register(from), to: register(to), ns })
        }
        _ => None,
    };
    let mut paths = Vec::from_iter(summary.lines().filter_map(read));
    paths.sort_by(|a, b| {
        b.ns.total_cmp(&a.ns).then_with(|| (&a.to, &a.from).cmp(&(&b.to, &b.from)))
    });
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.to.clone()));
    paths
}

/// The name of a pin without its bit and, on a flip-flop, without Yosys's suffix and the pin.
fn register(pin: &str) -> String {
    pin.split(['[', '$']).next().unwrap_or(pin).replace('\\', "")
}
