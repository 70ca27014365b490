//! The card's address space. Every register is 64 bits wide, and is accessed whole.

use crate::describe::plain_codes;

/// The page of registers, for the operating system.
pub const REGISTER_PAGE: u32 = 0x0000;
/// The matching endpoint's page of doorbells.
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
            Register: 9 {
                /// Read only. Names the card and the version of this contract.
                Identity,
                /// Read only. Width of the data path in bytes.
                BeatBytes,
                /// Read only. Entries built for each queue.
                BuiltEntries,
                /// This card's node number; 16 bits.
                Node,
                /// Entries that each queue may have on the card: `BuiltEntries` after reset, and
                /// never more. With 0, every entry is spilled.
                MatchEntries,
                /// A message of more bytes than this counts as long; 32 bits.
                ShortLimit,
                /// The lowest address that the endpoint's buffers may use; 48 bits.
                RegionFirst,
                /// The highest address that they may use; 48 bits. An empty buffer is not checked.
                RegionLast,
                /// Address of the completion queue, a multiple of 32. A store starts it
                /// afresh, and sets `CompletionsTaken` to zero.
                CompletionQueue,
                /// Slots in that queue: a power of two up to 32,768. While it is 0, completions wait.
                CompletionSlots,
                /// Size of every overflow buffer, a multiple of 64; 32 bits. A store drops the
                /// overflow buffers that the card holds.
                OverflowBytes,
                /// Read only. As `CompletionEntry.ring_head`.
                RingHead,
                /// The first `Fault`. A store clears it.
                FirstFault,
                /// Read only. Entries in the posted queue, spilled ones too; 32 bits.
                PostedLength,
                /// Read only. The most that it has held.
                PostedPeak,
                /// Read only. Entries in the unexpected queue, spilled ones too; 32 bits.
                UnexpectedLength,
                /// Read only. The most that it has held.
                UnexpectedPeak,
                /// Read only. Receives, and claims that found a message; 48 bits.
                Receives,
                /// Read only. Short messages that found a receive; 48 bits.
                ExpectedShort,
                /// Read only. Long messages that found a receive; 48 bits.
                ExpectedLong,
                /// Read only. Short messages that joined the unexpected queue; 48 bits.
                UnexpectedShort,
                /// Read only. Long messages that joined the unexpected queue; 48 bits.
                UnexpectedLong,
                /// Read only. The most receives that the card itself has held.
                PostedHeldPeak,
                /// Read only. The most unexpected messages that it has held.
                UnexpectedHeldPeak,
                /// The card numbers its receives, from 0 again whenever it holds none. Once it has
                /// given out this many numbers, new receives are spilled. 2^19 after reset, and
                /// never more.
                SequenceNumbers,
                /// Write only, and `Indexed`, like the six that follow. Nodes from this number on have
                /// no connection. Store `Connections` for each below it first.
                ConnectionNodes,
                /// For a node: bit 4a + b opens the connection between this card's user endpoint a
                /// and that node's endpoint b. Both cards must open it.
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
            }
            /// The doorbells, 8 bytes apart. They act at once, even while commands wait.
            Doorbell: 9 {
                /// Completions that the host has taken from the queue in all, modulo 2^16.
                CompletionsTaken,
                /// Gives the card the overflow buffer at this address, for unexpected eager
                /// payloads. The card fills overflow buffers in the order given, from the front.
                /// Before it matches an eager message it makes sure of room for it: it closes an
                /// overflow buffer that has too little left, and waits if it has no other. It holds
                /// at most 8 besides the one in use.
                FreeOverflow,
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
