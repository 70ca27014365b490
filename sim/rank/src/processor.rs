//! The rank's processor, as the threads of its process share it.
//!
//! One thread at a time *holds* it, for the length of a call. The stopwatch runs while none does.

use crate::recording::Pauses;
use crate::stopwatch::Stopwatch;
use crate::threads::{self, Thread};
use crate::{real, streams, ticks};
use matchwire_fabric::Time;
use matchwire_mailbox::{
    DESCRIPTORS, Mailbox, RANK_VARIABLE, Reply, Setup, Step, WakeupEvent, claim_rank,
};
use matchwire_processor::{Core, Home, SuspendedCall};
use std::cell::{Cell, UnsafeCell};
use std::fs::File;
use std::os::fd::{FromRawFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, compiler_fence};

const CLOCK_READ: Time = Time::from_ns(10);
/// So many reads of a clock that nothing else moves are a loop that waits for it.
const READS_OF_A_LOOP: u32 = 100_000;

static PROCESSOR: OnceLock<Processor> = OnceLock::new();

thread_local! {
    /// How many holds this thread has, one within another.
    static HOLDS: Cell<u32> = const { Cell::new(0) };
    /// The last time that this thread read or caused, and how often in a row.
    static READINGS: Cell<(Time, u32)> = const { Cell::new((Time::ZERO, 0)) };
}

/// While it lives, this thread alone uses the clock and the mailbox.
pub struct Hold<'a>(&'a Processor);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.let_go();
    }
}

/// Its methods that move the clock or log a step are for the holder.
pub struct Processor {
    pub core: Core,
    pub wakeup: WakeupEvent,
    pub pauses: Pauses,
    in_job: AtomicBool,
    calls: AtomicU64,
    /// The thread that made the last of those calls.
    caller: AtomicPtr<Thread>,
    /// The threads that wait to hold it.
    wanted: AtomicU32,
    stopwatch: Option<UnsafeCell<Stopwatch>>,
}

// SAFETY: only the holder uses the stopwatch.
unsafe impl Sync for Processor {}

impl std::ops::Deref for Processor {
    type Target = Core;
    fn deref(&self) -> &Core {
        &self.core
    }
}

