//! `matchwire report`: stored runs as one page, or as a table. The page has no script.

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

use crate::arguments::ReportArguments;
use crate::output::Destination;
use crate::report::has_extension;
use html::{escaped, paragraph, section};
use matchwire_engine::Failure;
use runs::Runs;

pub fn report(ReportArguments { files, output, against }: &ReportArguments) -> Result<(), Failure> {
    let is_table = has_extension(output, "csv");
    // Any other ending may well be a report's, which must not be overwritten.
    if !is_table && !has_extension(output, "html") && !has_extension(output, "htm") {
        let output = output.display();
        return Err(Failure::usage(format!(
            "-o {output}: name a page, as in out.html, or a table, as in out.csv"
        )));
    }
    let destination = Destination::check("-o", output)?;
    let runs = Runs::read(files)?;
    let against = runs.choose(against.as_deref())?;
    destination.write(&if is_table { table::csv(&runs) } else { page(&runs, against) })
}

fn page(runs: &Runs, against: &str) -> String {
    let reports: Vec<_> = runs.reports().collect();
    let program = runs.common("program").map_or(String::new(), |program| format!("{program}: "));
    let (title, pictures) = match reports[..] {
        [] => (format!("{program}no run ended well"), String::new()),
        [(_, report)] => {
            (format!("{program}{} ranks", report.ranks.len()), single::sections(report))
        }
        _ => (format!("{program}{} runs", reports.len()), comparison::section(runs, against)),
    };
    let mut body = format!("<h1>{}</h1>\n{}", escaped(&title), paragraph(&runs.conditions()));
    body += &table::failures(runs);
    if !reports.is_empty() {
        body += &(pictures + &sizing::section(runs) + &section("The figures", &table::html(runs)));
    }
    html::document(&title, &body)
}
