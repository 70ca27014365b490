//! When a card's accumulators do what they do: one pass through their ALU at a time.

use super::{Flight, Surroundings, TimedCard, delays};
use crate::Turn;
use matchwire_spec::VirtualChannel;

impl TimedCard {
    pub(super) fn accumulate(&mut self, world: &mut Surroundings) -> bool {
        if !self.card.may_accumulate() || self.wait_until(self.accumulators_free_at, world) {
            return false;
        }
        let Some(Turn { passes, bytes, has_sent, goes_on }) = self.card.run_accumulators() else {
            return false;
        };
        let beats = bytes.div_ceil(self.shape.preset.beat_bytes()) as u64;
        let alu = if beats == 0 { 0 } else { delays::ALU };
        if has_sent {
            let ready = world.now + self.cycles(alu);
            self.ready_since[VirtualChannel::Request as usize].get_or_insert(ready);
        }
        let choosing = delays::CHOICE + if goes_on { delays::ROUND } else { 0 };
        let done = world.now + self.cycles(choosing + passes * (delays::PASS + alu + beats));
        self.accumulators_free_at = done;
        let (cycle, beat) = (self.cycles(1), self.shape.preset.beat_bytes());
        self.collect_writes(world, |written| {
            done + cycle * (delays::OUTCOME + (written / beat) as u64)
        });
        true
    }

    /// A partial cannot be in its slot before all its `beats` have come.
    pub(super) fn await_partial(&mut self, flight: Flight, beats: usize) {
        let start = flight.tail.max(self.cycles(beats as u64)) - self.cycles(beats as u64);
        self.accumulators_free_at = self.accumulators_free_at.max(start);
    }
}
