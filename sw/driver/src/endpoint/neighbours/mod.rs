//! The ranks of this node, as the driver reaches them through shared memory.
//!
//! They meet that way, and their messages go that way.

mod messages;
mod note;
mod reads;

use super::Endpoint;
use crate::inboxes::Streams;
use crate::user::Watch;
use crate::{Bus, Cookie, Error, Inboxes, Outcome, Work};
use matchwire_spec::{ContextId, NetAddress};
use messages::{Messages, Peer};
use note::{NOTE_BYTES, Note};
use reads::Reads;

const FIRST: ContextId = ContextId(0);

pub(super) struct Neighbours {
    own: NetAddress,
    streams: Streams,
    /// These two are by context. What has come of a note that is not whole yet.
    unread: Vec<Vec<u8>>,
    peers: Vec<Peer>,
    messages: Messages,
    reads: Reads,
    meeting: Option<Meeting>,
    /// `Note::Meeting`s that have come, and that no meeting has used.
    arrivals: usize,
}

struct Meeting {
    cookie: Cookie,
    /// All have come, and it remains only to tell them.
    is_full: bool,
}

impl<B: Bus> Endpoint<B> {
    /// For the rank at `own`, on a node of so many. Every rank of the node must be given the same.
    pub fn with_neighbours(
        self,
        memory: Box<dyn Inboxes + Send>,
        own: NetAddress,
        ranks: usize,
    ) -> Self {
        let neighbours = Neighbours {
            own,
            streams: Streams::new(memory, own.context(), ranks, self.grant.setup.share_bytes),
            unread: vec![Vec::new(); ranks],
            peers: (0..ranks).map(|_| Peer::default()).collect(),
            messages: Messages::default(),
            reads: Reads::default(),
            meeting: None,
            arrivals: 0,
        };
        Self { neighbours: Some(Box::new(neighbours)), ..self }
    }

    /// A barrier of the node's ranks, which sends no packet and counts as no message. It completes
    /// once all have called it, and the next must not start before that.
    pub fn meet_node(&mut self, cookie: Cookie) {
        let Some(neighbours) = &mut self.neighbours else {
            return self.finish(cookie, Outcome::Done);
        };
        neighbours.meeting = Some(Meeting { cookie, is_full: false });
        if neighbours.own.context() != FIRST {
            self.tell_neighbour(FIRST, Note::Meeting);
        }
        self.tend_meeting();
    }

    /// What changes when a neighbour writes.
    #[inline]
    pub(super) fn neighbour_watch(&self) -> Option<Watch> {
        self.neighbours.as_ref().map(|neighbours| neighbours.streams.watch())
    }

    /// Acts on all that the neighbours have written, and says whether there was anything.
    #[inline]
    pub(super) fn poll_neighbours(&mut self) -> Result<bool, Error> {
        if self.neighbour_watch().is_none() {
            return Ok(false);
        }
        let (neighbours, bus) = self.node();
        let mut has_heard = false;
        for from in neighbours.streams.poll(bus) {
            has_heard = true;
            self.hear(from)?;
            self.flush_to(from);
        }
        self.tend_meeting();
        Ok(has_heard)
    }

    fn hear(&mut self, from: ContextId) -> Result<(), Error> {
        let (neighbours, bus) = self.node();
        let mut unread = std::mem::take(&mut neighbours.unread[from.index()]);
        let mut copied = unread.len().saturating_sub(NOTE_BYTES);
        neighbours.streams.receive(bus, from, &mut unread);
        let mut rest = &unread[..];
        while let Some((head, tail)) = rest.split_first_chunk::<NOTE_BYTES>() {
            let note = Note::decode(head).ok_or(Error::BadCompletion)?;
            let come = tail.len().min(note.payload_bytes());
            self.meter.record(Work::Fetch(come - std::mem::take(&mut copied)));
            let Some((payload, after)) = tail.split_at_checked(note.payload_bytes()) else { break };
            rest = after;
            self.meter.record(Work::Note);
            match note {
                Note::Message(entry) => self.arrive(entry, payload)?,
                Note::Copied(cookie) => self.finish_part(cookie),
                Note::Credit(bytes) => self.take_neighbours_refund(from, bytes),
                Note::Withdraw(cookie) => self.answer_neighbours_withdrawal(from, cookie),
                Note::Withdrawn(cookie) => self.take_neighbours_withdrawal(cookie),
                Note::Kept(cookie) => self.finish(cookie, Outcome::Kept),
                Note::Meeting => self.node().0.arrivals += 1,
            }
        }
        unread.drain(..unread.len() - rest.len());
        self.node().0.unread[from.index()] = unread;
        Ok(())
    }

    fn tend_meeting(&mut self) {
        let (Neighbours { own, streams, peers, meeting, arrivals, .. }, bus) = self.node();
        let is_first = own.context() == FIRST;
        let awaited = if is_first { peers.len() - 1 } else { 1 };
        if let Some(meeting) = meeting.as_mut().filter(|one| !one.is_full && *arrivals >= awaited) {
            (meeting.is_full, *arrivals) = (true, *arrivals - awaited);
            for other in (1..peers.len() as u8).filter(|_| is_first) {
                streams.send(bus, ContextId(other), [&Note::Meeting.encode(), &[]]);
            }
        }
        // The rank may end after a meeting, so it must have nothing left to write.
        if let Some(Meeting { cookie, .. }) =
            meeting.take_if(|meeting| meeting.is_full && !streams.has_backlog())
        {
            self.finish(cookie, Outcome::Done);
        }
    }

    fn tell_neighbour(&mut self, to: ContextId, note: Note) {
        let (neighbours, bus) = self.node();
        neighbours.streams.send(bus, to, [&note.encode(), &[]]);
        self.flush_to(to);
    }

    fn node(&mut self) -> (&mut Neighbours, &mut B) {
        (self.neighbours.as_mut().expect("the rank has neighbours"), &mut self.bus)
    }
}
