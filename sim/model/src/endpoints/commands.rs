//! What each command of a user endpoint does.

use super::state::{Area, Queue, Slot};
use super::{Endpoints, Outgoing, decode, require};
use crate::contexts::context_at;
use crate::handlers::Room;
use crate::sender::Payload;
use matchwire_spec::describe::Words;
use matchwire_spec::*;

fn words(first_word: u64) -> Option<usize> {
    let bytes = usize::from(decode([first_word, 0, 0, 0]).0.bytes);
    (bytes <= MAX_PAYLOAD_BYTES).then_some((RECORD_BYTES + bytes).div_ceil(8))
}

impl Endpoints {
    /// False if `run_command` is sure to do nothing.
    pub fn has_command(&self) -> bool {
        self.endpoints.iter().any(|own| {
            own.command_ring.has_begun()
                || own.put_off.is_some()
                || own.broken && !own.told_of_break
        })
    }

    /// Runs a command of the next endpoint that has one, and gives what that sends.
    pub fn run_command(&mut self) -> Option<Option<Outgoing>> {
        (0..self.endpoints.len()).find_map(|_| {
            self.turn = (self.turn + 1) % ENDPOINTS;
            self.run_command_of(self.turn as u8)
        })
    }

    fn run_command_of(&mut self, own: u8) -> Option<Option<Outgoing>> {
        let quarter = self.preset.endpoint_lines() as u16 / 4;
        let is_busy = self.handler_room == Room::Busy;
        let endpoint = self.endpoint(own.into());
        if endpoint.put_off.is_some() {
            let record = endpoint.put_off.take_if(|_| !is_busy)?;
            return Some(self.obey(own, record, Vec::new()));
        }
        let head = endpoint.command_ring.head();
        let whole = endpoint.command_ring.take_sized(words);
        if whole == Some(None) {
            (endpoint.broken, endpoint.command_ring) = (true, Default::default());
        }
        let Some((record, inline)) = whole.flatten() else {
            if !endpoint.broken || std::mem::replace(&mut endpoint.told_of_break, true) {
                return None;
            }
            self.answer(&Access { endpoint: own, ..Access::default() }, Refusal::BrokenWindow);
            return Some(None);
        };
        let is_reported = head / quarter != endpoint.command_ring.head() / quarter;
        let outgoing = self.obey(own, record, inline);
        if is_reported {
            self.write_status(own, self.status_words);
        }
        Some(outgoing)
    }

    fn obey(&mut self, own: u8, record: Words, inline: Vec<u8>) -> Option<Outgoing> {
        let (command, is_sound) = decode(record);
        if command.verb == Verb::Process && self.handler_room == Room::Busy {
            self.endpoint(own.into()).put_off = Some(record);
            return None;
        }
        let mirrored = Access {
            endpoint: own,
            sender: command.endpoint,
            origin: command.destination,
            ..command
        };
        let is_sound = is_sound && usize::from(command.bytes) <= self.preset.most_inline_bytes();
        let outcome =
            require(command.origin == self.endpoint(own.into()).token, Refusal::WrongToken)
                .and(require(is_sound, Refusal::Malformed))
                .and_then(|()| match command.verb.is_remote() {
                    true => self.request(own, command, &mirrored, inline).map(Some),
                    false if command.verb == Verb::Process => {
                        self.divert_command(&mirrored).map(|()| None)
                    }
                    false => self.set_table(own, command).map(|()| None),
                });
        match outcome {
            Err(refusal) => self.answer(&mirrored, refusal),
            Ok(None) if command.confirm && command.verb != Verb::SetQueue => {
                self.answer(&mirrored, Refusal::None);
            }
            Ok(outgoing) => return outgoing,
        }
        None
    }

    fn request(
        &mut self,
        own: u8,
        command: Access,
        mirrored: &Access,
        mut inline: Vec<u8>,
    ) -> Result<Outgoing, Refusal> {
        require(!command.indirect || command.bytes == 8, Refusal::Malformed)?;
        let is_stranger = self.strangers.contains(context_at(self.preset, command.destination));
        require(!is_stranger && self.is_connected(mirrored), Refusal::ClosedChannel)?;
        inline.truncate(command.bytes.into());
        let payload = match inline.first_chunk() {
            Some(&offset) if command.indirect => {
                let offset = u64::from_le_bytes(offset) % (1 << ADDRESS_BITS);
                let segment = self.endpoint(own.into()).segment;
                let address = segment.reach(offset, command.length.into())?;
                Payload::Memory { address, length: command.length }
            }
            _ => Payload::Inline(inline),
        };
        let (kind, origin) = (PacketKind::Request, self.address.0);
        Ok((
            Access { kind, last: true, sender: own, origin, packet: 0, ..command }.encode(),
            payload,
        ))
    }

    fn set_table(&mut self, own: u8, command: Access) -> Result<(), Refusal> {
        let Access { slot, queue, key, offset, value, .. } = command;
        let Extent { size, readable, writable, interrupts, handled, attachment } =
            Extent::decode([value, 0, 0, 0]).unwrap_or_default();
        let attachment = (handled && self.handler_room != Room::NotBuilt).then_some(attachment);
        let most_buffers = self.preset.slots();
        let endpoint = self.endpoint(own.into());
        let slot = endpoint.slots.get_mut(usize::from(slot)).ok_or(Refusal::Malformed);
        let queue = endpoint.queues.get_mut(usize::from(queue)).ok_or(Refusal::Malformed);
        let start = endpoint.segment.reach(offset, size);
        match command.verb {
            Verb::SetSlot => {
                let slot = slot?;
                *slot = Slot {
                    area: Area { start: start?, size },
                    key,
                    readable,
                    writable,
                    attachment,
                    ..*slot
                };
            }
            Verb::SetRegister => slot?.registers[usize::from(command.register)] = value as u32,
            Verb::SetQueue => {
                let (queue, start) = (queue?, start?);
                require(start.is_multiple_of(QUEUE_ENTRY_BYTES as u64), Refusal::Misaligned)?;
                let entries = (size / QUEUE_ENTRY_BYTES as u64) as u16;
                *queue = Queue { start, entries, interrupts, attachment, ..Queue::default() };
            }
            Verb::Taken => queue?.taken = value as u16,
            Verb::Free => {
                require(size >= MAX_PAYLOAD_BYTES as u64, Refusal::Malformed)?;
                start?;
                require(endpoint.free_buffers.len() < most_buffers, Refusal::QueueFull)?;
                endpoint.free_buffers.push_back(offset);
            }
            _ => endpoint.moderation = Moderation::decode([value, 0, 0, 0]).unwrap_or_default(),
        }
        Ok(())
    }
}
