//! What each command does.

use super::Card;
use super::sender::Payload;
use crate::Command;
use matchwire_spec::{
    CollectiveHeader, Entry, Fault, FetchCommand, MAX_PAYLOAD_BYTES, MessageHeader, Opcode,
    PacketKind, PostCommand, ReduceCommand, Role, SendCommand,
};

impl Card {
    /// Runs the oldest command, if it is whole and nothing holds it up. Says whether it did.
    pub fn run_command(&mut self) -> bool {
        if self.writes.is_blocked() || !self.commanded.has_room() {
            return false;
        }
        let searches = [Opcode::Post, Opcode::Probe, Opcode::Claim, Opcode::Cancel];
        if self.matcher.is_paused()
            && self.window.opcode().is_some_and(|next| searches.contains(&next))
        {
            return false;
        }
        let Some(command) = self.window.take() else { return false };
        let outcome = command.and_then(|command| match command.opcode {
            Opcode::SendInline | Opcode::Send | Opcode::Offer | Opcode::Credit => {
                self.send(command)
            }
            Opcode::Post => self.post(command, Role::Receive),
            Opcode::Probe => self.post(command, Role::Probe),
            Opcode::Claim => self.post(command, Role::Claim),
            Opcode::Cancel => self.post(command, Role::Cancel),
            Opcode::Fetch => self.fetch_claimed(command),
            Opcode::ReduceInline | Opcode::Reduce => self.reduce(command),
        });
        if let Err(fault) = outcome {
            self.fault(fault);
        }
        true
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
            Opcode::Offer => {
                self.check_region(address, length)?;
                let offer = MessageHeader { kind: PacketKind::Offer, position: address, ..header };
                (offer, exactly(inline, 0)?, None)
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
        let PostCommand {
            any_source, any_tag, context, source, tag, length, address, cookie, ..
        } = post.ok_or(Fault::BadCommand)?;
        let key = Entry { any_source, any_tag, context, source, tag, ..Entry::default() };
        self.search(Entry { role, length, address, cookie, ..key });
        Ok(())
    }

    fn fetch_claimed(&mut self, Command { record, inline, .. }: Command) -> Result<(), Fault> {
        let fetch = FetchCommand::decode(record).filter(|_| inline.is_empty());
        let FetchCommand { node, remote_address, remote_cookie, length, address, cookie, .. } =
            fetch.ok_or(Fault::BadCommand)?;
        let offer = Entry {
            origin: node,
            address: remote_address,
            cookie: remote_cookie,
            ..Entry::default()
        };
        self.fetch(offer, Entry { length, address, cookie, ..Entry::default() });
        Ok(())
    }

    fn reduce(&mut self, Command { record, inline, .. }: Command) -> Result<(), Fault> {
        let command = ReduceCommand::decode(record).ok_or(Fault::BadCommand)?;
        let ReduceCommand { root, members, group, everyone, length, cookie, .. } = command;
        let payload = match command.opcode {
            Opcode::ReduceInline => exactly(inline, length as usize)?,
            _ => self.in_memory(inline, command.address, length)?,
        };
        let gets_result = everyone || root == self.node;
        if gets_result {
            self.results.push_back(Entry {
                address: command.result,
                length,
                cookie,
                ..Entry::default()
            });
        }
        let header = CollectiveHeader {
            kind: PacketKind::Collective,
            last: true,
            group,
            operation: command.operation,
            element: command.element,
            everyone,
            root,
            members,
            ..CollectiveHeader::default()
        };
        self.commanded.start(header.encode(), payload, (!gets_result).then_some(cookie));
        Ok(())
    }

    fn in_memory(&self, inline: Vec<u8>, address: u64, length: u32) -> Result<Payload, Fault> {
        exactly(inline, 0)?;
        self.check_region(address, length)?;
        Ok(Payload::Memory { address, length })
    }
}

/// The inline payload, which must be `length` bytes padded to whole words.
fn exactly(mut inline: Vec<u8>, length: usize) -> Result<Payload, Fault> {
    if inline.len() != length.next_multiple_of(8) {
        return Err(Fault::BadCommand);
    }
    inline.truncate(length);
    Ok(Payload::Inline(inline))
}
