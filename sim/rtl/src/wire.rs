//! A link's serialiser and wire, on the pins of one end.

use crate::device::{Cycle, Jitter};
use crate::{Beat, LinkPins};
use matchwire_fabric::{Shape, Time};
use matchwire_verilated::Model;
use std::collections::VecDeque;

struct SentBeat {
    data: [u8; 64],
    last: bool,
    channel: u8,
}

/// What is on a wire, each with the cycle in which it arrives.
#[derive(Default)]
struct Wire {
    beats: VecDeque<(Cycle, SentBeat)>,
    credits: VecDeque<(Cycle, u8)>,
}

impl Wire {
    fn hand_to(&mut self, other: &mut Self) {
        other.beats.append(&mut self.beats);
        other.credits.append(&mut self.credits);
    }
}

pub struct LinkEnd {
    pins: LinkPins,
    cycle_time: Time,
    beat_time: Time,
    wire_time: Time,
    /// When the serialiser will have sent the last beat that it took.
    free_at: Time,
    outgoing: Wire,
    incoming: Wire,
}

/// Nothing that leaves one end in a cycle reaches the other in fewer cycles than this.
pub fn lookahead(shape: &Shape) -> Cycle {
    1 + shape.wire.0.div_ceil(Time::cycle(shape.preset).0)
}

/// Moves what each end has sent on to the other.
pub fn exchange(a: &mut LinkEnd, b: &mut LinkEnd) {
    a.outgoing.hand_to(&mut b.incoming);
    b.outgoing.hand_to(&mut a.incoming);
}

impl LinkEnd {
    pub fn new(pins: LinkPins, shape: &Shape) -> Self {
        Self {
            pins,
            cycle_time: Time::cycle(shape.preset),
            beat_time: Time::to_send(shape.preset.beat_bytes(), shape.preset.link_mbit_s()),
            wire_time: shape.wire,
            free_at: Time::ZERO,
            outgoing: Wire::default(),
            incoming: Wire::default(),
        }
    }

    pub fn next_work(&self, model: &Model, now: Cycle) -> Option<Cycle> {
        if self.pins.beat(model).is_some() {
            return Some(now);
        }
        let beat = self.incoming.beats.front().map(|beat| beat.0);
        beat.into_iter().chain(self.incoming.credits.front().map(|credit| credit.0)).min()
    }

    pub fn drive(&mut self, model: &mut Model, cycle: Cycle, jitter: Jitter) {
        let now = self.cycle_time * cycle;
        let arrival = |sent: Time| (sent + self.wire_time).0.div_ceil(self.cycle_time.0);

        let ready = self.free_at < now + self.cycle_time && !jitter.stalls(cycle, 0);
        self.pins.set_ready(model, ready);
        if let Some(Beat { channel, last, data }) = self.pins.beat(model).filter(|_| ready) {
            self.free_at = self.free_at.max(now) + self.beat_time;
            let mut beat = SentBeat { data: [0; 64], last, channel };
            beat.data[..data.len()].copy_from_slice(data);
            self.outgoing.beats.push_back((arrival(self.free_at), beat));
        }
        let credits = self.pins.credits(model);
        if credits != 0 {
            self.outgoing.credits.push_back((arrival(now + self.cycle_time), credits));
        }

        let due = self.incoming.beats.pop_front_if(|beat| beat.0 <= cycle);
        let beat =
            due.as_ref().map(|(_, b)| Beat { channel: b.channel, last: b.last, data: &b.data });
        self.pins.set_beat(model, beat);
        let credits = self.incoming.credits.pop_front_if(|credit| credit.0 <= cycle);
        self.pins.set_credits(model, credits.map_or(0, |credit| credit.1));
    }
}
