//! Waiting, where several threads may be in calls at once.
//!
//! The thread that has the turn takes the completions of all. It makes way for one whose wait is
//! over, or for a new call, in that order. So what the library does follows from when the calls
//! begin, and a replay that begins them then does the same.

use crate::error::or_abort;
use crate::library::Library;
use matchwire_driver::{Cookie, Wanted};
use matchwire_runtime::{Leeway, ThreadNumber};
use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Awaited {
    Request(Cookie),
    /// That any request completes, or that the clock gets to this.
    Change(Option<Duration>),
    /// A message that a probe has not found.
    Arrival(Wanted),
    /// In a replay, that the recording has come to this call's return.
    Return,
}

struct Waiter {
    thread: ThreadNumber,
    awaited: Awaited,
    /// Noted at once, since the request's cookie may be another's by the time that the thread runs.
    has_happened: bool,
    reason: String,
}

#[derive(Default)]
pub struct Waiters {
    /// The program has asked for `MPI_THREAD_MULTIPLE`, and has had several threads since.
    pub may_overlap: bool,
    /// The oldest first.
    all: Vec<Waiter>,
    /// What the running call has last said that it waits for.
    pub reason: RefCell<String>,
    /// In a replay, when the next call is to begin, and which thread may return.
    pub next_call: Option<Duration>,
    pub returning: Option<ThreadNumber>,
}

impl Waiters {
    #[inline]
    pub fn note_completion(&mut self, cookie: Cookie) {
        for waiter in &mut self.all {
            waiter.has_happened |= match waiter.awaited {
                Awaited::Request(own) => own == cookie,
                Awaited::Change(_) => true,
                Awaited::Arrival(_) | Awaited::Return => false,
            };
        }
    }

    /// In `MPI_Finalize`. A thread that has been cancelled, or left waiting, gets no further turn.
    pub fn forget_all(&mut self) {
        self.all.clear();
    }

    pub fn newest(&self) -> Option<ThreadNumber> {
        self.all.last().map(|waiter| waiter.thread)
    }

    fn first_alarm(&self) -> Option<Duration> {
        let alarm = |waiter: &Waiter| match waiter.awaited {
            Awaited::Change(alarm) => alarm,
            _ => None,
        };
        self.all.iter().filter_map(alarm).chain(self.next_call).min()
    }
}

impl fmt::Display for Waiters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut all = Vec::from_iter(&self.all);
        all.retain(|waiter| !matches!(waiter.awaited, Awaited::Return));
        all.sort_by_key(|waiter| waiter.thread);
        for (index, Waiter { thread, reason, .. }) in all.into_iter().enumerate() {
            let joint = if index == 0 { "" } else { ",\n    and in " };
            write!(f, "{joint}{reason} on thread {thread}")?;
        }
        Ok(())
    }
}

impl Library {
    /// From the first moment at which calls could overlap, all waits come here.
    #[inline]
    pub fn notice_threads(&mut self) {
        if self.allows_threads && !self.waiters.may_overlap {
            self.waiters.may_overlap = self.threads.are_several();
        }
    }

    /// Other threads' calls may run meanwhile, so the caller must hold no borrow that they need.
    pub fn await_among_threads(&mut self, awaited: Awaited) {
        let (thread, reason) = (self.threads.own(), self.waiters.reason.borrow().clone());
        self.waiters.all.push(Waiter { thread, awaited, has_happened: false, reason });
        let is_own = |waiter: &Waiter| waiter.thread == thread;
        // An operation of the program's that runs meanwhile cannot wait, so the thread has one entry.
        let is_over = |mpi: &Self| mpi.waiters.all.iter().any(|at| is_own(at) && mpi.is_over(at));
        while !is_over(self) && self.take_due_completion() {}
        let mut is_new = true;
        while !is_over(self) {
            self.note_overlap();
            let successor = self.next_to_resume();
            let is_call_due =
                self.waiters.next_call.is_some_and(|at| at <= self.platform.elapsed());
            let leeway = match successor.is_some() || is_call_due {
                true => Leeway::None,
                false => self.threads.leeway(is_new),
            };
            let limit = match leeway {
                Leeway::None => {
                    self.stand_by(successor);
                    is_new = true;
                    continue;
                }
                Leeway::Within(limit) => Some(limit),
                Leeway::Unlimited => None,
            };
            if std::mem::take(&mut is_new) {
                self.platform.waiting_for(format_args!("{}", self.waiters));
            }
            if !self.take_due_completion() && self.next_to_resume().is_none() {
                let alarm = self.waiters.first_alarm();
                let alarm = alarm.map(|at| at.saturating_sub(self.platform.elapsed()));
                let timeout = [alarm, limit, self.time_to_timer()].into_iter().flatten().min();
                or_abort(self.endpoint.await_news(timeout));
            }
            while !is_over(self) && self.take_due_completion() {}
        }
        let place = self.waiters.all.iter().position(is_own).expect("it has been entered");
        // A call that waits again need not say anew what for.
        self.waiters.reason.replace(self.waiters.all.remove(place).reason);
    }

    /// In a replay of threads, holds back what the recorded call did only as it returned.
    pub fn await_recorded_return(&mut self) {
        if self.journal.is_replaying() && self.waiters.may_overlap {
            let returning = self.waiters.returning;
            if returning != Some(self.threads.own()) {
                self.await_among_threads(Awaited::Return);
            }
        }
    }

    /// Ends a call. A thread that makes one after another must not keep the rest waiting.
    #[inline]
    pub fn serve_waiters(&mut self) {
        if !self.waiters.all.is_empty() && self.is_communicating {
            self.take_completions();
        }
    }

    /// The thread that has waited longest of those that can go on.
    #[inline]
    pub fn next_to_resume(&self) -> Option<ThreadNumber> {
        let first = self.waiters.all.iter().find(|waiter| self.is_over(waiter));
        first.filter(|_| self.operations == 0).map(|waiter| waiter.thread)
    }

    /// Returns once this thread has the turn again, and may communicate.
    fn stand_by(&mut self, successor: Option<ThreadNumber>) {
        let threads = self.threads;
        let call = self.suspend(true);
        threads.stand_by(successor);
        call.library.await_operations();
    }

    /// Returns once no other thread is half way through a step of a collective.
    pub fn await_operations(&mut self) {
        while self.operations > 0 {
            let call = self.suspend(true);
            call.library.threads.stand_by(None);
        }
    }

    fn is_over(&self, waiter: &Waiter) -> bool {
        match waiter.awaited {
            _ if waiter.has_happened => true,
            Awaited::Request(_) => false,
            Awaited::Change(alarm) => alarm.is_some_and(|at| at <= self.platform.elapsed()),
            Awaited::Arrival(wanted) => !self.endpoint.lacks(wanted),
            Awaited::Return => self.waiters.returning == Some(waiter.thread),
        }
    }
}
