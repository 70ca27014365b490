//! Which of the three ways into the card is quickest.

use crate::Bus;
use matchwire_spec::{
    COMMAND_RING_BYTES, LINE_BYTES, MAX_PAYLOAD_BYTES, READ_BURST_BYTES, RECORD_BYTES, Rates,
};

/// How an eager payload reaches the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendPath {
    Pio,
    WriteCombining,
    Dma,
}

impl SendPath {
    /// Stores consecutive words to the card.
    pub(crate) fn store(self, bus: &mut dyn Bus, start: u32, words: &[u64]) {
        if self == Self::Pio {
            (start..).step_by(8).zip(words).for_each(|(offset, &word)| bus.store(offset, word));
        } else {
            bus.store_combining(start, words);
        }
    }
}

/// What the host's bus costs, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct BusCosts {
    /// An uncached store.
    pub store_ns: f64,
    /// A write-combined line, fence included.
    pub line_ns: f64,
    /// From the card's read request to the first data: PCIe both ways, and memory.
    pub dma_read_ns: f64,
    /// For each byte, if a payload must be copied to where DMA can read it.
    pub staging_ns: f64,
}

/// Estimates, for each path, the time until a payload's last byte is on the link.
pub(crate) struct PathChooser {
    pub beat_bytes: usize,
    pub rates: Rates,
    pub costs: BusCosts,
    pub forced: Option<SendPath>,
}

impl PathChooser {
    pub fn for_payload(&self, bytes: usize) -> SendPath {
        self.for_payload_behind(0, bytes)
    }

    /// For a payload that follows so many others, which are still on their way. As many again are
    /// likely to follow it, and each would wait for the processor to store it.
    pub fn for_payload_behind(&self, others: usize, bytes: usize) -> SendPath {
        self.forced.unwrap_or_else(|| {
            let first = bytes.min(MAX_PAYLOAD_BYTES);
            let inline = self.cheaper_stores(first);
            let stores_ns = self.command_ns(inline, first) - self.command_ns(inline, first.min(8));
            let inline_ns = self.inline_ns(inline, bytes) + others as f64 * stores_ns;
            if inline_ns <= self.dma_ns(bytes) { inline } else { SendPath::Dma }
        })
    }

    /// For a command that has no inline payload.
    pub fn for_record(&self) -> SendPath {
        self.for_stores(0)
    }

    /// For a command with this much inline payload.
    pub fn for_stores(&self, bytes: usize) -> SendPath {
        match self.forced {
            Some(SendPath::Pio) => SendPath::Pio,
            Some(SendPath::WriteCombining) if bytes > 0 => SendPath::WriteCombining,
            _ => self.cheaper_stores(bytes),
        }
    }

    fn cheaper_stores(&self, bytes: usize) -> SendPath {
        let pio = self.command_ns(SendPath::Pio, bytes);
        let combining = self.command_ns(SendPath::WriteCombining, bytes);
        if pio < combining { SendPath::Pio } else { SendPath::WriteCombining }
    }

    /// Storing a command, which the card takes in at a cycle per beat and one per store at best.
    fn command_ns(&self, path: SendPath, bytes: usize) -> f64 {
        let (unit, unit_ns) = match path {
            SendPath::Pio => (8, self.costs.store_ns),
            _ => (LINE_BYTES, self.costs.line_ns),
        };
        let bytes = RECORD_BYTES + bytes;
        let stores = bytes.div_ceil(unit);
        let intake_ns = self.cycles_ns(stores + bytes.div_ceil(self.beat_bytes.min(unit)));
        (stores as f64 * unit_ns).max(unit_ns + intake_ns)
    }

    fn cycles_ns(&self, cycles: usize) -> f64 {
        cycles as f64 * 1e3 / f64::from(self.rates.clock_mhz)
    }

    pub fn link_ns(&self, bytes: usize) -> f64 {
        bytes as f64 * 8e3 / f64::from(self.rates.link_mbit_s)
    }

    /// A command leaves only when it is whole, and the next is stored meanwhile.
    fn inline_ns(&self, path: SendPath, bytes: usize) -> f64 {
        let (full, rest) = (bytes / MAX_PAYLOAD_BYTES, bytes % MAX_PAYLOAD_BYTES);
        let rest_ns = if rest > 0 || full == 0 { self.command_ns(path, rest) } else { 0.0 };
        let first_ns = self.command_ns(path, bytes.min(MAX_PAYLOAD_BYTES));
        let last_bytes = if rest > 0 { rest } else { bytes.min(MAX_PAYLOAD_BYTES) };
        let store_bound = full as f64 * first_ns + rest_ns + self.link_ns(last_bytes);
        let link_bound = first_ns + self.link_ns(bytes);
        // However quick the stores, refilling the command ring takes a round trip.
        let ring_bound =
            (bytes / COMMAND_RING_BYTES * 2) as f64 * self.costs.dma_read_ns + first_ns;
        store_bound.max(link_bound).max(ring_bound)
    }

    /// The link starts once the first read is whole.
    fn dma_ns(&self, bytes: usize) -> f64 {
        let first_read = bytes.min(READ_BURST_BYTES).div_ceil(self.beat_bytes);
        let read_ns = self.costs.dma_read_ns + self.cycles_ns(first_read);
        let staging_ns = bytes as f64 * self.costs.staging_ns;
        staging_ns + self.command_ns(self.for_record(), 0) + read_ns + self.link_ns(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chooser(store_ns: f64, line_ns: f64) -> PathChooser {
        let costs = BusCosts { store_ns, line_ns, dma_read_ns: 580.0, staging_ns: 0.0 };
        let rates = Rates { clock_mhz: 250, link_mbit_s: 100_000 };
        PathChooser { beat_bytes: 64, rates, costs, forced: None }
    }

    fn paths(store_ns: f64, line_ns: f64) -> [SendPath; 4] {
        [8, 512, 2048, 1 << 20].map(|bytes| chooser(store_ns, line_ns).for_payload(bytes))
    }

    #[test]
    fn a_burst_turns_to_dma_the_sooner_the_more_lines_it_saves() {
        let chooser = chooser(140.0, 40.0);
        let inline_sends = |bytes| {
            (0..1000).position(|others| chooser.for_payload_behind(others, bytes) == SendPath::Dma)
        };
        assert_eq!([32, 64, 512].map(inline_sends), [None, Some(18), Some(1)]);
    }

    #[test]
    fn the_choice_follows_the_costs() {
        use SendPath::*;
        assert_eq!(paths(140.0, 40.0), [WriteCombining, WriteCombining, Dma, Dma]);
        assert_eq!(paths(20.0, 400.0), [Pio, Dma, Dma, Dma]);
        assert_eq!(paths(140.0, 1.0), [WriteCombining, WriteCombining, WriteCombining, Dma]);
    }
}
