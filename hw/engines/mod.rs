//! Engines: the parts of the card that take packets and commands. `README.md` in this folder has
//! the rules of their one interface.

mod bay;
mod combiner;
mod demultiplexer;
mod null;
mod ping;
mod port;
mod slot;

pub use bay::Engines;
pub use combiner::Combiner;
pub use null::NullEngine;
pub use ping::Ping;
pub use port::{EnginePort, PacketSink, PacketSource};
pub(crate) use slot::engine;
pub use slot::{EngineBlock, Slot};

use crate::cells::{Beat, bundle};
use crate::records::{
    Address, CompletionKind, Context, Cookie, Element, HandlerJob, Length, Operation, PacketBytes,
    Role,
};
use rust_hdl_core::prelude::*;

/// The card has a slot for each kind of engine.
const ENGINES: usize = matchwire_spec::Engine::ALL.len();

/// A bit for each of the card's counters.
pub type Counters = Bits<8>;

/// The AXI IDs of DMA reads. The operands have 32 and the handlers 64, from the one given.
pub mod read_id {
    use std::ops::Range;

    pub const SCHEDULE_PAGE: usize = 64;
    pub const ATOMIC: usize = 65;
    pub const OPERANDS: usize = 96;
    pub const HANDLERS: usize = 192;

    /// Where the sender of replies needs more than 32, there are no handlers. Where it needs 128,
    /// the other two share a block.
    pub struct Senders {
        pub commands: Range<usize>,
        pub replies: Range<usize>,
        pub endpoint_requests: Range<usize>,
    }

    pub fn senders(reply_tag_bits: usize) -> Senders {
        if 1 << reply_tag_bits <= 32 {
            Senders { commands: 0..64, replies: 128..160, endpoint_requests: 160..192 }
        } else if 1 << reply_tag_bits <= 64 {
            Senders { commands: 0..64, replies: 128..192, endpoint_requests: 192..256 }
        } else {
            Senders { commands: 0..32, replies: 128..256, endpoint_requests: 32..64 }
        }
    }
}

/// Where the payload of a `Delivery` waits: behind the header of one of three virtual channels, or
/// among the results of the card's ALU.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum PayloadSource {
    Match,
    Alu,
    Data,
    Collective,
}

bundle! {
    /// A packet's payload to write, or a completion to give, or one and then the other.
    pub struct Delivery {
        /// With no `bytes` there is no payload.
        from: PayloadSource,
        bytes: PacketBytes,
        /// Its place in the buffer, whose address is also the completion's.
        offset: Length,
        buffer: Address,
        capacity: Length,
        /// Give a completion, with the fields below.
        announce: bool,
        kind: CompletionKind,
        cookie: Cookie,
        length: Length,
        source: Bits<16>,
        tag: Bits<28>,
        context: Bits<16>,
        origin: Bits<16>,
        role: Role,
        rts: bool,
        any_source: bool,
        any_tag: bool,
        found: bool,
        /// The payload goes in the completion, and not to the buffer. It is one word of `Match` at most.
        inline: bool,
        /// Whose memory and completion queue.
        owner: Context,
    }

    /// The counters that a context's completions have just raised.
    pub struct Counted {
        counters: Counters,
        owner: Context,
    }

    /// What the card's ALU is to do with a payload.
    pub struct VectorOperation {
        /// The first of two is kept, and the second is combined with it.
        is_second: bool,
        operation: Operation,
        element: Element,
    }

    /// An access that the endpoints have allowed, and that is for a handler.
    pub struct Diversion {
        valid: bool,
        is_reply: bool,
        job: HandlerJob,
        owner: Context,
        attachment: Bits<4>,
    }

    /// Its payload follows in these.
    pub struct DivertedBeat<const DATA_BITS: usize> {
        valid: bool,
        is_reply: bool,
        beat: Beat<DATA_BITS>,
    }

    /// Whether the handlers can take a `Diversion`.
    pub struct HandlerRoom {
        is_built: bool,
        has_room: bool,
        has_reply_room: bool,
        /// They may never have room, since their own requests cannot leave.
        is_blocked: bool,
    }

    /// One word of work for the card's ALU.
    pub struct Calculation {
        left: Bits<64>,
        right: Bits<64>,
        operation: Operation,
        element: Element,
    }
}
