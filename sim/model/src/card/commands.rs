//! What each command does.

use super::Card;
use crate::Command;
use crate::sender::Payload;
use matchwire_spec::{
    CommandHead, Entry, Fault, MAX_PAYLOAD_BYTES, MessageHeader, Opcode, PacketKind, PostCommand,
    RdmaReadCommand, Role, SendCommand,
};

impl Card {
    /// False if `run_command` is sure to do nothing.
    pub(crate) fn may_run_command(&self) -> bool {
        self.command_ring.has_begun()
            || self.schedules.due().is_some()
            || self.commanded.ready_header(PacketKind::Operand).is_some()
    }

    /// Runs the oldest command or a step that is due, or combines a pair of operands, if nothing
    /// holds that up. Says whether it did.
    pub fn run_command(&mut self) -> bool {
        if self.writes.is_blocked() {
            return false;
        }
        if self.combine_operands() {
            return true;
        }
        let Some(command) = self.next_command() else { return false };
        let outcome = command.and_then(|command| match command.opcode {
            opcode if !self.preset.has(opcode.engine()) => Err(Fault::BadCommand),
            Opcode::SendInline | Opcode::Send | Opcode::Rts | Opcode::Credit => self.send(command),
            Opcode::Post => self.post(command, Role::Receive),
            Opcode::Probe => self.post(command, Role::Probe),
            Opcode::Claim => self.post(command, Role::Claim),
            Opcode::Cancel => self.post(command, Role::Cancel),
            Opcode::RdmaRead => self.rdma_read_claimed(command),
            Opcode::ReduceInline | Opcode::Reduce | Opcode::Combine => self.reduce(command),
            Opcode::Start => self.start(command),
            Opcode::Ping => self.ping(command),
        });
        if let Err(fault) = outcome {
            self.fault(fault);
        }
        true
    }

    fn next_command(&mut self) -> Option<Result<Command, Fault>> {
        let searches = [Opcode::Post, Opcode::Probe, Opcode::Claim, Opcode::Cancel];
        let must_wait = |opcode: Option<Opcode>| {
            self.matcher.is_paused() && opcode.is_some_and(|opcode| searches.contains(&opcode))
        };
        if !self.commanded.has_room(0) || must_wait(self.command_ring.opcode()) {
            return None;
        }
        self.command_ring.take().or_else(|| {
            let (counter, record) = self.schedules.due()?;
            let opcode = CommandHead::decode(record).map(|head| head.opcode);
            if must_wait(opcode) {
                return None;
            }
            self.schedules.advance(counter, record);
            let step = opcode.map(|opcode| Command { opcode, record, inline: Vec::new() });
            Some(step.ok_or(Fault::BadCommand))
        })
    }

    fn send(&mut self, Command { record, inline, .. }: Command) -> Result<(), Fault> {
        let SendCommand { opcode, node, context, source, tag, length, address, cookie, .. } =
            SendCommand::decode(record).ok_or(Fault::BadCommand)?;
        let header = MessageHeader {
            kind: PacketKind::Eager,
            last: true,
            destination: node,
            origin: self.node,
            cookie,
            length,
            context,
            source,
            tag,
            ..MessageHeader::default()
        };
        let (header, payload, sent) = match opcode {
            Opcode::SendInline => {
                let rest =
                    u64::from(length).checked_sub(address).ok_or(Fault::BadCommand)? as usize;
                let last = rest <= MAX_PAYLOAD_BYTES;
                let payload = exactly(inline, rest.min(MAX_PAYLOAD_BYTES))?;
                (MessageHeader { last, position: address, ..header }, payload, None)
            }
            Opcode::Rts => {
                self.check_region(address, length)?;
                let rts = MessageHeader { kind: PacketKind::Rts, position: address, ..header };
                (rts, exactly(inline, 0)?, None)
            }
            Opcode::Credit => {
                (MessageHeader { kind: PacketKind::Credit, ..header }, exactly(inline, 0)?, None)
            }
            _ => (header, self.in_memory(inline, address, length)?, Some(cookie)),
        };
        self.commanded.start(header.encode(), payload, sent);
        Ok(())
    }

    fn post(&mut self, Command { record, inline, .. }: Command, role: Role) -> Result<(), Fault> {
        let post = PostCommand::decode(record).filter(|_| inline.is_empty());
        let current = post.filter(|post| post.epoch == self.matcher.epoch).unwrap_or_default();
        let PostCommand { clear_of_messages, clear_of_receives, .. } = current;
        let PostCommand {
            any_source, any_tag, context, source, tag, length, address, cookie, ..
        } = post.ok_or(Fault::BadCommand)?;
        let key = Entry { any_source, any_tag, context, source, tag, ..Entry::default() };
        self.search(Entry {
            role,
            length,
            address,
            cookie,
            clear_of_messages,
            clear_of_receives,
            ..key
        });
        Ok(())
    }

    fn rdma_read_claimed(&mut self, Command { record, inline, .. }: Command) -> Result<(), Fault> {
        let rdma_read = RdmaReadCommand::decode(record).filter(|_| inline.is_empty());
        let RdmaReadCommand {
            node, remote_address, remote_cookie, length, address, cookie, ..
        } = rdma_read.ok_or(Fault::BadCommand)?;
        let rts = Entry {
            origin: node,
            address: remote_address,
            cookie: remote_cookie,
            ..Entry::default()
        };
        self.rdma_read(rts, Entry { length, address, cookie, ..Entry::default() });
        Ok(())
    }

    pub(super) fn in_memory(
        &self,
        inline: Vec<u8>,
        address: u64,
        length: u32,
    ) -> Result<Payload, Fault> {
        exactly(inline, 0)?;
        self.check_region(address, length)?;
        Ok(Payload::Memory { address, length })
    }
}

/// The inline payload, which must be `length` bytes padded to whole words.
pub fn exactly(mut inline: Vec<u8>, length: usize) -> Result<Payload, Fault> {
    if inline.len() != length.next_multiple_of(8) {
        return Err(Fault::BadCommand);
    }
    inline.truncate(length);
    Ok(Payload::Inline(inline))
}
