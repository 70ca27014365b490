//! The rank's virtual clock, and its turns with the simulator.

use crate::bus::Arena;
use crate::calls::Calls;
use crate::polls::Polls;
use matchwire_driver::user::Registry;
use matchwire_fabric::Time;
use matchwire_mailbox::{END_OF_TIME, Mailbox, Reply, Setup, Step};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// What a rank runs in.
pub trait Home: Sync {
    /// Returns with the rank's next turn.
    fn end_turn(&self, mailbox: &Mailbox) -> Reply;

    /// Whole pages of zeros, which take no room until they are used.
    fn map(&self, bytes: usize) -> Option<*mut u8>;

    /// # Safety
    /// They must be all of one `map`, and no longer in use.
    unsafe fn unmap(&self, start: *mut u8, bytes: usize);

    /// Other nodes may write to the rank's memory from now on.
    fn exposed(&self) {}
}

/// One thread at a time may use the methods that move the clock or log a step.
pub struct Core {
    pub mailbox: Mailbox,
    pub setup: Setup,
    pub(crate) home: &'static dyn Home,
    is_exposed: AtomicBool,
    pub(crate) prices_as_wildcards: AtomicBool,
    pub(crate) quiet_until: AtomicU64,
    /// The time of the last step, or of its answer.
    logged_until: AtomicU64,
    waited: AtomicU64,
    pub(crate) polls: Polls,
    /// MPI and the user endpoints each have a bus, and share these two.
    pub(crate) arena: Arena,
    pub(crate) registry: LazyLock<Arc<Mutex<Registry>>>,
    pub(crate) timer: Calls,
}

impl Core {
    pub fn new(mailbox: Mailbox, setup: Setup, home: &'static dyn Home) -> Self {
        Self {
            mailbox,
            setup,
            home,
            is_exposed: false.into(),
            prices_as_wildcards: false.into(),
            quiet_until: 0.into(),
            logged_until: 0.into(),
            waited: 0.into(),
            polls: Polls::default(),
            arena: Arena::default(),
            registry: LazyLock::new(Arc::default),
            timer: Calls::new(),
        }
    }

    /// What so much of the program's CPU time comes to.
    pub fn scaled(&self, nanoseconds: u64) -> Time {
        Time((nanoseconds as f64 * 1e3 * self.setup.host.time_per_cpu_time()) as u64)
    }

    /// The nanoseconds of this machine that come to so much of the rank's time.
    pub fn unscaled(&self, time: Time) -> i64 {
        (time.0 as f64 / 1e3 / self.setup.host.time_per_cpu_time()) as i64
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.mailbox.clock().0 / 1000)
    }

    /// Whether the driver's next searches cost what they would with a wildcard.
    pub fn price_as_wildcards(&self, is_so: bool) {
        self.prices_as_wildcards.store(is_so, Relaxed);
    }

    pub fn spend(&self, span: Time) {
        let later = self.mailbox.clock().0.saturating_add(span.0);
        self.mailbox.set_clock(Time(later).min(END_OF_TIME));
    }

    /// All the time for which the rank has waited for its card.
    pub fn waited(&self) -> Time {
        Time(self.waited.load(Relaxed))
    }

    /// Other nodes may write to this rank's memory from now on.
    pub(crate) fn expose(&self) {
        if !self.is_exposed.swap(true, SeqCst) {
            self.home.exposed();
        }
    }

    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    /// Whether memory holds all that the card has written up to the rank's time.
    pub fn is_caught_up(&self) -> bool {
        self.mailbox.clock() < Time(self.quiet_until.load(Relaxed))
    }

    pub fn catch_up(&self) {
        self.polls.interrupt();
        if !self.is_caught_up() {
            self.ask(Step::CatchUp);
        }
    }

    /// Lets the rest of the world reach a time before the clock's, unless the log is past it.
    pub fn catch_up_to(&self, time: Time) {
        if time.0 > self.logged_until.load(Relaxed) {
            self.polls.interrupt();
            self.ask_at(time, Step::CatchUp);
        }
    }

    /// Logs a step that needs no answer.
    pub fn post(&self, step: Step) {
        self.post_within(step, self.setup.host.round_trip());
    }

    /// The same for one because of which this rank's memory may change so soon.
    pub fn post_within(&self, step: Step, round_trip: Time) {
        self.polls.end_loop();
        self.log(step);
        let answer = self.mailbox.clock() + round_trip;
        self.quiet_until.store(self.quiet_until.load(Relaxed).min(answer.0), Relaxed);
    }

    /// The same for one that does not reach the card.
    pub fn log(&self, step: Step) {
        self.make_room(1);
        self.mailbox.log(self.settled_clock(), step);
        self.logged_until.store(self.settled_clock().0, Relaxed);
    }

    /// Makes sure that so many steps, and one that ends the turn, can be logged.
    pub fn make_room(&self, steps: usize) {
        if self.mailbox.room() <= steps {
            self.ask_at(self.settled_clock(), Step::CatchUp);
        }
    }

    /// Logs a step that ends the turn, and sleeps until its answer.
    pub fn ask(&self, step: Step) -> u64 {
        self.polls.interrupt();
        self.ask_at(self.mailbox.clock(), step).value
    }

    pub(crate) fn ask_at(&self, time: Time, step: Step) -> Reply {
        self.mailbox.log(time, step);
        let reply = self.home.end_turn(&self.mailbox);
        let now = reply.now.max(self.mailbox.clock());
        self.waited.store((self.waited() + (now - self.mailbox.clock())).0, Relaxed);
        self.mailbox.set_clock(now);
        self.quiet_until.store(reply.quiet_until.0, Relaxed);
        self.logged_until.store(reply.now.0, Relaxed);
        reply
    }
}
