//! An endpoint: opening it, and setting its tables.

mod accesses;
mod answers;
mod arrivals;
mod handlers;
mod port;
mod waits;

pub(crate) use accesses::{InChain, parts};
pub(crate) use answers::Pending;
pub use answers::Ticket;
pub use arrivals::Arrival;
pub use handlers::{Completion, Handler};

use crate::error::at_most;
use crate::place::LAST_OFFSET;
use crate::segment::Memory;
use crate::{Error, MESSAGE_BYTES, Node, Peer, Place, Segment, progress};
use answers::ANSWERS;
use matchwire_driver::user::{AccessPayload, Registry};
use matchwire_driver::{Address, Sizes, Span};
use matchwire_runtime::abi::Charge;
use matchwire_runtime::{Inside, Launcher};
use matchwire_spec::{Access, Extent, Moderation, QUEUE_ENTRY_BYTES, Verb};
use port::Port;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

const NO_ENGINE: &str =
    "the card has no user endpoints; use a preset with \"endpoints\" among its engines";

const MOST_ENTRIES: usize = 1 << 15;
/// The library's own memory: a buffer for a message that cannot go inline, and then the queues.
const OWN_BYTES: usize = 4 << 20;

/// What peers may do with a slot. An atomic needs both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Rights {
    None,
    Read,
    Write,
    ReadWrite,
}

/// Whether a queue's arrivals raise interrupts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Delivery {
    Polled,
    Interrupting,
}

/// What has befallen an endpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counts {
    /// Its own accesses that were refused, modulo 2^20. The card counts these, and the next two.
    pub faults: u64,
    /// Accesses of others that it refused, modulo 2^20.
    pub refused: u64,
    /// Interrupts that it raised, modulo 2^16.
    pub interrupts: u64,
    /// Payload that the processor has stored into the card, by PIO or write-combining.
    pub inline_bytes: u64,
    /// Payload that this library has copied from one place in memory to another.
    pub copied_bytes: u64,
}

/// A process's own way into the card: a command ring, a [`Segment`] of memory, slots in it
/// that peers may reach, and queues for what they send.
///
/// Only opening it and its connections is privileged. Accesses between two endpoints take effect in
/// order, except that a write without a completion entry may pass an earlier read. Dropping it
/// waits for its own accesses, warns of a refusal that nothing has heard of, closes it and frees
/// its memory.
pub struct Endpoint {
    node: Node,
    number: u8,
    launcher: Launcher,
    port: Rc<Port>,
    segment: Segment,
    /// What the card knows as the segment has the library's memory in it too. These are the
    /// offsets there of the user's part, and of the library's, and how much of that is in use.
    bias: u64,
    own: u64,
    own_used: usize,
    /// The address of that offset 0.
    origin: u64,
    /// The last access that was sent from the library's buffer.
    staged: Pending,
    /// Bit n is set if queue n interrupts.
    interrupting: u16,
    moderation: Moderation,
    delivery: Delivery,
    last_interrupt: u64,
}

impl Endpoint {
    /// With no size, the segment is the whole address space, which the launcher must allow.
    pub(crate) fn open(node: &Node, number: u8, size: Option<usize>) -> Result<Self, Error> {
        at_most("an endpoint's number", number.into(), usize::from(Registry::FOR_MPI) - 1)?;
        let mut launcher = node.launcher;
        let sizes = Sizes::read(&mut launcher);
        sizes.require(matchwire_spec::Engine::Endpoints).map_err(|_| Error::Misuse(NO_ENGINE))?;
        let bytes = at_most("a segment's size", size.unwrap_or(0), LAST_OFFSET - OWN_BYTES)?;
        let memory = Memory::new(launcher, OWN_BYTES, bytes)?;
        let own = memory.start;
        let (origin, bias) = if size.is_some() { (own, OWN_BYTES) } else { (0, 0) };
        let size = size.unwrap_or(LAST_OFFSET);
        let segment = Span { address: Address(origin), bytes: bias + size };
        let lease = launcher.open(number, segment).ok_or(Error::EndpointTaken(number))?;
        let port = Rc::new(Port::new(*node, lease, sizes, memory));
        progress::register(&port);
        let mut endpoint = Self {
            node: *node,
            number,
            launcher,
            segment: port.memory.segment(origin + bias as u64, size),
            port,
            bias: bias as u64,
            own: own - origin,
            own_used: MESSAGE_BYTES,
            origin,
            staged: Pending::default(),
            interrupting: 0,
            moderation: Moderation::default(),
            delivery: Delivery::Polled,
            last_interrupt: 0,
        };
        endpoint.set_queue(0, ANSWERS, Delivery::Polled).map(|()| endpoint)
    }

