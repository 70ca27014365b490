//! The interfaces that are the primitives themselves, or nearly.

use super::line::{Interface, LANDING, Line, Outcome, SEGMENT_BYTES};
use matchwire_endpoint::{
    Delivery, Endpoint, MESSAGE_BYTES, Place, Rights, Ticket, Update, hamlyn,
};
use std::collections::VecDeque;

const KEY: u32 = 1;
const QUEUE: u8 = 1;

pub struct Bare {
    interface: Interface,
    endpoint: Endpoint,
    place: Place,
    sent: u64,
    received: u64,
    seen: u64,
    reads: VecDeque<Ticket>,
    atomics: VecDeque<Ticket<u64>>,
}

const HAMLYN: hamlyn::Slot =
    hamlyn::Slot { number: 1, key: KEY, queue: QUEUE, start: LANDING, area_bytes: LANDING };

impl Bare {
    pub fn new(interface: Interface, mut endpoint: Endpoint) -> Outcome<Self> {
        let other = endpoint.peer(1 - endpoint.node().rank());
        endpoint.connect(other)?;
        endpoint.open_queue(QUEUE, 768, Delivery::Polled)?;
        endpoint.expose(0, LANDING..SEGMENT_BYTES, KEY, Rights::ReadWrite)?;
        HAMLYN.open(&mut endpoint)?;
        endpoint.segment().write(LANDING, &(1..=LANDING as u64 / 8).collect::<Vec<_>>());
        for buffer in 0..endpoint.slots() {
            endpoint.give_buffer(LANDING + buffer * MESSAGE_BYTES)?;
        }
        let (place, (reads, atomics)) = (Place::new(other, 0, KEY, 0), Default::default());
        Ok(Self { interface, endpoint, place, sent: 0, received: 0, seen: 0, reads, atomics })
    }
}

impl Line for Bare {
    fn send(&mut self, bytes: usize) -> Outcome {
        let (endpoint, place) = (&mut self.endpoint, self.place);
        let other = endpoint.peer(1 - endpoint.node().rank());
        self.sent += 1;
        match self.interface {
            // The receiver polls the word where every message ends, which has its number.
            Interface::RemoteMemory => {
                let end = LANDING + 8 * self.sent as usize % LANDING;
                endpoint.write(place.at(2 * LANDING - bytes), end - bytes..end)?;
            }
            Interface::RemoteRead => self.reads.push_back(endpoint.read(place, 0..bytes)?),
            Interface::RemoteAtomic => {
                self.atomics.push_back(endpoint.atomic(place, Update::Add(1))?)
            }
            Interface::RemoteQueues => drop(endpoint.enqueue(other, QUEUE, 0, 0..bytes)?),
            Interface::HybridDeposit => {
                drop(endpoint.write(place.deposit(0, 64).notify(QUEUE), 0..bytes)?)
            }
            _ => {
                let entry = self.sent as u8 % 8;
                HAMLYN.send(
                    endpoint,
                    other,
                    &hamlyn::Message { entry, offset: 0, source: 0..bytes, metadata: [0; 6] },
                )?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, _: usize) -> Outcome {
        let endpoint = &mut self.endpoint;
        match self.interface {
            Interface::RemoteMemory => {
                self.received += 1;
                while self.seen < self.received {
                    self.seen = endpoint.await_change(3 * LANDING - 8, self.seen);
                }
            }
            Interface::RemoteRead => endpoint.wait(self.reads.pop_front().ok_or("no read")?)?,
            Interface::RemoteAtomic => {
                endpoint.wait(self.atomics.pop_front().ok_or("no atomic")?)?;
            }
            Interface::Hamlyn => _ = HAMLYN.receive(endpoint)?,
            _ => {
                let arrival = endpoint.receive(QUEUE)?;
                if self.interface == Interface::RemoteQueues && arrival.short_message().is_none() {
                    endpoint.give_buffer(arrival.range.start)?;
                }
            }
        }
        Ok(())
    }

    fn credit_limit(&mut self) -> Option<usize> {
        match self.interface {
            Interface::RemoteQueues => Some(self.endpoint.slots()),
            Interface::Hamlyn => Some(8),
            _ => None,
        }
    }

    fn is_two_sided(&self) -> bool {
        !matches!(self.interface, Interface::RemoteRead | Interface::RemoteAtomic)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.endpoint.counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.endpoint.flush()?)
    }
}
