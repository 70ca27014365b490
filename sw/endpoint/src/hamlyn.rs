//! Hamlyn, after Buzzard, Jacobson, Mackey, Marovich and Wilkes: the sender manages the receiver's
//! memory, and a message's packets may come in any order.
//!
//! A slot has eight metadata entries, and then its message area. Each packet bears a delta, and a
//! message's deltas sum to zero. The card adds them up for each entry, and gives one completion
//! entry.
//!
//! ```no_run
//! # use matchwire_endpoint::{Delivery, Endpoint, Error};
//! use matchwire_endpoint::hamlyn::{self, Message, Slot};
//! # fn exchange(endpoint: &mut Endpoint, other: u16) -> Result<(), Error> {
//! let slot = Slot { number: 0, key: 1234, queue: 1, start: 0, area_bytes: 65536 };
//! endpoint.open_queue(slot.queue, 8, Delivery::Polled)?;
//! slot.open(endpoint)?;
//! endpoint.node().barrier();
//!
//! let message = Message { entry: 0, offset: 0, source: 70_000..80_000, metadata: [1; 6] };
//! for packet in slot.packets(endpoint.peer(other), &message, 2048)?.iter().rev() {
//!     packet.send(endpoint)?;
//! }
//! assert_eq!(slot.receive(endpoint)?.metadata, [1; 6]);
//! # Ok(()) }
//! ```

use crate::error::at_most;
use crate::{Endpoint, Error, Peer, Place, Refusal, Rights, Ticket};
use matchwire_spec::SLOT_REGISTERS;
use std::ops::Range;

/// An entry as it lies in memory: the message's offset and length, and the sender's own words.
type Entry = [u64; 8];
const METADATA_BYTES: usize = SLOT_REGISTERS * size_of::<Entry>();

/// A slot of the receiver's, as both sides know it.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Which of the endpoint's slots it is.
    pub number: u8,
    /// What a sender must know to use it.
    pub key: u32,
    /// An open queue, for its completion entries alone.
    pub queue: u8,
    /// Its offset in the receiver's segment. The metadata takes the first 512 bytes.
    pub start: usize,
    /// The size of the message area.
    pub area_bytes: usize,
}

/// What to send.
#[derive(Clone, Debug)]
pub struct Message {
    /// From 0 to 7. It must not be used again before the receiver has had this message.
    pub entry: u8,
    /// Where it goes in the message area.
    pub offset: usize,
    /// Its bytes, in the sender's segment.
    pub source: Range<usize>,
    /// For the entry.
    pub metadata: [u64; 6],
}

/// A message of which every packet has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Received {
    /// The sender of the packet that came last.
    pub from: Peer,
    pub entry: u8,
    /// Its bytes, in the receiver's segment.
    pub bytes: Range<usize>,
    pub metadata: [u64; 6],
}

/// A part of a message, with its own address and delta.
#[derive(Clone, Debug)]
pub struct Packet {
    place: Place,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Entry(Entry),
    Payload(Range<usize>),
}

impl Packet {
    /// Sends it, from any endpoint that has its bytes at the same offset. If it is refused, the
    /// receiver must open the slot afresh.
    pub fn send(&self, endpoint: &mut Endpoint) -> Result<Ticket<u32>, Error> {
        match &self.content {
            Content::Entry(entry) => endpoint.write(self.place, bytemuck::bytes_of(entry)),
            Content::Payload(range) => endpoint.write(self.place, range.clone()),
        }
    }
}

impl Slot {
    /// At the receiver, opens it for writing. Opening it again forgets any message that is half in.
    pub fn open(&self, endpoint: &mut Endpoint) -> Result<(), Error> {
        let end = self.area().saturating_add(self.area_bytes);
        endpoint.expose(self.number, self.start..end, self.key, Rights::Write)?;
        (0..SLOT_REGISTERS as u8).try_for_each(|entry| endpoint.set_register(self.number, entry, 0))
    }

    /// Cuts a message into its entry, and packets of at most `packet_bytes`.
    pub fn packets(
        &self,
        to: Peer,
        message: &Message,
        packet_bytes: usize,
    ) -> Result<Vec<Packet>, Error> {
        let Message { entry, offset, ref source, metadata: [a, b, c, d, e, f] } = *message;
        at_most("an entry", entry.into(), SLOT_REGISTERS - 1)?;
        // A packet that the card refused would leave the entry's sum wrong for the next message.
        if offset.saturating_add(source.len()) > self.area_bytes {
            return Err(Error::Refused(Refusal::OutOfBounds));
        }
        let place = Place::new(to, self.number, self.key, 0).notify(self.queue);
        let mut packets = Vec::new();
        for start in source.clone().step_by(packet_bytes.max(1)) {
            let place = place.at(offset.saturating_add(METADATA_BYTES + start - source.start));
            let end = source.end.min(start.saturating_add(packet_bytes.max(1)));
            packets.push(Packet {
                place: place.tally(entry, 1),
                content: Content::Payload(start..end),
            });
        }
        // No other set of the deltas sums to zero.
        let delta = (packets.len() as u32).wrapping_neg();
        let place = place.at(usize::from(entry) * size_of::<Entry>()).tally(entry, delta);
        let content = Content::Entry([offset as u64, source.len() as u64, a, b, c, d, e, f]);
        packets.push(Packet { place, content });
        Ok(packets)
    }

    /// Sends a message, in as few packets as may be. Its tickets are left to `flush`.
    pub fn send(&self, endpoint: &mut Endpoint, to: Peer, message: &Message) -> Result<(), Error> {
        if !endpoint.segment().holds(&message.source) {
            return Err(Error::Refused(Refusal::OutOfBounds));
        }
        self.packets(to, message, usize::MAX)?
            .iter()
            .try_for_each(|packet| packet.send(endpoint).map(drop))
    }

    /// At the receiver, waits for a whole message.
    pub fn receive(&self, endpoint: &mut Endpoint) -> Result<Received, Error> {
        let arrival = endpoint.next_arrival(self.queue)?;
        let place = self.start + usize::from(arrival.register) * size_of::<Entry>();
        let [offset, length, metadata @ ..]: Entry = endpoint.segment().get(place);
        // The entry is the sender's word alone.
        let [start, end] = [offset, offset.saturating_add(length)]
            .map(|at| self.area() + self.area_bytes.min(at as usize));
        Ok(Received { from: arrival.from, entry: arrival.register, bytes: start..end, metadata })
    }

    fn area(&self) -> usize {
        self.start.saturating_add(METADATA_BYTES)
    }
}
