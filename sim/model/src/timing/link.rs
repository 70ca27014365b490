//! One direction of a link.

use super::delays;
use crate::Packet;
use matchwire_fabric::{Framing, Hazard, Hop, LinkUse, Shape, Time};
use matchwire_spec::{
    DOWN_CYCLES, End, FRAME_BEATS, LINK_CREDITS, MAX_BUFFERS, POLL_CYCLES, RECORD_BYTES,
    VirtualChannel, buffer_of,
};

pub const CHANNELS: usize = VirtualChannel::ALL.len();
/// The most beats in a frame of an inline payload on a narrow data path, as fitted to the RTL.
const NARROW_FRAME_BEATS: usize = 9;

/// When a packet's first beat starts to pass a point, and when its last has passed.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Flight {
    pub head: Time,
    pub tail: Time,
    /// Its beats come with gaps, which keep its frames shorter.
    pub sparse: bool,
    pub lane: u8,
}

impl Flight {
    pub fn delayed(self, by: Time) -> Self {
        Self { head: self.head + by, tail: self.tail + by, ..self }
    }

    /// When `part` of `whole` has passed.
    pub fn after(self, part: usize, whole: usize) -> Time {
        self.head + Time((self.tail - self.head).0 * part as u64 / whole as u64)
    }
}

/// How much longer than its first beat a packet's first frame takes to come.
fn check_time(framing: Framing, packet: &Packet, sparse: bool) -> Time {
    let preset = framing.preset;
    let payload_beats = packet.payload.len().div_ceil(preset.beat_bytes());
    let most = match preset.beat_bytes() {
        _ if !sparse => FRAME_BEATS,
        RECORD_BYTES.. => 2,
        _ => NARROW_FRAME_BEATS.min(2 + payload_beats),
    };
    let held = packet.beats(preset.beat_bytes()).min(most) - 1;
    framing.time(held, held, 0)
}

/// The hop that led to this `arrival`.
pub fn hop(shape: &Shape, to: End, packet: &Packet, arrival: Flight) -> Hop {
    let (framing, wire) = (Framing::of(shape, to), shape.wire);
    let checked = check_time(framing, packet, arrival.sparse);
    let (first_bit, tail) = (arrival.head - checked, arrival.tail - checked);
    let head = tail.min(first_bit + framing.time(1, 1, 0));
    Hop { to, header: packet.header, left: first_bit - wire, head, tail }
}

pub struct Link {
    pub near: End,
    pub far: End,
    pub usage: LinkUse,
    /// When it first gave up on something.
    pub died: Option<Time>,
    framing: Framing,
    wire: Time,
    hazard: Hazard,
    /// A packet needs one credit to start, and may then overdraw: the far end cuts through, so it
    /// frees the first beats while the last are being sent.
    credits: [isize; MAX_BUFFERS],
    channel_free_at: [Time; CHANNELS],
    free_at: Time,
    /// The far buffers for which a packet waits, and since when any has.
    starved: u16,
    starved_since: Time,
}

impl Link {
    /// `None` if no link starts there.
    pub fn new(shape: &Shape, near: End) -> Option<Self> {
        Some(Self {
            near,
            far: shape.topology.peer(near)?,
            usage: LinkUse::default(),
            died: None,
            framing: Framing::of(shape, near),
            wire: shape.wire,
            hazard: Hazard::new(shape.faults, near),
            credits: [LINK_CREDITS as isize; MAX_BUFFERS],
            channel_free_at: [Time::ZERO; CHANNELS],
            free_at: Time::ZERO,
            starved: 0,
            starved_since: Time::ZERO,
        })
    }

    /// For the far buffer with this number.
    pub fn credits(&self, buffer: usize) -> isize {
        self.credits[buffer]
    }

    pub fn has_credit(&self, buffer: usize) -> bool {
        self.credits[buffer] > 0
    }

    /// Notes that a packet waits for credit.
    pub fn starve(&mut self, buffer: usize, now: Time) {
        if self.starved == 0 {
            self.starved_since = now;
        }
        self.starved |= 1 << buffer;
    }

