//! The posted and unexpected queues, with their counters and their trace.

use crate::matching::{Envelope, IndexedMatcher, Pattern};
use matchwire_spec::{Fault, MatchTrace};
use std::collections::VecDeque;

/// A buffer that waits for its data.
#[derive(Clone, Copy)]
pub struct Receive {
    pub address: u64,
    pub length: u32,
    pub cookie: u32,
}

#[derive(Clone, Copy)]
pub struct Message {
    pub length: u32,
    /// In a slab, or for an offer in the sender's memory.
    pub address: u64,
    pub offer: Option<Offer>,
}

#[derive(Clone, Copy)]
pub struct Offer {
    pub origin: u16,
    pub cookie: u32,
}

/// Numbers the entries of one queue, reusing a free number before it takes a new one.
#[derive(Default)]
pub struct Slots {
    free: Vec<u16>,
    ever_used: u16,
}

impl Slots {
    pub fn length(&self) -> u64 {
        self.peak() - self.free.len() as u64
    }

    pub fn peak(&self) -> u64 {
        self.ever_used.into()
    }

    fn next(&self) -> u16 {
        self.free.last().copied().unwrap_or(self.ever_used)
    }

    fn take(&mut self) -> u16 {
        let slot = self.next();
        self.ever_used += u16::from(self.free.pop().is_none());
        slot
    }

    fn release(&mut self, slot: u16) -> u16 {
        self.free.push(slot);
        slot
    }
}

#[derive(Default)]
pub struct MessageCounts {
    pub short: u64,
    pub long: u64,
}

pub struct Queues {
    pub matcher: IndexedMatcher<(u16, Receive), (u16, Message)>,
    pub posted: Slots,
    pub unexpected: Slots,
    pub short_limit: u32,
    pub receives: u64,
    pub expected_messages: MessageCounts,
    pub unexpected_messages: MessageCounts,
    pub traces: VecDeque<MatchTrace>,
}

impl Queues {
    pub fn new(capacity: usize) -> Self {
        Self {
            matcher: IndexedMatcher::new(capacity),
            posted: Slots::default(),
            unexpected: Slots::default(),
            short_limit: 0,
            receives: 0,
            expected_messages: MessageCounts::default(),
            unexpected_messages: MessageCounts::default(),
            traces: VecDeque::new(),
        }
    }

    pub fn post(
        &mut self,
        pattern: Pattern,
        receive: Receive,
    ) -> Result<Option<(Envelope, Message)>, Fault> {
        let found = self.matcher.post(pattern, (self.posted.next(), receive));
        let found = found.map_err(|_| Fault::PostedFull)?;
        self.receives += 1;
        let trace = match found {
            Some((_, (slot, message))) => trace(true, self.unexpected.release(slot), message),
            None => MatchTrace { slot: self.posted.take(), ..MatchTrace::default() },
        };
        let (any_source, any_tag) = (pattern.source.is_none(), pattern.tag.is_none());
        self.traces.push_back(MatchTrace { posting: true, any_source, any_tag, ..trace });
        Ok(found.map(|(envelope, (_, message))| (envelope, message)))
    }

    pub fn arrive(
        &mut self,
        envelope: Envelope,
        message: Message,
    ) -> Result<Option<Receive>, Fault> {
        let found = self.matcher.arrive(envelope, (self.unexpected.next(), message));
        let found = found.map_err(|_| Fault::UnexpectedFull)?;
        let (slot, counts) = match found {
            Some((slot, _)) => (self.posted.release(slot), &mut self.expected_messages),
            None => (self.unexpected.take(), &mut self.unexpected_messages),
        };
        if message.length > self.short_limit {
            counts.long += 1;
        } else {
            counts.short += 1;
        }
        self.traces.push_back(trace(found.is_some(), slot, message));
        Ok(found.map(|(_, receive)| receive))
    }
}

fn trace(hit: bool, slot: u16, Message { length, offer, .. }: Message) -> MatchTrace {
    MatchTrace { hit, slot, length, offer: offer.is_some(), ..MatchTrace::default() }
}
