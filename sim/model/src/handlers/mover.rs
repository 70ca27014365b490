//! Does what the checker has allowed, in order.

use super::cores::Stage;
use super::lander::Landing;
use super::{Cycle, Handlers, Notice, Surroundings, delays};
use crate::Packet;
use crate::card::write;
use crate::sender::Payload;
use matchwire_spec::describe::{Words, to_bytes};
use matchwire_spec::*;
use std::collections::VecDeque;

pub enum Movement {
    /// If it `fences`, it waits until all earlier writes have left.
    Read {
        address: u64,
        bytes: usize,
        to: usize,
        fences: bool,
    },
    Write {
        address: u64,
        data: Vec<u8>,
    },
    Tell {
        address: u64,
        event: Words,
    },
    Combine {
        result: Vec<u8>,
        to: usize,
    },
    Send(Packet),
    Complete(CompletionEntry),
}

impl Movement {
    /// Whether it brings something into its core's memory.
    pub fn lands(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Combine { .. })
    }

    /// What it takes from there.
    pub fn lent_bytes(&self) -> usize {
        match self {
            Self::Write { data, .. } => data.len(),
            Self::Combine { result, .. } => 2 * result.len(),
            Self::Send(packet) => packet.payload.len(),
            _ => 0,
        }
    }
}

pub struct Move {
    pub movement: Movement,
    pub owner: ContextId,
    pub core: usize,
    pub ready_at: Cycle,
}

#[derive(Default)]
pub struct Mover {
    waiting: VecDeque<Move>,
    free_at: Cycle,
    /// The cores that wait until so many of their rows have been read, which is at that cycle or later.
    lenders: VecDeque<(usize, Cycle, Cycle)>,
    released_at: Cycle,
    /// Those that have been read for moves which have not begun.
    rows_ahead: Cycle,
}

impl Mover {
    pub fn has_room(&self) -> bool {
        self.waiting.len() < WAITING_MOVES
    }

    /// When it can begin on the next move.
    pub fn alarm(&self, around: &Surroundings) -> Option<Cycle> {
        let next = self.waiting.front()?;
        let host = match next.movement {
            Movement::Read { fences: true, .. } => around.written_at,
            Movement::Write { .. } | Movement::Tell { .. } => around.writable_at,
            _ => 0,
        };
        Some(next.ready_at.max(self.free_at).max(host))
    }
}

impl Handlers {
    pub(super) fn queue_move(&mut self, next: Move) {
        if let Movement::Send(packet) = &next.movement {
            self.outbox_mut(packet.channel()).reserve();
        }
        let rows = self.beats(next.movement.lent_bytes());
        if rows > 0 {
            self.mover.lenders.push_back((next.core, rows, self.now + delays::ROWS + rows));
        }
        self.mover.waiting.push_back(next);
    }

    /// Reads the payloads that fit between the cores and the mover, where there is room `from` then.
    pub(super) fn read_ahead(&mut self, from: Cycle) {
        while let Some(&(_, rows, _)) = self.mover.lenders.front()
            && self.mover.rows_ahead + rows <= delays::ROWS_AHEAD
        {
            self.mover.rows_ahead += rows;
            self.release(from);
        }
    }

    /// Lets the first lender go on, but not before `earliest`.
    fn release(&mut self, earliest: Cycle) {
        let (core, rows, read_at) = self.mover.lenders.pop_front().expect("it has lent rows");
        let at = read_at.max(earliest).max(self.mover.released_at + rows);
        self.mover.released_at = at;
        (self.cores[core].stage, self.cores[core].ready_at) = (Stage::Served, at);
    }

    /// Begins on a move, if it can. Says whether it did.
    pub(super) fn start_move(&mut self, around: &mut Surroundings) -> bool {
        let (now, beat_bytes) = (self.now, self.preset.beat_bytes());
        if self.mover.alarm(around).is_none_or(|at| now < at) {
            return false;
        }
        let has_room = |next: &mut Move| match &next.movement {
            Movement::Read { .. } => self.lander.has_room(None, beat_bytes),
            Movement::Combine { result, .. } => {
                self.lander.has_room(Some(result.len()), beat_bytes)
            }
            _ => true,
        };
        let Some(Move { movement, owner, core, .. }) = self.mover.waiting.pop_front_if(has_room)
        else {
            return false;
        };
        let (rows, record) = (self.beats(movement.lent_bytes()), self.beats(RECORD_BYTES));
        if rows > self.mover.rows_ahead {
            self.release(now + rows.saturating_sub(delays::ROWS_AHEAD) + delays::ROWS);
        } else {
            self.mover.rows_ahead -= rows;
        }
        self.read_ahead(now + rows);
        self.mover.free_at = now + 1 + rows;
        match movement {
            Movement::Read { address, bytes, to, .. } => {
                let origin = NetAddress::new(around.node, owner).0;
                let header = PacketHead { origin, ..PacketHead::default() }.encode();
                around.reader.start(
                    header,
                    Payload::Memory { address, length: bytes as u32 },
                    None,
                );
                self.lander.expect(Landing { core, to, data: None, ready_at: now });
            }
            Movement::Combine { result, to } => {
                // The aligner takes a cycle to begin on each of the two vectors.
                self.mover.free_at += 1;
                let ready_at = now + rows / 2 + delays::ALU;
                self.lander.expect(Landing { core, to, data: Some(result), ready_at });
            }
            Movement::Write { address, data } => self.writes.extend(write(owner, address, data)),
            Movement::Tell { address, event } => {
                self.mover.free_at = now + record;
                self.writes.extend(write(owner, address, to_bytes(event).into()));
            }
            Movement::Send(packet) => {
                self.mover.free_at = now + record + rows;
                self.outbox_mut(packet.channel()).put(packet, now);
            }
            Movement::Complete(entry) => self.notices.push_back((owner, Notice::Completion(entry))),
        }
        true
    }
}