    /// Says whether a packet was waiting for these credits.
    pub fn refund(&mut self, buffer: usize, beats: usize, now: Time) -> bool {
        let was_awaited = self.starved & 1 << buffer != 0;
        self.credits[buffer] += beats as isize;
        self.usage.held.set(now, self.usage.held.beats.saturating_sub(beats as u64));
        if self.starved != 0 && self.has_credit(buffer) {
            self.usage.stalled += now - std::mem::replace(&mut self.starved_since, now);
            self.starved &= !(1 << buffer);
        }
        was_awaited
    }

    /// When it will have sent all that it has been given.
    pub fn idle_at(&self) -> Time {
        self.free_at
    }

    /// When the credits that this end frees at `freed` reach the far end.
    pub fn credits_arrive(&mut self, freed: Time) -> Time {
        freed + self.wire + self.cycles(delays::CREDIT) + self.until_heard(freed)
    }

    pub fn free_at(&self, channel: VirtualChannel) -> Time {
        self.channel_free_at[channel as usize]
    }

    /// Sends a packet no sooner than it is `supplied`, and says when it enters the wire for good.
    pub fn send(&mut self, packet: &Packet, supplied: Flight) -> Flight {
        let channel = packet.channel() as usize;
        let beats = packet.beats(self.framing.preset.beat_bytes());
        let mut head = supplied.head.max(self.channel_free_at[channel]);
        let recovery = self.recover(head, head <= self.free_at);
        self.free_at = self.free_at.max(head) + recovery;
        head += recovery;
        let duration = self.carry(beats);
        self.free_at += duration;
        // Channels take turns beat by beat, so a short packet does not wait out a long one.
        let tail = self.free_at.min(head + duration * CHANNELS as u64).max(supplied.tail);
        self.channel_free_at[channel] = tail;
        self.credits[buffer_of(packet.channel(), supplied.lane.into())] -= beats as isize;
        self.usage.held.set(head, self.usage.held.beats + beats as u64);
        Flight { head, tail, sparse: supplied.sparse && head == supplied.head, ..supplied }
    }

    /// When the far end has a packet that was `sent` so. It holds each frame until it has checked it.
    pub fn arrival(&self, packet: &Packet, sent: Flight) -> Flight {
        sent.delayed(self.wire + check_time(self.framing, packet, sent.sparse))
    }

    /// Each beat bears its share of a full frame's trailer.
    pub fn time_for(&self, beats: usize) -> Time {
        Time(self.frame_time().0 * beats as u64 / FRAME_BEATS as u64)
    }

    /// Counts beats, and gives their time.
    fn carry(&mut self, beats: usize) -> Time {
        let duration = self.time_for(beats);
        self.usage.bytes += (beats * self.framing.preset.beat_bytes()) as u64;
        self.usage.busy += duration;
        duration
    }

    /// How long faults hold up a packet that starts at `now`, and all behind it. A gap shows in the
    /// next frame if the link is `streaming`, and otherwise only in a poll.
    fn recover(&mut self, now: Time, streaming: bool) -> Time {
        let round_trip = self.wire * 2 + self.cycles(delays::REPLAY);
        let mut delay = Time::ZERO;
        for _ in 0..DOWN_CYCLES / POLL_CYCLES {
            let Some(harm) = self.hazard.draw(now + delay) else { return delay };
            self.usage.count(harm);
            self.usage.replays += 1;
            delay += round_trip + self.until_heard(now + delay);
            if streaming {
                let in_vain = 2 * FRAME_BEATS as u64
                    + FRAME_BEATS as u64 * round_trip.0 / self.frame_time().0;
                self.carry(in_vain.min(LINK_CREDITS as u64) as usize);
                delay += self.frame_time() * 2;
            } else {
                delay += self.cycles(POLL_CYCLES as u64);
            }
        }
        self.died.get_or_insert(now);
        delay
    }

    /// How long faults hold up an empty frame, which is sent again at each poll.
    fn until_heard(&mut self, now: Time) -> Time {
        let mut delay = Time::ZERO;
        for _ in 0..DOWN_CYCLES / POLL_CYCLES {
            let Some(harm) = self.hazard.draw(now + delay) else { return delay };
            self.usage.count(harm);
            delay += self.cycles(POLL_CYCLES as u64);
        }
        self.died.get_or_insert(now);
        delay
    }

    fn frame_time(&self) -> Time {
        self.framing.time(FRAME_BEATS, FRAME_BEATS, 1)
    }

    fn cycles(&self, count: u64) -> Time {
        Time::cycle(self.framing.preset) * count
    }
}
