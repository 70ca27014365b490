//! The shared file: its fields, then an arena for memory that the card writes often.

use crate::{CallCell, END_OF_TIME, MOST_CALLS, Setup, SoftwareCounters, Step, WakeupEvent};
use matchwire_driver::INBOX_BYTES;
use matchwire_fabric::Time;
use memmap2::MmapRaw;
use rustix::thread::futex;
use std::cell::UnsafeCell;
use std::fs::File;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::{fmt, io};

const LOG_STEPS: usize = 8192;
/// Room for what the logged steps write to neighbours.
const PAYLOAD_BYTES: usize = 256 << 10;
const TEXT_BYTES: usize = 2048;
const ARENA_OFFSET: usize = size_of::<Fields>().next_multiple_of(1 << 16);
/// Size of the arena. Pages that nobody touches take no memory.
pub const ARENA_BYTES: usize = 128 << 20;
/// Where in the arena the inbox starts, which the rank's neighbours write. It is the arena's end.
pub const INBOX_OFFSET: usize = ARENA_BYTES - INBOX_BYTES;
/// Size of the shared file.
pub const FILE_BYTES: usize = ARENA_OFFSET + ARENA_BYTES;

const FREE: u8 = 0;
const HELD: u8 = 1;
const PREEMPTED: u8 = 2;

const RANKS_TURN: u32 = 0;
const TURN_ENDED: u32 = 1;

const ABORTED: u64 = 1 << 32;

/// A program may scribble on this, so every field is valid whatever bytes it holds.
#[repr(C)]
struct Fields {
    // What every turn touches comes first, and shares a cache line.
    /// `RANKS_TURN` or `TURN_ENDED`. The rank sleeps on it.
    turn: AtomicU32,
    joined: AtomicU8,
    /// `FREE`, `HELD` or `PREEMPTED`.
    holder: AtomicU8,
    clock: AtomicU64,
    /// Whether to go on, then the fields of `Reply`.
    reply: [AtomicU64; 4],
    logged: AtomicUsize,
    payload_bytes: AtomicUsize,
    waiting_for: Text,
    /// Zero, or `ABORTED` and the code.
    abort: AtomicU64,
    reason: Text,
    setup: UnsafeCell<MaybeUninit<Setup>>,
    counters: UnsafeCell<SoftwareCounters>,
    calls: [CallCell; MOST_CALLS],
    /// The time of each step, then its encoding.
    log: [[AtomicU64; 4]; LOG_STEPS],
    payload: UnsafeCell<[u8; PAYLOAD_BYTES]>,
}

#[repr(C)]
struct Text {
    length: AtomicUsize,
    bytes: [AtomicU8; TEXT_BYTES],
}

impl Text {
    /// It allocates nothing. Long text is cut short.
    fn set(mut self: &Self, text: fmt::Arguments) {
        self.length.store(0, Relaxed);
        fmt::write(&mut self, text).ok();
    }

    fn get(&self) -> String {
        let cells = self.bytes.iter().take(self.length.load(Relaxed));
        let bytes: Vec<u8> = cells.map(|cell| cell.load(Relaxed)).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl fmt::Write for &Text {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let length = self.length.load(Relaxed).min(TEXT_BYTES);
        let cells = self.bytes[length..].iter().zip(more.bytes());
        cells.for_each(|(cell, byte)| cell.store(byte, Relaxed));
        self.length.store(length + more.len(), Relaxed);
        Ok(())
    }
}

/// The simulator's answer to the step that ended a turn.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub now: Time,
    /// The card writes nothing before this, so earlier polls need not end the turn.
    pub quiet_until: Time,
    /// What a `Load` read.
    pub value: u64,
}

/// A rank's shared file, from either end.
pub struct Mailbox {
    start: *mut u8,
    /// None if both ends are on one thread.
    mapping: Option<MmapRaw>,
}

// SAFETY: it is only the address of memory that is shared anyway.
unsafe impl Send for Mailbox {}
// SAFETY: as above.
unsafe impl Sync for Mailbox {}

impl Mailbox {
    /// Maps `file`, of `FILE_BYTES`.
    pub fn new(file: &File) -> io::Result<Self> {
        let mapping = MmapRaw::map_raw(file)?;
        if mapping.len() != FILE_BYTES {
            return Err(io::Error::other("the shared file has the wrong size"));
        }
        Ok(Self { start: mapping.as_mut_ptr(), mapping: Some(mapping) })
    }

