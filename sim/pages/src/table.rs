//! A row for each run. It has no wall time, so that equal runs give equal tables.

use crate::figures::{FIGURES, Unit};
use crate::html;
use crate::runs::{Run, Runs};
use crate::words::rounded;

/// A page stays small, and the CSV has them all.
const MOST_ROWS: usize = 2000;

/// The variables that every table has, and then the settings that vary or were changed.
fn variables(runs: &Runs) -> Vec<&str> {
    let mut keys = vec!["program", "ranks", "backend", "preset"];
    let others = runs.varying.iter().chain(&runs.changed).map(String::as_str);
    keys.extend(others.filter(|key| !keys.contains(key)).collect::<Vec<_>>());
    keys
}

pub fn csv(runs: &Runs) -> String {
    let keys = variables(runs);
    let heads = keys.iter().copied().chain(["status"]).chain(FIGURES.iter().map(|f| f.name));
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write = |row: Vec<String>| writer.write_record(row).expect("the rows are alike");
    write(heads.chain(["failure"]).map(inert).collect());
    for run in &runs.all {
        let (status, reason) = run.failure.as_ref().map_or((0, ""), |f| (f.status, &f.reason));
        let mut row: Vec<_> = keys.iter().map(|key| inert(&run.text(key))).collect();
        row.push(status.to_string());
        row.extend(FIGURES.iter().map(|f| run.figure(f).map(twelve_figures).unwrap_or_default()));
        row.push(inert(reason));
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
    let (naming, time) = (runs.naming(), runs.time_unit());
    let keys = Vec::from_iter(variables(runs).into_iter().filter(|key| !naming.contains(key)));
    let titles = FIGURES.iter().map(|figure| match figure.plotted_in {
        None | Some(Unit::Messages) => figure.title.into(),
        Some(unit) => format!("{} ({})", figure.title, unit.on_page(time).0),
    });
    let heads = ["run".into()].into_iter().chain(titles).chain(keys.iter().map(|&key| key.into()));
    let row = |run: &Run| {
        let figures = FIGURES.iter().map(|figure| {
            let scale = figure.plotted_in.map_or(1.0, |unit| unit.on_page(time).1);
            run.figure(figure).map(|value| rounded(scale * value)).unwrap_or_default()
        });
        let others = keys.iter().map(|key| run.words(key));
        [run.label(&naming)].into_iter().chain(figures).chain(others).collect()
    };
    let note = format!(
        "With -o FILE.csv, matchwire report writes this table in full, even past {MOST_ROWS} rows."
    );
    let heads: Vec<String> = heads.collect();
    html::table("figures", &heads, runs.finished().take(MOST_ROWS).map(row))
        + &html::paragraph(&note)
}
