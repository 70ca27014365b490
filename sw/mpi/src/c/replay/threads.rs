//! Replaying calls that may overlap, each on a thread of its own.
//!
//! What the program's threads did to order their calls is not known. So each call begins only
//! after all that had begun or returned before it in the recording have done so again.

use super::{Arguments, Function, OwnHandles};
use crate::journal::or_stop_replay;
use crate::library::Library;
use matchwire_recording::{Pause, ThreadCall};
use matchwire_runtime::{Resume, ThreadNumber};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

/// A callback's call may overlap the one that it came from, and then takes a number so much higher.
const NESTED: ThreadNumber = 1 << 20;

/// A call from its beginning until the recording has come to its return.
struct Running {
    /// Its number in the recording, if it let others run there.
    overlap: Option<u64>,
    /// `None` once it has returned.
    resume: Option<Resume>,
    /// When it last stood by or returned. All times here are the rank's, in picoseconds.
    stopped_at: u64,
    made: Rc<Cell<Vec<(c_int, c_int)>>>,
}

pub struct Dispatcher {
    library: NonNull<Library>,
    handles: OwnHandles,
    running: BTreeMap<ThreadNumber, Running>,
    /// From which the next call's pause counts.
    last_event: u64,
    returns: BTreeMap<ThreadNumber, u64>,
}

impl Dispatcher {
    pub fn new(library: NonNull<Library>, handles: OwnHandles) -> Self {
        let (running, last_event, returns) = Default::default();
        Self { library, handles, running, last_event, returns }
    }

    /// Without an `overlap`, no other call begins until this has returned.
    pub fn begin(&mut self, function: Function, noted: ThreadCall, overlap: Option<u64>) {
        if !std::mem::replace(&mut self.library().waiters.may_overlap, true) {
            self.last_event = self.now();
        }
        self.pause(noted.call.before);
        if let Some(&returned) = self.returns.get(&noted.thread) {
            let (threads, Pause { computing_ns, idle_ps }) = (self.library().threads, noted.away);
            let computing = threads.picoseconds_of(Pause { computing_ns, idle_ps: 0 });
            self.pass_time_until(returned + computing.max(idle_ps));
        }
        let mut thread = noted.thread;
        while self.running.contains_key(&thread) {
            thread += NESTED;
        }
        let (library, made) = (self.library, Rc::<Cell<_>>::default());
        let mut arguments = Arguments { handles: self.handles.clone(), ..Arguments::default() };
        let keeper = made.clone();
        let work = Box::new(move || {
            arguments.make(library, function, noted);
            keeper.set(arguments.made);
        });
        let resume = self.library().threads.start(thread, work);
        let resume = resume.ok_or_else(|| "the replay has no room for another thread".into());
        let resume = Some(or_stop_replay(resume));
        self.running.insert(thread, Running { overlap, resume, stopped_at: 0, made });
        let waiters = &mut self.library().waiters;
        waiters.returning = overlap.is_none().then_some(thread);
        waiters.next_call = overlap.map(|_| Duration::ZERO);
        self.resume(thread);
        match overlap {
            Some(_) => self.last_event = self.now(),
            None => self.finish(thread),
        }
    }

    pub fn await_return(&mut self, overlap: u64) {
        let found = self.running.iter().find(|(_, call)| call.overlap == Some(overlap));
        if let Some((&thread, _)) = found {
            self.finish(thread);
        }
    }

    /// Lets the program's own time since the last event pass.
    pub fn pause(&mut self, pause: Pause) {
        self.last_event += self.library().threads.picoseconds_of(pause);
        let is_alone = self.library().waiters.newest().is_none();
        if is_alone && self.now() + self.library().threads.picoseconds_of(pause) == self.last_event
        {
            // Unlike a sleep, computing does not end a loop of polls.
            self.library().platform.replay(pause);
        }
        self.pass_time_until(self.last_event);
    }

    fn finish(&mut self, thread: ThreadNumber) {
        let waiters = &mut self.library().waiters;
        (waiters.returning, waiters.next_call) = (Some(thread), None);
        while self.running[&thread].resume.is_some() {
            let next = self.library().next_to_resume();
            self.resume(next.unwrap_or(thread));
        }
        self.library().waiters.returning = None;
        let call = self.running.remove(&thread).expect("it was running");
        self.handles.borrow_mut().extend(call.made.take());
        self.last_event = self.last_event.max(call.stopped_at);
        self.returns.insert(thread, call.stopped_at);
    }

    /// The calls that wait go on meanwhile, and first of all any whose wait is over.
    fn pass_time_until(&mut self, end: u64) {
        self.library().waiters.next_call = Some(Duration::from_nanos(end.div_ceil(1000)));
        loop {
            let left = end.saturating_sub(self.now());
            let mpi = self.library();
            match (mpi.next_to_resume(), mpi.waiters.newest()) {
                (Some(thread), _) => self.resume(thread),
                _ if left == 0 => return,
                (None, Some(thread)) => self.resume(thread),
                (None, None) => {
                    return mpi.platform.replay(Pause { computing_ns: 0, idle_ps: left });
                }
            }
        }
    }

    fn resume(&mut self, thread: ThreadNumber) {
        let threads = self.library().threads;
        let call = self.running.get_mut(&thread).expect("every waiter is one of these calls");
        call.resume.take_if(|resume| resume());
        call.stopped_at = threads.stamp().clock_ps;
    }

    fn now(&mut self) -> u64 {
        self.library().threads.stamp().clock_ps
    }

    fn library(&mut self) -> &mut Library {
        // SAFETY: every call has returned or stands by, and leaves it alone until it is resumed.
        unsafe { self.library.as_mut() }
    }
}
