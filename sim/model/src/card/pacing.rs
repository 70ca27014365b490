//! The pace of a card's RDMA reads, and the count of what has come for each.

use matchwire_spec::{DataHeader, PACED_READS, Pacing, RdmaReadHeader, TURN_BYTES};
use std::collections::{BTreeMap, VecDeque};

#[derive(Default)]
pub struct Pacer {
    pub pacing: Pacing,
    /// Those that wait for a number.
    unnumbered: VecDeque<RdmaReadHeader>,
    /// By number: the bytes that have yet to come, and whether a grant was refused.
    awaited: Vec<(u32, bool)>,
    free_numbers: Vec<u16>,
    /// By flow, what is yet to be granted.
    flows: BTreeMap<usize, VecDeque<RdmaReadHeader>>,
    turns: VecDeque<usize>,
    in_flight: u64,
}

impl Pacer {
    pub fn admit(&mut self, read: RdmaReadHeader) {
        self.unnumbered.push_back(read);
    }

    pub fn next_grant(&mut self) -> Option<RdmaReadHeader> {
        self.give_numbers();
        let Pacing { window, any_path, .. } = self.pacing;
        let flow = self.turns.pop_front_if(|_| window == 0 || self.in_flight < window.into())?;
        let reads = self.flows.get_mut(&flow)?;
        let rest = reads.front_mut()?;
        let more = window > 0 && rest.length as usize > TURN_BYTES;
        let length = if more { TURN_BYTES as u32 } else { rest.length };
        let grant = RdmaReadHeader { paced: true, any_path, more, length, ..*rest };
        self.in_flight += u64::from(length);
        if more {
            rest.length -= length;
            rest.position =
                (rest.position + u64::from(length)) % (1 << matchwire_spec::ADDRESS_BITS);
            rest.reply_address += u64::from(length);
        } else {
            reads.pop_front();
        }
        if reads.is_empty() {
            self.flows.remove(&flow);
        } else {
            self.turns.push_back(flow);
        }
        Some(grant)
    }

    /// Says whether the packet completes its read.
    pub fn count(&mut self, packet: DataHeader) -> bool {
        self.in_flight -= u64::from(packet.bytes);
        let (bytes, failed) = &mut self.awaited[usize::from(packet.read)];
        *bytes -= u32::from(packet.bytes);
        *failed |= packet.refused;
        self.free_numbers.extend((*bytes == 0).then_some(packet.read));
        *bytes == 0 && !*failed
    }

    fn give_numbers(&mut self) {
        while let Some(read) = self
            .unnumbered
            .pop_front_if(|_| self.awaited.len() - self.free_numbers.len() < PACED_READS)
        {
            let number = self.free_numbers.pop().unwrap_or_else(|| {
                self.awaited.push(Default::default());
                self.awaited.len() as u16 - 1
            });
            self.awaited[usize::from(number)] = (read.length, false);
            let reads = self.flows.entry(read.flow()).or_default();
            self.turns.extend(reads.is_empty().then_some(read.flow()));
            reads.push_back(RdmaReadHeader { read: number, ..read });
        }
    }
}
