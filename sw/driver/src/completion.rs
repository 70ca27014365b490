//! Turns the card's events, some of which come in pairs and in either order, into completions.

use crate::Address;
use matchwire_spec::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};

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
    /// A send or a reduction is over.
    Done,
    /// The message is in the receive's buffer, as far as it fits.
    Received(Receipt),
    /// The message came before its receive. Pass it to [`collect`](crate::Endpoint::collect).
    Parked(Receipt, Parked),
}

/// The message that a receive met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub source: u16,
    pub tag: u32,
    /// What the sender gave, which may be more than the buffer holds.
    pub length: u32,
}

/// A payload in a slab, which keeps its room there until it is collected.
#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub struct Parked {
    pub(crate) address: Address,
    pub(crate) length: u32,
}

/// Pairs of events of which one has come.
#[derive(Default)]
struct Halves {
    with_receipt: BTreeMap<u64, Event>,
    landed: BTreeSet<u64>,
}

impl Halves {
    /// Takes the half that names the message, and returns it if the payload has landed.
    fn matched(&mut self, key: u64, event: Event) -> Option<Event> {
        if self.landed.remove(&key) {
            return Some(event);
        }
        self.with_receipt.insert(key, event);
        None
    }

    /// Takes the half that announces the payload, and returns the other if it has come.
    fn landed(&mut self, key: u64) -> Option<Event> {
        let other = self.with_receipt.remove(&key);
        if other.is_none() {
            self.landed.insert(key);
        }
        other
    }
}

#[derive(Default)]
pub(crate) struct Completer {
    /// By address in a slab.
    eager: Halves,
    /// By cookie.
    rendezvous: Halves,
}

impl Completer {
    /// The completion that this event brings about, if any.
    pub fn complete(&mut self, event: Event) -> Option<Completion> {
        let event = match event.kind {
            EventKind::Sent | EventKind::Reduced | EventKind::Received => event,
            EventKind::Claimed => self.eager.matched(event.address, event)?,
            EventKind::Buffered => self.eager.landed(event.address)?,
            EventKind::Matched => self.rendezvous.matched(event.cookie.into(), event)?,
            EventKind::Fetched => self.rendezvous.landed(event.cookie.into())?,
            EventKind::SlabClosed | EventKind::WindowFreed | EventKind::Faulted => return None,
        };
        let Event { source, tag, length, .. } = event;
        let receipt = Receipt { source, tag, length };
        let outcome = match event.kind {
            EventKind::Received | EventKind::Matched => Outcome::Received(receipt),
            EventKind::Claimed => {
                Outcome::Parked(receipt, Parked { address: Address(event.address), length })
            }
            _ => Outcome::Done,
        };
        Some(Completion { cookie: Cookie(event.cookie), outcome })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use EventKind::*;

    #[test]
    fn a_pair_completes_on_its_second_half_in_either_order() {
        let receipt = Receipt { source: 1, tag: 2, length: 3 };
        let event = |kind| Event {
            kind,
            cookie: 9,
            source: 1,
            tag: 2,
            length: 3,
            address: 64,
            ..Event::default()
        };
        let parked = || Outcome::Parked(receipt, Parked { address: Address(64), length: 3 });
        let mut completer = Completer::default();
        for (first, second, outcome) in [
            (Claimed, Buffered, parked()),
            (Buffered, Claimed, parked()),
            (Matched, Fetched, Outcome::Received(receipt)),
            (Fetched, Matched, Outcome::Received(receipt)),
        ] {
            assert_eq!(completer.complete(event(first)), None);
            assert_eq!(
                completer.complete(event(second)),
                Some(Completion { cookie: Cookie(9), outcome })
            );
        }
    }
}
