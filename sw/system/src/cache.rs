//! The folder where commands keep programs of ours between runs.

use crate::Failure;
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{AccessFlags, access, geteuid};
use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

pub const CURE: &str = "Set XDG_CACHE_HOME to a folder that you can write to.";

/// The first folder that is fit to hold programs of ours.
pub fn folder() -> Result<PathBuf, Failure> {
    let mut message = String::from("cannot find a cache folder");
    for cache in caches() {
        match prepare(&cache) {
            Ok(()) => return Ok(cache),
            Err(error) => message += &format!("\n  {}: {error}", cache.display()),
        }
    }
    Err(Failure::internal(format!("{message}\n{CURE}")))
}

fn caches() -> impl Iterator<Item = PathBuf> {
    let preferred = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let at_home = env::var_os("HOME").map(|home| Path::new(&home).join(".cache"));
    let own = [preferred, at_home].into_iter().flatten().map(|cache| cache.join("matchwire"));
    let shared = [env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    let fallbacks = shared.map(|folder| folder.join(format!("matchwire-{}", geteuid())));
    own.chain(fallbacks).filter(|cache| cache.is_absolute())
}

fn prepare(cache: &Path) -> io::Result<()> {
    if cache.to_string_lossy().contains([' ', ':', ';', '$']) {
        return Err(io::Error::other("the dynamic loader cannot take a name with ' :;$' in it"));
    }
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    // Ranks will run what is in it, so nobody else may have a say.
    if cache.symlink_metadata()?.uid() != geteuid().as_raw() || cache.metadata()?.mode() & 0o22 != 0
    {
        return Err(io::Error::other("other users can write there"));
    }
    if statvfs(cache)?.flags().contains(FsFlags::ST_NOEXEC) {
        return Err(io::Error::other("it is mounted noexec"));
    }
    Ok(access(cache, AccessFlags::W_OK)?)
}
