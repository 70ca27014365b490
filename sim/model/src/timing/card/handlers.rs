//! Keeps the handlers' cycles in step with the card's time.

use super::{Surroundings, TimedCard, delays};
use matchwire_fabric::{Output, Time};

impl TimedCard {
    pub(super) fn run_handlers(&mut self, world: &mut Surroundings) -> bool {
        if self.card.handlers.is_none() {
            return false;
        }
        let (now, cycle, beat) = (world.now, self.cycles(1), self.shape.preset.beat_bytes());
        let before = |at: Time, cycles: u64| at.0.div_ceil(cycle.0).saturating_sub(cycles);
        let left = self.written_at.max(self.shape.pcie) - self.shape.pcie;
        let writable_at = before(self.writer_free_at, 1).max(before(left, delays::WRITES_AHEAD));
        let has_worked = self.card.run_handlers(now.0 / cycle.0, writable_at, before(left, 0));
        if has_worked {
            self.collect_writes(world, |bytes| now + cycle * bytes.div_ceil(beat) as u64);
        }
        let Some(handlers) = &mut self.card.handlers else { return false };
        let jobs = handlers.traces.drain(..);
        world.outputs.extend(jobs.map(|trace| Output::Job { node: self.node, at: now, trace }));
        has_worked
    }

    /// Follows whatever may have become a job, whose header has come at `head` and whose last beat
    /// comes at `tail`. Says whether it has.
    pub(super) fn time_job(&mut self, head: Time, tail: Time, delay: u64) -> bool {
        let Some(handlers) = &mut self.card.handlers else { return false };
        let cycle = Time::cycle(self.shape.preset);
        handlers.scheduler.time_newest([head, tail].map(|at| at.0.div_ceil(cycle.0) + delay))
    }

    pub(super) fn await_handlers(&mut self, world: &mut Surroundings) {
        if let Some(cycle) = self.card.handlers.as_ref().and_then(|handlers| handlers.alarm) {
            self.wait_until(self.cycles(cycle), world);
        }
    }
}
