//! What each command does.

use super::Card;
use crate::Command;
use crate::contexts::{ContextSet, context_at};
use crate::sender::Payload;
use matchwire_spec::{
    CommandHead, ContextId, Entry, Fault, MAX_PAYLOAD_BYTES, MessageHeader, Opcode, PacketKind,
    PostCommand, RdmaReadCommand, RetireCommand, Role, SPARE_INLINE_BEATS, SendCommand,
};

/// The address as which switches and trees count among `Strangers`.
pub const NETWORK: u16 = 0;

impl Card {
    /// False if `run_command` is sure to do nothing.
    pub(crate) fn may_run_command(&self) -> bool {
        !self.commanding.is_empty()
            || self.retiring.is_some()
            || self.schedules.has_due_step()
            || self.commanded.ready_header(PacketKind::Operand).is_some()
    }

    /// Runs the next context's oldest command or a step that is due, or combines a pair of operands,
    /// if nothing holds that up. Says whether it did.
    pub fn run_command(&mut self) -> bool {
        if self.is_blocked() {
            return false;
        }
        if self.combine_operands() {
            return true;
        }
        let Some((owner, command)) = self.next_command() else { return false };
        let outcome = command.and_then(|command| match command.opcode {
            opcode if !self.preset.has(opcode.engine()) => Err(Fault::BadCommand),
            Opcode::SendInline | Opcode::Send | Opcode::Rts | Opcode::Credit => {
                self.send(owner, command)
            }
            Opcode::Post => self.post(owner, command, Role::Receive),
            Opcode::Probe => self.post(owner, command, Role::Probe),
            Opcode::Claim => self.post(owner, command, Role::Claim),
            Opcode::Cancel => self.post(owner, command, Role::Cancel),
            Opcode::Retire => self.retire(owner, command),
            Opcode::RdmaRead => self.rdma_read_claimed(owner, command),
            Opcode::ReduceInline | Opcode::Reduce | Opcode::Combine => self.reduce(owner, command),
            Opcode::Start => self.start(owner, command),
            Opcode::Ping => self.ping(owner, command),
            Opcode::Accumulate => self.accumulate(owner, command),
        });
        if let Err(fault) = outcome {
            self.fault(owner, fault);
        }
        true
    }

    fn next_command(&mut self) -> Option<(ContextId, Result<Command, Fault>)> {
        if !self.commanded.has_room(SPARE_INLINE_BEATS) {
            return None;
        }
        if self.retiring.is_some() {
            let rest = self.retiring.take_if(|_| !self.matcher.is_paused());
            return rest.map(|(owner, command)| (owner, Ok(command)));
        }
        let candidates = ContextSet(self.commanding.0 | self.schedules.owners().0);
        candidates.after(self.turn).find_map(|owner| {
            let command = self.next_command_of(owner)?;
            self.turn = owner;
            self.commanding.set(owner, self.contexts[owner].command_ring.has_begun());
            self.note_freed_lines(owner);
            Some((owner, command))
        })
    }

    fn next_command_of(&mut self, owner: ContextId) -> Option<Result<Command, Fault>> {
        let searches = [Opcode::Post, Opcode::Probe, Opcode::Claim, Opcode::Cancel, Opcode::Retire];
        let must_wait = |opcode: Option<Opcode>| {
            self.matcher.is_paused() && opcode.is_some_and(|opcode| searches.contains(&opcode))
        };
        let command_ring = &mut self.contexts[owner].command_ring;
        if must_wait(command_ring.opcode()) {
            return None;
        }
        command_ring.take().or_else(|| {
            let (counter, record) = self.schedules.due(owner)?;
            let opcode = CommandHead::decode(record).map(|head| head.opcode);
            if must_wait(opcode) {
                return None;
            }
            self.schedules.advance(counter, record);
            let step = opcode.map(|opcode| Command { opcode, record, inline: Vec::new() });
            Some(step.ok_or(Fault::BadCommand))
        })
    }

