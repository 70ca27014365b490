//! Reads back reports, and a sweep's records of failed points.

use crate::report::{Conditions, FORMAT, Report};
use matchwire_system::Failure;
use matchwire_system::text_file;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};

const MOST_MEBIBYTES: u64 = 64;
/// Parsing takes up to 250 bytes for a value, and copies strings several times. A run of
/// `MOST_RANKS` writes fewer than these.
const MOST_VALUES: usize = 1_050_000;
const MOST_RANKS: &str = "16,000";
const MOST_STRING_MEBIBYTES: usize = 16;
pub const FAILED_EXTENSION: &str = "failed";

/// What a sweep leaves of a run that did not end well.
#[derive(Serialize, Deserialize)]
pub struct Failed {
    format: u32,
    #[serde(flatten)]
    pub conditions: Conditions,
    pub ranks: usize,
    pub status: u8,
    pub reason: String,
    /// The last lines that it printed. The first releases did not write it.
    #[serde(default)]
    pub log_end: String,
}

impl Failed {
    pub fn new(conditions: Conditions, ranks: usize, failure: &Failure, log_end: String) -> Self {
        let (status, reason) = (failure.status(), failure.to_string());
        Self { format: FORMAT, conditions, ranks, status, reason, log_end }
    }
}

/// Either of the two.
pub struct Stored {
    pub path: PathBuf,
    pub outcome: Result<Report, Failed>,
}

impl Stored {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let outcome = match has_extension(path, FAILED_EXTENSION) {
            true => parse(path).map(Err),
            false => parse(path).and_then(checked).map(Ok),
        };
        let outcome =
            outcome.map_err(|why| Failure::usage(format!("{}: {why}", path.display())))?;
        Ok(Self { path: path.into(), outcome })
    }

    /// All that a folder has, by name. Hidden files are other programs' business.
    pub fn paths_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
        let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|e| Failure::usage(format!("{}: {e}", folder.display())))?;
        let shown = entries.iter().filter(|e| !e.file_name().as_encoded_bytes().starts_with(b"."));
        let is_ours =
            |path: &PathBuf| ["json", FAILED_EXTENSION].iter().any(|end| has_extension(path, end));
        let mut paths: Vec<_> = shown.map(|entry| entry.path()).filter(is_ours).collect();
        paths.sort();
        Ok(paths)
    }

    pub fn conditions(&self) -> &Conditions {
        self.outcome.as_ref().map_or_else(|failed| &failed.conditions, |report| &report.conditions)
    }

    pub fn ranks(&self) -> usize {
        self.outcome.as_ref().map_or_else(|failed| failed.ranks, |report| report.ranks.len())
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

const FOREIGN: &str = "this is not a report of `matchwire run --report` or `matchwire sweep`";

fn parse<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let text = text_file::decode(&text_file::read(path, MOST_MEBIBYTES)?);
    check_size(&text)?;
    let format = serde_json::from_str(&text).map(|value: Value| value["format"].as_u64());
    match format.map_err(|error| match error.is_eof() {
        true => "it is cut short; copy it again, or repeat its run".into(),
        false => format!("{FOREIGN}, or it is damaged: {error}"),
    })? {
        Some(format) if format > FORMAT.into() => Err(format!(
            "it has format {format}, but this matchwire reads up to {FORMAT}; use a newer matchwire"
        )),
        Some(1..) => serde_json::from_str(&text)
            .map_err(|error| format!("{FOREIGN}, or it is damaged: {error}")),
        _ => Err(format!("{FOREIGN}: it has no `format`")),
    }
}

/// Bounds the memory that parsing will take, whether or not the text is JSON.
fn check_size(text: &str) -> Result<(), String> {
    let (mut values, mut string_bytes, mut is_quoted, mut is_escaped) = (0, 0, false, false);
    for byte in text.bytes() {
        string_bytes += usize::from(is_quoted);
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = is_quoted,
            b'"' => is_quoted = !is_quoted,
            b',' | b'[' | b'{' if !is_quoted => values += 1,
            _ => {}
        }
    }
    if values > MOST_VALUES {
        return Err(format!(
            "it has over {MOST_VALUES} values, so it is no report, or is of more than {MOST_RANKS} \
             ranks, which is too many to read back"
        ));
    }
    if string_bytes > MOST_STRING_MEBIBYTES << 20 {
        return Err(format!(
            "{FOREIGN}: it has over {MOST_STRING_MEBIBYTES} MiB of strings, which no run writes"
        ));
    }
    Ok(())
}

fn checked(mut report: Report) -> Result<Report, String> {
    if report.ranks.is_empty() {
        return Err(format!("{FOREIGN}: it has no ranks"));
    }
    if report.cards.is_empty() {
        report.give_each_rank_a_card();
    }
    Ok(report)
}