    /// For a rank that takes its turns on the simulator's own thread.
    ///
    /// # Safety
    /// `FILE_BYTES` of zeroed memory must start there, on a page, for good and for the two ends alone.
    pub unsafe fn at(start: *mut u8) -> Self {
        Self { start, mapping: None }
    }

    fn fields(&self) -> &Fields {
        // SAFETY: the mapping is large enough and page-aligned, and all of `Fields` is
        // interior-mutable and valid for any bytes.
        unsafe { &*self.start.cast() }
    }

    /// The first of `ARENA_BYTES` bytes, which belong to the side whose turn it is.
    pub fn arena(&self) -> *mut u8 {
        self.start.wrapping_add(ARENA_OFFSET)
    }

    /// The first word of the inbox, which has a bit for each neighbour that has written.
    pub fn marks(&self) -> &AtomicU64 {
        // SAFETY: it is within the mapping and aligned, and valid for any bytes.
        unsafe { &*self.arena().add(INBOX_OFFSET).cast() }
    }

    pub fn calls(&self) -> &[CallCell] {
        &self.fields().calls
    }

    /// The rank's virtual time. It lives here so that it outlasts a crash.
    pub fn clock(&self) -> Time {
        Time(self.fields().clock.load(Relaxed)).min(END_OF_TIME)
    }
}

/// The rank's end.
impl Mailbox {
    /// `None` if some process has joined as this rank before.
    pub fn join(&self) -> Option<Setup> {
        let first = self.fields().joined.swap(1, Relaxed) == 0;
        // SAFETY: the simulator wrote it before it started this process. This is the first
        // process to join, and it has only just mapped the file, so nothing has scribbled on it.
        first.then(|| unsafe { (*self.fields().setup.get()).assume_init() })
    }

    /// Keeps the simulator and other threads from the clock and the log, and says whether the rank
    /// had been preempted. `None` if another thread holds them.
    pub fn try_hold(&self) -> Option<bool> {
        let before = self.fields().holder.swap(HELD, Acquire);
        (before != HELD).then_some(before == PREEMPTED)
    }

    pub fn let_go(&self) {
        self.fields().holder.store(FREE, Release);
    }

    pub fn set_clock(&self, now: Time) {
        self.fields().clock.store(now.0, Relaxed);
    }

    pub fn set_waiting_for(&self, what: fmt::Arguments) {
        self.fields().waiting_for.set(what);
    }

    /// Ends the job. It needs no turn, so any thread or signal handler may call it at any time.
    pub fn abort(&self, code: i32, reason: &str, wakeup: &WakeupEvent) -> io::Result<()> {
        self.set_aborted(code, reason);
        wakeup.announce_abort()
    }

    /// The same without waking the simulator.
    pub fn set_aborted(&self, code: i32, reason: &str) {
        self.fields().reason.set(format_args!("{reason}"));
        self.fields().abort.store(ABORTED | u64::from(code as u32), SeqCst);
    }

    pub fn set_counters(&self, counters: SoftwareCounters) {
        // SAFETY: the simulator reads it only after the turn has ended.
        unsafe { *self.fields().counters.get() = counters }
    }

    /// How many more steps the log can take.
    pub fn room(&self) -> usize {
        LOG_STEPS.saturating_sub(self.fields().logged.load(Relaxed))
    }

    /// Logs a step, at a time that is not before the last step's.
    pub fn log(&self, at: Time, step: Step) {
        let fields = self.fields();
        let index = fields.logged.load(Relaxed);
        let [kind, first, second] = step.encode();
        store_all(&fields.log[index], [at.0, kind, first, second]);
        fields.logged.store(index + 1, Release);
    }

    /// Adds to the log's payload, if that has room. Says whether it had.
    pub fn log_payload(&self, bytes: &[u8]) -> bool {
        let Fields { payload, payload_bytes, .. } = self.fields();
        let start = payload_bytes.load(Relaxed);
        // SAFETY: it is the rank's turn, and this thread holds the mailbox.
        let room = unsafe { &mut *payload.get() }.get_mut(start..start.saturating_add(bytes.len()));
        let Some(room) = room else { return false };
        room.copy_from_slice(bytes);
        payload_bytes.store(start + bytes.len(), Release);
        true
    }

