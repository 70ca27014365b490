//! What is to happen, in order of time.

use super::link::Flight;
use crate::Packet;
use matchwire_fabric::{Time, ToCard};
use matchwire_spec::{Channel, End};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub enum Happening {
    FromHost(ToCard),
    Arrival(Packet, Flight),
    Credits(Channel, usize),
    /// Something that was busy has become free.
    Wake,
    /// A card's next DMA write leaves, which frees nothing.
    Write,
}

/// Ties go to the hosts, in order of node, so that it does not matter when they were delivered.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    at: Time,
    host: usize,
    sequence: u64,
    slot: usize,
}

#[derive(Default)]
pub struct Agenda {
    order: BinaryHeap<Reverse<Key>>,
    /// Kept apart from the heap, which then moves only small keys.
    slots: Vec<Option<(End, Happening)>>,
    free_slots: Vec<usize>,
    sequence: u64,
}

impl Agenda {
    pub fn add(&mut self, at: Time, end: End, happening: Happening) {
        let host = match (end, &happening) {
            (End::Card(node), Happening::FromHost(_)) => node,
            _ => usize::MAX,
        };
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some((end, happening));
        self.sequence += 1;
        self.order.push(Reverse(Key { at, host, sequence: self.sequence, slot }));
    }

    pub fn next_time(&self) -> Option<Time> {
        self.order.peek().map(|Reverse(key)| key.at)
    }

    pub fn take_before(&mut self, limit: Time) -> Option<(Time, End, Happening)> {
        self.next_time().filter(|&at| at < limit)?;
        let Reverse(Key { at, slot, .. }) = self.order.pop()?;
        self.free_slots.push(slot);
        self.slots[slot].take().map(|(end, happening)| (at, end, happening))
    }
}
