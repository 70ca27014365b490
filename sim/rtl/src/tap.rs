//! Pieces packets together from the transfers on a wire, to say when each crossed it.

use matchwire_fabric::{Hop, Time, Transfer};
use matchwire_spec::describe::from_bytes;
use matchwire_spec::{End, MAX_BUFFERS, RECORD_BYTES};

/// A packet whose last beat is still to come.
struct Begun {
    header: Vec<u8>,
    left: Time,
    head: Time,
}

pub struct Tap {
    to: End,
    begun: [Option<Begun>; MAX_BUFFERS],
    pub hops: Vec<Hop>,
}

impl Tap {
    pub fn new(to: End) -> Self {
        Self { to, begun: Default::default(), hops: Vec::new() }
    }

    pub fn see(&mut self, transfer: &Transfer, beat_bytes: usize, left: Time, arrival: Time) {
        let begun = &mut self.begun[usize::from(transfer.channel)];
        let packet = begun.get_or_insert(Begun { header: Vec::new(), left, head: arrival });
        let wanted = beat_bytes.min(RECORD_BYTES - packet.header.len());
        packet.header.extend(&transfer.data[..wanted]);
        // A replay may start within a packet, and so leave less than a header.
        if let Some(Begun { header, left, head }) = begun.take_if(|_| transfer.last)
            && let Some(header) = header.first_chunk().map(from_bytes)
        {
            self.hops.push(Hop { to: self.to, header, left, head, tail: arrival });
        }
    }
}
