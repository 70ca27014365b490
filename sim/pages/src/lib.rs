//! `matchwire report`: stored runs as one page, or as a table. The page has no script.

#![forbid(unsafe_code)]

mod area;
mod axis;
mod chart;
mod comparison;
mod failures;
mod figures;
mod findings;
mod frame;
mod growth;
mod heat_map;
mod html;
mod legend;
mod lettering;
mod network;
mod page;
mod readout;
mod runs;
mod single;
mod sizing;
mod table;
mod verdict;
mod words;

use matchwire_report::{Comparison, Report, has_extension};
use matchwire_system::Failure;
use matchwire_system::output::{Destination, would_replace};
use runs::Runs;
use std::path::{Path, PathBuf};

/// Reads reports and sweeps' folders, and writes a page or a table, as `output` ends. Several runs
/// are plotted `against` that variable.
pub fn write(files: &[PathBuf], output: &Path, against: Option<&str>) -> Result<(), Failure> {
    // Any other ending may well be a report's, which must not be overwritten.
    if !names_an_output(output) {
        let output = output.display();
        return Err(Failure::usage(format!(
            "-o {output}: name a page, as in out.html, or a table, as in out.csv"
        )));
    }
    let destination = Destination::check("-o", output)?;
    let inputs = Runs::files(files)?;
    let is_overwritten = |input: &&PathBuf| would_replace(output, input);
    if let Some(input) = inputs.iter().chain(&kept_in_folders(files)).find(is_overwritten) {
        let (output, input) = (output.display(), input.display());
        return Err(Failure::usage(format!(
            "-o {output} is the same file as {input}, which it would overwrite; name another"
        )));
    }
    let runs = Runs::read(&inputs)?;
    let against = runs.choose(against)?;
    let is_table = has_extension(output, "csv");
    destination.write(&if is_table { table::csv(&runs) } else { page::of_runs(&runs, against) })
}

/// The page of `matchwire compare`. `reports` has the replays of each of the comparison's rows.
pub fn verdict_page(comparison: &Comparison, reports: Vec<Vec<Report>>) -> Result<String, Failure> {
    if reports.is_empty()
        || reports.len() != comparison.rows.len()
        || reports.iter().any(Vec::is_empty)
    {
        return Err(Failure::internal("a comparison's page needs the replays of every choice"));
    }
    Ok(page::of_comparison(comparison, &Runs::of_replays(comparison, reports)))
}

fn names_an_output(path: &Path) -> bool {
    ["html", "htm", "csv"].iter().any(|end| has_extension(path, end))
}

/// All that these sweeps' folders hold, their logs and traces too, but for pages and tables.
fn kept_in_folders(paths: &[PathBuf]) -> Vec<PathBuf> {
    let entries = paths.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !names_an_output(path)).collect()
}
