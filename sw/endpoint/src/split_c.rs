//! Split-C's global address space, after Culler and others: split-phase put and get, and sync.
//!
//! Split-C built these from Active Messages. Here the cards do what its handlers did.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::split_c::{Global, SplitC};
//! # fn shift(node: &Node) -> Result<(), Error> {
//! let mut space = SplitC::new(node.open(0, 4096)?)?;
//! let next = (node.rank() + 1) % node.size();
//! space.get(Global { node: next, offset: 0 }, 1024..2048)?;
//! // Compute meanwhile.
//! space.sync()
//! # }
//! ```

use crate::{Data, Endpoint, Error, Place, Segment};
use std::ops::Range;

const KEY: u32 = 0x53_504c;

/// A global pointer: an offset in some node's segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[repr(C)]
pub struct Global {
    pub node: u16,
    pub offset: usize,
}

/// The segments of all nodes, as one address space.
pub struct SplitC(Endpoint);

impl SplitC {
    /// Every node calls it at once, with an endpoint of the same number.
    pub fn new(mut endpoint: Endpoint) -> Result<Self, Error> {
        endpoint.share(KEY).map(|()| Self(endpoint))
    }

    /// This node's part.
    pub fn local(&self) -> Segment {
        self.0.segment()
    }

    /// Starts a write.
    pub fn put<'a>(&mut self, to: Global, data: impl Into<Data<'a>>) -> Result<(), Error> {
        self.0.write(self.place(to), data).map(drop)
    }

    /// Starts a read into this part of the local segment.
    pub fn get(&mut self, from: Global, into: Range<usize>) -> Result<(), Error> {
        self.0.read(self.place(from), into).map(drop)
    }

    /// Waits for this node's puts and gets, and fails if any was refused.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.0.flush()
    }

    /// Waits for those of every node.
    pub fn barrier(&mut self) -> Result<(), Error> {
        self.sync().map(|()| self.0.node().barrier())
    }

    fn place(&self, Global { node, offset }: Global) -> Place {
        Place::new(self.0.peer(node), 0, KEY, offset)
    }
}
