//! When a shared card's packets for its own node reach its receiver.

use super::{CHANNELS, Flight, Surroundings, TimedCard, delays};
use matchwire_fabric::Time;
use matchwire_spec::{PacketKind, VirtualChannel};

/// The first of the queues of packets that have looped back.
pub const LOOPED: usize = CHANNELS;

impl TimedCard {
    /// Hands the receiver a channel's next packet, which has been `ready` since then, once it has
    /// begun on the last. Says whether it did.
    pub(super) fn loop_back(
        &mut self,
        channel: VirtualChannel,
        ready: Time,
        world: &mut Surroundings,
    ) -> bool {
        let queue = LOOPED + channel as usize;
        if !self.arrived[queue].is_empty() {
            return false;
        }
        let from_memory = self.card.sends_from_memory(channel);
        let holds_up_accesses =
            channel == VirtualChannel::Request && self.card.inline_holds_up_accesses();
        let holds_up_commands = self.card.inline_holds_up_commands();
        let Some(packet) = self.card.next_packet(channel) else { return false };
        self.ready_since[channel as usize] = None;
        let start = if from_memory { ready + self.intake(&packet) } else { ready };
        let head = (start + self.cycles(delays::LOOP)).max(world.now).max(self.loop_free_at);
        let tail = head + self.cycles(packet.beats(self.shape.preset.beat_bytes()) as u64);
        self.loop_free_at = tail;
        if holds_up_accesses && !from_memory && packet.kind() == PacketKind::Request {
            self.resume_accesses(tail);
        }
        self.resume_commands(&packet, from_memory, holds_up_commands, tail);
        self.arrived[queue].push_back((packet, Flight { head, tail, ..Flight::default() }));
        let read = if from_memory { tail - self.cycles(delays::LOOP) } else { world.now };
        self.collect_writes(world, |_| read);
        true
    }
}
