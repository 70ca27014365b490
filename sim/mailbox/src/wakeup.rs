//! The one event by which all ranks wake the simulator.
//!
//! It counts the turns that have ended, and is signalled only at the count that the simulator has
//! asked for. So most turns end without a system call of their own, and without waking anyone. Its
//! page also has the few facts that concern the whole job.

use matchwire_fabric::Time;
use memmap2::MmapRaw;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};

#[repr(C)]
struct Counts {
    turns_ended: AtomicU64,
    wanted: AtomicU64,
    present: AtomicU64,
    any_threads: AtomicU8,
    any_aborted: AtomicU8,
}

pub const WAKEUP_FILE_BYTES: usize = size_of::<Counts>();

pub struct WakeupEvent {
    mapping: MmapRaw,
    event: File,
}

impl WakeupEvent {
    /// Maps `file`, of `WAKEUP_FILE_BYTES`. The `event` descriptor must not block.
    pub fn new(file: &File, event: File) -> io::Result<Self> {
        let mapping = MmapRaw::map_raw(file)?;
        if mapping.len() != WAKEUP_FILE_BYTES {
            return Err(io::Error::other("the wake-up file has the wrong size"));
        }
        Ok(Self { mapping, event })
    }

    fn counts(&self) -> &Counts {
        // SAFETY: the mapping is large enough and page-aligned, and atomics are valid for any bytes.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    pub(crate) fn count_turn(&self) -> io::Result<()> {
        let Counts { turns_ended, wanted, .. } = self.counts();
        if turns_ended.fetch_add(1, SeqCst).wrapping_add(1) == wanted.load(SeqCst) {
            self.signal()?;
        }
        Ok(())
    }

    fn signal(&self) -> io::Result<()> {
        (&self.event).write_all(&1_u64.to_ne_bytes())
    }

    pub(crate) fn announce_abort(&self) -> io::Result<()> {
        self.counts().any_aborted.store(1, SeqCst);
        self.signal()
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

    pub fn turns_ended(&self) -> u64 {
        self.counts().turns_ended.load(SeqCst)
    }

    /// Has it signalled once so many turns have ended. False if they have already.
    pub fn arm_at(&self, turns_ended: u64) -> bool {
        self.counts().wanted.store(turns_ended, SeqCst);
        self.turns_ended() < turns_ended
    }

    /// Readable once it has been signalled, until `clear`.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.event.as_fd()
    }

    pub fn clear(&self) {
        // It fails only if it has not been signalled.
        (&self.event).read_exact(&mut [0; 8]).ok();
    }
}
