//! `matchwire compare`: records a program a few times, and replays each recording under every
//! choice. All choices then meet the same noise, which cancels in their ratios.

#![forbid(unsafe_code)]

mod choices;
mod runs;
mod verdict;

use choices::Choices;
use matchwire_job::{ClusterOptions, Subject};
use matchwire_report::{COMPARISON_FORMAT, Choice, Comparison, Report, has_extension};
use matchwire_system::Failure;
use matchwire_system::output::{self, Destination, would_replace};
use runs::Runs;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub struct CompareOptions {
    /// A recording has its own.
    pub ranks: Option<usize>,
    /// Its assignments have the lists.
    pub cluster: ClusterOptions,
    /// The program and its arguments, or a recording.
    pub command: Vec<OsString>,
    /// At least two.
    pub repeats: u16,
    /// Replays at once, if not one for each core.
    pub jobs: Option<NonZeroUsize>,
    pub json: bool,
    pub page: Option<PathBuf>,
}

pub fn compare(options: &CompareOptions) -> Result<(), Failure> {
    let subject = Subject::find(&options.command)?;
    let ranks = subject.ranks(options.ranks)?;
    let choices = Choices::new(&options.cluster, &subject, ranks)?;
    let page = options.page.as_deref().map(|page| claim(page, options)).transpose()?;
    let reports = Runs { options, subject: &subject, ranks, choices: &choices }.all()?;

    let seconds = |reports: &[Report]| Vec::from_iter(reports.iter().map(|r| r.simulated_seconds));
    let rows = choices.all.iter().zip(&reports).map(|(choice, own)| {
        Choice::new(choice.varied.clone(), &seconds(own), &seconds(&reports[0]))
            .expect("there are two repeats or more")
    });
    let comparison = Comparison { format: COMPARISON_FORMAT, rows: rows.collect() };
    let verdict = verdict::text(&comparison, &reports, matches!(subject, Subject::Recording(_)));
    if options.json {
        let json = serde_json::to_string_pretty(&comparison).expect("it is plain data");
        output::print(&(json + "\n"))?;
    } else {
        output::print(&verdict)?;
    }
    page.map_or(Ok(()), |page| page.write(&matchwire_pages::verdict_page(&comparison, reports)?))
}

fn claim(page: &Path, options: &CompareOptions) -> Result<Destination, Failure> {
    let refuse = |why| Err(Failure::usage(format!("-o {}: {why}", page.display())));
    if !["html", "htm"].iter().any(|end| has_extension(page, end)) {
        return refuse("name a page, as in out.html");
    }
    let settings = options.cluster.settings.files().into_iter().map(|(_, file)| file);
    let words = options.command.iter().flat_map(|word| matchwire_report::paths_in_argument(word));
    if settings.chain(words).any(|input| would_replace(page, input)) {
        return refuse("that is one of the inputs; name another");
    }
    Destination::check("-o", page)
}
