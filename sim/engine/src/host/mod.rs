//! What lies between a rank's processor and its card or its neighbours: write-combining buffers,
//! the node's link, and memory.

mod combining;
mod link;
mod memory;
mod reads;
mod translation;

pub use link::Link;
pub use memory::{Memory, Owner, Refusal};

use crate::observer::Load;
use combining::{CombiningBuffers, Line};
use matchwire_fabric::{Time, ToCard, earlier};
use matchwire_spec::{CONTEXT_BYTES, ContextId};
use rand::Rng;
use reads::{PendingReads, Piece};
use std::collections::VecDeque;
use std::ops::Range;

/// What the processor may notice of an event.
pub enum Effect {
    None,
    MemoryChanged,
    Loaded(u64),
}

/// Transactions from the card that take effect in their order of arrival.
enum Ordered {
    Write { arrived: Time, address: u64, data: Vec<u8> },
    Loaded(u64),
}

/// What a rank does to the rest of its node, which takes it at the end of the lookahead window.
pub enum Outgoing {
    ToCard(ToCard),
    /// The whole answer to a long read.
    LongAnswer {
        tag: u8,
        address: u64,
        data: Vec<u8>,
        /// Of the answers behind it that became ready at the same instant.
        rival_bytes: usize,
    },
    WriteNeighbour(ContextId, InboxWrite),
    ReadNeighbour {
        neighbour: ContextId,
        from: u64,
        to: u64,
        bytes: usize,
    },
    /// Its driver has searched a queue, and this is what they now hold.
    Load(Load),
}

pub struct InboxWrite {
    pub writer: ContextId,
    pub offset: usize,
    pub data: Vec<u8>,
}

/// One rank's part of its node's host.
pub struct Host {
    pub context: ContextId,
    buffers: CombiningBuffers,
    ordered: VecDeque<(Time, Ordered)>,
    reads: PendingReads,
    /// In order of time, as is the next.
    pub from_neighbours: VecDeque<(Time, InboxWrite)>,
    pub outgoing: Vec<(Time, Outgoing)>,
    /// The time of the last that has been taken of those.
    last_sent: Option<Time>,
}

impl Host {
    /// Each component draws from its own generator, so that the order of calls among them is free.
    pub fn new(context: ContextId, seeds: &mut impl Rng) -> Self {
        Self {
            context,
            buffers: CombiningBuffers::new(seeds.random()),
            ordered: VecDeque::new(),
            reads: PendingReads::new(seeds.random()),
            from_neighbours: VecDeque::new(),
            outgoing: Vec::new(),
            last_sent: None,
        }
    }

    /// A process has only its own context's pages mapped.
    fn mapped(&self, offset: u32) -> u32 {
        self.context.offset(offset % CONTEXT_BYTES)
    }

    pub fn store(&mut self, now: Time, offset: u32, value: u64) {
        self.outgoing.push(flushed(now, Line::with_word(self.mapped(offset), value)));
    }

    pub fn store_combining(&mut self, now: Time, offset: u32, value: u64) {
        let offset = self.mapped(offset);
        self.buffers.store(offset, value, |line| self.outgoing.push(flushed(now, line)));
    }

    pub fn fence(&mut self, now: Time) {
        self.buffers.fence(|line| self.outgoing.push(flushed(now, line)));
    }

    pub fn load(&mut self, now: Time, offset: u32) {
        self.outgoing.push((now, Outgoing::ToCard(ToCard::Load { offset: self.mapped(offset) })));
    }

    pub fn take_outgoing(&mut self) -> impl Iterator<Item = (Time, Outgoing)> {
        self.last_sent = self.newest_sent();
        self.outgoing.drain(..)
    }

    fn newest_sent(&self) -> Option<Time> {
        self.outgoing.last().map(|(at, _)| *at).or(self.last_sent)
    }

    pub fn is_reading(&self, tag: u8) -> bool {
        self.reads.is_in_use(tag)
    }

    /// When the writes that have arrived by then take effect.
    pub fn written_by(&self, at: Time) -> Time {
        self.last_write(|arrived, _| arrived <= at)
    }

    /// The same for those to any of these bytes. They may have been accepted well ahead of their
    /// arrival.
    fn written_to(&self, start: u64, bytes: usize) -> Time {
        self.last_write(|_, written| written.start < start + bytes as u64 && start < written.end)
    }

    fn last_write(&self, counts: impl Fn(Time, Range<u64>) -> bool) -> Time {
        let is_such = |(_, transaction): &&(Time, Ordered)| {
            matches!(transaction, Ordered::Write { arrived, address, data }
                if counts(*arrived, *address..address + data.len() as u64))
        };
        self.ordered.iter().rfind(is_such).map_or(Time::ZERO, |(effect, _)| *effect)
    }

    /// Whether it has sent nothing from this time on, and owes the card no answer.
    pub fn is_silent_since(&self, time: Time) -> bool {
        self.newest_sent().is_none_or(|at| at < time) && self.reads.next_ready().is_none()
    }

    /// When the processor may next notice something.
    pub fn next_effect(&self) -> Option<Time> {
        let from_card = self.ordered.front().map(|(at, _)| *at);
        earlier(from_card, self.from_neighbours.front().map(|(at, _)| *at))
    }

    pub fn next_event(&self) -> Option<Time> {
        earlier(self.next_effect(), self.reads.next_ready())
    }

    /// Carries out the event of `next_event`.
    pub fn step(&mut self, memory: &mut Memory) -> Result<Effect, Refusal> {
        let due = self.next_event();
        match self.ordered.pop_front_if(|(at, _)| Some(*at) == due) {
            Some((_, Ordered::Loaded(value))) => return Ok(Effect::Loaded(value)),
            Some((_, Ordered::Write { address, data, .. })) => {
                return memory.write(address, data).map(|()| Effect::MemoryChanged);
            }
            None => {}
        }
        if let Some((_, write)) = self.from_neighbours.pop_front_if(|(at, _)| Some(*at) == due) {
            return memory.write_inbox(write).map(|()| Effect::MemoryChanged);
        }
        self.reads.pop().map_or(Ok(()), |piece| self.answer(piece, memory)).map(|()| Effect::None)
    }

    fn answer(&mut self, piece: Piece, memory: &mut Memory) -> Result<(), Refusal> {
        let Piece { ready, tag, address, bytes, last, following } = piece;
        let answer = if let Some(following) = following {
            Outgoing::LongAnswer {
                tag,
                address,
                data: memory.read_long(address, bytes, following)?,
                rival_bytes: self.reads.bytes_ready_at(ready),
            }
        } else {
            let mut data = vec![0; bytes];
            memory.read(address, &mut data)?;
            Outgoing::ToCard(ToCard::Completion { tag, data, last, failed: false })
        };
        self.outgoing.push((ready, answer));
        Ok(())
    }
}

fn flushed(now: Time, line: Line) -> (Time, Outgoing) {
    (now, Outgoing::ToCard(line.into_store()))
}
