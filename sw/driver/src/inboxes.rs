//! Memory that the ranks of a node share, and a stream of bytes each way between any two of them.

use crate::user::Watch;
use crate::{Address, Bus, Span};
use matchwire_spec::{ContextId, LINE_BYTES, MAX_CONTEXTS};
use std::collections::VecDeque;

/// A stream has two rings. The first is small enough to stay in the caches. The second takes what
/// finds that full, so that no sender with credit waits for a neighbour that is outside MPI.
const RINGS: usize = 2;
const FIRST_RING_BYTES: usize = 32 << 10;
/// The second rings of an inbox together, at most. Only a flood touches their pages.
const RESERVE_BYTES: usize = 64 << 20;
/// Room for a window of RTSs, which spend no credit.
const LEAST_RESERVE_BYTES: usize = 128 << 10;
/// A reader tells the writer of its progress in the first ring once it has made this much.
const REPORT_BYTES: u64 = FIRST_RING_BYTES as u64 / 4;

/// An inbox has a line for its marks, then a line of counts for each neighbour, then their first
/// rings, and then their second.
const RINGS_OFFSET: usize = (1 + MAX_CONTEXTS) * LINE_BYTES;
const RESERVE_OFFSET: usize =
    (RINGS_OFFSET + MAX_CONTEXTS * FIRST_RING_BYTES).next_multiple_of(1 << 16);
pub const INBOX_BYTES: usize = RESERVE_OFFSET + RESERVE_BYTES;

/// How a rank reaches its *neighbours*, the ranks of its node, without the card.
///
/// Each has an inbox of [`INBOX_BYTES`], zeroed at first, which the others write and it polls. Bit n
/// of its first word, the *marks*, says that the neighbour of context n has written.
pub trait Inboxes {
    /// This rank's, which its bus can read and poll.
    fn inbox(&self) -> Address;

    /// Writes into a neighbour's inbox, and then marks it. One rank's writes keep their order.
    fn write(&mut self, neighbour: ContextId, offset: usize, bytes: &[u8]);

    /// Clears this rank's marks, and gives what they were.
    fn take_marks(&mut self) -> u64;

    /// Copies from a neighbour's own memory, as `process_vm_readv` does.
    fn read(&mut self, neighbour: ContextId, from: Address, to: Span);

    /// How long the processor takes to copy so many bytes.
    fn copy_ns(&self, bytes: usize) -> f64;
}

/// One rank's ends of two rings, one each way. The counts are of all their bytes.
#[derive(Clone, Copy, Default)]
struct Ring {
    written: u64,
    /// What the neighbour was last seen to have taken of that.
    freed: u64,
    taken: u64,
    reported: u64,
}

/// The streams between this rank and a neighbour.
#[derive(Default)]
struct Stream {
    rings: [Ring; RINGS],
    /// What the neighbour's rings have had no room for.
    backlog: VecDeque<u8>,
}

pub(crate) struct Streams {
    pub memory: Box<dyn Inboxes + Send>,
    own: ContextId,
    sizes: [usize; RINGS],
    all: Vec<Stream>,
}

/// Where in an inbox a neighbour counts what it has written to a ring there, and what it has taken
/// from its own.
fn counts_of(neighbour: ContextId, ring: usize) -> [usize; 2] {
    [0, 8].map(|within| (1 + neighbour.index()) * LINE_BYTES + 16 * ring + within)
}

impl Streams {
    /// Each of so many ranks may have `share_bytes` of payload waiting at another.
    pub fn new(
        memory: Box<dyn Inboxes + Send>,
        own: ContextId,
        ranks: usize,
        share_bytes: u32,
    ) -> Self {
        // A note is smaller than the least that a payload spends.
        let reserve = (2 * share_bytes as usize).clamp(LEAST_RESERVE_BYTES, RESERVE_BYTES / ranks);
        let all = (0..ranks).map(|_| Stream::default()).collect();
        Self { memory, own, sizes: [FIRST_RING_BYTES, reserve], all }
    }

    /// What changes when a neighbour writes.
    pub fn watch(&self) -> Watch {
        (self.memory.inbox(), 0)
    }

    /// Those that have written since the last call.
    pub fn poll(&mut self, bus: &mut dyn Bus) -> impl Iterator<Item = ContextId> + use<> {
        let marks = if bus.poll(self.memory.inbox()) == 0 { 0 } else { self.memory.take_marks() };
        let span = marks.trailing_zeros()..u64::BITS - marks.leading_zeros();
        span.filter(move |bit| marks >> bit & 1 == 1).map(|bit| ContextId(bit as u8))
    }