impl Processor {
    /// Finds the simulator, and holds the processor until `let_go`.
    pub fn start() -> Result<&'static Self, String> {
        let (mailbox, wakeup, setup) = join_inherited_mailbox()?;
        if !threads::is_alone() {
            wakeup.announce_threads();
        }
        let processor = PROCESSOR.get_or_init(|| Self {
            core: Core::new(mailbox, setup, &OwnProcess),
            wakeup,
            pauses: Pauses::default(),
            in_job: false.into(),
            calls: 0.into(),
            caller: AtomicPtr::default(),
            wanted: 0.into(),
            stopwatch: (setup.host.time_per_cpu_time() > 0.0).then(|| Stopwatch::new().into()),
        });
        processor.calibrate();
        std::mem::forget(processor.hold_for_call());
        processor.mailbox.set_clock(Time::ZERO);
        // What the calibration has measured is not the program's.
        processor.pauses.take(processor);
        processor.in_job.store(true, SeqCst);
        Ok(processor)
    }

    /// Times stretches with nothing in them.
    fn calibrate(&self) {
        let mut lengths: [u64; 64] = std::array::from_fn(|_| {
            self.mailbox.set_clock(Time::ZERO);
            drop(self.hold());
            self.mailbox.clock().0
        });
        let usual = *lengths.select_nth_unstable(48).1;
        self.on_stopwatch(|stopwatch| stopwatch.noise.overhead = self.unscaled(Time(usual)));
    }

    /// The processor, between `MPI_Init` and `MPI_Finalize`.
    pub fn in_job() -> Option<&'static Self> {
        PROCESSOR.get().filter(|processor| processor.in_job.load(Relaxed))
    }

    pub fn started() -> Option<&'static Self> {
        PROCESSOR.get()
    }

    pub fn stop(&self) {
        self.in_job.store(false, SeqCst);
    }

    pub fn is_measuring(&self) -> bool {
        self.stopwatch.is_some()
    }

    pub fn is_held(&self) -> bool {
        HOLDS.get() > 0
    }

    /// How many calls of MPI or an endpoint have begun.
    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    /// Whether this thread made the last of them.
    pub fn is_caller(&self) -> bool {
        self.caller.load(Relaxed) == own_thread()
    }

    pub fn hold_for_call(&self) -> Hold<'_> {
        let hold = self.hold();
        self.calls.store(self.calls() + 1, Relaxed);
        self.caller.store(own_thread(), Relaxed);
        self.settle();
        hold
    }

    pub fn hold(&self) -> Hold<'_> {
        if self.is_held() {
            HOLDS.set(HOLDS.get() + 1);
            return Hold(self);
        }
        loop {
            if let Some(hold) = self.try_hold() {
                return hold;
            }
            let wait = || real::sleep(20 * real::MICROSECOND);
            self.wanted.fetch_add(1, SeqCst);
            threads::own().map_or_else(wait, |thread| thread.excusing(wait));
            self.wanted.fetch_sub(1, SeqCst);
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted.load(SeqCst) > 0
    }

    /// For clocks, pauses and signal handlers, which may come in the middle of a call. `None` if
    /// any thread holds it, this one included.
    pub fn try_hold(&self) -> Option<Hold<'_>> {
        // First of all, so that the stretch has as little of this library in it as can be.
        let now = if self.is_measuring() { real::wall_ns() } else { 0 };
        if self.is_held() {
            return None;
        }
        HOLDS.set(1);
        compiler_fence(SeqCst);
        let Some(was_preempted) = self.mailbox.try_hold() else {
            HOLDS.set(0);
            return None;
        };
        if was_preempted {
            self.ask(Step::CatchUp);
        }
        self.spend_measured(|stopwatch| {
            stopwatch.stop(now, || self.unscaled(self.mailbox.clock()))
        });
        self.drop_stale_batch();
        Some(Hold(self))
    }

    pub fn let_go(&self) {
        let holds = HOLDS.get();
        if holds == 1 {
            self.on_stopwatch(|stopwatch| stopwatch.start(|| self.unscaled(self.mailbox.clock())));
            self.mailbox.let_go();
            compiler_fence(SeqCst);
        }
        HOLDS.set(holds.saturating_sub(1));
    }

    /// Lets the program's own work run in the middle of a call.
    pub fn without_hold(&self, work: &mut dyn FnMut()) {
        /// Takes the holds back, also if the work throws.
        struct Back<'a>(&'a Processor, u32);
        impl Drop for Back<'_> {
            fn drop(&mut self) {
                std::mem::forget(self.0.hold());
                HOLDS.set(self.1);
            }
        }
        let _back = self.is_held().then(|| {
            let holds = HOLDS.replace(1);
            self.let_go();
            Back(self, holds)
        });
        work();
    }

    /// The same, and other threads may make calls meanwhile.
    pub fn without_call(&self, work: &mut dyn FnMut()) {
        struct Back<'a>(&'a Processor, SuspendedCall);
        impl Drop for Back<'_> {
            fn drop(&mut self) {
                self.0.caller.store(own_thread(), Relaxed);
                self.0.resume_call(&self.1);
            }
        }
        let _back = self.is_held().then(|| {
            self.pauses.end_overlap(self);
            Back(self, self.suspend_call())
        });
        self.without_hold(work);
    }

    /// For a holder that needs to know how far the other threads have computed.
    pub fn update_leads(&self) {
        self.on_stopwatch(|stopwatch| stopwatch.update_leads(self.unscaled(self.mailbox.clock())));
    }

    /// Brings the clock up to date with the computing so far, unless a call is under way.
    pub fn take_reading(&self) {
        drop(self.try_hold());
    }

    /// Spends the time of work that other threads have finished during calls.
    pub fn settle(&self) {
        threads::own().into_iter().for_each(Thread::forget_pause);
        self.spend_measured(Stopwatch::take_finished_lead);
    }

    fn on_stopwatch<T>(&self, act: impl FnOnce(&mut Stopwatch) -> T) -> Option<T> {
        // SAFETY: this thread is the holder, and a signal handler of its own gets no hold.
        self.stopwatch.as_ref().map(|stopwatch| act(unsafe { &mut *stopwatch.get() }))
    }

    fn spend_measured(&self, measure: impl FnOnce(&mut Stopwatch) -> i64) {
        if let Some(nanoseconds @ 1..) = self.on_stopwatch(measure) {
            self.spend_outside(nanoseconds as u64, self.scaled(nanoseconds as u64));
        }
    }

    /// Spends the time of so much computing, or with none that of the library's work.
    pub fn spend_outside(&self, computing_ns: u64, time: Time) {
        self.spend(time);
        self.pauses.note(self, computing_ns, time);
    }

    /// The rank's time, for any thread. It runs on while the holder waits for its card.
    pub fn now(&self) -> Time {
        self.settled_clock().max(self.wakeup.present())
    }

    pub fn read_clock(&self) -> Time {
        if !self.is_caller() && !self.is_measuring() {
            // How often other threads get a hold is chance, which must not move an exact clock.
            let (now, (last, count)) = (self.now(), READINGS.get());
            READINGS.set((now, if now == last { count.saturating_add(1) } else { 0 }));
            if now != last || count < READS_OF_A_LOOP {
                return now;
            }
        }
        let Some(_hold) = self.try_hold() else { return self.now() };
        if self.is_caller() {
            self.settle();
        }
        self.on_stopwatch(|stopwatch| stopwatch.noise.note_clock_read());
        self.interrupt_polls();
        self.look(CLOCK_READ);
        READINGS.set((self.mailbox.clock(), READINGS.get().1));
        self.mailbox.clock()
    }
}