    /// Another handle, for a task. The endpoint closes with the last.
    #[cfg(feature = "ip")]
    pub(crate) fn duplicate(&self) -> Self {
        Self { port: self.port.clone(), staged: self.staged.clone(), ..*self }
    }

    /// As dropping it, but it also fails with what it warns of.
    pub(crate) fn close(self) -> Result<(), Error> {
        self.port.finish()
    }

    /// Chooses how an interface that is built on it waits: by polling, as it otherwise does, or
    /// asleep until an interrupt.
    pub fn delivering(mut self, delivery: Delivery) -> Self {
        self.delivery = delivery;
        self
    }

    /// The node that it belongs to.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// The endpoint of the same number on some node.
    pub fn peer(&self, node: u16) -> Peer {
        Peer { node, endpoint: self.number }
    }

    /// Its memory.
    pub fn segment(&self) -> Segment {
        self.segment
    }

    /// How many slots it has: 16, or 4 in the `ecp5` preset. It has as many queues, counting queue
    /// 0, which is the library's, and the card holds as many free buffers.
    pub fn slots(&self) -> usize {
        self.sizes().capabilities.endpoint_slots.into()
    }

    fn sizes(&self) -> Sizes {
        self.port.card.borrow().sizes()
    }

    /// As they are by now.
    pub fn counts(&mut self) -> Counts {
        let status = self.port.card.borrow_mut().status(&mut self.launcher);
        let (faults, refused) = (status.faults.into(), status.refused.into());
        Counts {
            faults,
            refused,
            interrupts: status.interrupts.into(),
            ..*self.port.counts.borrow()
        }
    }

    /// Opens this end of the connection to a peer, which must do the same. This is privileged.
    pub fn connect(&mut self, peer: Peer) -> Result<(), Error> {
        self.port.set_connections(peer, 1, true)
    }

    /// The same for every [`peer`](Self::peer), this endpoint included.
    pub fn connect_all(&mut self) -> Result<(), Error> {
        self.port.set_connections(self.peer(0), self.node.size(), true)
    }

    /// Closes the connection to a peer, once this endpoint's accesses are over. This is privileged.
    pub fn disconnect(&mut self, peer: Peer) -> Result<(), Error> {
        self.port.drain()?;
        self.port.set_connections(peer, 1, false)
    }

    /// Lets peers that know the `key`, which has 24 bits, reach this part of the segment as `slot`.
    /// What the slot was before is closed when this returns; its registers keep their values.
    pub fn expose(
        &mut self,
        slot: u8,
        part: Range<usize>,
        key: u32,
        rights: Rights,
    ) -> Result<(), Error> {
        self.set_slot(slot, self.in_segment(&part)?, part.len(), key, rights)
    }

    /// Sets aside some of the library's memory, which peers may read as `slot`.
    pub(crate) fn publish(&mut self, slot: u8, bytes: usize, key: u32) -> Result<Segment, Error> {
        let offset = self.set_aside(bytes.next_multiple_of(QUEUE_ENTRY_BYTES))?;
        self.set_slot(slot, offset, bytes, key, Rights::Read)?;
        Ok(self.port.memory.segment(self.origin + offset, bytes))
    }

    fn set_slot(
        &mut self,
        slot: u8,
        offset: u64,
        bytes: usize,
        key: u32,
        rights: Rights,
    ) -> Result<(), Error> {
        let readable = matches!(rights, Rights::Read | Rights::ReadWrite);
        let writable = matches!(rights, Rights::Write | Rights::ReadWrite);
        let value =
            Extent { size: bytes as u64, readable, writable, ..Extent::default() }.encode()[0];
        let access = Place::new(self.peer(0), slot, key, 0).access(0)?;
        self.set_table(Access { verb: Verb::SetSlot, offset, value, ..access })?;
        self.port.attached.borrow_mut().slots[usize::from(slot)] = None;
        Ok(())
    }

    /// Lets every node reach the whole segment as slot 0, and waits until they all have.
    pub(crate) fn share(&mut self, key: u32) -> Result<(), Error> {
        self.connect_all()?;
        self.expose(0, 0..self.segment.size, key, Rights::ReadWrite)?;
        self.node.barrier();
        Ok(())
    }

    /// The same, for an interface that judges other segments by its own. Around the ring of nodes,
    /// some segment is larger than the next unless all are alike.
    pub(crate) fn share_alike(&mut self, key: u32) -> Result<(), Error> {
        self.share(key)?;
        let next = self.peer((self.node.rank() + 1) % self.node.size());
        let probe = self.write(Place::new(next, 0, key, self.segment.size), &[])?;
        let fits = self.wait(probe);
        self.node.barrier();
        fits.map(drop)
            .map_err(|_| Error::Misuse("this interface needs segments of one size on all nodes"))
    }

