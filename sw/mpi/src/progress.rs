//! Taking the card's completions, and waiting for them.

use crate::buffer::Buffer;
use crate::elements::Staged;
use crate::error::or_abort;
use crate::journal::Mark;
use crate::library::Library;
use crate::packet_handler::Part;
use crate::request::{Request, Status};
use crate::waiters::Awaited;
use matchwire_driver::user::Watch;
use matchwire_driver::{Completion, Cookie, Outcome};
use std::time::Duration;

/// For another library's wait, whose time the platform is counting as it does a call's: does what
/// needs no other rank, and gives the words that change when there is more.
pub fn progress_aside() -> impl Iterator<Item = Watch> {
    let watches = Library::if_unused("MPI's progress", |library| {
        library.take_completions();
        library.await_shared_timers();
        library.endpoint.watches()
    });
    watches.into_iter().flatten()
}

impl Library {
    pub fn wait(&mut self, cookie: Cookie) -> Status {
        self.wait_all(&[cookie]);
        self.retire(cookie)
    }

    pub fn wait_all(&mut self, cookies: &[Cookie]) {
        for (index, &cookie) in cookies.iter().enumerate() {
            if self.requests.is_pending(cookie) {
                self.announce(cookies[index..].iter().copied());
                if self.waiters.may_overlap {
                    self.await_among_threads(Awaited::Request(cookie));
                    continue;
                }
            }
            while self.requests.is_pending(cookie) {
                self.await_completion();
            }
        }
    }

    /// Waits for all such requests that have been started, even those that the program has freed.
    pub fn drain(&mut self, which: impl Fn(&Request) -> bool) {
        let is_awaited = |request: &Request| {
            request.is_pending() && !request.is_step && request.message.is_none() && which(request)
        };
        let cookies = self.requests.all_that(is_awaited);
        // They are kept meanwhile, or a step of some collective might take the cookie of one.
        let is_freed = |cookie: &Cookie| std::mem::take(&mut self.requests[*cookie].abandoned);
        let freed: Vec<_> = cookies.iter().copied().filter(is_freed).collect();
        self.wait_all(&cookies);
        freed.into_iter().for_each(|cookie| self.abandon(cookie));
    }

    /// Says whether the request is complete by now.
    #[inline]
    pub fn test(&mut self, cookie: Cookie) -> bool {
        while self.requests.is_pending(cookie) {
            if !self.poll_for(cookie) {
                return false;
            }
        }
        true
    }

    /// Takes one completion, of whatever request, and says whether there was one.
    #[inline]
    pub fn poll_for(&mut self, awaited: Cookie) -> bool {
        let Some(completion) = or_abort(self.endpoint.poll()) else {
            self.now_and_then(|| self.announce([awaited]));
            return self.expire_timers();
        };
        self.complete(completion);
        true
    }

    /// Lets this much time pass, while progress goes on.
    pub fn pause(&mut self, mut span: Duration) {
        while !span.is_zero() {
            self.await_completion_within(&mut span);
        }
    }

    pub fn take_completions(&mut self) {
        while let Some(completion) = or_abort(self.endpoint.poll()) {
            self.complete(completion);
        }
        self.expire_timers();
    }

    /// Removes a complete request. If it failed, its communicator handles the call's error.
    pub fn retire(&mut self, cookie: Cookie) -> Status {
        let request = self.remove_ended(cookie);
        let status = request.status.expect("a complete request");
        if status.dropped > 0 || status.fault.is_some() {
            self.blamed = Some(request.envelope.comm.object.clone());
        }
        status
    }

    /// The program has seen a request end, so its next send starts a new burst.
    pub fn remove_ended(&mut self, cookie: Cookie) -> Request {
        self.burst = 0;
        self.blocking_sends.end_row();
        self.requests.remove(cookie)
    }

    /// Lets a request finish unwatched.
    pub fn abandon(&mut self, cookie: Cookie) {
        if self.requests.is_pending(cookie) {
            self.requests[cookie].abandoned = true;
        } else {
            self.requests.remove(cookie);
        }
    }

    pub fn await_completion(&mut self) {
        if self.waiters.may_overlap {
            return self.await_among_threads(Awaited::Change(None));
        }
        if let Some(mut timeout) = self.time_to_timer() {
            return self.await_completion_within(&mut timeout);
        }
        let completion = or_abort(self.endpoint.wait());
        self.complete(completion);
    }

