//! A row for each run. It has no wall time, so that equal runs give equal tables.

use crate::axis::rounded;
use crate::figures::{FIGURES, Unit};
use crate::html;
use crate::runs::{Run, Runs};

/// A page stays small, and the CSV has them all.
const MOST_ROWS: usize = 2000;

/// The variables that every table has, and then the settings that vary or were changed.
fn variables(runs: &Runs) -> Vec<&str> {
    let mut keys = vec!["program", "ranks", "backend", "preset"];
    let others = runs.varying.iter().chain(&runs.changed).map(String::as_str);
    keys.extend(others.filter(|key| !keys.contains(key)).collect::<Vec<_>>());
    keys
}

fn figures(run: &Run, write: fn(f64) -> String) -> impl Iterator<Item = String> {
    FIGURES.iter().map(move |figure| run.figure(figure).map(write).unwrap_or_default())
}

pub fn csv(runs: &Runs) -> String {
    let keys = variables(runs);
    let heads = keys.iter().copied().chain(["status"]).chain(FIGURES.iter().map(|f| f.name));
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write = |row: Vec<String>| writer.write_record(row).expect("the rows are alike");
    write(heads.chain(["failure"]).map(inert).collect());
    for run in &runs.all {
        let (status, reason) = run.failure.clone().unwrap_or_default();
        let mut row: Vec<_> = keys.iter().map(|key| inert(&run.text(key))).collect();
        row.push(status.to_string());
        row.extend(figures(run, twelve_figures));
        row.push(inert(&reason));
        write(row);
    }
    String::from_utf8_lossy(&writer.into_inner().expect("it writes to memory")).into()
}

/// Drops the noise of floating point.
fn twelve_figures(value: f64) -> String {
    let is_whole = value.fract() == 0.0;
    format!("{value:.11e}").parse().ok().filter(|_| !is_whole).unwrap_or(value).to_string()
}

/// Keeps a spreadsheet from taking text for a formula.
fn inert(text: &str) -> String {
    let is_risky =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_risky { format!("'{text}") } else { text.into() }
}

pub fn html(runs: &Runs) -> String {
    let keys = variables(runs);
    let titles = FIGURES.iter().map(|figure| match figure.plotted_in {
        None | Some(Unit::Messages) => figure.title.into(),
        Some(unit) => format!("{} ({})", figure.title, unit.label()),
    });
    let heads: Vec<_> = keys.iter().map(|&key| key.into()).chain(titles).collect();
    let row =
        |run: &Run| keys.iter().map(|key| run.text(key)).chain(figures(run, rounded)).collect();
    let note = format!(
        "With -o FILE.csv, matchwire report writes this table in full, even past {MOST_ROWS} rows."
    );
    html::table("figures", &heads as &[String], runs.finished().take(MOST_ROWS).map(row))
        + &html::paragraph(&note)
}

pub fn failures(runs: &Runs) -> String {
    let keys: Vec<_> = variables(runs)
        .into_iter()
        .filter(|key| *key == "ranks" || runs.common(key).is_none())
        .collect();
    let row = |run: &Run| {
        let (status, reason) = run.failure.as_ref()?;
        Some(vec![run.label(&keys), status.to_string(), html::shortened(reason, 300)])
    };
    let rows: Vec<_> = runs.all.iter().filter_map(row).take(MOST_ROWS).collect();
    match rows.is_empty() {
        true => String::new(),
        false => html::section(
            "Points that failed",
            &html::table("failures", &["point", "status", "reason"], rows),
        ),
    }
}
