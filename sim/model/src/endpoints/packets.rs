//! What each request and reply does.

use super::{Endpoints, Outgoing, Refusals, UPDATE_TAG, decode, require};
use crate::Packet;
use crate::sender::Payload;
use matchwire_fabric::ToHost;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::*;

/// A request that has passed every check.
#[derive(Clone, Copy)]
struct Granted {
    access: Access,
    /// Of the whole access: its address, and its offset as a completion entry gives it.
    address: u64,
    offset: u64,
    /// As the reply gives it.
    register: u64,
    notifies: bool,
}

/// An atomic whose element is being read.
pub struct Update {
    granted: Granted,
    comparand: Vec<u8>,
    asked: bool,
}

/// Whether the packet is a part of its access, as a sender cuts them.
fn is_framed(access: &Access) -> bool {
    let end = skipped(access) + u64::from(access.bytes);
    let fits =
        if access.last { end == u64::from(access.length) } else { end < u64::from(access.length) };
    access.verb.is_remote()
        && usize::from(access.bytes) <= MAX_PAYLOAD_BYTES
        && (access.bytes == 0 || fits)
}

/// Bytes of the access in the packets before this one.
pub fn skipped(access: &Access) -> u64 {
    u64::from(access.packet) * MAX_PAYLOAD_BYTES as u64
}

pub fn continues_chain(access: &Access) -> bool {
    access.continues || access.packet > 0
}

pub fn ends_chain(access: &Access) -> bool {
    access.last && !access.more
}

fn is_relative(access: &Access) -> bool {
    matches!(access.addressing, Addressing::Relative | Addressing::Deposit)
}

fn suits_its_verb(access: &Access) -> bool {
    let &Access { bytes, length, .. } = access;
    let is_whole = access.last && access.packet == 0;
    match access.verb {
        Verb::Read => is_whole && bytes == 0,
        Verb::Atomic => {
            is_whole
                && length as usize == access.element.bytes()
                && (bytes > 0) == (access.atomic == Atomic::CompareSwap)
        }
        Verb::Enqueue => {
            let is_alone = !continues_chain(access) && ends_chain(access);
            is_alone && length == u32::from(bytes) && access.addressing == Addressing::Absolute
        }
        _ if bytes == 0 => is_whole && length <= 8,
        _ => is_whole || !is_relative(access),
    }
}

impl Endpoints {
    /// Whether an atomic waits for memory.
    pub fn is_busy(&self) -> bool {
        self.update.is_some()
    }

    /// Gives the reply, if one is due now.
    pub fn take_request(&mut self, packet: &Packet, refusals: &mut Refusals) -> Option<Outgoing> {
        let (access, is_sound) = decode(packet.header);
        let handler = self.attachment_for(&access, PacketKind::Request);
        let granted = match self.grant_in_chain(access, is_sound, handler.is_some(), refusals) {
            Ok(granted) => granted,
            Err(refusal) => {
                self.rebuff(&access);
                return access.last.then(|| (self.reply(&access, refusal, 0), Payload::NONE));
            }
        };
        let mut payload = Payload::NONE;
        match (access.verb, handler) {
            (_, Some(number)) => {
                self.divert_request(number, &access, granted.offset, &packet.payload)
            }
            (Verb::Atomic, _) => {
                self.update =
                    Some(Update { granted, comparand: packet.payload.clone(), asked: false });
                return None;
            }
            (Verb::Read, _) => {
                payload = Payload::Memory { address: granted.address, length: access.length }
            }
            _ if access.bytes == 0 => {
                self.write(granted.address, &access.value.to_le_bytes()[..access.length as usize]);
            }
            _ => self.write(granted.address + skipped(&access), &packet.payload),
        }
        self.announce(&granted);
        let is_answered = access.last && (access.confirm || access.verb == Verb::Read);
        is_answered.then(|| (self.reply(&access, Refusal::None, granted.register), payload))
    }

    /// Checks a packet as a part of its chain, and keeps the entry for that one's completion entry.
    fn grant_in_chain(
        &mut self,
        access: Access,
        is_sound: bool,
        is_handled: bool,
        refusals: &mut Refusals,
    ) -> Result<Granted, Refusal> {
        let (sender, continues) = ((access.origin, access.sender), continues_chain(&access));
        if let Some(&refusal) = refusals.get(&sender).filter(|_| continues) {
            return Err(refusal);
        }
        let outcome = self.grant(access, is_sound, is_handled);
        match outcome {
            // A handler's packet may come in the middle of its host's chain.
            _ if self.is_handlers(&access) && !continues && ends_chain(&access) => None,
            Ok(_) => refusals.remove(&sender),
            Err(refusal) => refusals.insert(sender, refusal),
        };
        let queues = &mut self.endpoint(access.endpoint.into()).queues;
        if let Some(queue) =
            queues.get_mut(usize::from(access.queue)).filter(|_| access.notify && !is_handled)
        {
            let goes_on = outcome.is_ok() && !ends_chain(&access);
            queue.reserved = (queue.reserved + u16::from(goes_on)).saturating_sub(continues.into());
        }
        outcome
    }

