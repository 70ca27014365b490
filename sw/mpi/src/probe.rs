//! Probes, matched receives and cancels.

use crate::elements::Staged;
use crate::error::or_abort;
use crate::journal::Mark;
use crate::library::Library;
use crate::request::{Envelope, Peer, Request, Role, Status};
use crate::waiters::Awaited;
use matchwire_driver::{Cookie, Error, Receipt, Wanted};
use matchwire_runtime::Kept;

/// What a recording has in place of the source, if a probe found nothing.
const NOT_FOUND: i64 = -1;

/// Whether a probe waits for its message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Waits,
    Returns,
}

impl Library {
    /// The status that a receive with room enough would get.
    pub fn probe(&mut self, envelope: Envelope, timeout: Patience) -> Option<Status> {
        if envelope.peer == Peer::Nobody {
            return Some(Status::FROM_NOBODY);
        }
        let receipt = self.look_as_recorded(&envelope, timeout, Self::try_probe, |&found| found)?;
        Some(Status::of_message(receipt, usize::MAX))
    }

    /// The same, and a handle to the message, unless it is from `MPI_PROC_NULL`.
    pub fn claim(
        &mut self,
        envelope: Envelope,
        timeout: Patience,
    ) -> Option<(Status, Option<Cookie>)> {
        if envelope.peer == Peer::Nobody {
            return Some((Status::FROM_NOBODY, None));
        }
        let claim = |mpi: &mut Self, wanted| mpi.endpoint.claim(wanted);
        let message = self.look_as_recorded(&envelope, timeout, claim, |found| found.receipt())?;
        self.count_narrowing(&envelope);
        let status = Status::of_message(message.receipt(), usize::MAX);
        self.journal.note_received(status);
        let request = Request { message: Some(message), ..Request::new(self.call, envelope) };
        Some((status, Some(self.requests.insert(request))))
    }

    /// Turns the handle of a message into the request that receives it.
    pub fn receive_claimed(&mut self, cookie: Cookie, memory: Staged) {
        let request = &mut self.requests[cookie];
        request.call = self.call;
        let span = request.receive_into(memory);
        let message = request.message.take().expect("the handle of a message");
        let peer = Status::of_message(message.receipt(), usize::MAX).source;
        let is_own = Envelope { peer, ..request.envelope.clone() }.is_to_self();
        let on_card = if message.is_rts() { self.scatter_if_strided(cookie) } else { cookie };
        or_abort(self.endpoint.receive(message, span, on_card));
        // Other libraries copy such a message within the call, and programs count on that.
        if is_own {
            self.wait_all(&[cookie]);
        }
    }

    pub fn cancel(&mut self, cookie: Cookie) {
        let request = &self.requests[cookie];
        let (wanted, to) =
            (request.envelope.wanted(), request.envelope.destination(self.job.placement));
        match (request.role, wanted, to) {
            _ if request.status.is_some() => {}
            // It came too late in the recording.
            _ if self.journal.is_replaying() && request.mark != Mark::ToCancel => {}
            (Role::Receive, Some(wanted), _) => or_abort(self.endpoint.cancel(wanted, cookie)),
            (Role::Send, _, Some(to)) if self.requests.reserve(cookie) => {
                or_abort(self.endpoint.withdraw(to.peer, cookie));
            }
            _ => {}
        }
    }

    /// Programs expect a send to themselves to be cancelled at once, and no other rank has a say in it.
    pub fn cancel_and_await_self(&mut self, cookie: Cookie) {
        self.cancel(cookie);
        // One that a matched probe has taken would wait for this very thread to receive it.
        if self.requests.is_reserved(cookie)
            && self.requests[cookie].envelope.is_to_self()
            && self.requests.all_that(|request| request.message.is_some()).is_empty()
        {
            self.wait_all(&[cookie]);
        }
    }

    fn try_probe(&mut self, wanted: Wanted) -> Result<Option<Receipt>, Error> {
        self.endpoint.probe(wanted)
    }

    /// A replay waits for the message that the recorded call found, or probes to no end.
    fn look_as_recorded<T>(
        &mut self,
        envelope: &Envelope,
        timeout: Patience,
        attempt: impl Fn(&mut Self, Wanted) -> Result<Option<T>, Error>,
        receipt: impl Fn(&T) -> Receipt,
    ) -> Option<T> {
        let Some((source, tag)) = self.journal.recall().zip(self.journal.recall()) else {
            let found = self.look(envelope, timeout, attempt);
            let key: Option<[i64; 2]> =
                found.as_ref().map(receipt).map(|found| [found.source.into(), found.tag.into()]);
            key.unwrap_or([NOT_FOUND, 0]).into_iter().for_each(|part| self.journal.note(part));
            match key {
                Some([source, tag]) => _ = self.journal.note_probed(source as usize, tag as u32),
                None => self.journal.note_fruitless(false),
            }
            return found;
        };
        if envelope.is_wild() {
            self.keep(Kept::Wildcard);
        }
        if timeout == Patience::Returns {
            self.keep(Kept::Poll);
        }
        if source == NOT_FOUND || !self.journal.note_probed(source as usize, tag as u32) {
            let found = self.look(envelope, Patience::Returns, Self::try_probe);
            self.journal.note_fruitless(found.is_some());
            return None;
        }
        // Until then the message might be one that another thread's call has taken.
        self.await_recorded_return();
        let (peer, tag) = (Peer::Rank(source as usize), Some(tag as u32));
        let narrowed = Envelope { peer, tag, ..envelope.clone() };
        self.priced(envelope.is_wild(), |mpi| mpi.look(&narrowed, Patience::Waits, attempt))
    }

    fn look<T>(
        &mut self,
        envelope: &Envelope,
        timeout: Patience,
        attempt: impl Fn(&mut Self, Wanted) -> Result<Option<T>, Error>,
    ) -> Option<T> {
        let wanted = envelope.wanted()?;
        let tell = || {
            let request = Request::new(self.call, envelope.clone());
            self.set_wait_reason(format_args!("{}", Request { role: Role::Receive, ..request }));
        };
        match timeout {
            Patience::Waits => tell(),
            Patience::Returns => self.now_and_then(tell),
        }
        loop {
            if self.endpoint.lacks(wanted) {
                self.take_completions();
            }
            if !self.endpoint.lacks(wanted) {
                let found = or_abort(attempt(self, wanted));
                if found.is_some() {
                    return found;
                }
                self.take_completions();
            }
            if timeout == Patience::Returns {
                return None;
            }
            match self.waiters.may_overlap {
                true => self.await_among_threads(Awaited::Arrival(wanted)),
                false => or_abort(self.endpoint.await_arrival(wanted, self.time_to_timer())),
            }
        }
    }
}
