//! What crosses a link.

use crate::RECORD_BYTES;
use crate::describe::{plain_codes, plain_records};

/// The most payload in one packet. Every packet of a transfer but the last has just this much.
pub const MAX_PAYLOAD_BYTES: usize = 2048;
/// The beats of eager payload that can wait for their searches without holding up later packets.
pub const UNMATCHED_BEATS: usize = 16;

/// The bytes that a header leaves of its last beat.
pub const fn room_beside_header(beat_bytes: usize) -> usize {
    beat_bytes.saturating_sub(RECORD_BYTES)
}

/// Hands the description of the codes in packets to `$expand`.
#[macro_export]
macro_rules! packet_codes {
    ($expand:ident) => {
        $expand! {
            /// The virtual channels of a link. Each has its own buffer and credits and keeps its
            /// order, and their beats may interleave. Taking a `Match` packet may need room on
            /// `Request`, and taking a `Request` may need room on `Data`, but never the other way,
            /// so no cycle of waiting can form.
            VirtualChannel: 2 {
                /// `Eager`, `Rts` and `Credit`.
                Match,
                /// `RdmaRead`, `Request`, `Ping` and `Partial`.
                Request,
                /// `Data`, `Addend`, `Reply` and `Pong`.
                Data,
                /// `Contribution` and `Result`.
                Collective,
            }
            /// What a packet is. A card drops one that comes by another channel than its own.
            PacketKind: 4 {
                /// `MessageHeader` and payload. The packet at position 0 is matched, and the rest
                /// from that card follow it into the same buffer.
                Eager,
                /// `MessageHeader` alone: a rendezvous message, to be matched.
                Rts,
                /// `RdmaReadHeader` alone: the answer to an RTS that has met its receive.
                RdmaRead,
                /// `DataHeader` and payload: the answer to an RDMA read.
                Data,
                /// `CollectiveHeader` and any payload, on its way to the root of a tree.
                Contribution,
                /// The same on its way back.
                Result,
                /// The same on its way to the card's own ALU. It never crosses a link.
                Operand,
                /// `MessageHeader` alone, and not matched: brings `length` to the other driver.
                Credit,
                /// `Access` and any payload, from one user endpoint to another.
                Request,
                /// `Access` and what was read: the answer to a request.
                Reply,
                /// `MessageHeader` alone, of which `origin` and `cookie` count. Asks for a `Pong`.
                Ping,
                /// The same, and its `length` counts the pings that the card has answered before.
                Pong,
                /// `PartialHeader` and a vector, from one card's accumulator to another's slot.
                Partial,
                /// In place of `Data` if the cookie is one of the 8 from `ADDEND_COOKIES` on. It is
                /// combined as its counter's last `Prepare` says, and is a `BadCommand` unless that
                /// was its destination's.
                Addend,
            }
        }
    };
}

/// Hands the description of the packet headers to `$expand`.
#[macro_export]
macro_rules! packet_records {
    ($expand:ident) => {
        $expand! {
            /// How every packet starts. The header is padded with zeros to whole beats. The payload
            /// starts on the next beat, and the rest of its last beat may hold anything. But that of
            /// an `Eager` packet takes the place of the zeros, if it fits there. An empty transfer
            /// is one packet with no payload.
            PacketHead {
                /// Says which header this is.
                kind: PacketKind[4],
                /// The last packet of its transfer.
                last: bool[1],
                /// Payload in this packet.
                bytes: u16[12],
                /// Depends on `kind`.
                detail: u16[15],
                /// The network address that it goes to. A switch goes by the node alone, and discards
                /// a packet for which it has no route.
                destination: u16[16],
                /// The network address that sent it.
                origin: u16[16],
                /// An offset or address, which grows by `bytes` from packet to packet.
                position: u64[48],
            }
            /// Header of `Eager`, `Rts` and `Credit`.
            MessageHeader {
                /// As in `PacketHead`.
                kind: PacketKind[4],
                /// As in `PacketHead`.
                last: bool[1],
                /// As in `PacketHead`.
                bytes: u16[12],
                /// Zero.
                reserved: u16[14],
                /// From a `Credit` command. A switch then routes by all of `destination`.
                for_switch: bool[1],
                /// As in `PacketHead`.
                destination: u16[16],
                /// As in `PacketHead`.
                origin: u16[16],
                /// `Eager`: offset in the message. `Rts`: address of the send buffer.
                position: u64[48],
                /// The sender's cookie.
                cookie: u32[24],
                /// Bytes in the whole message.
                length: u32[32],
                /// From the command.
                context: u16[16],
                /// From the command.
                source: u16[16],
                /// From the command.
                tag: u32[28],
                /// Zero.
                spare: u32[28],
            }
            /// Asks a card to send part of its host's memory, then to give `Sent`.
            RdmaReadHeader {
                /// As in `PacketHead`.
                kind: PacketKind[4],
                /// Always set.
                last: bool[1],
                /// Zero.
                bytes: u16[12],
                /// Zero.
                reserved: u16[2],
                /// For a grant: the asking card's number for the read that it is part of.
                read: u16[10],
                /// It is a grant, as in `Pacing`. It is answered even if its buffer leaves the region.
                paced: bool[1],
                /// The answer may take any path.
                any_path: bool[1],
                /// Another grant follows, so this one gives no `Sent` and no `last` packet.
                more: bool[1],
                /// As in `PacketHead`.
                destination: u16[16],
                /// As in `PacketHead`.
                origin: u16[16],
                /// Address of the send buffer, from the RTS.
                position: u64[48],
                /// From the RTS.
                cookie: u32[24],
                /// Bytes to send: the message's length or the receive's, whichever is less.
                length: u32[32],
                /// Address of the posted buffer.
                reply_address: u64[48],
                /// The receive's cookie.
                reply_cookie: u32[24],
            }
            /// Payload for a known address. Unless it is `paced`, the last packet gives `RdmaReadDone`.
            DataHeader {
                /// As in `PacketHead`.
                kind: PacketKind[4],
                /// As in `PacketHead`.
                last: bool[1],
                /// As in `PacketHead`.
                bytes: u16[12],
                /// Zero.
                reserved: u16[2],
                /// From the RDMA read.
                read: u16[10],
                /// From the RDMA read.
                paced: bool[1],
                /// From the RDMA read. The switches choose the path, so packets may pass each other.
                any_path: bool[1],
                /// The grant's buffer left the region. No payload follows, and the read never completes.
                refused: bool[1],
                /// As in `PacketHead`.
                destination: u16[16],
                /// As in `PacketHead`.
                origin: u16[16],
                /// Address for this packet's payload.
                position: u64[48],
                /// The receive's cookie.
                cookie: u32[24],
            }
        }
    };
}

packet_codes!(plain_codes);
packet_records!(plain_records);

impl PacketKind {
    /// Where a payload of so many bytes starts in a packet of this kind.
    pub fn payload_offset(self, bytes: usize, beat_bytes: usize) -> usize {
        if self == Self::Eager && bytes <= room_beside_header(beat_bytes) {
            RECORD_BYTES
        } else {
            RECORD_BYTES.next_multiple_of(beat_bytes)
        }
    }

    /// The channel that carries this kind.
    pub fn channel(self) -> VirtualChannel {
        match self {
            Self::Eager | Self::Rts | Self::Credit => VirtualChannel::Match,
            Self::RdmaRead | Self::Request | Self::Ping | Self::Partial => VirtualChannel::Request,
            Self::Data | Self::Addend | Self::Reply | Self::Pong => VirtualChannel::Data,
            Self::Contribution | Self::Result | Self::Operand => VirtualChannel::Collective,
        }
    }
}
