//! The link between a card and its host. Overheads are those of Neugebauer et al.,
//! "Understanding PCIe performance for end host networking".

use crate::{Shape, Time};
use matchwire_spec::{LINE_BYTES, READ_BURST_BYTES, WRITE_BURST_BYTES};

const REQUEST_OVERHEAD_BYTES: usize = 24;
const COMPLETION_OVERHEAD_BYTES: usize = 20;
/// The mean size of the pieces in which a host answers a long read.
const MEAN_COMPLETION_BYTES: usize = 186;

/// A transaction on its way down. An `offset` names its context too, as `ContextId::offset` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToCard {
    /// Bytes of the line at `offset`, a multiple of 64. Bit n of `strobes` marks byte n.
    Store { offset: u32, data: [u8; LINE_BYTES], strobes: u64 },
    /// Asks for the 8 bytes at `offset`.
    Load { offset: u32 },
    /// The next part of the answer to a `Read`. Parts end at multiples of 64 in the address, or at
    /// the end. Those of one tag keep their order; those of different tags need not.
    Completion { tag: u8, data: Vec<u8>, last: bool, failed: bool },
}

/// A transaction on its way up. An `address` names its context too, as `ContextId::dma_address`
/// does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToHost {
    /// The answer to the oldest `Load`.
    Loaded(u64),
    /// Stays within one aligned block of `WRITE_BURST_BYTES`. Writes take effect in order.
    Write { address: u64, data: Vec<u8> },
    /// Whole beats within one aligned block of `READ_BURST_BYTES`. Never passes an earlier write.
    /// The tag is not used again until its last completion.
    Read { tag: u8, address: u64, bytes: usize },
    /// These two stand for all the bursts of one packet's payload, of any alignment. They spare the
    /// `model` backend most of its work. The write arrives when its last burst would.
    LongWrite { address: u64, data: Vec<u8> },
    /// Its one completion arrives when its first burst would be whole. The card will go on to ask
    /// for the `following` bytes, in parts of the same size.
    LongRead { tag: u8, address: u64, bytes: usize, following: usize },
}

impl ToCard {
    /// Size on the link, with overheads.
    #[inline]
    pub fn wire_bytes(&self) -> usize {
        match self {
            Self::Store { strobes, .. } => REQUEST_OVERHEAD_BYTES + strobes.count_ones() as usize,
            Self::Load { .. } => REQUEST_OVERHEAD_BYTES,
            Self::Completion { data, .. } => COMPLETION_OVERHEAD_BYTES + data.len(),
        }
    }
}

impl ToHost {
    /// Size on the link, with overheads.
    #[inline]
    pub fn wire_bytes(&self) -> usize {
        match self {
            Self::Loaded(_) => COMPLETION_OVERHEAD_BYTES + 8,
            Self::Write { data, .. } | Self::LongWrite { data, .. } => {
                REQUEST_OVERHEAD_BYTES * self.requests() + data.len().next_multiple_of(4)
            }
            Self::Read { .. } | Self::LongRead { .. } => REQUEST_OVERHEAD_BYTES * self.requests(),
        }
    }

    /// How many of PCIe's requests it stands for.
    #[inline]
    pub fn requests(&self) -> usize {
        match self {
            Self::LongWrite { address, data } => {
                Self::bursts(*address, data.len(), WRITE_BURST_BYTES)
            }
            Self::LongRead { address, bytes, .. } => {
                Self::bursts(*address, *bytes, READ_BURST_BYTES)
            }
            _ => 1,
        }
    }

    /// How many aligned blocks of this size some bytes touch.
    #[inline]
    pub fn bursts(address: u64, bytes: usize, block: usize) -> usize {
        (address as usize % block + bytes).div_ceil(block)
    }
}

/// What a link leaves for packets each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PcieRate {
    pub mbit_s: u64,
}

impl PcieRate {
    /// The sixth and later send flits, whose overheads are not these.
    pub const LAST_GENERATION: u8 = 5;
    pub const LANES: [u8; 5] = [1, 2, 4, 8, 16];

    /// Deducts the line code, acknowledgements, flow control and clock compensation.
    pub fn new(generation: u8, lanes: u8) -> Self {
        // Symbol times between acknowledgements, and between updates of flow control, that the
        // standard recommends for 256-byte payloads: by width, and what later generations add.
        const INTERVALS: [f64; 5] = [416.0, 217.0, 118.0, 107.0, 72.0];
        let (lane_mbit_s, longer) = match generation {
            1 => (2000.0, 0.0),
            2 => (4000.0, 51.0),
            _ => (f64::from(1000 << generation) * 128.0 / 130.0, 96.0),
        };
        let overhead = 2.0 * 8.0 / (INTERVALS[lanes.ilog2() as usize] + longer) + 4.0 / 1538.0;
        Self { mbit_s: (lane_mbit_s * f64::from(lanes) * (1.0 - overhead)).round() as u64 }
    }

    #[inline]
    pub fn time(self, wire_bytes: usize) -> Time {
        Time::to_send(wire_bytes, self.mbit_s)
    }

    /// No packet takes less to put on the link.
    pub fn shortest_packet(self) -> Time {
        self.time(COMPLETION_OVERHEAD_BYTES)
    }
}

/// One direction of the link: packets go one after another, then take a fixed time to cross.
#[derive(Clone, Copy, Debug)]
pub struct PcieLane {
    pub rate: PcieRate,
    latency: Time,
    free_at: Time,
}

impl PcieLane {
    pub fn new(shape: &Shape) -> Self {
        Self { rate: shape.pcie_rate, latency: shape.pcie, free_at: Time::ZERO }
    }

    /// Queues a packet at `now`, and says when it arrives.
    #[inline]
    pub fn send(&mut self, now: Time, wire_bytes: usize) -> Time {
        self.free_at = self.free_at.max(now) + self.rate.time(wire_bytes);
        self.free_at + self.latency
    }

    /// The same for a write whose bursts have been leaving for a while. The last is queued `now`.
    #[inline]
    pub fn finish(&mut self, now: Time, write: &ToHost) -> Time {
        let last = match write {
            ToHost::LongWrite { address, data } => {
                REQUEST_OVERHEAD_BYTES
                    + (*address as usize + data.len() - 1) % WRITE_BURST_BYTES
                    + 1
            }
            _ => write.wire_bytes(),
        };
        self.free_at += self.rate.time(write.wire_bytes() - last);
        self.send(now, last)
    }

    /// As `send`, for small packets that slip in between the others.
    #[inline]
    pub fn interject(&mut self, now: Time, wire_bytes: usize) -> Time {
        self.free_at += self.rate.time(wire_bytes);
        now + self.rate.time(REQUEST_OVERHEAD_BYTES) + self.latency
    }

    /// The mean size on the link of the completions that bring so many bytes.
    pub fn answer_bytes(bytes: usize) -> usize {
        let more_pieces = bytes.saturating_sub(LINE_BYTES) * COMPLETION_OVERHEAD_BYTES;
        bytes + COMPLETION_OVERHEAD_BYTES + more_pieces / MEAN_COMPLETION_BYTES
    }

    /// When the last queued packet will have left.
    pub fn free_at(&self) -> Time {
        self.free_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As pcie-bench's model gives them.
    #[test]
    fn rates_follow_the_generation_and_the_width() {
        let rate = |(generation, lanes)| PcieRate::new(generation, lanes).mbit_s;
        let rates = [(1, 1), (2, 4), (3, 8), (3, 16), (5, 16)].map(rate);
        assert_eq!(rates, [1918, 14_444, 57_885, 113_700, 454_800]);
    }
}