    /// Checks a request. If it passes, it has taken its buffer or advanced its register.
    fn grant(
        &mut self,
        access: Access,
        is_sound: bool,
        is_handled: bool,
    ) -> Result<Granted, Refusal> {
        require(is_sound && is_framed(&access) && suits_its_verb(&access), Refusal::Malformed)?;
        require(self.is_connected(&access), Refusal::ClosedChannel)?;
        let handlers = if is_handled { self.check_handlers() } else { Ok(()) };
        let endpoint = self.endpoint(access.endpoint.into());
        let queue = endpoint.queues.get(usize::from(access.queue)).filter(|_| access.queue > 0);
        let queue = queue.filter(|queue| queue.has_room(continues_chain(&access)));
        let entry = queue.map(|queue| queue.next_entry()).ok_or(Refusal::QueueFull);

        if access.verb == Verb::Enqueue && is_handled {
            return handlers.map(|()| Granted {
                access,
                address: 0,
                offset: 0,
                register: 0,
                notifies: false,
            });
        } else if access.verb == Verb::Enqueue {
            let (mut address, mut offset) = (entry?, 0);
            if usize::from(access.bytes) > SHORT_MESSAGE_BYTES {
                offset = endpoint.free_buffers.pop_front().ok_or(Refusal::NoBuffer)?;
                address = endpoint.segment.start + offset;
            }
            return Ok(Granted { access, address, offset, register: 0, notifies: true });
        }

        let slot = endpoint.slots.get_mut(usize::from(access.slot)).filter(|slot| {
            slot.key == access.key
                && (slot.readable || access.verb == Verb::Write)
                && (slot.writable || access.verb == Verb::Read)
        });
        let slot = slot.ok_or(Refusal::WrongKey)?;
        let register = &mut slot.registers[usize::from(access.register)];
        let was = if access.addressing == Addressing::Absolute { 0 } else { u64::from(*register) };
        let offset = access.offset + if is_relative(&access) { was } else { 0 };
        let address = slot.area.reach(offset, access.length.into())?;
        let is_aligned =
            access.verb != Verb::Atomic || address.is_multiple_of(access.length.into());
        require(is_aligned, Refusal::Misaligned)?;
        handlers?;
        let needs_entry = access.notify && !is_handled;
        require(!needs_entry || entry.is_ok(), Refusal::QueueFull)?;
        let mut notifies = needs_entry && ends_chain(&access);
        if access.last && matches!(access.addressing, Addressing::Deposit | Addressing::Tally) {
            *register = register.wrapping_add(access.value as u32);
            notifies &= access.addressing == Addressing::Deposit || *register == 0;
        }
        Ok(Granted { access, address, offset, register: was, notifies })
    }

    fn announce(&mut self, &Granted { access, offset, notifies, .. }: &Granted) {
        let kind = NoticeKind::ALL[access.verb as usize];
        if notifies {
            self.notify(
                &access,
                access.queue,
                EndpointCompletion { kind, offset, ..EndpointCompletion::default() },
            );
        }
    }

    fn reply(&self, request: &Access, refusal: Refusal, value: u64) -> describe::Words {
        let reply = Access {
            kind: PacketKind::Reply,
            last: true,
            endpoint: request.sender,
            sender: request.endpoint,
            queue: refusal as u8,
            destination: request.origin,
            origin: self.address.0,
            cookie: request.cookie,
            length: request.length,
            offset: request.value % (1 << ADDRESS_BITS),
            value,
            ..Access::default()
        };
        reply.encode()
    }

    /// The read of an atomic's element.
    pub fn next_read(&mut self) -> Option<ToHost> {
        let update = self.update.as_mut().filter(|update| !update.asked)?;
        update.asked = true;
        let bytes = self.preset.beat_bytes();
        let address = update.granted.address - update.granted.address % bytes as u64;
        let address = self.address.context().dma_address(address);
        Some(ToHost::Read { tag: UPDATE_TAG, address, bytes })
    }

    /// Finishes the atomic with the beat that was read, and gives its reply.
    pub fn finish_update(&mut self, beat: &[u8]) -> Option<Outgoing> {
        let Update { granted, comparand, .. } = self.update.take()?;
        let Access { atomic, element, value, .. } = granted.access;
        let mut old = [0; 8];
        let place = granted.address as usize % self.preset.beat_bytes();
        if let Some(held) = beat.get(place..place + element.bytes()) {
            old[..held.len()].copy_from_slice(held);
        }
        let (held, operand) = (&old[..element.bytes()], &value.to_le_bytes()[..element.bytes()]);
        let mut new = held.to_vec();
        match atomic {
            Atomic::CompareSwap if held != comparand => {}
            Atomic::CompareSwap | Atomic::Swap => new.copy_from_slice(operand),
            _ => combine(Operation::ALL[atomic as usize], element, &mut new, operand),
        }
        if new != held {
            self.write(granted.address, &new);
        }
        self.announce(&granted);
        Some((self.reply(&granted.access, Refusal::None, u64::from_le_bytes(old)), Payload::NONE))
    }

    pub fn take_reply(&mut self, packet: &Packet) {
        let (access, is_sound) = decode(packet.header);
        let refusal = Refusal::ALL.get(usize::from(access.queue));
        let refusal =
            refusal.filter(|_| is_sound && is_framed(&access) && self.is_connected(&access));
        let Some(mut refusal) = refusal.copied() else { return self.rebuff(&access) };
        if let Some(number) = self.attachment_for(&access, PacketKind::Reply) {
            return self.divert_reply(number, &access, &packet.payload);
        } else if access.bytes > 0 {
            let segment = self.endpoint(access.endpoint.into()).segment;
            match segment.reach(access.offset, access.length.into()) {
                Ok(address) => self.write(address + skipped(&access), &packet.payload),
                Err(outside) => refusal = outside,
            }
        }
        if access.last {
            self.answer(&access, refusal);
        }
    }
}
