//! Buffered sends, and the buffers that a program attaches for them to the process, a session or a
//! communicator. Only a buffer's size is used: the copies lie in the heap.

use crate::elements::Elements;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::message::Mode;
use crate::request::{Envelope, Status};
use matchwire_driver::Cookie;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// `MPI_BSEND_OVERHEAD`.
const OVERHEAD: usize = 96;

/// A place for a buffer.
#[derive(Default)]
pub struct BufferSlot(RefCell<Option<Rc<Attached>>>);

struct Attached {
    address: usize,
    /// `None` for `MPI_BUFFER_AUTOMATIC`.
    bytes: Option<usize>,
    pending: RefCell<Pending>,
}

#[derive(Default)]
struct Pending {
    sends: BTreeSet<Cookie>,
    /// The room that they take.
    bytes: usize,
    /// Those of them that are over in a moment, whatever their receivers do.
    eager: BTreeSet<Cookie>,
}

impl BufferSlot {
    pub fn attach(&self, address: usize, bytes: Option<usize>) -> Result {
        if self.get().is_some() {
            return Err(Class::Buffer.error("a buffer is attached already; detach it first"));
        }
        self.0.replace(Some(Rc::new(Attached { address, bytes, pending: RefCell::default() })));
        Ok(())
    }

    fn get(&self) -> Option<Rc<Attached>> {
        self.0.borrow().clone()
    }
}

impl Attached {
    fn room(&self) -> usize {
        self.bytes.map_or(usize::MAX, |bytes| bytes.saturating_sub(self.pending.borrow().bytes))
    }

    fn first_of(&self, sends: fn(&Pending) -> &BTreeSet<Cookie>) -> Option<Cookie> {
        sends(&self.pending.borrow()).first().copied()
    }
}

impl Library {
    /// Sends a copy, and returns a request that is complete.
    pub fn send_buffered(&mut self, elements: &Elements, envelope: Envelope) -> Result<Cookie> {
        if envelope.destination(self.job.placement).is_none() {
            return Ok(self.complete_at_once(envelope, Status::EMPTY));
        }
        let (comm, needed) = (&envelope.comm, elements.bytes() + OVERHEAD);
        let of_session = || comm.session.get()?.buffer.get();
        let attached = comm.object.buffer.get().or_else(of_session).or_else(|| self.buffer.get());
        let attached = attached.ok_or_else(|| {
            Class::Buffer.error("no buffer is attached; call MPI_Buffer_attach first")
        })?;
        if attached.room() < needed {
            self.take_completions();
            while let Some(send) = attached.first_of(|pending| &pending.eager) {
                self.wait_all(&[send]);
            }
        }
        let room = attached.room();
        if self.journal.decide((room < needed).into()) != 0 {
            return Err(Class::Buffer.error(format!(
                "the message needs {needed} bytes of the attached buffer, but {room} are free; \
                 attach a larger one"
            )));
        }
        let send = self.start_send(elements.pack().into(), envelope.clone(), Mode::Standard);
        let is_short = elements.bytes() <= self.job.eager_limit as usize;
        let mut pending = attached.pending.borrow_mut();
        pending.sends.insert(send);
        pending.bytes += needed;
        pending.eager.extend((is_short && !self.requests[send].lacked_credit).then_some(send));
        drop(pending);
        self.after(send, move |_| {
            let mut pending = attached.pending.borrow_mut();
            pending.sends.remove(&send);
            pending.bytes -= needed;
            pending.eager.remove(&send);
        });
        self.abandon(send);
        Ok(self.complete_at_once(envelope, Status::EMPTY))
    }

    /// Gives a request that is complete once the messages that are now in the buffer have left.
    pub fn start_flush(&mut self, slot: &BufferSlot) -> Cookie {
        let flush = self.complete_at_once(Envelope::of_comm(&self.comms.own), Status::EMPTY);
        let sends = slot.get().map(|attached| attached.pending.borrow().sends.clone());
        for send in sends.unwrap_or_default() {
            self.requests[flush].parts += 1;
            self.after(send, move |mpi| mpi.end_part(flush));
        }
        flush
    }

    /// Returns once the buffer is empty.
    pub fn flush_buffer(&mut self, slot: &BufferSlot) {
        while let Some(send) = slot.get().and_then(|own| own.first_of(|pending| &pending.sends)) {
            self.wait_all(&[send]);
        }
    }

    /// The same, and gives the address and the size that it had.
    pub fn detach(&mut self, slot: &BufferSlot) -> (usize, usize) {
        self.flush_buffer(slot);
        slot.0.take().map_or((0, 0), |attached| (attached.address, attached.bytes.unwrap_or(0)))
    }
}
