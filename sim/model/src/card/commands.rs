//! What each command does.

use super::Card;
use super::queues::Receive;
use super::receive::match_event;
use super::sender::Payload;
use crate::{Command, Pattern};
use matchwire_spec::{
    CollectiveHeader, Event, EventKind, Fault, MAX_PAYLOAD_BYTES, MessageHeader, Opcode,
    PacketKind, PostCommand, ReduceCommand, SendCommand,
};

impl Card {
    /// Runs the oldest command, if it is whole and nothing holds it up. Says whether it did.
    pub fn run_command(&mut self) -> bool {
        if self.writes.is_blocked() || !self.commanded.has_room() {
            return false;
        }
        let Some(command) = self.window.take() else { return false };
        let outcome = command.and_then(|command| match command.opcode {
            Opcode::SendInline | Opcode::Send | Opcode::Offer => self.send(command),
            Opcode::Post => self.post(command),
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
            _ => (header, self.in_memory(inline, address, length)?, Some(cookie)),
        };
        self.commanded.start(header.encode(), payload, sent);
        Ok(())
    }

    fn post(&mut self, Command { record, inline, .. }: Command) -> Result<(), Fault> {
        let post = PostCommand::decode(record).filter(|_| inline.is_empty());
        let post = post.ok_or(Fault::BadCommand)?;
        let pattern = Pattern {
            context: post.context,
            source: (!post.any_source).then_some(post.source),
            tag: (!post.any_tag).then_some(post.tag),
        };
        let receive = Receive { address: post.address, length: post.length, cookie: post.cookie };
        let Some((envelope, message)) = self.queues.post(pattern, receive)? else { return Ok(()) };
        match message.offer {
            Some(offer) => self.fetch(receive, envelope, message, offer),
            None => self.writes.event(Event {
                address: message.address,
                ..match_event(EventKind::Claimed, receive, envelope, message)
            }),
        }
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
            self.results.push_back(Receive { address: command.result, length, cookie });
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
