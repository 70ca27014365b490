//! Memory in which the card parks unexpected eager payloads.

use crate::{Address, Bus, Error};
use matchwire_spec::{Doorbell, SLAB_GRAIN_BYTES};
use std::collections::BTreeMap;

/// Slabs to keep with the card, so that it can go on while the host computes.
const RESERVE: usize = 4;

#[derive(Default)]
struct Usage {
    /// Bytes that the card gave out; known once it has closed the slab.
    filled: Option<u64>,
    released: u64,
}

pub(crate) struct Slabs {
    slab_bytes: usize,
    limit: usize,
    all: BTreeMap<Address, Usage>,
    empty: Vec<Address>,
    with_card: usize,
}

impl Slabs {
    pub fn new(slab_bytes: u32, limit: usize) -> Self {
        Self {
            slab_bytes: slab_bytes as usize,
            limit,
            all: BTreeMap::new(),
            empty: Vec::new(),
            with_card: 0,
        }
    }

    /// The card has none, so eager messages are waiting or soon will be.
    pub fn card_is_dry(&self) -> bool {
        self.with_card == 0
    }

    pub fn replenish(&mut self, bus: &mut dyn Bus) -> Result<(), Error> {
        while self.with_card < RESERVE {
            let slab = match self.empty.pop() {
                Some(slab) => slab,
                None if self.all.len() == self.limit => break,
                None => bus.allocate(self.slab_bytes).ok_or(Error::OutOfMemory(self.slab_bytes))?,
            };
            self.all.insert(slab, Usage::default());
            bus.store(Doorbell::FreeSlab.offset(), slab.0);
            self.with_card += 1;
        }
        Ok(())
    }

    pub fn closed(&mut self, slab: Address, filled: u32) -> Result<(), Error> {
        self.with_card = self.with_card.checked_sub(1).ok_or(Error::BadEvent)?;
        self.update(slab, |usage| usage.filled = Some(filled.into()))
    }

    /// The host has no more use for the payload at this address.
    pub fn release(&mut self, payload: Address, length: u32) -> Result<(), Error> {
        let footprint = u64::from(length.max(1)).next_multiple_of(SLAB_GRAIN_BYTES as u64);
        self.update(payload, |usage| usage.released += footprint)
    }

    fn update(&mut self, inside: Address, change: impl FnOnce(&mut Usage)) -> Result<(), Error> {
        let (&slab, usage) = self.all.range_mut(..=inside).next_back().ok_or(Error::BadEvent)?;
        change(usage);
        if usage.filled == Some(usage.released) {
            self.empty.push(slab);
        }
        Ok(())
    }
}
