//! The user endpoints of one context.

mod commands;
mod diversion;
mod packets;
mod sequencer;
mod state;

pub use sequencer::Sequencer;

use crate::card::write;
use crate::contexts::ContextSet;
use crate::handlers::{Arrival, Room};
use crate::sender::Payload;
use matchwire_fabric::ToHost;
use matchwire_spec::describe::{Words, to_bytes};
use matchwire_spec::*;
use packets::Update;
use state::Endpoint;
use std::collections::BTreeMap;

/// The tag of an atomic's read.
pub const UPDATE_TAG: u8 = 65;

/// By network address and endpoint, the senders whose last packet to this card was refused.
type Refusals = BTreeMap<(u16, u8), Refusal>;

/// An access for a sender.
pub type Outgoing = (Words, Payload);

struct Endpoints {
    preset: Preset,
    address: NetAddress,
    strangers: ContextSet,
    /// By node, up to the highest that has been stored.
    connections: Vec<u16>,
    connection_nodes: u16,
    status_words: u64,
    interrupt_words: u64,
    /// Empty until one is used, which keeps them out of the way of a job that has none.
    endpoints: Vec<Endpoint>,
    /// The endpoint whose command is next.
    turn: usize,
    /// The atomic that waits for memory.
    update: Option<Update>,
    writes: Vec<ToHost>,
    handler_room: Room,
    diverted: Option<Arrival>,
}

