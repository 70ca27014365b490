//! What each packet does.

use super::Card;
use crate::Packet;
use crate::sender::Payload;
use matchwire_spec::{
    COUNTER_COOKIES, CompletionEntry, CompletionKind, ContextId, DataHeader, Entry, Fault,
    INLINE_RECEIVE_BYTES, MessageHeader, NetAddress, PacketHead, PacketKind, RdmaReadHeader,
    VirtualChannel, addend_counter,
};

/// Where an eager message is going, and the completion for its end.
#[derive(Clone, Copy)]
pub struct Inflow {
    owner: ContextId,
    address: u64,
    room: u32,
    done: CompletionEntry,
}

impl Inflow {
    pub fn new(owner: ContextId, buffer: Entry, done: CompletionEntry) -> Self {
        Self { owner, address: buffer.address, room: buffer.length, done }
    }
}

impl Card {
    /// Gets ready for a packet, and says whether the card can take it now.
    pub fn make_room(&mut self, packet: &Packet) -> bool {
        let head = packet.head();
        let owner = self.open(NetAddress(head.destination).context());
        if let Some((source, _)) = self.attachment_for(packet) {
            return self.open_handlers().has_room(source);
        }
        match head {
            PacketHead { kind, .. } if !self.preset.has(kind.engine()) => true, // To drop it.
            _ if self.puts_off(owner, packet) => false,
            PacketHead { kind: PacketKind::Reply, .. } => !self.endpoints.is_busy(),
            PacketHead { kind: PacketKind::Request, .. } => {
                self.may_reply(owner, self.may_start_reply() || self.responder.has_room_to_answer())
            }
            PacketHead { kind: PacketKind::Partial, .. } => true,
            _ if self.is_blocked() => false,
            PacketHead { kind: PacketKind::Addend, .. } => self.accumulators.has_room_for_addend(),
            _ if packet.channel() == VirtualChannel::Match && self.matcher.is_paused() => false,
            PacketHead { kind: PacketKind::Eager, position: 0, .. } => {
                let length = MessageHeader::decode(packet.header).unwrap_or_default().length;
                if !self.overflow_sizes.could_hold(length) {
                    return true; // To drop it.
                }
                let buffers = &mut self.contexts[owner].overflow_buffers;
                while let Some(closed) = buffers.close_for(length, self.overflow_sizes) {
                    self.writes.completion(owner, closed);
                }
                self.shared || buffers.next_address().is_some()
            }
            PacketHead { kind: PacketKind::RdmaRead, .. } if is_grant(packet) => {
                self.has_place_for_grant() && !self.endpoints.is_busy()
            }
            PacketHead { kind: PacketKind::RdmaRead | PacketKind::Ping, .. } => {
                self.may_reply(owner, self.may_start_reply())
            }
            _ => true,
        }
    }

    fn may_reply(&self, owner: ContextId, sender_has_room: bool) -> bool {
        let has_room = if self.shared { self.has_place_for_reply(owner) } else { sender_has_room };
        has_room && self.replies.grants.is_empty() && !self.endpoints.is_busy()
    }

    /// Takes a packet for which [`make_room`](Self::make_room) has just said yes.
    pub fn receive(&mut self, packet: Packet) {
        let (head, header) = (packet.head(), packet.header);
        let owner = self.open(NetAddress(head.destination).context());
        if let Some((source, number)) = self.attachment_for(&packet) {
            return self.take_for_handler((owner, number), source, packet);
        }
        let message = || MessageHeader::decode(header).unwrap_or_default();
        let outcome = match head.kind {
            kind if !self.preset.has(kind.engine()) => Ok(()),
            PacketKind::Eager => self.take_eager(owner, message(), packet.payload),
            PacketKind::Rts => {
                self.search(owner, Entry { rts: true, address: head.position, ..entry(message()) });
                Ok(())
            }
            PacketKind::Credit => {
                self.writes.completion(
                    owner,
                    CompletionEntry::about(CompletionKind::Credited, entry(message())),
                );
                Ok(())
            }
            PacketKind::RdmaRead => {
                self.answer(owner, RdmaReadHeader::decode(header).unwrap_or_default())
            }
            PacketKind::Data => self.take_data(
                owner,
                DataHeader::decode(header).unwrap_or_default(),
                packet.payload,
            ),
            PacketKind::Contribution | PacketKind::Result | PacketKind::Operand => {
                self.take_result(packet);
                Ok(())
            }
            PacketKind::Request => {
                if let Some((header, payload)) = self.endpoints.take_request(owner, &packet) {
                    self.reply(owner, (header, payload, None));
                }
                self.take_diverted();
                Ok(())
            }
            PacketKind::Partial => {
                self.accumulators.take_partial(packet);
                Ok(())
            }
            PacketKind::Addend => self.take_addend(owner, packet),
            PacketKind::Ping => {
                self.answer_ping(owner, message());
                Ok(())
            }
            PacketKind::Pong => {
                self.take_pong(owner, message());
                Ok(())
            }
            PacketKind::Reply => {
                self.endpoints.take_reply(owner, &packet);
                self.take_diverted();
                Ok(())
            }
        };
        if let Err(fault) = outcome {
            self.fault(owner, fault);
        }
    }

