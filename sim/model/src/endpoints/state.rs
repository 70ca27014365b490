//! What the card keeps for one endpoint.

use super::require;
use crate::CommandRing;
use matchwire_spec::*;
use std::collections::VecDeque;

/// The segment, or the part of it that is a slot.
#[derive(Clone, Copy, Default)]
pub struct Area {
    pub start: u64,
    pub size: u64,
}

impl Area {
    /// The address of so many bytes from this offset.
    pub fn reach(self, offset: u64, bytes: u64) -> Result<u64, Refusal> {
        require(offset + bytes <= self.size, Refusal::OutOfBounds).map(|()| self.start + offset)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub area: Area,
    pub key: u32,
    pub readable: bool,
    pub writable: bool,
    /// That of its handler, if it has one.
    pub attachment: Option<u8>,
    pub registers: [u32; SLOT_REGISTERS],
}

#[derive(Clone, Copy, Default)]
pub struct Queue {
    pub start: u64,
    pub entries: u16,
    pub interrupts: bool,
    pub attachment: Option<u8>,
    pub written: u16,
    pub taken: u16,
    /// Entries that are kept for chains under way.
    pub reserved: u16,
}

impl Queue {
    /// A packet that `continues` a chain may have the entry which that has reserved.
    pub fn has_room(&self, continues: bool) -> bool {
        self.written.wrapping_sub(self.taken)
            < self.entries - if continues { 0 } else { self.reserved }
    }

    pub fn next_entry(&self) -> u64 {
        self.start + u64::from(self.written & (self.entries - 1)) * QUEUE_ENTRY_BYTES as u64
    }

    pub fn phase(&self) -> bool {
        self.written & self.entries == 0
    }
}

pub struct Endpoint {
    /// Zero while it is closed.
    pub token: u16,
    pub segment: Area,
    pub command_ring: CommandRing,
    /// A `Process` that has found the handlers busy. Later commands wait behind it.
    pub put_off: Option<describe::Words>,
    pub broken: bool,
    pub told_of_break: bool,
    pub slots: Vec<Slot>,
    pub queues: Vec<Queue>,
    /// Offsets in the segment.
    pub free_buffers: VecDeque<u64>,
    pub moderation: Moderation,
    /// Completions that are to raise an interrupt, and have not yet.
    pub unannounced: u32,
    pub status: Status,
}

impl Endpoint {
    pub fn new(preset: Preset, token: u16, segment: Area) -> Self {
        Self {
            token,
            segment,
            command_ring: CommandRing::default(),
            put_off: None,
            broken: false,
            told_of_break: false,
            slots: vec![Slot::default(); preset.slots()],
            queues: vec![Queue::default(); preset.slots()],
            free_buffers: VecDeque::new(),
            moderation: Moderation::default(),
            unannounced: 0,
            status: Status::default(),
        }
    }
}
