//! The accesses that become handlers' jobs.

use super::packets::{continues_chain, ends_chain, skipped};
use super::{Endpoints, require};
use crate::handlers::{Arrival, Room};
use matchwire_spec::*;

impl Endpoints {
    /// The attachment that a request or reply goes to, should it be allowed.
    pub fn attachment_for(&self, access: &Access, kind: PacketKind) -> Option<u8> {
        let endpoint = self.endpoints.get(usize::from(access.endpoint))?;
        match access.verb {
            _ if kind == PacketKind::Reply => {
                let is_handled =
                    endpoint.queues[0].attachment.is_some() && self.is_handlers(access);
                is_handled.then_some(access.cookie as u8 % ATTACHMENTS as u8)
            }
            Verb::Write => endpoint.slots.get(usize::from(access.slot))?.attachment,
            Verb::Enqueue if access.queue > 0 => {
                endpoint.queues.get(usize::from(access.queue))?.attachment
            }
            _ => None,
        }
    }

    /// Whether its cookie is of the kind that handlers use.
    pub(super) fn is_handlers(&self, access: &Access) -> bool {
        self.handler_room != Room::NotBuilt && access.cookie & HANDLER_ACCESS != 0
    }

    pub(super) fn check_handlers(&self) -> Result<(), Refusal> {
        require(self.handler_room != Room::Blocked, Refusal::QueueFull)
    }

    /// `start` is where the whole access starts in its slot.
    pub(super) fn divert_request(
        &mut self,
        number: u8,
        access: &Access,
        start: u64,
        payload: &[u8],
    ) {
        let job = match access.verb {
            Verb::Enqueue => job(JobKind::Enqueued, access),
            _ => HandlerJob {
                offset: start + skipped(access),
                first: !continues_chain(access),
                last: ends_chain(access),
                ..job(JobKind::Written, access)
            },
        };
        self.divert(number, job, payload);
    }

    pub(super) fn divert_reply(&mut self, number: u8, access: &Access, payload: &[u8]) {
        let job = HandlerJob {
            offset: (access.offset + skipped(access)) % (1 << ADDRESS_BITS),
            refusal: access.queue,
            tag: access.cookie % HANDLER_ACCESS / ATTACHMENTS as u16,
            ..job(JobKind::Replied, access)
        };
        self.divert(number, job, payload);
    }

    /// Takes a `Process`, with its two ends swapped.
    pub(super) fn divert_command(&mut self, mirrored: &Access) -> Result<(), Refusal> {
        require(self.handler_room != Room::NotBuilt, Refusal::Malformed)?;
        self.check_handlers()?;
        let kind = if mirrored.notify { JobKind::Query } else { JobKind::Outgoing };
        self.divert(
            mirrored.queue,
            HandlerJob { offset: mirrored.offset, ..job(kind, mirrored) },
            &[],
        );
        Ok(())
    }

    fn divert(&mut self, number: u8, job: HandlerJob, payload: &[u8]) {
        let (id, payload) = ((self.address.context(), number), payload.to_vec());
        self.diverted = Some(Arrival { id, job, payload, ..Arrival::default() });
    }
}

fn job(kind: JobKind, access: &Access) -> HandlerJob {
    let &Access { bytes, origin: peer, sender: endpoint, last, value, length, .. } = access;
    let first = access.packet == 0;
    HandlerJob { kind, bytes, peer, endpoint, first, last, value, length, ..HandlerJob::default() }
}
