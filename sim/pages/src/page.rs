//! The order of a page: the verdict, and then the evidence.

use crate::comparison::{Charts, replay_by_replay};
use crate::findings::{self, Change, Finding};
use crate::html::{self, escaped, paragraph, section, side_by_side};
use crate::runs::{CHOICE, PROGRAM, RECORDING, Run, Runs, grouped};
use crate::sizing::{self, Advice};
use crate::words::{amount, count};
use crate::{failures, single, table, verdict};
use matchwire_report::Comparison;
use matchwire_settings::Compute;

/// Each has all the charts.
const MOST_PROGRAMS: usize = 32;

/// Of `matchwire report`.
pub fn of_runs(runs: &Runs, against: &str) -> String {
    let mut programs = grouped(runs.finished(), &[PROGRAM]);
    let mut notes = Vec::new();
    if programs.len() > MOST_PROGRAMS {
        notes.push(format!("Only {MOST_PROGRAMS} of {} programs have a section.", programs.len()));
        programs.truncate(MOST_PROGRAMS);
    }
    let findings = programs.iter().map(|(_, members)| findings::of_sweep(runs, members, against));
    let findings = Vec::from_iter(findings);
    let has_intervals =
        findings.iter().flatten().any(|one| matches!(one.change, Change::Repeated(_)));
    if has_intervals && runs.finished().any(Run::is_noisy) {
        notes.push(
            "Each run measured its own computing, so the load on its machine is in these figures. \
             To leave that out, run matchwire compare."
                .into(),
        );
    }
    let (subject, evidence) = match (&runs.only, runs.finished().count()) {
        (Some(report), _) => (count(report.ranks.len(), "ranks"), single::sections(report)),
        (None, 0) => ("no run ended well".into(), String::new()),
        (None, finished) => {
            (count(finished, "runs"), evidence(runs, against, &programs, &findings))
        }
    };
    let names =
        programs.iter().map(|(name, _)| if programs.len() > 1 { name.as_str() } else { "" });
    let findings = Vec::from_iter(names.zip(findings.iter().map(Vec::as_slice)));
    document(runs, &subject, &findings, notes, &evidence)
}

/// A section for each program, under one legend.
fn evidence(
    runs: &Runs,
    against: &str,
    programs: &[(String, Vec<&Run>)],
    findings: &[Vec<Finding>],
) -> String {
    let charts = Charts::new(runs, against, &[PROGRAM]);
    let all = Vec::from_iter(runs.finished());
    let figures = |members: &[&Run], suffix: &str| side_by_side(charts.figures(members, suffix));
    let content = if let [findings] = findings {
        findings::table("changes", findings) + &charts.preface() + &figures(&all, "")
    } else {
        let part = |(number, ((name, members), findings)): (_, (&(String, Vec<_>), &Vec<_>))| {
            let size = Advice::new(members).map_or(String::new(), |advice| {
                let entries = amount(advice.preset.match_entries() as f64, "entries");
                paragraph(&format!("For this program alone, build {entries} in each queue."))
            });
            let changes = findings::table(&format!("changes-{number}"), findings);
            let own = (against != PROGRAM).then(|| figures(members, &format!("-{number}")));
            let (name, own) = (escaped(name), own.unwrap_or_default());
            format!(
                "<section class=\"program\">\n<h3>{name}</h3>\n{size}{changes}{own}</section>\n"
            )
        };
        let together = if against == PROGRAM { figures(&all, "") } else { String::new() };
        let parts = (1_usize..).zip(programs.iter().zip(findings)).map(part);
        charts.preface() + &together + &String::from_iter(parts)
    };
    section(&format!("Against {against}"), &content)
}

/// Of `matchwire compare`. `runs` are the replays of each row in turn.
pub fn of_comparison(comparison: &Comparison, runs: &Runs) -> String {
    let choices = grouped(runs.finished(), &[CHOICE]);
    let first = choices[0].1[0];
    let rows = || comparison.rows.iter().zip(&choices).skip(1).map(|(row, (_, own))| (row, own[0]));
    let finding = |(row, own)| Finding::of_row(row, own, first, &[CHOICE]);
    // The question is what our card saves, whichever was named first.
    let keys = Vec::from_iter(comparison.rows[0].settings.keys().map(String::as_str));
    let mut leading = findings::of_offload(&choices, &keys);
    if leading.is_empty() {
        leading.extend(rows().map(finding));
    }

    let charts = Charts::new(runs, CHOICE, &[]);
    let seconds = |(name, replays): &(String, Vec<&Run>)| {
        (name.clone(), replays.iter().map(|run| run.seconds()).collect())
    };
    let paired = replay_by_replay(&Vec::from_iter(choices.iter().map(seconds)));
    let evidence = [
        findings::table("changes", &Vec::from_iter(rows().map(finding))),
        charts.preface(),
        side_by_side(
            [paired].into_iter().chain(charts.figures(&Vec::from_iter(runs.finished()), "")),
        ),
    ];
    let kind = if first.value(RECORDING).is_null() { "runs" } else { "replays" };
    let repeats = count(choices[0].1.len(), kind);
    let subject = format!("{}, {repeats} of each choice", count(first.ranks, "ranks"));
    let evidence = section("The choices side by side", &evidence.concat());
    document(runs, &subject, &[("", &leading)], Vec::new(), &evidence)
}

fn document(
    runs: &Runs,
    subject: &str,
    findings: &[(&str, &[Finding])],
    mut notes: Vec<String>,
    evidence: &str,
) -> String {
    let title = runs.common(PROGRAM).map_or(subject.into(), |name| format!("{name}: {subject}"));
    let finished = Vec::from_iter(runs.finished());
    let mut body = format!("<h1>{}</h1>\n", escaped(&title));
    let has_findings = findings.iter().any(|(_, findings)| !findings.is_empty());
    if has_findings && finished.iter().any(|run| run.settings.host.compute == Compute::None) {
        notes.push(
            "Where computing takes no time, a saving is a share of communication alone.".into(),
        );
    }
    if has_findings && finished.iter().any(|run| run.polls_a_window) {
        notes.push(
            "The program polls a window, and a replay keeps the number of those reads, so these \
             figures may be far off."
                .into(),
        );
    }
    if let failed @ 1.. = runs.all.len() - finished.len() {
        notes.push(format!("This leaves out {} that failed.", count(failed, "points")));
    }
    if !finished.is_empty() {
        body += &verdict::section(findings, &finished, &notes);
    }
    body += &(paragraph(&runs.conditions()) + &failures::section(runs));
    if !finished.is_empty() {
        body += &[evidence, &sizing::section(runs), &section("The figures", &table::html(runs))]
            .concat();
    }
    html::document(&title, &body)
}
