//! The handlers' packets for one virtual channel.

use super::Cycle;
use crate::Packet;
use matchwire_spec::{BLOCKED_CYCLES, OUTBOX_PACKETS};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Outbox {
    /// Each with the cycle from which it can leave.
    packets: VecDeque<(Cycle, Packet)>,
    /// Those, and the ones that the mover has yet to bring.
    reserved: usize,
    /// When the last to be taken has left.
    left_at: Cycle,
}

impl Outbox {
    pub fn has_room(&self, now: Cycle) -> bool {
        self.reserved + usize::from(now < self.left_at) < OUTBOX_PACKETS
    }

    pub fn reserve(&mut self) {
        self.reserved += 1;
    }

    pub fn put(&mut self, packet: Packet, ready_at: Cycle) {
        self.packets.push_back((ready_at, packet));
    }

    pub fn next(&self, now: Cycle) -> Option<&Packet> {
        self.packets.front().filter(|(ready_at, _)| *ready_at <= now).map(|(_, packet)| packet)
    }

    pub fn take(&mut self, now: Cycle, beat_bytes: usize) -> Option<Packet> {
        let (_, packet) = self.packets.pop_front()?;
        self.reserved -= 1;
        self.left_at = now + packet.beats(beat_bytes) as Cycle;
        Some(packet)
    }

    /// From when it counts as blocked, unless a packet is taken first.
    pub fn blocked_at(&self) -> Option<Cycle> {
        let &(ready_at, _) = self.packets.front()?;
        Some(ready_at.max(self.left_at) + BLOCKED_CYCLES as Cycle)
    }

    pub fn alarms(&self) -> impl Iterator<Item = Cycle> {
        let room = (self.reserved + 1 == OUTBOX_PACKETS).then_some(self.left_at);
        room.into_iter().chain(self.packets.front().map(|&(ready_at, _)| ready_at))
    }
}