    fn take_eager(
        &mut self,
        owner: ContextId,
        header: MessageHeader,
        payload: Vec<u8>,
    ) -> Result<(), Fault> {
        if header.position > 0 {
            // The rest of a dropped message is dropped too.
            let inflow = self.inflows.remove(&header.origin).filter(|inflow| inflow.owner == owner);
            return inflow.map_or(Ok(()), |inflow| self.pour(inflow, header, payload));
        }
        if !self.overflow_sizes.could_hold(header.length) {
            return Err(Fault::OverflowTooSmall);
        }
        let address = self.contexts[owner].overflow_buffers.next_address().ok_or(Fault::Overrun)?;
        self.first_packet = Some((header, payload));
        self.search(owner, Entry { address, ..entry(header) });
        Ok(())
    }

    /// The matcher has said where the message goes whose first packet waits.
    pub(super) fn start_inflow(&mut self, inflow: Inflow) {
        if let Some((header, payload)) = self.first_packet.take()
            && let Err(fault) = self.pour(inflow, header, payload)
        {
            self.fault(inflow.owner, fault);
        }
    }

    fn pour(
        &mut self,
        inflow: Inflow,
        header: MessageHeader,
        mut payload: Vec<u8>,
    ) -> Result<(), Fault> {
        if self.inline_receives
            && inflow.done.kind == CompletionKind::Received
            && inflow.done.cookie < COUNTER_COOKIES
            && (1..=INLINE_RECEIVE_BYTES as u32).contains(&header.length)
        {
            self.writes.completion(inflow.owner, inflow.done.with_payload(&payload));
            return Ok(());
        }
        let room = u64::from(inflow.room).saturating_sub(header.position) as usize;
        let (address, done) =
            (inflow.address + header.position, header.last.then_some(inflow.done));
        if !header.last {
            self.inflows.insert(header.origin, inflow);
        }
        payload.truncate(room);
        self.land(inflow.owner, address, payload, done)
    }

    /// Writes one packet's payload and then any completion, or neither.
    pub(super) fn land(
        &mut self,
        owner: ContextId,
        address: u64,
        payload: Vec<u8>,
        done: Option<CompletionEntry>,
    ) -> Result<(), Fault> {
        self.check_region(address, payload.len() as u32)?;
        self.writes.payload(owner, address, payload);
        if let Some(completion) = done {
            self.writes.completion(owner, completion);
        }
        Ok(())
    }

    /// Asks for as much of an RTS's payload as a receive has room for.
    pub(super) fn rdma_read(&mut self, owner: ContextId, rts: Entry, receive: Entry) {
        let header = RdmaReadHeader {
            kind: PacketKind::RdmaRead,
            last: true,
            destination: rts.origin,
            origin: self.address(owner),
            position: rts.address,
            cookie: rts.cookie,
            length: receive.length,
            reply_address: receive.address,
            reply_cookie: receive.cookie,
            ..RdmaReadHeader::default()
        };
        if self.pacer.pacing.covers(&header)
            && self.check_region(receive.address, receive.length).is_ok()
        {
            self.pacer.admit(header);
            self.give_grants();
        } else {
            self.bare_requests.push_back(Packet { header: header.encode(), payload: Vec::new() });
        }
    }

    fn give_grants(&mut self) {
        while let Some(grant) = self.pacer.next_grant() {
            self.bare_requests.push_back(Packet { header: grant.encode(), payload: Vec::new() });
        }
    }

    fn answer(&mut self, owner: ContextId, rdma_read: RdmaReadHeader) -> Result<(), Fault> {
        let RdmaReadHeader { read, paced, any_path, more, position: address, length, .. } =
            rdma_read;
        let verdict = self.check_region(address, length);
        let is_addend = addend_counter(rdma_read.reply_cookie).is_some();
        let header = DataHeader {
            kind: if is_addend { PacketKind::Addend } else { PacketKind::Data },
            last: !more,
            read,
            paced,
            any_path,
            refused: verdict.is_err(),
            destination: rdma_read.origin,
            origin: self.address(owner),
            position: rdma_read.reply_address,
            cookie: rdma_read.reply_cookie,
            ..DataHeader::default()
        };
        let reply = match verdict {
            Ok(()) => (
                header.encode(),
                Payload::Memory { address, length },
                (!more).then_some(rdma_read.cookie),
            ),
            Err(_) if paced => (header.encode(), Payload::Absent { length }, None),
            Err(_) => return verdict,
        };
        if paced {
            self.replies.grants.push_back((owner, reply));
            self.take_turns();
        } else {
            self.reply(owner, reply);
        }
        verdict
    }

    fn take_data(
        &mut self,
        owner: ContextId,
        header: DataHeader,
        payload: Vec<u8>,
    ) -> Result<(), Fault> {
        let done = CompletionEntry {
            kind: CompletionKind::RdmaReadDone,
            cookie: header.cookie,
            ..CompletionEntry::default()
        };
        let is_whole = if header.paced { self.pacer.count(header) } else { header.last };
        self.give_grants();
        self.land(owner, header.position, payload, is_whole.then_some(done))
    }
}

fn is_grant(read: &Packet) -> bool {
    RdmaReadHeader::decode(read.header).is_some_and(|header| header.paced)
}

fn entry(
    MessageHeader { context, source, tag, origin, length, cookie, .. }: MessageHeader,
) -> Entry {
    Entry { context, source, tag, origin, length, cookie, ..Entry::default() }
}
