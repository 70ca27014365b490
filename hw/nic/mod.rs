//! The card: the protocols that join the other blocks. `README.md` in this folder explains it.

mod arrivals;
mod asker;
mod card;
mod commands;
mod counters;
mod deliveries;
mod gauge;
mod packetiser;
mod pairing;
mod receive;
mod segmenter;
mod sender;
mod slabs;
mod transmit;

pub use card::Nic;

use crate::cells::bundle;
use crate::records::{
    Address, Channel, Cookie, EventKind, Length, MessageHeader, PacketBytes, Role,
};
use rust_hdl_core::prelude::*;

bundle! {
    /// Something to send, as one packet or several.
    pub struct Transfer {
        /// Of the first packet, but for `bytes` and `last`. Any kind's header fits this type.
        header: MessageHeader,
        channel: Channel,
        /// The payload follows the command, and only one packet of it.
        inline: bool,
        address: Address,
        length: Length,
        /// The buffer is a user endpoint's, and need not lie in the region.
        checked: bool,
        /// The buffer is only checked and named, for the receiver to fetch.
        offered: bool,
        /// The packets say how long their payloads would be, and have none.
        hollow: bool,
        /// Before each packet goes a twin, whose payload is read from the header's `position`.
        paired: bool,
        /// Give `Sent` at the end.
        announce: bool,
        cookie: Cookie,
    }

    /// A packet's payload to write, or an event to give, or one and then the other.
    pub struct Delivery {
        /// Where the payload waits, and its size. With no bytes there is none.
        channel: Channel,
        bytes: PacketBytes,
        /// Its place in the buffer, whose address is also the event's.
        offset: Length,
        buffer: Address,
        capacity: Length,
        announce: bool,
        kind: EventKind,
        cookie: Cookie,
        length: Length,
        source: Bits<16>,
        tag: Bits<28>,
        context: Bits<16>,
        origin: Bits<16>,
        role: Role,
        offer: bool,
        any_source: bool,
        any_tag: bool,
        found: bool,
    }

    /// The buffer for an eager message.
    pub struct Landing {
        buffer: Address,
        capacity: Length,
        cookie: Cookie,
        /// In a slab, since no receive was waiting.
        unexpected: bool,
        /// Nowhere, after a fault.
        dropped: bool,
    }
}