    /// Ends the turn and sleeps until the next. `None` if the job has been called off.
    pub fn end_turn(&self, wakeup: &WakeupEvent) -> io::Result<Option<Reply>> {
        let turn = &self.fields().turn;
        turn.store(TURN_ENDED, SeqCst);
        wakeup.count_turn()?;
        while turn.load(Acquire) == TURN_ENDED {
            // A signal or an early reply cuts it short, and the test above tells which.
            futex::wait(turn, futex::Flags::empty(), TURN_ENDED, None).ok();
        }
        Ok(self.take_reply())
    }

    /// The same on the simulator's own thread, which `suspend` gives back until the next turn.
    pub fn end_turn_by(&self, suspend: impl FnOnce()) -> Reply {
        self.fields().turn.store(TURN_ENDED, Relaxed);
        suspend();
        self.take_reply().expect("such a rank is resumed only to go on")
    }

    fn take_reply(&self) -> Option<Reply> {
        let [go_on, now, quiet_until, value] = load_all(&self.fields().reply);
        (go_on != 0).then_some(Reply { now: Time(now), quiet_until: Time(quiet_until), value })
    }
}

/// The simulator's end.
impl Mailbox {
    /// Must come before the rank is started.
    pub fn set_setup(&self, setup: Setup) {
        // SAFETY: nobody else has the file yet.
        unsafe { *self.fields().setup.get() = MaybeUninit::new(setup) }
    }

    pub fn has_ended_turn(&self) -> bool {
        self.fields().turn.load(SeqCst) != RANKS_TURN
    }

    /// Takes the turn away, unless the rank is using the mailbox. Says whether it did.
    pub fn preempt(&self) -> bool {
        self.fields().holder.compare_exchange(FREE, PREEMPTED, Acquire, Relaxed).is_ok()
    }

    /// Empties the log. An entry that the program overwrote gives `None`.
    #[inline]
    pub fn take_log(&self) -> impl Iterator<Item = Option<(Time, Step)>> {
        let fields = self.fields();
        fields.log.iter().take(fields.logged.swap(0, Acquire)).map(|entry| {
            let [at, step @ ..] = load_all(entry);
            Some((Time(at).min(END_OF_TIME), Step::decode(step)?))
        })
    }

    /// Empties the log's payload.
    pub fn take_payload(&self) -> Vec<u8> {
        let Fields { payload, payload_bytes, .. } = self.fields();
        let bytes = payload_bytes.load(Acquire).min(PAYLOAD_BYTES);
        payload_bytes.store(0, Relaxed);
        // SAFETY: it is not the rank's turn.
        let payload = unsafe { &*payload.get() };
        payload[..bytes].into()
    }

    pub fn waiting_for(&self) -> String {
        self.fields().waiting_for.get()
    }

    /// The code and the reason, if the rank has ended the job.
    pub fn aborted(&self) -> Option<(i32, String)> {
        let abort = self.fields().abort.load(SeqCst);
        (abort & ABORTED != 0).then(|| (abort as i32, self.fields().reason.get()))
    }

    pub fn counters(&self) -> SoftwareCounters {
        // SAFETY: the rank wrote it before it ended its last turn.
        unsafe { *self.fields().counters.get() }
    }

    /// Gives the rank its next turn, or with `None` tells it to flush its files and quit. It must
    /// have ended its last.
    pub fn reply(&self, reply: Option<Reply>) -> io::Result<()> {
        let words = reply.map(|reply| [1, reply.now.0, reply.quiet_until.0, reply.value]);
        store_all(&self.fields().reply, words.unwrap_or_default());
        let turn = &self.fields().turn;
        turn.store(RANKS_TURN, Release);
        if self.mapping.is_some() {
            futex::wake(turn, futex::Flags::empty(), 1)?;
        }
        Ok(())
    }
}

fn store_all(cells: &[AtomicU64; 4], words: [u64; 4]) {
    cells.iter().zip(words).for_each(|(cell, word)| cell.store(word, Release));
}

#[inline]
fn load_all(cells: &[AtomicU64; 4]) -> [u64; 4] {
    cells.each_ref().map(|cell| cell.load(Acquire))
}
