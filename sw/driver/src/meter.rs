//! What the driver does in host memory, for whoever wants to count or price it.

use matchwire_spec::{MatchTrace, NetAddress, Queue};

/// Hears of the driver's work as it is done. A simulated processor charges time for it; a real one
/// has paid already, and needs no meter.
pub trait Meter {
    fn record(&mut self, work: Work);
}

pub(crate) struct Unmetered;

impl Meter for Unmetered {
    fn record(&mut self, _: Work) {}
}

/// Something that the driver has done in host memory.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    /// One access to a table of entries.
    Lookup,
    /// So many bytes of an unexpected payload, or of a schedule.
    Copy(usize),
    /// So many bytes that a neighbour's core has written, copied out of the inbox.
    Fetch(usize),
    /// A neighbour's message, or another note of its, has been taken from there.
    Note,
    /// An eager payload of so many bytes is about to be read by DMA. A card that reached only
    /// registered memory would need a copy of it.
    Expose(usize),
    /// The same for the buffer at either end of a rendezvous, which would need registering.
    Register,
    /// A search that it made in the card's stead.
    Search(MatchTrace),
    /// From here on they take no time of their own. A parked search that it has settled.
    Settle(MatchTrace),
    /// A receive, other than a schedule's, that it leaves to the card.
    Post,
    /// A message that it is about to send, or has put in a schedule.
    Send(Sent),
    /// An entry that has come from the card to its table.
    Spill(Queue),
}

/// A message, as its `SendCommand` has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sent {
    pub peer: NetAddress,
    pub context: u16,
    pub source: u16,
    pub tag: u32,
    pub length: u32,
}
