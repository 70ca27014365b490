//! Keeps what a tool has made in the work folder, so that a later run need not make it again.

use crate::tools::text_of;
use crate::work_folder::WorkFolder;
use matchwire_system::Failure;
use std::fs;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

const FOLDER: &str = "mapped";
const DRAFT: &str = "draft";

/// Stands for a tool and the `settings` that it is run with.
pub fn stamp(tool: &Path, settings: &str) -> u64 {
    let tool = fs::metadata(tool).map(|file| (file.len(), file.modified().ok())).ok();
    xxh3_64(format!("{settings}{tool:?}").as_bytes())
}

/// The text that `make` gives, or that it last gave under this `name`, `stamp` and `source`.
pub fn remember(
    work: &WorkFolder,
    name: &str,
    (stamp, source): (u64, &str),
    make: impl FnOnce() -> Result<String, Failure>,
) -> Result<String, Failure> {
    work.make_folder(FOLDER)?;
    let (file, source) = (format!("{FOLDER}/{name}"), xxh3_64(source.as_bytes()));
    let heading = format!("/* Made from {stamp:016x} and {source:016x}. */\n");
    let mut text = text_of(&work.file(&file));
    if !text.starts_with(&heading) {
        text = heading + &make()?;
        // So that a run which is killed leaves no half of a file under a good heading.
        work.write(DRAFT, &text)?;
        work.rename(DRAFT, &file)?;
    }
    Ok(text)
}