struct OwnProcess;

impl Home for OwnProcess {
    fn end_turn(&self, mailbox: &Mailbox) -> Reply {
        let processor = PROCESSOR.get().expect("it has been started");
        let reply = match mailbox.end_turn(&processor.wakeup) {
            Ok(Some(reply)) => reply,
            Ok(None) => streams::quit(1),
            Err(error) => {
                eprintln!("matchwire: rank {} lost the simulator: {error}", processor.setup.rank);
                streams::quit(125)
            }
        };
        processor.on_stopwatch(|stopwatch| stopwatch.noise.note_waking(real::wall_ns()));
        reply
    }

    fn map(&self, bytes: usize) -> Option<*mut u8> {
        let (rights, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping, at an address of the kernel's choice.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, rights, kind, -1, 0) };
        (start != libc::MAP_FAILED).then_some(start.cast())
    }

    unsafe fn unmap(&self, start: *mut u8, bytes: usize) {
        // SAFETY: the caller has vouched for it.
        unsafe { libc::munmap(start.cast(), bytes) };
    }

    fn exposed(&self) {
        ticks::quicken();
    }
}

fn own_thread() -> *mut Thread {
    threads::own().map_or(std::ptr::null(), std::ptr::from_ref).cast_mut()
}

fn join_inherited_mailbox() -> Result<(Mailbox, WakeupEvent, Setup), String> {
    if std::env::var_os(RANK_VARIABLE).is_none() {
        let program = std::env::args_os().next().unwrap_or_else(|| "PROGRAM".into());
        return Err(format!(
            "this program runs on simulated hardware; start it with `matchwire run -n 2 {}`",
            program.display()
        ));
    }
    let [Some(file), Some(wakeup_file), Some(event)] = DESCRIPTORS.map(inherited) else {
        return Err(format!(
            "descriptors {DESCRIPTORS:?} lead to the simulator, but whatever started this rank \
             has closed them; have it leave them open"
        ));
    };
    let unreachable = |error: std::io::Error| format!("cannot reach the simulator: {error}");
    let mailbox = Mailbox::new(&file).map_err(unreachable)?;
    let wakeup = WakeupEvent::new(&wakeup_file, event).map_err(unreachable)?;
    let setup = mailbox
        .join()
        .ok_or("this rank has already run an MPI program; give each one its own `matchwire run`")?;
    claim_rank(&wakeup_file, setup.rank).map_err(|error| unreachable(error.into()))?;
    // Closing it would end the claim.
    std::mem::forget(wakeup_file);
    Ok((mailbox, wakeup, setup))
}

/// Takes over a descriptor, and keeps it from the programs that this one starts.
pub fn inherited(descriptor: RawFd) -> Option<File> {
    // SAFETY: `fcntl` succeeds only on an open descriptor, which the simulator left for us alone.
    unsafe {
        let open = libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) == 0;
        open.then(|| File::from_raw_fd(descriptor))
    }
}
