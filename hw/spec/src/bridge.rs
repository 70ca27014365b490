//! The serial protocol of the board design, by which a computer reaches its cards and memories.
//!
//! The line runs at [`BAUD`], with 8 data bits, no parity and 1 stop bit. The computer sends a
//! request, and waits for the whole reply before it sends another. Each is one frame:
//!
//! | frame | body |
//! |---|---|
//! | request | [`BridgeRequest`], then the words that its [`Action`] takes |
//! | reply | [`VERSION`], then any words that were read, then a byte of [`Verdict`] |
//!
//! A frame is a [`FLAG`], the body, the body's CRC and another `FLAG`. Between the flags, a `FLAG`
//! or [`ESCAPE`] is sent as `ESCAPE` and then the byte xor [`ESCAPE_MASK`]. Flags with nothing
//! between them mean nothing. A word has 8 bytes, and every number is little-endian.
//!
//! Every version keeps this framing, and starts each body with its number.

use crate::describe::{plain_codes, plain_records};

pub const VERSION: u8 = 1;
/// The board design's clock.
pub const CLOCK_MHZ: u64 = 60;
pub const BAUD: u32 = 3_000_000;
/// Cards on the board. Each has a memory of its own.
pub const NODES: usize = 2;
/// Size of each memory, which its card finds at address 0. Of a card's own address space, a request
/// can reach the first context's.
pub const MEMORY_BYTES: usize = 16 << 10;

pub const FLAG: u8 = 0x7e;
pub const ESCAPE: u8 = 0x7d;
pub const ESCAPE_MASK: u8 = 0x20;
/// Ethernet's polynomial, lowest bit first. The CRC starts as all ones and is not inverted at the
/// end (CRC-32/JAMCRC), so that of a body followed by its own CRC is zero.
pub const CRC_POLYNOMIAL: u32 = 0xedb8_8320;
pub const CRC_BYTES: usize = 4;
/// Size of a [`BridgeRequest`] on the line.
pub const REQUEST_BYTES: usize = 5;
/// The most words in one frame.
pub const MAX_WORDS: usize = u8::MAX as usize;

/// Hands the description of the bridge's codes to `$expand`.
#[macro_export]
macro_rules! bridge_codes {
    ($expand:ident) => {
        $expand! {
            /// What a request asks for.
            Action: 2 {
                /// Resets the cards and the switch. The memories keep their contents.
                Reset,
                /// Loads `words` words.
                Read,
                /// Stores the `words` words that follow.
                Write,
                /// Stores the one word that follows, `words` times.
                Fill,
            }
            /// How a request ended. Only `Done` and `Unanswered` can have changed anything.
            Verdict: 8 {
                /// Every word was loaded or stored.
                Done,
                /// The frame's CRC or length is wrong.
                Damaged,
                /// The request is of another version than the reply.
                WrongVersion,
                /// No such node, or the words are misaligned or pass the memory or the first context.
                OutOfRange,
                /// The card did not answer an access within 4,096 cycles, or refused it. The words
                /// before that one were done. Only `Reset` is of use now.
                Unanswered,
            }
        }
    };
}

/// Hands the description of a request to `$expand`.
#[macro_export]
macro_rules! bridge_records {
    ($expand:ident) => {
        $expand! {
            /// The start of every request.
            BridgeRequest {
                /// `VERSION`.
                version: u8[8],
                /// What to do.
                action: Action[2],
                /// The node's memory, rather than its card's address space.
                memory: bool[1],
                /// Less than `NODES`.
                node: u8[5],
                /// Of the first word, in bytes. The others follow it.
                offset: u16[16],
                /// How many words.
                words: u8[8],
            }
        }
    };
}

bridge_codes!(plain_codes);
bridge_records!(plain_records);