    /// Never waits: what finds no room is kept for `flush`. Gives the stream's length after it.
    pub fn send(&mut self, bus: &mut dyn Bus, to: ContextId, parts: [&[u8]; 2]) -> u64 {
        parts.into_iter().for_each(|part| self.all[to.index()].backlog.extend(part));
        self.flush(bus, to) + self.all[to.index()].backlog.len() as u64
    }

    /// Writes what there is room for. Gives how much of the stream is now with the neighbour.
    pub fn flush(&mut self, bus: &mut dyn Bus, to: ContextId) -> u64 {
        // The reader empties the first ring first, so that may have nothing younger than the second.
        if !self.all[to.index()].backlog.is_empty()
            && self.room(bus, to, 1, self.sizes[1]) == self.sizes[1]
        {
            self.fill(bus, to, 0);
        }
        self.fill(bus, to, 1);
        self.all[to.index()].rings.iter().map(|ring| ring.written).sum()
    }

    pub fn has_backlog(&self) -> bool {
        self.all.iter().any(|stream| !stream.backlog.is_empty())
    }

    /// Adds to `into` all that has come from a neighbour.
    pub fn receive(&mut self, bus: &mut dyn Bus, from: ContextId, into: &mut Vec<u8>) {
        // In this order, so that nothing of the first ring that is older than the second's is missed.
        let [second, first] = [1, 0].map(|ring| bus.poll(self.at(counts_of(from, ring)[0])));
        for (ring, end, report_bytes) in [(0, first, REPORT_BYTES), (1, second, 1)] {
            let Ring { mut taken, reported, .. } = self.all[from.index()].rings[ring];
            while taken < end {
                let ((offset, fit), start) = (self.place(from, ring, taken), into.len());
                let bytes = fit.min((end - taken) as usize);
                into.resize(start + bytes, 0);
                bus.read(self.at(offset), &mut into[start..]);
                taken += bytes as u64;
            }
            let own = &mut self.all[from.index()].rings[ring];
            own.taken = end;
            if end - reported >= report_bytes {
                own.reported = end;
                self.memory.write(from, counts_of(self.own, ring)[1], &end.to_le_bytes());
            }
        }
    }

    /// In one of a neighbour's rings. It looks afresh only if it knows of less than it `wants`.
    fn room(&mut self, bus: &mut dyn Bus, to: ContextId, ring: usize, wants: usize) -> usize {
        let (freed_at, size) = (self.at(counts_of(to, ring)[1]), self.sizes[ring]);
        let room = |ring: &Ring| size - (ring.written - ring.freed) as usize;
        let ring = &mut self.all[to.index()].rings[ring];
        if room(ring) < wants {
            ring.freed = bus.poll(freed_at);
        }
        room(ring)
    }

    fn fill(&mut self, bus: &mut dyn Bus, to: ContextId, ring: usize) {
        let wants = self.all[to.index()].backlog.len();
        let bytes = self.room(bus, to, ring, wants).min(wants);
        let mut written = self.all[to.index()].rings[ring].written;
        let end = written + bytes as u64;
        while written < end {
            let (offset, fit) = self.place(self.own, ring, written);
            let backlog = &mut self.all[to.index()].backlog;
            let front = backlog.as_slices().0;
            let bytes = front.len().min(fit).min((end - written) as usize).min(FIRST_RING_BYTES);
            self.memory.write(to, offset, &front[..bytes]);
            backlog.drain(..bytes);
            written += bytes as u64;
        }
        if bytes > 0 {
            self.all[to.index()].rings[ring].written = end;
            self.memory.write(to, counts_of(self.own, ring)[0], &end.to_le_bytes());
        }
    }

    /// Where in an inbox a writer's bytes go from `position` on, and how many fit there.
    fn place(&self, writer: ContextId, ring: usize, position: u64) -> (usize, usize) {
        let (first, size) = ([RINGS_OFFSET, RESERVE_OFFSET][ring], self.sizes[ring]);
        let within = position as usize % size;
        (first + writer.index() * size + within, size - within)
    }

    fn at(&self, offset: usize) -> Address {
        Address(self.memory.inbox().0 + offset as u64)
    }
}