    /// Sets one of a slot's eight registers, which start at zero.
    pub fn set_register(&mut self, slot: u8, register: u8, value: u32) -> Result<(), Error> {
        let access = Place::new(self.peer(0), slot, 0, 0).relative(register).access(0)?;
        self.set_table(Access { verb: Verb::SetRegister, value: value.into(), ..access })
    }

    /// Opens a queue, from 1 on, in which at least `capacity` arrivals can wait. The card refuses
    /// what finds it full. One queue may hold 24,576, and all together about twice that.
    pub fn open_queue(
        &mut self,
        queue: u8,
        capacity: usize,
        delivery: Delivery,
    ) -> Result<(), Error> {
        at_most("a queue", queue.into(), self.slots() - 1)?;
        at_most("a queue's capacity", capacity, MOST_ENTRIES / 4 * 3)?;
        let is_attached = self.port.attached.borrow().queues[usize::from(queue)].is_some();
        if is_attached || self.port.watch(queue).is_some() {
            return Err(Error::Misuse("that queue is open already; use another, from 1 on"));
        }
        // The card hears of what is taken a quarter at a time.
        self.set_queue(queue, (capacity * 4).div_ceil(3).next_power_of_two(), delivery)?;
        self.moderate_as(None)
    }

    /// For an interface's own queue.
    pub(crate) fn open_as_chosen(&mut self, queue: u8, capacity: usize) -> Result<(), Error> {
        self.open_queue(queue, capacity, self.delivery)
    }

    /// Gives the card's offset of so many bytes of the library's memory.
    fn set_aside(&mut self, bytes: usize) -> Result<u64, Error> {
        let used = at_most("the memory of an endpoint's queues", self.own_used + bytes, OWN_BYTES)?;
        Ok(self.own + std::mem::replace(&mut self.own_used, used) as u64)
    }

    fn set_queue(&mut self, queue: u8, entries: usize, delivery: Delivery) -> Result<(), Error> {
        let offset = self.set_aside(entries * QUEUE_ENTRY_BYTES)?;
        let interrupts = delivery == Delivery::Interrupting;
        self.interrupting |= u16::from(interrupts) << queue;
        let mut card = self.port.card.borrow_mut();
        card.set_queue(&mut self.launcher, queue, offset, entries as u16, interrupts);
        Ok(())
    }

    /// Gives the card [`MESSAGE_BYTES`] of the segment, for the next message that is not short.
    pub fn give_buffer(&mut self, offset: usize) -> Result<Ticket, Error> {
        let offset = self.in_segment(&(offset..offset.saturating_add(MESSAGE_BYTES)))?;
        let free =
            Access { verb: Verb::Free, offset, value: MESSAGE_BYTES as u64, ..Access::default() };
        let (_inside, ticket) = self.begin();
        self.port.issue(&ticket, free, AccessPayload::Inline(&[])).map(|()| ticket)
    }

    /// Coalesces interrupts: one is raised after so many `arrivals`, or `delay` after the first,
    /// which is at most 65,535 cycles of the card. A refusal of its own access raises one at once.
    pub fn moderate(&mut self, arrivals: u8, delay: Duration) -> Result<(), Error> {
        let cycles = delay.as_nanos() * u128::from(self.sizes().rates.clock_mhz) / 1000;
        let cycles = at_most("a delay in cycles", cycles.try_into().unwrap_or(usize::MAX), 65535)?;
        self.moderate_as(Some(Moderation { completions: arrivals, cycles: cycles as u16 }))
    }

    /// With `None` nothing changes, but the card has then done all commands so far.
    fn moderate_as(&mut self, moderation: Option<Moderation>) -> Result<(), Error> {
        self.moderation = moderation.unwrap_or(self.moderation);
        let value = self.moderation.encode()[0];
        self.set_table(Access { verb: Verb::Moderate, value, ..Access::default() })
    }

    fn set_table(&mut self, command: Access) -> Result<(), Error> {
        let _inside = self.launcher.call();
        self.port.run(command)
    }

    /// The card's offset for a part of the segment. Whether it is a part is for the card to judge.
    fn in_segment(&self, part: &Range<usize>) -> Result<u64, Error> {
        if part.start > part.end {
            return Err(Error::Misuse("a range ends before it starts"));
        }
        at_most("an offset", part.end, LAST_OFFSET - self.bias as usize)?;
        Ok(self.bias + part.start as u64)
    }

    /// Accounts for a copy that an interface makes on its user's behalf, while the result lives.
    pub(crate) fn note_copy(&mut self, bytes: usize) -> Inside {
        let inside = self.launcher.enter();
        self.port.counts.borrow_mut().copied_bytes += bytes as u64;
        self.launcher.charge(Charge::CopiedBytes, bytes);
        inside
    }
}
