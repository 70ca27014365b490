//! What each packet does.

use super::Card;
use crate::Packet;
use crate::sender::Payload;
use matchwire_spec::{
    Channel, DataHeader, Entry, Event, EventKind, Fault, FetchHeader, MessageHeader, PacketHead,
    PacketKind,
};

/// Where an eager message is going, and the event for its end.
#[derive(Clone, Copy)]
pub struct Inflow {
    address: u64,
    room: u32,
    done: Event,
}

impl Inflow {
    pub fn new(buffer: Entry, done: Event) -> Self {
        Self { address: buffer.address, room: buffer.length, done }
    }
}

impl Card {
    /// Gets ready for a packet, and says whether the card can take it now.
    pub fn make_room(&mut self, packet: &Packet) -> bool {
        match packet.head() {
            PacketHead { kind: PacketKind::Reply, .. } => !self.endpoints.is_busy(),
            PacketHead { kind: PacketKind::Request, .. } => {
                !self.endpoints.is_busy() && self.fetched.has_room_to_answer()
            }
            _ if self.writes.is_blocked() => false,
            _ if packet.channel() == Channel::Match && self.matcher.is_paused() => false,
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
            PacketHead { kind: PacketKind::Fetch, .. } => {
                !self.endpoints.is_busy() && self.fetched.has_room(0)
            }
            _ => true,
        }
    }

    /// Takes a packet for which [`make_room`](Self::make_room) has just said yes.
    pub fn receive(&mut self, packet: Packet) {
        let (head, header) = (packet.head(), packet.header);
        let message = || MessageHeader::decode(header).unwrap_or_default();
        let outcome = match head.kind {
            PacketKind::Eager => self.take_eager(message(), packet.payload),
            PacketKind::Offer => {
                self.search(Entry { offer: true, address: head.position, ..entry(message()) });
                Ok(())
            }
            PacketKind::Credit => {
                self.writes.event(Event::about(EventKind::Credited, entry(message())));
                Ok(())
            }
            PacketKind::Fetch => self.answer(FetchHeader::decode(header).unwrap_or_default()),
            PacketKind::Data => {
                self.take_data(DataHeader::decode(header).unwrap_or_default(), packet.payload)
            }
            PacketKind::Contribution | PacketKind::Result | PacketKind::Operand => {
                self.take_result(packet)
            }
            PacketKind::Request => {
                if let Some((header, payload)) = self.endpoints.take_request(&packet) {
                    self.fetched.start(header, payload, None);
                }
                Ok(())
            }
            PacketKind::Reply => {
                self.endpoints.take_reply(&packet);
                Ok(())
            }
        };
        if let Err(fault) = outcome {
            self.fault(fault);
        }
    }

    fn take_eager(&mut self, header: MessageHeader, payload: Vec<u8>) -> Result<(), Fault> {
        if header.position > 0 {
            // The rest of a dropped message is dropped too.
            let inflow = self.inflows.remove(&header.origin);
            return inflow.map_or(Ok(()), |inflow| self.pour(inflow, header, payload));
        }
        let address = self.slabs.next_address().filter(|_| self.slabs.could_hold(header.length));
        let address = address.ok_or(Fault::SlabTooSmall)?;
        self.first_packet = Some((header, payload));
        self.search(Entry { address, ..entry(header) });
        Ok(())
    }

    /// The matcher has said where the message goes whose first packet waits.
    pub(super) fn start_inflow(&mut self, inflow: Inflow) {
        if let Some((header, payload)) = self.first_packet.take()
            && let Err(fault) = self.pour(inflow, header, payload)
        {
            self.fault(fault);
        }
    }

    fn pour(
        &mut self,
        inflow: Inflow,
        header: MessageHeader,
        mut payload: Vec<u8>,
    ) -> Result<(), Fault> {
        let room = u64::from(inflow.room).saturating_sub(header.position) as usize;
        let (address, done) =
            (inflow.address + header.position, header.last.then_some(inflow.done));
        if !header.last {
            self.inflows.insert(header.origin, inflow);
        }
        payload.truncate(room);
        self.land(address, payload, done)
    }

    /// Writes one packet's payload and then any event, or neither.
    pub(super) fn land(
        &mut self,
        address: u64,
        payload: Vec<u8>,
        done: Option<Event>,
    ) -> Result<(), Fault> {
        self.check_region(address, payload.len() as u32)?;
        self.writes.payload(address, payload);
        if let Some(event) = done {
            self.writes.event(event);
        }
        Ok(())
    }

    /// Asks for as much of an offer's payload as a receive has room for.
    pub(super) fn fetch(&mut self, offer: Entry, receive: Entry) {
        let header = FetchHeader {
            kind: PacketKind::Fetch,
            last: true,
            destination: offer.origin,
            origin: self.node,
            position: offer.address,
            cookie: offer.cookie,
            length: receive.length,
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

    fn take_data(&mut self, header: DataHeader, payload: Vec<u8>) -> Result<(), Fault> {
        let done = Event { kind: EventKind::Fetched, cookie: header.cookie, ..Event::default() };
        self.land(header.position, payload, header.last.then_some(done))
    }
}

fn entry(
    MessageHeader { context, source, tag, origin, length, cookie, .. }: MessageHeader,
) -> Entry {
    Entry { context, source, tag, origin, length, cookie, ..Entry::default() }
}
