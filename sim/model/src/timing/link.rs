//! One direction of a link.

use crate::Packet;
use matchwire_fabric::Time;
use matchwire_spec::{Channel, LINK_CREDITS, Preset};

pub const CHANNELS: usize = Channel::ALL.len();

/// When a packet's first beat starts to pass a point, and when its last has passed.
#[derive(Clone, Copy, Default)]
pub struct Flight {
    pub head: Time,
    pub tail: Time,
}

impl Flight {
    pub fn delayed(self, by: Time) -> Self {
        Self { head: self.head + by, tail: self.tail + by }
    }

    /// When `part` of `whole` has passed.
    pub fn after(self, part: usize, whole: usize) -> Time {
        self.head + Time((self.tail - self.head).0 * part as u64 / whole as u64)
    }
}

pub struct Link {
    preset: Preset,
    /// A packet needs one credit to start, and may then overdraw: the far end cuts through, so it
    /// frees the first beats while the last are being sent.
    credits: [isize; CHANNELS],
    channel_free_at: [Time; CHANNELS],
    free_at: Time,
}

impl Link {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            credits: [LINK_CREDITS as isize; CHANNELS],
            channel_free_at: [Time::ZERO; CHANNELS],
            free_at: Time::ZERO,
        }
    }

    pub fn has_credit(&self, channel: Channel) -> bool {
        self.credits[channel as usize] > 0
    }

    pub fn refund(&mut self, channel: Channel, beats: usize) {
        self.credits[channel as usize] += beats as isize;
    }

    pub fn free_at(&self, channel: Channel) -> Time {
        self.channel_free_at[channel as usize]
    }

    /// Sends a packet no sooner than it is `supplied`, and says when it enters the wire.
    pub fn send(&mut self, packet: &Packet, supplied: Flight) -> Flight {
        let (channel, beat) = (packet.channel() as usize, self.preset.beat_bytes());
        let beats = packet.beats(beat);
        let duration = match self.preset.link_mbit_s() {
            rate if Time::to_send(beat, rate) > Time::cycle(self.preset) => {
                Time::to_send(beats * beat, rate)
            }
            _ => Time::cycle(self.preset) * beats as u64,
        };
        let head = supplied.head.max(self.channel_free_at[channel]);
        self.free_at = self.free_at.max(head) + duration;
        // Channels take turns beat by beat, so a short packet does not wait out a long one.
        let tail = self.free_at.min(head + duration * CHANNELS as u64).max(supplied.tail);
        self.channel_free_at[channel] = tail;
        self.credits[channel] -= beats as isize;
        Flight { head, tail }
    }
}
