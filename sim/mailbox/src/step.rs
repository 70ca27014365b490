//! The entries of a rank's log.

use crate::Sent;
use matchwire_spec::{ContextId, MatchTrace, NetAddress, Queue};

/// Something that a rank did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The rank has mapped the arena at this address.
    Join {
        arena: u64,
    },
    /// An uncached store to the card.
    Store {
        offset: u32,
        value: u64,
    },
    /// A write-combining store to the card.
    Combine {
        offset: u32,
        value: u64,
    },
    /// Empties the write-combining buffers.
    Fence,
    /// Writes the next `bytes` of the log's payload into a neighbour's inbox, and marks it.
    WriteNeighbour {
        neighbour: ContextId,
        offset: u32,
        bytes: u32,
    },
    /// Copies from a neighbour's memory. The bytes are there once a cache line has had time to move.
    ReadNeighbour {
        neighbour: ContextId,
        from: u64,
        to: u64,
        bytes: u32,
    },
    /// The driver has searched a queue in the card's stead, after leaving so many receives to the
    /// card. The trace has no `cycles`.
    Search {
        trace: MatchTrace,
        posts: u32,
    },
    /// It has settled a search that the card had parked, and will show too.
    Settle(MatchTrace),
    /// These four are only observed. A call is known by its `CallCell`.
    Send(Sent),
    Spill(Queue),
    Enter {
        cell: u16,
    },
    Return,
    /// Ends the turn, until the card has answered.
    Load {
        offset: u32,
    },
    /// Ends the turn, until the rest of the world has reached the rank's time.
    CatchUp,
    /// Ends the turn, until the word at `address` differs from `seen`.
    Watch {
        address: u64,
        seen: u64,
    },
    /// The next `Watch` is over as well when this word changes, or at this time in picoseconds.
    AlsoWatch {
        address: u64,
        seen: u64,
    },
    Alarm {
        at: u64,
    },
    /// Ends the turn, until the card writes anything, or until this time.
    AwaitWrite {
        until: u64,
    },
    /// Ends the turn, until the whole job is over.
    Leave,
}

/// The rest of a step's first word is for `with_copy`.
const KIND_MASK: u64 = (1 << 24) - 1;

fn with_copy(kind: u64, neighbour: ContextId, bytes: u32) -> u64 {
    kind | u64::from(neighbour.0) << 24 | u64::from(bytes) << 32
}

impl Step {
    pub(crate) fn encode(self) -> [u64; 3] {
        match self {
            Self::Join { arena } => [1, arena, 0],
            Self::Store { offset, value } => [2, offset.into(), value],
            Self::Combine { offset, value } => [3, offset.into(), value],
            Self::Fence => [4, 0, 0],
            Self::WriteNeighbour { neighbour, offset, bytes } => {
                [with_copy(15, neighbour, bytes), offset.into(), 0]
            }
            Self::ReadNeighbour { neighbour, from, to, bytes } => {
                [with_copy(16, neighbour, bytes), from, to]
            }
            Self::Load { offset } => [5, offset.into(), 0],
            Self::CatchUp => [6, 0, 0],
            Self::Watch { address, seen } => [7, address, seen],
            Self::AlsoWatch { address, seen } => [20, address, seen],
            Self::Alarm { at } => [21, at, 0],
            Self::Send(Sent { peer, context, source, tag, length }) => [
                11,
                u64::from(peer.0) << 32 | u64::from(context) << 16 | u64::from(source),
                u64::from(tag) << 32 | u64::from(length),
            ],
            Self::Spill(queue) => [12, queue as u64, 0],
            Self::Enter { cell } => [13, cell.into(), 0],
            Self::Return => [14, 0, 0],
            Self::Leave => [8, 0, 0],
            Self::AwaitWrite { until } => [9, until, 0],
            Self::Search { trace, posts } => {
                [10 | u64::from(posts) << 32, trace.encode()[0], trace.encode()[1]]
            }
            Self::Settle(trace) => [17, trace.encode()[0], trace.encode()[1]],
        }
    }

    #[inline]
    pub(crate) fn decode([kind, first, second]: [u64; 3]) -> Option<Self> {
        let (neighbour, bytes) = (ContextId((kind >> 24) as u8), (kind >> 32) as u32);
        Some(match kind & KIND_MASK {
            1 => Self::Join { arena: first },
            2 => Self::Store { offset: first as u32, value: second },
            3 => Self::Combine { offset: first as u32, value: second },
            4 => Self::Fence,
            5 => Self::Load { offset: first as u32 },
            6 => Self::CatchUp,
            7 => Self::Watch { address: first, seen: second },
            8 => Self::Leave,
            9 => Self::AwaitWrite { until: first },
            10 => Self::Search { trace: MatchTrace::decode([first, second, 0, 0])?, posts: bytes },
            11 => Self::Send(Sent {
                peer: NetAddress((first >> 32) as u16),
                context: (first >> 16) as u16,
                source: first as u16,
                tag: (second >> 32) as u32,
                length: second as u32,
            }),
            12 => Self::Spill(*Queue::BOTH.get(first as usize)?),
            13 => Self::Enter { cell: first as u16 },
            14 => Self::Return,
            15 => Self::WriteNeighbour { neighbour, offset: first as u32, bytes },
            16 => Self::ReadNeighbour { neighbour, from: first, to: second, bytes },
            17 => Self::Settle(MatchTrace::decode([first, second, 0, 0])?),
            20 => Self::AlsoWatch { address: first, seen: second },
            21 => Self::Alarm { at: first },
            _ => return None,
        })
    }
}
