//! The ends of a link: channels, credits and replay. `README.md` in this folder explains them.

mod buffer;
mod credits;
mod frame_check;
mod framing;
mod pins;
mod port;
mod receiver;
mod replay;
mod sender;
mod transmitter;
mod unpacker;

pub use buffer::Buffer;
pub use credits::Credits;
pub use framing::{Deframer, Serialiser};
pub use pins::{LinkIn, LinkOut};
pub use port::Port;
pub use unpacker::Unpacker;

use crate::cells::bundle;
use matchwire_spec::{CREDIT_LOT, LINK_CREDITS, MAX_BUFFERS, VirtualChannel};
use rust_hdl_core::prelude::*;

pub const CHANNELS: usize = VirtualChannel::ALL.len();
/// A bit for each buffer of a link, by its number.
pub type Buffers = Bits<MAX_BUFFERS>;

/// A count of beats, which wraps at twice a buffer's size.
type Count = Bits<8>;
/// For each buffer, the top five bits of a `Count`.
type Lots = Bits<50>;
const _: () = assert!(
    LINK_CREDITS == 128 && CREDIT_LOT == 8 && MAX_BUFFERS == 10,
    "these set the widths above"
);

bundle! {
    /// A beat and its channel.
    pub struct Flit<const DATA_BITS: usize> {
        data: Bits<DATA_BITS>,
        last: bool,
        channel: Bits<2>,
    }

    /// A beat and the number of the far buffer that it is for.
    pub struct LinkBeat<const DATA_BITS: usize> {
        data: Bits<DATA_BITS>,
        last: bool,
        buffer: Bits<4>,
    }
}
