//! The files that are embedded in the command, unpacked where other programs can load them.

use matchwire_system::Failure;
use matchwire_system::cache::{self, CURE};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

include!(concat!(env!("OUT_DIR"), "/files.rs"));

const LIBRARY: &str = "libmpi.so.12";
/// The names by which the linker and Debian's programs ask for the library.
const OTHER_NAMES: [&str; 2] = ["libmpi.so", "libmpich.so.12"];

/// A folder that holds all of them.
pub struct EmbeddedFiles(PathBuf);

impl EmbeddedFiles {
    /// The folder is named for its content, so versions coexist.
    pub fn unpack() -> Result<Self, Failure> {
        unpack_into(&cache::folder()?).map(Self).map_err(|error| {
            Failure::internal(format!("cannot unpack the MPI library: {error}\n{CURE}"))
        })
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn library(&self) -> PathBuf {
        self.0.join(LIBRARY)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

fn unpack_into(cache: &Path) -> io::Result<PathBuf> {
    let folder = cache.join(CONTENT_HASH);
    fs::create_dir_all(&folder)?;
    // Each file appears whole or not at all, so runs may race, and a damaged file is replaced.
    for (name, content) in FILES {
        if !fs::read(folder.join(name)).is_ok_and(|found| found == *content) {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(content)?;
            draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
            draft.into_temp_path().persist(folder.join(name))?;
        }
    }
    for name in OTHER_NAMES {
        if let Err(error) = symlink(LIBRARY, folder.join(name))
            && !folder.join(name).exists()
        {
            return Err(error);
        }
    }
    Ok(folder)
}
