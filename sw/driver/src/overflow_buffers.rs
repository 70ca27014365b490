//! Memory in which the card keeps unexpected eager payloads.
//!
//! An overflow buffer goes back to the card only when all its payloads have left. So that a few
//! stragglers cannot pin many overflow buffers, they are copied out.

use crate::credits::footprint;
use crate::{Address, Bus, Error, Meter, Work};
use matchwire_spec::Doorbell;
use matchwire_table::Map;
use std::collections::BTreeMap;

/// Overflow buffers to keep with the card, so that it can go on while the host computes.
const RESERVE: usize = 4;

/// Names a payload wherever it lies.
pub(crate) type PayloadId = u64;

enum Place {
    OverflowBuffer(Address, u32),
    Copied(Box<[u8]>),
}

#[derive(Default)]
struct OverflowBuffer {
    /// Bytes that the card gave out; known once it has closed the overflow buffer.
    filled: Option<u64>,
    landed: u64,
    live_bytes: u64,
    /// Of all that landed here, gone or not.
    payload_ids: Vec<PayloadId>,
}

impl OverflowBuffer {
    /// The card has finished with it.
    fn is_settled(&self) -> bool {
        self.filled == Some(self.landed)
    }
}

#[derive(Default)]
pub(crate) struct OverflowBuffers {
    overflow_bytes: usize,
    limit: usize,
    all: BTreeMap<Address, OverflowBuffer>,
    empty: Vec<Address>,
    with_card: usize,
    places: Map<PayloadId, Place>,
    copied_bytes: usize,
    /// The most that overflow buffers and copies have taken together.
    pub peak_bytes: usize,
}

impl OverflowBuffers {
    pub fn new(overflow_bytes: u32, limit: usize) -> Self {
        Self { overflow_bytes: overflow_bytes as usize, limit, ..Self::default() }
    }

    /// The card has none, so eager messages are waiting or soon will be.
    pub fn card_is_dry(&self) -> bool {
        self.with_card == 0
    }

    #[inline]
    pub fn replenish(&mut self, bus: &mut dyn Bus, meter: &mut dyn Meter) -> Result<(), Error> {
        if self.with_card < RESERVE { self.give_spares(bus, meter) } else { Ok(()) }
    }

    fn give_spares(&mut self, bus: &mut dyn Bus, meter: &mut dyn Meter) -> Result<(), Error> {
        while self.with_card < RESERVE
            && let Some(overflow_buffer) = self.spare(bus, meter)?
        {
            self.all.insert(overflow_buffer, OverflowBuffer::default());
            self.note_peak();
            bus.store(Doorbell::FreeOverflow.offset(), overflow_buffer.0);
            self.with_card += 1;
        }
        Ok(())
    }

    pub fn closed(&mut self, overflow_buffer: Address, filled: u32) -> Result<(), Error> {
        self.with_card = self.with_card.checked_sub(1).ok_or(Error::BadCompletion)?;
        self.update(overflow_buffer, |overflow_buffer| overflow_buffer.filled = Some(filled.into()))
    }

    pub fn landed(&mut self, id: PayloadId, at: Address, length: u32) -> Result<(), Error> {
        self.places.insert(id, Place::OverflowBuffer(at, length));
        self.update(at, |overflow_buffer| {
            overflow_buffer.landed += footprint(length);
            overflow_buffer.live_bytes += footprint(length);
            overflow_buffer.payload_ids.push(id);
        })
    }

    pub fn has_landed(&self, id: PayloadId) -> bool {
        self.places.contains_key(&id)
    }

    /// Fills `into` from the start of a payload, and frees its room.
    pub fn take(
        &mut self,
        bus: &mut dyn Bus,
        meter: &mut dyn Meter,
        id: PayloadId,
        into: &mut [u8],
    ) -> Result<(), Error> {
        meter.record(Work::Copy(into.len()));
        match self.places.remove(&id).ok_or(Error::BadCompletion)? {
            Place::OverflowBuffer(at, length) => {
                bus.read(at, into);
                self.update(at, |overflow_buffer| overflow_buffer.live_bytes -= footprint(length))
            }
            Place::Copied(bytes) => {
                into.copy_from_slice(&bytes[..into.len()]);
                self.copied_bytes -= bytes.len();
                Ok(())
            }
        }
    }

    /// An empty overflow buffer; or one that is cheap to empty; or a new one; or, if need be, any.
    fn spare(
        &mut self,
        bus: &mut dyn Bus,
        meter: &mut dyn Meter,
    ) -> Result<Option<Address>, Error> {
        if let Some(overflow_buffer) = self.empty.pop() {
            return Ok(Some(overflow_buffer));
        }
        let may_grow = self.all.len() < self.limit;
        let settled = self.all.iter().filter(|(_, overflow_buffer)| overflow_buffer.is_settled());
        let sparsest =
            settled.map(|(&at, overflow_buffer)| (overflow_buffer.live_bytes as usize, at)).min();
        match sparsest {
            Some((live, at))
                if live <= self.overflow_bytes / 4 || !may_grow && self.card_is_dry() =>
            {
                self.vacate(bus, meter, at);
                Ok(Some(at))
            }
            _ if may_grow => bus
                .allocate(self.overflow_bytes)
                .map(Some)
                .ok_or(Error::OutOfMemory(self.overflow_bytes)),
            _ => Ok(None),
        }
    }

    fn vacate(&mut self, bus: &mut dyn Bus, meter: &mut dyn Meter, overflow_buffer: Address) {
        for id in &self.all[&overflow_buffer].payload_ids {
            if let Some(&Place::OverflowBuffer(at, length)) = self.places.get(id) {
                let mut bytes = vec![0; length as usize].into_boxed_slice();
                meter.record(Work::Copy(bytes.len()));
                bus.read(at, &mut bytes);
                self.copied_bytes += bytes.len();
                self.places.insert(*id, Place::Copied(bytes));
            }
        }
    }

    fn note_peak(&mut self) {
        self.peak_bytes =
            self.peak_bytes.max(self.all.len() * self.overflow_bytes + self.copied_bytes);
    }

    fn update(
        &mut self,
        inside: Address,
        change: impl FnOnce(&mut OverflowBuffer),
    ) -> Result<(), Error> {
        let (&at, overflow_buffer) =
            self.all.range_mut(..=inside).next_back().ok_or(Error::BadCompletion)?;
        change(overflow_buffer);
        if overflow_buffer.is_settled() && overflow_buffer.live_bytes == 0 {
            self.empty.push(at);
        }
        Ok(())
    }
}
