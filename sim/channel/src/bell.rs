//! The one bell by which all ranks wake the simulator.
//!
//! It counts the turns that have ended, and sounds only at the count that the simulator has asked
//! for. So most turns end without a system call of their own, and without waking anyone.
//! Its page also has the few facts that concern the whole job.

use matchwire_fabric::Time;
use memmap2::MmapRaw;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};

#[repr(C)]
struct Counts {
    pulls: AtomicU64,
    wanted: AtomicU64,
    present: AtomicU64,
    any_threads: AtomicU8,
    any_aborted: AtomicU8,
}

pub const BELL_FILE_BYTES: usize = size_of::<Counts>();

pub struct Bell {
    mapping: MmapRaw,
    event: File,
}

impl Bell {
    /// Maps `file`, of `BELL_FILE_BYTES`. The `event` descriptor must not block.
    pub fn new(file: &File, event: File) -> io::Result<Self> {
        let mapping = MmapRaw::map_raw(file)?;
        if mapping.len() != BELL_FILE_BYTES {
            return Err(io::Error::other("the bell's file has the wrong size"));
        }
        Ok(Self { mapping, event })
    }

    fn counts(&self) -> &Counts {
        // SAFETY: the mapping is large enough and page-aligned, and atomics are valid for any bytes.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    pub(crate) fn pull(&self) -> io::Result<()> {
        let Counts { pulls, wanted, .. } = self.counts();
        if pulls.fetch_add(1, SeqCst).wrapping_add(1) == wanted.load(SeqCst) {
            self.sound()?;
        }
        Ok(())
    }

    fn sound(&self) -> io::Result<()> {
        (&self.event).write_all(&1_u64.to_ne_bytes())
    }

    pub(crate) fn announce_abort(&self) -> io::Result<()> {
        self.counts().any_aborted.store(1, SeqCst);
        self.sound()
    }

    pub fn any_aborted(&self) -> bool {
        self.counts().any_aborted.load(SeqCst) != 0
    }

    /// No rank that waits will be woken at an earlier time than this.
    pub fn present(&self) -> Time {
        Time(self.counts().present.load(Relaxed))
    }

    pub fn set_present(&self, now: Time) {
        self.counts().present.store(now.0, Relaxed);
    }

    /// Whether any rank has started a second thread.
    pub fn any_threads(&self) -> bool {
        self.counts().any_threads.load(Relaxed) != 0
    }

    pub fn announce_threads(&self) {
        self.counts().any_threads.store(1, Relaxed);
    }

    pub fn pulls(&self) -> u64 {
        self.counts().pulls.load(SeqCst)
    }

    /// Has it sound at this count of pulls. False if that has been reached already.
    pub fn sound_at(&self, pulls: u64) -> bool {
        self.counts().wanted.store(pulls, SeqCst);
        self.pulls() < pulls
    }

    /// Readable once it has sounded, until `silence`.
    pub fn event(&self) -> BorrowedFd<'_> {
        self.event.as_fd()
    }

    pub fn silence(&self) {
        // It fails only if the bell is silent.
        (&self.event).read_exact(&mut [0; 8]).ok();
    }
}
