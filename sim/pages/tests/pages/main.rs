//! Pages and tables, drawn from the stored samples. Nothing here needs a simulator.

mod charts;
mod reading;
mod sizing;
mod verdict;

use matchwire_system::Failure;
use serde_json::Value;
use std::fs;
use std::path::Path;

/// Writes these files, and makes `out` of them.
fn draw(files: &[(&str, Vec<u8>)], out: &str) -> (Result<(), Failure>, Option<String>) {
    let folder = tempfile::tempdir().unwrap();
    let paths = Vec::from_iter(files.iter().map(|(name, _)| folder.path().join(name)));
    paths.iter().zip(files).for_each(|(path, (_, bytes))| fs::write(path, bytes).unwrap());
    let outcome = matchwire_pages::write(&paths, &folder.path().join(out), None);
    (outcome, fs::read_to_string(folder.path().join(out)).ok())
}

fn page_of(reports: &[Value]) -> String {
    let names = Vec::from_iter((0..reports.len()).map(|number| format!("{number}.json")));
    let files =
        names.iter().zip(reports).map(|(name, report)| (&**name, report.to_string().into()));
    let (outcome, page) = draw(&Vec::from_iter(files), "out.html");
    outcome.unwrap();
    page.unwrap()
}

/// With `|` between the cells of its tables.
fn cells(page: &str) -> String {
    page.replace("</td><td>", "|").replace("</th><td>", "|").replace("</td></tr>", "|")
}

fn with(changes: impl FnOnce(&mut Value)) -> Value {
    let mut report = sample_report();
    changes(&mut report);
    report
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/samples").join(name)).unwrap()
}

fn sample_report() -> Value {
    serde_json::from_slice(&sample("report-1.json")).unwrap()
}

#[track_caller]
fn assert_refused(outcome: Result<(), Failure>, phrases: &[&str]) {
    let failure = outcome.unwrap_err();
    assert_eq!(failure.status(), matchwire_system::status::USAGE);
    assert!(phrases.iter().all(|phrase| failure.to_string().contains(phrase)), "{failure}");
}
