//! Each interface, as a way to get a message to the other of two nodes.

mod bare;
mod ip;
mod layered;

use bare::Bare;
use clap::ValueEnum;
use ip::OnIp;
use layered::{Active, OnUNet};
use matchwire_endpoint::alewife::Alewife;
use matchwire_endpoint::remote_write::RemoteWrite;
use matchwire_endpoint::{MESSAGE_BYTES, Node};
use std::time::Instant;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

// A segment has the bytes to send, and then the place where messages land.
const LANDING: usize = 1 << 16;
const SEGMENT_BYTES: usize = 3 * LANDING;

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
    fn window(&mut self) -> Option<usize> {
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

    pub fn open(self, node: &Node) -> Outcome<Box<dyn Line>> {
        let (other, endpoint) = (1 - node.rank(), || node.open(0, SEGMENT_BYTES));
        let line: Box<dyn Line> = match self {
            Self::UNet | Self::UNetDirect | Self::UNetEmulated => {
                Box::new(OnUNet::new(self, node)?)
            }
            Self::RemoteWrite => Box::new((RemoteWrite::new(endpoint()?)?, other)),
            Self::Alewife => Box::new((Alewife::new(endpoint()?)?, other)),
            Self::ActiveMessages => Box::new(Active::new(endpoint()?)?),
            Self::Udp | Self::Tcp => Box::new(OnIp::new(self, node)?),
            _ => Box::new(Bare::new(self, endpoint()?)?),
        };
        node.barrier();
        Ok(line)
    }
}
