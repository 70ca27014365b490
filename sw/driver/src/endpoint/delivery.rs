//! Moving the payload of a message that has met its receive in the driver.

use super::{Endpoint, words};
use crate::completion::Half;
use crate::overflow_buffers::PayloadId;
use crate::{
    Address, Buffered, Bus, Completion, Cookie, Error, Message, Outcome, Receipt, Span, Work,
};
use matchwire_spec::{COUNTER_COOKIES, Entry, NetAddress, Opcode, RdmaReadCommand};

impl<B: Bus> Endpoint<B> {
    /// Receives a message that has been claimed.
    pub fn receive(&mut self, message: Message, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        self.deliver(message, buffer, cookie)?;
        self.issue_deferred()
    }

    /// Copies as much of a buffered payload as fits, and frees its room.
    pub fn collect(&mut self, buffered: Buffered, buffer: &mut [u8]) -> Result<(), Error> {
        if buffered.by_memory {
            return self.collect_from_neighbour(buffered, buffer);
        }
        let bytes = buffer.len().min(buffered.length as usize);
        self.overflow_buffers.take(
            &mut self.bus,
            &mut *self.meter,
            buffered.id,
            &mut buffer[..bytes],
        )?;
        self.give_credit(buffered.origin, buffered.length);
        self.rescue_dry_card()?;
        self.issue_unless_batching()
    }

    /// Ends a receive with an unexpected eager message, as soon as all of that is in memory.
    pub(super) fn complete_once_landed(&mut self, message: &Entry, cookie: Cookie) {
        let id = self.payload_ids.id(Half::Claimed, message);
        self.complete_with_payload(id, message, cookie);
    }

    fn complete_with_payload(&mut self, id: PayloadId, message: &Entry, cookie: Cookie) {
        let (origin, length) = (NetAddress(message.origin), message.length);
        let by_memory = self.goes_by_memory(origin, message.context);
        let buffered = Buffered { id, origin, length, by_memory };
        let completion =
            Completion { cookie, outcome: Outcome::Buffered(Receipt::of(message), buffered) };
        if by_memory || self.overflow_buffers.has_landed(id) {
            self.completions.push_back(completion);
        } else {
            self.landing.insert(id, completion);
        }
    }

    pub(super) fn claimed(&mut self, entry: Entry) -> Message {
        Message { entry, id: (!entry.rts).then(|| self.payload_ids.id(Half::Claimed, &entry)) }
    }

    /// Does what the card would, for a match that the driver has made.
    pub(super) fn pair(&mut self, message: Entry, receive: Entry) -> Result<(), Error> {
        let buffer = Span { address: Address(receive.address), bytes: receive.length as usize };
        let message = self.claimed(message);
        self.deliver(message, buffer, Cookie(receive.cookie))
    }

    pub(super) fn deliver(
        &mut self,
        message: Message,
        buffer: Span,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let (address, room) = self.checked(buffer)?;
        let Message { entry, id } = message;
        let buffer = Span { address: Address(address), bytes: entry.length.min(room) as usize };
        if let Some(id) = id {
            self.complete_with_payload(id, &entry, cookie);
        } else if self.goes_by_memory(NetAddress(entry.origin), entry.context) {
            // The processor copies part of it, so none of it may go to a handler.
            let cookie = self.attachments.detach(cookie);
            self.read_from_neighbour(entry, buffer, cookie);
        } else {
            // The card counts the end of a schedule's receive, and tells the driver nothing.
            if cookie.0 < COUNTER_COOKIES {
                self.rendezvous.half(cookie.0, Some(Receipt::of(&entry)));
            }
            self.meter.record(Work::Register);
            self.defer_rdma_read(&entry, buffer, cookie);
        }
        Ok(())
    }

    pub(super) fn defer_rdma_read(&mut self, rts: &Entry, into: Span, Cookie(cookie): Cookie) {
        let rdma_read = RdmaReadCommand {
            opcode: Opcode::RdmaRead,
            words: words(&[]),
            node: rts.origin,
            remote_address: rts.address,
            remote_cookie: rts.cookie,
            length: into.bytes as u32,
            address: into.address.0,
            cookie,
            reserved: 0,
        };
        self.deferred.push_back(rdma_read.encode());
    }
}
