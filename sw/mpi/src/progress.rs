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
            self.errors_return = request.envelope.comm.errors_return();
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

    /// Returns the requests that this completes: its own, or the collectives that it ends.
    fn complete(&mut self, Completion { cookie, outcome }: Completion) -> Vec<Cookie> {
        let request = &mut self.requests[cookie];
        let mut buffer = request.into.unwrap_or(Buffer::empty());
        let status = match outcome {
            Outcome::Done | Outcome::Old(_) => Status::EMPTY,
            Outcome::Refused => {
                request.refused = true;
                Status::EMPTY
            }
            Outcome::Cancelled => Status { cancelled: true, ..Status::EMPTY },
            Outcome::Received(receipt) => Status::of_message(receipt, buffer.message_bytes()),
            Outcome::Parked(receipt, parked) => {
                let mut target = request.packed.as_deref_mut().map_or(buffer, Buffer::of_bytes);
                or_abort(self.endpoint.collect(parked, target.memory_mut()));
                Status::of_message(receipt, buffer.message_bytes())
            }
        };
        if let Some(packed) = request.packed.take() {
            buffer.unpack(&packed[..status.bytes]);
        }
        request.status = Some(status);
        if request.is_step {
            return self.finish_step(cookie);
        }
        if request.abandoned {
            self.requests.remove(cookie);
        }
        vec![cookie]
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
        self.platform.waiting_for(format_args!("{account}"));
    }
}
