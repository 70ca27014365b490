//! Replies that wait: those to grants, and those at which a shared card's contexts take turns.

use super::Card;
use crate::Packet;
use crate::contexts::{ByContext, ContextSet};
use crate::sender::Payload;
use matchwire_spec::describe::Words;
use matchwire_spec::{ContextId, PacketHead, TURN_BYTES, WAITING_GRANTS};
use std::collections::VecDeque;

/// What is left of a transfer, and the cookie for its `Sent`.
pub type Reply = (Words, Payload, Option<u32>);

#[derive(Default)]
pub struct Replies {
    pub grants: VecDeque<(ContextId, Reply)>,
    queues: ByContext<VecDeque<Reply>>,
    waiting: ContextSet,
    turn: ContextId,
}

impl Replies {
    fn queue(&mut self, owner: ContextId, reply: Reply) {
        self.queues.open(owner).push_back(reply);
        self.waiting.set(owner, true);
    }

    /// The next context's oldest reply, or as much of it as one turn allows.
    fn next_turn(&mut self) -> Option<Reply> {
        self.turn = self.waiting.after(self.turn).next()?;
        let queue = &mut self.queues[self.turn];
        if let (header, Payload::Memory { address, length }, _) = queue.front_mut()?
            && *length as usize > TURN_BYTES
        {
            let from = |start, last| Packet::of_transfer(*header, start..start, Vec::new(), last);
            let is_last = PacketHead::decode(*header).is_some_and(|head| head.last);
            let (part, rest) = (from(0, false).header, from(TURN_BYTES, is_last).header);
            let payload = Payload::Memory { address: *address, length: TURN_BYTES as u32 };
            *header = rest;
            *address += TURN_BYTES as u64;
            *length -= TURN_BYTES as u32;
            return Some((part, payload, None));
        }
        self.waiting.set(self.turn, queue.len() > 1);
        queue.pop_front()
    }
}

impl Card {
    /// For a card that is `Shared`.
    pub(super) fn has_place_for_reply(&self, owner: ContextId) -> bool {
        self.replies.queues.get(owner).map_or(0, VecDeque::len) < self.preset.waiting_replies()
    }

    pub(super) fn has_place_for_grant(&self) -> bool {
        self.replies.grants.len() < WAITING_GRANTS
    }

    pub(super) fn reply(&mut self, owner: ContextId, reply: Reply) {
        if !self.shared {
            return self.start_reply(reply);
        }
        self.replies.queue(owner, reply);
        self.take_turns();
    }

    /// Gives the sender of replies all that it has room for.
    pub(super) fn take_turns(&mut self) {
        self.drop_wrong_guess();
        loop {
            while let Some(&(owner, _)) = self.replies.grants.front()
                && self.shared
                && self.has_place_for_reply(owner)
                && let Some((_, reply)) = self.replies.grants.pop_front()
            {
                self.replies.queue(owner, reply);
            }
            let reply = match (self.may_start_reply(), self.shared) {
                (false, _) => None,
                (true, true) => self.replies.next_turn(),
                (true, false) => self.replies.grants.pop_front().map(|(_, reply)| reply),
            };
            let Some(reply) = reply else { return };
            self.start_reply(reply);
        }
    }
}
