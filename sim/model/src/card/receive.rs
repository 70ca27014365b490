//! What each packet does.

use super::Card;
use crate::Packet;
use crate::sender::Payload;
use matchwire_spec::{
    CompletionEntry, CompletionKind, DataHeader, Entry, Fault, MessageHeader, PacketHead,
    PacketKind, RdmaReadHeader, VirtualChannel,
};

/// Where an eager message is going, and the completion for its end.
#[derive(Clone, Copy)]
pub struct Inflow {
    address: u64,
    room: u32,
    done: CompletionEntry,
}

impl Inflow {
    pub fn new(buffer: Entry, done: CompletionEntry) -> Self {
        Self { address: buffer.address, room: buffer.length, done }
    }
}

impl Card {
    /// Gets ready for a packet, and says whether the card can take it now.
    pub fn make_room(&mut self, packet: &Packet) -> bool {
        match packet.head() {
            PacketHead { kind, .. } if !self.preset.has(kind.engine()) => true, // To drop it.
            PacketHead { kind: PacketKind::Reply, .. } => !self.endpoints.is_busy(),
            PacketHead { kind: PacketKind::Request, .. } => {
                !self.endpoints.is_busy() && self.responder.has_room_to_answer()
            }
            _ if self.writes.is_blocked() => false,
            _ if packet.channel() == VirtualChannel::Match && self.matcher.is_paused() => false,
            PacketHead { kind: PacketKind::Eager, position: 0, .. } => {
                let length = MessageHeader::decode(packet.header).unwrap_or_default().length;
                if !self.overflow_buffers.could_hold(length) {
                    return true; // To drop it.
                }
                if let Some(closed) = self.overflow_buffers.close_if_short(length) {
                    self.writes.completion(closed);
                }
                self.overflow_buffers.next_address().is_some()
            }
            PacketHead { kind: PacketKind::RdmaRead | PacketKind::Ping, .. } => {
                !self.endpoints.is_busy() && self.responder.has_room(0)
            }
            _ => true,
        }
    }

    /// Takes a packet for which [`make_room`](Self::make_room) has just said yes.
    pub fn receive(&mut self, packet: Packet) {
        let (head, header) = (packet.head(), packet.header);
        let message = || MessageHeader::decode(header).unwrap_or_default();
        let outcome = match head.kind {
            kind if !self.preset.has(kind.engine()) => Ok(()),
            PacketKind::Eager => self.take_eager(message(), packet.payload),
            PacketKind::Rts => {
                self.search(Entry { rts: true, address: head.position, ..entry(message()) });
                Ok(())
            }
            PacketKind::Credit => {
                self.writes
                    .completion(CompletionEntry::about(CompletionKind::Credited, entry(message())));
                Ok(())
            }
            PacketKind::RdmaRead => self.answer(RdmaReadHeader::decode(header).unwrap_or_default()),
            PacketKind::Data => {
                self.take_data(DataHeader::decode(header).unwrap_or_default(), packet.payload)
            }
            PacketKind::Contribution | PacketKind::Result | PacketKind::Operand => {
                self.take_result(packet)
            }
            PacketKind::Request => {
                if let Some((header, payload)) = self.endpoints.take_request(&packet) {
                    self.responder.start(header, payload, None);
                }
                Ok(())
            }
            PacketKind::Ping => {
                self.answer_ping(message());
                Ok(())
            }
            PacketKind::Pong => {
                self.take_pong(message());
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
        let address = self
            .overflow_buffers
            .next_address()
            .filter(|_| self.overflow_buffers.could_hold(header.length));
        let address = address.ok_or(Fault::OverflowTooSmall)?;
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

    /// Writes one packet's payload and then any completion, or neither.
    pub(super) fn land(
        &mut self,
        address: u64,
        payload: Vec<u8>,
        done: Option<CompletionEntry>,
    ) -> Result<(), Fault> {
        self.check_region(address, payload.len() as u32)?;
        self.writes.payload(address, payload);
        if let Some(completion) = done {
            self.writes.completion(completion);
        }
        Ok(())
    }

    /// Asks for as much of an RTS's payload as a receive has room for.
    pub(super) fn rdma_read(&mut self, rts: Entry, receive: Entry) {
        let header = RdmaReadHeader {
            kind: PacketKind::RdmaRead,
            last: true,
            destination: rts.origin,
            origin: self.node,
            position: rts.address,
            cookie: rts.cookie,
            length: receive.length,
            reply_address: receive.address,
            reply_cookie: receive.cookie,
            ..RdmaReadHeader::default()
        };
        self.bare_requests.push_back(Packet { header: header.encode(), payload: Vec::new() });
    }

    fn answer(&mut self, rdma_read: RdmaReadHeader) -> Result<(), Fault> {
        self.check_region(rdma_read.position, rdma_read.length)?;
        let header = DataHeader {
            kind: PacketKind::Data,
            last: true,
            destination: rdma_read.origin,
            origin: self.node,
            position: rdma_read.reply_address,
            cookie: rdma_read.reply_cookie,
            ..DataHeader::default()
        };
        let payload = Payload::Memory { address: rdma_read.position, length: rdma_read.length };
        self.responder.start(header.encode(), payload, Some(rdma_read.cookie));
        Ok(())
    }

    fn take_data(&mut self, header: DataHeader, payload: Vec<u8>) -> Result<(), Fault> {
        let done = CompletionEntry {
            kind: CompletionKind::RdmaReadDone,
            cookie: header.cookie,
            ..CompletionEntry::default()
        };
        self.land(header.position, payload, header.last.then_some(done))
    }
}

fn entry(
    MessageHeader { context, source, tag, origin, length, cookie, .. }: MessageHeader,
) -> Entry {
    Entry { context, source, tag, origin, length, cookie, ..Entry::default() }
}
