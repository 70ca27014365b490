//! Remote Write, after Ben Fredj and Renault: the sender names both buffers, and the receiver has
//! a queue of events but none of receives.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::remote_write::{Event, RemoteWrite};
//! # fn exchange(node: &Node) -> Result<(), Error> {
//! let mut port = RemoteWrite::new(node.open(0, 4096)?)?;
//! let other = 1 - node.rank();
//! port.normal(other, &[0..10, 100..130], &[2000..2025, 3000..3015], 7)?;
//! assert_eq!(port.event()?, Event::Normal { node: other, tag: 7 });
//! # Ok(()) }
//! ```

use crate::endpoint::InChain;
use crate::{Data, Endpoint, Error, NoticeKind, Place, Refusal, Ticket};
use std::ops::Range;

const KEY: u32 = 0x52_5752;
const EVENTS: u8 = 1;

/// What has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Event {
    Short {
        node: u16,
        value: u64,
    },
    /// All of a normal message is in the segment.
    Normal {
        node: u16,
        tag: u32,
    },
}

/// An endpoint whose whole segment every node may write. 3,072 events can wait.
pub struct RemoteWrite(Endpoint);

impl RemoteWrite {
    /// Every node calls it at once, with an endpoint of the same number and size.
    pub fn new(mut endpoint: Endpoint) -> Result<Self, Error> {
        endpoint.open_as_chosen(EVENTS, 3072)?;
        endpoint.share_alike(KEY).map(|()| Self(endpoint))
    }

    /// For its segment and its tickets.
    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.0
    }

    /// Sends a value, which lands in the event itself.
    pub fn short(&mut self, node: u16, value: u64) -> Result<Ticket, Error> {
        self.0.enqueue(self.0.peer(node), EVENTS, value, &[])
    }

    /// Gathers parts of this segment, and scatters them over parts of that node's. The card moves
    /// each stretch that is unbroken on both sides, and the host copies nothing.
    pub fn normal(
        &mut self,
        node: u16,
        gather: &[Range<usize>],
        scatter: &[Range<usize>],
        tag: u32,
    ) -> Result<Ticket, Error> {
        // The card would refuse a stretch only after it had written those before.
        if !gather.iter().chain(scatter).all(|part| self.0.segment().holds(part)) {
            return Err(Error::Refused(Refusal::OutOfBounds));
        }
        let [mut left, room] =
            [gather, scatter].map(|list| list.iter().map(Range::len).sum::<usize>());
        if left != room {
            return Err(Error::Misuse(
                "the gather and scatter lists must have the same bytes in all",
            ));
        }
        let ((_inside, ticket), place) =
            (self.0.begin(), Place::new(self.0.peer(node), 0, KEY, 0).tagged(tag).notify(EVENTS));
        let [mut sources, mut targets] =
            [gather, scatter].map(|list| list.iter().filter(|part| !part.is_empty()).cloned());
        let (mut from, mut to, mut continues) = (0..0, 0..0, false);
        loop {
            for (part, rest) in [(&mut from, &mut sources), (&mut to, &mut targets)] {
                if part.start == part.end {
                    *part = rest.next().unwrap_or_default();
                }
            }
            let bytes = from.len().min(to.len());
            left -= bytes;
            self.0.write_for(
                &ticket,
                place.at(to.start),
                Data::Segment(from.start..from.start + bytes),
                InChain { continues: std::mem::replace(&mut continues, true), more: left > 0 },
            )?;
            if left == 0 {
                return Ok(ticket);
            }
            (from.start, to.start) = (from.start + bytes, to.start + bytes);
        }
    }

    /// Waits for the next event.
    pub fn event(&mut self) -> Result<Event, Error> {
        let arrival = self.0.next_arrival(EVENTS)?;
        Ok(match (arrival.kind, arrival.from.node) {
            (NoticeKind::Enqueued, node) => Event::Short { node, value: arrival.value },
            (_, node) => Event::Normal { node, tag: arrival.value as u32 },
        })
    }
}
