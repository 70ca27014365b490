//! What the card tells the host.

use crate::Role;
use crate::describe::{plain_codes, plain_records};

/// Slabs that the card can hold in reserve, besides the one it is filling.
pub const SPARE_SLABS: usize = 8;
/// An unexpected payload takes its length rounded up to this, and at least this.
pub const SLAB_GRAIN_BYTES: usize = 64;
/// The card gives `WindowFreed` once it has freed this many lines that no event has reported.
pub const WINDOW_REPORT_LINES: usize = 16;

/// Hands the description of the codes in events to `$expand`.
#[macro_export]
macro_rules! event_codes {
    ($expand:ident) => {
        $expand! {
            /// What happened. Each kind names the fields that it fills; the others may hold
            /// anything.
            EventKind: 5 {
                /// `cookie`: the card has no more use for the send buffer.
                Sent,
                /// `cookie`, `source`, `tag`, `length`, `origin`: an eager message is in a posted
                /// buffer.
                Received,
                /// `context`, `source`, `tag`, `length`, `origin`, `address`: all of an unexpected
                /// eager message is in a slab.
                Buffered,
                /// `cookie`, and the fields of `Buffered`: a receive took an unexpected eager
                /// message. The host copies it out once it also has that message's `Buffered`,
                /// which may come before or after.
                Claimed,
                /// `cookie`, `source`, `tag`, `length`: a receive met an offer, and the card is
                /// fetching the payload.
                Matched,
                /// `cookie`: the payload is in the posted buffer. May come before its `Matched`.
                Fetched,
                /// `cookie`: a reduction is over, and any result is in memory.
                Reduced,
                /// `address`, `length`: the card has left the slab at `address`, having given out
                /// `length` bytes of it. Payloads may still be on their way there.
                SlabClosed,
                /// Only brings `window_head`.
                WindowFreed,
                /// `fault`: the card has dropped some work. Only the first fault gives an event.
                Faulted,
                /// An offer has joined the unexpected queue on the card.
                Offered,
                /// `found`, and if so the message's entry: the answer to a `Probe` or `Claim`.
                Probed,
                /// `cookie`: the receive has left the posted queue, and gives no other event.
                Cancelled,
                /// `origin`, `source`, `tag`, `length`: that node has sent a `Credit`.
                Credited,
                /// A new entry, which the driver must keep as the youngest of its queue.
                Spilled,
                /// The oldest entry of a queue on the card, which the driver must keep.
                Evicted,
                /// The entry of a search that needs the driver, and `found` if the card has an
                /// entry that fits. The matcher is paused.
                Asked,
                /// The matcher is paused.
                Paused,
            }
            /// Why the card dropped some work.
            Fault: 4 {
                /// All is well.
                None,
                /// An unknown opcode, a wrong size, a store of part of a word, or a `Handover`
                /// that breaks its rules.
                BadCommand,
                /// A buffer lies outside the endpoint's region. One to be read is checked when it is
                /// sent, offered or fetched, and one to be written as each packet comes.
                OutsideRegion,
                /// The host refused a DMA read or write. A packet goes on with whatever was read.
                BusError,
                /// An eager message is longer than a slab, whether or not a receive waits for it.
                SlabTooSmall,
            }
        }
    };
}

/// Hands the description of events to `$expand`.
#[macro_export]
macro_rules! event_records {
    ($expand:ident) => {
        $expand! {
            /// One slot of the event ring, written after any payload that it announces.
            ///
            /// The card waits while the ring is full, so the host must ring `EventsTaken` before
            /// it has taken a whole ring of events.
            Event {
                /// As in `Entry`.
                tag: u32[28],
                /// As in `Entry`.
                source: u16[16],
                /// As in `Entry`.
                context: u16[16],
                /// As in `Entry`.
                role: Role[3],
                /// As in `Entry`.
                offer: bool[1],
                /// As in `Entry`.
                address: u64[48],
                /// As in `Entry`.
                origin: u16[16],
                /// For a message, the bytes that its sender gave, even if the buffer was shorter.
                length: u32[32],
                /// From the command.
                cookie: u32[24],
                /// As in `Entry`.
                any_source: bool[1],
                /// As in `Entry`.
                any_tag: bool[1],
                /// Zero, where an `Entry` says what it is clear of.
                reserved: u8[2],
                /// What happened.
                kind: EventKind[5],
                /// For `Probed` and `Asked`.
                found: bool[1],
                /// Lines of the window that the card has finished with since reset, modulo 2^16.
                /// Every event has this and the next three.
                window_head: u16[16],
                /// Receives on the card.
                posted_held: u16[16],
                /// Unexpected messages on the card.
                unexpected_held: u16[16],
                /// The card takes no more receives until it holds none: see `SequenceNumbers`.
                numbers_out: bool[1],
                /// For `Faulted`.
                fault: Fault[4],
                /// Zero.
                spare: u8[8],
                /// 1 on the first pass through the ring, then 0, and so on. It is the last bit to
                /// be written, so the host polls the last word.
                phase: bool[1],
            }
        }
    };
}

event_codes!(plain_codes);
event_records!(plain_records);
