//! One of a context's user endpoints, as its process sees it: commands in, completion entries out.

mod queue;
mod registry;

pub use registry::{Lease, Registry};

use crate::command_ring::command_words;
use crate::send_path::PathChooser;
use crate::{Address, Bus, BusCosts, Error, SendPath, Sizes};
use matchwire_spec::*;
use queue::Queue;

/// A word of memory, and what it held when last seen.
pub type Watch = (Address, u64);

/// The payload of an access.
#[derive(Clone, Copy, Debug)]
pub enum AccessPayload<'a> {
    Inline(&'a [u8]),
    /// At this offset in the segment.
    Indirect(u64),
}

impl AccessPayload<'_> {
    fn bytes(self) -> usize {
        if let Self::Inline(bytes) = self { bytes.len() } else { 8 }
    }
}

/// An entry of a queue.
#[derive(Clone, Copy, Debug)]
pub struct QueueEntry {
    pub short_message: [u8; SHORT_MESSAGE_BYTES],
    pub completion: EndpointCompletion,
}

/// The command ring and queues of a user endpoint. It leaves every check to the card.
pub struct UserEndpoint {
    lease: Lease,
    sizes: Sizes,
    paths: PathChooser,
    /// Lines stored, modulo 256.
    tail: u8,
    status: u64,
    queues: Vec<Option<Queue>>,
    /// The command being stored, kept for its capacity.
    command: Vec<u64>,
}

impl UserEndpoint {
    /// With a `forced` path every payload takes it that can.
    pub fn new(lease: Lease, sizes: Sizes, costs: BusCosts, forced: Option<SendPath>) -> Self {
        let slots = sizes.capabilities.endpoint_slots.into();
        let queues = std::iter::repeat_with(|| None).take(slots).collect();
        let (beat_bytes, rates) = (lease.beat_bytes.into(), sizes.rates);
        let paths = PathChooser { beat_bytes, rates, costs, forced };
        Self { lease, sizes, paths, tail: 0, status: 0, queues, command: Vec::new() }
    }

    pub fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// The quickest way in for a payload that lies in the segment, with so many others unanswered.
    pub fn path_for(&self, unanswered: usize, bytes: usize) -> SendPath {
        self.paths.for_payload_behind(unanswered, bytes)
    }

    /// The card's latest word on this endpoint.
    pub fn status(&mut self, bus: &mut dyn Bus) -> Status {
        self.status = bus.poll(Address(self.lease.status));
        Status::decode([self.status, 0, 0, 0]).unwrap_or_default()
    }

    /// `None` if a command with this payload can be issued at once; otherwise what to wait on.
    pub fn obstacle(&mut self, bus: &mut dyn Bus, payload: AccessPayload) -> Option<Watch> {
        let lines = (RECORD_BYTES + payload.bytes()).div_ceil(LINE_BYTES);
        let room = usize::from(self.sizes.capabilities.endpoint_lines) - lines;
        let (tail, known_head) = (self.tail, self.status as u8);
        let fits = |head: u8| usize::from(tail.wrapping_sub(head)) <= room;
        (!fits(known_head) && !fits(self.status(bus).head))
            .then_some((Address(self.lease.status), self.status))
    }

    /// Stores a command, once the command ring has room. Fills in its token and what describes
    /// `payload`, which may be as long as `Capabilities::most_inline_bytes`.
    pub fn issue(&mut self, bus: &mut dyn Bus, access: Access, payload: AccessPayload) {
        while let Some((at, seen)) = self.obstacle(bus, payload) {
            bus.await_change(at, seen);
        }
        let (bytes, indirect) =
            (payload.bytes() as u16, matches!(payload, AccessPayload::Indirect(_)));
        let record = Access { origin: self.lease.token, bytes, indirect, ..access }.encode();
        match payload {
            AccessPayload::Inline(bytes) => command_words(&mut self.command, record, bytes),
            AccessPayload::Indirect(at) => {
                command_words(&mut self.command, record, &at.to_le_bytes())
            }
        }
        let start = usize::from(self.tail) * LINE_BYTES % COMMAND_RING_BYTES;
        let (front, back) =
            self.command.split_at(self.command.len().min((COMMAND_RING_BYTES - start) / 8));
        let (page, path) = (endpoint_page(self.lease.number), self.paths.for_stores(bytes.into()));
        path.store(bus, page + start as u32, front);
        path.store(bus, page, back);
        bus.fence();
        self.tail = self.tail.wrapping_add(self.command.len().div_ceil(LINE_BYTES / 8) as u8);
    }

    /// Starts a queue in zeroed memory at this `offset` in the segment. `queue` must be built, and
    /// `entries` a power of two up to 32,768. The card may lack room once three quarters are unread.
    pub fn set_queue(
        &mut self,
        bus: &mut dyn Bus,
        queue: u8,
        offset: u64,
        entries: u16,
        interrupts: bool,
    ) {
        let size = u64::from(entries) * QUEUE_ENTRY_BYTES as u64;
        // The replies to its handlers' accesses are for them.
        let handled = queue == 0 && self.lease.number != Registry::FOR_MPI;
        let value = Extent { size, interrupts, handled, ..Extent::default() }.encode()[0];
        let access = Access { verb: Verb::SetQueue, queue, offset, value, ..Access::default() };
        self.issue(bus, access, AccessPayload::Inline(&[]));
        self.queues[usize::from(queue)] = Some(Queue::new(self.lease.segment + offset, entries));
    }

    /// Empties every slot and every queue that others can reach, so that they are refused.
    pub fn revoke_all(&mut self, bus: &mut dyn Bus) {
        let numbers = 0..self.sizes.capabilities.endpoint_slots;
        let slots =
            numbers.clone().map(|slot| Access { verb: Verb::SetSlot, slot, ..Access::default() });
        let queues = numbers.skip(1).map(|queue| Access {
            verb: Verb::SetQueue,
            queue,
            ..Access::default()
        });
        slots.chain(queues).for_each(|access| self.issue(bus, access, AccessPayload::Inline(&[])));
    }

    /// What changes when a queue gets its next entry. `None` if it has not been set.
    pub fn watch(&self, queue: u8) -> Option<Watch> {
        self.queues.get(usize::from(queue))?.as_ref().map(Queue::watch)
    }

    /// What changes with each interrupt.
    pub fn interrupt_word(&self) -> Address {
        Address(self.lease.interrupt)
    }

    /// The next entry of a queue, if there is one by now.
    pub fn poll(&mut self, bus: &mut dyn Bus, queue: u8) -> Result<Option<QueueEntry>, Error> {
        let Some(Some(completion_queue)) = self.queues.get_mut(usize::from(queue)) else {
            return Ok(None);
        };
        let entry = completion_queue.take(bus)?;
        if let Some(taken) = completion_queue.report() {
            let access =
                Access { verb: Verb::Taken, queue, value: taken.into(), ..Access::default() };
            self.issue(bus, access, AccessPayload::Inline(&[]));
        }
        Ok(entry)
    }
}
