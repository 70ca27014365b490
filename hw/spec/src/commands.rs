//! What the host asks of the card.

use crate::describe::{Words, plain_codes, plain_records};
use crate::{MAX_PAYLOAD_BYTES, RECORD_BYTES};

/// Size of the command ring.
pub const COMMAND_RING_BYTES: usize = 4096;
/// Every command starts on a line, but for the second of a pair.
pub const LINE_BYTES: usize = 64;
/// The beats of inline payload that can wait for the link without holding up later commands.
pub const SPARE_INLINE_BEATS: usize = 16;
/// The longest command: a record and one packet's payload.
pub const MAX_COMMAND_WORDS: usize = (RECORD_BYTES + MAX_PAYLOAD_BYTES) / 8;
/// The messages that one `RetireCommand` can name.
pub const RETIRE_KEYS: usize = 4;

/// What a card reads of a payload before it is asked for that. It lasts a link of 100 Gb/s for as
/// long as the next DMA read takes.
pub const READ_AHEAD_BYTES: usize = 8192;

/// Whether a card of this width does so. It takes a header in one beat, and room for those bytes.
pub const fn reads_ahead(beat_bytes: usize) -> bool {
    beat_bytes >= RECORD_BYTES
}

/// Hands the description of the codes in commands to `$expand`.
#[macro_export]
macro_rules! command_codes {
    ($expand:ident) => {
        $expand! {
            /// What a command asks for.
            Opcode: 4 {
                /// `SendCommand`: one packet of an eager message, with its payload after the
                /// record. A longer message takes one command per 2,048 bytes, in order, with no
                /// other send between them. Gives no completion.
                SendInline,
                /// `SendCommand`: a whole eager message, read by DMA. Gives `Sent`.
                Send,
                /// `SendCommand`: a request to send (RTS), which starts a rendezvous. Gives `Sent` once the receiving
                /// card has matched and read it, so it also serves a synchronous send.
                Rts,
                /// `PostCommand`: a receive. Gives `Received`, or `Claimed`, or both `Matched` and
                /// `RdmaReadDone`.
                Post,
                /// `ReduceCommand` with its vector, of at most 2,048 bytes, after the record.
                ReduceInline,
                /// `ReduceCommand` with its vector read by DMA.
                Reduce,
                /// `PostCommand` with no buffer: looks for an unexpected message. Gives `Probed`.
                Probe,
                /// As `Probe`, but the message leaves its queue. The host then copies it from its
                /// overflow buffer, or gives an `RdmaRead`.
                Claim,
                /// The `PostCommand` of a receive: withdraws it. Gives `Cancelled`, unless it has
                /// met a message.
                Cancel,
                /// `RdmaReadCommand`. Gives `RdmaReadDone`.
                RdmaRead,
                /// `SendCommand` with no payload: gives `Credited` in that context.
                Credit,
                /// `ReduceCommand` for the card's own ALU: the vector at `result` becomes its
                /// combination with the one at `address`.
                Combine,
                /// `StartCommand`.
                Start,
                /// `SendCommand`, of which only `node` and `cookie` count. Gives `Pong`.
                Ping,
                /// `RetireCommand`: a `Claim` of each of its keys in turn, which gives no `Probed`.
                Retire,
                /// `AccumulateCommand`.
                Accumulate,
            }
            /// How two vectors combine.
            Operation: 3 {
                /// Integers wrap. The exact sum of two floats is rounded to their own format, to
                /// nearest even and with subnormals. A NaN result is the canonical quiet NaN.
                Sum,
                /// For floats, `minimum` of IEEE 754-2019: -0 is below +0, and any NaN gives the
                /// canonical quiet NaN.
                Min,
                /// For floats, `maximum` of IEEE 754-2019.
                Max,
                /// `Min` of pairs: a value, then a signed 32-bit index, and after a 64-bit value
                /// four bytes of padding that come out as zeros. The index is that of the winning
                /// value, or the smaller one in a tie. A NaN beats any number and ties with a NaN.
                /// Small elements have no index, so for them this is `Min`.
                MinLoc,
                /// `Max` of pairs, as for `MinLoc`.
                MaxLoc,
                /// Bitwise, whatever the type.
                And,
                /// Bitwise, whatever the type.
                Or,
                /// Bitwise, whatever the type.
                Xor,
            }
            /// The type of a vector's elements. Those from 8 on are *small*. They need
            /// `Capabilities.small_elements`, or the command is `BadCommand`. Atomics and handlers
            /// have 3 bits for an element, and so cannot name them.
            Element: 4 {
                /// Signed, 32 bits.
                I32,
                /// Unsigned, 32 bits.
                U32,
                /// IEEE 754 binary32.
                F32,
                /// Signed, 64 bits.
                I64,
                /// Unsigned, 64 bits.
                U64,
                /// IEEE 754 binary64.
                F64,
                /// Signed, 8 bits.
                I8 = 8,
                /// Unsigned, 8 bits.
                U8,
                /// IEEE 754 binary16.
                F16,
                /// bfloat16: the upper half of a binary32.
                BF16,
            }
        }
    };
}

