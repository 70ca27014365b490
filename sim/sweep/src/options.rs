//! What the user has asked of a sweep.

use matchwire_job::{ClusterOptions, OutputPaths};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

pub struct SweepOptions {
    pub ranks: Vec<usize>,
    /// Its assignments may be lists.
    pub cluster: ClusterOptions,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub folder: PathBuf,
    /// How the names of each point's trace and waveform end.
    pub endings: OutputPaths,
    /// Points to run at once, if not one for each core.
    pub jobs: Option<NonZeroUsize>,
    pub shard: Shard,
}

/// Every `count`-th point. The `index` may count from 0 or from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let numbers = numbers.filter(|&(index, count): &(u32, u32)| index <= count && count > 0);
        let (index, count) = numbers.ok_or("give I/N with I at most N, as in 2/8")?;
        Ok(Self { index: index as usize, count: count as usize })
    }
}
