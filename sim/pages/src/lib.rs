//! `matchwire report`: stored runs as one page, or as a table. The page has no script.

#![forbid(unsafe_code)]

mod axis;
mod chart;
mod comparison;
mod figures;
mod heat_map;
mod html;
mod runs;
mod single;
mod sizing;
mod table;

use html::{escaped, paragraph, section};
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
    destination.write(&if is_table { table::csv(&runs) } else { page(&runs, against, "") })
}

/// The page of `matchwire compare`. `reports` has the replays of each of the comparison's rows.
pub fn verdict_page(comparison: &Comparison, reports: Vec<Vec<Report>>) -> Result<String, Failure> {
    let Some((first, others)) = comparison.rows.split_first() else {
        return Err(Failure::internal("a comparison has no choices"));
    };
    let name = |choice: &matchwire_report::Choice| {
        let parts = choice.settings.iter();
        let parts =
            parts.map(|(key, value)| format!("{key}={}", matchwire_settings::text_of(value)));
        Vec::from_iter(parts).join(", ")
    };
    let sentences = others.iter().map(|row| paragraph(&row.verdict(&name(row), &name(first))));
    let runs = Runs::of_replays(reports);
    Ok(page(&runs, runs.choose(None)?, &String::from_iter(sentences)))
}

fn names_an_output(path: &Path) -> bool {
    ["html", "htm", "csv"].iter().any(|end| has_extension(path, end))
}

/// All that these sweeps' folders hold, their logs and traces too, but for pages and tables.
fn kept_in_folders(paths: &[PathBuf]) -> Vec<PathBuf> {
    let entries = paths.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !names_an_output(path)).collect()
}

fn page(runs: &Runs, against: &str, verdict: &str) -> String {
    let finished = runs.finished().count();
    let program = runs.common("program").map_or(String::new(), |program| format!("{program}: "));
    let (title, pictures) = match &runs.only {
        Some(report) => {
            (format!("{program}{} ranks", report.ranks.len()), single::sections(report))
        }
        None if finished == 0 => (format!("{program}no run ended well"), String::new()),
        None => (format!("{program}{finished} runs"), comparison::section(runs, against)),
    };
    let mut body =
        format!("<h1>{}</h1>\n{verdict}{}", escaped(&title), paragraph(&runs.conditions()));
    body += &table::failures(runs);
    if finished > 0 {
        let figures = section("The figures", &table::html(runs));
        body = [body, pictures, sizing::section(runs), figures].concat();
    }
    html::document(&title, &body)
}
