//! The four primitives.

use super::{Endpoint, Ticket};
use crate::error::at_most;
use crate::place::word;
use crate::{Data, Error, MESSAGE_BYTES, Operand, Peer, Place, Update};
use matchwire_driver::user::Carried;
use matchwire_driver::{Address, Bus, SendPath};
use matchwire_spec::{Access, Addressing, Atomic, MAX_ACCESS_BYTES, Verb};
use std::ops::Range;

/// Cuts so many bytes into parts. None gives one part, which is empty.
pub(crate) fn parts(bytes: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..bytes.max(1)).step_by(most).map(move |start| start..bytes.min(start + most))
}

impl Endpoint {
    /// Writes into a peer's memory. Its outcome is what the place's register held, if it has one.
    ///
    /// More than 64 KiB goes as several accesses, and so does more than 2 KiB that the processor
    /// stores itself (512 bytes in `ecp5`). Each is checked alone, and only the last is notified.
    pub fn write<'a>(
        &mut self,
        to: Place,
        data: impl Into<Data<'a>>,
    ) -> Result<Ticket<u32>, Error> {
        let ticket = self.begin();
        self.write_for(&ticket, to, data.into()).map(|()| ticket)
    }

    pub(crate) fn write_for<T>(
        &mut self,
        ticket: &Ticket<T>,
        to: Place,
        data: Data,
    ) -> Result<(), Error> {
        let (access, bytes) = (Access { verb: Verb::Write, ..to.access(data.len())? }, data.len());
        let is_inline = self.goes_inline(&data)?;
        if matches!(to.addressing, Addressing::Relative | Addressing::Deposit) {
            at_most("a write that depends on a register", bytes, MESSAGE_BYTES)?;
            return self.carry(ticket, access, data, is_inline);
        }
        let most =
            if is_inline { self.card.preset().most_inline_bytes() } else { MAX_ACCESS_BYTES };
        parts(bytes, most).try_for_each(|part| {
            let mut access = Access { offset: access.offset + part.start as u64, ..access };
            if part.end < bytes {
                (access.notify, access.addressing) = (false, Addressing::Absolute);
            }
            self.carry(ticket, access, data.part(part), is_inline)
        })
    }

    /// Reads a peer's memory into this part of the segment. A notice there means that the reading
    /// has begun.
    pub fn read(&mut self, from: Place, into: Range<usize>) -> Result<Ticket, Error> {
        let ticket = self.begin();
        self.read_for(&ticket, from, into).map(|()| ticket)
    }

    pub(crate) fn read_for(
        &mut self,
        ticket: &Ticket,
        from: Place,
        into: Range<usize>,
    ) -> Result<(), Error> {
        let (access, buffer) = (from.fixed_access(into.len())?, self.in_segment(&into)?);
        parts(into.len(), MAX_ACCESS_BYTES).try_for_each(|part| {
            let access = Access {
                verb: Verb::Read,
                notify: access.notify && part.end == into.len(),
                offset: access.offset + part.start as u64,
                length: part.len() as u32,
                value: buffer + part.start as u64,
                ..access
            };
            self.issue(ticket, access, Carried::Inline(&[]))
        })
    }

    /// Has the peer's card update one aligned element. Its outcome is what that held.
    ///
    /// ```no_run
    /// # use matchwire_endpoint::{Endpoint, Error, Place, Update};
    /// # fn next_number(endpoint: &mut Endpoint, counter: Place) -> Result<u64, Error> {
    /// let drawn = endpoint.atomic(counter, Update::Add(1_u64))?;
    /// endpoint.wait(drawn)
    /// # }
    /// ```
    pub fn atomic<T: Operand>(&mut self, at: Place, update: Update<T>) -> Result<Ticket<T>, Error> {
        self.atomic_bits(at, update.bits())
    }

    pub(crate) fn atomic_bits<T>(
        &mut self,
        at: Place,
        update: matchwire_driver::Update,
    ) -> Result<Ticket<T>, Error> {
        let matchwire_driver::Update { atomic, element, operand, expected } = update;
        let (ticket, bytes, expected) = (self.begin(), element.bytes(), expected.to_le_bytes());
        let (verb, length) = (Verb::Atomic, bytes as u32);
        let access =
            Access { verb, atomic, element, length, value: operand, ..at.fixed_access(bytes)? };
        let payload = if atomic == Atomic::CompareSwap { &expected[..bytes] } else { &[] };
        self.issue(&ticket, access, Carried::Inline(payload)).map(|()| ticket)
    }

    /// Adds a message of at most [`MESSAGE_BYTES`], and a `value`, to one of a peer's queues. It
    /// needs a free buffer there unless it is [short](crate::SHORT_MESSAGE_BYTES).
    pub fn enqueue<'a>(
        &mut self,
        to: Peer,
        queue: u8,
        value: u64,
        data: impl Into<Data<'a>>,
    ) -> Result<Ticket, Error> {
        let (ticket, data) = (self.begin(), data.into());
        at_most("a message", data.len(), MESSAGE_BYTES)?;
        let access = Access { verb: Verb::Enqueue, value, ..to.access(queue)? };
        let is_inline = self.goes_inline(&data)?;
        self.carry(&ticket, access, data, is_inline).map(|()| ticket)
    }

    /// What lies outside the segment goes by DMA, for the card to refuse.
    fn goes_inline(&mut self, data: &Data) -> Result<bool, Error> {
        let Data::Segment(range) = data else { return Ok(true) };
        self.in_segment(range)?;
        let is_quicker = |endpoint: &Self, unanswered| {
            endpoint.card.path_for(unanswered, range.len()) != SendPath::Dma
        };
        if !self.segment.holds(range) || !is_quicker(self, 0) {
            return Ok(false);
        }
        // Answers that have come, but not been taken, are no sign of a stream.
        while !is_quicker(self, self.answers.payloads) && self.take_answer()? {}
        Ok(is_quicker(self, self.answers.payloads))
    }

    /// Issues one access with its payload.
    fn carry<T>(
        &mut self,
        ticket: &Ticket<T>,
        access: Access,
        data: Data,
        is_inline: bool,
    ) -> Result<(), Error> {
        let access = Access { length: data.len() as u32, ..access };
        let fits = data.len() <= self.card.preset().most_inline_bytes();
        match data {
            Data::Segment(range) if is_inline && fits => {
                self.carry(ticket, access, Data::Bytes(&self.segment.to_vec(range)), true)
            }
            Data::Segment(range) => {
                self.issue(ticket, access, Carried::Indirect(self.in_segment(&range)?))
            }
            Data::Bytes(bytes) if fits => {
                self.counts.inline_bytes += bytes.len() as u64;
                // The shortest write rides in the record, if that has nothing else to say.
                let is_plain = !access.notify && access.addressing == Addressing::Absolute;
                if access.verb == Verb::Write && is_plain && bytes.len() <= 8 {
                    self.issue(
                        ticket,
                        Access { value: word(bytes), ..access },
                        Carried::Inline(&[]),
                    )
                } else {
                    self.issue(ticket, access, Carried::Inline(bytes))
                }
            }
            Data::Bytes(bytes) => {
                if let Some(last) = self.staged.replace(ticket.giving()) {
                    self.outlast(&last)?;
                }
                self.note_copy(bytes.len());
                self.machine.write(Address(self.origin + self.own), bytes);
                self.issue(ticket, access, Carried::Indirect(self.own))
            }
        }
    }
}
