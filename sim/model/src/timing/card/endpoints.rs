//! When a card's user endpoints do what they do. One engine takes turns between their commands and
//! their packets.

use super::{Flight, Surroundings, TimedCard, delays};
use crate::Packet;
use matchwire_fabric::Time;
use matchwire_spec::{Access, PacketKind, RECORD_BYTES, Verb, VirtualChannel};

impl TimedCard {
    pub(super) fn run_access(&mut self, world: &mut Surroundings) -> bool {
        if !self.card.endpoints.has_command() || self.wait_until(self.accesses_free_at, world) {
            return false;
        }
        let inline_before = self.card.inline_access_beats();
        if !self.card.run_access() {
            return false;
        }
        self.time_job(world.now, world.now, delays::DIVERT);
        let record_beats = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) as u64;
        self.accesses_free_at = world.now + self.cycles(record_beats + delays::ACCESS_INTERVAL);
        // It holds up the next header, but not a payload that is passing to the writer.
        self.receiver_free_at =
            self.receiver_free_at.max(world.now + self.cycles(delays::ENDPOINT_COMMAND));
        // The command ring's lines are reported free once an inline payload has left them.
        let freed = world.now + self.link.time_for(self.card.inline_access_beats() - inline_before);
        self.collect_writes(world, |_| freed);
        true
    }

    /// For commands that were held up behind an inline payload, which has `left` the sender.
    pub(super) fn resume_accesses(&mut self, left: Time) {
        self.accesses_free_at = self.accesses_free_at.max(left + self.cycles(delays::RESUME));
    }

    /// Charges the engine with a packet that it `checked`, whose writes have yet to be collected.
    /// Gives the cycles that these add in the receiver. It times the reply too, unless the card
    /// `had_data` to send first.
    pub(super) fn occupy_engine(
        &mut self,
        checked: Time,
        flight: Flight,
        beats: usize,
        had_data: bool,
    ) -> u64 {
        let writes = self.card.endpoints.writes.len() as u64;
        let writing = delays::ENDPOINT_WRITE * writes;
        let after =
            |beats: usize| checked + self.cycles(beats as u64 + delays::PACKET_INTERVAL + writing);
        // It leaves a payload to the writer and goes on, unless a completion entry must follow
        // that.
        let shortest = RECORD_BYTES.div_ceil(self.shape.preset.beat_bytes()) + 1;
        let has_completion = writes > 1;
        let done =
            if has_completion { after(beats).max(flight.tail) } else { after(beats.min(shortest)) };
        self.accesses_free_at = self.accesses_free_at.max(done);
        if has_completion
            && beats > shortest
            && !had_data
            && self.card.has_packet(VirtualChannel::Data)
        {
            let passed = flight.tail.max(checked + self.cycles(beats as u64));
            // The reply follows the completion entry, and must leave before the next packet brings
            // another.
            self.ready_since[VirtualChannel::Data as usize] = Some(passed - self.cycles(1));
        }
        writing
    }

    /// Raises the interrupts whose completion entries have waited long enough.
    pub(super) fn interrupt(&mut self, world: &mut Surroundings) {
        let (now, cycle) = (world.now, self.cycles(1));
        let due = self.card.endpoints.patience().map(|(endpoint, cycles)| {
            let known = self.interrupts_at.iter().find(|(waiting, _)| *waiting == endpoint);
            known.copied().unwrap_or((endpoint, now + cycle * cycles.into()))
        });
        let mut due: Vec<_> = due.collect();
        due.retain(|&(endpoint, at)| {
            let waits = self.wait_until(at, world);
            if !waits {
                self.card.endpoints.interrupt(endpoint);
            }
            waits
        });
        self.interrupts_at = due;
    }
}

/// Whether it is a request that must not pass earlier writes.
pub fn reads_memory(packet: &Packet) -> bool {
    packet.kind() == PacketKind::Request
        && Access::decode(packet.header)
            .is_some_and(|access| matches!(access.verb, Verb::Read | Verb::Atomic))
}
