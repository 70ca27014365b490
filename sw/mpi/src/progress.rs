//! Taking the card's completions, and waiting for them.

use crate::buffer::Buffer;
use crate::error::or_abort;
use crate::library::Library;
use crate::request::Status;
use matchwire_driver::{Completion, Cookie, Outcome};
use std::fmt;

/// An account of a deadlock names at most this many requests per rank.
const NAMED_REQUESTS: usize = 4;

impl Library {
    pub fn wait(&mut self, cookie: Cookie) -> Status {
        self.wait_all(&[cookie]);
        self.retire(cookie)
    }

    pub fn wait_all(&mut self, cookies: &[Cookie]) {
        for (index, &cookie) in cookies.iter().enumerate() {
            if self.requests.is_pending(cookie) {
                self.announce(&cookies[index..]);
            }
            while self.requests.is_pending(cookie) {
                self.await_completion();
            }
        }
    }

    /// Returns at once if there are no requests.
    pub fn wait_any(&mut self, cookies: &[Cookie]) {
        if !cookies.is_empty() && cookies.iter().all(|&cookie| self.requests.is_pending(cookie)) {
            self.announce(cookies);
            while !self.await_completion().iter().any(|done| cookies.contains(done)) {}
        }
    }

    /// Says whether all the requests are complete by now.
    pub fn test_all(&mut self, cookies: &[Cookie]) -> bool {
        for (index, &cookie) in cookies.iter().enumerate() {
            if self.requests.is_pending(cookie) {
                self.announce(&cookies[index..]);
            }
            while self.requests.is_pending(cookie) {
                let Some(completion) = or_abort(self.endpoint.poll()) else { return false };
                self.complete(completion);
            }
        }
        true
    }

    /// Takes every completion that there is by now, if any of these requests could use one.
    pub fn catch_up(&mut self, cookies: &[Cookie]) {
        if cookies.iter().any(|&cookie| self.requests.is_pending(cookie)) {
            self.announce(cookies);
            self.take_completions();
        }
    }

    pub fn take_completions(&mut self) {
        while let Some(completion) = or_abort(self.endpoint.poll()) {
            self.complete(completion);
        }
    }

    /// Removes a complete request. If it failed, its communicator handles the call's error.
    pub fn retire(&mut self, cookie: Cookie) -> Status {
        let request = self.requests.remove(cookie);
        let status = request.status.expect("a complete request");
        if status.dropped > 0 {
            self.blamed = Some(request.envelope.comm.object.clone());
        }
        status
    }

    /// Lets a request finish unwatched.
    pub fn abandon(&mut self, cookie: Cookie) {
        if self.requests.is_pending(cookie) {
            self.requests[cookie].abandoned = true;
        } else {
            self.requests.remove(cookie);
        }
    }

    fn await_completion(&mut self) -> Vec<Cookie> {
        let completion = or_abort(self.endpoint.wait());
        self.complete(completion)
    }

    /// Returns the requests that this completes.
    fn complete(&mut self, Completion { cookie, outcome }: Completion) -> Vec<Cookie> {
        let request = &mut self.requests[cookie];
        let mut buffer = request.memory.as_ref().map_or(Buffer::empty(), |memory| memory.buffer);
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
            Outcome::Cancelled => Status { cancelled: true, ..Status::EMPTY },
            Outcome::Received(receipt) => Status::of_message(receipt, buffer.bytes()),
            Outcome::Parked(receipt, parked) => {
                or_abort(self.endpoint.collect(parked, buffer.memory_mut()));
                Status::of_message(receipt, buffer.bytes())
            }
        };
        match request.status {
            None => request.status = Some(status),
            Some(_) => request.parts -= 1,
        }
        self.settle(cookie)
    }

    /// If the request is complete, does all that follows from that, and returns those that are
    /// complete by it: itself, the whole that it is part of, or the collectives that it ends.
    pub fn settle(&mut self, cookie: Cookie) -> Vec<Cookie> {
        let request = &mut self.requests[cookie];
        let Some(status) = request.status.filter(|_| request.parts == 0) else { return Vec::new() };
        if let Some(memory) = request.memory.take() {
            memory.deliver(status.bytes);
        }
        if request.is_step {
            return self.finish_step(cookie);
        }
        let whole = request.part_of.take();
        if request.abandoned {
            self.requests.remove(cookie);
        }
        let mut complete = vec![cookie];
        if let Some(whole) = whole {
            self.requests[whole].parts -= 1;
            complete.extend(self.settle(whole));
        }
        complete
    }

    /// Keeps `whole` pending until `part` is complete.
    pub fn include(&mut self, whole: Cookie, part: Cookie) {
        if self.requests.is_pending(part) {
            self.requests[part].part_of = Some(whole);
            self.requests[whole].parts += 1;
        }
    }

    /// Tells the platform which of these requests the running call is held up by.
    fn announce(&self, cookies: &[Cookie]) {
        let account = fmt::from_fn(|f| {
            let pending = cookies.iter().filter(|&&cookie| self.requests.is_pending(cookie));
            for (index, request) in pending.map(|&cookie| &self.requests[cookie]).enumerate() {
                match index {
                    0 if request.call == self.call => return write!(f, "{request}"),
                    0 => write!(f, "{} on {request}", self.call)?,
                    NAMED_REQUESTS => return f.write_str(" and more"),
                    _ => write!(f, ", {request}")?,
                }
            }
            Ok(())
        });
        // Such a collective holds up later ones, and other ranks may be waiting for it.
        let unfinished = fmt::from_fn(|f| {
            let others = self.runs.nonblocking().filter(|cookie| !cookies.contains(cookie));
            let mut named = others.take(NAMED_REQUESTS).map(|cookie| &self.requests[cookie]);
            named.try_for_each(|request| write!(f, "; its {request} is unfinished"))
        });
        self.platform.waiting_for(format_args!("{account}{unfinished}"));
    }
}
