//! The privileged side of user endpoints, which an operating system would keep.

use crate::handlers::Rooms;
use crate::{Address, Bus, Error, Span};
use matchwire_spec::{ADDRESS_BITS, ENDPOINTS, Indexed, NodeId, Register, connection_bit};
use std::ops::Range;

/// The right to use an endpoint, and what its user must know of it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Lease {
    pub number: u8,
    pub token: u16,
    pub beat_bytes: u16,
    /// Addresses.
    pub segment: u64,
    pub status: u64,
    pub interrupt: u64,
}

/// Which endpoints and connections of one context are open, and where its handlers lie.
#[derive(Default)]
pub struct Registry {
    /// The status words, and after them the interrupt words.
    words: Option<Address>,
    leased: [bool; ENDPOINTS],
    last_token: u16,
    /// By node, as the card has them.
    connections: Vec<u16>,
    pub(crate) rooms: Rooms,
}

impl Registry {
    /// The endpoint that carries MPI's one-sided calls.
    pub const FOR_MPI: u8 = ENDPOINTS as u8 - 1;

    /// Opens an endpoint, which can reach `segment` and nothing else.
    pub fn open(&mut self, bus: &mut dyn Bus, number: u8, segment: Span) -> Result<Lease, Error> {
        const WORDS_BYTES: u64 = 8 * ENDPOINTS as u64;
        let (Address(start), bytes) = (segment.address, segment.bytes as u64);
        if start.saturating_add(bytes) >> ADDRESS_BITS != 0 {
            return Err(Error::OutsideRegion(segment));
        }
        if self.leased.get(usize::from(number)) != Some(&false) {
            return Err(Error::EndpointTaken(number));
        }
        let both = 2 * WORDS_BYTES as usize;
        let words = self.words.or_else(|| bus.allocate(both)).ok_or(Error::OutOfMemory(both))?;
        if self.words.replace(words).is_none() {
            store(bus, Register::ConnectionNodes, 0, 0);
            store(bus, Register::StatusWords, 0, words.0);
            store(bus, Register::InterruptWords, 0, words.0 + WORDS_BYTES);
        }
        self.leased[usize::from(number)] = true;
        // Any step that is odd comes to every token before it repeats one.
        self.last_token = self.last_token.wrapping_add(0x9e37).max(1);
        store(bus, Register::SegmentStart, number.into(), start);
        store(bus, Register::SegmentBytes, number.into(), bytes);
        store(bus, Register::Token, number.into(), self.last_token.into());
        // The answer comes after any write that the card still owed the last user.
        let beat_bytes = bus.load(Register::BeatBytes.offset()) as u16;
        let status = words.0 + 8 * u64::from(number);
        let interrupt = status + WORDS_BYTES;
        [status, interrupt].into_iter().for_each(|word| bus.write(Address(word), &[0; 8]));
        Ok(Lease { number, token: self.last_token, beat_bytes, segment: start, status, interrupt })
    }

    /// Closes an endpoint and all its connections.
    pub fn close(&mut self, bus: &mut dyn Bus, own: u8) {
        store(bus, Register::Token, own.into(), 0);
        let all = (0..ENDPOINTS as u8).fold(0, |bits, far| bits | connection_bit(own, far));
        self.change(bus, 0..self.connections.len() as u16, |row| row & !all);
        self.leased[usize::from(own)] = false;
    }

    /// Opens or closes this end of the connections to one endpoint of every context of `nodes`.
    pub fn connect(
        &mut self,
        bus: &mut dyn Bus,
        own: u8,
        nodes: Range<NodeId>,
        far: u8,
        open: bool,
    ) {
        let bit = connection_bit(own, far);
        self.change(
            bus,
            nodes.start.0..nodes.end.0,
            |row| if open { row | bit } else { row & !bit },
        );
    }

    fn change(&mut self, bus: &mut dyn Bus, nodes: Range<u16>, change: impl Fn(u16) -> u16) {
        let known = self.connections.len() as u16;
        self.connections.resize(known.max(nodes.end).into(), 0);
        for (node, row) in (0..).zip(&mut self.connections) {
            let new = if nodes.contains(&node) { change(*row) } else { *row };
            if std::mem::replace(row, new) != new || node >= known {
                store(bus, Register::Connections, node, new.into());
            }
        }
        if nodes.end > known {
            store(bus, Register::ConnectionNodes, 0, nodes.end.into());
        }
        bus.fence();
    }
}

fn store(bus: &mut dyn Bus, register: Register, index: u16, value: u64) {
    bus.store(register.offset(), Indexed { value, index }.encode()[0]);
}
