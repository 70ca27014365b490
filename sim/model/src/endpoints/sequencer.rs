//! The one engine at which the user endpoints of all contexts take turns.

use super::{Endpoints, Outgoing, Refusals, decode};
use crate::Packet;
use crate::contexts::{ByContext, ContextSet};
use crate::handlers::{Arrival, Room};
use matchwire_fabric::ToHost;
use matchwire_spec::{ContextId, Engine, LINE_BYTES, NetAddress, NodeId, Preset, Register};
use std::collections::VecDeque;

pub struct Sequencer {
    preset: Preset,
    pub node: NodeId,
    contexts: ByContext<Endpoints>,
    /// Those that may have a command, and the last to have run one.
    commanding: ContextSet,
    turn: ContextId,
    /// Those with completion entries that have raised no interrupt yet.
    unannounced: ContextSet,
    /// Whose atomic waits for memory. Nothing else is done meanwhile.
    updating: Option<ContextId>,
    refusals: Refusals,
    pub writes: VecDeque<ToHost>,
    pub handler_room: Room,
    /// The last access, if it is for a handler.
    pub diverted: Option<Arrival>,
}

impl Sequencer {
    pub fn new(preset: Preset) -> Self {
        let (contexts, commanding, turn, unannounced, updating, refusals, writes) =
            Default::default();
        Self {
            preset,
            node: NodeId(0),
            contexts,
            commanding,
            turn,
            unannounced,
            updating,
            refusals,
            writes,
            handler_room: if preset.has(Engine::Handlers) { Room::Free } else { Room::NotBuilt },
            diverted: None,
        }
    }

    /// Takes a store to any register.
    pub fn set(&mut self, owner: ContextId, register: Register, word: u64) {
        self.serve(owner, |own| own.set(register, word));
    }

    /// Takes a store to one of the command rings.
    pub fn store(&mut self, owner: ContextId, offset: u32, data: &[u8; LINE_BYTES], strobes: u64) {
        self.serve(owner, |own| own.store(offset, data, strobes));
    }

    /// False if `run_command` is sure to do nothing.
    pub fn has_command(&self) -> bool {
        !self.commanding.is_empty()
    }

    /// Runs a command of the next context that has one, and gives what that sends.
    pub fn run_command(&mut self) -> Option<Option<Outgoing>> {
        if self.is_busy() {
            return None;
        }
        self.commanding.after(self.turn).find_map(|owner| {
            let outgoing = self.serve(owner, Endpoints::run_command)?;
            self.turn = owner;
            Some(outgoing)
        })
    }

    /// Whether it can take no packet now.
    pub fn is_busy(&self) -> bool {
        self.updating.is_some()
    }

    /// Whether a request or reply is for the handlers, should it be allowed.
    pub fn diverts(&self, owner: ContextId, packet: &Packet) -> bool {
        let is_handled =
            |own: &Endpoints| own.attachment_for(&decode(packet.header).0, packet.kind()).is_some();
        self.contexts.get(owner).is_some_and(is_handled)
    }

    /// Gives the reply, if one is due now.
    pub fn take_request(&mut self, owner: ContextId, packet: &Packet) -> Option<Outgoing> {
        let mut refusals = std::mem::take(&mut self.refusals);
        let reply = self.serve(owner, |own| own.take_request(packet, &mut refusals));
        (self.refusals, self.updating) =
            (refusals, self.contexts[owner].is_busy().then_some(owner));
        reply
    }

    pub fn take_reply(&mut self, owner: ContextId, packet: &Packet) {
        self.serve(owner, |own| own.take_reply(packet));
    }

    /// The read of an atomic's element.
    pub fn next_read(&mut self) -> Option<ToHost> {
        self.contexts[self.updating?].next_read()
    }

    /// Finishes the atomic with the beat that was read, and gives its reply.
    pub fn finish_update(&mut self, beat: &[u8]) -> Option<(ContextId, Outgoing)> {
        let owner = self.updating.take()?;
        Some((owner, self.serve(owner, |own| own.finish_update(beat))?))
    }

    /// Each endpoint with completion entries that have raised no interrupt yet, and how many cycles
    /// the first may wait.
    pub fn patience(&self) -> impl Iterator<Item = ((ContextId, u8), u16)> {
        self.unannounced.members().flat_map(|owner| {
            self.contexts[owner].patience().map(move |(own, cycles)| ((owner, own), cycles))
        })
    }

    pub fn interrupt(&mut self, (owner, endpoint): (ContextId, u8)) {
        self.serve(owner, |own| own.interrupt(endpoint));
    }

    fn serve<T>(&mut self, owner: ContextId, work: impl FnOnce(&mut Endpoints) -> T) -> T {
        let own = self.contexts.open_with(owner, || Endpoints::new(self.preset));
        own.address = NetAddress::new(self.node, owner);
        own.handler_room = self.handler_room;
        let outcome = work(own);
        if own.diverted.is_some() {
            self.diverted = own.diverted.take();
        }
        self.writes.extend(own.writes.drain(..));
        self.commanding.set(owner, own.has_command());
        self.unannounced.set(owner, own.patience().next().is_some());
        outcome
    }
}
