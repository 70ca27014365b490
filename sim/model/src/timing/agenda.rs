//! What is to happen, in order of time.

use super::link::Flight;
use crate::Packet;
use matchwire_fabric::{Crossing, Partition, Shape, Time, ToCard};
use matchwire_spec::{End, MAX_PORTS, Network};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const SLOT_BITS: u32 = 24;
const SEQUENCE_BITS: u32 = u64::BITS - SLOT_BITS - ((2 * MAX_PORTS).ilog2() + 1);

#[derive(Serialize, Deserialize)]
pub enum Happening {
    Arrival(Packet, Flight),
    /// For the buffer with this number.
    Credits(u8, usize),
    /// Something in a card that was busy has become free.
    Wake,
    /// The same for a switch's way in or out, on the channel with this number.
    Freed(u8),
    /// The oldest contribution at a switch's port has all come.
    Filled,
    #[serde(skip)]
    FromHost(ToCard),
}

impl Happening {
    pub fn credits(buffer: usize, beats: usize) -> Self {
        Self::Credits(buffer as u8, beats)
    }
}

pub struct Agenda {
    topology: Network,
    partition: Partition,
    /// From the top bits down: the time, the source, a sequence number and a slot. A tie at one
    /// device thus goes by source, and it does not matter when the sources were simulated.
    order: BinaryHeap<Reverse<u128>>,
    slots: Vec<Option<(End, Happening)>>,
    free_slots: Vec<usize>,
    sequence: u64,
    /// What is to happen in other partitions.
    pub crossings: Vec<Crossing>,
}

impl Agenda {
    pub fn new(&Shape { topology, partition, .. }: &Shape) -> Self {
        let (order, slots, free_slots, sequence, crossings) = Default::default();
        Self { topology, partition, order, slots, free_slots, sequence, crossings }
    }

    pub fn add(&mut self, at: Time, end: End, happening: Happening) {
        if !self.partition.owns(&self.topology, end) {
            let contents =
                postcard::to_stdvec(&happening).expect("a host is in its card's partition");
            return self.crossings.push(Crossing::new(end, at, contents));
        }
        let port = if let End::Port { port, .. } = end { port as u64 } else { 0 };
        let source = match happening {
            Happening::FromHost(_) => 0,
            Happening::Arrival(..) | Happening::Credits(..) => 1 + port,
            _ => 1 + MAX_PORTS as u64 + port,
        };
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        assert!(slot >> SLOT_BITS == 0, "the links' credits bound what is under way");
        self.slots[slot] = Some((end, happening));
        self.sequence = (self.sequence + 1) % (1 << SEQUENCE_BITS);
        let rest = (source << SEQUENCE_BITS | self.sequence) << SLOT_BITS | slot as u64;
        self.order.push(Reverse(u128::from(at.0) << 64 | u128::from(rest)));
    }

    pub fn add_crossing(&mut self, crossing: Crossing) {
        let happening = postcard::from_bytes(&crossing.contents).expect("an agenda wrote it");
        self.add(crossing.at, crossing.to(), happening);
    }

    pub fn next_time(&self) -> Option<Time> {
        self.order.peek().map(|Reverse(key)| Time((key >> 64) as u64))
    }

    pub fn take_before(&mut self, limit: Time) -> Option<(Time, End, Happening)> {
        let at = self.next_time().filter(|&at| at < limit)?;
        let slot = self.order.pop()?.0 as usize % (1 << SLOT_BITS);
        self.free_slots.push(slot);
        self.slots[slot].take().map(|(end, happening)| (at, end, happening))
    }
}
