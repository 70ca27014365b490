//! The payload of a rendezvous within a node. The receiver copies it from the sender's buffer, and
//! of a long one the card moves a part meanwhile.

use super::Endpoint;
use super::note::Note;
use crate::{Address, Bus, Cookie, Outcome, Receipt, Span};
use matchwire_spec::{Entry, NetAddress, PAGE_BYTES};
use matchwire_table::Set;
use std::collections::VecDeque;

#[derive(Default)]
pub struct Reads {
    /// Each RTS whose copy is to follow its `RdmaRead`, with the buffer and cookie of its receive.
    due: VecDeque<(Entry, Span, Cookie)>,
    /// This rank's sends that wait for both `Sent` and `Note::Copied`.
    in_two_parts: Set<u32>,
}

impl<B: Bus> Endpoint<B> {
    /// The card's part of a payload, in whole pages. It ends with the copy of the rest even if all
    /// the node's ranks use the card at once.
    fn cards_part(&mut self, length: u32) -> usize {
        let (page_ns, start_ns) =
            (self.paths.link_ns(PAGE_BYTES), 2.0 * self.paths.costs.dma_read_ns);
        let (neighbours, _) = self.node();
        let copy_ns = |bytes| neighbours.streams.memory.copy_ns(bytes);
        let both_ns = neighbours.peers.len() as f64 * page_ns + copy_ns(PAGE_BYTES);
        ((copy_ns(length as usize) - start_ns) / both_ns) as usize * PAGE_BYTES
    }

    /// For an RTS that is about to go.
    pub(super) fn expect_read(&mut self, rts: &Entry) {
        if self.cards_part(rts.length) > 0 {
            self.awaited.expect();
            self.node().0.reads.in_two_parts.insert(rts.cookie);
        }
    }

    pub(super) fn take_neighbours_withdrawal(&mut self, rts: Cookie) {
        if self.node().0.reads.in_two_parts.remove(&rts.0) {
            self.awaited.came();
        }
        self.finish(rts, Outcome::Cancelled);
    }

    /// Completes a request, unless this is the first of its two parts.
    pub(in crate::endpoint) fn finish_part(&mut self, cookie: Cookie) {
        if !self.neighbours.as_mut().is_some_and(|all| all.reads.in_two_parts.remove(&cookie.0)) {
            self.finish(cookie, Outcome::Done);
        }
    }

    /// A neighbour's RTS has met a receive, and this much of its payload fits.
    pub(in crate::endpoint) fn read_from_neighbour(
        &mut self,
        rts: Entry,
        into: Span,
        cookie: Cookie,
    ) {
        let by_card = self.cards_part(rts.length);
        if by_card == 0 {
            self.copy_from(0, &rts, into);
            return self.finish(cookie, Outcome::Received(Receipt::of(&rts)));
        }
        self.defer_rdma_read(&rts, Span { bytes: by_card.min(into.bytes), ..into }, cookie);
        self.node().0.reads.due.push_back((rts, into, cookie));
    }

    #[inline]
    pub(in crate::endpoint) fn has_reads_from_neighbours(&self) -> bool {
        self.neighbours.as_ref().is_some_and(|all| !all.reads.due.is_empty())
    }

    /// Does the processor's part of each, now that the card has its own.
    #[inline]
    pub(in crate::endpoint) fn finish_reads_from_neighbours(&mut self) {
        while let Some((rts, into, cookie)) =
            self.neighbours.as_mut().and_then(|all| all.reads.due.pop_front())
        {
            let by_card = self.cards_part(rts.length);
            self.copy_from(by_card, &rts, into);
            self.completions.extend(self.rendezvous.half(cookie.0, Some(Receipt::of(&rts))));
        }
    }

    /// Copies the payload from this byte on, and tells the sender.
    fn copy_from(&mut self, start: usize, rts: &Entry, into: Span) {
        let sender = NetAddress(rts.origin).context();
        if start < into.bytes {
            let [from, address] =
                [rts.address, into.address.0].map(|at| Address(at + start as u64));
            let to = Span { address, bytes: into.bytes - start };
            self.node().0.streams.memory.read(sender, from, to);
        }
        self.tell_neighbour(sender, Note::Copied(Cookie(rts.cookie)));
    }
}
