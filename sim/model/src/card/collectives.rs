//! The card's end of the aggregation trees, its ALU, and its schedules.

use super::commands::{NETWORK, exactly};
use super::schedules::PAGE_TAG;
use super::{Card, Count};
use crate::sender::Payload;
use crate::{Command, Packet};
use matchwire_fabric::ToHost;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::{
    CollectiveHeader, CompletionEntry, CompletionKind, ContextId, Fault, NetAddress, Opcode,
    PacketKind, ReduceCommand, SCHEDULE_PAGE_BYTES, StartCommand,
};

impl Card {
    /// The next completion that is to be added to a counter, by [`count`](Self::count). That
    /// must wait until the writes that were taken before have reached the host.
    pub fn next_count(&mut self) -> Option<Count> {
        self.writes.counts.pop_front()
    }

    pub fn count(&mut self, Count { owner, counter }: Count) {
        self.schedules.count(owner, counter);
    }

    pub(super) fn reduce(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
    ) -> Result<(), Fault> {
        let command = ReduceCommand::decode(record).ok_or(Fault::BadCommand)?;
        let ReduceCommand { tree, operation, element, discards, .. } = command;
        let ReduceCommand { opcode, result, length, address, cookie, .. } = command;
        if usize::from(tree) >= self.preset.trees() || !self.preset.reduces(element) {
            return Err(Fault::BadCommand);
        }
        if opcode != Opcode::Combine {
            self.check_peer(owner, NETWORK)?;
        }
        let (kind, payload) = match opcode {
            Opcode::ReduceInline => (PacketKind::Contribution, exactly(inline, length as usize)?),
            Opcode::Combine => {
                self.in_memory(inline, address, length)?;
                self.check_region(result, length)?;
                (PacketKind::Operand, Payload::Pairs { addresses: [result, address], length })
            }
            _ if command.abstains => {
                exactly(inline, 0)?;
                (PacketKind::Contribution, Payload::Absent { length })
            }
            _ => (PacketKind::Contribution, self.in_memory(inline, address, length)?),
        };
        let first = CollectiveHeader { kind, last: true, position: result, ..Default::default() };
        let origin = self.address(owner);
        let header =
            CollectiveHeader { tree, operation, element, discards, origin, cookie, ..first };
        self.commanded.start(header.encode(), payload, None);
        Ok(())
    }

    pub(super) fn start(
        &mut self,
        owner: ContextId,
        Command { record, inline, .. }: Command,
    ) -> Result<(), Fault> {
        let command = StartCommand::decode(record).filter(|_| inline.is_empty());
        let foreign = self.contexts[owner].foreign_counters;
        let is_own =
            |command: &StartCommand| foreign.unbounded_shr(command.counter.into()) & 1 == 0;
        self.schedules.start(owner, command.filter(is_own).ok_or(Fault::BadCommand)?)
    }

    pub(super) fn next_page_read(&mut self) -> Option<ToHost> {
        loop {
            let (counter, owner, address) = self.schedules.hungry()?;
            if let Err(fault) = self.check_region(address, SCHEDULE_PAGE_BYTES as u32) {
                self.schedules.end(counter);
                self.fault(owner, fault);
            } else {
                self.schedules.await_page(counter);
                let address = owner.dma_address(address);
                return Some(ToHost::Read { tag: PAGE_TAG, address, bytes: SCHEDULE_PAGE_BYTES });
            }
        }
    }

    /// Whether the commands' next packet is a contribution whose tree has a credit.
    pub(super) fn may_contribute(&self) -> bool {
        self.next_collective(PacketKind::Contribution).is_some_and(|header| {
            self.awaited[usize::from(header.tree)].len() < self.preset.tree_credits()
        })
    }

    pub(super) fn await_result(&mut self, contribution: &Packet) {
        let header = CollectiveHeader::decode(contribution.header).unwrap_or_default();
        self.awaited[usize::from(header.tree)].push_back(header);
    }

    pub(super) fn take_result(&mut self, result: Packet) {
        let tree = CollectiveHeader::decode(result.header).unwrap_or_default().tree;
        match self.awaited.get_mut(usize::from(tree)).and_then(|tree| tree.pop_front()) {
            Some(sent) if sent.discards => self.land_outcome(sent, Vec::new()),
            Some(sent) => self.land_outcome(sent, result.payload),
            None => {}
        }
    }

    /// Combines the commands' next packet, if that is a pair of operands. Says whether it was.
    pub(super) fn combine_operands(&mut self) -> bool {
        let ready = self.next_collective(PacketKind::Operand);
        let Some((mut pair, _)) = ready.and_then(|_| self.commanded.take_packet()) else {
            return false;
        };
        let header = CollectiveHeader::decode(pair.header).unwrap_or_default();
        let (left, right) = pair.payload.split_at_mut(header.bytes.into());
        combine(header.operation, header.element, left, right);
        pair.payload.truncate(header.bytes.into());
        self.land_outcome(header, pair.payload);
        true
    }

    fn next_collective(&self, kind: PacketKind) -> Option<CollectiveHeader> {
        CollectiveHeader::decode(self.commanded.ready_header(kind)?)
    }

    fn land_outcome(&mut self, sent: CollectiveHeader, payload: Vec<u8>) {
        let done = CompletionEntry {
            kind: CompletionKind::Reduced,
            cookie: sent.cookie,
            ..CompletionEntry::default()
        };
        let owner = NetAddress(sent.origin).context();
        let outcome = self.land(owner, sent.position, payload, sent.last.then_some(done));
        outcome.unwrap_or_else(|fault| self.fault(owner, fault));
    }
}
