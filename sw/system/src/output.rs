//! Where the command's own words and files go.

use crate::Failure;
use nix::unistd::{AccessFlags, access};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Writes to stdout. A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::internal(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to stderr, in one piece because the ranks write there too.
pub fn note(text: &str) {
    // If stderr is gone, there is nobody to tell.
    let _ = io::stderr().write_all(format!("matchwire: {text}\n").as_bytes());
}

/// A file that the user asked for, checked before the run so that no long run is wasted.
pub struct Destination(PathBuf);

impl Destination {
    pub fn check(option: &str, path: &Path) -> Result<Self, Failure> {
        let destination = Self(resolved(path));
        let names_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let checked = if names_folder {
            Err(io::Error::other("it is a folder; name a file"))
        } else if destination.is_stream() {
            access(path, AccessFlags::W_OK).map_err(io::Error::from)
        } else if !destination.folder().is_dir() {
            Err(io::Error::other(format!("there is no folder {}", destination.folder().display())))
        } else {
            tempfile::tempfile_in(destination.folder()).map(drop)
        };
        checked.map_err(|error| {
            Failure::usage(format!("cannot write {option} {}: {error}", path.display()))
        })?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn clear(&self) -> Result<(), Failure> {
        let is_there = self.0.exists() && !self.is_stream();
        if is_there {
            fs::remove_file(&self.0).map_err(|error| self.failure(&error))
        } else {
            Ok(())
        }
    }

    /// Replaces the file all at once, so that no reader sees half of it.
    pub fn write(&self, text: &str) -> Result<(), Failure> {
        let written = match self.is_stream() {
            true => self.open_stream().and_then(|mut stream| stream.write_all(text.as_bytes())),
            false => self.replace(text.as_bytes()),
        };
        written.map_err(|error| self.failure(&error))
    }

    /// A file to stream into, which has no name until it is kept.
    pub fn draft(&self) -> Result<File, Failure> {
        let draft = if self.is_stream() {
            self.open_stream()
        } else {
            tempfile::tempfile_in(self.folder())
        };
        draft.map_err(|error| self.failure(&error))
    }

    pub fn keep(&self, mut draft: File) -> Result<(), Failure> {
        let kept = if self.is_stream() {
            Ok(())
        } else {
            draft.rewind().and_then(|()| self.replace(draft))
        };
        kept.map_err(|error| self.failure(&error))
    }

    fn replace(&self, mut content: impl Read) -> io::Result<()> {
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(self.folder())?;
        io::copy(&mut content, draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(&self.0)?;
        Ok(())
    }

    fn failure(&self, error: &io::Error) -> Failure {
        Failure::internal(format!("cannot write {}: {error}", self.0.display()))
    }

    /// A pipe, a device or our own output, which must be written to and not replaced.
    pub fn is_stream(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| !metadata.is_file())
            || ["/dev/stdout", "/dev/stderr"].iter().any(|own| is_same_file(&self.0, own.as_ref()))
    }

    fn open_stream(&self) -> io::Result<File> {
        File::options().append(true).open(&self.0)
    }

    fn folder(&self) -> &Path {
        self.0.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

/// Whether writing `output` would take the place of this ordinary file, under whatever name.
pub fn would_replace(output: &Path, input: &Path) -> bool {
    output.is_file() && is_same_file(output, input)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// The one name of a file that need not exist yet. Going through a symbolic link keeps it one.
fn resolved(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| {
        Some(link.parent()?.join(link.read_link().ok().filter(|_| !link.exists())?))
    };
    let path = std::iter::successors(Some(path.into()), follow)
        .take(MOST_LINKS)
        .last()
        .unwrap_or_default();
    let in_folder =
        || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(|| in_folder().filter(|_| !path.exists())).unwrap_or(path)
}