    /// Takes the time that it has waited off `timeout`.
    pub fn await_completion_within(&mut self, timeout: &mut Duration) {
        if self.waiters.may_overlap {
            let alarm = self.platform.elapsed() + *timeout;
            self.await_among_threads(Awaited::Change(Some(alarm)));
            *timeout = alarm.saturating_sub(self.platform.elapsed());
            return;
        }
        let mut span = self.time_to_timer().map_or(*timeout, |due| due.min(*timeout));
        *timeout -= span;
        if let Some(completion) = or_abort(self.endpoint.wait_within(&mut span)) {
            self.complete(completion);
        }
        *timeout += span;
        self.expire_timers();
    }

    /// Does all that a wait does before it sleeps. Says whether that has led to a completion.
    pub fn take_due_completion(&mut self) -> bool {
        let mut no_time = Duration::ZERO;
        let completion = or_abort(self.endpoint.wait_within(&mut no_time));
        completion.map(|completion| self.complete(completion)).is_some() || self.expire_timers()
    }

    fn complete(&mut self, Completion { cookie, outcome }: Completion) {
        self.burst = 0;
        if matches!(outcome, Outcome::Cancelled | Outcome::Kept) {
            self.requests.unreserve(cookie);
        }
        if outcome == Outcome::Kept {
            // Either the send is about to complete, or its RTS had yet to be queued.
            if self.requests.is_pending(cookie) {
                self.cancel(cookie);
            }
            return;
        }
        let request = &mut self.requests[cookie];
        let part = request.handling.as_ref().and_then(|_| Part::of(&outcome));
        let mut buffer = request.memory.as_ref().map_or(Buffer::empty(), Staged::buffer);
        let status = match outcome {
            Outcome::Done => Status::EMPTY,
            Outcome::Refused => {
                request.refused = true;
                Status::EMPTY
            }
            Outcome::Old(value) => {
                request.old_value = value;
                Status::EMPTY
            }
            Outcome::Kept => unreachable!("it completes nothing"),
            Outcome::Cancelled => Status { cancelled: true, ..Status::EMPTY },
            Outcome::Received(receipt) => Status::of_message(receipt, buffer.bytes()),
            Outcome::Handled(receipt) => {
                let status = Status::of_message(receipt, buffer.bytes());
                // Nothing of the copy is to be unpacked.
                request.memory = None;
                status
            }
            Outcome::Inline(receipt, payload) => {
                let bytes = buffer.bytes().min(receipt.length as usize);
                buffer.memory_mut()[..bytes].copy_from_slice(&payload[..bytes]);
                Status::of_message(receipt, buffer.bytes())
            }
            Outcome::Buffered(receipt, buffered) => {
                or_abort(self.endpoint.collect(buffered, buffer.memory_mut()));
                Status::of_message(receipt, buffer.bytes())
            }
        };
        match request.status {
            None => request.status = Some(status),
            Some(_) => request.parts -= 1,
        }
        if let Some(part) = part {
            self.tend_packet_handler(cookie, part);
        }
        self.feed_packet_handlers();
        self.settle(cookie);
    }

    /// If the request is complete, does all that follows from that.
    pub fn settle(&mut self, cookie: Cookie) {
        let request = &mut self.requests[cookie];
        let Some(status) = request.status.filter(|_| request.parts == 0) else { return };
        self.journal.note_end(std::mem::replace(&mut request.mark, Mark::None), status);
        if let Some(memory) = request.memory.take() {
            memory.deliver(status.bytes);
        }
        if request.is_step {
            return self.finish_step(cookie);
        }
        self.waiters.note_completion(cookie);
        if let Some(address) = request.handle_at {
            self.request_indexes.note_change(address);
        }
        let (whole, next) = (request.part_of.take(), request.next.take());
        if request.abandoned {
            self.requests.remove(cookie);
        }
        if let Some(next) = next {
            next(self);
        }
        if let Some(whole) = whole {
            self.end_part(whole);
        }
    }

    pub fn end_part(&mut self, whole: Cookie) {
        self.requests[whole].parts -= 1;
        self.settle(whole);
    }

    /// Does this as soon as the request is complete, after whatever else is to follow it.
    pub fn after(&mut self, cookie: Cookie, next: impl FnOnce(&mut Self) + 'static) {
        if !self.requests.is_pending(cookie) {
            return next(self);
        }
        let earlier = self.requests[cookie].next.take();
        self.requests[cookie].next = Some(Box::new(|mpi| {
            earlier.into_iter().for_each(|earlier| earlier(mpi));
            next(mpi);
        }));
    }

    /// Keeps `whole` pending until `part` is complete.
    pub fn include(&mut self, whole: Cookie, part: Cookie) {
        if self.requests.is_pending(part) {
            self.requests[part].part_of = Some(whole);
            self.requests[whole].parts += 1;
        }
    }
}
