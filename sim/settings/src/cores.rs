//! How many threads to use.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

pub const MOST_THREADS: usize = 1024;

pub fn threads_or_cores(threads: Option<NonZeroUsize>) -> usize {
    // Asking reads several files, and a sweep has thousands of points.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    threads.map_or_else(|| CORES.min(MOST_THREADS), usize::from)
}
