//! Work that has been started, and what came of it.

use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::elements::Staged;
use crate::error::{Class, Error, Result, STATUS_OWN_FAILURE, abort};
use crate::generalized::Generalized;
use crate::journal::Mark;
use crate::library::Library;
use crate::object::Object;
use crate::packet_handler::Handling;
use crate::partitioned::Partitioned;
use matchwire_driver::{
    Cookie, Destination, Message, Receipt, SCHEDULE_CONTEXTS, Senders, Span, Wanted,
};
use matchwire_runtime::Placement;
use matchwire_spec::{Element, HandlerFault, MAX_COOKIE, Operation};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

/// The other end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Rank(usize),
    /// `MPI_ANY_SOURCE`.
    Any,
    /// `MPI_PROC_NULL`.
    Nobody,
}

/// What a send or receive is matched by.
#[derive(Clone)]
pub struct Envelope {
    pub comm: Comm,
    pub peer: Peer,
    /// `None` is `MPI_ANY_TAG`.
    pub tag: Option<u32>,
    /// The message is a step of a collective. Its peer is then a place, and its source a world
    /// rank.
    pub collective: bool,
    /// A card may run that step, at either end.
    pub offloaded: bool,
}

impl Envelope {
    pub fn in_collective(comm: &Comm, peer: Peer) -> Self {
        // Every member runs collectives in the same order, so one tag serves them all.
        Self { comm: comm.clone(), peer, tag: Some(0), collective: true, offloaded: false }
    }

    /// For work that involves no one message.
    pub fn of_comm(comm: &Comm) -> Self {
        Self::in_collective(comm, Peer::Any)
    }

    pub fn is_wild(&self) -> bool {
        self.wildcards() != 0
    }

    /// One for any source, and two for any tag.
    pub fn wildcards(&self) -> usize {
        usize::from(self.peer == Peer::Any) + 2 * usize::from(self.tag.is_none())
    }

    /// What a receive with this envelope accepts. `None` for `MPI_PROC_NULL`.
    pub fn wanted(&self) -> Option<Wanted> {
        let Self { comm, tag, collective, .. } = self;
        let source = match self.peer {
            Peer::Rank(place) if *collective => Some(comm.members[place].0),
            Peer::Rank(rank) => Some(rank as u16),
            Peer::Any => None,
            Peer::Nobody => return None,
        };
        Some(Wanted { context: self.context_at(comm.place), source, tag: *tag })
    }

    /// Where the message for a receive with this envelope can come from.
    pub fn senders(&self, placement: Placement) -> Senders {
        let Peer::Rank(peer) = self.peer else { return self.comm.senders(placement) };
        let first = if self.collective { 0 } else { self.comm.remote.start };
        self.comm.senders_among(first + peer..first + peer + 1, placement)
    }

    fn context_at(&self, place: usize) -> u16 {
        let first = if self.offloaded { SCHEDULE_CONTEXTS } else { 0 };
        first + self.comm.context_at(place, self.collective)
    }

    /// Whether a send with this envelope goes to the sender itself.
    pub fn is_to_self(&self) -> bool {
        let first = if self.collective { 0 } else { self.comm.remote.start };
        matches!(self.peer, Peer::Rank(peer) if first + peer == self.comm.place)
    }

    /// Where a send with this envelope goes. `None` for `MPI_PROC_NULL`.
    pub fn destination(&self, placement: Placement) -> Option<Destination> {
        let Self { ref comm, peer: Peer::Rank(peer), tag: Some(tag), collective, .. } = *self
        else {
            return None;
        };
        let (place, source) = match collective {
            true => (peer, comm.world_rank().0),
            false => (comm.remote.start + peer, comm.rank() as u16),
        };
        let peer = placement.address_of(comm.members[place]);
        let context = self.context_at(place);
        Some(Destination { peer, context, source, tag })
    }
}

