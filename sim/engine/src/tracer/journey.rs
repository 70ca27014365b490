//! When one message passed each point of its way, and the parts into which that cuts its time.

use matchwire_fabric::{Hop, Time};
use matchwire_mailbox::Sent;
use matchwire_runtime::Rank;
use std::ops::Range;

/// `docs/breakdown.md` says where each starts and ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Call,
    Store,
    Pcie,
    Card,
    Wire,
    Switch,
    Match,
    Completion,
}

impl Part {
    pub const ALL: [Self; 8] = {
        use Part::*;
        [Call, Store, Pcie, Card, Wire, Switch, Match, Completion]
    };

    pub fn name(self) -> &'static str {
        ["call", "store", "PCIe", "card", "wire", "switch", "match", "completion"][self as usize]
    }
}

/// A point that is `None` has not been passed, or is not on this message's way.
#[derive(Clone, Debug)]
pub struct Journey {
    pub from: Rank,
    pub to: Rank,
    pub message: Sent,
    /// Until the driver starts on its command.
    pub(super) call: Range<Time>,
    pub(super) stored: Option<Time>,
    pub(super) at_card: Option<Time>,
    /// The first DMA read leaves the card.
    pub(super) asked: Option<Time>,
    /// The card has the first burst; and so many bytes; and all of them.
    pub(super) answered: Option<Time>,
    pub(super) bytes_read: usize,
    pub(super) all_read: Option<Time>,
    /// Those of its first packet.
    pub(super) hops: Vec<Hop>,
    /// The last beat of its last packet reaches the receiving card.
    pub(super) tail: Option<Time>,
    pub(super) search: Option<Search>,
    /// Its completion entry crosses PCIe.
    pub(super) completion: Option<Range<Time>>,
    pub(super) returned: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub span: Range<Time>,
    pub on_host: bool,
    pub hit: bool,
}

impl Journey {
    pub(super) fn new(from: Rank, to: Rank, message: Sent, call: Range<Time>) -> Self {
        Self {
            from,
            to,
            message,
            call,
            stored: None,
            at_card: None,
            asked: None,
            answered: None,
            bytes_read: 0,
            all_read: None,
            hops: Vec::new(),
            tail: None,
            search: None,
            completion: None,
            returned: None,
        }
    }

    /// From the card's first request until it has the whole payload.
    pub fn dma_read(&self) -> Option<Time> {
        Some(self.all_read? - self.asked?)
    }

    /// In order, and without gaps. Where two overlap, the earlier one has that time.
    pub fn parts(&self) -> Vec<(Part, Range<Time>)> {
        let (mut parts, mut now) = (Vec::<(Part, Range<Time>)>::new(), self.call.start);
        for (part, end) in self.ends() {
            let Some(end) = end.filter(|&end| end > now) else { continue };
            match parts.last_mut() {
                Some((last, span)) if *last == part => span.end = end,
                _ => parts.push((part, now..end)),
            }
            now = end;
        }
        parts
    }

    /// Each part that it may have, with when that ends.
    fn ends(&self) -> Vec<(Part, Option<Time>)> {
        use Part::*;
        let span = |before, part, span: Option<&Range<Time>>| {
            [(before, span.map(|span| span.start)), (part, span.map(|span| span.end))]
        };
        let search = |on_host| {
            self.search.as_ref().filter(|one| one.on_host == on_host).map(|one| &one.span)
        };
        let left = self.hops.first().map(|hop| hop.left);
        // A read that it did not wait for was a later message's.
        let read = self.asked.zip(self.answered).filter(|&(_, answered)| Some(answered) <= left);
        let mut ends =
            vec![(Call, Some(self.call.end)), (Store, self.stored), (Pcie, self.at_card)];
        ends.extend(span(Card, Pcie, read.map(|(asked, answered)| asked..answered).as_ref()));
        for (number, hop) in self.hops.iter().enumerate() {
            ends.extend(span(
                if number == 0 { Card } else { Switch },
                Wire,
                Some(&(hop.left..hop.head)),
            ));
        }
        ends.extend(span(Card, Match, search(false)));
        ends.push((Wire, self.tail));
        let reporter = if search(true).is_some() { Card } else { Completion };
        ends.extend(span(reporter, Pcie, self.completion.as_ref()));
        ends.extend(span(Completion, Match, search(true)));
        ends.push((Completion, self.returned));
        ends
    }
}
