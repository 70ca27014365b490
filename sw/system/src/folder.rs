//! Writes a set of files into a folder: all of them or none.

use crate::Failure;
use nix::sys::signal::{SigSet, Signal};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use tempfile::TempDir;

pub struct File {
    pub name: String,
    pub text: String,
}

impl File {
    pub fn new(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// Makes the folder if need be, replaces the files of these names, and leaves any others alone.
pub fn write(folder: &Path, files: &[File]) -> Result<(), Failure> {
    // A signal now would leave some files old and some new, so it waits the moment that this takes.
    let stops: SigSet = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP].into_iter().collect();
    let _ = stops.thread_block();
    let written = write_or_undo(folder, files);
    let _ = stops.thread_unblock();
    written
}

fn write_or_undo(folder: &Path, files: &[File]) -> Result<(), Failure> {
    let missing: Vec<_> = folder.ancestors().take_while(|path| !path.exists()).collect();
    try_write(folder, files).map_err(|error| {
        // Only an empty folder can be removed this way.
        missing.iter().for_each(|made| _ = fs::remove_dir(made));
        Failure::usage(format!(
            "cannot write into {}: {error}\nName another folder with -o.",
            folder.display()
        ))
    })
}

fn try_write(folder: &Path, files: &[File]) -> io::Result<()> {
    if let Some(file) = folder.ancestors().find(|path| path.exists() && !path.is_dir()) {
        return Err(io::Error::other(format!("{} is a file, not a folder", file.display())));
    }
    if let Some(file) = files.iter().find(|file| folder.join(&file.name).is_dir()) {
        return Err(io::Error::other(format!("a folder called {} is in the way", file.name)));
    }
    fs::create_dir_all(folder)?;
    let scratch = || TempDir::with_prefix_in(".matchwire-", folder).map_err(|error| error.kind());
    let (drafts, replaced) = (scratch()?, scratch()?);
    for file in files {
        fs::write(drafts.path().join(&file.name), &file.text)?;
    }

    let mut moves = Vec::new();
    let mut rename = |from: &Path, to: &Path, name: &str| {
        fs::rename(from.join(name), to.join(name))?;
        moves.push((from.join(name), to.join(name)));
        io::Result::Ok(())
    };
    let swapped = files.iter().try_for_each(|File { name, .. }| {
        match rename(folder, replaced.path(), name) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => rename(drafts.path(), folder, name),
        }
        .map_err(|error| io::Error::other(format!("{name}: {error}")))
    });
    if swapped.is_err() {
        moves.iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
    }
    swapped
}
