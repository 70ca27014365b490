//! What the card tells the host, and what it shows an observer.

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
            EventKind: 4 {
                /// `cookie`: the card has no more use for the send buffer.
                Sent,
                /// `cookie`, `source`, `tag`, `length`: an eager message is in a posted buffer.
                Received,
                /// `address`, `length`: all of an unexpected eager message is in a slab.
                Buffered,
                /// `cookie`, `source`, `tag`, `length`, `address`: a receive took an unexpected
                /// eager message. The host copies it out once it also has the `Buffered` of that
                /// address, which may come before or after.
                Claimed,
                /// `cookie`, `source`, `tag`, `length`: a receive met an offer, and the card is
                /// fetching the payload.
                Matched,
                /// `cookie`: the payload is in the posted buffer. May come before its `Matched`.
                Fetched,
                /// `cookie`: the result of a reduction is in memory.
                Reduced,
                /// `address`, `length`: the card has left the slab at `address`, having given out
                /// `length` bytes of it. Payloads may still be on their way there.
                SlabClosed,
                /// Only brings `window_head`.
                WindowFreed,
                /// `fault`: the card has dropped some work. Only the first fault gives an event.
                Faulted,
            }
            /// Why the card dropped some work.
            Fault: 4 {
                /// All is well.
                None,
                /// A receive found the posted queue full.
                PostedFull,
                /// A message found the unexpected queue full.
                UnexpectedFull,
                /// A receive has stayed posted for so long that the sequence numbers of new ones
                /// would no longer order them.
                SequenceExhausted,
                /// An unknown opcode, a wrong size, or a store of part of a word.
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

/// Hands the description of events and match traces to `$expand`.
#[macro_export]
macro_rules! event_records {
    ($expand:ident) => {
        $expand! {
            /// One slot of the event ring, written after any payload that it announces.
            ///
            /// The card waits while the ring is full, so the host must ring `EventsTaken` before
            /// it has taken a whole ring of events.
            Event {
                /// What happened.
                kind: EventKind[4],
                /// For `Faulted`.
                fault: Fault[4],
                /// From the command.
                cookie: u32[24],
                /// Bytes that the sender gave, even if the buffer was shorter.
                length: u32[32],
                /// The message's source.
                source: u16[16],
                /// An address in a slab.
                address: u64[48],
                /// The message's tag.
                tag: u32[28],
                /// Zero.
                reserved: u64[36],
                /// Lines of the window that the card has finished with since reset, modulo 2^16.
                window_head: u16[16],
                /// Zero.
                spare: u64[47],
                /// 1 on the first pass through the ring, then 0, and so on. It is the last bit to
                /// be written, so the host polls the last word.
                phase: bool[1],
            }
            /// One answer of the matcher, shown on the card's trace port. Refusals are not shown.
            MatchTrace {
                /// A receive searched the unexpected queue; otherwise a message searched the
                /// posted queue.
                posting: bool[1],
                /// The search found an entry.
                hit: bool[1],
                /// The receive has a wildcard source; only with `posting`.
                any_source: bool[1],
                /// The receive has a wildcard tag; only with `posting`.
                any_tag: bool[1],
                /// The message is an offer. Not filled for a receive that missed.
                offer: bool[1],
                /// On a hit, the slot freed in the searched queue. On a miss, the slot taken in the
                /// other queue.
                slot: u16[16],
                /// The message's length. Not filled for a receive that missed.
                length: u32[32],
                /// Clock cycles from the request to the answer.
                cycles: u16[16],
            }
        }
    };
}

event_codes!(plain_codes);
event_records!(plain_records);