impl Endpoints {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            address: NetAddress::default(),
            strangers: ContextSet::default(),
            connections: Vec::new(),
            connection_nodes: 0,
            status_words: 0,
            interrupt_words: 0,
            endpoints: Vec::new(),
            turn: 0,
            update: None,
            writes: Vec::new(),
            handler_room: Room::NotBuilt,
            diverted: None,
        }
    }

    /// Takes a store to any register.
    pub fn set(&mut self, register: Register, word: u64) {
        let Indexed { value, index } = Indexed::decode([word, 0, 0, 0]).unwrap_or_default();
        let (index, preset) = (usize::from(index), self.preset);
        match register {
            Register::ConnectionNodes => self.connection_nodes = value as u16,
            Register::Connections if index < preset.most_nodes() => {
                self.connections.resize(self.connections.len().max(index + 1), 0);
                self.connections[index] = value as u16
            }
            Register::Strangers => self.strangers = ContextSet(word),
            Register::StatusWords => self.status_words = value & !31,
            Register::InterruptWords => self.interrupt_words = value & !31,
            Register::SegmentStart if index < ENDPOINTS => {
                self.endpoint(index).segment.start = value
            }
            Register::SegmentBytes if index < ENDPOINTS => {
                self.endpoint(index).segment.size = value
            }
            Register::Token if index < ENDPOINTS => {
                let endpoint = self.endpoint(index);
                *endpoint = Endpoint::new(preset, value as u16, endpoint.segment);
            }
            _ => {}
        }
    }

    /// Takes a store to one of the command rings.
    pub fn store(&mut self, offset: u32, data: &[u8; LINE_BYTES], strobes: u64) {
        let endpoint = self.endpoint((offset - ENDPOINT_PAGES) as usize / COMMAND_RING_BYTES);
        if endpoint.token == 0 || endpoint.broken {
        } else if strobes.to_le_bytes().iter().all(|word| matches!(word, 0 | 0xff)) {
            endpoint.command_ring.store(offset, data, strobes).expect("whole words");
        } else {
            endpoint.broken = true;
        }
    }

    pub fn patience(&self) -> impl Iterator<Item = (u8, u16)> {
        let waiting = (0..).zip(&self.endpoints).filter(|(_, own)| own.unannounced > 0);
        waiting.map(|(number, own)| (number, own.moderation.cycles))
    }

    pub fn interrupt(&mut self, own: u8) {
        let endpoint = &mut self.endpoints[usize::from(own)];
        endpoint.unannounced = 0;
        endpoint.status.interrupts = endpoint.status.interrupts.wrapping_add(1);
        self.write_status(own, self.status_words);
        self.write_status(own, self.interrupt_words);
    }

    fn write_status(&mut self, own: u8, words: u64) {
        let endpoint = &self.endpoints[usize::from(own)];
        let status = Status { head: endpoint.command_ring.head() as u8, ..endpoint.status };
        self.write(words + 8 * u64::from(own), &status.encode()[0].to_le_bytes());
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.writes.extend(write(self.address.context(), address, bytes.to_vec()));
    }

    fn endpoint(&mut self, index: usize) -> &mut Endpoint {
        self.endpoints.resize_with(ENDPOINTS, || Endpoint::new(self.preset, 0, Default::default()));
        &mut self.endpoints[index]
    }

    /// Whether an access has a connection, seen from its `endpoint` on this card.
    fn is_connected(&mut self, access: &Access) -> bool {
        let NodeId(node) = NetAddress(access.origin).node();
        let row = self.connections.get(usize::from(node));
        let row = row.filter(|_| node < self.connection_nodes).copied().unwrap_or(0);
        row & connection_bit(access.endpoint, access.sender) != 0
            && self.endpoint(access.endpoint.into()).token != 0
    }

    /// Writes the completion entry of an access to a queue of its `endpoint`, which has room.
    fn notify(&mut self, access: &Access, queue: u8, completion: EndpointCompletion) {
        let endpoint = self.endpoint(access.endpoint.into());
        let queue = &mut endpoint.queues[usize::from(queue)];
        let &Access { value, origin, length, cookie, sender, slot, register, .. } = access;
        let completion = EndpointCompletion {
            value,
            node: origin,
            length,
            cookie,
            endpoint: sender,
            slot,
            register,
            phase: queue.phase(),
            ..completion
        };
        let address = queue.next_entry() + SHORT_MESSAGE_BYTES as u64;
        queue.written = queue.written.wrapping_add(1);
        endpoint.unannounced += u32::from(queue.interrupts);
        let is_due = endpoint.unannounced >= endpoint.moderation.completions.max(1).into();
        self.write(address, &to_bytes(completion.encode()));
        if is_due {
            self.interrupt(access.endpoint);
        }
    }

    /// Tells an access's `endpoint` how its own work has ended.
    fn answer(&mut self, access: &Access, refusal: Refusal) {
        let has_room = self.endpoint(access.endpoint.into()).queues[0].has_room(false);
        if has_room {
            self.notify(
                access,
                0,
                EndpointCompletion {
                    kind: NoticeKind::Answered,
                    refusal,
                    ..EndpointCompletion::default()
                },
            );
        }
        if refusal != Refusal::None || !has_room {
            count(&mut self.endpoint(access.endpoint.into()).status.faults);
            self.interrupt(access.endpoint);
        }
    }

    /// Counts a packet that its `endpoint` has turned away.
    fn rebuff(&mut self, access: &Access) {
        let endpoint = self.endpoint(access.endpoint.into());
        if access.last && endpoint.token != 0 {
            count(&mut endpoint.status.refused);
            self.write_status(access.endpoint, self.status_words);
        }
    }
}

fn count(counter: &mut u32) {
    *counter = (*counter + 1) % (1 << 20);
}

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(refusal)
}

/// A record's fields, with zero in place of any code that has no name, and whether it passes the
/// rules that every access has.
fn decode(mut words: Words) -> (Access, bool) {
    words[0] &= !0xf; // Its kind is known, or ignored.
    let known = Access::decode(words);
    let access = known.unwrap_or_else(|| without_unnamed_codes(words));
    (access, known.is_some() && access.length as usize <= MAX_ACCESS_BYTES)
}

#[cold]
fn without_unnamed_codes(mut words: Words) -> Access {
    let mut low = 0;
    for field in Access::TABLE.fields {
        let (word, mask) = (low / 64, u64::MAX >> (64 - field.bits) << (low % 64));
        if matches!(field.name, "verb" | "element") {
            let mut alone = Words::default();
            alone[word] = words[word] & mask;
            if Access::decode(alone).is_none() {
                words[word] &= !mask;
            }
        }
        low += field.bits;
    }
    Access::decode(words).expect("every other code has a name")
}
