//! Messages that the library drops at their receiver, of which the sender hears nothing.

use crate::Node;
use crate::error::warn;

pub struct Drops {
    rank: u16,
    number: u8,
    all: u64,
    heard: u64,
}

impl Drops {
    pub fn new(node: &Node, number: u8) -> Self {
        Self { rank: node.rank(), number, all: 0, heard: 0 }
    }

    pub fn add(&mut self) {
        self.all += 1;
    }

    /// For the program, which has then heard of them.
    pub fn count(&mut self) -> u64 {
        self.heard = self.all;
        self.all
    }

    /// Warns of those that it has not.
    pub fn report(&mut self) {
        let Self { rank, number, all, heard } = *self;
        if self.count() > heard {
            warn(format_args!(
                "U-Net endpoint {number} of node {rank} dropped {} messages for want of a channel, \
                 a free buffer or room, and `counts` was not asked",
                all - heard
            ));
        }
    }
}

impl Drop for Drops {
    fn drop(&mut self) {
        self.report();
    }
}