/// How a request ended.
#[derive(Clone, Copy)]
pub struct Status {
    pub source: Peer,
    pub tag: Option<u32>,
    /// Bytes stored in the buffer.
    pub bytes: usize,
    /// Bytes for which the buffer had no room.
    pub dropped: usize,
    pub cancelled: bool,
    /// The first failure of the receive's packet handler.
    pub fault: Option<HandlerFault>,
}

impl Status {
    pub const EMPTY: Self =
        Self { source: Peer::Any, tag: None, bytes: 0, dropped: 0, cancelled: false, fault: None };
    pub const FROM_NOBODY: Self = Self { source: Peer::Nobody, ..Self::EMPTY };

    pub fn of_message(receipt: Receipt, room: usize) -> Self {
        let length = receipt.length as usize;
        let (source, tag) = (Peer::Rank(receipt.source.into()), Some(receipt.tag));
        Self {
            source,
            tag,
            bytes: length.min(room),
            dropped: length.saturating_sub(room),
            ..Self::EMPTY
        }
    }

    pub fn outcome(&self) -> Result {
        if let Some(fault) = self.fault {
            return Err(Class::Other.error(matchwire_handler::explain(fault)));
        }
        match self.source {
            Peer::Rank(source) if self.dropped > 0 => Err(Class::Truncate.error(format!(
                "a message of {} bytes from rank {source} was truncated to the buffer's {}; \
                 give the receive a larger count",
                self.bytes + self.dropped,
                self.bytes
            ))),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Send,
    Receive,
    Other,
}

pub struct Request {
    /// The MPI function that started it.
    pub call: &'static str,
    pub envelope: Envelope,
    pub role: Role,
    /// What the card reads or writes.
    pub memory: Option<Staged>,
    /// The program's packet handler, for a receive that has one.
    pub handling: Option<Box<Handling>>,
    /// How a reduction in the network combines, its bytes and its root.
    pub reduces: Option<((Operation, Element), usize, Option<usize>)>,
    /// It is part of its communicator's oldest collective, and the program has no handle to it.
    pub is_step: bool,
    /// A switch has not granted the tree that it claimed.
    pub refused: bool,
    /// What an atomic operation found.
    pub old_value: u64,
    /// `None` until its own work is over.
    pub status: Option<Status>,
    /// Other requests, or pieces of a one-sided access, that it waits for as well.
    pub parts: usize,
    pub part_of: Option<Cookie>,
    /// Nobody will wait for it, so it goes as soon as it completes.
    pub abandoned: bool,
    /// Where an index has found its handle.
    pub handle_at: Option<usize>,
    /// What a matched probe found, until it is received. The request is then a message handle.
    pub message: Option<Message>,
    pub generalized: Option<Generalized>,
    /// A short send that went by rendezvous, because its sender's credits were spent.
    pub lacked_credit: bool,
    pub mark: Mark,
    /// Why an access to a file has failed, and the file.
    pub failure: Option<Box<(Error, Rc<Object>)>>,
    /// The library's next work, once it is complete.
    pub next: Option<Continuation>,
}

pub type Continuation = Box<dyn FnOnce(&mut Library)>;

impl Request {
    pub fn new(call: &'static str, envelope: Envelope) -> Self {
        Self {
            call,
            envelope,
            role: Role::Other,
            memory: None,
            handling: None,
            reduces: None,
            is_step: false,
            refused: false,
            old_value: 0,
            status: None,
            parts: 0,
            part_of: None,
            abandoned: false,
            handle_at: None,
            message: None,
            generalized: None,
            lacked_credit: false,
            mark: Mark::None,
            failure: None,
            next: None,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.status.is_none() || self.parts > 0
    }

    /// Makes it a receive, and returns the memory for the card to write.
    pub fn buffer(&self) -> Buffer<'_> {
        self.memory.as_ref().map_or(Buffer::empty(), Staged::buffer)
    }

    pub fn receive_into(&mut self, memory: Staged) -> Span {
        self.role = Role::Receive;
        self.memory.insert(memory).buffer().span()
    }
}

pub type Start = Box<dyn Fn(&mut Library) -> Result<Cookie>>;

/// A call's arguments, kept to be started again and again.
pub struct Persistent {
    pub start: Start,
    /// What it has started, until the program has seen that complete.
    pub active: Cell<Option<Cookie>>,
    /// A collective has a communicator to itself, since ranks may start theirs in any order.
    pub own_comm: Option<Comm>,
    pub partitioned: Option<Rc<Partitioned>>,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Envelope { comm, peer, tag, collective, .. } = &self.envelope;
        write!(f, "{}(", self.call)?;
        if !collective {
            f.write_str(if self.role == Role::Receive { "source=" } else { "dest=" })?;
            match peer {
                Peer::Rank(rank) => write!(f, "{rank}, ")?,
                Peer::Any => f.write_str("MPI_ANY_SOURCE, ")?,
                Peer::Nobody => f.write_str("MPI_PROC_NULL, ")?,
            }
            match tag {
                Some(tag) => write!(f, "tag={tag}, ")?,
                None => f.write_str("tag=MPI_ANY_TAG, ")?,
            }
        }
        // Reductions that differ in any of these never meet.
        if let Some(((operation, element), bytes @ 1.., root)) = self.reduces {
            write!(f, "{operation:?} of {bytes} bytes as {element:?}, ")?;
            if let Some(root) = root {
                write!(f, "root={root}, ")?;
            }
        }
        write!(f, "comm={comm})")?;
        if self.lacked_credit {
            f.write_str(" [too little is left of this sender's share of mpi.unexpected_bytes]")?;
        }
        Ok(())
    }
}

/// The live requests. A request's place here is its cookie on the card.
#[derive(Default)]
pub struct Requests {
    places: Vec<Option<Request>>,
    vacant: Vec<Cookie>,
    /// Those that a receiver has been asked to withdraw, which no other request may take meanwhile.
    reserved: BTreeSet<Cookie>,
    /// How many there have been.
    pub started: u64,
}

impl Requests {
    pub fn insert(&mut self, request: Request) -> Cookie {
        let cookie = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(None);
            Cookie(self.places.len() as u32 - 1)
        });
        if cookie.0 > MAX_COOKIE {
            let reason = format!("more than {MAX_COOKIE} requests are live; wait for or free them");
            abort(STATUS_OWN_FAILURE, &reason);
        }
        self.started += 1;
        self.places[cookie.0 as usize] = Some(request);
        cookie
    }

    pub fn get(&self, cookie: Cookie) -> Option<&Request> {
        self.places.get(cookie.0 as usize)?.as_ref()
    }

    pub fn remove(&mut self, cookie: Cookie) -> Request {
        self.vacant.extend((!self.reserved.contains(&cookie)).then_some(cookie));
        self.places[cookie.0 as usize].take().expect("a live request")
    }

    pub fn is_pending(&self, cookie: Cookie) -> bool {
        self.get(cookie).is_some_and(Request::is_pending)
    }

    /// Says whether it was not reserved yet.
    pub fn reserve(&mut self, cookie: Cookie) -> bool {
        self.reserved.insert(cookie)
    }

    pub fn is_reserved(&self, cookie: Cookie) -> bool {
        self.reserved.contains(&cookie)
    }

    pub fn unreserve(&mut self, cookie: Cookie) {
        if self.reserved.remove(&cookie) && self.get(cookie).is_none() {
            self.vacant.push(cookie);
        }
    }

    pub fn all_that(&self, which: impl Fn(&Request) -> bool) -> Vec<Cookie> {
        let cookies = (0..self.places.len() as u32).map(Cookie);
        cookies.filter(|&cookie| self.get(cookie).is_some_and(&which)).collect()
    }
}

impl Index<Cookie> for Requests {
    type Output = Request;
    fn index(&self, cookie: Cookie) -> &Request {
        self.get(cookie).expect("a live request")
    }
}

impl IndexMut<Cookie> for Requests {
    fn index_mut(&mut self, cookie: Cookie) -> &mut Request {
        self.places[cookie.0 as usize].as_mut().expect("a live request")
    }
}
