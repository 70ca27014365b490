//! Messages within a node, as MPI libraries send them.
//!
//! A short one is copied into the receiver's ring and out again. For a long or synchronous one only
//! an RTS goes, and the receiver reads the payload straight from the sender's buffer.

use super::Endpoint;
use super::note::Note;
use crate::completion::Half;
use crate::overflow_buffers::PayloadId;
use crate::{Buffered, Bus, Cookie, Destination, Error, Outcome, Payload, Span, Work};
use matchwire_spec::{ContextId, Entry, NetAddress, Role};
use matchwire_table::Map;
use std::collections::VecDeque;

/// The receiver copies one such part of a payload out of the ring while the next goes in.
const FRAGMENT_BYTES: usize = 4096;

#[derive(Default)]
pub struct Peer {
    /// Eager sends that are not yet all in its ring, with where in the stream each ends.
    unsent: VecDeque<(u64, Cookie)>,
}

#[derive(Default)]
pub struct Messages {
    /// Eager payloads that have left their rings.
    payloads: Map<PayloadId, Box<[u8]>>,
    sent: u64,
    /// What those take, now and at most.
    held_bytes: u64,
    peak_bytes: u64,
}

impl<B: Bus> Endpoint<B> {
    /// Whether messages to and from this address, in this MPI context, go through shared memory.
    /// Every such send gives a completion.
    #[inline]
    pub fn goes_by_memory(&self, peer: NetAddress, context: u16) -> bool {
        self.is_neighbour(peer) && !self.is_for_schedules(context)
    }

    #[inline]
    pub(in crate::endpoint) fn is_neighbour(&self, peer: NetAddress) -> bool {
        self.neighbours.as_ref().is_some_and(|all| all.own.node() == peer.node())
    }

    /// How many messages it has sent that way, and the most memory that their payloads have taken.
    pub(in crate::endpoint) fn shared_usage(&self) -> (u64, u64) {
        self.neighbours.as_ref().map_or((0, 0), |all| (all.messages.sent, all.messages.peak_bytes))
    }

    pub(in crate::endpoint) fn send_to_neighbour(
        &mut self,
        to: Destination,
        payload: Payload,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let (bytes, context) = (payload.bytes.len(), to.peer.context());
        if bytes > self.grant.setup.eager_limit as usize || !self.pay_neighbour(to.peer, bytes)? {
            return self.send_rts_to_neighbour(to, payload.span(), cookie);
        }
        let note = Note::Message(self.message_for(to, bytes));
        let (mut head, mut end) = (&note.encode()[..], 0);
        for start in (0..bytes.max(1)).step_by(FRAGMENT_BYTES) {
            let fragment = &payload.bytes[start..bytes.min(start + FRAGMENT_BYTES)];
            self.meter.record(Work::Copy(fragment.len()));
            let (neighbours, bus) = self.node();
            end = neighbours.streams.send(bus, context, [std::mem::take(&mut head), fragment]);
        }
        let (neighbours, _) = self.node();
        // Were it complete before that, its sender might go away and leave it in the backlog.
        neighbours.peers[context.index()].unsent.push_back((end, cookie));
        self.flush_to(context);
        Ok(())
    }

    pub(in crate::endpoint) fn send_rts_to_neighbour(
        &mut self,
        to: Destination,
        payload: Span,
        Cookie(cookie): Cookie,
    ) -> Result<(), Error> {
        let (address, _) = self.checked(payload)?;
        let rts = Entry { rts: true, address, cookie, ..self.message_for(to, payload.bytes) };
        self.expect_read(&rts);
        self.tell_neighbour(to.peer.context(), Note::Message(rts));
        Ok(())
    }

    pub(in crate::endpoint) fn withdraw_from_neighbour(&mut self, peer: NetAddress, rts: Cookie) {
        self.tell_neighbour(peer.context(), Note::Withdraw(rts));
    }

    /// A message that has waited for its receive is copied once more.
    pub(in crate::endpoint) fn note_wait(&mut self, message: &Entry) {
        if !message.rts && self.is_neighbour(NetAddress(message.origin)) {
            self.meter.record(Work::Copy(message.length as usize));
        }
    }

    pub(in crate::endpoint) fn collect_from_neighbour(
        &mut self,
        Buffered { id, origin, length, .. }: Buffered,
        buffer: &mut [u8],
    ) -> Result<(), Error> {
        let bytes = buffer.len().min(length as usize);
        let (neighbours, _) = self.node();
        let payload = neighbours.messages.payloads.remove(&id).ok_or(Error::BadCompletion)?;
        buffer[..bytes].copy_from_slice(&payload[..bytes]);
        neighbours.messages.held_bytes -= u64::from(length);
        if let Some(bytes) = self.credits.finish(origin, length) {
            self.tell_neighbour(origin.context(), Note::Credit(bytes));
        }
        Ok(())
    }

    pub(super) fn arrive(&mut self, entry: Entry, payload: &[u8]) -> Result<(), Error> {
        if !entry.rts {
            let id = self.payload_ids.id(Half::Landed, &entry);
            let messages = &mut self.node().0.messages;
            messages.payloads.insert(id, payload.into());
            messages.held_bytes += payload.len() as u64;
            messages.peak_bytes = messages.peak_bytes.max(messages.held_bytes);
        }
        self.match_arrival(entry)
    }

    pub(super) fn answer_neighbours_withdrawal(&mut self, from: ContextId, rts: Cookie) {
        let origin = NetAddress::new(self.node().0.own.node(), from);
        let answer =
            if self.drop_rts(origin, rts) { Note::Withdrawn(rts) } else { Note::Kept(rts) };
        self.tell_neighbour(from, answer);
    }

    /// Writes what it can of the backlog, and completes the sends that have then left.
    pub(super) fn flush_to(&mut self, to: ContextId) {
        let (neighbours, bus) = self.node();
        let written = neighbours.streams.flush(bus, to);
        while let Some((_, cookie)) =
            self.node().0.peers[to.index()].unsent.pop_front_if(|(end, _)| *end <= written)
        {
            self.finish(cookie, Outcome::Done);
        }
    }

    /// Spends credit for an eager payload, and says whether there was enough.
    fn pay_neighbour(&mut self, to: NetAddress, bytes: usize) -> Result<bool, Error> {
        while !self.credits.spend(to, bytes as u32) {
            if !self.poll_neighbours()? {
                self.sends_without_credit += 1;
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn take_neighbours_refund(&mut self, from: ContextId, bytes: u32) {
        let peer = NetAddress::new(self.node().0.own.node(), from);
        self.credits.refund(peer, bytes);
    }

    /// Counts a message that is about to go, and gives its entry.
    fn message_for(&mut self, to: Destination, bytes: usize) -> Entry {
        self.record_send(to, bytes);
        let (neighbours, _) = self.node();
        neighbours.messages.sent += 1;
        let Destination { context, source, tag, .. } = to;
        let (role, origin, length) = (Role::Message, neighbours.own.0, bytes as u32);
        Entry { role, context, source, tag, origin, length, ..Entry::default() }
    }
}
