//! Real files, and the simulated time that they take. Nothing else in the library touches one, and
//! a replay touches none.

use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::error::{Class, Error, Result};
use crate::library::Library;
use crate::request::{Envelope, Status};
use matchwire_driver::Cookie;
use matchwire_runtime::StorageCosts;
use nix::errno::Errno;
use std::cell::{Cell, OnceCell};
use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

/// By these, programs tell ROMIO the kind of file system.
const PREFIXES: [&str; 7] = ["ufs:", "nfs:", "xfs:", "gpfs:", "lustre:", "panfs:", "pvfs2:"];

/// A file, which this rank may have open.
pub struct Stored {
    /// As the program gave it.
    pub name: Vec<u8>,
    /// Absolute, since the program may change its directory before the file is deleted.
    path: PathBuf,
    /// A replay has none.
    opened: OnceCell<std::fs::File>,
    /// This rank has changed it since it last flushed it.
    pub is_dirty: Cell<bool>,
}

impl Stored {
    pub fn named(name: Vec<u8>) -> Self {
        let bare = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes()));
        let path = OsStr::from_bytes(bare.unwrap_or(&name));
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Self { name, path, opened: OnceCell::new(), is_dirty: false.into() }
    }

    /// Stops at the end of the file, and says how many bytes it has read.
    pub fn read(&self, runs: &[Range<usize>], mut into: Buffer) -> io::Result<usize> {
        let (Some(file), mut done) = (self.opened.get(), 0) else { return Ok(into.bytes()) };
        for Range { mut start, end } in runs.iter().cloned() {
            while start < end {
                match file.read_at(&mut into.memory_mut()[done..][..end - start], start as u64) {
                    Ok(0) => return Ok(done),
                    Ok(bytes) => (start, done) = (start + bytes, done + bytes),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(done)
    }

    /// The gaps are never read and written back, so ranks need no lock to share a block.
    pub fn write(&self, runs: &[Range<usize>], from: &[u8]) -> io::Result<usize> {
        let (Some(file), mut done) = (self.opened.get(), 0) else { return Ok(from.len()) };
        for run in runs {
            file.write_all_at(&from[done..][..run.len()], run.start as u64)?;
            done += run.len();
        }
        Ok(done)
    }

    pub fn failure(&self, doing: &str, error: io::Error) -> Error {
        let (class, cure) = match error.raw_os_error().map(Errno::from_raw) {
            Some(Errno::ENOENT) if doing == "open" => {
                (Class::NoSuchFile, "; check its folder, and give MPI_MODE_CREATE to make it")
            }
            Some(Errno::ENOENT) => (Class::NoSuchFile, ""),
            Some(Errno::EEXIST) => (Class::FileExists, "; delete it, or leave out MPI_MODE_EXCL"),
            Some(Errno::EACCES | Errno::EPERM) => (Class::Access, ""),
            Some(Errno::ENOSPC) => (Class::NoSpace, "; free some, or write elsewhere"),
            Some(Errno::EDQUOT) => (Class::Quota, "; free some space, or write elsewhere"),
            Some(Errno::EROFS) => (Class::ReadOnly, ""),
            Some(Errno::EBUSY | Errno::ETXTBSY) => (Class::FileInUse, ""),
            Some(Errno::EFAULT) => (Class::Buffer, "; check buf and count"),
            Some(Errno::ENAMETOOLONG | Errno::ENOTDIR | Errno::EISDIR | Errno::ELOOP) => {
                (Class::BadFile, "")
            }
            _ => (Class::Io, ""),
        };
        class.error(format!("cannot {doing} {self}: {error}{cure}"))
    }

    fn file(&self) -> &std::fs::File {
        self.opened.get().expect("the program has a handle only to an open file")
    }
}

impl std::fmt::Display for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}`", String::from_utf8_lossy(&self.name))
    }
}

/// What takes storage one request.
pub enum Command {
    Open(OpenOptions),
    Delete,
    Size,
    Resize(usize),
    Allocate(usize),
    Flush,
}

impl Command {
    fn verb(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::Delete => "delete",
            Self::Size => "measure",
            Self::Resize(_) => "resize",
            Self::Allocate(_) => "allocate space for",
            Self::Flush => "flush",
        }
    }

    /// Opening gives the size too.
    fn run(self, stored: &Stored) -> io::Result<usize> {
        match self {
            Self::Open(options) => {
                let file = options.open(&stored.path)?;
                if stored.opened.get_or_init(|| file).metadata()?.is_dir() {
                    return Err(Errno::EISDIR.into());
                }
                return Self::Size.run(stored);
            }
            Self::Size => return Ok(stored.file().metadata()?.len() as usize),
            Self::Delete => std::fs::remove_file(&stored.path)?,
            Self::Resize(bytes) => stored.file().set_len(bytes as u64)?,
            Self::Allocate(0) => {}
            Self::Allocate(bytes) => nix::fcntl::posix_fallocate(stored.file(), 0, bytes as i64)?,
            Self::Flush => match stored.file().sync_data() {
                // A device such as `/dev/null` has nothing to flush.
                Err(error) if error.kind() == io::ErrorKind::InvalidInput => {}
                flushed => flushed?,
            },
        }
        Ok(0)
    }
}

/// An access pays the latency once, and again for each gap unless passing over that is quicker.
fn time_for(StorageCosts { latency_ns, byte_ns }: StorageCosts, runs: &[Range<usize>]) -> Duration {
    let gaps = runs.windows(2).map(|pair| pair[1].start.abs_diff(pair[0].end) as f64 * byte_ns);
    let gaps: f64 = gaps.map(|gap| gap.min(latency_ns)).sum();
    let bytes: usize = runs.iter().map(Range::len).sum();
    Duration::from_nanos((latency_ns + gaps + bytes as f64 * byte_ns) as u64)
}

impl Library {
    /// Returns once storage has answered.
    pub fn command(&mut self, comm: &Comm, stored: &Stored, command: Command) -> Result<usize> {
        match command {
            Command::Resize(_) | Command::Allocate(_) => stored.is_dirty.set(true),
            Command::Flush => stored.is_dirty.set(false),
            _ => {}
        }
        let outcome = self.as_recorded(stored, command.verb(), || command.run(stored));
        let request = self.occupy_storage(comm, &[]);
        self.wait(request);
        outcome
    }

    /// The size that this rank has seen, which costs nothing.
    pub(super) fn known_size(&mut self, stored: &Stored) -> Result<usize> {
        self.as_recorded(stored, "measure", || Command::Size.run(stored))
    }

    /// A replay has the outcome in place of the work. Only the call that starts an access may ask,
    /// since what goes on in later calls depends on timing.
    pub(super) fn as_recorded(
        &mut self,
        stored: &Stored,
        doing: &str,
        work: impl FnOnce() -> io::Result<usize>,
    ) -> Result<usize> {
        let code = |error: io::Error| -i64::from(error.raw_os_error().unwrap_or(Errno::EIO as i32));
        let outcome = match self.journal.is_replaying() {
            true => 0,
            false => work().map_or_else(code, |bytes| bytes as i64),
        };
        let outcome = self.journal.decide(outcome);
        usize::try_from(outcome)
            .map_err(|_| stored.failure(doing, io::Error::from_raw_os_error(-outcome as i32)))
    }

    /// A request that is complete once storage has served this rank's earlier ones, and these runs.
    pub(super) fn occupy_storage(&mut self, comm: &Comm, runs: &[Range<usize>]) -> Cookie {
        let start = self.files.storage_busy_until.max(self.platform.elapsed());
        self.files.storage_busy_until = start + time_for(self.job.storage, runs);
        let request = self.complete_at_once(Envelope::of_comm(comm), Status::EMPTY);
        self.hold_until(request, self.files.storage_busy_until);
        request
    }
}
