//! A comparison in words.

use crate::choices::name_of;
use matchwire_report::figures::duration;
use matchwire_report::{Choice, Comparison, Report};

/// `reports` are by choice, and then by repeat.
pub fn text(comparison: &Comparison, reports: &[Vec<Report>], had_one_recording: bool) -> String {
    let [first, others @ ..] = &*comparison.rows else { return String::new() };
    let mut lines = Vec::from_iter(others.iter().map(|row| row.verdict(&name(row), &name(first))));
    let (repeats, backend) = (reports[0].len(), reports[0][0].conditions.backend);
    let basis = match had_one_recording {
        _ if reports[0][0].replay.is_none() => format!("{repeats} runs of each"),
        true => format!("{repeats} seeds with one recording"),
        false => format!("{repeats} recordings"),
    };
    lines.push(format!("\nSimulated on {backend}, as the mean of {basis}:"));
    let width = comparison.rows.iter().map(|row| name(row).len()).max().unwrap_or(0);
    for (row, own) in comparison.rows.iter().zip(reports) {
        let ranks = own.iter().flat_map(|report| &report.ranks);
        let (in_mpi, all) = ranks.fold((0.0, 0.0), |(in_mpi, all), rank| {
            (in_mpi + rank.time.mpi_seconds, all + rank.time.end_seconds)
        });
        let (name, time) = (name(row), duration(row.simulated_seconds));
        lines
            .push(format!("  {name:width$}  {time:>9}, {:.1}% of it in MPI", 100.0 * in_mpi / all));
    }
    lines.join("\n") + "\n"
}

fn name(choice: &Choice) -> String {
    name_of(&choice.settings)
}
