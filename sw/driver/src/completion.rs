//! How requests end, and the pairing of the completion entries that come in twos and in either order.

use crate::Wanted;
use crate::overflow_buffers::PayloadId;
use matchwire_spec::{Entry, INLINE_RECEIVE_BYTES, NetAddress, attachment_of};
use matchwire_table::Map;
use std::collections::VecDeque;

/// The user's name for a request, at most `MAX_COOKIE`. No two pending requests may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cookie(pub u32);

/// The card has finished with a request.
#[derive(Debug, PartialEq, Eq)]
pub struct Completion {
    pub cookie: Cookie,
    pub outcome: Outcome,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A send, a reduction, a put or a get is over.
    Done,
    /// What an atomic's element held.
    Old(u64),
    /// The message is in the receive's buffer, as far as it fits.
    Received(Receipt),
    /// The receive's handler has had the message in the buffer's stead.
    Handled(Receipt),
    /// The message came in its completion, and the buffer is untouched. Copy as much as fits.
    Inline(Receipt, [u8; INLINE_RECEIVE_BYTES]),
    /// The message came before its receive. Pass it to [`collect`](crate::Endpoint::collect).
    Buffered(Receipt, Buffered),
    /// The receive or the RTS was withdrawn before it was matched.
    Cancelled,
    /// The RTS to be withdrawn was not in the unexpected queue. This does not complete it.
    Kept,
    /// The switch has not granted the tree.
    Refused,
}

/// The message that a receive met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub source: u16,
    pub tag: u32,
    /// What the sender gave, which may be more than the buffer holds.
    pub length: u32,
}

/// A payload that keeps its room in the buffer until it is collected.
#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub struct Buffered {
    pub(crate) id: PayloadId,
    pub(crate) origin: NetAddress,
    pub(crate) length: u32,
    /// It has come through shared memory.
    pub(crate) by_memory: bool,
}

/// A message that has left the unexpected queue. Pass it to [`receive`](crate::Endpoint::receive).
#[derive(Debug)]
#[must_use]
pub struct Message {
    pub(crate) entry: Entry,
    /// `None` for an RTS.
    pub(crate) id: Option<PayloadId>,
}

impl Message {
    pub fn is_rts(&self) -> bool {
        self.entry.rts
    }

    pub fn receipt(&self) -> Receipt {
        Receipt::of(&self.entry)
    }
}

impl Receipt {
    pub(crate) fn of(&Entry { source, tag, length, .. }: &Entry) -> Self {
        Self { source, tag, length }
    }
}

/// The two completions of an unexpected eager message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Half {
    Claimed,
    Landed,
}

/// Gives both completions of an unexpected eager message the same id.
///
/// An address would not do, since its overflow buffer may be used again while the message waits.
/// But messages with one envelope land in order, and are claimed in order.
#[derive(Default)]
pub(crate) struct PayloadIds {
    /// By origin and envelope, those of which one half has come.
    unpaired: Map<(u16, Wanted), VecDeque<(Half, PayloadId)>>,
    issued: PayloadId,
}

impl PayloadIds {
    pub fn id(&mut self, half: Half, message: &Entry) -> PayloadId {
        let key = (message.origin, Wanted::by(message));
        let unpaired = self.unpaired.entry(key).or_default();
        let Some((_, id)) = unpaired.pop_front_if(|(first, _)| *first != half) else {
            self.issued += 1;
            unpaired.push_back((half, self.issued));
            return self.issued;
        };
        if unpaired.is_empty() {
            self.unpaired.remove(&key);
        }
        id
    }
}

/// Rendezvous of which one completion has come, by cookie.
#[derive(Default)]
pub(crate) struct Rendezvous {
    /// With no receipt, the payload came first.
    halves: Map<u32, Option<Receipt>>,
}

impl Rendezvous {
    pub fn len(&self) -> usize {
        self.halves.len()
    }

    /// Takes the receipt of `Matched`, or with `None` an `RdmaReadDone`. The second gives the
    /// completion.
    pub fn half(&mut self, cookie: u32, receipt: Option<Receipt>) -> Option<Completion> {
        let Some(first) = self.halves.remove(&cookie) else {
            self.halves.insert(cookie, receipt);
            return None;
        };
        let outcome =
            if attachment_of(cookie).is_some() { Outcome::Handled } else { Outcome::Received };
        Some(Completion { cookie: Cookie(cookie), outcome: outcome(first.or(receipt)?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rendezvous_completes_on_its_second_half_in_either_order() {
        let receipt = Receipt { source: 1, tag: 2, length: 3 };
        let mut rendezvous = Rendezvous::default();
        for [first, second] in [[Some(receipt), None], [None, Some(receipt)]] {
            assert_eq!(rendezvous.half(9, first), None);
            let whole = Completion { cookie: Cookie(9), outcome: Outcome::Received(receipt) };
            assert_eq!(rendezvous.half(9, second), Some(whole));
        }
    }

    #[test]
    fn the_halves_of_one_envelope_pair_up_in_order() {
        use Half::*;
        let mut payload_ids = PayloadIds::default();
        let halves =
            [(Landed, 7), (Landed, 7), (Claimed, 8), (Claimed, 7), (Landed, 8), (Claimed, 7)];
        let given =
            halves.map(|(half, tag)| payload_ids.id(half, &Entry { tag, ..Entry::default() }));
        assert_eq!(given, [1, 2, 3, 1, 3, 2]);
        assert!(payload_ids.unpaired.is_empty());
    }
}
