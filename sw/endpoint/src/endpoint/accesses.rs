//! The four primitives.

use super::answers::ENDS_LONG_WRITE;
use super::{Endpoint, Ticket};
use crate::error::at_most;
use crate::place::word;
use crate::{Data, Error, MESSAGE_BYTES, Operand, Peer, Place, Update};
use matchwire_driver::user::AccessPayload;
use matchwire_driver::{Address, Bus, SendPath};
use matchwire_spec::{Access, Addressing, Atomic, MAX_ACCESS_BYTES, Verb};
use std::ops::Range;

/// Cuts so many bytes into parts. None gives one part, which is empty.
pub(crate) fn parts(bytes: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..bytes.max(1)).step_by(most).map(move |start| start..bytes.min(start + most))
}

/// The last of the parts.
fn last_part(bytes: usize, most: usize) -> Range<usize> {
    bytes.saturating_sub(1) / most * most..bytes
}

/// Where a write stands in a chain, which the peer's card does or refuses as a whole.
#[derive(Clone, Copy, Default)]
pub(crate) struct InChain {
    pub continues: bool,
    pub more: bool,
}

impl Endpoint {
    /// Writes into a peer's memory. Its outcome is what the place's register held, if it has one.
    /// However long it is, it changes nothing if it is refused.
    pub fn write<'a>(
        &mut self,
        to: Place,
        data: impl Into<Data<'a>>,
    ) -> Result<Ticket<u32>, Error> {
        let (_inside, ticket) = self.begin();
        self.write_for(&ticket, to, data.into(), InChain::default()).map(|()| ticket)
    }

    pub(crate) fn write_for<T>(
        &mut self,
        ticket: &Ticket<T>,
        to: Place,
        data: Data,
        InChain { continues, more }: InChain,
    ) -> Result<(), Error> {
        let bytes = data.len();
        let whole = Access { verb: Verb::Write, continues, more, ..to.access(bytes)? };
        let is_inline = self.goes_inline(&data)?;
        if matches!(to.addressing, Addressing::Relative | Addressing::Deposit) {
            at_most("a write that depends on a register", bytes, MESSAGE_BYTES)?;
            return self.carry(ticket, whole, data, is_inline);
        }
        let most = if is_inline {
            self.sizes().capabilities.most_inline_bytes()
        } else {
            MAX_ACCESS_BYTES
        };
        let write = |endpoint: &mut Self, access: Access, part: Range<usize>| {
            let offset = whole.offset + part.start as u64;
            endpoint.carry(ticket, Access { offset, ..access }, data.part(part), is_inline)
        };
        // If the source runs past the segment, so does its last part, which the card then refuses.
        if bytes <= most || matches!(&data, Data::Segment(source) if !self.segment.holds(source)) {
            return write(self, whole, last_part(bytes, most));
        }
        // An empty write at the end comes first, and is refused if any part would be.
        let early = Access { addressing: Addressing::Absolute, more: true, ..whole };
        let probe = Access { offset: whole.offset + bytes as u64, ..early };
        self.port.issue(ticket, probe, AccessPayload::Inline(&[]))?;
        let mut last = whole;
        if to.addressing == Addressing::Absolute {
            let before = u32::try_from(last_part(bytes, most).start).unwrap_or(u32::MAX);
            (last.cookie, last.value) =
                (ENDS_LONG_WRITE, u64::from(to.tag) << 32 | u64::from(before));
        }
        parts(bytes, most).try_for_each(|part| {
            let access = if part.end < bytes { early } else { last };
            write(self, Access { continues: true, ..access }, part)
        })
    }

    /// Reads a peer's memory into this part of the segment. A completion entry there means that the
    /// reading is over, so with one this call waits for the bytes.
    pub fn read(&mut self, from: Place, into: Range<usize>) -> Result<Ticket, Error> {
        let (_inside, ticket) = self.begin();
        self.read_for(&ticket, from, into).map(|()| ticket)
    }

    pub(crate) fn read_for(
        &mut self,
        ticket: &Ticket,
        from: Place,
        into: Range<usize>,
    ) -> Result<(), Error> {
        let (bytes, buffer) = (into.len(), self.in_segment(&into)?);
        let mut whole = Access { verb: Verb::Read, ..from.fixed_access(bytes)? };
        let issue = |access| self.port.issue(ticket, access, AccessPayload::Inline(&[]));
        let read = |access: Access, part: Range<usize>| {
            let (start, length) = (part.start as u64, part.len() as u32);
            issue(Access { offset: access.offset + start, length, value: buffer + start, ..access })
        };
        let is_long = bytes > MAX_ACCESS_BYTES;
        if !(is_long || whole.notify) || (bytes > 0 && !self.segment.holds(&into)) {
            return read(Access { notify: false, ..whole }, last_part(bytes, MAX_ACCESS_BYTES));
        }
        // A long one starts with its end, as a write does.
        read(Access { more: true, ..whole }, if is_long { bytes..bytes } else { 0..bytes })?;
        whole.continues = true;
        if whole.addressing == Addressing::Relative {
            // The register may move meanwhile.
            self.port.outlast(&ticket.pending())?;
            whole.offset += ticket.register();
            whole.addressing = Addressing::Absolute;
        }
        for part in parts(bytes, MAX_ACCESS_BYTES).filter(|_| is_long) {
            read(Access { more: whole.notify || part.end < bytes, ..whole }, part)?;
        }
        // An empty read gives the completion entry, with the length as its value.
        if whole.notify { issue(Access { value: bytes as u64, ..whole }) } else { Ok(()) }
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
        let (_inside, ticket) = self.begin();
        let (bytes, expected) = (element.bytes(), expected.to_le_bytes());
        let (verb, length) = (Verb::Atomic, bytes as u32);
        let access =
            Access { verb, atomic, element, length, value: operand, ..at.fixed_access(bytes)? };
        let payload = if atomic == Atomic::CompareSwap { &expected[..bytes] } else { &[] };
        self.port.issue(&ticket, access, AccessPayload::Inline(payload)).map(|()| ticket)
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
        let ((_inside, ticket), data) = (self.begin(), data.into());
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
            endpoint.port.card.borrow().path_for(unanswered, range.len()) != SendPath::Dma
        };
        if !self.segment.holds(range) || !is_quicker(self, 0) {
            return Ok(false);
        }
        // Answers that have come, but not been taken, are no sign of a stream.
        let payloads = || self.port.answers.borrow().payloads;
        while !is_quicker(self, payloads()) && self.port.take_answer()? {}
        Ok(is_quicker(self, payloads()))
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
        let fits = data.len() <= self.sizes().capabilities.most_inline_bytes();
        match data {
            Data::Segment(range) if is_inline && fits => {
                self.carry(ticket, access, Data::Bytes(&self.segment.to_vec(range)), true)
            }
            Data::Segment(range) => {
                self.port.issue(ticket, access, AccessPayload::Indirect(self.in_segment(&range)?))
            }
            Data::Bytes(bytes) if fits => {
                self.port.counts.borrow_mut().inline_bytes += bytes.len() as u64;
                // The shortest write rides in the record, if that has nothing else to say.
                let is_plain = !access.notify && access.addressing == Addressing::Absolute;
                if access.verb == Verb::Write && is_plain && bytes.len() <= 8 {
                    self.port.issue(
                        ticket,
                        Access { value: word(bytes), ..access },
                        AccessPayload::Inline(&[]),
                    )
                } else {
                    self.port.issue(ticket, access, AccessPayload::Inline(bytes))
                }
            }
            Data::Bytes(bytes) => {
                self.port.outlast(&std::mem::replace(&mut self.staged, ticket.pending()))?;
                let _copying = self.note_copy(bytes.len());
                self.launcher.write(Address(self.origin + self.own), bytes);
                self.port.issue(ticket, access, AccessPayload::Indirect(self.own))
            }
        }
    }
}
