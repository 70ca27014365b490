//! How the two ends of a link make it reliable.

use crate::VirtualChannel;
use crate::describe::plain_records;

/// Between switches with adaptive routing, each channel but `Collective` has this many lanes, with
/// a buffer and credits for each.
pub const LANES: usize = 3;
/// The channels that have lanes, and that go by the routing table.
pub const ROUTED_CHANNELS: usize = VirtualChannel::Collective as usize;
/// The buffers of such a link.
pub const MAX_BUFFERS: usize = LANES * ROUTED_CHANNELS + 1;

/// Beats that the receiving end of a link buffers per channel: the sender's credits after reset.
pub const LINK_CREDITS: usize = 128;
/// Credits come back in lots of this many.
pub const CREDIT_LOT: usize = 8;
/// The most beats in a frame.
pub const FRAME_BEATS: usize = 12;
/// An end that waits for an acknowledgement polls once in this many cycles.
pub const POLL_CYCLES: usize = 64;
/// After waiting for this many, it says that the link is down.
pub const DOWN_CYCLES: usize = 16384;
/// What every transfer takes on the wire besides data: `tid`, `tlast`, `empty` and `closing`.
pub const MARK_BITS: usize = 5;
/// What a closing transfer takes as well: the rest of its `Sideband`.
pub const TRAILER_BITS: usize = 73;
/// What an `Extension` adds to each of those two.
pub const EXTENSION_MARK_BITS: usize = 2;
pub const EXTENSION_TRAILER_BITS: usize = 30;
/// An `Extension` counts in the CRC as if so many bits lay between it and the end of its transfer.
/// That is more than a frame has, so no two bits of a frame count alike.
pub const EXTENSION_DISTANCE: usize = 8192;
/// The bits of a `Sideband` that come before its `check`.
pub const CHECKED_BITS: usize = 43;
/// (x + 1)(x^31 + x^3 + 1), with x^0 in the top bit. It catches any three wrong bits in a frame,
/// any odd number, and any burst of 32. Its few terms make it cheap to build.
pub const LINK_POLYNOMIAL: u32 = 0xd800_0001;

/// Hands the description of a link's sideband to `$expand`.
#[macro_export]
macro_rules! link_records {
    ($expand:ident) => {
        $expand! {
            /// The `tuser` of a transfer on a link. A frame is up to `FRAME_BEATS` beats of any
            /// channels, or one empty transfer. The fields after `closing` are its trailer. They
            /// repeat the whole state of the sending end, so a lost trailer is made good by the
            /// next. In any other transfer they are zero, but for `check`, which means nothing.
            Sideband {
                /// There is no beat: `tid` and `tlast` are zero, and `tdata` counts as zero.
                empty: bool[1],
                /// The frame ends with this transfer.
                closing: bool[1],
                /// The number of this beat, or of the next if it is empty. Beats count from 0.
                sequence: u8[8],
                /// Beats that this end has accepted. It accepts a frame whose `check` is right,
                /// whose `epoch` equals its own `retry`, and whose beats are the next in sequence.
                acknowledged: u8[8],
                /// For each channel, 5 bits: the lots of beats that have left this end's buffer.
                credits: u32[20],
                /// Becomes the far end's `retry` when this end goes back to the first beat that
                /// is not acknowledged.
                epoch: bool[1],
                /// Flips when a frame is out of sequence, and would otherwise be accepted.
                retry: bool[1],
                /// Flips when `credits` has changed, as soon as its last flip has been echoed.
                ask: bool[1],
                /// The far end's `ask`.
                echo: bool[1],
                /// Demands a trailer in answer, as a beat or a flip of `ask` does too.
                poll: bool[1],
                /// The CRC by `LINK_POLYNOMIAL`, from all ones and lowest bit first, of each
                /// transfer's `tlast`, `tid`, the fields above, and `tdata`.
                check: u32[32],
            }
            /// What a transfer has as well between switches that use lanes. Buffers are numbered by
            /// channel: 0 to 3 for lane 0, 4 to 6 for lane 1, and 7 to 9 for lane 2. The CRC after
            /// each transfer has that of these bits added to it, from zero and with
            /// `EXTENSION_DISTANCE` zeros after them. So any other link need not carry it.
            Extension {
                /// The number of the beat's buffer is four times this, plus `tid`.
                buffer: u8[2],
                /// As in `Sideband`, for buffers 4 to 9.
                credits: u32[30],
            }
        }
    };
}

link_records!(plain_records);

/// The remainder of a frame's CRC after these bits.
pub fn link_crc(remainder: u32, bits: impl IntoIterator<Item = bool>) -> u32 {
    bits.into_iter().fold(remainder, |remainder, bit| {
        remainder >> 1 ^ if (remainder & 1 == 1) == bit { 0 } else { LINK_POLYNOMIAL }
    })
}

/// The number of the buffer for one lane of a channel.
pub const fn buffer_of(channel: VirtualChannel, lane: usize) -> usize {
    if lane == 0 { channel as usize } else { 1 + lane * ROUTED_CHANNELS + channel as usize }
}

/// The channel and the lane of a buffer.
pub const fn lane_of(buffer: usize) -> (VirtualChannel, usize) {
    if buffer < VirtualChannel::ALL.len() {
        return (VirtualChannel::ALL[buffer], 0);
    }
    (VirtualChannel::ALL[(buffer - 1) % ROUTED_CHANNELS], (buffer - 1) / ROUTED_CHANNELS)
}
