//! What the card tells the host.

use crate::describe::{plain_codes, plain_records};
use crate::{ADDRESS_BITS, Role};

/// Overflow buffers that the card can hold in reserve, besides the one it is filling.
pub const SPARE_OVERFLOW_BUFFERS: usize = 8;
/// An unexpected payload takes its length rounded up to this, and at least this.
pub const OVERFLOW_GRAIN_BYTES: usize = 64;
/// The longest payload that can come in its completion.
pub const INLINE_RECEIVE_BYTES: usize = 8;
/// The card gives `LinesFreed` once it has freed this many lines that no completion has reported.
pub const RING_REPORT_LINES: usize = 16;

/// Hands the description of the codes in completions to `$expand`.
#[macro_export]
macro_rules! completion_codes {
    ($expand:ident) => {
        $expand! {
            /// What happened. Each kind names the fields that it fills; the others may hold
            /// anything.
            CompletionKind: 5 {
                /// `cookie`: the card has no more use for the send buffer.
                Sent,
                /// `cookie`, `source`, `tag`, `length`, `origin`: an eager message is in a posted
                /// buffer, or else `inline`.
                Received,
                /// `context`, `source`, `tag`, `length`, `origin`, `address`: all of an unexpected
                /// eager message is in an overflow buffer.
                Buffered,
                /// `cookie`, and the fields of `Buffered`: a receive took an unexpected eager
                /// message. The host copies it out once it also has that message's `Buffered`,
                /// which may come before or after.
                Claimed,
                /// `cookie`, `context`, `source`, `tag`, `length`: a receive met an RTS, and the
                /// card is reading the payload.
                Matched,
                /// `cookie`: the payload is in the posted buffer. May come before its `Matched`.
                RdmaReadDone,
                /// `cookie`: a reduction is over, and any result is in memory.
                Reduced,
                /// `address`, `length`: the card has left the overflow buffer at `address`, having
                /// given out `length` bytes of it. Payloads may still be on their way there.
                OverflowClosed,
                /// Only brings `ring_head`.
                LinesFreed,
                /// `fault`: the card has dropped some work. Only the first fault gives a
                /// completion.
                Faulted,
                /// The entry of an RTS that has joined the unexpected queue on the card.
                RtsQueued,
                /// `found`, and if so the message's entry: the answer to a `Probe` or `Claim`.
                Probed,
                /// `cookie`: the receive has left the posted queue, and gives no other completion.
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
                /// `cookie`, `origin`, `length`: that node has answered a `Ping`, and had answered
                /// `length` before it.
                Pong,
                /// The entry of a search of a parked context, which the driver must settle. An eager
                /// message lands in an overflow buffer. With `found`, it is the search of the last
                /// `Asked`, and the card has dropped whatever is lent to it.
                Parked,
                /// As `RtsQueued`, for an eager message. Its `Buffered` may come before or after.
                Queued,
            }
            /// Why the card dropped some work.
            Fault: 4 {
                /// All is well.
                None,
                /// An unknown opcode, a wrong size, a store of part of a word, or a `Handover`
                /// that breaks its rules.
                BadCommand,
                /// A buffer lies outside the region. One to be read is checked when it is
                /// sent, named in an RTS or read, and one to be written as each packet comes.
                OutsideRegion,
                /// The host refused a DMA read or write. A packet goes on with whatever was read.
                BusError,
                /// An eager message is longer than an overflow buffer, whether or not a receive
                /// waits for it.
                OverflowTooSmall,
                /// A `Shared` card found no room in the completion queue or the overflow buffers.
                Overrun,
                /// A handler that has no ring of events has failed, or its ring lies outside the
                /// region.
                Handler,
            }
        }
    };
}

/// Hands the description of completions to `$expand`.
#[macro_export]
macro_rules! completion_records {
    ($expand:ident) => {
        $expand! {
            /// One slot of the completion queue, written after any payload that it announces.
            ///
            /// Unless it is `Shared`, the card waits while the queue is full. So the host must ring
            /// `CompletionsTaken` before it has taken a whole queue of them.
            ///
            /// What a context's searches give comes in the order of those searches, but for
            /// `Received` and `Buffered`, which may come later or, for `Buffered`, sooner. No
            /// completion has a `ring_head` from before the search that it reports.
            CompletionEntry {
                /// As in `Entry`.
                tag: u32[28],
                /// As in `Entry`.
                source: u16[16],
                /// As in `Entry`.
                context: u16[16],
                /// As in `Entry`.
                role: Role[3],
                /// As in `Entry`.
                rts: bool[1],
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
                kind: CompletionKind[5],
                /// For `Probed`, `Asked` and `Parked`.
                found: bool[1],
                /// Lines of the command ring that the card has finished with since reset, modulo
                /// 2^16. Every completion has this and the next three.
                ring_head: u16[16],
                /// The context's receives on the card.
                posted_held: u16[16],
                /// Its unexpected messages there.
                unexpected_held: u16[16],
                /// The card takes no more receives until it holds none: see `SequenceNumbers`.
                numbers_out: bool[1],
                /// For `Faulted`.
                fault: Fault[4],
                /// Zero.
                spare: u8[7],
                /// For `Received`: the payload is here and not in the buffer. Its first six bytes
                /// are `address`, and the next two `context`. See `InlineReceives`.
                inline: bool[1],
                /// 1 on the first pass through the queue, then 0, and so on. It is the last bit to
                /// be written, so the host polls the last word.
                phase: bool[1],
            }
        }
    };
}

completion_codes!(plain_codes);
completion_records!(plain_records);

impl CompletionEntry {
    /// What has come `inline`, padded with zeros.
    pub fn payload(&self) -> Option<[u8; INLINE_RECEIVE_BYTES]> {
        self.inline.then(|| (self.address | u64::from(self.context) << ADDRESS_BITS).to_le_bytes())
    }

    /// # Panics
    /// If the payload is longer than [`INLINE_RECEIVE_BYTES`].
    pub fn with_payload(self, payload: &[u8]) -> Self {
        let mut bytes = [0; INLINE_RECEIVE_BYTES];
        bytes[..payload.len()].copy_from_slice(payload);
        let word = u64::from_le_bytes(bytes);
        let (address, context) = (word % (1 << ADDRESS_BITS), (word >> ADDRESS_BITS) as u16);
        Self { inline: true, address, context, ..self }
    }
}
