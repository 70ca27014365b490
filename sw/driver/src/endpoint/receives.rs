//! Receives, probes and cancels.

use super::{Endpoint, words};
use crate::completion::Half;
use crate::overflow_buffers::PayloadId;
use crate::{
    Address, Buffered, Bus, Completion, Cookie, Error, Message, Outcome, Receipt, Span, Wanted,
    Work,
};
use matchwire_spec::{
    COUNTER_COOKIES, Entry, MatchTrace, NetAddress, Opcode, PostCommand, RdmaReadCommand, Role,
};

/// The most failed probes to remember.
const MOST_ABSENT: usize = 4096;

/// A probe or claim that the card has yet to answer, and then its answer.
pub(super) enum Probing {
    Asked(Entry),
    Answered(Option<Message>),
}

impl<B: Bus> Endpoint<B> {
    /// Receives a message.
    pub fn post(&mut self, wanted: Wanted, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        let (address, length) = self.checked(buffer)?;
        self.search(Entry { address, length, cookie: cookie.0, ..wanted.search(Role::Receive) })
    }

    /// Withdraws a receive. It completes as cancelled, unless it has met its message already.
    pub fn cancel(&mut self, wanted: Wanted, Cookie(cookie): Cookie) -> Result<(), Error> {
        self.search(Entry { cookie, ..wanted.search(Role::Cancel) })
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

    /// After a probe or claim has failed, waits until it is worth another, or for a completion.
    pub fn await_arrival(&mut self, wanted: Wanted) -> Result<(), Error> {
        while self.lacks(wanted) && self.completions.is_empty() {
            self.issue_deferred()?;
            self.await_completion()?;
        }
        Ok(())
    }

    /// Receives a message that has been claimed.
    pub fn receive(&mut self, message: Message, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        self.deliver(message, buffer, cookie)?;
        self.issue_deferred()
    }

    /// Copies as much of a buffered payload as fits, and frees its room.
    pub fn collect(&mut self, buffered: Buffered, buffer: &mut [u8]) -> Result<(), Error> {
        if self.shares_memory_with(buffered.origin) {
            return self.collect_from_neighbour(buffered, buffer);
        }
        let bytes = buffer.len().min(buffered.length as usize);
        self.overflow_buffers.take(
            &mut self.bus,
            &mut *self.meter,
            buffered.id,
            &mut buffer[..bytes],
        )?;
        self.give_credit(buffered.origin, buffered.length);
        self.rescue_dry_card()?;
        self.issue_deferred()
    }

    pub(super) fn complete_once_landed(&mut self, id: PayloadId, message: &Entry, cookie: Cookie) {
        let buffered = Buffered { id, origin: NetAddress(message.origin), length: message.length };
        let completion =
            Completion { cookie, outcome: Outcome::Buffered(Receipt::of(message), buffered) };
        if self.overflow_buffers.has_landed(id) {
            self.completions.push_back(completion);
        } else {
            self.landing.insert(id, completion);
        }
    }

    pub(super) fn note_arrival(&mut self, message: &Entry) {
        for wanted in Wanted::accepting(message) {
            self.absent.remove(&wanted);
        }
    }

    pub(super) fn probed(&mut self, found: Option<Entry>) {
        let Some(Probing::Asked(search)) = self.probing else { return };
        let message = found.map(|entry| match search.role {
            Role::Claim => self.claimed(entry),
            _ => Message { entry, id: None },
        });
        if let Some(entry) = found {
            // The card knows of a long eager message before its `Buffered` comes.
            self.note_arrival(&entry);
        } else {
            if self.absent.len() == MOST_ABSENT {
                self.absent.clear();
            }
            self.absent.insert(Wanted::by(&search));
        }
        self.probing = Some(Probing::Answered(message));
    }

    /// Does the matcher's work in software, for a card that holds no entries.
    pub(super) fn match_on_host(&mut self, search: Entry) -> Result<(), Error> {
        let Some(queues) = &mut self.on_host else { return Ok(()) };
        let searched = &mut queues[search.role.searches() as usize];
        let found = searched.find(&search).and_then(|age| searched.hit(age, search.role));
        if let (None, Some(queue)) = (found, search.role.joins()) {
            queues[queue as usize].push(search);
        }
        self.meter.record(Work::Search(MatchTrace::new(&search, found.as_ref())));
        self.act_on_search(search, found)
    }

    /// Does what the card would, after a search that the driver has made.
    pub(super) fn act_on_search(
        &mut self,
        search: Entry,
        found: Option<Entry>,
    ) -> Result<(), Error> {
        match (search.role, found) {
            (Role::Probe | Role::Claim, _) => self.probed(found),
            (_, None) | (Role::Retire, _) => {}
            (Role::Cancel, Some(Entry { cookie, .. })) => {
                let cookie = Cookie(cookie);
                self.completions.push_back(Completion { cookie, outcome: Outcome::Cancelled });
            }
            (Role::Message, Some(receive)) => return self.pair(search, receive),
            (Role::Receive, Some(message)) => return self.pair(message, search),
        }
        Ok(())
    }

    /// A loop of probes asks the card again only when a message that could fit has come.
    fn look(&mut self, wanted: Wanted, role: Role) -> Result<Option<Message>, Error> {
        // The host's own queues know only of the messages whose completions it has taken.
        while (self.lacks(wanted) || self.on_host.is_some()) && self.poll_completion()? {}
        self.issue_deferred()?;
        if self.lacks(wanted) {
            return Ok(None);
        }
        self.probing = Some(Probing::Asked(wanted.search(role)));
        self.search(wanted.search(role))?;
        loop {
            match self.probing.take_if(|probing| matches!(probing, Probing::Answered(_))) {
                Some(Probing::Answered(message)) => return Ok(message),
                _ => self.await_completion()?,
            }
        }
    }

    fn search(&mut self, search: Entry) -> Result<(), Error> {
        if self.on_host.is_some() {
            self.match_on_host(search)?;
            return self.issue_deferred();
        }
        let search @ Entry { clear_of_messages, clear_of_receives, .. } = self.cleared(search);
        let epoch = self.epoch.stamp();
        let command =
            PostCommand { clear_of_messages, clear_of_receives, epoch, ..post_command(search) };
        self.issue(command.encode())
    }

    fn claimed(&mut self, entry: Entry) -> Message {
        Message { entry, id: (!entry.rts).then(|| self.payload_ids.id(Half::Claimed, &entry)) }
    }

    fn pair(&mut self, message: Entry, receive: Entry) -> Result<(), Error> {
        let buffer = Span { address: Address(receive.address), bytes: receive.length as usize };
        let message = self.claimed(message);
        self.deliver(message, buffer, Cookie(receive.cookie))
    }

    fn deliver(&mut self, message: Message, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        let (address, room) = self.checked(buffer)?;
        if self.shares_memory_with(NetAddress(message.entry.origin)) {
            self.deliver_from_neighbour(message, buffer, cookie);
            return Ok(());
        }
        if let Some(id) = message.id {
            self.complete_once_landed(id, &message.entry, cookie);
            return Ok(());
        }
        let rdma_read = RdmaReadCommand {
            opcode: Opcode::RdmaRead,
            words: words(&[]),
            node: message.entry.origin,
            remote_address: message.entry.address,
            remote_cookie: message.entry.cookie,
            length: message.entry.length.min(room),
            address,
            cookie: cookie.0,
            reserved: 0,
        };
        // The card counts the end of a schedule's receive, and tells the driver nothing.
        if cookie.0 < COUNTER_COOKIES {
            self.rendezvous.half(cookie.0, Some(message.receipt()));
        }
        self.deferred.push_back(rdma_read.encode());
        Ok(())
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
