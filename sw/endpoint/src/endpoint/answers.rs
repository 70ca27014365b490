//! Every access is answered. This pairs the answers with their tickets.

use crate::{Error, Refusal, SHORT_MESSAGE_BYTES};
use matchwire_spec::{Access, EndpointCompletion, Verb};
use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::{Rc, Weak};

/// Entries of queue 0. About half at most are ever owed, so none is lost.
pub const ANSWERS: usize = 1024;

/// A bit of the cookie, which the completion entry has too: the access ends a write in several
/// parts, and the low half of its value counts the bytes of the others.
pub const ENDS_LONG_WRITE: u16 = 1 << 15;

/// The refusals that the program has not heard of.
#[derive(Default)]
struct Unheard {
    /// The first of those whose tickets were dropped.
    dropped: Cell<Refusal>,
    /// How many tickets hold one, and the latest of those.
    held: Cell<usize>,
    latest: Cell<Refusal>,
}

/// What is known of the accesses of one ticket.
pub struct Status {
    owed: Cell<u32>,
    value: Cell<u64>,
    refusal: Cell<Refusal>,
    is_expendable: Cell<bool>,
    unheard: Rc<Unheard>,
}

impl Status {
    fn take_refusal(&self) -> Refusal {
        let refusal = self.refusal.take();
        self.unheard.held.update(|held| held - usize::from(refusal != Refusal::None));
        refusal
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        let refusal = self.take_refusal();
        if self.unheard.dropped.get() == Refusal::None {
            self.unheard.dropped.set(refusal);
        }
    }
}

/// An access on its way. [`wait`](crate::Endpoint::wait) gives its outcome. If it is dropped
/// instead, the next [`flush`](crate::Endpoint::flush) tells of a refusal.
pub struct Ticket<T = ()> {
    status: Rc<Status>,
    gives: PhantomData<T>,
}

/// Tells when an access is over, and leaves its outcome to the ticket.
#[derive(Clone, Default)]
pub struct Pending(Weak<Status>);

impl Pending {
    pub fn is_over(&self) -> bool {
        self.0.upgrade().is_none_or(|status| status.owed.get() == 0)
    }
}

impl<T> Ticket<T> {
    /// Another handle on the same access.
    pub(crate) fn giving<U>(&self) -> Ticket<U> {
        Ticket { status: self.status.clone(), gives: PhantomData }
    }

    pub(crate) fn pending(&self) -> Pending {
        Pending(Rc::downgrade(&self.status))
    }

    /// For an access that has just been issued, and whose refusal would lose nothing.
    #[cfg(feature = "ip")]
    pub(crate) fn expend(self) {
        self.status.is_expendable.set(true);
    }

    /// What the place's register held, or zero after a refusal.
    pub(super) fn register(&self) -> u64 {
        if self.status.refusal.get() == Refusal::None { self.status.value.get() } else { 0 }
    }

    pub(super) fn outcome(self) -> Result<u64, Error> {
        outcome(self.status.take_refusal()).map(|()| self.status.value.get())
    }
}

struct Owed {
    ticket: Ticket,
    is_payload: bool,
    read_from: Option<usize>,
}

pub struct Answers {
    /// By cookie.
    owed: Vec<Option<Owed>>,
    /// How many of those send more than a short message, and by node how many are reads.
    pub payloads: usize,
    pub reads: Vec<u16>,
    free_cookies: Vec<u16>,
    unheard: Rc<Unheard>,
}

impl Answers {
    pub fn new(nodes: u16) -> Self {
        let (owed, free_cookies, unheard) = Default::default();
        Self { owed, payloads: 0, reads: vec![0; nodes.into()], free_cookies, unheard }
    }

    /// How many are owed.
    pub fn count(&self) -> usize {
        self.owed.len() - self.free_cookies.len()
    }

    pub fn ticket<T>(&self) -> Ticket<T> {
        let (owed, value, refusal, is_expendable) = Default::default();
        let status = Status { owed, value, refusal, is_expendable, unheard: self.unheard.clone() };
        Ticket { status: status.into(), gives: PhantomData }
    }

    pub fn has_given<T>(&self, ticket: &Ticket<T>) -> bool {
        Rc::ptr_eq(&ticket.status.unheard, &self.unheard)
    }

    /// Gives the cookie for an access that is about to be issued.
    pub fn expect<T>(&mut self, ticket: &Ticket<T>, access: &Access) -> u16 {
        let read_from = (access.verb == Verb::Read).then_some(access.destination.into());
        let is_payload = read_from.is_none() && access.length as usize > SHORT_MESSAGE_BYTES;
        self.payloads += usize::from(is_payload);
        read_from.inspect(|&node| self.reads[node] += 1);
        let cookie = self.free_cookies.pop().unwrap_or_else(|| {
            self.owed.push(None);
            self.owed.len() as u16 - 1
        });
        self.owed[usize::from(cookie)] =
            Some(Owed { ticket: ticket.giving(), is_payload, read_from });
        ticket.status.owed.update(|owed| owed + 1);
        cookie | access.cookie
    }

    pub fn take(&mut self, answer: &EndpointCompletion) -> Result<(), Error> {
        let cookie = answer.cookie & !ENDS_LONG_WRITE;
        let owed = self.owed.get_mut(usize::from(cookie)).and_then(Option::take);
        let Owed { ticket: Ticket { status, .. }, is_payload, read_from } =
            owed.ok_or(Error::BadNotice)?;
        self.payloads -= usize::from(is_payload);
        read_from.inspect(|&node| self.reads[node] -= 1);
        self.free_cookies.push(cookie);
        status.owed.update(|owed| owed - 1);
        // Of a ticket's accesses, one at most has a value.
        status.value.update(|value| value | answer.value);
        let is_lost = answer.refusal != Refusal::None && !status.is_expendable.get();
        if is_lost && status.refusal.get() == Refusal::None {
            status.refusal.set(answer.refusal);
            self.unheard.held.update(|held| held + 1);
            self.unheard.latest.set(answer.refusal);
        }
        Ok(())
    }

    /// Fails, once, with the first refusal of an access whose ticket was dropped.
    pub fn hear_dropped(&self) -> Result<(), Error> {
        outcome(self.unheard.dropped.take())
    }

    /// The same, or with one that a ticket still holds.
    pub fn hear_any(&self) -> Result<(), Error> {
        self.hear_dropped()?;
        if self.unheard.held.get() > 0 { outcome(self.unheard.latest.take()) } else { Ok(()) }
    }
}

fn outcome(refusal: Refusal) -> Result<(), Error> {
    if refusal == Refusal::None { Ok(()) } else { Err(Error::Refused(refusal)) }
}
