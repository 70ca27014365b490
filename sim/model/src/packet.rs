//! A whole packet.

use matchwire_spec::describe::Words;
use matchwire_spec::{
    ADDRESS_BITS, MessageHeader, NetAddress, NodeId, PacketHead, PacketKind, VirtualChannel,
};
use std::ops::Range;

/// A header and its payload, without padding.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Packet {
    pub header: Words,
    pub payload: Vec<u8>,
}

/// The card or switch to which a packet with this header goes.
pub(crate) fn routed_to(header: Words) -> NodeId {
    let MessageHeader { kind, for_switch, destination, .. } =
        MessageHeader::decode(header).unwrap_or_default();
    if for_switch && kind == PacketKind::Credit {
        NodeId(destination)
    } else {
        NetAddress(destination).node()
    }
}

impl Packet {
    /// The fields that every header has.
    ///
    /// # Panics
    /// If the header's kind has no name. No card makes such a packet.
    pub fn head(&self) -> PacketHead {
        PacketHead::decode(self.header).expect("a packet of a known kind")
    }

    /// As `head().kind`, but quicker.
    pub fn kind(&self) -> PacketKind {
        PacketKind::ALL[self.header[0] as usize % 16]
    }

    pub fn channel(&self) -> VirtualChannel {
        self.kind().channel()
    }

    /// How many beats it takes on a link.
    pub fn beats(&self, beat_bytes: usize) -> usize {
        let bytes = self.payload.len();
        (self.kind().payload_offset(bytes, beat_bytes) + bytes).div_ceil(beat_bytes)
    }

    /// The packet that stands for this `part` of the transfer whose first header is `header`.
    pub(crate) fn of_transfer(
        header: Words,
        part: Range<usize>,
        payload: Vec<u8>,
        last: bool,
    ) -> Self {
        const POSITION: u64 = (1 << ADDRESS_BITS) - 1;
        let mut packet = Self { header, payload };
        let first = packet.head();
        let position = (first.position + part.start as u64) & POSITION;
        let head = PacketHead { last, bytes: part.len() as u16, position, ..first };
        let [word_0, word_1, ..] = head.encode();
        packet.header[0] = word_0;
        packet.header[1] = header[1] & !POSITION | word_1;
        packet
    }
}