    fn send(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
    ) -> Result<(), Fault> {
        let command = SendCommand::decode(record).ok_or(Fault::BadCommand)?;
        let SendCommand { opcode, node, context, source, tag, length, address, cookie, .. } =
            command;
        let for_switch = command.for_switch && opcode == Opcode::Credit;
        self.check_peer(owner, if for_switch { NETWORK } else { node })?;
        let header = MessageHeader {
            kind: PacketKind::Eager,
            last: true,
            for_switch,
            destination: node,
            origin: self.address(owner),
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
                if self.shared && !(last && address == 0) {
                    return Err(Fault::BadCommand);
                }
                let payload = exactly(inline, rest.min(MAX_PAYLOAD_BYTES))?;
                (MessageHeader { last, position: address, ..header }, payload, None)
            }
            Opcode::Rts => {
                self.check_region(address, length)?;
                self.read_ahead(header.origin, command);
                let rts = MessageHeader { kind: PacketKind::Rts, position: address, ..header };
                (rts, exactly(inline, 0)?, None)
            }
            Opcode::Credit => (
                MessageHeader { kind: PacketKind::Credit, position: address, ..header },
                exactly(inline, 0)?,
                None,
            ),
            _ => (header, self.in_memory(inline, address, length)?, Some(cookie)),
        };
        self.commanded.start(header.encode(), payload, sent);
        Ok(())
    }

    fn post(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
        role: Role,
    ) -> Result<(), Fault> {
        let post = PostCommand::decode(record).filter(|_| inline.is_empty());
        let current =
            post.filter(|post| post.epoch == self.matcher.epoch(owner)).unwrap_or_default();
        let PostCommand { clear_of_messages, clear_of_receives, .. } = current;
        let PostCommand {
            any_source, any_tag, context, source, tag, length, address, cookie, ..
        } = post.ok_or(Fault::BadCommand)?;
        let key = Entry { any_source, any_tag, context, source, tag, ..Entry::default() };
        self.search(
            owner,
            Entry { role, length, address, cookie, clear_of_messages, clear_of_receives, ..key },
        );
        Ok(())
    }

    /// Searches for the first key, and leaves the others as the next command.
    fn retire(&mut self, owner: ContextId, command: Command) -> Result<(), Fault> {
        let retire = RetireCommand::decode(command.record).filter(|_| command.inline.is_empty());
        let retire @ RetireCommand { context, source_0: source, tag_0: tag, .. } =
            retire.ok_or(Fault::BadCommand)?;
        let rest = Vec::from_iter(retire.keys().skip(1));
        self.retiring = (!rest.is_empty())
            .then(|| (owner, Command { record: retire.with_keys(&rest).encode(), ..command }));
        let clear_of_messages =
            retire.clear_of_messages && retire.epoch == self.matcher.epoch(owner);
        let key = Entry { context, source, tag, ..Entry::default() };
        self.search(owner, Entry { role: Role::Retire, clear_of_messages, ..key });
        Ok(())
    }

    fn rdma_read_claimed(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
    ) -> Result<(), Fault> {
        let rdma_read = RdmaReadCommand::decode(record).filter(|_| inline.is_empty());
        let RdmaReadCommand {
            node, remote_address, remote_cookie, length, address, cookie, ..
        } = rdma_read.ok_or(Fault::BadCommand)?;
        self.check_peer(owner, node)?;
        let rts = Entry {
            origin: node,
            address: remote_address,
            cookie: remote_cookie,
            ..Entry::default()
        };
        self.rdma_read(owner, rts, Entry { length, address, cookie, ..Entry::default() });
        Ok(())
    }

    /// Refuses a command for one of its context's `Strangers`.
    pub(super) fn check_peer(&self, owner: ContextId, peer: u16) -> Result<(), Fault> {
        let is_stranger = self.contexts[owner].strangers.contains(context_at(self.preset, peer));
        if is_stranger { Err(Fault::BadCommand) } else { Ok(()) }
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
