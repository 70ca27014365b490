//! Every access is answered. This pairs the answers with their tickets.

use super::Endpoint;
use crate::error::at_most;
use crate::launcher::Charge;
use crate::{Error, Refusal, SHORT_MESSAGE_BYTES};
use bytemuck::Pod;
use matchwire_driver::Bus;
use matchwire_driver::user::Carried;
use matchwire_spec::{Access, Verb};
use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;

/// Entries of queue 0. No more than half are ever owed, so none is lost.
pub const ANSWERS: usize = 1024;

#[derive(Default)]
pub struct Progress {
    owed: Cell<u32>,
    value: Cell<u64>,
    refusal: Cell<Refusal>,
}

/// An access on its way. [`wait`](Endpoint::wait) gives its outcome. If it is dropped instead, the
/// next [`flush`](Endpoint::flush) tells of a refusal.
pub struct Ticket<T = ()> {
    pub(crate) progress: Rc<Progress>,
    gives: PhantomData<T>,
    /// Where its refusal goes if nobody waits for it.
    unheard: Rc<Cell<Refusal>>,
}

impl<T> Ticket<T> {
    /// Another handle on the same access.
    pub(crate) fn giving<U>(&self) -> Ticket<U> {
        Ticket {
            progress: self.progress.clone(),
            gives: PhantomData,
            unheard: self.unheard.clone(),
        }
    }
}

impl<T> Drop for Ticket<T> {
    fn drop(&mut self) {
        if Rc::strong_count(&self.progress) == 1 && self.unheard.get() == Refusal::None {
            self.unheard.set(self.progress.refusal.get());
        }
    }
}

#[derive(Default)]
pub struct Answers {
    /// By cookie, each with whether it counts among the `payloads`.
    owed: Vec<Option<(Ticket, bool)>>,
    /// Those that send more than a short message.
    pub payloads: usize,
    free_cookies: Vec<u16>,
    /// The first refusal of an access whose ticket was dropped.
    unheard: Rc<Cell<Refusal>>,
}

impl Answers {
    fn count(&self) -> usize {
        self.owed.len() - self.free_cookies.len()
    }
}

fn outcome(refusal: Refusal) -> Result<(), Error> {
    if refusal == Refusal::None { Ok(()) } else { Err(Error::Refused(refusal)) }
}

impl Endpoint {
    /// Waits until an access is over: a write or message is in the peer's memory, or what was read
    /// is here. It needs nothing of the peer's processor.
    pub fn wait<T: Pod>(&mut self, ticket: Ticket<T>) -> Result<T, Error> {
        self.outlast(&ticket)?;
        outcome(ticket.progress.refusal.take())?;
        Ok(bytemuck::pod_read_unaligned(
            &ticket.progress.value.get().to_le_bytes()[..size_of::<T>()],
        ))
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_over<T>(&mut self, ticket: &Ticket<T>) -> Result<bool, Error> {
        self.machine.charge(Charge::Call, 1);
        while ticket.progress.owed.get() > 0 && self.take_answer()? {}
        Ok(ticket.progress.owed.get() == 0)
    }

    /// Waits until every access so far is over. Fails with the first refusal among those whose
    /// tickets were dropped.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.drain()?;
        self.staged = None;
        outcome(self.answers.unheard.take())
    }

    pub(crate) fn outlast<T>(&mut self, ticket: &Ticket<T>) -> Result<(), Error> {
        if !Rc::ptr_eq(&ticket.unheard, &self.answers.unheard) {
            return Err(Error::Misuse("that ticket is another endpoint's; wait for it there"));
        }
        while ticket.progress.owed.get() > 0 {
            self.await_answer()?;
        }
        Ok(())
    }

    pub(super) fn drain(&mut self) -> Result<(), Error> {
        while self.answers.count() > 0 {
            self.await_answer()?;
        }
        Ok(())
    }

    /// Starts a call that will issue accesses.
    pub(crate) fn begin<T>(&mut self) -> Ticket<T> {
        self.machine.charge(Charge::Call, 1);
        Ticket {
            progress: Rc::default(),
            gives: PhantomData,
            unheard: self.answers.unheard.clone(),
        }
    }

    pub(super) fn issue<T>(
        &mut self,
        ticket: &Ticket<T>,
        access: Access,
        payload: Carried,
    ) -> Result<(), Error> {
        at_most("a node", access.destination.into(), usize::from(self.node.size()) - 1)?;
        if self.answers.count() >= ANSWERS / 2 {
            self.await_answer()?;
            while self.take_answer()? {}
        }
        let Answers { owed, free_cookies, payloads, .. } = &mut self.answers;
        let is_payload = access.verb != Verb::Read && access.length as usize > SHORT_MESSAGE_BYTES;
        *payloads += usize::from(is_payload);
        let cookie = free_cookies.pop().unwrap_or_else(|| {
            owed.push(None);
            owed.len() as u16 - 1
        });
        owed[usize::from(cookie)] = Some((ticket.giving(), is_payload));
        ticket.progress.owed.update(|owed| owed + 1);
        self.card.issue(&mut self.machine, Access { cookie, confirm: true, ..access }, payload);
        Ok(())
    }

    fn await_answer(&mut self) -> Result<(), Error> {
        while !self.take_answer()? {
            self.machine.waiting_for(&format!("endpoint {}, for the card's answer", self.number));
            self.machine.await_any(self.card.watch(0).as_slice(), None);
        }
        Ok(())
    }

    pub(super) fn take_answer(&mut self) -> Result<bool, Error> {
        let entry = self.card.poll(&mut self.machine, 0).map_err(|_| Error::BadNotice)?;
        let Some(notice) = entry.map(|entry| entry.notice) else { return Ok(false) };
        let ticket = self.answers.owed.get_mut(usize::from(notice.cookie)).and_then(Option::take);
        let (ticket, is_payload) = ticket.ok_or(Error::BadNotice)?;
        self.answers.payloads -= usize::from(is_payload);
        self.answers.free_cookies.push(notice.cookie);
        let Progress { owed, value, refusal } = &*ticket.progress;
        owed.update(|owed| owed - 1);
        value.set(notice.value);
        if refusal.get() == Refusal::None {
            refusal.set(notice.refusal);
        }
        Ok(true)
    }
}
