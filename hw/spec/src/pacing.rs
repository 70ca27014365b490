//! How a receiver paces its RDMA reads, which is the network's congestion control.

use crate::describe::plain_records;
use crate::{NetAddress, RdmaReadHeader, addend_counter, attachment_of};

/// The paced reads that a card can have unfinished. The matcher waits for more.
pub const PACED_READS: usize = 1024;
/// The queues in which they take turns.
pub const PACED_FLOWS: usize = 256;
/// The grants of other cards that can wait for their turn without holding up the link.
pub const WAITING_GRANTS: usize = 1024;

/// Hands the description of the register `Pacing` to `$expand`.
#[macro_export]
macro_rules! pacing_records {
    ($expand:ident) => {
        $expand! {
            /// What the register `Pacing` takes.
            ///
            /// The card asks for a paced read in *grants*: RDMA reads of up to `TURN_BYTES`. Its
            /// *flows*, each from one network address to one context, take turns by grant, and the
            /// reads of a flow keep their order. It counts the bytes that come, in whatever order, and
            /// gives `RdmaReadDone` after the last. Not paced are a read into a buffer that leaves
            /// the region, and one with a handler's or an addend's cookie.
            Pacing {
                /// It gives a grant only while fewer bytes than this are granted and have yet to
                /// come. With 0 there is no limit, and a grant is a whole read.
                window: u32[24],
                /// Only reads from nodes below this are paced, since no other would be answered.
                nodes: u16[11],
                /// The payloads of paced reads may take any path.
                any_path: bool[1],
            }
        }
    };
}

pacing_records!(plain_records);

impl Pacing {
    /// Whether it covers a read, if the buffer lies in the region.
    pub fn covers(&self, read: &RdmaReadHeader) -> bool {
        NetAddress(read.destination).node().0 < self.nodes
            && [read.cookie, read.reply_cookie]
                .into_iter()
                .all(|cookie| attachment_of(cookie).is_none())
            && addend_counter(read.reply_cookie).is_none()
    }
}

impl RdmaReadHeader {
    /// The queue of its flow. Flows that share one take their turns together.
    pub fn flow(&self) -> usize {
        usize::from(self.destination ^ self.destination >> 8 ^ self.origin >> 10 << 1) % PACED_FLOWS
    }
}
