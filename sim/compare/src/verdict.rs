//! A comparison in words.

use matchwire_report::figures::{duration, grouped};
use matchwire_report::{Choice, Comparison, Report};
use matchwire_settings::text_of;

/// `reports` are by choice, and then by repeat.
pub fn text(comparison: &Comparison, reports: &[Vec<Report>], had_one_recording: bool) -> String {
    let [first, others @ ..] = &*comparison.rows else { return String::new() };
    let mut lines = Vec::from_iter(others.iter().map(|row| row.verdict(&name(row), &name(first))));
    let (repeats, backend) = (reports[0].len(), reports[0][0].conditions.backend);
    let basis = match had_one_recording {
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
    let kept = reports[0].iter().filter_map(|report| report.replay);
    let polls = kept.map(|kept| kept.polls).sum::<u64>() / repeats as u64;
    if polls > 0 {
        lines.push(format!(
            "\nIts {} polls keep their recorded outcomes, so a wait in a loop of polls never \
             shortens.",
            grouped(polls)
        ));
    }
    lines.join("\n") + "\n"
}

fn name(choice: &Choice) -> String {
    let settings = choice.settings.iter().map(|(key, value)| format!("{key}={}", text_of(value)));
    Vec::from_iter(settings).join(" with ")
}