/// Hands the description of the commands to `$expand`.
#[macro_export]
macro_rules! command_records {
    ($expand:ident) => {
        $expand! {
            /// How every command starts.
            ///
            /// The host stores a command into the command ring as aligned 8-byte words, starting at
            /// the first line after the last command and wrapping at the command ring's end. It
            /// stores each word once, in any order, and fences before it starts the next command.
            /// The card counts the words, and runs a context's whole commands in order, in
            /// turn with those of other contexts. The host may be at most
            /// 64 lines ahead of the newest `CompletionEntry.ring_head`, and may wait for room half
            /// way through a command.
            ///
            /// Two commands without payload may share a line as a *pair*, unless the first is
            /// `SendInline` or `ReduceInline`. The first then has 8 for its `words`, and the line is
            /// freed with the second.
            CommandHead {
                /// What to do.
                opcode: Opcode[4],
                /// Size in 8-byte words: 4, plus any inline payload rounded up.
                words: u16[12],
            }
            /// Sends a message. Messages from one context to another are matched in command order.
            SendCommand {
                /// `SendInline`, `Send`, `Rts`, `Credit` or `Ping`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// The receiver's network address, which may be the sender's own.
                node: u16[16],
                /// Keeps communicators apart; never a wildcard.
                context: u16[16],
                /// The sender's rank in that context.
                source: u16[16],
                /// The message's tag.
                tag: u32[28],
                /// Zero.
                reserved: u8[4],
                /// Bytes in the whole message.
                length: u32[32],
                /// Address of the payload. For `SendInline`, the offset of this packet in the
                /// message instead: a multiple of 2,048.
                address: u64[48],
                /// Comes back in `Sent`.
                cookie: u32[24],
                /// For `Credit`: `node` is a switch's address, which may be above 1,023.
                for_switch: bool[1],
                /// For `Rts`: the next RDMA read is likely to be this one's. The card may then read
                /// the first `READ_AHEAD_BYTES` of a longer payload at once. So the payload must not
                /// change from now on.
                reads_ahead: bool[1],
            }
            /// Takes the oldest unexpected message that matches, or else joins the posted queue.
            PostCommand {
                /// `Post`, `Probe`, `Claim` or `Cancel`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// Ignore `source`.
                any_source: bool[1],
                /// Ignore `tag`.
                any_tag: bool[1],
                /// As in `Entry`, if `epoch` is that of the last `Handover` that resumed.
                clear_of_messages: bool[1],
                /// The same.
                clear_of_receives: bool[1],
                /// Zero.
                reserved: u8[4],
                /// Shows whether an eviction has passed this command while it was in the command
                /// ring.
                epoch: u8[8],
                /// The context to match.
                context: u16[16],
                /// The source to match.
                source: u16[16],
                /// The tag to match.
                tag: u32[28],
                /// Zero.
                spare: u8[4],
                /// Size of the buffer. The card drops what a message has beyond it.
                length: u32[32],
                /// Address of the buffer.
                address: u64[48],
                /// Comes back in this receive's completions.
                cookie: u32[24],
            }
            /// Drops unexpected messages that the host has received by itself: for each key, the oldest.
            RetireCommand {
                /// `Retire`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// The keys that follow the first.
                more: u8[2],
                /// As in `PostCommand`, for every key.
                clear_of_messages: bool[1],
                /// Zero.
                reserved: u8[5],
                /// As in `PostCommand`.
                epoch: u8[8],
                /// The context of every key.
                context: u16[16],
                /// The first key's source.
                source_0: u16[16],
                /// Its tag.
                tag_0: u32[28],
                /// The second key's source.
                source_1: u16[16],
                /// Its tag.
                tag_1: u32[28],
                /// The third key's source.
                source_2: u16[16],
                /// Its tag.
                tag_2: u32[28],
                /// The fourth key's source.
                source_3: u16[16],
                /// Its tag.
                tag_3: u32[28],
            }
            /// Reads the payload of an RTS that the host has claimed.
            RdmaReadCommand {
                /// `RdmaRead`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// The RTS's `origin`.
                node: u16[16],
                /// The RTS's `address`.
                remote_address: u64[48],
                /// Zero.
                reserved: u16[16],
                /// Bytes to read, at most the RTS's.
                length: u32[32],
                /// Address of the buffer.
                address: u64[48],
                /// Comes back in `RdmaReadDone`.
                cookie: u32[24],
                /// The RTS's `cookie`.
                remote_cookie: u32[24],
            }
        }
    };
}

command_codes!(plain_codes);
command_records!(plain_records);

impl Opcode {
    /// Whether another record may follow its own in a line, where otherwise a payload would.
    pub const fn may_lead_pair(self) -> bool {
        !matches!(self, Self::SendInline | Self::ReduceInline)
    }
}

impl CommandHead {
    pub fn leads_pair(&self) -> bool {
        usize::from(self.words) * 8 == LINE_BYTES && self.opcode.may_lead_pair()
    }

    /// The line that holds two records. `None` if the first cannot lead a pair.
    pub fn pair(mut first: Words, second: Words) -> Option<[Words; 2]> {
        let alone = Self::decode(first).filter(|head| head.opcode.may_lead_pair())?;
        let leading = Self { words: (LINE_BYTES / 8) as u16, ..alone };
        first[0] ^= alone.encode()[0] ^ leading.encode()[0];
        Some([first, second])
    }
}

impl RetireCommand {
    /// With these sources and tags, of which there are one to [`RETIRE_KEYS`].
    pub fn with_keys(self, keys: &[(u16, u32)]) -> Self {
        let [(source_0, tag_0), (source_1, tag_1), (source_2, tag_2), (source_3, tag_3)] =
            std::array::from_fn(|place| keys.get(place).copied().unwrap_or_default());
        let tagged = Self { more: keys.len() as u8 - 1, tag_0, tag_1, tag_2, tag_3, ..self };
        Self { source_0, source_1, source_2, source_3, ..tagged }
    }

    pub fn keys(&self) -> impl Iterator<Item = (u16, u32)> + use<> {
        let sources = [self.source_0, self.source_1, self.source_2, self.source_3];
        let tags = [self.tag_0, self.tag_1, self.tag_2, self.tag_3];
        sources.into_iter().zip(tags).take(1 + usize::from(self.more))
    }
}
