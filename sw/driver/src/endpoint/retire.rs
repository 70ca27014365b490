//! Telling the card, in batches, of the unexpected messages that the driver has received by itself.

use super::{Endpoint, words};
use crate::{Bus, Error, Wanted};
use matchwire_spec::{Entry, Opcode, Queue, RETIRE_KEYS, RetireCommand, Role};

/// As many as a line holds.
const MOST_UNRETIRED: usize = 2 * RETIRE_KEYS;

impl<B: Bus> Endpoint<B> {
    /// Notes a message that has left the driver's queue and not the card's.
    pub(super) fn retire(&mut self, message: &Entry) {
        // The card must ask about a spilled one. Many in the ring would outrun the hand-overs.
        if self
            .unretired
            .last()
            .is_some_and(|last| self.spilled[Queue::Unexpected as usize].fits(last))
        {
            self.defer_retires();
        }
        self.unretired.push(Wanted::by(message).search(Role::Retire));
        // Those keep entries of the card, which a small one cannot spare.
        let most = MOST_UNRETIRED.min(self.grant.setup.own_entries() as usize / MOST_UNRETIRED);
        if message.rts || self.unretired.len() >= most {
            self.defer_retires();
        }
    }

    pub(super) fn retires_may_ask(&self) -> bool {
        !self.unretired.is_empty() && !self.spilled[Queue::Unexpected as usize].is_empty()
    }

    /// Puts them before any later command. Every search for a message must come behind them.
    #[inline]
    pub(super) fn defer_retires(&mut self) {
        if !self.unretired.is_empty() {
            let mut all = std::mem::take(&mut self.unretired);
            all.sort_by_key(|search| search.context);
            let contexts = all.chunk_by(|a, b| a.context == b.context);
            contexts
                .flat_map(|all| all.chunks(RETIRE_KEYS))
                .for_each(|some| self.defer_retire(some));
            all.clear();
            self.unretired = all;
        }
    }

    /// Tells the card of all that the driver has received by itself. Call it before the job ends.
    pub fn issue_retires(&mut self) -> Result<(), Error> {
        self.defer_retires();
        self.issue_all_but(0)
    }

    fn defer_retire(&mut self, searches: &[Entry]) {
        let command = RetireCommand {
            opcode: Opcode::Retire,
            words: words(&[]),
            clear_of_messages: searches.iter().all(|search| self.spilled_messages_spare(search)),
            epoch: self.epoch.stamp(),
            context: searches[0].context,
            ..RetireCommand::default()
        };
        let keys = Vec::from_iter(searches.iter().map(|search| (search.source, search.tag)));
        self.deferred.push_back(command.with_keys(&keys).encode());
    }
}
