//! The process's threads, and what the kernel says of each.
//!
//! Signal handlers read the list, so it takes no lock. Its entries are used again, and never freed.

use crate::real;
use matchwire_runtime::ThreadNumber;
use std::cell::Cell;
use std::io::{Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{
    AtomicBool, AtomicI32, AtomicI64, AtomicU8, AtomicU32, AtomicU64, AtomicUsize,
};

const FREE: u8 = 0;
const STARTING: u8 = 1;
const ALIVE: u8 = 2;
/// The stopwatch has yet to take its last reading.
const ENDED: u8 = 3;

static FIRST: Thread = Thread::new();
/// Those that are starting or alive.
static COUNT: AtomicUsize = AtomicUsize::new(1);
static NEXT_NUMBER: AtomicU32 = AtomicU32::new(1);
/// The kernel's ids of the last threads to end, until they are known to be gone.
static EXITING: [AtomicI32; 64] = [const { AtomicI32::new(0) }; _];
static EXITS: AtomicUsize = AtomicUsize::new(0);

/// Where a thread is, if it has not the turn at MPI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Outside,
    /// It waits to begin a call, or to go on with one after a callback.
    Queued,
    /// It waits in a call, while another thread looks after the card.
    StandingBy,
}

thread_local! {
    /// For a thread that the C library has started for itself, and so has no entry.
    static NUMBER: Cell<Option<ThreadNumber>> = const { Cell::new(None) };
    static OWN: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// All times are in nanoseconds, unless they are the rank's.
pub struct Thread {
    next: OnceLock<Box<Thread>>,
    state: AtomicU8,
    number: AtomicU32,
    place: AtomicU8,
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
    /// Its `cpu_ns` when it last did, and when it was first seen at work. A call sets both to zero.
    pub yielded_at: AtomicI64,
    pub working_since: AtomicI64,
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

pub fn own_number() -> ThreadNumber {
    let known = own().map(|thread| thread.number.load(Relaxed)).or(NUMBER.get());
    let number = known.unwrap_or_else(|| NEXT_NUMBER.fetch_add(1, Relaxed));
    NUMBER.set(Some(number));
    number
}

/// Runs a wait of the calling thread's for the turn, which is none of the program's computing.
pub fn waiting(place: Place, wait: impl FnOnce()) {
    let Some(thread) = own() else { return wait() };
    thread.place.store(place as u8, SeqCst);
    thread.excusing(wait);
    thread.place.store(Place::Outside as u8, SeqCst);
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

/// Whether one that has ended still runs, and so has yet to wake whoever joins it.
pub fn any_exiting() -> bool {
    EXITING.iter().any(|entry| {
        let id = entry.load(SeqCst);
        let state = (id != 0).then(|| state_of(id)).flatten();
        if id != 0 && state.is_none() {
            _ = entry.compare_exchange(id, 0, SeqCst, SeqCst);
        }
        matches!(state, Some(b'R' | b'D'))
    })
}

impl Thread {
    const fn new() -> Self {
        Self {
            next: OnceLock::new(),
            state: AtomicU8::new(FREE),
            number: AtomicU32::new(0),
            place: AtomicU8::new(Place::Outside as u8),
            id: AtomicI32::new(0),
            cpu_clock: AtomicI32::new(0),
            excused: AtomicI64::new(0),
            frozen: AtomicI64::new(0),
            deadline: AtomicU64::new(0),
            has_yielded: AtomicBool::new(false),
            yielded_at: AtomicI64::new(0),
            working_since: AtomicI64::new(0),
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
                entry.id.store(0, Relaxed);
                entry.number.store(NEXT_NUMBER.fetch_add(1, Relaxed), Relaxed);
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
        self.forget_pause();
        OWN.set(Some(self));
        self.state.store(ALIVE, SeqCst);
    }

    pub fn end(&self) {
        EXITING[EXITS.fetch_add(1, SeqCst) % EXITING.len()].store(self.id.load(Relaxed), SeqCst);
        self.frozen.store(self.cpu_ns().max(1), Relaxed);
        self.deadline.store(0, Relaxed);
        self.state.store(ENDED, SeqCst);
        COUNT.fetch_sub(1, SeqCst);
    }

    pub fn has_ended(&self) -> bool {
        self.state.load(SeqCst) == ENDED
    }

    pub fn is_own(&self) -> bool {
        own().is_some_and(|own| std::ptr::eq(own, self))
    }

    pub fn place(&self) -> Place {
        [Place::Outside, Place::Queued, Place::StandingBy][usize::from(self.place.load(SeqCst))]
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

    /// It neither spins nor pauses, though a signal handler may have jumped out of its last pause.
    pub fn forget_pause(&self) {
        self.yielded_at.store(0, Relaxed);
        self.working_since.store(0, Relaxed);
        self.frozen.store(0, Relaxed);
        self.deadline.store(0, Relaxed);
    }

    /// Whether it has a core or waits for one.
    pub fn is_runnable(&self) -> bool {
        !self.has_ended() && state_of(self.id.load(Relaxed)) == Some(b'R')
    }

    /// The same, or it waits for a disk.
    pub fn is_busy(&self) -> bool {
        matches!(state_of(self.id.load(Relaxed)), Some(b'R' | b'D'))
    }

    /// Whether it sleeps on a futex with no time limit, as for a lock, a condition or a join.
    pub fn awaits_another(&self) -> bool {
        let is_so = |text: &[u8]| {
            let mut fields = str::from_utf8(text).ok()?.split(' ');
            Some(fields.next()?.parse() == Ok(libc::SYS_futex) && fields.nth(3)? == "0x0")
        };
        inspect(self.id.load(Relaxed), "syscall", is_so) == Some(true)
    }

    /// For how long it has run, and for how long it has waited for a core.
    pub fn queueing(&self) -> Option<[i64; 2]> {
        inspect(self.id.load(Relaxed), "schedstat", |text| {
            let mut numbers = str::from_utf8(text).ok()?.split(' ').map(str::parse);
            Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
        })
    }
}

/// The kernel's letter for it.
fn state_of(id: i32) -> Option<u8> {
    // It is the first field after the name, which may have any characters.
    inspect(id, "stat", |text| text.rsplit(|&byte| byte == b')').next()?.get(1).copied())
}

/// Reads the start of one of a thread's files in /proc, without allocating.
fn inspect<T>(id: i32, file: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let (mut path, mut text) = (std::io::Cursor::new([0; 64]), [0; 128]);
    write!(path, "/proc/self/task/{id}/{file}").ok()?;
    let path = str::from_utf8(&path.get_ref()[..path.position() as usize]).ok()?;
    let read = || std::fs::File::open(path).and_then(|mut file| file.read(&mut text)).ok();
    let bytes = real::keeping_errno(read)?;
    parse(&text[..bytes])
}
