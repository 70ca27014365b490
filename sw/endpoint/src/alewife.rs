//! Alewife's messages, after Kubiatowicz and Agarwal: describe, then launch. The receiver looks at
//! the head, and then discards the rest or has it stored to memory.
//!
//! The head is one command, which the card launches only once it is whole. The blocks stay in the
//! sender's segment until the receiver has decided, so those that it discards never travel.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::alewife::{Alewife, Descriptor};
//! # fn exchange(node: &Node) -> Result<(), Error> {
//! let mut port = Alewife::new(node.open(0, 1 << 16)?)?;
//! port.launch(1 - node.rank(), &Descriptor { operands: &[42], blocks: &[0..5000] })?;
//! let head = port.head()?;
//! if head.operands() == [42] { port.store_back(head, 8192)? } else { port.discard(head)? }
//! port.await_decisions()
//! # }
//! ```

use crate::error::at_most;
use crate::{Endpoint, Error, Place, Refusal};
use std::collections::VecDeque;
use std::ops::Range;

const KEY: u32 = 0x41_4c45;
const HEADS: u8 = 1;
/// A descriptor's words. A block takes one: 32 bits each of offset and length.
const WORDS: usize = 4;
/// Messages to one node that it has not yet decided on.
const CREDIT_LIMIT: usize = 8;
/// The `value` of a message that tells of a decision. That of a head is its number of operands.
const DECIDED: u64 = u64::MAX;

/// A message that is described, but not yet launched. It has four operands and blocks at most.
#[derive(Clone, Debug)]
pub struct Descriptor<'a> {
    /// These go with the head.
    pub operands: &'a [u64],
    /// Parts of the segment's first 4 GiB. Leave them alone until the receiver has decided.
    pub blocks: &'a [Range<usize>],
}

/// The head of a message, which must be stored back or discarded.
#[derive(Debug)]
#[must_use]
pub struct Head {
    node: u16,
    words: Vec<u64>,
    operands: usize,
}

impl Head {
    /// The sender.
    pub fn node(&self) -> u16 {
        self.node
    }

    /// From its descriptor.
    pub fn operands(&self) -> &[u64] {
        &self.words[..self.operands]
    }

    /// The size of the rest.
    pub fn bytes(&self) -> usize {
        self.blocks().map(|block| block.len()).sum()
    }

    fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        let block = |word: u64| (word >> 32) as usize..(word >> 32) as usize + word as u32 as usize;
        self.words[self.operands..].iter().copied().map(block)
    }
}

/// An endpoint that sends and receives such messages.
pub struct Alewife {
    endpoint: Endpoint,
    /// By node.
    undecided: Vec<usize>,
    heads: VecDeque<Head>,
}

impl Alewife {
    /// Every node calls it at once, with an endpoint of the same number.
    pub fn new(mut endpoint: Endpoint) -> Result<Self, Error> {
        let nodes = usize::from(endpoint.node().size());
        endpoint.open_as_chosen(HEADS, 2 * CREDIT_LIMIT * nodes)?;
        endpoint.share(KEY)?;
        Ok(Self { endpoint, undecided: vec![0; nodes], heads: VecDeque::new() })
    }

    /// For its segment.
    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.endpoint
    }

    /// Launches a message, once that node has fewer than eight of ours to decide on.
    pub fn launch(
        &mut self,
        node: u16,
        &Descriptor { operands, blocks }: &Descriptor,
    ) -> Result<(), Error> {
        let index = at_most("a node", node.into(), self.undecided.len() - 1)?;
        at_most("a descriptor's words", operands.len() + blocks.len(), WORDS)?;
        let mut words = operands.to_vec();
        for block in blocks {
            if !self.endpoint.segment().holds(block) {
                return Err(Error::Refused(Refusal::OutOfBounds));
            }
            at_most("a block's end", block.end, u32::MAX as usize)?;
            words.push((block.start << 32 | block.len()) as u64);
        }
        while self.undecided[index] == CREDIT_LIMIT {
            self.take_arrival()?;
        }
        self.undecided[index] += 1;
        let (peer, head) = (self.endpoint.peer(node), bytemuck::cast_slice::<_, u8>(&words));
        self.endpoint.enqueue(peer, HEADS, operands.len() as u64, head).map(drop)
    }

    /// Waits for the next message.
    pub fn head(&mut self) -> Result<Head, Error> {
        loop {
            match self.heads.pop_front() {
                Some(head) => return Ok(head),
                None => self.take_arrival()?,
            }
        }
    }

    /// Has the card store a message's blocks one after another, from this offset in the segment.
    pub fn store_back(&mut self, head: Head, mut offset: usize) -> Result<(), Error> {
        let ((_inside, ticket), peer) = (self.endpoint.begin(), self.endpoint.peer(head.node));
        let asked = head.blocks().try_for_each(|block| {
            let into = offset..offset.saturating_add(block.len());
            offset = into.end;
            self.endpoint.read_for(&ticket, Place::new(peer, 0, KEY, block.start), into)
        });
        asked.and(self.endpoint.wait(ticket)).and(self.discard(head))
    }

    /// Lets the sender have its blocks back, unread.
    pub fn discard(&mut self, head: Head) -> Result<(), Error> {
        self.endpoint.enqueue(self.endpoint.peer(head.node), HEADS, DECIDED, &[]).map(drop)
    }

    /// Waits until every message launched here has been stored back or discarded.
    pub fn await_decisions(&mut self) -> Result<(), Error> {
        self.endpoint.flush()?;
        while self.undecided.iter().any(|&count| count > 0) {
            self.take_arrival()?;
        }
        Ok(())
    }

    fn take_arrival(&mut self) -> Result<(), Error> {
        let arrival = self.endpoint.next_arrival(HEADS)?;
        let (node, bytes) = (arrival.from.node, arrival.short_message().unwrap_or_default());
        if arrival.value == DECIDED {
            let undecided = &mut self.undecided[usize::from(node)];
            *undecided = undecided.saturating_sub(1);
        } else {
            let words: Vec<_> =
                bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
            self.heads.push_back(Head {
                node,
                operands: words.len().min(arrival.value as usize),
                words,
            });
        }
        Ok(())
    }
}
