//! What each packet does.

use super::Card;
use super::queues::{Message, Offer, Receive};
use super::sender::Payload;
use crate::{Envelope, Packet};
use matchwire_spec::{
    DataHeader, Event, EventKind, Fault, FetchHeader, MessageHeader, PacketHead, PacketKind,
};

/// Where an eager message is going, and the event for its end.
pub struct Inflow {
    address: u64,
    room: u32,
    done: Event,
}

impl Card {
    /// Gets ready for a packet, and says whether the card can take it now.
    pub fn make_room(&mut self, packet: &Packet) -> bool {
        match packet.head() {
            _ if self.writes.is_blocked() => false,
            PacketHead { kind: PacketKind::Eager, position: 0, .. } => {
                let length = MessageHeader::decode(packet.header).unwrap_or_default().length;
                if !self.slabs.could_hold(length) {
                    return true; // To drop it.
                }
                if let Some(closed) = self.slabs.close_if_short(length) {
                    self.writes.event(closed);
                }
                self.slabs.next_address().is_some()
            }
            PacketHead { kind: PacketKind::Fetch, .. } => self.fetched.has_room(),
            _ => true,
        }
    }

    /// Takes a packet for which [`make_room`](Self::make_room) has just said yes.
    pub fn receive(&mut self, packet: &Packet) {
        let (head, header) = (packet.head(), packet.header);
        let message = || MessageHeader::decode(header).unwrap_or_default();
        let outcome = match head.kind {
            PacketKind::Eager => self.take_eager(message(), &packet.payload),
            PacketKind::Offer => self.take_offer(message()),
            PacketKind::Fetch => self.answer(FetchHeader::decode(header).unwrap_or_default()),
            PacketKind::Data => {
                self.take_data(DataHeader::decode(header).unwrap_or_default(), &packet.payload)
            }
            PacketKind::Collective => self.take_result(head, &packet.payload),
        };
        if let Err(fault) = outcome {
            self.fault(fault);
        }
    }

    fn take_eager(&mut self, header: MessageHeader, payload: &[u8]) -> Result<(), Fault> {
        let inflow = match header.position {
            0 => Some(self.match_eager(header)?),
            _ => self.inflows.remove(&header.origin),
        };
        // The rest of a dropped message is dropped too.
        let Some(inflow) = inflow else { return Ok(()) };
        let room = u64::from(inflow.room).saturating_sub(header.position) as usize;
        let (address, done) =
            (inflow.address + header.position, header.last.then_some(inflow.done));
        if !header.last {
            self.inflows.insert(header.origin, inflow);
        }
        self.land(address, &payload[..room.min(payload.len())], done)
    }

    /// Writes one packet's payload and then any event, or neither.
    fn land(&mut self, address: u64, payload: &[u8], done: Option<Event>) -> Result<(), Fault> {
        self.check_region(address, payload.len() as u32)?;
        self.writes.payload(address, payload);
        if let Some(event) = done {
            self.writes.event(event);
        }
        Ok(())
    }

    fn match_eager(&mut self, header: MessageHeader) -> Result<Inflow, Fault> {
        let length = header.length;
        let address = self.slabs.next_address().filter(|_| self.slabs.could_hold(length));
        let address = address.ok_or(Fault::SlabTooSmall)?;
        let message = Message { length, address, offer: None };
        Ok(match self.queues.arrive(envelope(header), message)? {
            Some(receive) => Inflow {
                address: receive.address,
                room: receive.length,
                done: match_event(EventKind::Received, receive, envelope(header), message),
            },
            None => {
                self.slabs.consume(length);
                let done = Event { kind: EventKind::Buffered, address, length, ..Event::default() };
                Inflow { address, room: length, done }
            }
        })
    }

    fn take_offer(&mut self, header: MessageHeader) -> Result<(), Fault> {
        let offer = Offer { origin: header.origin, cookie: header.cookie };
        let message =
            Message { length: header.length, address: header.position, offer: Some(offer) };
        if let Some(receive) = self.queues.arrive(envelope(header), message)? {
            self.fetch(receive, envelope(header), message, offer);
        }
        Ok(())
    }

    /// Asks for the payload of an offer that has met its receive.
    pub(super) fn fetch(
        &mut self,
        receive: Receive,
        envelope: Envelope,
        message: Message,
        offer: Offer,
    ) {
        self.writes.event(match_event(EventKind::Matched, receive, envelope, message));
        let header = FetchHeader {
            kind: PacketKind::Fetch,
            last: true,
            destination: offer.origin,
            origin: self.node,
            position: message.address,
            cookie: offer.cookie,
            length: message.length.min(receive.length),
            reply_address: receive.address,
            reply_cookie: receive.cookie,
            ..FetchHeader::default()
        };
        self.fetches.push_back(Packet { header: header.encode(), payload: Vec::new() });
    }

    fn answer(&mut self, fetch: FetchHeader) -> Result<(), Fault> {
        self.check_region(fetch.position, fetch.length)?;
        let header = DataHeader {
            kind: PacketKind::Data,
            last: true,
            destination: fetch.origin,
            origin: self.node,
            position: fetch.reply_address,
            cookie: fetch.reply_cookie,
            ..DataHeader::default()
        };
        let payload = Payload::Memory { address: fetch.position, length: fetch.length };
        self.fetched.start(header.encode(), payload, Some(fetch.cookie));
        Ok(())
    }

    fn take_data(&mut self, header: DataHeader, payload: &[u8]) -> Result<(), Fault> {
        let done = Event { kind: EventKind::Fetched, cookie: header.cookie, ..Event::default() };
        self.land(header.position, payload, header.last.then_some(done))
    }

    fn take_result(&mut self, head: PacketHead, payload: &[u8]) -> Result<(), Fault> {
        let &Receive { address, cookie, .. } = self.results.front().ok_or(Fault::OutsideRegion)?;
        if head.last {
            self.results.pop_front();
        }
        let done = Event { kind: EventKind::Reduced, cookie, ..Event::default() };
        self.land(address + head.position, payload, head.last.then_some(done))
    }
}

fn envelope(MessageHeader { context, source, tag, .. }: MessageHeader) -> Envelope {
    Envelope { context, source, tag }
}

/// An event that tells a receive which message it met.
pub fn match_event(
    kind: EventKind,
    receive: Receive,
    envelope: Envelope,
    message: Message,
) -> Event {
    let Envelope { source, tag, .. } = envelope;
    Event { kind, cookie: receive.cookie, source, tag, length: message.length, ..Event::default() }
}
