//! The card's address space. Every register is 64 bits wide, and is accessed whole.

use crate::describe::plain_codes;

/// The page of registers, for the operating system.
pub const REGISTER_PAGE: u32 = 0x0000;
/// A context's page of doorbells.
pub const DOORBELL_PAGE: u32 = 0x1000;
/// Its command ring.
pub const COMMAND_RING_PAGE: u32 = 0x2000;
/// Its mailbox, which takes one `Handover` at a time, even while commands wait.
pub const MAILBOX_PAGE: u32 = 0x3000;
/// What `Identity` reads: "mwire", then the version of this contract.
pub const IDENTITY: u64 = 0x6d77_6972_6500_0001;

/// Hands the description of the registers and doorbells to `$expand`.
#[macro_export]
macro_rules! register_codes {
    ($expand:ident) => {
        $expand! {
            /// The registers, 8 bytes apart. Each is zero after reset unless it says otherwise.
            /// Other offsets read as zero and ignore stores.
            ///
            /// Each context has all the pages, from its number times `CONTEXT_BYTES`. A register that
            /// is marked *own* is that context's; any other is the card's, and the same in all. Where
            /// an offset or a network address names a context that is not built, its number is taken
            /// modulo `BuiltContexts`.
            Register: 9 {
                /// Read only. Names the card and the version of this contract.
                Identity,
                /// Read only. Width of the data path in bytes.
                BeatBytes,
                /// Read only. Entries built for each queue.
                BuiltEntries,
                /// This card's node number, below 1,024. With a context's number above it, it is
                /// that context's network address.
                Node,
                /// Entries that each context is sure of in each queue on the card: `BuiltEntries`
                /// after reset, and never more. With 0 and no `CommonEntries`, every entry is spilled.
                MatchEntries,
                /// A message of more bytes than this counts as long; 32 bits.
                ShortLimit,
                /// The lowest address that buffers may use; 48 bits.
                RegionFirst,
                /// The highest address that they may use; 48 bits. An empty buffer is not checked.
                RegionLast,
                /// Own. Address of the completion queue, a multiple of 32. A store starts it
                /// afresh, and sets `CompletionsTaken` to zero.
                CompletionQueue,
                /// Own. Slots in that queue: a power of two up to 2^23. While it is 0, the queue is full.
                CompletionSlots,
                /// Size of every overflow buffer, a multiple of 64; 32 bits. A store drops the
                /// overflow buffers and the reserve that the card holds for this context.
                OverflowBytes,
                /// Own, read only. As `CompletionEntry.ring_head`.
                RingHead,
                /// Own. The first `Fault`. A store clears it.
                FirstFault,
                /// Own, read only. Entries in the posted queue, spilled ones too; 32 bits.
                PostedLength,
                /// Own, read only. The most that it has held.
                PostedPeak,
                /// Own, read only. Entries in the unexpected queue, spilled ones too; 32 bits.
                UnexpectedLength,
                /// Own, read only. The most that it has held.
                UnexpectedPeak,
                /// Own, read only. Receives, and claims that found a message; 48 bits.
                Receives,
                /// Own, read only. Short messages that found a receive; 48 bits.
                ExpectedShort,
                /// Own, read only. Long messages that found a receive; 48 bits.
                ExpectedLong,
                /// Own, read only. Short messages that joined the unexpected queue; 48 bits.
                UnexpectedShort,
                /// Own, read only. Long messages that joined the unexpected queue; 48 bits.
                UnexpectedLong,
                /// Own, read only. The most receives that the card itself has held.
                PostedHeldPeak,
                /// Own, read only. The most unexpected messages that it has held.
                UnexpectedHeldPeak,
                /// The card numbers a context's receives, from 0 again whenever it holds none. Once it has
                /// given out this many numbers, new receives are spilled. 2^19 after reset, and
                /// never more.
                SequenceNumbers,
                /// Own, write only and `Indexed`, like the six that follow. Nodes from this number on have
                /// no connection. Store `Connections` for each below it first.
                ConnectionNodes,
                /// For a node: bit 4a + b opens the connection between this context's user endpoint a
                /// and endpoint b of each of that node's contexts. Both ends must open it.
                Connections,
                /// For a user endpoint that is closed: the address of its segment, which is all the
                /// memory that it and its peers can reach. Undefined after reset.
                SegmentStart,
                /// The same: the segment's size.
                SegmentBytes,
                /// For a user endpoint: 16 bits that its commands must bear, or 0 to close it. A
                /// store empties its command ring and its tables, and sets its `Status` to zero.
                Token,
                /// Address of a `Status` for each user endpoint, a multiple of 32.
                StatusWords,
                /// The same for interrupts, which are writes, as in PCIe.
                InterruptWords,
                /// Read only. The engines that are built, and their sizes, as `Capabilities`.
                Capabilities,
                /// Read only. The clock and the link that the card was built for, as `Rates`.
                Rates,
                /// Read only. Contexts that are built.
                BuiltContexts,
                /// 1 bit, and 0 with one context built: several are in use, so the card never waits for a host. What finds
                /// no room in a completion queue or overflow buffer is dropped, as an `Overrun`. A
                /// packet for this node loops back within the card. Contexts take turns of
                /// `TURN_BYTES` at answering reads. A `SendInline` must be a whole message. Change it
                /// only while the card is at rest.
                Shared,
                /// Entries of each queue that go to whichever contexts need more than `MatchEntries`;
                /// 16 bits. An entry is spilled in any case once `BuiltEntries` are in use.
                CommonEntries,
                /// Cycles for which a paused matcher waits before it parks that context; 16 bits, and
                /// 0 for ever. Unless the card is `Shared`, each hand-over starts the wait afresh.
                Patience,
                /// Size of every reserve, a multiple of 64; 32 bits.
                ReserveBytes,
                /// Own, write only. Bit n forbids commands for context n of any node: they are
                /// `BadCommand`, or for a user endpoint `ClosedChannel`. Switches and trees count as
                /// context 0. So is a hand-over of a stranger's RTS. A card with one context ignores
                /// this register and the next.
                Strangers,
                /// Own, write only. Bit n forbids a `Start` with counter n, which is `BadCommand`.
                ForeignCounters,
                /// Read only. The most receives that the card has held for all contexts together.
                CardPostedPeak,
                /// Read only. The same for unexpected messages.
                CardUnexpectedPeak,
                /// 1 bit. An eager message of 1 to 8 bytes that meets a receive comes `inline` in its
                /// `Received`, and the host copies it to the buffer. That does not hold for a
                /// receive with a counter's cookie.
                InlineReceives,
                /// Read only. The cores that run handlers.
                HandlerCores,
                /// Write only; 3 bits. The first 2^this contexts have equal shares of the handlers'
                /// code and state, and the rest have none. After reset it covers `BuiltContexts`,
                /// and never more. Change it only while nothing is attached.
                HandlerShares,
                /// Write only. Takes a `Pacing`. Change it only while no RDMA read is unfinished. A card
                /// without adaptive routing ignores it.
                Pacing,
            }
            /// A context's doorbells, 8 bytes apart. They act at once, even while commands wait.
            Doorbell: 9 {
                /// Completions that the host has taken from the queue in all, modulo twice its
                /// slots or any larger power of two.
                CompletionsTaken,
                /// Gives the card the overflow buffer at this address, for unexpected eager
                /// payloads. The card fills overflow buffers in the order given, from the front.
                /// Before it matches an eager message it makes sure of room for it: it closes an
                /// overflow buffer that has too little left, and waits if it has neither another nor a
                /// reserve. Give it at most 8 besides the one in use.
                FreeOverflow,
                /// Gives the card a reserve: an overflow buffer of `ReserveBytes`, which it opens only
                /// when a message needs room and it has no other. It closes the reserve for the first
                /// message that comes once it has both another overflow buffer and another reserve, or
                /// that does not fit. It holds one reserve besides any in use.
                FreeReserve,
                /// As stores to `CompletionQueue` and `CompletionSlots` at once. Bits 52:48 are log2 of
                /// the slots. No completion goes to the old queue after one has gone to the new.
                MoveCompletions,
            }
        }
    };
}

register_codes!(plain_codes);

impl Register {
    /// Where it lies in the card's address space.
    pub const fn offset(self) -> u32 {
        REGISTER_PAGE + 8 * self as u32
    }
}

impl Doorbell {
    /// Where it lies in the card's address space.
    pub const fn offset(self) -> u32 {
        DOORBELL_PAGE + 8 * self as u32
    }
}
