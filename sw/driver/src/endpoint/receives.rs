//! Receives, probes and cancels.

use super::host_queues::HostQueues;
use super::{Endpoint, words};
use crate::{Bus, Completion, Cookie, Error, Message, Outcome, Receipt, Span, Wanted, Work};
use matchwire_spec::{Entry, Opcode, PostCommand, Role};
use matchwire_table::Age;
use std::time::Duration;

/// The most failed probes to remember.
const MOST_ABSENT: usize = 4096;

/// Where the messages that a receive accepts can come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Senders {
    ThisNode,
    OtherNodes,
    Anywhere,
}

impl<B: Bus> Endpoint<B> {
    /// Receives a message.
    pub fn post(&mut self, wanted: Wanted, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        self.post_for(Senders::Anywhere, wanted, buffer, cookie)
    }

    /// The same for a caller that knows more. The receive waits only where its message can come.
    pub fn post_for(
        &mut self,
        senders: Senders,
        wanted: Wanted,
        buffer: Span,
        Cookie(cookie): Cookie,
    ) -> Result<(), Error> {
        let (address, length) = self.checked(buffer)?;
        let receive = Entry { address, length, cookie, ..wanted.search(Role::Receive) };
        if self.is_for_schedules(wanted.context) {
            return self.ask_card(receive);
        }
        let senders = match senders {
            _ if self.matches_on_host() => Senders::ThisNode,
            _ if self.neighbours.is_none() => Senders::OtherNodes,
            senders => senders,
        };
        // Otherwise a row of receives would leave the card's answers unread, and its questions too.
        if senders != Senders::ThisNode && self.unanswered.is_full() || self.retires_may_ask() {
            while self.poll_completion()? {}
        }
        if senders == Senders::OtherNodes && self.unanswered.has_forgotten() {
            return self.post_on_card(receive, self.queues.unexpected.is_empty());
        }
        // The card can choose among its own messages, but knows of no neighbour's.
        let oldest = match senders {
            Senders::OtherNodes => self.oldest_for(&receive),
            _ => self.surely_oldest_for(&receive)?,
        };
        match oldest {
            Some((age, message)) if !self.is_in_doubt(&message) => {
                self.take_unexpected(&receive, age, &message);
                self.pair(message, receive)?;
            }
            None if senders == Senders::ThisNode => {
                self.queues.posted.push(receive);
                self.record_search(&receive, None);
            }
            _ => {
                if senders == Senders::Anywhere {
                    self.queues.also_on_card.insert(cookie, self.queues.posted.push(receive));
                }
                if senders == Senders::Anywhere || !self.queues.unexpected.is_empty() {
                    self.meter.record(Work::Lookup);
                }
                return self.post_on_card(receive, oldest.is_none());
            }
        }
        self.issue_unless_batching()
    }

    /// Withdraws a receive. It completes as cancelled, unless it has met its message already.
    pub fn cancel(&mut self, wanted: Wanted, cookie: Cookie) -> Result<(), Error> {
        // A message that has come wins, as it would on the card.
        while !self.queues.posted.is_empty() && self.poll_completion()? {}
        let cookie = self.attachments.on_card(cookie);
        let search = Entry { cookie: cookie.0, ..wanted.search(Role::Cancel) };
        let HostQueues { posted, also_on_card, .. } = &mut self.queues;
        let age = posted.find(&search).filter(|_| !also_on_card.contains_key(&cookie.0));
        let found = age.and_then(|age| posted.remove(age));
        if found.is_none() && !self.matches_on_host() {
            return self.ask_card(search);
        }
        self.record_search(&search, found.as_ref());
        self.completions.extend(found.map(|_| Completion { cookie, outcome: Outcome::Cancelled }));
        self.issue_deferred()
    }

    /// The message that a receive would take now.
    pub fn probe(&mut self, wanted: Wanted) -> Result<Option<Receipt>, Error> {
        Ok(self.look(wanted, Role::Probe)?.map(|message| message.receipt()))
    }

    /// The same, but no other receive can take that message.
    pub fn claim(&mut self, wanted: Wanted) -> Result<Option<Message>, Error> {
        self.look(wanted, Role::Claim)
    }

    /// Whether a probe or claim has failed, and no completion taken since has brought such a
    /// message.
    pub fn lacks(&self, wanted: Wanted) -> bool {
        self.absent.contains(&wanted)
    }

