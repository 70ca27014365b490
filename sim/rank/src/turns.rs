//! Which thread may use the MPI library.
//!
//! It is a lock that goes round in order, and that its holder can pass to a thread of its choice.
//! Those that wait sleep on the owner's word, each under a bit by which it is woken.

use crate::processor::Processor;
use crate::real::{self, MICROSECOND};
use crate::threads::{self, Place};
use crate::{leeway, pauses};
use matchwire_runtime::{Leeway, Stamp, ThreadNumber, Threads};
use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};

const FREE: u32 = u32::MAX;
/// A thread has found it free. One to which it is passed finds its own number there instead.
const TAKEN: u32 = u32::MAX - 1;
const STANDING_BY_BIT: u32 = 1 << 31;
/// A thread that stands by takes a free turn only after so long, so that another's loop of calls
/// does not change threads at every one.
const GRACE: i64 = 30 * MICROSECOND;

static OWNER: AtomicU32 = AtomicU32::new(FREE);
static QUEUE: Mutex<VecDeque<ThreadNumber>> = Mutex::new(VecDeque::new());
/// The length of that.
static QUEUED: AtomicU32 = AtomicU32::new(0);
/// The threads that stand by, and those of them that will look at the turn by themselves.
static STANDING_BY: AtomicU32 = AtomicU32::new(0);
static WATCHFUL: AtomicU32 = AtomicU32::new(0);

pub struct Turns;

impl Threads for Turns {
    fn own(&self) -> ThreadNumber {
        threads::own_number()
    }

    fn are_several(&self) -> bool {
        !threads::is_alone()
    }

    #[inline]
    fn try_take_turn(&self) -> bool {
        OWNER.compare_exchange(FREE, TAKEN, SeqCst, SeqCst).is_ok()
    }

    fn take_turn(&self) {
        if self.try_take_turn() {
            return;
        }
        threads::waiting(Place::Queued, || {
            let (own, mut queue) = (self.own(), queue());
            queue.push_back(own);
            QUEUED.fetch_add(1, SeqCst);
            drop(queue);
            real::wake(&QUEUED, 1, !0);
            if self.try_take_turn() {
                pass_on(None);
            }
            while let owner = OWNER.load(SeqCst)
                && owner != own
            {
                real::await_wake(&OWNER, owner, bit_of(own), None);
            }
        });
    }

    #[inline]
    fn pass_turn(&self, to: Option<ThreadNumber>) {
        if to.is_some() || !set_free() {
            threads::waiting(Place::Outside, || pass_on(to));
        }
    }

    fn stand_by(&self, successor: Option<ThreadNumber>) {
        let Some(processor) = Processor::in_job() else { return };
        let own = self.own();
        STANDING_BY.fetch_add(1, SeqCst);
        threads::waiting(Place::StandingBy, || {
            processor.without_call(&mut || {
                pass_on(successor);
                loop {
                    let owner = OWNER.load(SeqCst);
                    if owner != own && owner != FREE {
                        real::await_wake(&OWNER, owner, bit_of(own) | STANDING_BY_BIT, None);
                    }
                    if await_unused(own) {
                        break;
                    }
                }
            });
        });
        STANDING_BY.fetch_sub(1, SeqCst);
    }

    fn step_out(&self, successor: Option<ThreadNumber>, function: &mut dyn FnMut()) {
        /// Takes the turn back, also if the function throws.
        struct Back;
        impl Drop for Back {
            fn drop(&mut self) {
                Turns.take_turn();
            }
        }
        let Some(processor) = Processor::in_job() else { return function() };
        processor.without_call(&mut || {
            self.pass_turn(successor);
            let _back = Back;
            function();
        });
    }

    fn leeway(&self, is_new: bool) -> Leeway {
        Processor::in_job().map_or(Leeway::Unlimited, |processor| leeway::find(processor, is_new))
    }

    fn stamp(&self) -> Stamp {
        let Some(processor) = Processor::started() else { return Stamp::default() };
        Stamp { slept_ps: pauses::slept().0, ..processor.pauses.stamp(processor) }
    }
}

pub fn is_wanted() -> bool {
    QUEUED.load(SeqCst) > 0
}

/// Whether any thread is in the middle of a call without the turn, or is about to begin one.
pub fn any_waits() -> bool {
    is_wanted() || STANDING_BY.load(SeqCst) > 0
}

/// Sleeps for so many real nanoseconds, or until another thread wants the turn.
pub fn nap(nanoseconds: i64) {
    real::await_wake(&QUEUED, 0, !0, Some(nanoseconds));
}

fn queue() -> MutexGuard<'static, VecDeque<ThreadNumber>> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn bit_of(thread: ThreadNumber) -> u32 {
    1 << (thread % 31)
}

/// Gives up the turn, unless a thread has queued for it. Says whether it did.
#[inline]
fn set_free() -> bool {
    if is_wanted() {
        return false;
    }
    OWNER.store(FREE, SeqCst);
    // One that has queued just now may have found it taken.
    if is_wanted() && Turns.try_take_turn() {
        return false;
    }
    if STANDING_BY.load(SeqCst) > 0 && WATCHFUL.load(SeqCst) == 0 {
        real::wake(&OWNER, 1, STANDING_BY_BIT);
    }
    true
}

fn pass_on(to: Option<ThreadNumber>) {
    let first = || queue().pop_front().inspect(|_| _ = QUEUED.fetch_sub(1, SeqCst));
    loop {
        if let Some(next) = to.or_else(first) {
            OWNER.store(next, SeqCst);
            return real::wake(&OWNER, i32::MAX, bit_of(next));
        }
        if set_free() {
            return;
        }
    }
}

/// Lets a moment pass, and says whether this thread has the turn by then.
fn await_unused(own: ThreadNumber) -> bool {
    let owner = OWNER.load(SeqCst);
    if owner != own {
        WATCHFUL.fetch_add(1, SeqCst);
        real::await_wake(&OWNER, owner, bit_of(own), Some(GRACE));
        WATCHFUL.fetch_sub(1, SeqCst);
    }
    OWNER.load(SeqCst) == own || Turns.try_take_turn()
}
