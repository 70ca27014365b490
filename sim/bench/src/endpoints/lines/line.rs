//! What every interface gives a benchmark.

use clap::ValueEnum;
use matchwire_endpoint::MESSAGE_BYTES;
use std::time::Instant;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

// A segment has the bytes to send, and then the place where messages land.
pub const LANDING: usize = 1 << 16;
pub const SEGMENT_BYTES: usize = 3 * LANDING;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Interface {
    UNet,
    UNetDirect,
    UNetEmulated,
    RemoteWrite,
    RemoteMemory,
    RemoteRead,
    RemoteAtomic,
    RemoteQueues,
    Hamlyn,
    HybridDeposit,
    Alewife,
    ActiveMessages,
    Udp,
    Tcp,
}

pub trait Line {
    fn send(&mut self, bytes: usize) -> Outcome;
    fn receive(&mut self, bytes: usize) -> Outcome;
    fn copied_bytes(&mut self) -> u64;

    /// Messages that may be on their way at once, if the receiver has room for only a few.
    fn credit_limit(&mut self) -> Option<usize> {
        None
    }

    fn round_trip(&mut self, bytes: usize) -> Outcome {
        self.send(bytes).and_then(|()| self.receive(bytes))
    }

    /// The far half of a round trip.
    fn echo(&mut self, bytes: usize) -> Outcome {
        self.receive(bytes).and_then(|()| self.send(bytes))
    }

    /// If not, `receive` waits for the card's answer to the oldest `send`, and rank 0 does nothing.
    fn is_two_sided(&self) -> bool {
        true
    }

    fn stream_alone(&mut self, bytes: usize, count: usize) -> Outcome<f64> {
        let mut start = Instant::now();
        // Keeps so many on their way, and times the answers.
        let ahead = 32.min(count / 2);
        (0..ahead).try_for_each(|_| self.send(bytes))?;
        for answered in 0..count {
            self.receive(bytes)?;
            if answered == 0 {
                start = Instant::now();
            }
            if answered + ahead < count {
                self.send(bytes)?;
            }
        }
        Ok(start.elapsed().as_nanos() as f64 / (count - 1) as f64)
    }

    /// Fails if anything was refused.
    fn finish(&mut self) -> Outcome;
}

impl Interface {
    pub fn most_bytes(self) -> usize {
        match self {
            Self::RemoteAtomic => 8,
            Self::Udp => MESSAGE_BYTES - 28,
            Self::UNet | Self::UNetEmulated | Self::RemoteQueues | Self::HybridDeposit => {
                MESSAGE_BYTES
            }
            _ => LANDING,
        }
    }
}