    /// After a probe or claim has failed, waits until it is worth another, for a completion, or
    /// until `timeout` has run out.
    pub fn await_arrival(
        &mut self,
        wanted: Wanted,
        mut timeout: Option<Duration>,
    ) -> Result<(), Error> {
        while self.lacks(wanted) && self.completions.is_empty() && timeout != Some(Duration::ZERO) {
            self.defer_retires();
            self.issue_deferred()?;
            if self.lacks(wanted) && self.completions.is_empty() {
                match timeout {
                    None => self.await_completion()?,
                    Some(_) => timeout = Some(self.await_any(None, timeout)?.unwrap_or_default()),
                }
            }
        }
        Ok(())
    }

    /// Returns once the card has answered for every search so far. Any probe will do for that.
    pub(super) fn catch_up_with_card(&mut self, wanted: Wanted) -> Result<(), Error> {
        self.is_probing = true;
        self.ask_card(wanted.search(Role::Probe))?;
        while self.is_probing {
            self.issue_all_but(0)?;
            if self.is_probing {
                self.await_completion()?;
            }
        }
        Ok(())
    }

    pub(super) fn probed(&mut self) {
        self.is_probing = false;
        self.unanswered.all_answered();
    }

    /// A loop of probes searches again only when a message that could fit has come.
    fn look(&mut self, wanted: Wanted, role: Role) -> Result<Option<Message>, Error> {
        // The driver knows only of the messages whose completions it has taken.
        while self.poll_completion()? {}
        self.issue_deferred()?;
        if self.lacks(wanted) {
            return Ok(None);
        }
        let search = wanted.search(role);
        let Some((age, entry)) = self.surely_oldest_for(&search)? else {
            self.record_search(&search, None);
            if self.absent.len() == MOST_ABSENT {
                self.absent.clear();
            }
            self.absent.insert(wanted);
            return Ok(None);
        };
        if role == Role::Probe {
            self.record_search(&search, Some(&entry));
            return Ok(Some(Message { entry, id: None }));
        }
        self.take_unexpected(&search, age, &entry);
        let message = self.claimed(entry);
        self.issue_unless_batching().map(|()| Some(message))
    }

    fn oldest_for(&mut self, search: &Entry) -> Option<(Age, Entry)> {
        let age = self.queues.unexpected.find(search)?;
        Some((age, self.queues.unexpected.get(age)?))
    }

    /// The same, but never a message that an earlier receive may take.
    fn surely_oldest_for(&mut self, search: &Entry) -> Result<Option<(Age, Entry)>, Error> {
        match self.oldest_for(search) {
            Some((_, message)) if self.is_in_doubt(&message) => {
                self.catch_up_with_card(Wanted::by(search)).map(|()| self.oldest_for(search))
            }
            oldest => Ok(oldest),
        }
    }

    fn is_in_doubt(&self, message: &Entry) -> bool {
        self.card_knows(message) && self.unanswered.may_take(message)
    }

    fn take_unexpected(&mut self, search: &Entry, age: Age, message: &Entry) {
        self.queues.unexpected.remove(age);
        self.receives_from_host += 1;
        self.record_search(search, Some(message));
        if self.card_knows(message) {
            self.retire(message);
        } else {
            self.note_wait(message);
        }
    }

    fn post_on_card(&mut self, receive: Entry, is_first_in_line: bool) -> Result<(), Error> {
        if receive.length > self.grant.setup.eager_limit {
            self.meter.record(Work::Register);
        }
        self.meter.record(Work::Post);
        self.unanswered.push(&receive, is_first_in_line);
        self.ask_card(receive)
    }

    fn ask_card(&mut self, search: Entry) -> Result<(), Error> {
        self.defer_retires();
        let search @ Entry { clear_of_messages, clear_of_receives, .. } = self.cleared(search);
        let epoch = self.epoch.stamp();
        let command =
            PostCommand { clear_of_messages, clear_of_receives, epoch, ..post_command(search) };
        self.issue(command.encode())
    }
}

pub(super) fn post_command(search: Entry) -> PostCommand {
    let Entry { any_source, any_tag, context, source, tag, length, address, cookie, .. } = search;
    let opcode = match search.role {
        Role::Probe => Opcode::Probe,
        Role::Claim => Opcode::Claim,
        Role::Cancel => Opcode::Cancel,
        Role::Retire => Opcode::Retire,
        Role::Receive | Role::Message => Opcode::Post,
    };
    let key = PostCommand { any_source, any_tag, context, source, tag, ..Default::default() };
    PostCommand { opcode, words: words(&[]), length, address, cookie, ..key }
}
