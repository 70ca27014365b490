//! The process's threads, and what the kernel says of each.
//!
//! Signal handlers read the list, so it takes no lock. Its entries are used again, and never freed.

use crate::real;
use std::cell::Cell;
use std::io::{Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicU8, AtomicU64, AtomicUsize};

const FREE: u8 = 0;
const STARTING: u8 = 1;
const ALIVE: u8 = 2;
/// The stopwatch has yet to take its last reading.
const ENDED: u8 = 3;

static FIRST: Thread = Thread::new();
/// Those that are starting or alive.
static COUNT: AtomicUsize = AtomicUsize::new(1);

thread_local! {
    static OWN: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// All times are in nanoseconds, unless they are the rank's.
pub struct Thread {
    next: OnceLock<Box<Thread>>,
    state: AtomicU8,
    pub id: AtomicI32,
    pub cpu_clock: AtomicI32,
    /// CPU time that went into simulating.
    excused: AtomicI64,
    /// What `cpu_ns` gives while the thread pauses, and once it has ended. Otherwise zero.
    frozen: AtomicI64,
    /// The rank's time at which its pause ends, or zero.
    pub deadline: AtomicU64,
    /// It has called `sched_yield` since the stopwatch last looked.
    pub has_yielded: AtomicBool,
    /// The stopwatch's last `cpu_ns` and `queueing`, and the work that the rank's clock still lacks.
    pub cpu_seen: AtomicI64,
    pub queueing_seen: [AtomicI64; 2],
    pub lead: AtomicI64,
    /// The kernel's number for the timer of its ticks, or -1.
    pub timer: AtomicI32,
}

pub fn adopt_first() {
    extern "C" fn forget_others() {
        for entry in entries() {
            entry.timer.store(-1, Relaxed);
            entry.free();
        }
        COUNT.store(1, SeqCst);
        FIRST.begin();
    }
    FIRST.begin();
    // SAFETY: the handler touches only atomics, and asks which thread it is in.
    unsafe { libc::pthread_atfork(None, None, Some(forget_others)) };
}

pub fn own() -> Option<&'static Thread> {
    OWN.get()
}

pub fn is_alone() -> bool {
    COUNT.load(SeqCst) == 1
}

fn entries() -> impl Iterator<Item = &'static Thread> {
    std::iter::successors(Some(&FIRST), |entry| entry.next.get().map(Box::as_ref))
}

/// Those that are alive, or have only just ended.
pub fn all() -> impl Iterator<Item = &'static Thread> {
    entries().filter(|entry| entry.state.load(SeqCst) >= ALIVE)
}

pub fn any_starting() -> bool {
    entries().any(|entry| entry.state.load(SeqCst) == STARTING)
}

impl Thread {
    const fn new() -> Self {
        Self {
            next: OnceLock::new(),
            state: AtomicU8::new(FREE),
            id: AtomicI32::new(0),
            cpu_clock: AtomicI32::new(0),
            excused: AtomicI64::new(0),
            frozen: AtomicI64::new(0),
            deadline: AtomicU64::new(0),
            has_yielded: AtomicBool::new(false),
            cpu_seen: AtomicI64::new(0),
            queueing_seen: [const { AtomicI64::new(0) }; 2],
            lead: AtomicI64::new(0),
            timer: AtomicI32::new(-1),
        }
    }

    /// An entry for a thread that is about to start.
    pub fn reserve() -> &'static Self {
        COUNT.fetch_add(1, SeqCst);
        let mut entry = &FIRST;
        loop {
            entry = entry.next.get_or_init(|| Box::new(Self::new()));
            if entry.state.compare_exchange(FREE, STARTING, SeqCst, SeqCst).is_ok() {
                return entry;
            }
        }
    }

    /// Makes it the calling thread's.
    pub fn begin(&'static self) {
        let mut clock = 0;
        // SAFETY: neither has preconditions but a valid place for the answer.
        let id = unsafe {
            libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock);
            libc::gettid()
        };
        self.id.store(id, Relaxed);
        self.cpu_clock.store(clock, Relaxed);
        let counts = [&self.excused, &self.frozen, &self.cpu_seen, &self.lead];
        counts.into_iter().chain(&self.queueing_seen).for_each(|count| count.store(0, Relaxed));
        OWN.set(Some(self));
        self.state.store(ALIVE, SeqCst);
    }

    pub fn end(&self) {
        self.frozen.store(self.cpu_ns().max(1), Relaxed);
        self.deadline.store(0, Relaxed);
        self.state.store(ENDED, SeqCst);
        COUNT.fetch_sub(1, SeqCst);
    }

    pub fn has_ended(&self) -> bool {
        self.state.load(SeqCst) == ENDED
    }

    pub fn free(&self) {
        self.state.store(FREE, SeqCst);
    }

    /// The CPU time that the program has used in it.
    pub fn cpu_ns(&self) -> i64 {
        match self.frozen.load(Relaxed) {
            0 => real::read(self.cpu_clock.load(Relaxed)) - self.excused.load(Relaxed),
            frozen => frozen,
        }
    }

    /// Leaves the CPU time of this work, which is the calling thread's, out of `cpu_ns`.
    pub fn excusing<T>(&self, work: impl FnOnce() -> T) -> T {
        let frozen = self.cpu_ns().max(1);
        let outer = self.frozen.swap(frozen, Relaxed);
        let result = work();
        self.excused.store(real::read(self.cpu_clock.load(Relaxed)) - frozen, Relaxed);
        self.frozen.store(outer, Relaxed);
        result
    }

    /// For a thread whose signal handler has jumped out of its pause.
    pub fn forget_pause(&self) {
        self.frozen.store(0, Relaxed);
        self.deadline.store(0, Relaxed);
    }

    /// Whether it has a core or waits for one.
    pub fn is_runnable(&self) -> bool {
        // The state is the first field after the name, which may have any characters.
        let state = |text: &[u8]| text.rsplit(|&byte| byte == b')').next()?.get(1).copied();
        !self.has_ended() && self.inspect("stat", state) == Some(b'R')
    }

    /// For how long it has run, and for how long it has waited for a core.
    pub fn queueing(&self) -> Option<[i64; 2]> {
        self.inspect("schedstat", |text| {
            let mut numbers = str::from_utf8(text).ok()?.split(' ').map(str::parse);
            Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
        })
    }

    /// Reads the start of one of its files in /proc, without allocating.
    fn inspect<T>(&self, file: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let (mut path, mut text) = (std::io::Cursor::new([0; 64]), [0; 64]);
        write!(path, "/proc/self/task/{}/{file}", self.id.load(Relaxed)).ok()?;
        let path = str::from_utf8(&path.get_ref()[..path.position() as usize]).ok()?;
        let read = || std::fs::File::open(path).and_then(|mut file| file.read(&mut text)).ok();
        let bytes = real::keeping_errno(read)?;
        parse(&text[..bytes])
    }
}
