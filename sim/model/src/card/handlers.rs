//! What passes between the packet handlers and the rest of the card.

use super::Card;
use crate::Packet;
use crate::contexts::ContextSet;
use crate::handlers::{Arrival, Cycle, Handlers, Notice, Room, Source, Surroundings};
use matchwire_spec::*;

impl Card {
    /// They are made when first used, which keeps them out of the way of a job that has none.
    pub(super) fn open_handlers(&mut self) -> &mut Handlers {
        self.handlers.get_or_insert_with(|| Box::new(Handlers::new(self.preset)))
    }

    pub(super) fn has_handlers(&self) -> bool {
        self.endpoints.handler_room != Room::NotBuilt
    }

    /// As `Handlers::run`. The two times are those of `Surroundings`.
    pub(crate) fn run_handlers(
        &mut self,
        now: Cycle,
        writable_at: Cycle,
        written_at: Cycle,
    ) -> bool {
        let Some(handlers) = &mut self.handlers else { return false };
        let strangers = |owner| self.contexts.get(owner).map_or(ContextSet(0), |own| own.strangers);
        let mut around = Surroundings {
            node: self.node,
            region: &self.region,
            strangers: &strangers,
            reader: &mut self.handlers_reader,
            writable_at,
            written_at,
        };
        let has_worked = handlers.run(now, &mut around);
        self.endpoints.handler_room = handlers.room();
        while let Some((owner, notice)) = self.open_handlers().notices.pop_front() {
            match notice {
                Notice::Completion(entry) => self.writes.completion(owner, entry),
                Notice::Fault => self.fault(owner, Fault::Handler),
            }
        }
        has_worked
    }

    /// The attachment that a `Data` packet or an RDMA read is for, if any.
    pub(super) fn attachment_for(&self, packet: &Packet) -> Option<(Source, u8)> {
        let source = match packet.kind() {
            _ if !self.has_handlers() => return None,
            PacketKind::Data => Source::Data,
            PacketKind::RdmaRead => Source::Reads,
            _ => return None,
        };
        // Both headers have their cookie in the same place.
        Some((source, attachment_of(DataHeader::decode(packet.header)?.cookie)?))
    }

    pub(super) fn take_for_handler(&mut self, id: (ContextId, u8), source: Source, packet: Packet) {
        let PacketHead { bytes, last, origin: peer, position, .. } = packet.head();
        let job = HandlerJob { peer, ..HandlerJob::default() };
        let arrival = if source == Source::Data {
            let job = HandlerJob { kind: JobKind::Received, bytes, last, offset: position, ..job };
            Arrival { id, job, payload: packet.payload, ..Arrival::default() }
        } else {
            let RdmaReadHeader { length, reply_address, reply_cookie, .. } =
                RdmaReadHeader::decode(packet.header).unwrap_or_default();
            let job = HandlerJob { kind: JobKind::Sending, value: position, length, ..job };
            Arrival { id, job, payload: Vec::new(), reply_address, reply_cookie }
        };
        self.open_handlers().scheduler.push(source, arrival);
    }

    /// Whether a packet must wait until the handlers have room.
    pub(super) fn puts_off(&self, owner: ContextId, packet: &Packet) -> bool {
        let Some(handlers) = &self.handlers else { return false };
        let is_full = match packet.kind() {
            PacketKind::Request => self.endpoints.handler_room == Room::Busy,
            PacketKind::Reply => !handlers.has_room(Source::Replies),
            _ => false,
        };
        is_full && self.endpoints.diverts(owner, packet)
    }

    /// Follows each access that the user endpoints have served.
    pub(super) fn take_diverted(&mut self) {
        if let Some(arrival) = self.endpoints.diverted.take() {
            let handlers = self.open_handlers();
            let is_reply = arrival.job.kind == JobKind::Replied;
            let source = if is_reply { Source::Replies } else { Source::Accesses };
            handlers.scheduler.push(source, arrival);
            self.endpoints.handler_room = handlers.room();
        }
    }

    /// A channel's next packet, if that is the handlers'. They take turns with the other senders.
    pub(crate) fn handlers_packet(&self, channel: VirtualChannel) -> Option<&Packet> {
        let packet = self.handlers.as_ref()?.next_packet(channel)?;
        let gives_way =
            self.handlers_sent_last[channel as usize] && self.senders_have_packet(channel);
        (!gives_way).then_some(packet)
    }
}
