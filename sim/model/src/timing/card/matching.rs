//! When a card's matcher answers, and when it stops waiting for a host.

use super::{Surroundings, TimedCard, delays};
use matchwire_fabric::{Output, Time};
use matchwire_spec::{ContextId, MatchTrace, Role};

impl TimedCard {
    /// Charges the search that the card has just made, if any. Says when the card can go on.
    pub(super) fn search(&mut self, world: &mut Surroundings) -> Time {
        let Some(trace) = self.card.next_trace() else { return world.now };
        let priced = self.baseline.as_mut().and_then(|(baseline, lists)| {
            Some(baseline.price(lists.open(ContextId(trace.owner)).record(&trace)?))
        });
        let start = self.matcher_free_at.max(world.now);
        let is_buffered = trace.role == Role::Message && !trace.hit && !trace.rts;
        let interval = if is_buffered { delays::BUFFER_INTERVAL } else { delays::MATCH_INTERVAL };
        self.matcher_free_at = start + priced.unwrap_or(self.cycles(interval));
        let at = start + priced.unwrap_or(self.cycles(delays::MATCH));
        self.answered_at = at;
        let trace = MatchTrace { cycles: delays::MATCH as u16, ..trace };
        world.outputs.push(Output::Match { node: self.node, at, trace });
        at
    }

    /// From when another search can line up for the matcher. A baseline has no such line.
    pub(super) fn line_free_at(&self) -> Time {
        let line = if self.baseline.is_some() { 0 } else { delays::LINED_UP };
        self.matcher_free_at.max(self.cycles(line)) - self.cycles(line)
    }

    /// Parks the context for which the matcher has waited long enough.
    pub(super) fn park(&mut self, world: &mut Surroundings) -> bool {
        let Some((wait, cycles)) = self.card.patience() else { return false };
        self.parks_at.take_if(|(earlier, _)| *earlier != wait);
        let end = world.now.max(self.writer_free_at) + self.cycles(cycles.into());
        let (_, end) = *self.parks_at.get_or_insert((wait, end));
        if self.wait_until(end, world) {
            return false;
        }
        self.card.lose_patience();
        true
    }
}
