//! A link's serialiser and wire, on the pins of one end.

use crate::LinkPins;
use crate::credit_watch::CreditWatch;
use crate::device::{Cycle, Jitter};
use crate::tap::Tap;
use matchwire_fabric::{Framing, Harm, Hazard, LinkUse, Shape, Time, Transfer};
use matchwire_spec::{End, MAX_BUFFERS};
use matchwire_verilated::Model;
use rand::Rng;
use std::collections::VecDeque;

/// A port on a long wire says that it is down before any answer could have come. So a link is dead
/// only when that has lasted for this many crossings.
const CROSSINGS_TILL_DEAD: u64 = 32;

/// Transfers, each with the cycle in which it arrives.
pub type Wire = VecDeque<(Cycle, Transfer)>;

pub struct LinkEnd {
    pub end: End,
    pub outgoing: Wire,
    pub incoming: Wire,
    pub usage: LinkUse,
    /// Since when the link counts as dead.
    pub died: Option<Cycle>,
    pub tap: Option<Box<Tap>>,
    pins: LinkPins,
    framing: Framing,
    period: Time,
    wire_time: Time,
    /// When the serialiser will have sent the last transfer that it took.
    free_at: Time,
    hazard: Hazard,
    credit: CreditWatch,
    /// By far buffer, the harm that awaits the present packet. `None` between packets.
    fates: [Option<Option<Harm>>; MAX_BUFFERS],
    last_driven: Cycle,
    last_up: Cycle,
}

/// Nothing that leaves one end in a cycle reaches the other in fewer cycles than this.
pub fn lookahead(shape: &Shape) -> Cycle {
    1 + shape.wire.0.div_ceil(Time::cycle(shape.preset).0)
}

impl LinkEnd {
    pub fn new(end: End, pins: LinkPins, shape: &Shape) -> Self {
        Self {
            end,
            outgoing: Wire::new(),
            incoming: Wire::new(),
            usage: LinkUse::default(),
            died: None,
            tap: None,
            pins,
            framing: Framing::of(shape, end),
            period: Time::cycle(shape.preset),
            wire_time: shape.wire,
            free_at: Time::ZERO,
            hazard: Hazard::new(shape.faults, end),
            credit: CreditWatch::default(),
            fates: Default::default(),
            last_driven: 0,
            last_up: 0,
        }
    }

    /// When the next transfer comes in.
    pub fn next_arrival(&self) -> Option<Cycle> {
        self.incoming.front().map(|(cycle, _)| *cycle)
    }

    #[inline]
    pub fn drive(&mut self, model: &mut Model, cycle: Cycle, jitter: Jitter) {
        let period = self.period;
        let now = period * cycle;
        self.watch(model, cycle);

        let ready = self.free_at < now + period && !jitter.stalls(cycle, 0);
        self.pins.set_ready(model, ready);
        if ready && self.pins.is_offering(model) {
            self.send(model, now);
        }
        let due = self.incoming.front().filter(|(arrival, _)| *arrival <= cycle);
        self.pins.set_transfer(model, due.map(|(_, transfer)| transfer));
        if let Some(beats) = due.and_then(|(_, transfer)| self.credit.received(transfer)) {
            self.usage.held.set(now, beats);
        }
        if due.is_some() {
            self.incoming.pop_front();
        }
    }

    fn send(&mut self, model: &Model, now: Time) {
        let Some(transfer) = self.pins.transfer(model) else { return };
        let duration = transfer.duration(self.framing);
        let left = self.free_at.max(now);
        self.free_at = left + duration;
        self.usage.busy += duration;
        if !transfer.sideband.empty {
            self.usage.bytes += self.framing.preset.beat_bytes() as u64;
        }
        if let Some(beats) = self.credit.sent(&transfer) {
            self.usage.held.set(now, beats);
        }
        let arrival = self.free_at.max(now + self.period) + self.wire_time;
        if let Some(tap) = self.tap.as_mut().filter(|_| !transfer.sideband.empty) {
            tap.see(&transfer, self.framing.preset.beat_bytes(), left, arrival);
        }
        if let Some(survivor) = self.expose(transfer, now) {
            self.outgoing.push_back((arrival.0.div_ceil(self.period.0), survivor));
        }
    }

    /// Reads the status pins, which have held still through any cycles that were skipped.
    fn watch(&mut self, model: &Model, cycle: Cycle) {
        let period = self.period;
        if self.pins.is_starved(model) {
            self.usage.stalled += period * (cycle - self.last_driven);
        }
        self.last_driven = cycle;
        self.usage.replays += u64::from(self.pins.starts_replay(model));
        if !self.pins.is_down(model) {
            self.last_up = cycle;
        } else if period * (cycle - self.last_up) > self.wire_time * CROSSINGS_TILL_DEAD {
            self.died.get_or_insert(cycle);
        }
    }

    /// What the wire leaves of a transfer. A packet's harm strikes one of its beats.
    fn expose(&mut self, mut transfer: Transfer, now: Time) -> Option<Transfer> {
        let harm = if transfer.sideband.empty {
            self.hazard.draw(now)
        } else {
            let fate = &mut self.fates[usize::from(transfer.channel)];
            let awaited = fate.get_or_insert_with(|| self.hazard.draw(now));
            let harm = awaited.take_if(|_| transfer.last || self.hazard.random.random_ratio(1, 16));
            fate.take_if(|_| transfer.last);
            harm
        };
        if let Some(harm) = harm {
            self.usage.count(harm);
            if harm == Harm::Drop {
                return None;
            }
            transfer.corrupt(self.framing, &mut self.hazard.random);
        }
        Some(transfer)
    }
}
