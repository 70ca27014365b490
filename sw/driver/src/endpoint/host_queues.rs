//! The driver's own copy of the two queues, and the matching that it does there.
//!
//! Its unexpected queue has every message that the card has announced, and those of neighbours. Its
//! posted queue has the receives that a neighbour's message could take. If the card holds no entries,
//! these are the only queues.

use super::receives::post_command;
use super::{Endpoint, SCHEDULE_CONTEXTS};
use crate::{Bus, Completion, Cookie, Error, Outcome, Wanted, Work};
use matchwire_spec::{Entry, MatchTrace, NetAddress, Role};
use matchwire_table::{Age, Map, MatchList};
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct HostQueues {
    pub posted: MatchList,
    pub unexpected: MatchList,
    /// By cookie, those of `posted` that are on the card too.
    pub also_on_card: Map<u32, Age>,
    /// Messages that have yet to search `posted`, oldest first.
    arrivals: VecDeque<Entry>,
    /// The receive that the first of them wants, and that the card has been asked to give up.
    recalled: Option<u32>,
}

impl<B: Bus> Endpoint<B> {
    /// Whether the card holds no entries, and hands each message to the driver.
    pub(super) fn matches_on_host(&self) -> bool {
        self.grant.setup.match_entries == 0
    }

    /// Whether only the card matches in this context.
    pub(super) fn is_for_schedules(&self, context: u16) -> bool {
        context >= SCHEDULE_CONTEXTS && !self.matches_on_host()
    }

    /// Whether the card has an entry for this unexpected message, or a spilled one.
    pub(super) fn card_knows(&self, message: &Entry) -> bool {
        !self.matches_on_host() && !self.goes_by_memory(NetAddress(message.origin), message.context)
    }

    /// Takes a message that the card has not matched, and never will.
    pub(super) fn match_arrival(&mut self, message: Entry) -> Result<(), Error> {
        self.queues.arrivals.push_back(message);
        self.match_arrivals()
    }

    fn match_arrivals(&mut self) -> Result<(), Error> {
        while self.queues.recalled.is_none()
            && let Some(message) = self.queues.arrivals.pop_front()
        {
            let HostQueues { posted, also_on_card, arrivals, recalled, .. } = &mut self.queues;
            let age = posted.find(&message);
            let receive = age.and_then(|age| posted.get(age));
            if let Some(receive) = receive.filter(|one| also_on_card.contains_key(&one.cookie)) {
                // A message from the network may have taken it already.
                arrivals.push_front(message);
                *recalled = Some(receive.cookie);
                self.deferred
                    .push_back(post_command(Entry { role: Role::Cancel, ..receive }).encode());
                break;
            }
            age.map(|age| posted.remove(age));
            if receive.is_none() {
                self.keep_unexpected(message);
            }
            self.record_search(&message, receive.as_ref());
            receive.map_or(Ok(()), |receive| self.pair(message, receive))?;
        }
        Ok(())
    }

    /// Takes a message that has joined the card's unexpected queue. Says whether it has kept it.
    pub(super) fn index_announced(&mut self, message: Entry) -> Result<bool, Error> {
        if self.is_for_schedules(message.context) {
            return Ok(false);
        }
        let Some(cookie) = self.unanswered.foresee(&message, self.command_ring.head()) else {
            self.keep_unexpected(message);
            return Ok(true);
        };
        self.receives_from_host += 1;
        self.complete_once_landed(&message, Cookie(cookie));
        self.forget_receive(cookie).map(|()| false)
    }

    /// The card has given an unexpected message to a receive, or an RTS to one that waited. Says
    /// whether that is news, since the driver may have foreseen it.
    pub(super) fn card_paired(&mut self, message: &Entry, cookie: u32) -> Result<bool, Error> {
        if !message.rts && self.unanswered.was_foreseen(cookie) {
            return Ok(false);
        }
        // No receive waits while a message that fits it does, so one with this key is the one.
        let unexpected = &mut self.queues.unexpected;
        if let Some(age) = unexpected.find(&Wanted::by(message).search(Role::Claim)) {
            self.meter.record(Work::Lookup);
            unexpected.remove(age);
        }
        self.card_ended(cookie).map(|()| true)
    }

    /// The card has found a message for this receive.
    pub(super) fn card_ended(&mut self, cookie: u32) -> Result<(), Error> {
        self.unanswered.answered(cookie);
        self.forget_receive(cookie)
    }

    pub(super) fn card_cancelled(&mut self, cookie: u32) -> Result<(), Error> {
        if self.queues.recalled != Some(cookie) {
            let outcome = Outcome::Cancelled;
            self.completions.push_back(Completion { cookie: Cookie(cookie), outcome });
            return self.card_ended(cookie);
        }
        // The neighbour's message wins, even if the program has cancelled the receive too.
        self.unanswered.answered(cookie);
        self.queues.also_on_card.remove(&cookie);
        self.queues.recalled = None;
        self.match_arrivals()
    }

    /// Counts a search that the card has had no part in, or will hear of only by a `Retire`.
    pub(super) fn record_search(&mut self, search: &Entry, found: Option<&Entry>) {
        let trace = MatchTrace::new(search, found);
        self.meter.record(Work::Search(trace));
        if !found.is_some_and(|found| found.role == Role::Message && self.card_knows(found)) {
            self.tally.count(&trace, self.grant.setup.eager_limit);
        }
        self.tally.note_lengths(&self.queues);
    }

    fn forget_receive(&mut self, cookie: u32) -> Result<(), Error> {
        let Some(age) = self.queues.also_on_card.remove(&cookie) else { return Ok(()) };
        self.queues.posted.remove(age);
        self.queues.recalled.take_if(|recalled| *recalled == cookie);
        self.match_arrivals()
    }

    fn keep_unexpected(&mut self, message: Entry) {
        self.queues.unexpected.push(message);
        if !self.absent.is_empty() {
            Wanted::accepting(&message).iter().for_each(|wanted| _ = self.absent.remove(wanted));
        }
    }
}
